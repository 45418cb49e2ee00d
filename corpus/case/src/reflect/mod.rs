//! What a module declares: entry points, stage interfaces, resources and their layout.
//!
//! Nothing here panics on an invalid module; what makes no sense is left out of the answer.

mod entry_point;
mod interface;
mod layout;
mod resource;
mod types;

pub use entry_point::EntryPoint;
pub use interface::{Direction, InterfaceScalar, Interpolation};
pub use resource::{DescriptorKind, ResourceVariable};
pub use types::{ImageType, Type};

use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeMap;

/// How deep types and constant expressions are followed.
const MAX_DEPTH: u32 = 64;

/// An id, or a member of the struct with that id.
type Target = (Word, Option<u32>);

/// An index over a module's global declarations.
pub struct Reflection<'m> {
    pub(crate) module: &'m Module,
    definitions: FxHashMap<Word, &'m Instruction>,
    /// Each slice is a decoration followed by its parameters. Groups are resolved.
    decorations: FxHashMap<Target, Vec<&'m [Operand]>>,
    specialisation: BTreeMap<u32, u64>,
}

impl<'m> Reflection<'m> {
    /// `specialisation` decides array lengths and the workgroup size.
    pub fn new(module: &'m Module, specialisation: &BTreeMap<u32, u64>) -> Self {
        let globals = module.types_global_values.iter();
        let definitions = globals.filter_map(|global| Some((global.result_id?, global))).collect();
        let specialisation = specialisation.clone();
        Self { module, definitions, decorations: index_decorations(module), specialisation }
    }

    /// The type, constant or global variable with this id.
    pub fn definition(&self, id: Word) -> Option<&'m Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The parameters of a decoration of `id`, or of its member, if it has that decoration.
    pub fn decoration(
        &self,
        id: Word,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<&'m [Operand]> {
        let all = self.decorations.get(&(id, member))?;
        all.iter().find_map(|operands| operands.strip_prefix(&[Operand::Decoration(decoration)]))
    }

    /// The number in a decoration such as Location or Offset.
    pub fn decoration_number(
        &self,
        id: Word,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<u32> {
        match self.decoration(id, member, decoration)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    /// A global variable's storage class and the type that it holds.
    pub fn variable(&self, id: Word) -> Option<(StorageClass, Word)> {
        let variable = self.definition(id).filter(|global| global.op() == Op::Variable)?;
        match self.type_of(variable.result_type?) {
            Type::Pointer(class, pointee) => Some((class, pointee)),
            _ => None,
        }
    }
}

fn index_decorations(module: &Module) -> FxHashMap<Target, Vec<&[Operand]>> {
    let mut index: FxHashMap<Target, Vec<&[Operand]>> = FxHashMap::default();
    for annotation in &module.annotations {
        let Some(id) = annotation.id_at(0) else { continue };
        let (member, start) = match annotation.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => (None, 1),
            Op::MemberDecorate | Op::MemberDecorateString => (annotation.literal_at(1), 2),
            _ => continue,
        };
        index.entry((id, member)).or_default().extend(annotation.operands.get(start..));
    }
    for annotation in &module.annotations {
        let step = match annotation.op() {
            Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => continue,
        };
        let Some(group) = annotation.id_at(0) else { continue };
        let group = index.get(&(group, None)).cloned().unwrap_or_default();
        for at in (1..annotation.operands.len()).step_by(step) {
            if let Some(id) = annotation.id_at(at) {
                index.entry((id, annotation.literal_at(at + 1))).or_default().extend(&group);
            }
        }
    }
    index
}
