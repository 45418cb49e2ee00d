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
        /// A bug that can be put into the compiler on purpose. It prints and parses as its name.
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
    RowMajorIgnored "row-major-ignored", "frontend", WrongResult,
        "A RowMajor matrix is laid out by columns";
    BitFieldUnsigned "bit-field-unsigned", "frontend", WrongResult,
        "OpBitFieldSExtract does not extend the field's sign";
    ShiftKeepsAmountWidth "shift-keeps-amount-width", "frontend", Failure,
        "A shift's amount is not converted to the width of its base";
    InlineFirstReturn "inline-first-return", "inline_functions", Failure,
        "A call's result is that of the callee's first return, with no phi";
    InsertCountsParts "insert-counts-parts", "scalarise", WrongResult,
        "An inserted part's position is counted in parts, not in scalars";
    IoArraysCompact "io-arrays-compact", "lower_io", WrongResult,
        "The elements of every input and output array take a component each, not a location";
    BoolStoredAsBit "bool-stored-as-bit", "lower_memory", Failure,
        "A boolean is stored to memory without being widened";
    SplitIgnoresDynamicIndex "split-ignores-dynamic-index", "split_variables", WrongResult,
        "A variable is split although it is also indexed dynamically";
    SsaFrontierNotIterated "ssa-frontier-not-iterated", "variables_to_ssa", WrongResult,
        "A new phi does not count as a definition, so outer joins get none";
    SsaKeepsSiblingValues "ssa-keeps-sibling-values", "variables_to_ssa", Failure,
        "A value stored in one arm of a branch is still current in the other";
    PhiConstantsAlike "phi-constants-alike", "propagate_copies", WrongResult,
        "A phi of different constants is taken for its first one";
    FoldAshrAsLshr "fold-ashr-as-lshr", "fold_constants", WrongResult,
        "An arithmetic shift of a constant fills with zeros";
    FoldSltUnsigned "fold-slt-unsigned", "fold_constants", WrongResult,
        "A signed less-than of constants compares them unsigned";
    FoldIsubSwapped "fold-isub-swapped", "fold_constants", WrongResult,
        "A subtraction of constants takes its operands in the wrong order";
    SdivAsShift "sdiv-as-shift", "simplify_algebra", WrongResult,
        "A signed division by a power of two becomes a shift, which rounds down";
    ZeroMinusX "zero-minus-x", "simplify_algebra", WrongResult,
        "Zero minus x becomes x";
    NotLessIsGreater "not-less-is-greater", "simplify_algebra", WrongResult,
        "The negation of less-than becomes greater-than";
    UremAsMask "urem-as-mask", "simplify_algebra", WrongResult,
        "A remainder by any constant becomes a mask, as if it were a power of two";
    FsubCommutes "fsub-commutes", "simplify_algebra", WrongResult,
        "A constant is moved to the right of a float subtraction";
    CseCommutesAll "cse-commutes-all", "eliminate_common_subexpressions", WrongResult,
        "Operands are matched in any order, even where the operation does not commute";
    CseMergesLoads "cse-merges-loads", "eliminate_common_subexpressions", WrongResult,
        "A load is replaced by an earlier one despite a store between them";
    CseIgnoresType "cse-ignores-type", "eliminate_common_subexpressions", Failure,
        "Conversions of one value to different types are taken for the same";
    CseIgnoresDominance "cse-ignores-dominance", "eliminate_common_subexpressions", Failure,
        "An instruction is replaced by its twin on another path";
    ForwardIgnoresAliasing "forward-ignores-aliasing", "forward_stores", WrongResult,
        "A store does not invalidate what is known under another name for its place";
    SwitchFoldsToDefault "switch-folds-to-default", "simplify_control_flow", WrongResult,
        "A switch on a constant always takes its default";
    MergeKeepsPhis "merge-keeps-phis", "simplify_control_flow", Failure,
        "A block's phis are kept when it is joined to its predecessor";
    FlattenHoistsStores "flatten-hoists-stores", "flatten_branches", WrongResult,
        "An arm that stores is made unconditional";
    FlattenAssumesOrder "flatten-assumes-order", "flatten_branches", WrongResult,
        "A phi's first operand is assumed to come from the true arm";
    DeadCodeDropsAtomics "dead-code-drops-atomics", "remove_dead_code", WrongResult,
        "An atomic whose result is unused is removed";
    DeadCodeMissesSwitch "dead-code-misses-switch", "remove_dead_code", Failure,
        "A switch's selector does not count as used";

    // In the back end.
    MulHighUnsigned "mul-high-unsigned", "backend", WrongResult,
        "The upper half of a signed product is taken from zero-extended operands";
    Shift64Masked "shift-64-masked", "backend", WrongResult,
        "The amount of a 64-bit shift is cut to five bits, like that of a 32-bit one";
    DivideGuardTooWide "divide-guard-too-wide", "backend", WrongResult,
        "The guard against overflow in signed division replaces every negative divisor";
    RoundEvenTiesAway "round-even-ties-away", "backend", WrongResult,
        "RoundEven becomes llvm.round, which takes ties away from zero";
    UnsignedToFloatSigned "unsigned-to-float-signed", "backend", WrongResult,
        "An unsigned integer is converted to a float as if it were signed";
    PhiPerPredecessor "phi-per-predecessor", "backend", Failure,
        "A phi gets one operand for a switch with several edges to it, where LLVM wants one each";
    OldInterpolationOnGfx11 "old-interpolation-on-gfx11", "backend", Failure,
        "gfx11 and gfx12 are given the interpolation instructions that they no longer have";

    // In the finished assembly, after LLVM.
    DropWait "drop-wait", "machine code", WrongResult,
        "The waits for vector loads are dropped";
    DropExecRestore "drop-exec-restore", "machine code", WrongResult,
        "The lanes that skipped a branch are not switched on again after it";
    DropZeroing "drop-zeroing", "machine code", WrongResult,
        "A move of zero into a vector register is dropped";
    TooFewRegisters "too-few-registers", "machine code", WrongResult,
        "A compute shader declares one block of vector registers fewer than it uses";
    HalfTheScratch "half-the-scratch", "machine code", WrongResult,
        "A compute shader declares half the scratch memory that it uses";
    ShiftLosesSign "shift-loses-sign", "machine code", WrongResult,
        "An arithmetic shift in the vector unit becomes a logical one";

    // In subgroup code.
    CseMergesBallots "cse-merges-ballots", "eliminate_common_subexpressions", WrongResult,
        "A ballot or shuffle is replaced by an earlier one, which other invocations took part in";
    FlattenHoistsBallots "flatten-hoists-ballots", "flatten_branches", WrongResult,
        "An arm with a ballot or shuffle is made unconditional";
    BreaksLeaveLoops "breaks-leave-loops", "frontend", WrongResult,
        "The code before a break runs after its loop, with the invocations of all trips together";
    ScanCountsAbsentLanes "scan-counts-absent-lanes", "frontend", WrongResult,
        "A reduction or scan takes every lower lane to be active";

    // In pointer code.
    ElementUnsigned "element-unsigned", "frontend", WrongResult,
        "The element of OpPtrAccessChain is zero-extended, so a step back goes far ahead";
    PointerStrideIgnored "pointer-stride-ignored", "frontend", WrongResult,
        "A pointer steps by the natural size of its type, not by its ArrayStride";
    AddressLosesCarry "address-loses-carry", "lower_memory", WrongResult,
        "An offset is added to the lower half of an address alone";
    WorkgroupBlocksApart "workgroup-blocks-apart", "lower_memory", WrongResult,
        "Blocks in workgroup memory each get room of their own, and do not alias";
    ForwardTrustsAddresses "forward-trusts-addresses", "forward_stores", WrongResult,
        "Different addresses are taken to point to different memory";
}

thread_local! {
    static ACTIVE: Cell<Option<Fault>> = const { Cell::new(None) };
}

impl Fault {
    /// The site of the faults that are put in after LLVM.
    pub const MACHINE_CODE: &str = "machine code";

    pub const fn name(self) -> &'static str {
        self.row().0
    }

    /// The pass that it lives in, or `frontend`, `backend` or `machine code`.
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
