//! Telling bugs with one symptom apart, by what is left in their reduced cases.

use crate::{Explanation, Failure, Kind};
use spvhunt_case::Case;
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::StorageClass::{StorageBuffer, Uniform, UniformConstant};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, GlslStd450Op, Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::{BTreeMap, BTreeSet};

/// Separates the operations from the rest of a signature.
pub(super) const WITH: &str = ", with ";
const MAX_NAMES: usize = 3;
const GUARDS: [&str; 7] = ["UMin", "SMin", "SMax", "UClamp", "SClamp", "OpUMod", "OpSMod"];

/// How much an operation says about a bug that needs it. A reproducer of a bug in one rank needs
/// helpers from the ranks below, which vary from case to case, so only the highest rank counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Composite,
    Common,
    Arithmetic,
    Selection,
    Call,
    Loop,
    Switch,
    Index,
    Specific,
    Reshaping,
    Declaration,
}

impl Failure {
    /// Whether its refined signature names what is left in the reduced case. A crash or a hang in
    /// one pass is mostly one bug, whatever leads to it.
    pub fn is_grouped_by_operations(&self) -> bool {
        !self.specific && !matches!(self.kind, Kind::Crash | Kind::Hang)
    }

    /// The signature of the bug, given its reduced case and its culprit.
    pub fn refined_signature(&self, reduced: &Case, explanation: &Explanation) -> String {
        let mut signature = self.signature.clone();
        if self.specific {
            return signature;
        }
        if let Some(culprit) =
            explanation.culprit.as_deref().filter(|culprit| !signature.contains(culprit))
        {
            signature += &format!(" in {culprit}");
        }
        if let Some(rule) = &explanation.rule {
            return format!("{signature}, by the rule {rule}");
        }
        if let Some(trigger) = &explanation.trigger {
            return signature + WITH + trigger;
        }
        if !self.is_grouped_by_operations() {
            return signature;
        }
        let Ok(module) = reduced.module() else { return signature };
        match Vec::from_iter(of(&module).telling.into_iter().take(MAX_NAMES)) {
            names if names.is_empty() => signature,
            names => signature + WITH + &names.join(" + "),
        }
    }
}

/// The names of a module's operations, as signatures give them.
#[derive(Clone, Debug)]
pub(super) struct Operations {
    pub(super) all: BTreeSet<String>,
    /// Those of the highest rank.
    pub(super) telling: BTreeSet<String>,
}

impl Operations {
    /// Whether the telling ones of either are among those of the other.
    pub(super) fn nests_with(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.telling, &other.telling);
        own.is_empty() == theirs.is_empty() && (own.is_subset(theirs) || theirs.is_subset(own))
    }
}

pub(super) fn of(module: &Module) -> Operations {
    let ranked = ranked(module);
    let top = ranked.last().map(|(rank, _)| *rank);
    let telling = ranked.iter().filter(|(rank, _)| Some(*rank) == top);
    Operations {
        telling: telling.map(|(_, name)| name.clone()).collect(),
        all: ranked.into_iter().map(|(_, name)| name).collect(),
    }
}

fn body(module: &Module) -> impl Iterator<Item = &Instruction> {
    module.functions.iter().flat_map(|function| function.all_inst_iter())
}

fn ranked(module: &Module) -> BTreeSet<(Rank, String)> {
    let declarations = module.global_inst_iter().filter_map(|global| declaration(module, global));
    // What keeps an index in bounds varies, and says nothing about the bug.
    let indices = index_computations(module);
    let telling =
        body(module).filter(|each| each.result_id.is_none_or(|id| !indices.contains(&id)));
    let mut found: BTreeSet<_> = telling.filter_map(operation).collect();
    found.extend(declarations.map(|name| (Rank::Declaration, name)));
    if reshapes(module) {
        found.insert((Rank::Reshaping, "a bitcast to another length".to_owned()));
    }
    if !indices.is_empty() {
        // An invocation's own slot, found by a value that is simply loaded, is in most cases.
        let mut steps =
            body(module).filter(|each| each.result_id.is_some_and(|id| indices.contains(&id)));
        let is_own_slot = steps.all(|step| matches!(step.op(), Op::Load | Op::CompositeExtract));
        found.insert((
            if is_own_slot { Rank::Composite } else { Rank::Index },
            "a dynamic index".to_owned(),
        ));
    }
    found
}

/// The dynamic indices of access chains, and the guards that they come through.
fn index_computations(module: &Module) -> BTreeSet<Word> {
    let values: BTreeMap<_, _> =
        body(module).filter_map(|each| Some((each.result_id?, each))).collect();
    let chains =
        body(module).filter(|each| matches!(each.op(), Op::AccessChain | Op::InBoundsAccessChain));
    let mut pending: Vec<_> = chains.flat_map(|chain| chain.ids().skip(1)).collect();
    let mut found = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if let Some(value) = values.get(&id).filter(|_| found.insert(id))
            && operation(value)
                .is_some_and(|(rank, name)| rank < Rank::Specific || GUARDS.contains(&&*name))
        {
            pending.extend(value.ids());
        }
    }
    found
}

fn reshapes(module: &Module) -> bool {
    let reflection = Reflection::new(module, &Default::default());
    let lanes = |value: &Instruction| match reflection.type_of(value.result_type?) {
        Type::Vector(_, lanes) => Some(lanes),
        _ => None,
    };
    let values: BTreeMap<_, _> =
        module.all_inst_iter().filter_map(|each| Some((each.result_id?, each))).collect();
    let mut casts = body(module).filter(|each| each.op() == Op::Bitcast);
    casts.any(|cast| {
        let operand = cast.id_at(0).and_then(|id| values.get(&id));
        operand.is_some_and(|operand| lanes(operand) != lanes(cast))
    })
}

fn declaration(module: &Module, global: &Instruction) -> Option<String> {
    let points_at = |ops: &[Op]| {
        let mut types = module.types_global_values.iter();
        types.any(|ty| ty.result_id == global.id_at(1) && ops.contains(&ty.op()))
    };
    match (global.op(), &global.operands[..]) {
        (Op::TypePointer, [Operand::StorageClass(UniformConstant), ..])
            if points_at(&[Op::TypeSampledImage]) =>
        {
            Some("a combined sampler".to_owned())
        }
        (
            Op::TypePointer,
            [Operand::StorageClass(UniformConstant | Uniform | StorageBuffer), ..],
        ) if points_at(&[Op::TypeArray, Op::TypeRuntimeArray]) && is_bound(module, global) => {
            Some("a descriptor array".to_owned())
        }
        (_, [Operand::LiteralSpecConstantOpInteger(op), ..]) => {
            let name = format!("{op:?}");
            Some(format!(
                "OpSpecConstantOp {}",
                if is_comparison(&name) { "comparing" } else { &name }
            ))
        }
        (op @ (Op::DecorationGroup | Op::Line), _) => Some(format!("Op{op:?}")),
        (_, operands) => operands.iter().find_map(|operand| match operand {
            Operand::Decoration(
                decoration @ (Decoration::RowMajor
                | Decoration::Component
                | Decoration::RelaxedPrecision
                | Decoration::NoSignedWrap
                | Decoration::NoUnsignedWrap),
            ) => Some(format!("{decoration:?}")),
            Operand::BuiltIn(built_in @ (BuiltIn::WorkgroupSize | BuiltIn::CullDistance)) => {
                Some(format!("{built_in:?}"))
            }
            _ => None,
        }),
    }
}

/// Whether a global variable has this pointer type.
fn is_bound(module: &Module, pointer: &Instruction) -> bool {
    let mut globals = module.types_global_values.iter();
    globals.any(|global| global.op() == Op::Variable && global.result_type == pointer.result_id)
}

fn is_comparison(name: &str) -> bool {
    ["Equal", "Than"].iter().any(|suffix| name.ends_with(suffix))
}

fn operation(instruction: &Instruction) -> Option<(Rank, String)> {
    let name = instruction.class.opname;
    let named = |rank, name: &str| Some((rank, name.to_owned()));
    let rank = match instruction.op() {
        Op::Function | Op::FunctionEnd | Op::FunctionParameter | Op::Label | Op::Variable => {
            return None;
        }
        Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain | Op::Phi => return None,
        Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue => return None,
        Op::Unreachable | Op::SampledImage | Op::Image | Op::EmitVertex => return None,
        Op::ExtInst => {
            let known = instruction.literal_at(1).and_then(GlslStd450Op::from_u32);
            return Some((
                Rank::Specific,
                known.map_or("OpExtInst".to_owned(), |op| format!("{op:?}").replace("Struct", "")),
            ));
        }
        Op::Switch => return named(Rank::Switch, "a switch"),
        Op::LoopMerge => return named(Rank::Loop, "a loop"),
        Op::FunctionCall => return named(Rank::Call, "a call"),
        Op::SelectionMerge => return named(Rank::Selection, "a selection"),
        _ if name.starts_with("ImageSample") => return named(Rank::Specific, "sampling"),
        Op::CompositeExtract | Op::CompositeConstruct | Op::CopyObject => Rank::Composite,
        Op::CompositeInsert | Op::VectorShuffle | Op::Select | Op::Bitcast => Rank::Common,
        Op::IAdd | Op::ISub | Op::FAdd | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => {
            Rank::Common
        }
        Op::FSub | Op::FMul | Op::FNegate | Op::Dot | Op::IMul => Rank::Arithmetic,
        _ if name.contains("Times") => Rank::Arithmetic,
        Op::AtomicSMin | Op::AtomicSMax | Op::AtomicUMin | Op::AtomicUMax => {
            return named(Rank::Specific, "an atomic min or max");
        }
        _ if is_comparison(name) || name.starts_with("Logical") || name.contains("Convert") => {
            Rank::Common
        }
        _ => Rank::Specific,
    };
    Some((rank, format!("Op{name}")))
}
