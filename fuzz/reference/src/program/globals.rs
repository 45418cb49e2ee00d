//! Variables outside functions, and the room that they take.

use super::{Id, Kind, Program, TypeIndex, within_limit};
use crate::Stop;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Decoration, StorageClass, Word};

/// A variable outside any function.
pub(crate) struct Global {
    pub(crate) id: Word,
    pub(crate) class: StorageClass,
    pub(crate) pointee: TypeIndex,
    pub(crate) initialiser: Option<Word>,
    /// Where its contents start among the registers, or in workgroup memory.
    pub(crate) offset: u32,
    /// For a block in workgroup memory, its size.
    pub(crate) block_bytes: Option<u32>,
}

impl Global {
    pub(crate) fn has_descriptor(&self) -> bool {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        matches!(self.class, StorageBuffer | Uniform | UniformConstant)
    }
}

impl Program<'_> {
    pub(super) fn declare_variable(
        &mut self,
        variable: &Instruction,
        id: Word,
        pointer: Id,
    ) -> Result<(), Stop> {
        let Kind::Pointer { class, pointee, .. } = self.ty(pointer.ty).kind else {
            return Err(Stop::malformed());
        };
        let len = self.ty(pointee).len;
        let block_bytes = self.workgroup_block_bytes(id)?;
        self.workgroup_bytes = self.workgroup_bytes.max(block_bytes.unwrap_or(0));
        let offset = match class {
            StorageClass::Private | StorageClass::Input | StorageClass::Output => {
                self.reserve(len)?
            }
            StorageClass::Workgroup if block_bytes.is_none() => {
                self.workgroup_scalars = within_limit(self.workgroup_scalars + len)?;
                self.workgroup_scalars - len
            }
            _ => 0,
        };
        let initialiser = variable.id_at(1);
        self.globals.push(Global { id, class, pointee, initialiser, offset, block_bytes });
        Ok(())
    }

    fn workgroup_block_bytes(&self, variable: Word) -> Result<Option<u32>, Stop> {
        let reflection = &self.reflection;
        let Some((StorageClass::Workgroup, block)) = reflection.variable(variable) else {
            return Ok(None);
        };
        if reflection.decoration(block, None, Decoration::Block).is_none() {
            return Ok(None);
        }
        let too_large = || Stop::unsupported("room for this block of workgroup memory");
        let scalars = reflection.block_scalars(block, 0).ok_or_else(too_large)?;
        Ok(Some(scalars.iter().map(|(at, scalar)| (at + scalar.size()) as u32).max().unwrap_or(0)))
    }
}
