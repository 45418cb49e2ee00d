//! Variable declarations, their decorations and their initialisers.

use super::decorations::Decorated;
use super::globals::{DeclaredType, Global};
use super::translator::{Local, Translator};
use super::{Result, id_at, invalid, malformed, unsupported};
use crate::ir::{
    Binding, BuiltIn, Function, Interpolation, IoData, Member, Mode, Op, Sampling, Stage, TypeId,
    Variable, VariableId, location_count,
};

use rustc_hash::FxHashSet;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{self, Decoration, StorageClass, Word};
use std::mem::{swap, take};

/// A type with its arrays unwrapped.
struct Innermost<'a> {
    id: Word,
    declared: DeclaredType<'a>,
    arrays: u32,
}

impl Innermost<'_> {
    fn member_count(&self) -> Option<usize> {
        let source = self.declared.source;
        (source.op() == spirv::Op::TypeStruct).then_some(source.operands.len())
    }
}

impl<'a> Translator<'a> {
    pub(super) fn declare_variable(&mut self, source: &Instruction) -> Result<VariableId> {
        let (Some(id), Some(pointer), Some(&Operand::StorageClass(class))) =
            (source.result_id, source.result_type, source.operands.first())
        else {
            return Err(malformed(source));
        };
        let pointee = id_at(self.globals.declared_type(pointer)?.source, 1)?;
        let innermost = self.innermost(pointee)?;
        let of_type = self.globals.decorations.of(innermost.id);
        let mode = match class {
            StorageClass::Function | StorageClass::Private => Mode::Private,
            StorageClass::Workgroup => Mode::Workgroup,
            StorageClass::Input => Mode::Input,
            StorageClass::Output => Mode::Output,
            StorageClass::Uniform if of_type.has(Decoration::BufferBlock) => Mode::Storage,
            StorageClass::Uniform => Mode::Uniform,
            StorageClass::StorageBuffer => Mode::Storage,
            StorageClass::PushConstant => Mode::PushConstant,
            StorageClass::UniformConstant => Mode::Opaque,
            _ => return unsupported(format!("the {class:?} storage class")),
        };
        let is_block = of_type.has(Decoration::Block);
        let mut variable = Variable::new(mode, self.globals.type_id(pointee)?);
        variable.name = self.globals.names.get(&id).copied().unwrap_or_default().to_owned();
        match mode {
            Mode::Input | Mode::Output => self.describe_io(&mut variable, id, &innermost)?,
            Mode::Uniform | Mode::Storage | Mode::PushConstant => {
                self.describe_block(&mut variable, &innermost)?;
            }
            Mode::Workgroup if is_block && innermost.arrays == 0 => {
                self.describe_block(&mut variable, &innermost)?;
            }
            _ => {}
        }
        let decorated = self.globals.decorations.of(id);
        variable.coherent |= is_coherent(decorated);
        if matches!(mode, Mode::Uniform | Mode::Storage | Mode::Opaque) {
            let number = |decoration| decorated.get(decoration).unwrap_or(0);
            let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
            variable.binding = Some(Binding { set, binding });
        }
        self.globals.variables.push(variable);
        Ok(VariableId::new(self.globals.variables.len() - 1))
    }

    fn innermost(&self, mut id: Word) -> Result<Innermost<'a>> {
        let mut arrays = 0;
        loop {
            let declared = self.globals.declared_type(id)?;
            if !matches!(declared.source.op(), spirv::Op::TypeArray | spirv::Op::TypeRuntimeArray) {
                return Ok(Innermost { id, declared, arrays });
            }
            (id, arrays) = (id_at(declared.source, 0)?, arrays + 1);
        }
    }

    fn describe_block(&mut self, variable: &mut Variable, block: &Innermost) -> Result<()> {
        let members = match block.member_count() {
            None => return invalid("a buffer or push constant is not a struct"),
            Some(0) => return unsupported("blocks with no members"),
            Some(count) => 0..count,
        };
        let decorations = &self.globals.decorations;
        variable.coherent =
            members.into_iter().any(|n| is_coherent(decorations.of_member(block.id, n)));
        variable.interface_type = Some(block.declared.id);
        variable.layout = Some(self.globals.layout(block.id, Default::default())?);
        Ok(())
    }

    fn describe_io(&self, variable: &mut Variable, id: Word, innermost: &Innermost) -> Result<()> {
        let decorations = &self.globals.decorations;
        variable.io = io_data(decorations.of(id), IoData::default())?;
        let Some(count @ 1..) = innermost.member_count() else { return Ok(()) };

        let types = &self.builder.borrow().types;
        let mut next_location = variable.io.location;
        let mut members = Vec::with_capacity(count);
        for index in 0..count {
            let inherited = IoData { location: next_location, component: 0, ..variable.io };
            let io = io_data(decorations.of_member(innermost.id, index), inherited)?;
            let ty =
                types.part(innermost.declared.id, index as u32).expect("it has `count` members");
            next_location = io.location.map(|at| at.saturating_add(location_count(types, ty)));
            members.push(Member { mode: variable.mode, io });
        }
        variable.io.patch = members.iter().all(|member| member.io.patch);

        if innermost.arrays <= u32::from(variable.is_per_vertex(self.globals.stage)) {
            variable.interface_type = Some(innermost.declared.id);
            variable.members = members;
            return Ok(());
        }
        // An array of structs stays whole, so what its members say must hold for all of it.
        let first = members[0].io;
        let manner = |io: IoData| (io.interpolation, io.sampling, io.component);
        let interpolated = self.globals.stage == Stage::Fragment;
        if interpolated && members.iter().any(|member| manner(member.io) != manner(first)) {
            return unsupported("arrays of blocks whose members are interpolated differently");
        }
        variable.io = IoData { built_in: None, ..first };
        Ok(())
    }

    /// Stores the initialisers of this entry point's global variables before its code.
    pub(super) fn initialise_globals(
        &mut self,
        entry: &Instruction,
        function: &mut Function,
    ) -> Result<()> {
        swap(&mut self.builder.borrow_mut().function, function);
        self.local = Local::default();
        let interface: FxHashSet<Word> = entry.ids().collect();
        let mut shared = false;
        for source in &self.globals.module.types_global_values {
            let (spirv::Op::Variable, Some(id), Some(initialiser)) =
                (source.op(), source.result_id, source.id_at(1))
            else {
                continue;
            };
            let Ok(Global::Variable(variable)) = self.globals.get(id) else { continue };
            let mode = self.globals.variables[variable.index()].mode;
            if self.used_globals.contains(&id) || mode == Mode::Output && interface.contains(&id) {
                let operands =
                    [self.global_variable(id).expect("it is one"), self.term(initialiser)?];
                self.emit(Op::Store, TypeId::VOID, &operands);
                shared |= mode == Mode::Workgroup
                    || mode == Mode::Output && self.globals.stage == Stage::TessellationControl;
            }
        }
        // Every invocation stores the same values, and none may undo another's later store.
        if shared {
            self.emit(Op::ControlBarrier, TypeId::VOID, &[]);
        }
        let mut builder = self.builder.borrow_mut();
        swap(&mut builder.function, function);
        function.blocks[0].instructions.extend(take(&mut self.local.prologue));
        function.blocks[0].instructions.append(&mut builder.emitted);
        Ok(())
    }
}

fn is_coherent(decorated: &Decorated) -> bool {
    decorated.has(Decoration::Coherent) || decorated.has(Decoration::Volatile)
}

fn io_data(decorated: &Decorated, mut io: IoData) -> Result<IoData> {
    if decorated.has(Decoration::PerVertexKHR) {
        return unsupported("FragmentBarycentricKHR");
    }
    io.location = decorated.get(Decoration::Location).or(io.location);
    io.component = decorated.get(Decoration::Component).unwrap_or(0);
    io.built_in = decorated.get(Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    io.blend_index = decorated.get(Decoration::Index).map_or(0, |index| u8::from(index != 0));
    io.patch |= decorated.has(Decoration::Patch)
        || matches!(io.built_in, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner));
    if decorated.has(Decoration::Flat) {
        io.interpolation = Interpolation::Flat;
    } else if decorated.has(Decoration::NoPerspective) {
        io.interpolation = Interpolation::NoPerspective;
    }
    if decorated.has(Decoration::Sample) {
        io.sampling = Sampling::Sample;
    } else if decorated.has(Decoration::Centroid) {
        io.sampling = Sampling::Centroid;
    }
    Ok(io)
}
