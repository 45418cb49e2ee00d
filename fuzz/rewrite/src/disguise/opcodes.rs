//! What the transformations understand of instructions. They leave any other where it is.

use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

/// Whether the result depends on the operands alone.
pub(super) fn is_pure(op: Op, function: Option<Glsl>) -> bool {
    use Op::*;
    const RUNS: [(Op, Op); 7] = [
        (VectorExtractDynamic, Transpose),
        (ConvertFToU, QuantizeToF16),
        (Bitcast, Bitcast),
        (SNegate, SMulExtended),
        (Any, IsInf),
        (LogicalEqual, FUnordGreaterThanEqual),
        (ShiftRightLogical, BitCount),
    ];
    match function {
        Some(Glsl::Modf | Glsl::Frexp) => false,
        Some(Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample) => false,
        Some(function) => function != Glsl::InterpolateAtOffset,
        None => {
            RUNS.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
        }
    }
}

/// Whether some operands give a pure instruction undefined behaviour.
pub(super) fn may_misbehave(op: Op) -> bool {
    use Op::*;
    matches!(op, UDiv | SDiv | UMod | SRem | SMod | ConvertFToU | ConvertFToS)
        || matches!(op, VectorExtractDynamic | VectorInsertDynamic)
}

pub(super) fn is_access(op: Op) -> bool {
    matches!(op, Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain)
}

pub(super) fn is_branching(op: Op) -> bool {
    use Op::*;
    matches!(op, Phi | SelectionMerge | LoopMerge | Branch | BranchConditional | Switch)
}

pub(super) fn is_return(op: Op) -> bool {
    matches!(op, Op::Return | Op::ReturnValue)
}

/// The others that do the same whichever invocations run them together. Barriers, derivatives,
/// implicit levels of detail and subgroup operations are not among them.
pub(super) fn is_other_solitary(op: Op) -> bool {
    use Op::*;
    matches!(op, Nop | Line | NoLine | Undef | CopyMemory | CopyLogical | ArrayLength)
        || matches!(op, SampledImage | Image | ImageFetch | ImageRead | ImageWrite)
        || matches!(op, ImageSampleExplicitLod | ImageSampleDrefExplicitLod)
        || matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageTexelPointer)
        || matches!(op, Unreachable | Kill | TerminateInvocation)
        || (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32))
}
