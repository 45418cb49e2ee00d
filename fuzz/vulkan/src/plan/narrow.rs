//! 8 and 16-bit values in interfaces need device features, whatever capabilities a module declares.

use super::Context;
use super::interface::location;
use crate::{Result, unfit};
use spvhunt_case::ScalarType;
use spvhunt_case::reflect::{EntryPoint, Type};
use spvhunt_spirv::spirv::{StorageClass, Word};
use std::collections::BTreeSet;

impl Context<'_> {
    pub(super) fn check_narrow_values(&self, entry: &EntryPoint) -> Result<()> {
        for varying in self.reflection.interface(entry).iter().filter(|v| location(v).is_some()) {
            if varying.scalar == ScalarType::Bool || varying.scalar.bits() == 8 {
                return unfit(format!("a stage's input or output is {}", varying.scalar));
            } else if varying.scalar.bits() == 16 {
                self.abilities.require("storage_input_output16")?;
            }
        }
        for (class, ty) in
            self.variables_of(entry).iter().filter_map(|&v| self.reflection.variable(v))
        {
            let (prefix, suffix) = match class {
                StorageClass::StorageBuffer => ("storage_buffer", "_bit_access"),
                StorageClass::Uniform => ("uniform_and_storage_buffer", "_bit_access"),
                StorageClass::PushConstant => ("storage_push_constant", ""),
                _ => continue,
            };
            for bits in self.widths(ty).range(..32) {
                self.abilities.require(&format!("{prefix}{bits}{suffix}"))?;
            }
        }
        Ok(())
    }

    /// The widths of the scalars in a type.
    fn widths(&self, ty: Word) -> BTreeSet<u32> {
        let (mut pending, mut seen, mut widths) = (vec![ty], BTreeSet::new(), BTreeSet::new());
        while let Some(ty) = pending.pop() {
            match self.reflection.type_of(ty) {
                _ if !seen.insert(ty) => {}
                Type::Scalar(scalar) | Type::Vector(scalar, _) => widths.extend([scalar.bits()]),
                Type::Matrix { column: part, .. } | Type::Array { element: part, .. } => {
                    pending.push(part)
                }
                Type::Struct(members) => pending.extend(members),
                _ => {}
            }
        }
        widths
    }
}
