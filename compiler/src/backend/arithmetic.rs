//! The one lowering of arithmetic, which the GPU and the host share.

use super::emit::{Emitter, Val, constant_bits};
use crate::ir::{Alu, AtomicOp, Scalar};
use crate::{Fault, Generation};
use inkwell::FloatPredicate::{OEQ, OGT, OLE, OLT, UNE};
use inkwell::IntPredicate::{EQ, NE, SLE, SLT, ULE, ULT};
use inkwell::values::{BasicValue, FastMathFlags, InstructionOpcode as Opcode};
use std::num::NonZeroU32;

/// One arithmetic instruction whose operands are already lowered.
pub(super) struct Arithmetic<'c, 'a> {
    pub e: &'a Emitter<'c, 'a>,
    pub generation: Generation,
    pub operands: &'a [Val<'c>],
    /// The type of the first operand.
    pub from: Scalar,
    pub to: Scalar,
    /// NoContraction.
    pub exact: bool,
}

impl<'c> Arithmetic<'c, '_> {
    pub(super) fn lower(&self, op: Alu) -> Val<'c> {
        let Self { e, operands, from, to, .. } = *self;
        let x = operands[0];
        let binary = |opcode| e.binary(opcode, x, operands[1]);
        let compare = |how| e.compare(how, x, operands[1]);
        let compare_floats = |how| e.compare_floats(how, x, operands[1]);
        let call = |name| e.math(name, operands);
        let convert = |opcode| e.convert(opcode, x, to);
        match op {
            Alu::Copy => x,
            Alu::Select => e.select(x, operands[1], operands[2]),

            Alu::IAdd => binary(Opcode::Add),
            Alu::ISub => binary(Opcode::Sub),
            Alu::IMul => binary(Opcode::Mul),
            Alu::UMulHigh => self.multiply_high(Opcode::ZExt),
            Alu::SMulHigh if Fault::MulHighUnsigned.is_active() => self.multiply_high(Opcode::ZExt),
            Alu::SMulHigh => self.multiply_high(Opcode::SExt),
            Alu::UDiv => e.binary(Opcode::UDiv, x, self.safe_divisor(false)),
            Alu::URem => e.binary(Opcode::URem, x, self.safe_divisor(false)),
            Alu::SDiv => e.binary(Opcode::SDiv, x, self.safe_divisor(true)),
            Alu::SRem => e.binary(Opcode::SRem, x, self.safe_divisor(true)),
            Alu::UMin => call("llvm.umin"),
            Alu::UMax => call("llvm.umax"),
            Alu::SMin => call("llvm.smin"),
            Alu::SMax => call("llvm.smax"),
            Alu::And => binary(Opcode::And),
            Alu::Or => binary(Opcode::Or),
            Alu::Xor => binary(Opcode::Xor),
            Alu::Shl => self.shift(Opcode::Shl),
            Alu::LShr => self.shift(Opcode::LShr),
            Alu::AShr => self.shift(Opcode::AShr),
            Alu::BitCount => call("llvm.ctpop"),
            Alu::BitReverse => call("llvm.bitreverse"),
            Alu::LeadingZeros => e.math("llvm.ctlz", &[x, e.bool(false)]),
            Alu::TrailingZeros => e.math("llvm.cttz", &[x, e.bool(false)]),

            Alu::IEq => compare(EQ),
            Alu::INe => compare(NE),
            Alu::ULt => compare(ULT),
            Alu::ULe => compare(ULE),
            Alu::SLt => compare(SLT),
            Alu::SLe => compare(SLE),
            Alu::FEq => compare_floats(OEQ),
            Alu::FNe => compare_floats(UNE),
            Alu::FLt => compare_floats(OLT),
            Alu::FLe => compare_floats(OLE),

            Alu::FAdd => self.contractible(binary(Opcode::FAdd)),
            Alu::FSub => self.contractible(binary(Opcode::FSub)),
            Alu::FMul => self.contractible(binary(Opcode::FMul)),
            Alu::FDiv => self.divide(x, operands[1]),
            Alu::Fma => call("llvm.fma"),
            Alu::FNeg => e.negate(x),
            Alu::FAbs => call("llvm.fabs"),
            Alu::FMin => call("llvm.minnum"),
            Alu::FMax => call("llvm.maxnum"),
            Alu::Floor => call("llvm.floor"),
            Alu::Ceil => call("llvm.ceil"),
            Alu::Trunc => call("llvm.trunc"),
            Alu::RoundEven if Fault::RoundEvenTiesAway.is_active() => call("llvm.round"),
            Alu::RoundEven => call("llvm.roundeven"),
            // The hardware's double-precision roots are only estimates.
            Alu::Sqrt if to == Scalar::F64 => call("llvm.sqrt"),
            Alu::InverseSqrt if to == Scalar::F64 => {
                self.divide(e.float(to, 1.0), call("llvm.sqrt"))
            }
            Alu::Sqrt => call("llvm.amdgcn.sqrt"),
            Alu::InverseSqrt => call("llvm.amdgcn.rsq"),
            Alu::Exp2 => call("llvm.amdgcn.exp2"),
            Alu::Log2 => call("llvm.amdgcn.log"),
            Alu::Sin => e.math("llvm.amdgcn.sin", &[self.turns()]),
            Alu::Cos => e.math("llvm.amdgcn.cos", &[self.turns()]),
            Alu::Ldexp => e.intrinsic("llvm.ldexp", &[e.ty(to), e.ty(Scalar::I32)], operands),
            Alu::FrexpSignificand => call("llvm.amdgcn.frexp.mant"),
            Alu::FrexpExponent => self.frexp_exponent(),

            Alu::Narrow => convert(Opcode::Trunc),
            Alu::ZExt => convert(Opcode::ZExt),
            Alu::SExt => convert(Opcode::SExt),
            Alu::FConvert | Alu::FConvertRte | Alu::FConvertRtz if to.bits() > from.bits() => {
                convert(Opcode::FPExt)
            }
            Alu::FConvert | Alu::FConvertRte => convert(Opcode::FPTrunc),
            Alu::FConvertRtz => narrow_toward_zero(e, x, from, to),
            // Out of range these give poison, where the IR promises a value.
            Alu::FToU => e.freeze(convert(Opcode::FPToUI)),
            Alu::FToS => e.freeze(convert(Opcode::FPToSI)),
            Alu::UToF if Fault::UnsignedToFloatSigned.is_active() => convert(Opcode::SIToFP),
            Alu::UToF => convert(Opcode::UIToFP),
            Alu::SToF => convert(Opcode::SIToFP),
            Alu::Bitcast => convert(Opcode::BitCast),
        }
    }

    fn multiply_high(&self, extend: Opcode) -> Val<'c> {
        let Self { e, operands, to, .. } = *self;
        let bits = NonZeroU32::new(2 * to.bits()).expect("no type is empty");
        let wide = e.context.custom_width_int_type(bits).expect("128 bits is within LLVM's range");
        let [x, y] = [0, 1].map(|index| e.cast(extend, operands[index], wide.into()));
        let half = wide.const_int(to.bits().into(), false).into();
        e.convert(Opcode::Trunc, e.binary(Opcode::LShr, e.binary(Opcode::Mul, x, y), half), to)
    }

    /// The divisor, or 1 where dividing would be undefined in LLVM and would trap on the host.
    fn safe_divisor(&self, signed: bool) -> Val<'c> {
        let Self { e, operands, to, .. } = *self;
        let (dividend, divisor) = (operands[0], operands[1]);
        if constant_bits(divisor).is_some_and(|bits| bits != 0 && bits != to.mask()) {
            return divisor;
        }
        let equals = |value, bits| e.compare(EQ, value, e.constant(to, bits));
        let mut undefined = equals(divisor, 0);
        if signed {
            let overflows = if Fault::DivideGuardTooWide.is_active() {
                e.compare(SLE, divisor, e.constant(to, to.mask()))
            } else {
                let is_least = equals(dividend, 1 << (to.bits() - 1));
                e.binary(Opcode::And, equals(divisor, to.mask()), is_least)
            };
            undefined = e.binary(Opcode::Or, undefined, overflows);
        }
        e.select(undefined, e.constant(to, 1), divisor)
    }

    fn shift(&self, opcode: Opcode) -> Val<'c> {
        let Self { e, operands, to, .. } = *self;
        let width = if Fault::Shift64Masked.is_active() { to.bits().min(32) } else { to.bits() };
        let amount = e.binary(Opcode::And, operands[1], e.constant(to, u64::from(width) - 1));
        e.binary(opcode, operands[0], amount)
    }

    fn contractible(&self, result: Val<'c>) -> Val<'c> {
        if let Some(instruction) = result.as_instruction_value().filter(|_| !self.exact) {
            let set = instruction.set_fast_math_flags(FastMathFlags::AllowContract);
            set.expect("float arithmetic takes flags");
        }
        result
    }

    fn divide(&self, dividend: Val<'c>, divisor: Val<'c>) -> Val<'c> {
        let quotient = self.e.binary(Opcode::FDiv, dividend, divisor);
        // Vulkan allows 2.5 ULP, for which a reciprocal and a multiplication are enough.
        self.e.annotate(quotient, "fpmath", &[self.e.float(Scalar::F32, 2.5)]);
        quotient
    }

    /// The hardware takes angles in turns, and before gfx9 only a few hundred of them.
    fn turns(&self) -> Val<'c> {
        let Self { e, operands, to, .. } = *self;
        let turns = e.binary(Opcode::FMul, operands[0], e.float(to, 1.0 / std::f64::consts::TAU));
        if self.generation < Generation::Gfx9 {
            e.math("llvm.amdgcn.fract", &[turns])
        } else {
            turns
        }
    }

    /// The instruction gives 16 bits for a half, and 32 for both a float and a double.
    fn frexp_exponent(&self) -> Val<'c> {
        let Self { e, operands, from, .. } = *self;
        let (exponent, resize) = match from {
            Scalar::F16 if Fault::FrexpF16Zext.is_active() => (Scalar::I16, Opcode::ZExt),
            Scalar::F16 => (Scalar::I16, Opcode::SExt),
            Scalar::F64 if Fault::FrexpExpI64.is_active() => (Scalar::I64, Opcode::Trunc),
            _ => (Scalar::I32, Opcode::BitCast),
        };
        let result = e.intrinsic("llvm.amdgcn.frexp.exp", &[e.ty(exponent), e.ty(from)], operands);
        e.convert(resize, result, Scalar::I32)
    }
}

/// Rounds to nearest, then steps back if that went away from zero.
pub(super) fn narrow_toward_zero<'c>(
    e: &Emitter<'c, '_>,
    value: Val<'c>,
    from: Scalar,
    to: Scalar,
) -> Val<'c> {
    let nearest = e.convert(Opcode::FPTrunc, value, to);
    let [rounded, exact] =
        [e.convert(Opcode::FPExt, nearest, from), value].map(|value| e.math("llvm.fabs", &[value]));
    let step = e.convert(Opcode::ZExt, e.compare_floats(OGT, rounded, exact), to.as_int());
    e.bitcast(e.binary(Opcode::Sub, e.bitcast(nearest, to.as_int()), step), to)
}

/// `value`, or a zero of its sign if it is denormal.
pub(super) fn flush_denormal<'c>(e: &Emitter<'c, '_>, value: Val<'c>, scalar: Scalar) -> Val<'c> {
    let exponent_mask = match scalar {
        Scalar::F16 => 0x7c00,
        Scalar::F32 => 0x7f80_0000,
        _ => 0x7ff << 52,
    };
    let int = scalar.as_int();
    let bits = e.bitcast(value, int);
    let masked = |mask| e.binary(Opcode::And, bits, e.constant(int, mask));
    let is_tiny = e.compare(EQ, masked(exponent_mask), e.constant(int, 0));
    e.bitcast(e.select(is_tiny, masked(1 << (int.bits() - 1)), bits), scalar)
}

/// What an atomic operation leaves in memory that held `old`.
pub(super) fn atomic_result<'c>(
    e: &Emitter<'c, '_>,
    op: AtomicOp,
    old: Val<'c>,
    data: &[Val<'c>],
) -> Val<'c> {
    let binary = |opcode| e.binary(opcode, old, data[0]);
    let call = |name| e.math(name, &[old, data[0]]);
    match op {
        AtomicOp::Load => old,
        AtomicOp::Store | AtomicOp::Exchange => data[0],
        AtomicOp::CompareExchange => e.select(e.compare(EQ, old, data[1]), data[0], old),
        AtomicOp::Add => binary(Opcode::Add),
        AtomicOp::Sub => binary(Opcode::Sub),
        AtomicOp::SMin => call("llvm.smin"),
        AtomicOp::UMin => call("llvm.umin"),
        AtomicOp::SMax => call("llvm.smax"),
        AtomicOp::UMax => call("llvm.umax"),
        AtomicOp::And => binary(Opcode::And),
        AtomicOp::Or => binary(Opcode::Or),
        AtomicOp::Xor => binary(Opcode::Xor),
        AtomicOp::FAdd => binary(Opcode::FAdd),
        AtomicOp::FMin => call("llvm.minnum"),
        AtomicOp::FMax => call("llvm.maxnum"),
    }
}

/// An atomic operation on memory that nothing else touches meanwhile. Gives the value from before.
pub(super) fn update_in_place<'c>(
    e: &Emitter<'c, '_>,
    pointer: Val<'c>,
    scalar: Scalar,
    op: AtomicOp,
    data: &[Val<'c>],
) -> Val<'c> {
    let old = e.load(e.ty(scalar), pointer);
    e.store(pointer, atomic_result(e, op, old, data));
    old
}
