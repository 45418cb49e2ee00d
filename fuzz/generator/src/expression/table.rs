//! The operations that trees are made of. Each works lane by lane.

use super::operations::Code::{self, Core, Glsl, Upper};
use super::operations::Domain::{self, *};
use super::operations::Rule::{self, *};
use super::operations::Sort::{self, Bool, Float, Int};
use super::operations::Widths::{self, Different, Free, Only32, UpTo32};
use super::operations::{
    CONVERSIONS, FLOAT_ORDER, FLOAT_SUMS, FUNCTIONS, Family, LOGIC, ORDER, Operation, QUOTIENTS,
    SHIFTS, SUMS, Sign, Slot, TESTS,
};
use spvhunt_case::Feature::{
    BitCounts, BitFields, ExtendedArithmetic, FloatClasses, FloatRemainder, Ldexp, NanMinMax,
    Quantize, Transcendentals, UnorderedCompares,
};
use spvhunt_spirv::spirv::{GlslStd450Op as G, Op};

const I: Slot = int(Any);
const F: Slot = float(Any);
const B: Slot = Slot { sort: Bool, domain: Any };

const fn int(domain: Domain) -> Slot {
    Slot { sort: Int, domain }
}

const fn float(domain: Domain) -> Slot {
    Slot { sort: Float, domain }
}

const fn row(
    code: Code,
    result: Sort,
    slots: &'static [Slot],
    rule: Rule,
    families: u16,
) -> Operation {
    let (family, sign, widths) = (Family(families), Sign::Either, Widths::Same);
    Operation { code, result, slots, rule, family, sign, widths, feature: None }
}

fn highest_bit(bits: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, u64::from)
}

#[rustfmt::skip]
pub(super) static OPERATIONS: &[Operation] = &[
    row(Core(Op::IAdd), Int, &[I, I], Computes(|l| l.bits[0].wrapping_add(l.bits[1])), SUMS | QUOTIENTS | SHIFTS | ORDER),
    row(Core(Op::ISub), Int, &[I, I], Computes(|l| l.bits[0].wrapping_sub(l.bits[1])), SUMS | QUOTIENTS | ORDER),
    row(Core(Op::IMul), Int, &[I, I], Computes(|l| l.bits[0].wrapping_mul(l.bits[1])), SUMS | QUOTIENTS | SHIFTS),
    row(Core(Op::SNegate), Int, &[I], Computes(|l| l.bits[0].wrapping_neg()), SUMS | QUOTIENTS | ORDER).signed(),
    row(Core(Op::UDiv), Int, &[I, int(NonZero)], Computes(|l| l.bits[0] / l.bits[1]), QUOTIENTS).only_unsigned(),
    row(Core(Op::UMod), Int, &[I, int(NonZero)], Computes(|l| l.bits[0] % l.bits[1]), QUOTIENTS).only_unsigned(),
    row(Core(Op::SDiv), Int, &[I, int(SignedDivisor)], Computes(|l| (l.signed[0] / l.signed[1]) as u64), QUOTIENTS).signed(),
    row(Core(Op::SRem), Int, &[int(Natural), int(Positive)], Computes(|l| l.bits[0] % l.bits[1]), QUOTIENTS).signed(),
    row(Core(Op::SMod), Int, &[int(Natural), int(Positive)], Computes(|l| l.bits[0] % l.bits[1]), QUOTIENTS).signed(),
    row(Upper(Op::IAddCarry), Int, &[I, I], Exact, SUMS).only_unsigned().needs(ExtendedArithmetic),
    row(Upper(Op::ISubBorrow), Int, &[I, I], Exact, SUMS).only_unsigned().needs(ExtendedArithmetic),
    row(Upper(Op::UMulExtended), Int, &[I, I], Exact, SUMS).only_unsigned().needs(ExtendedArithmetic),
    row(Upper(Op::SMulExtended), Int, &[I, I], Exact, SUMS).signed().needs(ExtendedArithmetic),

    row(Core(Op::BitwiseAnd), Int, &[I, I], Computes(|l| l.bits[0] & l.bits[1]), LOGIC | SHIFTS),
    row(Core(Op::BitwiseOr), Int, &[I, I], Computes(|l| l.bits[0] | l.bits[1]), LOGIC | SHIFTS),
    row(Core(Op::BitwiseXor), Int, &[I, I], Computes(|l| l.bits[0] ^ l.bits[1]), LOGIC | SHIFTS),
    row(Core(Op::Not), Int, &[I], Computes(|l| !l.bits[0]), LOGIC | SUMS),
    row(Core(Op::ShiftLeftLogical), Int, &[I, int(Amount)], Computes(|l| l.bits[0] << l.bits[1]), SHIFTS | QUOTIENTS),
    row(Core(Op::ShiftRightLogical), Int, &[I, int(Amount)], Computes(|l| l.bits[0] >> l.bits[1]), SHIFTS | QUOTIENTS).unsigned(),
    row(Core(Op::ShiftRightArithmetic), Int, &[I, int(Amount)], Computes(|l| (l.signed[0] >> l.bits[1]) as u64), SHIFTS).signed(),
    row(Core(Op::BitReverse), Int, &[I], Computes(|l| l.bits[0].reverse_bits() >> 32), SHIFTS).at(Only32).needs(BitCounts),
    row(Core(Op::BitCount), Int, &[I], Computes(|l| l.bits[0].count_ones().into()), SHIFTS).at(Only32).needs(BitCounts),
    row(Glsl(G::FindILsb), Int, &[I], Computes(|l| highest_bit(l.bits[0] & l.bits[0].wrapping_neg())), SHIFTS).at(Only32).needs(BitCounts),
    row(Glsl(G::FindUMsb), Int, &[I], Computes(|l| highest_bit(l.bits[0])), SHIFTS).unsigned().at(Only32).needs(BitCounts),
    row(Glsl(G::FindSMsb), Int, &[I], Computes(|l| highest_bit(l.signed[0].max(!l.signed[0]) as u64)), SHIFTS).signed().at(Only32).needs(BitCounts),
    row(Core(Op::BitFieldUExtract), Int, &[I, int(Field), int(Field)], Exact, SHIFTS).unsigned().at(Only32).needs(BitFields),
    row(Core(Op::BitFieldSExtract), Int, &[I, int(Field), int(Field)], Exact, SHIFTS).signed().at(Only32).needs(BitFields),
    row(Core(Op::BitFieldInsert), Int, &[I, I, int(Field), int(Field)], Exact, SHIFTS).at(Only32).needs(BitFields),

    row(Glsl(G::UMin), Int, &[I, I], Computes(|l| l.bits[0].min(l.bits[1])), ORDER).unsigned(),
    row(Glsl(G::UMax), Int, &[I, I], Computes(|l| l.bits[0].max(l.bits[1])), ORDER).unsigned(),
    row(Glsl(G::SMin), Int, &[I, I], Computes(|l| l.signed[0].min(l.signed[1]) as u64), ORDER).signed(),
    row(Glsl(G::SMax), Int, &[I, I], Computes(|l| l.signed[0].max(l.signed[1]) as u64), ORDER).signed(),
    row(Glsl(G::UClamp), Int, &[I, I, int(UpperBound)], Computes(|l| l.bits[0].max(l.bits[1]).min(l.bits[2])), ORDER).unsigned(),
    row(Glsl(G::SClamp), Int, &[I, I, int(UpperBound)], Exact, ORDER).signed(),
    row(Glsl(G::SAbs), Int, &[I], Computes(|l| l.signed[0].unsigned_abs()), ORDER | QUOTIENTS).signed(),
    row(Glsl(G::SSign), Int, &[I], Computes(|l| l.signed[0].signum() as u64), ORDER).signed(),
    row(Core(Op::Select), Int, &[B, I, I], Computes(|l| l.bits[2 - l.bits[0] as usize]), ORDER | TESTS | SUMS),
    row(Core(Op::IEqual), Bool, &[I, I], Computes(|l| (l.bits[0] == l.bits[1]).into()), ORDER | TESTS | LOGIC | SHIFTS | QUOTIENTS | CONVERSIONS),
    row(Core(Op::INotEqual), Bool, &[I, I], Computes(|l| (l.bits[0] != l.bits[1]).into()), ORDER | TESTS),
    row(Core(Op::ULessThan), Bool, &[I, I], Computes(|l| (l.bits[0] < l.bits[1]).into()), ORDER | TESTS | SUMS | SHIFTS | CONVERSIONS).unsigned(),
    row(Core(Op::SLessThan), Bool, &[I, I], Computes(|l| (l.signed[0] < l.signed[1]).into()), ORDER | TESTS | SUMS | SHIFTS | CONVERSIONS).signed(),
    row(Core(Op::ULessThanEqual), Bool, &[I, I], Computes(|l| (l.bits[0] <= l.bits[1]).into()), ORDER | TESTS).unsigned(),
    row(Core(Op::SLessThanEqual), Bool, &[I, I], Computes(|l| (l.signed[0] <= l.signed[1]).into()), ORDER | TESTS).signed(),
    row(Core(Op::UGreaterThan), Bool, &[I, I], Computes(|l| (l.bits[0] > l.bits[1]).into()), ORDER | TESTS).unsigned(),
    row(Core(Op::SGreaterThan), Bool, &[I, I], Computes(|l| (l.signed[0] > l.signed[1]).into()), ORDER | TESTS).signed(),
    row(Core(Op::UGreaterThanEqual), Bool, &[I, I], Computes(|l| (l.bits[0] >= l.bits[1]).into()), ORDER | TESTS).unsigned(),
    row(Core(Op::SGreaterThanEqual), Bool, &[I, I], Computes(|l| (l.signed[0] >= l.signed[1]).into()), ORDER | TESTS).signed(),

    row(Core(Op::LogicalNot), Bool, &[B], Computes(|l| l.bits[0] ^ 1), TESTS | ORDER | FLOAT_ORDER),
    row(Core(Op::LogicalAnd), Bool, &[B, B], Computes(|l| l.bits[0] & l.bits[1]), TESTS | FLOAT_ORDER),
    row(Core(Op::LogicalOr), Bool, &[B, B], Computes(|l| l.bits[0] | l.bits[1]), TESTS | FLOAT_ORDER),
    row(Core(Op::LogicalEqual), Bool, &[B, B], Computes(|l| l.bits[0] ^ l.bits[1] ^ 1), TESTS),
    row(Core(Op::LogicalNotEqual), Bool, &[B, B], Computes(|l| l.bits[0] ^ l.bits[1]), TESTS),
    row(Core(Op::Select), Bool, &[B, B, B], Computes(|l| l.bits[2 - l.bits[0] as usize]), TESTS),

    row(Core(Op::FAdd), Float, &[F, F], Adds, FLOAT_SUMS | FLOAT_ORDER | CONVERSIONS),
    row(Core(Op::FSub), Float, &[F, F], Subtracts, FLOAT_SUMS | FLOAT_ORDER),
    row(Core(Op::FMul), Float, &[F, F], Multiplies, FLOAT_SUMS | FUNCTIONS),
    row(Core(Op::FDiv), Float, &[F, float(FloatDivisor)], Loose, FLOAT_SUMS | FUNCTIONS),
    row(Core(Op::FNegate), Float, &[F], Negates, FLOAT_SUMS | FLOAT_ORDER | CONVERSIONS | FUNCTIONS),
    row(Glsl(G::FAbs), Float, &[F], Absolute, FLOAT_SUMS | FLOAT_ORDER | CONVERSIONS | FUNCTIONS),
    row(Glsl(G::Fma), Float, &[F, F, F], MultipliesAndAdds, FLOAT_SUMS),
    row(Glsl(G::FMix), Float, &[F, F, F], Loose, FLOAT_SUMS),
    row(Glsl(G::FSign), Float, &[F], Exact, FLOAT_ORDER),
    row(Glsl(G::FMin), Float, &[F, F], Picks, FLOAT_ORDER),
    row(Glsl(G::FMax), Float, &[F, F], Picks, FLOAT_ORDER),
    row(Glsl(G::FClamp), Float, &[F, F, float(UpperBound)], Picks, FLOAT_ORDER),
    row(Glsl(G::NMin), Float, &[F, F], Picks, FLOAT_ORDER).needs(NanMinMax),
    row(Glsl(G::NMax), Float, &[F, F], Picks, FLOAT_ORDER).needs(NanMinMax),
    row(Glsl(G::NClamp), Float, &[F, F, float(UpperBound)], Picks, FLOAT_ORDER).needs(NanMinMax),
    row(Glsl(G::Step), Float, &[F, F], Compares, FLOAT_ORDER),
    row(Core(Op::Select), Float, &[B, F, F], Picks, FLOAT_ORDER | FLOAT_SUMS | TESTS),
    row(Core(Op::FOrdEqual), Bool, &[F, F], Compares, FLOAT_ORDER | FLOAT_SUMS | CONVERSIONS),
    row(Core(Op::FUnordEqual), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::FOrdNotEqual), Bool, &[F, F], Compares, FLOAT_ORDER),
    row(Core(Op::FUnordNotEqual), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::FOrdLessThan), Bool, &[F, F], Compares, FLOAT_ORDER | FLOAT_SUMS | CONVERSIONS),
    row(Core(Op::FUnordLessThan), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::FOrdLessThanEqual), Bool, &[F, F], Compares, FLOAT_ORDER),
    row(Core(Op::FUnordLessThanEqual), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::FOrdGreaterThan), Bool, &[F, F], Compares, FLOAT_ORDER),
    row(Core(Op::FUnordGreaterThan), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::FOrdGreaterThanEqual), Bool, &[F, F], Compares, FLOAT_ORDER),
    row(Core(Op::FUnordGreaterThanEqual), Bool, &[F, F], Compares, FLOAT_ORDER).needs(UnorderedCompares),
    row(Core(Op::IsNan), Bool, &[F], Exact, FLOAT_ORDER).needs(FloatClasses),
    row(Core(Op::IsInf), Bool, &[F], Exact, FLOAT_ORDER).needs(FloatClasses),

    row(Glsl(G::Floor), Float, &[F], Rounds, CONVERSIONS),
    row(Glsl(G::Ceil), Float, &[F], Rounds, CONVERSIONS),
    row(Glsl(G::Trunc), Float, &[F], Rounds, CONVERSIONS),
    row(Glsl(G::RoundEven), Float, &[F], Rounds, CONVERSIONS),
    row(Glsl(G::Round), Float, &[F], Loose, CONVERSIONS),
    row(Glsl(G::Fract), Float, &[F], Loose, CONVERSIONS),
    row(Core(Op::QuantizeToF16), Float, &[F], Loose, CONVERSIONS).at(Only32).needs(Quantize),
    row(Core(Op::UConvert), Int, &[I], Computes(|l| l.bits[0]), CONVERSIONS | SHIFTS | SUMS).only_unsigned().at(Different),
    row(Core(Op::SConvert), Int, &[I], Computes(|l| l.signed[0] as u64), CONVERSIONS | SHIFTS | SUMS).signed().at(Different),
    row(Core(Op::FConvert), Float, &[F], Converts, CONVERSIONS | FLOAT_SUMS).at(Different),
    row(Core(Op::ConvertUToF), Float, &[I], Converts, CONVERSIONS).unsigned().at(Free),
    row(Core(Op::ConvertSToF), Float, &[I], Converts, CONVERSIONS).signed().at(Free),
    row(Core(Op::ConvertFToU), Int, &[float(Fitting)], Exact, CONVERSIONS).only_unsigned().at(Free),
    row(Core(Op::ConvertFToS), Int, &[float(Fitting)], Exact, CONVERSIONS).signed().at(Free),
    row(Core(Op::Bitcast), Int, &[F], Loose, CONVERSIONS),
    row(Core(Op::Bitcast), Float, &[I], Loose, CONVERSIONS),

    row(Glsl(G::Ldexp), Float, &[F, int(Exponent)], Loose, FUNCTIONS).signed().needs(Ldexp),
    row(Core(Op::FRem), Float, &[F, float(NonZero)], Loose, FUNCTIONS).needs(FloatRemainder),
    row(Core(Op::FMod), Float, &[F, float(NonZero)], Loose, FUNCTIONS).needs(FloatRemainder),
    row(Glsl(G::Sqrt), Float, &[float(Positive)], Loose, FUNCTIONS).needs(Transcendentals),
    row(Glsl(G::InverseSqrt), Float, &[float(Positive)], Loose, FUNCTIONS).needs(Transcendentals),
    row(Glsl(G::Exp2), Float, &[F], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Exp), Float, &[F], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Sin), Float, &[F], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Cos), Float, &[F], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Log2), Float, &[float(Positive)], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Log), Float, &[float(Positive)], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
    row(Glsl(G::Pow), Float, &[float(Positive), F], Loose, FUNCTIONS).at(UpTo32).needs(Transcendentals),
];
