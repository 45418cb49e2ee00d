//! Makes instructions. It checks nothing and never panics: the validator judges the result.

use super::evaluate::float_bits;
use crate::ir::{
    Alu, Function, Instruction, Op, Scalar, Signature, Type, TypeId, Types, Value, VariableId,
};
use std::ops::Index;

pub(crate) struct Builder {
    pub types: Types,
    pub function: Function,
    /// New instructions in order, for the owner to put in a block.
    pub emitted: Vec<Value>,
    /// Given to every new instruction.
    pub exact: bool,
}

impl Builder {
    pub(crate) fn new(types: Types, function: Function) -> Self {
        Self { types, function, emitted: Vec::new(), exact: false }
    }

    pub(crate) fn emit(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        let exact = self.exact && matches!(op, Op::Alu(_));
        let value = self.function.add(Instruction { op, ty, operands: operands.into(), exact });
        self.emitted.push(value);
        value
    }

    /// `bits`, cut to the width, in every lane.
    pub(crate) fn constant(&mut self, ty: TypeId, bits: u64) -> Value {
        let mask = self.types.shape(ty).map_or(0, |(scalar, _)| scalar.mask());
        self.function.floating(Op::Const(bits & mask), ty)
    }

    pub(crate) fn index(&mut self, number: u32) -> Value {
        self.constant(TypeId::I32, number.into())
    }

    pub(crate) fn float(&mut self, ty: TypeId, number: f64) -> Value {
        let scalar = self.types.shape(ty).map_or(Scalar::F32, |shape| shape.0);
        self.constant(ty, float_bits(scalar, number))
    }

    pub(crate) fn address(&mut self, variable: VariableId, ty: TypeId) -> Value {
        let pointer = self.types.intern(Type::Pointer(ty));
        self.function.floating(Op::Address(variable), pointer)
    }

    /// `ty` with another scalar type in each lane.
    pub(crate) fn with_scalar(&mut self, ty: TypeId, scalar: Scalar) -> TypeId {
        let lanes = self.types.shape(ty).map_or(1, |shape| shape.1);
        self.types.shaped(scalar, lanes)
    }

    /// Any operation whose result type follows from its operands, so not a conversion.
    pub(crate) fn alu(&mut self, alu: Alu, operands: &[Value]) -> Value {
        let model = usize::from(alu == Alu::Select);
        let ty = operands.get(model).map_or(TypeId::VOID, |&operand| self[operand].ty);
        let ty = match alu.signature() {
            Signature::Equality | Signature::IntCompare | Signature::FloatCompare => {
                self.with_scalar(ty, Scalar::Bool)
            }
            Signature::Exponent => self.with_scalar(ty, Scalar::I32),
            _ => ty,
        };
        self.emit(Op::Alu(alu), ty, operands)
    }

    /// An operation whose second operand is a constant of the first one's type.
    pub(crate) fn alu_with(&mut self, alu: Alu, value: Value, bits: u64) -> Value {
        let constant = self.constant(self[value].ty, bits);
        self.alu(alu, &[value, constant])
    }

    /// Gives `value` back if it has that scalar type already.
    pub(crate) fn convert(&mut self, alu: Alu, value: Value, to: Scalar) -> Value {
        let ty = self.with_scalar(self[value].ty, to);
        if ty == self[value].ty { value } else { self.emit(Op::Alu(alu), ty, &[value]) }
    }

    /// The pointer to a part; `Op::Element` takes its index as the second operand.
    pub(crate) fn step(&mut self, op: Op, operands: &[Value]) -> Value {
        let whole = self.types.pointee(self[operands[0]].ty).unwrap_or(TypeId::VOID);
        let part = match op {
            Op::Member(index) => self.types.part(whole, index),
            _ => self.types.element(whole),
        };
        let ty = self.types.intern(Type::Pointer(part.unwrap_or(TypeId::VOID)));
        self.emit(op, ty, operands)
    }
}

impl Index<Value> for Builder {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.function[value]
    }
}
