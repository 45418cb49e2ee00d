//! The integer members that code turns into pointers, as `Block(constants.address)` does in GLSL.

use crate::reflect::{Reflection, Type};
use rustc_hash::FxHashMap;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};

/// A value is followed back through at most this many steps.
const MAX_DEPTH: usize = 64;

/// By struct and member, the type of pointer that an integer member stands for.
type AddressMembers = FxHashMap<(Word, u32), Word>;

/// What can hold a number. A member stands for itself in every struct of its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Id(Word),
    Member(Word, u32),
}

struct Tracer<'a> {
    reflection: &'a Reflection<'a>,
    defined: FxHashMap<Word, &'a Instruction>,
    /// What is stored, passed, returned or copied into each holder.
    givers: FxHashMap<Holder, Vec<Holder>>,
    /// Whether each holder that has been traced leads to a member of a block.
    traced: FxHashMap<Holder, bool>,
    members: AddressMembers,
}

pub(super) fn members_used_as_addresses(reflection: &Reflection) -> AddressMembers {
    let all = || reflection.module.all_inst_iter();
    let defined = all().filter_map(|each| Some((each.result_id?, each))).collect();
    let (givers, traced, members) = Default::default();
    let mut tracer = Tracer { reflection, defined, givers, traced, members };
    for function in &reflection.module.functions {
        for instruction in function.all_inst_iter() {
            for (taker, giver) in tracer.moves(instruction, function.def_id()).unwrap_or_default() {
                tracer.givers.entry(taker).or_default().push(giver);
            }
        }
    }
    let is_pointer = |&ty: &Word| {
        matches!(reflection.type_of(ty), Type::Pointer(StorageClass::PhysicalStorageBuffer, _))
    };
    for cast in all().filter(|each| matches!(each.op(), Op::ConvertUToPtr | Op::Bitcast)) {
        if let Some((number, pointer)) = cast.id_at(0).zip(cast.result_type.filter(is_pointer)) {
            tracer.trace(Holder::Id(number), pointer, 0);
        }
    }
    tracer.members
}

impl Tracer<'_> {
    /// Pairs of a holder and what `instruction`, which is in `function`, puts into it.
    fn moves(
        &self,
        instruction: &Instruction,
        function: Option<Word>,
    ) -> Option<Vec<(Holder, Holder)>> {
        use Holder::{Id, Member};
        let first = instruction.id_at(0)?;
        Some(match instruction.op() {
            Op::Store => {
                let member = self.defined.get(&first).and_then(|chain| self.last_member(chain));
                vec![(member.unwrap_or(Id(first)), Id(instruction.id_at(1)?))]
            }
            Op::ReturnValue => vec![(Id(function?), Id(first))],
            Op::FunctionCall => {
                let mut functions = self.reflection.module.functions.iter();
                let callee = functions.find(|callee| callee.def_id() == Some(first))?;
                let parameters = callee.parameters.iter().filter_map(|each| each.result_id);
                parameters.map(Id).zip(instruction.ids().skip(1).map(Id)).collect()
            }
            Op::CopyLogical => {
                let (to, from) = (instruction.result_type?, self.defined.get(&first)?.result_type?);
                let Type::Struct(members) = self.reflection.type_of(to) else { return None };
                (0..members.len() as u32).map(|at| (Member(to, at), Member(from, at))).collect()
            }
            _ => return None,
        })
    }

    /// Notes the members of blocks that `holder` comes from, and says whether there are any.
    fn trace(&mut self, holder: Holder, pointer: Word, depth: usize) -> bool {
        if depth > MAX_DEPTH || self.traced.contains_key(&holder) {
            return self.traced.get(&holder) == Some(&true);
        }
        self.traced.insert(holder, false);
        let mut givers = self.givers.get(&holder).cloned().unwrap_or_default();
        let (mut is_found, mut wants_one) = (false, false);
        match holder {
            Holder::Member(ty, at) => {
                is_found =
                    self.reflection.decoration_number(ty, Some(at), Decoration::Offset).is_some();
                self.members.extend(is_found.then_some(((ty, at), pointer)));
            }
            Holder::Id(id) => {
                let source = self.defined.get(&id).copied();
                // Only one term of a sum is the address.
                wants_one = source.is_some_and(|source| source.op() == Op::IAdd);
                givers.extend(source.map(|source| self.operands(source)).unwrap_or_default());
            }
        }
        for giver in givers {
            is_found |= !(is_found && wants_one) && self.trace(giver, pointer, depth + 1);
        }
        self.traced.insert(holder, is_found);
        is_found
    }

    /// Those of `source` that an address may come through.
    fn operands(&self, source: &Instruction) -> Vec<Holder> {
        let ids = source.ids().map(Holder::Id);
        match source.op() {
            Op::IAdd | Op::Phi | Op::Select => ids.collect(),
            Op::ISub | Op::Bitcast | Op::CopyObject | Op::Load | Op::FunctionCall => {
                ids.take(1).collect()
            }
            _ => Vec::from_iter(self.last_member(source)),
        }
    }

    /// The innermost struct that an access chain or an extract enters, and the member.
    fn last_member(&self, path: &Instruction) -> Option<Holder> {
        let reflection = self.reflection;
        let base = self.defined.get(&path.id_at(0)?)?.result_type?;
        let (mut ty, indices): (_, Vec<_>) = match (path.op(), reflection.type_of(base)) {
            (Op::AccessChain | Op::InBoundsAccessChain, Type::Pointer(_, ty)) => {
                let index = |id| reflection.integer_constant(id).map(|index| index as u32);
                (ty, path.ids().skip(1).map(index).collect())
            }
            (Op::CompositeExtract, _) => {
                (base, (1..path.operands.len()).map(|at| path.literal_at(at)).collect())
            }
            _ => return None,
        };
        let mut last = None;
        for index in indices {
            ty = match reflection.type_of(ty) {
                Type::Struct(members) => {
                    last = Some(Holder::Member(ty, index?));
                    *members.get(index? as usize)?
                }
                Type::Array { element, .. } => element,
                _ => return None,
            };
        }
        last
    }
}
