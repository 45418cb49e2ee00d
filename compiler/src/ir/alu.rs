//! The table of arithmetic opcodes. Each works lane by lane and has no effect but its result.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// The operand and result types of an opcode. All of them have the same number of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// This many integers of the result's type.
    Int(usize),
    /// Two integers or booleans of the result's type.
    Bitwise,
    /// This many floats of the result's type.
    Float(usize),
    /// Two integers or booleans of one type, giving a boolean.
    Equality,
    /// Two integers of one type, giving a boolean.
    IntCompare,
    /// Two floats of one type, giving a boolean.
    FloatCompare,
    /// An integer, giving a narrower one.
    Narrow,
    /// An integer or boolean, giving a wider integer.
    Widen,
    /// A float, giving one of another width.
    FloatToFloat,
    FloatToInt,
    IntToFloat,
    /// A number, giving one of the same width.
    Reinterpret,
    /// A float of the result's type and a 32-bit integer.
    Scale,
    /// A float, giving a 32-bit integer.
    Exponent,
    /// A boolean and two values of the result's type.
    Select,
    /// A value of the result's type.
    Copy,
}

impl Signature {
    pub(crate) const fn arity(self) -> usize {
        match self {
            Self::Int(count) | Self::Float(count) => count,
            Self::Bitwise | Self::Equality | Self::IntCompare | Self::FloatCompare => 2,
            Self::Scale => 2,
            Self::Select => 3,
            _ => 1,
        }
    }
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident: $signature:expr $(, $commutes:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "lowercase")]
        pub(crate) enum Alu {
            $($(#[$doc])* $name,)*
        }

        impl Alu {
            pub(crate) const fn signature(self) -> Signature {
                use Signature::*;
                match self {
                    $(Self::$name => $signature,)*
                }
            }

            /// Whether its two operands may be swapped.
            pub(crate) const fn commutes(self) -> bool {
                match self {
                    $(Self::$name => !stringify!($($commutes)?).is_empty(),)*
                }
            }
        }
    };
}

opcodes! {
    Copy: Copy;
    Select: Select;

    IAdd: Int(2), commutes;
    ISub: Int(2);
    IMul: Int(2), commutes;
    /// The upper half of the full product.
    UMulHigh: Int(2), commutes;
    SMulHigh: Int(2), commutes;
    /// The four divisions give any value for a zero divisor or an overflow.
    UDiv: Int(2);
    SDiv: Int(2);
    URem: Int(2);
    /// Has the sign of the dividend.
    SRem: Int(2);
    UMin: Int(2), commutes;
    UMax: Int(2), commutes;
    SMin: Int(2), commutes;
    SMax: Int(2), commutes;
    And: Bitwise, commutes;
    Or: Bitwise, commutes;
    Xor: Bitwise, commutes;
    /// The three shifts take their amount modulo the width.
    Shl: Int(2);
    LShr: Int(2);
    AShr: Int(2);
    BitCount: Int(1);
    BitReverse: Int(1);
    /// Both counts give the width for zero.
    LeadingZeros: Int(1);
    TrailingZeros: Int(1);

    IEq: Equality, commutes;
    INe: Equality, commutes;
    ULt: IntCompare;
    ULe: IntCompare;
    SLt: IntCompare;
    SLe: IntCompare;
    FEq: FloatCompare, commutes;
    /// The one comparison that is true for a NaN.
    FNe: FloatCompare, commutes;
    FLt: FloatCompare;
    FLe: FloatCompare;

    FAdd: Float(2), commutes;
    FSub: Float(2);
    FMul: Float(2), commutes;
    FDiv: Float(2);
    /// Rounds once.
    Fma: Float(3);
    FNeg: Float(1);
    FAbs: Float(1);
    /// Both give the other operand for a quiet NaN.
    FMin: Float(2);
    FMax: Float(2);
    Floor: Float(1);
    Ceil: Float(1);
    Trunc: Float(1);
    RoundEven: Float(1);
    Sqrt: Float(1);
    InverseSqrt: Float(1);
    /// These four are for 32-bit floats only; angles are in radians.
    Exp2: Float(1);
    Log2: Float(1);
    Sin: Float(1);
    Cos: Float(1);
    Ldexp: Scale;
    FrexpSignificand: Float(1);
    FrexpExponent: Exponent;

    Narrow: Narrow;
    ZExt: Widen;
    SExt: Widen;
    /// Rounds as the shader's float controls say, by default to nearest even.
    FConvert: FloatToFloat;
    /// Narrows with an explicit rounding: to nearest even, and toward zero.
    FConvertRte: FloatToFloat;
    FConvertRtz: FloatToFloat;
    /// Both give any value for a float that does not fit.
    FToU: FloatToInt;
    FToS: FloatToInt;
    UToF: IntToFloat;
    SToF: IntToFloat;
    Bitcast: Reinterpret;
}

/// Each gives the value from before, except `Store`. All are sequentially consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum AtomicOp {
    Load,
    Store,
    Exchange,
    /// Its data is the new value, then the value to compare with.
    CompareExchange,
    Add,
    Sub,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// How many data operands it takes.
    pub(crate) const fn arity(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}
