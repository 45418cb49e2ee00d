//! Mutations that change what is computed.

use super::mutant::{Mutant, Plain};
use super::steering::steering_ids;
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op, Op, Word};
use spvhunt_spirv::{At, InstructionExt, instruction};

const INTEGER_PAIRS: &[Op] =
    &[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];
const FLOAT_PAIRS: &[Op] = &[Op::FAdd, Op::FSub, Op::FMul];
const BOOL_PAIRS: &[Op] = &[Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual];

/// The operations of a row take and give the same types, and no operand makes one misbehave.
const FAMILIES: &[&[Op]] = {
    use Op::*;
    &[
        INTEGER_PAIRS,
        FLOAT_PAIRS,
        BOOL_PAIRS,
        &[SNegate, Not],
        &[Any, All],
        &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
        &[ConvertSToF, ConvertUToF],
        &[
            IEqual,
            INotEqual,
            ULessThan,
            SLessThan,
            ULessThanEqual,
            SLessThanEqual,
            UGreaterThan,
            SGreaterThan,
            UGreaterThanEqual,
            SGreaterThanEqual,
        ],
        &[
            FOrdEqual,
            FOrdNotEqual,
            FOrdLessThan,
            FOrdLessThanEqual,
            FOrdGreaterThan,
            FOrdGreaterThanEqual,
        ],
        &[
            FUnordEqual,
            FUnordNotEqual,
            FUnordLessThan,
            FUnordLessThanEqual,
            FUnordGreaterThan,
            FUnordGreaterThanEqual,
        ],
    ]
};

const GLSL_FAMILIES: &[&[GlslStd450Op]] = {
    use GlslStd450Op::*;
    &[
        &[RoundEven, Trunc, FAbs, FSign, Floor, Ceil, Fract],
        &[Sin, Cos, Atan, Exp, Exp2, Tanh],
        &[FMin, FMax, Step],
        &[UMin, SMin, UMax, SMax],
        &[SAbs, SSign],
        &[FindILsb, FindSMsb, FindUMsb],
        &[Fma, FMix],
    ]
};

pub(super) fn swap_operand(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_free_operand(mutant)?;
    let other = mutant.pick_value(at, |other| other.ty == plain.ty)?;
    mutant.feed(at, operand, other, Vec::new());
    Some(())
}

pub(super) fn use_boundary_constant(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_free_operand(mutant)?;
    let constant = boundary_constant(mutant, plain)?;
    mutant.feed(at, operand, constant, Vec::new());
    Some(())
}

/// An operand becomes an operation on it and another value.
pub(super) fn combine_operand(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_free_operand(mutant)?;
    let op = *mutant.random.choice(match plain.scalar {
        ScalarType::Bool => BOOL_PAIRS,
        ScalarType::Float(_) => FLOAT_PAIRS,
        _ => INTEGER_PAIRS,
    })?;
    let other =
        mutant.pick_value(at, |other| other.ty == plain.ty).filter(|_| mutant.random.bool());
    let mut pair =
        [mutant.at(at).id_at(operand)?, other.or_else(|| boundary_constant(mutant, plain))?];
    mutant.random.shuffle(&mut pair);
    let mut code = Vec::new();
    let combined = mutant.module.emit(&mut code, op, plain.ty, &pair);
    mutant.feed(at, operand, combined, code);
    Some(())
}

pub(super) fn swap_opcode(mutant: &mut Mutant) -> Option<()> {
    let at = pick_free(mutant, |mutant, each| {
        family(each).is_some() || glsl_family(mutant, each).is_some()
    })?;
    let old = mutant.at(at).clone();
    if let Some(family) = glsl_family(mutant, &old) {
        mutant.at(at).operands[1] =
            Operand::LiteralExtInstInteger(*mutant.random.choice(family)? as u32);
    } else {
        let op = *mutant.random.choice(family(&old)?)?;
        *mutant.at(at) = instruction(op, old.result_type, old.result_id, old.operands);
    }
    Some(())
}

fn family(operation: &Instruction) -> Option<&'static [Op]> {
    FAMILIES.iter().copied().find(|family| family.contains(&operation.op()))
}

fn glsl_family(mutant: &Mutant, call: &Instruction) -> Option<&'static [GlslStd450Op]> {
    let set = call.id_at(0).filter(|_| call.op() == Op::ExtInst)?;
    let mut imports = mutant.module.ext_inst_imports.iter();
    imports
        .find(|each| each.result_id == Some(set) && each.string_at(0) == Some("GLSL.std.450"))?;
    let op = GlslStd450Op::from_u32(call.literal_at(1)?)?;
    GLSL_FAMILIES.iter().copied().find(|family| family.contains(&op))
}

/// Whether the instruction computes from plain operands that need not be constants.
fn is_computation(mutant: &Mutant, user: &Instruction) -> bool {
    use Op::*;
    let is_listed = matches!(
        user.op(),
        Select
            | CompositeConstruct
            | CompositeInsert
            | CompositeExtract
            | VectorShuffle
            | Dot
            | VectorTimesScalar
            | FNegate
            | FDiv
            | LogicalNot
            | FConvert
            | SConvert
            | UConvert
    );
    is_listed || family(user).is_some() || glsl_family(mutant, user).is_some()
}

/// A plain operand of a computation or a store.
fn pick_free_operand(mutant: &mut Mutant) -> Option<(At, usize, Plain)> {
    let at = pick_free(mutant, takes_values)?;
    operand_of(mutant, at)
}

fn takes_values(mutant: &Mutant, user: &Instruction) -> bool {
    user.op() == Op::Store || is_computation(mutant, user)
}

fn operand_of(mutant: &mut Mutant, at: At) -> Option<(At, usize, Plain)> {
    let user = mutant.at(at).clone();
    let plain = |(index, operand): (usize, &Operand)| match *operand {
        Operand::IdRef(id) => Some((at, index, mutant.plain(id)?)),
        _ => None,
    };
    let operands: Vec<_> = user.operands.iter().enumerate().filter_map(plain).collect();
    mutant.random.choice(operands)
}

/// An instruction whose outcome steers nothing. All such lose their promises not to overflow.
fn pick_free(mutant: &mut Mutant, suits: fn(&Mutant, &Instruction) -> bool) -> Option<At> {
    let steering = steering_ids(&mutant.module);
    let at = mutant.pick(|mutant, each| {
        suits(mutant, each)
            && each.result_id.or(each.id_at(0)).is_some_and(|id| !steering.contains(&id))
    })?;
    let promises = [Decoration::NoSignedWrap.into(), Decoration::NoUnsignedWrap.into()];
    mutant.module.annotations.retain(|each| match &each.operands[..] {
        [Operand::IdRef(id), decoration] => steering.contains(id) || !promises.contains(decoration),
        _ => true,
    });
    Some(at)
}

fn boundary_constant(mutant: &mut Mutant, plain: Plain) -> Option<Word> {
    let (scalar, width) = (plain.scalar, plain.scalar.bits());
    let bits = match scalar {
        ScalarType::Bool => mutant.random.u64(..2),
        ScalarType::Float(_) => scalar.encode(mutant.random.choice([
            0.0,
            -0.0,
            1.0,
            -1.0,
            0.5,
            -0.5,
            2.0,
            1.5,
            1024.0,
            1.0 / 1024.0,
        ])?),
        _ => {
            let (all, top) = (u64::MAX >> (64 - width), 1 << (width - 1));
            let power = 1 << mutant.random.u32(..width);
            mutant.random.choice([
                0,
                1,
                2,
                all,
                top,
                top - 1,
                power,
                power - 1,
                u64::from(width - 1),
            ])?
        }
    };
    Some(mutant.constant(plain, bits))
}
