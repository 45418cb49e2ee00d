//! Adding types, constants and variables.

use super::Draft;
use spvhunt_case::{Descriptor, Pipeline, Resource, ScalarType, Slot, Stage, Varying};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{id_operands, instruction, statement};

/// A scalar or vector type of the base.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub ty: Word,
    pub scalar: ScalarType,
    pub lanes: u32,
}

/// Where a stage's next new input and output go.
pub(crate) struct Interface {
    pub stage: Stage,
    pub next_input: u32,
    pub next_output: u32,
}

impl Shape {
    pub(crate) fn locations(self) -> u32 {
        (self.lanes * self.scalar.bits().div_ceil(32)).div_ceil(4)
    }

    fn bytes(self, lanes: &[u64]) -> Vec<u8> {
        let lane = |bits: &u64| bits.to_le_bytes().into_iter().take(self.scalar.size());
        let mut bytes: Vec<u8> = lanes.iter().flat_map(lane).collect();
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        bytes
    }
}

impl Draft<'_> {
    /// Remembers what the module answers, since one draft may ask for thousands of zeros.
    pub(crate) fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let known = self.interned.entry((op, ty, operands));
        *known.or_insert_with_key(|(_, _, operands)| self.module.intern(op, ty, operands.clone()))
    }

    /// `ty` is a type of the base, which may have been replaced since.
    pub(crate) fn zero(&mut self, ty: Word) -> Option<Word> {
        let resolved = self.resolve(ty);
        match self.base.scalar(resolved) {
            Some(_) => self.constant(resolved, &[0]),
            None => self
                .base
                .has_zero(ty)
                .then(|| self.intern(Op::ConstantNull, Some(resolved), vec![])),
        }
    }

    /// A scalar or vector constant from the bits of its lanes.
    pub(crate) fn constant(&mut self, ty: Word, lanes: &[u64]) -> Option<Word> {
        if let Some(scalar) = self.base.scalar(ty) {
            let (op, operands) = scalar.constant(*lanes.first()?);
            return Some(self.intern(op, Some(ty), operands));
        }
        let lane_type = self.base.part(ty, 0)?;
        let lanes: Option<Vec<_>> =
            lanes.iter().map(|&bits| self.constant(lane_type, &[bits])).collect();
        Some(self.intern(Op::ConstantComposite, Some(ty), id_operands(lanes?)))
    }

    pub(crate) fn variable(&mut self, class: StorageClass, ty: Word) -> Word {
        let pointer = self.module.pointer_type(class, ty);
        self.needs_relisting = true;
        self.module.declare(Op::Variable, Some(pointer), vec![class.into()])
    }

    /// Binds `variable` to a free binding that holds `resource`, else a seeded one.
    pub(crate) fn bind(&mut self, variable: Word, resource: Option<Resource>) {
        let is_taken = |binding: u32| {
            let decoration = [Decoration::Binding.into(), Operand::LiteralBit32(binding)];
            self.module.annotations.iter().any(|each| each.operands.ends_with(&decoration))
        };
        let binding = (0..).find(|&binding| !is_taken(binding)).expect("some binding is free");
        self.module.decorate(variable, Decoration::DescriptorSet, Some(0));
        self.module.decorate(variable, Decoration::Binding, Some(binding));
        let descriptor = Descriptor { set: 0, binding, element: 0 };
        self.needs_seeding |= resource.is_none();
        self.case.inputs.resources.extend(resource.map(|resource| (descriptor, resource)));
    }

    /// Emits code that reads `lanes` from a new stage input, or in a dispatch from a new buffer.
    pub(crate) fn read_new_input(
        &mut self,
        code: &mut Vec<Instruction>,
        interface: &mut Interface,
        shape: Shape,
        lanes: &[u64],
    ) -> Word {
        if interface.stage == Stage::Compute {
            let (block, buffer) = self.new_buffer(shape, lanes);
            let whole = self.module.emit(code, Op::Load, block, &[buffer]);
            return self.module.extract(code, shape.ty, whole, 0);
        }
        let first = interface.next_input;
        interface.next_input += shape.locations();
        let variable = self.new_varying(StorageClass::Input, shape, first);
        if interface.stage == Stage::Fragment && !matches!(shape.scalar, ScalarType::Float(..=32)) {
            self.module.decorate(variable, Decoration::Flat, None);
        }
        for pipeline in &mut self.case.pipelines {
            let Pipeline::Graphics { vertices, attributes, .. } = pipeline else { continue };
            for (lane, &bits) in (0..).zip(lanes) {
                let position = lane * shape.scalar.bits().div_ceil(32);
                let slot =
                    Slot::Location { location: first + position / 4, component: position % 4 };
                let varyings = (0..*vertices).map(|vertex| Varying { vertex: Some(vertex), slot });
                attributes.extend(varyings.map(|varying| (varying, bits)));
            }
        }
        self.module.emit(code, Op::Load, shape.ty, &[variable])
    }

    /// Emits code that writes `value` to a new stage output, or in a dispatch to a new buffer.
    pub(crate) fn write_new_output(
        &mut self,
        code: &mut Vec<Instruction>,
        interface: &mut Interface,
        shape: Shape,
        value: Word,
    ) {
        let (pointer, value) = if interface.stage == Stage::Compute {
            let (block, buffer) = self.new_buffer(shape, &vec![0; shape.lanes as usize]);
            (buffer, self.module.emit(code, Op::CompositeConstruct, block, &[value]))
        } else {
            (self.new_output(interface, shape), value)
        };
        code.push(statement(Op::Store, [pointer, value]));
    }

    pub(crate) fn new_output(&mut self, interface: &mut Interface, shape: Shape) -> Word {
        let variable = self.new_varying(StorageClass::Output, shape, interface.next_output);
        interface.next_output += shape.locations();
        if interface.stage == Stage::TessellationControl {
            self.module.decorate(variable, Decoration::Patch, None);
        }
        variable
    }

    fn new_varying(&mut self, class: StorageClass, shape: Shape, location: u32) -> Word {
        if shape.scalar.bits() == 16 {
            self.require_16_bit_storage(Capability::StorageInputOutput16);
        }
        let variable = self.variable(class, shape.ty);
        self.module.decorate(variable, Decoration::Location, Some(location));
        variable
    }

    /// A storage buffer of one member: its block type and its variable.
    fn new_buffer(&mut self, shape: Shape, lanes: &[u64]) -> (Word, Word) {
        if shape.scalar.bits() == 16 {
            self.require_16_bit_storage(Capability::StorageBuffer16BitAccess);
        }
        let block = self.module.declare(Op::TypeStruct, None, id_operands([shape.ty]));
        let (class, decoration) = match self.module.version() >= (1, 3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        self.module.decorate(block, decoration, None);
        let zero = Operand::LiteralBit32(0);
        let offset = vec![Operand::IdRef(block), zero.clone(), Decoration::Offset.into(), zero];
        self.module.annotations.push(instruction(Op::MemberDecorate, None, None, offset));
        let variable = self.variable(class, block);
        self.bind(variable, Some(Resource::Buffer(shape.bytes(lanes))));
        (block, variable)
    }

    fn require_16_bit_storage(&mut self, capability: Capability) {
        self.module.require(capability);
        let extension =
            instruction(Op::Extension, None, None, vec!["SPV_KHR_16bit_storage".into()]);
        if self.module.version() < (1, 3) && !self.module.extensions.contains(&extension) {
            self.module.extensions.push(extension);
        }
    }
}
