//! The table of algebraic rules.
//!
//! In a pattern, `x`, `y` and `z` stand for any value, `c` and `d` for any constant, and `p` for a
//! power of two above one, of which `log_p` and `mask_p` are the logarithm and the bits below it.
//! Operands that commute match in either order. A rule applies only if its result has the type of
//! what it replaces.

use crate::Fault;
use crate::ir::Alu;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pattern {
    /// The number is the slot that it binds.
    Any(usize),
    Constant(usize),
    PowerOfTwo,
    Logarithm,
    Mask,
    Int(i64),
    Float(f64),
    Operation(Alu, &'static [Pattern]),
}

#[derive(Clone, Copy)]
pub(crate) enum Condition {
    Always,
    /// It drops an operation that would have flushed a denormal.
    MayKeepDenormals,
    /// As above, and it may change the sign of a zero.
    Inexact,
    /// A wrong rule.
    Injected(Fault),
}

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub name: &'static str,
    pub from: Pattern,
    pub to: Pattern,
    pub condition: Condition,
}

pub(crate) const POWER_SLOT: usize = 5;
/// For what a mutation no longer demands to be a certain value.
pub(crate) const SPARE_SLOT: usize = 6;
pub(crate) const SLOTS: usize = 7;

#[rustfmt::skip]
macro_rules! pattern {
    (x) => { Pattern::Any(0) };
    (y) => { Pattern::Any(1) };
    (z) => { Pattern::Any(2) };
    (c) => { Pattern::Constant(3) };
    (d) => { Pattern::Constant(4) };
    (p) => { Pattern::PowerOfTwo };
    (log_p) => { Pattern::Logarithm };
    (mask_p) => { Pattern::Mask };
    (ones) => { Pattern::Int(-1) };
    ($int:literal) => { Pattern::Int($int) };
    ([$float:literal]) => { Pattern::Float($float) };
    (($alu:ident $($operand:tt)*)) => { Pattern::Operation(Alu::$alu, &[$(pattern!($operand)),*]) };
}

macro_rules! rules {
    ($($name:literal: $from:tt => $to:tt $(if $condition:expr)?;)*) => {
        pub(crate) static RULES: &[Rule] = {
            use Condition::*;
            &[$(Rule {
                name: $name,
                from: pattern!($from),
                to: pattern!($to),
                condition: [$($condition,)? Always][0],
            }),*]
        };
    };
}

rules! {
    "sdiv-by-power": (SDiv x p) => (AShr x log_p) if Injected(Fault::SdivAsShift);
    "zero-minus": (ISub 0 x) => x if Injected(Fault::ZeroMinusX);
    "not-less": (Xor (SLt x y) ones) => (SLt y x) if Injected(Fault::NotLessIsGreater);
    "urem-by-constant": (URem x c) => (And x (ISub c 1)) if Injected(Fault::UremAsMask);
    "fsub-constant": (FSub c x) => (FSub x c) if Injected(Fault::FsubCommutes);

    "add-zero": (IAdd x 0) => x;
    "add-constants": (IAdd (IAdd x c) d) => (IAdd x (IAdd c d));
    "add-negation": (IAdd x (ISub 0 y)) => (ISub x y);
    "add-difference": (IAdd (ISub x y) y) => x;
    "sub-zero": (ISub x 0) => x;
    "sub-self": (ISub x x) => 0;
    "sub-addend": (ISub (IAdd x y) y) => x;
    "sub-negation": (ISub x (ISub 0 y)) => (IAdd x y);
    "mul-zero": (IMul x 0) => 0;
    "mul-one": (IMul x 1) => x;
    "mul-minus-one": (IMul x ones) => (ISub 0 x);
    "mul-power": (IMul x p) => (Shl x log_p);
    "udiv-one": (UDiv x 1) => x;
    "udiv-power": (UDiv x p) => (LShr x log_p);
    "sdiv-one": (SDiv x 1) => x;
    "urem-one": (URem x 1) => 0;
    "urem-power": (URem x p) => (And x mask_p);

    "and-zero": (And x 0) => 0;
    "and-ones": (And x ones) => x;
    "and-self": (And x x) => x;
    "and-absorbs": (And x (Or x y)) => x;
    "and-constants": (And (And x c) d) => (And x (And c d));
    "or-zero": (Or x 0) => x;
    "or-ones": (Or x ones) => ones;
    "or-self": (Or x x) => x;
    "or-absorbs": (Or x (And x y)) => x;
    "xor-zero": (Xor x 0) => x;
    "xor-self": (Xor x x) => 0;
    "xor-twice": (Xor (Xor x y) y) => x;
    "shl-zero": (Shl x 0) => x;
    "lshr-zero": (LShr x 0) => x;
    "ashr-zero": (AShr x 0) => x;
    "reverse-twice": (BitReverse (BitReverse x)) => x;
    "umin-self": (UMin x x) => x;
    "umin-zero": (UMin x 0) => 0;
    "umax-self": (UMax x x) => x;
    "umax-zero": (UMax x 0) => x;
    "smin-self": (SMin x x) => x;
    "smax-self": (SMax x x) => x;

    "eq-self": (IEq x x) => 1;
    "ne-self": (INe x x) => 0;
    "ne-widened": (INe (ZExt x) 0) => (INe x 0);
    "ne-false": (INe x 0) => x;
    "ult-self": (ULt x x) => 0;
    "ult-zero": (ULt x 0) => 0;
    "ule-self": (ULe x x) => 1;
    "slt-self": (SLt x x) => 0;
    "sle-self": (SLe x x) => 1;
    "not-eq": (Xor (IEq x y) ones) => (INe x y);
    "not-ne": (Xor (INe x y) ones) => (IEq x y);
    "not-ult": (Xor (ULt x y) ones) => (ULe y x);
    "not-ule": (Xor (ULe x y) ones) => (ULt y x);
    "not-slt": (Xor (SLt x y) ones) => (SLe y x);
    "not-sle": (Xor (SLe x y) ones) => (SLt y x);
    "not-feq": (Xor (FEq x y) ones) => (FNe x y);
    "not-fne": (Xor (FNe x y) ones) => (FEq x y);

    "select-true": (Select 1 x y) => x;
    "select-false": (Select 0 x y) => y;
    "select-same": (Select z x x) => x;
    "select-not": (Select (Xor z ones) x y) => (Select z y x);
    "select-condition": (Select x 1 0) => x;
    "select-nested": (Select z (Select z x c) y) => (Select z x y);
    "narrow-zext": (Narrow (ZExt x)) => x;
    "narrow-sext": (Narrow (SExt x)) => x;
    "bitcast-twice": (Bitcast (Bitcast x)) => x;

    "fneg-twice": (FNeg (FNeg x)) => x if MayKeepDenormals;
    "fabs-fneg": (FAbs (FNeg x)) => (FAbs x);
    "fabs-twice": (FAbs (FAbs x)) => (FAbs x);
    "floor-twice": (Floor (Floor x)) => (Floor x);
    "fadd-negation": (FAdd x (FNeg y)) => (FSub x y);
    "fsub-negation": (FSub x (FNeg y)) => (FAdd x y);
    "fsub-zero": (FSub x [0.0]) => x if MayKeepDenormals;
    "fmul-one": (FMul x [1.0]) => x if MayKeepDenormals;
    "fmul-minus-one": (FMul x [-1.0]) => (FNeg x) if MayKeepDenormals;
    "fdiv-one": (FDiv x [1.0]) => x if MayKeepDenormals;
    "fadd-zero": (FAdd x [0.0]) => x if Inexact;
}
