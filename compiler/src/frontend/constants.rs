//! Constants and specialisation constants, all of which are reduced to their values.

use super::translator::Translator;
use super::{Result, invalid, malformed, unsupported_instruction};
use crate::edit::Builder;
use crate::edit::evaluate::evaluate;
use crate::ir::{self, Alu, Op, TypeId, Value};
use crate::{Error, limits};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{self, Decoration};
use spvhunt_spirv::{InstructionExt, instruction};

impl Translator<'_> {
    pub(super) fn declare_constant(&mut self, source: &Instruction) -> Result<Value> {
        use spirv::Op as S;
        let ty = self.data_type(source)?;
        let decorated = self.globals.decorations.of_result(source);
        let chosen = decorated.get(Decoration::SpecId);
        let chosen = chosen.and_then(|id| self.globals.options.specialisation.get(&id)).copied();
        let literal = || source.wide_literal_at(0).ok_or_else(|| malformed(source));
        let bits = match source.op() {
            S::ConstantTrue => 1,
            S::ConstantFalse | S::ConstantNull | S::Undef => 0,
            S::Constant => literal()?,
            S::SpecConstantTrue => (chosen != Some(0)).into(),
            S::SpecConstantFalse => chosen.is_some_and(|bits| bits != 0).into(),
            S::SpecConstant => chosen.map_or_else(literal, Ok)?,
            S::ConstantComposite | S::SpecConstantComposite => {
                let parts = source.ids().map(|id| self.globals.constant(id));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                return composite(&mut self.builder.borrow_mut(), ty, &parts);
            }
            S::SpecConstantOp => return self.specialised_operation(source),
            _ => return unsupported_instruction(source),
        };
        Ok(self.builder.borrow_mut().constant(ty, bits))
    }

    /// Translates the operation as if it were in a function, and evaluates what that emits.
    fn specialised_operation(&mut self, source: &Instruction) -> Result<Value> {
        let [Operand::LiteralSpecConstantOpInteger(op), operands @ ..] = &source.operands[..]
        else {
            return Err(malformed(source));
        };
        let operation = instruction(*op, source.result_type, source.result_id, operands.to_vec());
        for id in operation.ids() {
            self.globals.constant(id)?;
        }
        let result = self.compute(&operation).map(|term| term.value);
        let b = &mut *self.builder.borrow_mut();
        let emitted = std::mem::take(&mut b.emitted);
        let result = result?;
        let mut known = FxHashMap::default();
        for value in emitted {
            let mut step = b[value].clone();
            for operand in &mut step.operands {
                *operand = known.get(operand).copied().unwrap_or(*operand);
            }
            known.insert(value, fold(b, &step)?);
        }
        Ok(known.get(&result).copied().unwrap_or(result))
    }

    /// The current function's copy of one of the module's constants.
    pub(super) fn copy_constant(&mut self, constant: Value) -> Value {
        let mut copy = self.globals.constants[constant].clone();
        if copy.op.is_floating() {
            return self.builder.borrow_mut().function.add(copy);
        }
        if let Some(&known) = self.local.constants.get(&constant) {
            return known;
        }
        for part in &mut copy.operands {
            *part = self.copy_constant(*part);
        }
        let value = self.builder.borrow_mut().function.add(copy);
        self.local.prologue.push(value);
        self.local.constants.insert(constant, value);
        value
    }
}

/// Checking the parts' types here bounds the depth of a constant by that of its type.
fn composite(b: &mut Builder, ty: TypeId, parts: &[Value]) -> Result<Value> {
    let fits = |(index, &part): (u32, &Value)| b.types.part(ty, index) == Some(b[part].ty);
    if b.types.part_count(ty) != Some(parts.len() as u32) || !(0..).zip(parts).all(fits) {
        return invalid("a composite constant does not match its type");
    }
    Ok(b.function.add(ir::Instruction {
        op: Op::Construct,
        ty,
        operands: parts.into(),
        exact: false,
    }))
}

fn unfit() -> Error {
    Error::Invalid("OpSpecConstantOp has an unfit operation or operand".to_owned())
}

fn part(b: &mut Builder, whole: Value, index: u32) -> Result<Value> {
    let ty = b.types.part(b[whole].ty, index).ok_or_else(unfit)?;
    Ok(match b.function.constant(whole) {
        Some(bits) => b.constant(ty, bits),
        None => b[whole].operands[index as usize],
    })
}

fn fold(b: &mut Builder, step: &ir::Instruction) -> Result<Value> {
    let count = b.types.part_count(step.ty);
    let parts: Result<Vec<Value>> = match (step.op, &step.operands[..], count) {
        (Op::Construct, parts, _) => Ok(parts.to_vec()),
        (Op::Extract(index), &[whole], _) => return part(b, whole, index),
        (Op::Insert(at), &[whole, new], Some(count)) => {
            limits::VALUE_SCALARS.check(count)?;
            // Each such copy stays, so they are charged for as the instructions that they become.
            limits::TOTAL_SCALARS.check(b.function.value_count() as u64 * u64::from(count))?;
            (0..count)
                .map(|index| if index == at { Ok(new) } else { part(b, whole, index) })
                .collect()
        }
        (Op::Alu(Alu::Select), &[condition, if_true, if_false], _)
            if b[condition].ty == TypeId::BOOL =>
        {
            return Ok(if b.function.constant(condition) == Some(0) { if_false } else { if_true });
        }
        (Op::Alu(alu), operands, None) => return fold_scalar(b, alu, step.ty, operands),
        (Op::Alu(alu), operands, Some(count @ ..=4)) => (0..count)
            .map(|lane| {
                let lanes = operands.iter().map(|&operand| part(b, operand, lane));
                let lanes = lanes.collect::<Result<Vec<_>>>()?;
                fold_scalar(b, alu, b.types.element(step.ty).ok_or_else(unfit)?, &lanes)
            })
            .collect(),
        _ => Err(unfit()),
    };
    composite(b, step.ty, &parts?)
}

fn fold_scalar(b: &mut Builder, alu: Alu, ty: TypeId, operands: &[Value]) -> Result<Value> {
    let bits: Option<Vec<u64>> = operands.iter().map(|&value| b.function.constant(value)).collect();
    let from = operands.first().and_then(|&first| b[first].ty.scalar());
    let (Some(bits), Some(from), Some(to)) = (bits, from, ty.scalar()) else { return Err(unfit()) };
    // A division by zero has an undefined value, for which zero will do.
    Ok(b.constant(ty, evaluate(alu, from, to, &bits).unwrap_or(0)))
}
