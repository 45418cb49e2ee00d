//! Making an entry point copy its outputs to a buffer, where they become final.

use crate::reflect::{EntryPoint, InterfaceScalar, Reflection};
use crate::{Descriptor, ScalarType, Stage};
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, FunctionControl, Op, Scope, StorageClass, Word,
};
use spvhunt_spirv::{InstructionExt, Module, id_operands, instruction, new_block, statement};

/// The room for one scalar.
pub(super) const SLOT_BYTES: usize = 8;
/// More than any device lets a stage write.
const MAX_SCALARS: usize = 1 << 16;
const U32: ScalarType = ScalarType::Uint(32);

type Code = Vec<Instruction>;

/// Narrow types would need a feature of their own to be in a buffer.
pub(super) fn stored_type(scalar: ScalarType) -> ScalarType {
    match scalar {
        ScalarType::Float(bits) => ScalarType::Float(bits.max(32)),
        ScalarType::Sint(bits) => ScalarType::Sint(bits.max(32)),
        _ => ScalarType::Uint(scalar.bits().max(32) as u8),
    }
}

pub(super) struct Capture<'c> {
    reflection: &'c Reflection<'c>,
    entry: &'c EntryPoint<'c>,
    outputs: &'c [InterfaceScalar],
    /// How many the buffer has room for.
    pub(super) vertices: u32,
    /// Has only this entry point.
    module: Module,
}

impl<'c> Capture<'c> {
    pub(super) fn new(
        reflection: &'c Reflection<'c>,
        entry: &'c EntryPoint<'c>,
        outputs: &'c [InterfaceScalar],
        input_vertices: u32,
    ) -> Option<Self> {
        let mut module = reflection.module.clone();
        module.entry_points.retain(|each| {
            each.operands[0] == entry.stage.model().into() && each.string_at(2) == Some(entry.name)
        });
        module.execution_modes.retain(|mode| mode.id_at(0) == Some(entry.function));
        let mut capture = Self { reflection, entry, outputs, vertices: 0, module };
        let declared = capture.mode_number(ExecutionMode::OutputVertices);
        capture.vertices = match entry.stage {
            Stage::Vertex => input_vertices,
            Stage::TessellationControl => declared.unwrap_or(input_vertices),
            Stage::TessellationEvaluation => 4,
            Stage::Geometry => declared?
                .checked_mul(capture.mode_number(ExecutionMode::Invocations).unwrap_or(1))?,
            _ => 1,
        };
        (1..=MAX_SCALARS).contains(&(capture.vertices as usize * outputs.len())).then_some(capture)
    }

    fn mode_number(&self, mode: ExecutionMode) -> Option<u32> {
        match self.reflection.execution_mode(self.entry, mode)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    pub(super) fn finish(mut self, at: Descriptor) -> Option<Module> {
        let buffer = self.declare_buffer(at);
        match self.entry.stage {
            Stage::Geometry => self.store_at_each_vertex(buffer)?,
            _ => self.store_at_end(buffer)?,
        }
        Some(self.module)
    }

    fn constant(&mut self, scalar: ScalarType, value: impl Into<f64>) -> Word {
        let ty = scalar.intern(&mut self.module, 1);
        self.module.splat(ty, scalar.constant(scalar.encode(value.into())))
    }

    fn variable(&mut self, class: StorageClass, ty: Word, initialiser: Option<Word>) -> Word {
        let pointer = self.module.pointer_type(class, ty);
        let operands = [class.into()].into_iter().chain(initialiser.map(Operand::IdRef)).collect();
        let variable = self.module.declare(Op::Variable, Some(pointer), operands);
        if class == StorageClass::Input || self.module.version() >= (1, 4) {
            self.module.entry_points[0].operands.push(Operand::IdRef(variable));
        }
        variable
    }

    fn buffer_class(&self) -> StorageClass {
        if self.module.version() < (1, 3) {
            StorageClass::Uniform
        } else {
            StorageClass::StorageBuffer
        }
    }

    fn declare_buffer(&mut self, at: Descriptor) -> Word {
        let (length, mut members) = (self.constant(U32, self.vertices), Vec::new());
        for output in self.outputs {
            let element = stored_type(output.scalar).intern(&mut self.module, 1);
            let array = self.module.declare(Op::TypeArray, None, id_operands([element, length]));
            self.module.decorate(array, Decoration::ArrayStride, Some(SLOT_BYTES as u32));
            members.push(array);
        }
        let block = self.module.declare(Op::TypeStruct, None, id_operands(members));
        for member in 0..self.outputs.len() as u32 {
            let offset = member * self.vertices * SLOT_BYTES as u32;
            let operands = vec![
                Operand::IdRef(block),
                member.into(),
                Decoration::Offset.into(),
                offset.into(),
            ];
            self.module.annotations.push(instruction(Op::MemberDecorate, None, None, operands));
        }
        let class = self.buffer_class();
        let kind = if class == StorageClass::Uniform {
            Decoration::BufferBlock
        } else {
            Decoration::Block
        };
        self.module.decorate(block, kind, None);
        let buffer = self.variable(class, block, None);
        self.module.decorate(buffer, Decoration::DescriptorSet, Some(at.set));
        self.module.decorate(buffer, Decoration::Binding, Some(at.binding));
        buffer
    }

    /// Declares the built-in if the entry point lacks it.
    fn load_built_in(
        &mut self,
        code: &mut Code,
        which: BuiltIn,
        scalar: ScalarType,
        lanes: u32,
    ) -> Option<Word> {
        let decoration = |id| self.reflection.decoration(id, None, Decoration::BuiltIn);
        let own = self.entry.listed.iter().find(|&&id| decoration(id) == Some(&[which.into()]));
        let (variable, ty) = match own {
            Some(&variable) => (variable, self.reflection.variable(variable)?.1),
            None => {
                let ty = scalar.intern(&mut self.module, lanes);
                let variable = self.variable(StorageClass::Input, ty, None);
                let operands =
                    vec![Operand::IdRef(variable), Decoration::BuiltIn.into(), which.into()];
                self.module.annotations.push(instruction(Op::Decorate, None, None, operands));
                (variable, ty)
            }
        };
        Some(self.module.emit(code, Op::Load, ty, &[variable]))
    }

    /// The number of the corner of the domain, as `docs/execution.md` counts them.
    fn corner(&mut self, code: &mut Code) -> Option<Word> {
        let f32 = ScalarType::Float(32);
        let coordinates = self.load_built_in(code, BuiltIn::TessCoord, f32, 3)?;
        let has = |mode| self.reflection.execution_mode(self.entry, mode).is_some();
        let first = u32::from(!has(ExecutionMode::Quads) && !has(ExecutionMode::Isolines));
        let [float, boolean, uint] =
            [f32, ScalarType::Bool, U32].map(|ty| ty.intern(&mut self.module, 1));
        let (half, zero) = (self.constant(f32, 0.5), self.constant(U32, 0));
        let terms = [0_u32, 1].map(|axis| {
            let along = self.module.extract(code, float, coordinates, first + axis);
            let is_far = self.module.emit(code, Op::FOrdGreaterThan, boolean, &[along, half]);
            let weight = self.constant(U32, 1 + axis);
            self.module.emit(code, Op::Select, uint, &[is_far, weight, zero])
        });
        Some(self.module.emit(code, Op::IAdd, uint, &terms))
    }

    fn store_outputs(&mut self, code: &mut Code, buffer: Word, vertex: Word) {
        for (member, output) in (0_u32..).zip(self.outputs) {
            let (ty, wide) = (output.scalar, stored_type(output.scalar));
            let [ty, wide] = [ty, wide].map(|scalar| scalar.intern(&mut self.module, 1));
            let mut chain = vec![output.variable];
            chain.extend(output.vertices.map(|_| vertex));
            chain.extend(output.path.iter().map(|&index| self.constant(U32, index)));
            let pointer = self.module.pointer_type(StorageClass::Output, ty);
            let from = self.module.emit(code, Op::AccessChain, pointer, &chain);
            let mut value = self.module.emit(code, Op::Load, ty, &[from]);
            if wide != ty {
                let op = match output.scalar {
                    ScalarType::Float(_) => Op::FConvert,
                    ScalarType::Sint(_) => Op::SConvert,
                    _ => Op::UConvert,
                };
                value = self.module.emit(code, op, wide, &[value]);
            }
            let (member, class) = (self.constant(U32, member), self.buffer_class());
            let pointer = self.module.pointer_type(class, wide);
            let to = self.module.emit(code, Op::AccessChain, pointer, &[buffer, member, vertex]);
            code.push(statement(Op::Store, [to, value]));
        }
    }

    /// A new entry point calls the old one, wherever that returns, and then stores.
    fn store_at_end(&mut self, buffer: Word) -> Option<()> {
        let old = self.entry.function;
        let mut head =
            self.module.functions.iter().find(|f| f.def_id() == Some(old))?.def.clone()?;
        let mut code = Code::new();
        self.module.emit(&mut code, Op::FunctionCall, head.result_type?, &[old]);
        let vertex = match self.entry.stage {
            Stage::Vertex => self.load_built_in(&mut code, BuiltIn::VertexIndex, U32, 1)?,
            Stage::TessellationControl => {
                // Another invocation may be the one that writes a patch value.
                let operands = [Scope::Workgroup as u32, Scope::Invocation as u32, 0];
                code.push(statement(Op::ControlBarrier, operands.map(|it| self.constant(U32, it))));
                self.load_built_in(&mut code, BuiltIn::InvocationId, U32, 1)?
            }
            Stage::TessellationEvaluation => self.corner(&mut code)?,
            _ => self.constant(U32, 0),
        };
        self.store_outputs(&mut code, buffer, vertex);
        code.push(statement(Op::Return, []));
        let (new, label) = (self.module.fresh_id(), self.module.fresh_id());
        (head.result_id, head.operands[0]) = (Some(new), FunctionControl::NONE.into());
        let (blocks, end) = (vec![new_block(label, code)], Some(statement(Op::FunctionEnd, [])));
        self.module.functions.push(Function {
            def: Some(head),
            end,
            parameters: Vec::new(),
            blocks,
        });
        self.module.entry_points[0].operands[1] = Operand::IdRef(new);
        self.module
            .execution_modes
            .iter_mut()
            .for_each(|mode| mode.operands[0] = Operand::IdRef(new));
        Some(())
    }

    fn store_at_each_vertex(&mut self, buffer: Word) -> Option<()> {
        let uint = U32.intern(&mut self.module, 1);
        let most = self.mode_number(ExecutionMode::OutputVertices)?;
        let [zero, one, most] = [0, 1, most].map(|number| self.constant(U32, number));
        let counter = self.variable(StorageClass::Private, uint, Some(zero));
        let mut load = Code::new();
        self.load_built_in(&mut load, BuiltIn::InvocationId, U32, 1)?;
        let (invocation_type, invocation) = (load[0].result_type?, load[0].id_at(0)?);
        let emits = |each: &Instruction| matches!(each.op(), Op::EmitVertex | Op::EmitStreamVertex);
        let places = Vec::from_iter(self.module.body().filter(|it| emits(it.1)).map(|it| it.0));
        for at in places.into_iter().rev() {
            let mut code = Code::new();
            let invocation = self.module.emit(&mut code, Op::Load, invocation_type, &[invocation]);
            let first = self.module.emit(&mut code, Op::IMul, uint, &[invocation, most]);
            let count = self.module.emit(&mut code, Op::Load, uint, &[counter]);
            let vertex = self.module.emit(&mut code, Op::IAdd, uint, &[first, count]);
            let next = self.module.emit(&mut code, Op::IAdd, uint, &[count, one]);
            code.push(statement(Op::Store, [counter, next]));
            self.store_outputs(&mut code, buffer, vertex);
            self.module.insert(at, code);
        }
        Some(())
    }
}
