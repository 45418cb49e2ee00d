//! The rules for one shader that depend on the device (Vulkan, "Runtime SPIR-V Validation").

use super::Context;
use crate::{Result, unfit, unsupported, within};
use ash::vk::ShaderFloatControlsIndependence as Independence;
use spvhunt_case::reflect::{EntryPoint, Type};
use spvhunt_case::{ScalarType, Stage, is_subgroup_operation};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, ImageOperands, Op, StorageClass, Word,
};
use std::collections::{BTreeMap, HashMap};

const DENORM_MODES: [(ExecutionMode, &str); 2] = [
    (ExecutionMode::DenormPreserve, "denorm_preserve"),
    (ExecutionMode::DenormFlushToZero, "denorm_flush_to_zero"),
];
const ROUNDING_MODES: [(ExecutionMode, &str); 2] = [
    (ExecutionMode::RoundingModeRTE, "rounding_mode_rte"),
    (ExecutionMode::RoundingModeRTZ, "rounding_mode_rtz"),
];
const SPECIAL_VALUE_MODES: [(ExecutionMode, &str); 1] =
    [(ExecutionMode::SignedZeroInfNanPreserve, "signed_zero_inf_nan_preserve")];

impl<'a> Context<'a> {
    pub(super) fn check_shader(&self, entry: &EntryPoint) -> Result<()> {
        self.check_float_modes(entry, &DENORM_MODES, self.abilities.denorm_independence)?;
        self.check_float_modes(entry, &ROUNDING_MODES, self.abilities.rounding_independence)?;
        self.check_float_modes(entry, &SPECIAL_VALUE_MODES, Independence::ALL)?;
        self.check_narrow_values(entry)?;
        if entry.stage == Stage::Compute {
            self.check_workgroup(entry)?;
        }
        for instruction in self.call_tree(entry) {
            self.check_opaque_values(instruction)?;
            let name = instruction.class.opname;
            if name.starts_with("Atomic") {
                self.check_atomic(instruction)?;
            } else if is_subgroup_operation(instruction.op()) {
                self.check_subgroup_operation(entry.stage, instruction)?;
            } else if name.starts_with("Image") {
                self.check_texel_offsets(instruction)?;
            }
        }
        Ok(())
    }

    /// The instructions of every function that the entry point reaches.
    pub(super) fn call_tree(&self, entry: &EntryPoint) -> Vec<&'a Instruction> {
        let functions = self.module.functions.iter();
        let mut unvisited: HashMap<_, _> = functions.map(|f| (f.def_id(), f)).collect();
        let mut pending = vec![Some(entry.function)];
        let mut instructions = Vec::new();
        while let Some(id) = pending.pop() {
            for instruction in unvisited.remove(&id).iter().flat_map(|f| f.all_inst_iter()) {
                pending
                    .extend((instruction.op() == Op::FunctionCall).then(|| instruction.id_at(0)));
                instructions.push(instruction);
            }
        }
        instructions
    }

    /// Older releases of spirv-val let these through.
    pub(super) fn check_opaque_values(&self, instruction: &Instruction) -> Result<()> {
        let op = instruction.op();
        if !matches!(op, Op::Undef | Op::Phi | Op::Select) {
            return Ok(());
        }
        match instruction.result_type.map(|ty| self.reflection.type_of(ty)) {
            Some(Type::Image(_) | Type::Sampler | Type::SampledImage(_)) => {
                unfit(format!("Op{op:?} makes an image or a sampler"))
            }
            Some(Type::Pointer(class, _))
                if op == Op::Undef && class != StorageClass::PhysicalStorageBuffer =>
            {
                unfit("OpUndef makes a logical pointer")
            }
            _ => Ok(()),
        }
    }

    /// Of `modes`, which exclude each other at one width.
    fn check_float_modes(
        &self,
        entry: &EntryPoint,
        modes: &[(ExecutionMode, &str)],
        independence: Independence,
    ) -> Result<()> {
        let mut by_width = BTreeMap::new();
        for declaration in &self.module.execution_modes {
            if let [
                Operand::IdRef(function),
                Operand::ExecutionMode(mode),
                Operand::LiteralBit32(width),
            ] = declaration.operands[..]
                && let Some((_, name)) = modes.iter().find(|row| row.0 == mode)
                && function == entry.function
            {
                self.abilities.require(&format!("shader_{name}_float{width}"))?;
                if by_width.insert(width, mode).is_some_and(|other| other != mode) {
                    return unfit("two float modes contradict each other");
                }
            }
        }
        by_width.retain(|&width, _| match independence {
            Independence::ALL => false,
            Independence::TYPE_32_ONLY => width != 32,
            _ => true,
        });
        match by_width.values().min() == by_width.values().max() {
            true => Ok(()),
            false => unsupported("float modes that differ between widths"),
        }
    }

    fn check_workgroup(&self, entry: &EntryPoint) -> Result<()> {
        let limits = self.limits;
        let size = self.workgroup_size(entry).filter(|size| size.len() == 3 && !size.contains(&0));
        let Some(size) = size else { return unfit("the workgroup size is zero or unknown") };
        for (&length, limit) in size.iter().zip(limits.max_compute_work_group_size) {
            within(length, limit, "maxComputeWorkGroupSize")?;
        }
        let invocations = size.into_iter().fold(1, u64::saturating_mul);
        let limit = limits.max_compute_work_group_invocations;
        within(invocations, limit, "maxComputeWorkGroupInvocations")?;
        if self.reflection.execution_mode(entry, ExecutionMode::LocalSizeId).is_some() {
            self.abilities.require("maintenance4")?;
        }
        let mut shared = 0u64;
        for variable in self.variables_of(entry) {
            if let Some((StorageClass::Workgroup, ty)) = self.reflection.variable(variable) {
                shared = shared.saturating_add(self.padded_size(ty, &mut HashMap::new()));
                if self.reflection.definition(variable).is_some_and(|v| v.id_at(1).is_some()) {
                    self.abilities.require("shader_zero_initialize_workgroup_memory")?;
                }
            }
        }
        within(shared, limits.max_compute_shared_memory_size, "maxComputeSharedMemorySize")
    }

    pub(super) fn workgroup_size(&self, entry: &EntryPoint) -> Option<Vec<u64>> {
        let reflection = &self.reflection;
        let built_in = self.module.types_global_values.iter().find(|global| {
            let decoration = |id| reflection.decoration(id, None, Decoration::BuiltIn);
            global.result_id.and_then(decoration)
                == Some(&[Operand::BuiltIn(BuiltIn::WorkgroupSize)])
        });
        let operands = built_in
            .map(|constant| &constant.operands[..])
            .or_else(|| reflection.execution_mode(entry, ExecutionMode::LocalSizeId))
            .or_else(|| reflection.execution_mode(entry, ExecutionMode::LocalSize))?;
        let length = |operand: &Operand| match *operand {
            Operand::LiteralBit32(length) => Some(length.into()),
            _ => reflection.integer_constant(operand.id_ref_any()?),
        };
        operands.iter().map(length).collect()
    }

    /// No less than the type takes in the layout that bounds workgroup memory.
    fn padded_size(&self, ty: Word, known: &mut HashMap<Word, u64>) -> u64 {
        if let Some(&size) = known.get(&ty) {
            return size;
        }
        let size = match self.reflection.type_of(ty) {
            Type::Scalar(scalar) => scalar.size() as u64,
            Type::Vector(scalar, lanes) => {
                scalar.size() as u64 * u64::from(lanes.next_power_of_two())
            }
            Type::Matrix { column: part, columns: count }
            | Type::Array { element: part, length: Some(count) } => {
                self.padded_size(part, known).saturating_mul(count.into())
            }
            Type::Struct(members) => {
                let sizes: Vec<_> = members.iter().map(|&m| self.padded_size(m, known)).collect();
                let alignment = sizes.iter().max().map_or(1, |&size| size.clamp(1, 32));
                let padded = sizes.iter().map(|size| size.div_ceil(alignment));
                padded.fold(0, u64::saturating_add).saturating_mul(alignment)
            }
            _ => 8,
        };
        known.insert(ty, size);
        size
    }

    pub(super) fn type_of_value(&self, id: Word) -> Option<Type> {
        let definition = self.module.all_inst_iter().find(|i| i.result_id == Some(id))?;
        Some(self.reflection.type_of(definition.result_type?))
    }

    fn check_atomic(&self, atomic: &Instruction) -> Result<()> {
        let result = atomic.result_type.map(|ty| self.reflection.type_of(ty));
        if let Some(Type::Scalar(ScalarType::Sint(32) | ScalarType::Uint(32))) = result {
            return Ok(());
        }
        let Some(Type::Pointer(class, pointee)) =
            atomic.id_at(0).and_then(|p| self.type_of_value(p))
        else {
            return Ok(());
        };
        let memory = match class {
            StorageClass::Workgroup => "shared",
            StorageClass::Image => "image",
            _ => "buffer",
        };
        let operation = match atomic.op() {
            Op::AtomicFAddEXT => "atomic_add",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "atomic_min_max",
            _ => "atomics",
        };
        match self.reflection.type_of(pointee) {
            Type::Scalar(ScalarType::Float(bits)) => {
                self.abilities.require(&format!("shader_{memory}_float{bits}_{operation}"))
            }
            Type::Scalar(integer) if integer.bits() != 32 => {
                self.abilities.require(&format!("shader_{memory}_int{}_atomics", integer.bits()))
            }
            _ => Ok(()),
        }
    }

    fn check_texel_offsets(&self, access: &Instruction) -> Result<()> {
        let offsets =
            ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
        let mask = access.operands.iter().enumerate().find_map(|(at, operand)| match *operand {
            Operand::ImageOperands(mask) if mask.intersects(offsets) => Some((at, mask)),
            _ => None,
        });
        let Some((at, mask)) = mask else { return Ok(()) };
        let earlier = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
        let skipped: usize =
            earlier.iter().filter(|row| mask.contains(row.0)).map(|row| row.1).sum();
        let limits = self.limits;
        let range = match access.class.opname.contains("Gather") {
            true => limits.min_texel_gather_offset..=limits.max_texel_gather_offset as i32,
            false => limits.min_texel_offset..=limits.max_texel_offset as i32,
        };
        let mut pending = Vec::from_iter(access.id_at(at + 1 + skipped));
        while let Some(id) = pending.pop() {
            match (self.reflection.integer_constant(id), self.reflection.definition(id)) {
                (Some(offset), _) if !range.contains(&(offset as i32)) => {
                    return unsupported("a texel offset beyond the device's limits");
                }
                (None, Some(composite)) if composite.class.opname.ends_with("Composite") => {
                    pending.extend(composite.ids());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
