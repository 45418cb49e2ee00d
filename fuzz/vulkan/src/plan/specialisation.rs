//! Specialisation values, and the rule that the module must still be valid with them.

use super::{Context, validator_options};
use crate::{Result, unfit};
use ash::vk;
use spvhunt_case::reflect::Type;
use spvhunt_case::validate;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, Op};
use spvhunt_spirv::{InstructionExt, instruction};
use std::collections::BTreeMap;

impl Context<'_> {
    pub(super) fn specialisation(&self) -> Result<(Vec<vk::SpecializationMapEntry>, Vec<u8>)> {
        let values = &self.case.inputs.specialisation;
        let mut sizes = BTreeMap::new();
        for constant in &self.module.types_global_values {
            if let (Some(id), Some(ty)) = (constant.result_id, constant.result_type)
                && let Some(spec_id) =
                    self.reflection.decoration_number(id, None, Decoration::SpecId)
                && let Type::Scalar(scalar) = self.reflection.type_of(ty)
                && values.contains_key(&spec_id)
                && sizes.insert(spec_id, scalar.size()).is_some_and(|size| size != scalar.size())
            {
                return unfit("constants of different sizes share a SpecId");
            }
        }
        let mut data = Vec::new();
        let entry = |(constant_id, size)| {
            let offset = data.len() as u32;
            data.extend(values[&constant_id].to_le_bytes());
            vk::SpecializationMapEntry { constant_id, offset, size }
        };
        Ok((sizes.into_iter().map(entry).collect(), data))
    }

    /// Validates the module again with fixed array lengths, which decide layouts and bounds.
    pub(super) fn check_specialised(&self) -> Result<()> {
        let globals = self.module.types_global_values.iter().enumerate();
        let arrays = globals.filter(|(_, global)| global.op() == Op::TypeArray);
        let mut fixed = None;
        for (at, array) in arrays.rev() {
            if let Some(length) = array.id_at(1).and_then(|id| self.reflection.definition(id))
                && length.op() != Op::Constant
                && let Some(value) =
                    length.result_id.and_then(|id| self.reflection.integer_constant(id))
            {
                let literal = match length.result_type.map(|ty| self.reflection.type_of(ty)) {
                    Some(Type::Scalar(scalar)) if scalar.bits() == 64 => {
                        Operand::LiteralBit64(value)
                    }
                    _ => Operand::LiteralBit32(value as u32),
                };
                let module = fixed.get_or_insert_with(|| self.module.clone());
                let id = module.fresh_id();
                module.types_global_values[at].operands[1] = Operand::IdRef(id);
                let constant =
                    instruction(Op::Constant, length.result_type, Some(id), vec![literal]);
                module.types_global_values.insert(at, constant);
            }
        }
        let Some(module) = fixed else { return Ok(()) };
        validate(&module.encode(), &validator_options(self.abilities))
            .or_else(|error| unfit(format!("after specialisation: {error}")))
    }
}
