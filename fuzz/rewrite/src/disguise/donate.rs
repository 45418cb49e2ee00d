//! Calling a function of another shader from a dead block.
//!
//! The function keeps its control flow, its arithmetic and its own variables. What it read from
//! anywhere else comes from our inputs, and what it wrote there is summed in one word.

use super::draft::{Draft, WORD};
use super::opcodes::{is_access, is_branching, is_pure, is_return};
use super::survey::{Survey, computes_on, plain_type};
use crate::original::{GLSL, Original};
use rustc_hash::FxHashMap;
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::{Function, Instruction};
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, id_operands, ids_mut, instruction, is_terminator};
use std::collections::BTreeMap;

const SIZES: std::ops::RangeInclusive<usize> = 8..=300;
const LONGEST_ARRAY: u32 = 32;

pub(super) fn call(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let module = spvhunt_spirv::decode(survey.donor?).ok()?;
    let suits = |function: &&Function| SIZES.contains(&function.all_inst_iter().count());
    let suitable = module.functions.iter().filter(suits).collect();
    let function = draft.pick(suitable, |function| function.def_id().unwrap_or_default())?;
    let word = draft.ty(WORD);
    let sum = draft.global(StorageClass::Private, word);
    let donor = Original::new(&module, &BTreeMap::new());
    let (callee, parameters) =
        Import { donor, draft, ids: FxHashMap::default(), sum }.function(function)?;

    draft.open(at);
    draft.close_with_dead_block(survey, at, |draft| {
        let (own, mut operands) = (draft.borrow_word(survey, at), vec![callee]);
        draft.statement(Op::Store, &[sum, own]);
        for (ty, pointee) in parameters {
            let value = stand_in(draft, pointee.unwrap_or(ty), own);
            let variable = pointee.map(|pointee| draft.local(at.function, pointee));
            variable
                .into_iter()
                .for_each(|variable| draft.statement(Op::Store, &[variable, value]));
            operands.push(variable.unwrap_or(value));
        }
        let void = draft.intern(Op::TypeVoid, None, Vec::new());
        draft.emit_as(Op::FunctionCall, void, &operands);
        Some(draft.emit(Op::Load, WORD, &[sum]))
    })
}

fn null(draft: &mut Draft, ty: Word) -> Word {
    draft.zero(ty).unwrap_or_else(|| draft.intern(Op::ConstantNull, Some(ty), Vec::new()))
}

fn stand_in(draft: &mut Draft, ty: Word, word: Word) -> Word {
    match plain_type(&draft.module, ty) {
        Some(plain) => draft.spread(word, plain),
        None => null(draft, ty),
    }
}

/// A parameter's type, and what it points at if it is a pointer.
type Parameter = (Word, Option<Word>);

struct Import<'a> {
    donor: Original<'a>,
    draft: &'a mut Draft,
    /// `None` for what cannot be imported.
    ids: FxHashMap<Word, Option<Word>>,
    sum: Word,
}

impl Import<'_> {
    /// Our id for one of the donor's. A value of a function gets one if its type does, whether or
    /// not its instruction can be kept. A pointer gets one only with its instruction.
    fn id(&mut self, id: Word) -> Option<Word> {
        if let Some(&known) = self.ids.get(&id) {
            return known;
        }
        self.ids.insert(id, None);
        let new = match self.donor.reflection.definition(id) {
            Some(global) => self.global(global),
            None if Some(id) == self.donor.glsl_set() => Some(self.glsl_set()),
            None if matches!(self.donor.type_of(id), Type::Pointer(..)) => None,
            None => {
                self.id(self.donor.definitions.type_of(id)?).map(|_| self.draft.module.fresh_id())
            }
        };
        self.ids.insert(id, new);
        new
    }

    fn glsl_set(&mut self) -> Word {
        let mut sets = self.draft.module.ext_inst_imports.iter();
        let own = sets.find(|set| set.string_at(0) == Some(GLSL)).and_then(|set| set.result_id);
        own.unwrap_or_else(|| {
            let id = self.draft.declaring(|module| module.fresh_id());
            let import = instruction(Op::ExtInstImport, None, Some(id), vec![GLSL.into()]);
            self.draft.module.ext_inst_imports.push(import);
            id
        })
    }

    /// The instruction with our ids for those that it uses.
    fn translated(&mut self, old: &Instruction) -> Option<Instruction> {
        let mut new = old.clone();
        ids_mut(&mut new).try_for_each(|id| self.id(*id).map(|own| *id = own))?;
        Some(new)
    }

    fn global(&mut self, old: &Instruction) -> Option<Word> {
        use StorageClass::{Function, Private};
        let id = old.result_id?;
        match (old.op(), self.donor.reflection.type_of(id)) {
            (_, Type::Scalar(_) | Type::Vector(..)) => {
                let plain = plain_type(self.donor.module, id)?;
                computes_on(&self.draft.module, plain.0).then(|| self.draft.ty(plain))
            }
            (_, Type::Array { element, length: Some(length @ 1..=LONGEST_ARRAY) }) => {
                let parts = [self.id(element)?, self.draft.word(length)];
                Some(self.draft.aggregate(Op::TypeArray, &parts))
            }
            (_, Type::Struct(members)) if !members.is_empty() => {
                let members: Option<Vec<_>> = members.into_iter().map(|ty| self.id(ty)).collect();
                Some(self.draft.aggregate(Op::TypeStruct, &members?))
            }
            (Op::Variable, _) => {
                let (_, ty) = self.donor.reflection.variable(id).filter(|it| it.0 == Private)?;
                self.id(ty).map(|ty| self.draft.global(Private, ty))
            }
            (_, Type::Matrix { .. } | Type::Pointer(Function | Private, _))
            | (Op::Constant | Op::ConstantTrue | Op::ConstantFalse, _)
            | (Op::ConstantComposite | Op::ConstantNull, _) => {
                let new = self.translated(old)?;
                Some(self.draft.intern(new.op(), new.result_type, new.operands))
            }
            _ => None,
        }
    }

    /// Adds the function, which returns nothing, and answers its id.
    fn function(&mut self, old: &Function) -> Option<(Word, Vec<Parameter>)> {
        let (mut parameters, mut types) = (Vec::new(), Vec::new());
        for parameter in &old.parameters {
            let pointee = match self.donor.type_of(parameter.result_id?) {
                Type::Pointer(StorageClass::Function, to) => self.id(to),
                Type::Pointer(..) => continue,
                _ => None,
            };
            let Some(ty) = self.id(parameter.result_type?) else { continue };
            let id = self.draft.module.emit(&mut parameters, Op::FunctionParameter, ty, &[]);
            self.ids.insert(parameter.result_id?, Some(id));
            types.push((ty, pointee));
        }
        for block in &old.blocks {
            self.ids.insert(block.label_id()?, Some(self.draft.module.fresh_id()));
        }
        for block in &old.blocks {
            let label = self.id(block.label_id()?)?;
            self.draft.begin(label);
            block.instructions.iter().try_for_each(|each| self.instruction(each))?;
        }
        let blocks = std::mem::take(&mut self.draft.code);
        let void = self.draft.intern(Op::TypeVoid, None, Vec::new());
        Some((self.draft.add_function(void, parameters, blocks), types))
    }

    fn instruction(&mut self, old: &Instruction) -> Option<()> {
        let op = old.op();
        if let Some(mut new) = self.kept(old) {
            if let Some(id) = old.result_id {
                new.result_id = Some(self.id(id).unwrap_or_else(|| self.draft.module.fresh_id()));
                self.ids.insert(id, new.result_id);
            }
            self.draft.current().push(new);
        } else if is_branching(op) {
            // A phi of a type that we lack can go, since its users do.
            (op == Op::Phi && self.id(old.result_id?).is_none()).then_some(())?;
        } else if let Some(id) = old.result_id.and_then(|id| self.id(id)) {
            let (ty, word) = (self.id(old.result_type?)?, self.draft.any_opaque());
            let value = id_operands([stand_in(self.draft, ty, word)]);
            self.draft.current().push(instruction(Op::CopyObject, Some(ty), Some(id), value));
        } else if op == Op::Store || is_return(op) {
            // A value that cannot be imported is not summed.
            let _ =
                old.id_at(usize::from(op == Op::Store)).and_then(|value| self.add_to_sum(value));
        }
        if is_terminator(op) && !is_branching(op) {
            self.draft.statement(if op == Op::Unreachable { op } else { Op::Return }, &[]);
        }
        Some(())
    }

    /// Our form of an instruction that needs no capability and no later version of SPIR-V.
    fn kept(&mut self, old: &Instruction) -> Option<Instruction> {
        let (op, mut old) = (old.op(), old.clone());
        let lanes = |id: Option<Word>| id.and_then(|id| self.donor.lanes(id)).map(|plain| plain.1);
        match op {
            Op::Load => old.operands.truncate(1),
            Op::Store => old.operands.truncate(2),
            Op::LoopMerge => {
                old.operands.splice(2.., [spvhunt_spirv::spirv::LoopControl::NONE.into()]);
            }
            Op::BranchConditional if old.id_at(1) == old.id_at(2) => return None,
            Op::Select if lanes(old.id_at(0)) != lanes(old.result_id) => return None,
            Op::Variable => {}
            _ if is_access(op) || is_branching(op) || is_pure(op, self.donor.glsl(&old)) => {}
            _ => return None,
        }
        self.translated(&old)
    }

    fn add_to_sum(&mut self, value: Word) -> Option<()> {
        let plain = plain_type(self.donor.module, self.donor.definitions.type_of(value)?)?;
        let (value, sum) = (self.id(value)?, self.sum);
        let terms = [self.draft.gather(value, plain), self.draft.emit(Op::Load, WORD, &[sum])];
        let total = self.draft.emit(Op::IAdd, WORD, &terms);
        self.draft.statement(Op::Store, &[sum, total]);
        Some(())
    }
}
