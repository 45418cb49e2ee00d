//! Making an entry point copy its outputs to a buffer, where they become final.

use super::editor::{Code, Editor};
use crate::reflect::InterfaceScalar;
use crate::{Descriptor, ScalarType, Stage};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Scope, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, id_operands, instruction, statement};

/// The room for one scalar.
pub(super) const SLOT_BYTES: usize = 8;
/// More than any device lets a stage write.
const MAX_SCALARS: usize = 1 << 16;
const U32: ScalarType = ScalarType::Uint(32);

/// Narrow types would need a feature of their own to be in a buffer.
pub(super) fn stored_type(scalar: ScalarType) -> ScalarType {
    match scalar {
        ScalarType::Float(bits) => ScalarType::Float(bits.max(32)),
        ScalarType::Sint(bits) => ScalarType::Sint(bits.max(32)),
        _ => ScalarType::Uint(scalar.bits().max(32) as u8),
    }
}

impl Editor<'_> {
    /// Declares a buffer with an array for each output, and gives the arrays' length in vertices.
    pub(super) fn capture(
        &mut self,
        outputs: &[InterfaceScalar],
        input_vertices: u32,
        at: Descriptor,
    ) -> Option<u32> {
        let declared = self.mode_number(ExecutionMode::OutputVertices);
        let invocations = self.mode_number(ExecutionMode::Invocations).unwrap_or(1);
        let vertices = match self.entry.stage {
            Stage::Vertex => input_vertices,
            Stage::TessellationControl => declared.unwrap_or(input_vertices),
            Stage::TessellationEvaluation => 4,
            Stage::Geometry => declared?.checked_mul(invocations)?,
            _ => 1,
        };
        (1..=MAX_SCALARS).contains(&(vertices as usize * outputs.len())).then_some(())?;
        let (length, mut arrays) = (self.constant(U32, vertices), Vec::new());
        for output in outputs {
            let element = stored_type(output.scalar).intern(&mut self.module, 1);
            let array = self.module.declare(Op::TypeArray, None, id_operands([element, length]));
            self.module.decorate(array, Decoration::ArrayStride, Some(SLOT_BYTES as u32));
            arrays.push(array);
        }
        let buffer = self.buffer(&arrays, vertices * SLOT_BYTES as u32, at);
        match self.entry.stage {
            Stage::Geometry => self.store_at_each_vertex(buffer, outputs)?,
            _ => self.store_at_end(buffer, outputs)?,
        }
        Some(vertices)
    }

    fn mode_number(&self, mode: ExecutionMode) -> Option<u32> {
        match self.reflection.execution_mode(self.entry, mode)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    /// Declares the built-in if the entry point lacks it.
    fn load_built_in(
        &mut self,
        code: &mut Code,
        which: BuiltIn,
        scalar: ScalarType,
        lanes: u32,
    ) -> Option<Word> {
        let (variable, ty) = match self.built_in(which) {
            Some(variable) => (variable, self.reflection.variable(variable)?.1),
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

    /// The number of the corner of the domain, as `docs/internals/execution.md` counts them.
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

    fn store_outputs(
        &mut self,
        code: &mut Code,
        buffer: Word,
        outputs: &[InterfaceScalar],
        vertex: Word,
    ) {
        for (array, output) in (0..).zip(outputs) {
            let wide = stored_type(output.scalar).intern(&mut self.module, 1);
            let mut value = self.load_output(code, output, Some(vertex));
            if output.scalar.bits() < 32 {
                let op = match output.scalar {
                    ScalarType::Float(_) => Op::FConvert,
                    ScalarType::Sint(_) => Op::SConvert,
                    _ => Op::UConvert,
                };
                value = self.module.emit(code, op, wide, &[value]);
            }
            self.store(code, (buffer, array, vertex), (value, wide));
        }
    }

    fn store_at_end(&mut self, buffer: Word, outputs: &[InterfaceScalar]) -> Option<()> {
        let mut code = Code::new();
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
        self.store_outputs(&mut code, buffer, outputs, vertex);
        self.append(code)
    }

    fn store_at_each_vertex(&mut self, buffer: Word, outputs: &[InterfaceScalar]) -> Option<()> {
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
            self.store_outputs(&mut code, buffer, outputs, vertex);
            self.module.insert(at, code);
        }
        Some(())
    }
}
