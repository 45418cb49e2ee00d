//! Bugs that can be put into the compiler on purpose, to prove that the fuzzer finds them.
//!
//! Each has one row here and one site, which asks [`Fault::is_active`].

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

/// How a fault shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Symptom {
    /// The compiler stops: a validator, a crash or a refusal.
    Failure,
    WrongResult,
}

macro_rules! faults {
    ($($variant:ident $name:literal, $site:literal, $symptom:ident, $description:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = $description] $variant,)*
        }

        impl Fault {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            const fn row(self) -> (&'static str, &'static str, Symptom, &'static str) {
                match self {
                    $(Self::$variant => ($name, $site, Symptom::$symptom, $description),)*
                }
            }
        }
    };
}

faults! {
    KeepDeadIo "keep-dead-io", "frontend", Failure,
        "The inputs and outputs of the module's other entry points are not removed";
    InterfaceTypeOnNonStruct "interface-type-on-non-struct", "lower_patch_vertices", Failure,
        "The PatchVertices uniform gets an interface type, and so is a block with no members";
    SampledImageAsImage "sampled-image-as-image", "frontend", Failure,
        "OpTypeSampledImage is given the type of its image";
    FrexpExpI64 "frexp-exp-i64", "backend", Failure,
        "The exponent of a double is asked for as a 64-bit integer, which LLVM cannot select";
    FrexpF16Zext "frexp-f16-zext", "backend", WrongResult,
        "The exponent of a half is zero-extended, so negative exponents come out wrong";

    // In the front end and the passes.

    // In the back end.
    MulHighUnsigned "mul-high-unsigned", "backend", WrongResult,
        "The upper half of a signed product is taken from zero-extended operands";
    Shift64Masked "shift-64-masked", "backend", WrongResult,
        "The amount of a 64-bit shift is cut to five bits, like that of a 32-bit one";
    DivideGuardTooWide "divide-guard-too-wide", "backend", WrongResult,
        "The guard against overflow in signed division replaces every divisor of -1";
    RoundEvenTiesAway "round-even-ties-away", "backend", WrongResult,
        "RoundEven becomes llvm.round, which takes ties away from zero";
    UnsignedToFloatSigned "unsigned-to-float-signed", "backend", WrongResult,
        "An unsigned integer is converted to a float as if it were signed";
    PhiPerPredecessor "phi-per-predecessor", "backend", Failure,
        "A phi gets one operand for a switch with several edges to it, where LLVM wants one each";
    OldInterpolationOnGfx11 "old-interpolation-on-gfx11", "backend", Failure,
        "gfx11 and gfx12 are given the interpolation instructions that they no longer have";
}

thread_local! {
    static ACTIVE: Cell<Option<Fault>> = const { Cell::new(None) };
}

impl Fault {
    pub const fn name(self) -> &'static str {
        self.row().0
    }

    /// The pass that it lives in, or `frontend` or `backend`.
    pub const fn site(self) -> &'static str {
        self.row().1
    }

    /// Whether only running the code shows it.
    pub fn is_wrong_result(self) -> bool {
        self.row().2 == Symptom::WrongResult
    }

    pub const fn description(self) -> &'static str {
        self.row().3
    }

    pub(crate) fn is_active(self) -> bool {
        ACTIVE.get() == Some(self)
    }
}

/// Keeps a fault switched on in this thread until it is dropped.
pub(crate) struct Injection {
    before: Option<Fault>,
}

impl Injection {
    pub(crate) fn new(fault: Option<Fault>) -> Self {
        Self { before: ACTIVE.replace(fault) }
    }
}

impl Drop for Injection {
    fn drop(&mut self) {
        ACTIVE.set(self.before);
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown fault `{0}`")]
pub struct UnknownFault(String);

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        let found = Self::ALL.iter().find(|fault| fault.name() == name);
        found.copied().ok_or_else(|| UnknownFault(name.to_owned()))
    }
}
