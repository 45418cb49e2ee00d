//! Adding types, constants, decorations and capabilities.

use crate::{InstructionExt, Module, id_operands, instruction};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

impl Module {
    /// Declares a new global, even if the module has one like it.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.fresh_id();
        self.types_global_values.push(instruction(op, ty, Some(id), operands));
        id
    }

    /// The id of this type or constant, which is declared if the module lacks it.
    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let is_same = |global: &&Instruction| {
            (global.op(), global.result_type, &global.operands) == (op, ty, &operands)
        };
        let same = self.types_global_values.iter().find(is_same).and_then(|same| same.result_id);
        same.unwrap_or_else(|| self.declare(op, ty, operands))
    }

    /// The type of `lanes` scalars, which for one lane is `scalar` itself.
    pub fn vector_type(&mut self, scalar: Word, lanes: u32) -> Word {
        match lanes {
            1 => scalar,
            _ => self.intern(Op::TypeVector, None, vec![Operand::IdRef(scalar), lanes.into()]),
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, to: Word) -> Word {
        self.intern(Op::TypePointer, None, vec![class.into(), Operand::IdRef(to)])
    }

    /// A constant of the scalar or vector type `ty`, with this opcode and literal in every lane.
    pub fn splat(&mut self, ty: Word, (op, literal): (Op, Vec<Operand>)) -> Word {
        let mut types = self.types_global_values.iter();
        let vector = types.find(|each| each.result_id == Some(ty) && each.op() == Op::TypeVector);
        let Some((scalar, lanes)) = vector.and_then(|ty| ty.id_at(0).zip(ty.literal_at(1))) else {
            return self.intern(op, Some(ty), literal);
        };
        let lane = self.intern(op, Some(scalar), literal);
        self.intern(Op::ConstantComposite, Some(ty), id_operands((0..lanes).map(|_| lane)))
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, number: Option<u32>) {
        let mut operands = vec![Operand::IdRef(id), decoration.into()];
        operands.extend(number.map(Operand::LiteralBit32));
        self.annotations.push(instruction(Op::Decorate, None, None, operands));
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities.iter().any(|each| each.operands == [capability.into()])
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.declares(capability) {
            self.capabilities.push(instruction(
                Op::Capability,
                None,
                None,
                vec![capability.into()],
            ));
        }
    }
}
