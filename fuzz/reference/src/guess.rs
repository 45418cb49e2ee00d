//! Following one execution that Vulkan allows, where a prediction would cover them all.
//!
//! There are two sorts of choice. A *device* makes the same one in any shader: the texel at an
//! edge, a level of detail, an interpolated input, a derivative. *Rounding* may change with any
//! change of the code. What depends on timing, or has no bound at all, stays unknown.

use crate::float::{FloatFormat, Interval, Real};
use crate::value::{Loss, Value};
use rustc_hash::FxHashSet;
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::{Block, Function};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module, merge_instruction};
use std::cell::RefCell;

pub(crate) const DEVICES: u8 = 3;
/// A result goes past its bound by up to this many roundings, for the orders that no run takes.
const EXAGGERATION: f64 = 4.0;
/// A derivative is the difference of two values, each with errors of its own.
const DERIVATIVE_ROUNDINGS: f64 = 16.0;

/// Which execution to follow. Rounding 0 takes the middle of each range, 1 and 2 always one end,
/// and any other an end at random.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Guess {
    pub(crate) device: u8,
    pub(crate) rounding: u32,
}

pub(crate) struct Guesser {
    guess: Guess,
    random: RefCell<fastrand::Rng>,
    /// The blocks that a whole quad runs, if it runs their function.
    undivided: FxHashSet<Word>,
}

impl Guesser {
    pub(crate) fn new(guess: Guess, module: &Module) -> Self {
        let seed = u64::from(guess.rounding) << 8 | u64::from(guess.device);
        let undivided = module.functions.iter().flat_map(|it| undivided(module, it)).collect();
        Self { guess, random: fastrand::Rng::with_seed(seed).into(), undivided }
    }

    /// One of the values that a result may have.
    pub(crate) fn round(&self, value: Value) -> Value {
        let random = &mut self.random.borrow_mut();
        let mut is_high = || match self.guess.rounding {
            0..=2 => self.guess.rounding == 2,
            _ => random.bool(),
        };
        let (range, width) = match value {
            Value::Either(low, high) => return Value::Bits(if is_high() { high } else { low }),
            // An exact result keeps its terms, since another order may not be exact.
            Value::Real(real) => match real.range() {
                Ok(range) if !range.is_point() => (range, real.width),
                _ => return value,
            },
            _ => return value,
        };
        let (end, outwards) = if is_high() { (range.hi, 1.0) } else { (range.lo, -1.0) };
        let excess = outwards * end.abs() * width.epsilon() * EXAGGERATION * random.f64();
        number(if self.guess.rounding == 0 { middle(range) } else { end + excess }, width)
    }

    /// One of the values that fixed functions may give a fragment's input.
    pub(crate) fn input(&self, value: Value) -> Value {
        let Value::Real(real) = value else { return value };
        let Some(range) = real.range().ok().filter(|range| !range.is_point()) else { return value };
        let share = self.by_device([0.5, 0.19, 0.83]);
        number(range.lo + (range.hi - range.lo) * share, real.width)
    }

    pub(crate) fn by_device<T: Copy>(&self, choices: [T; DEVICES as usize]) -> T {
        choices[usize::from(self.guess.device)]
    }

    /// A derivative is defined only in these. `labels` are those of the blocks in progress.
    pub(crate) fn is_undivided(&self, mut labels: impl Iterator<Item = Word>) -> bool {
        labels.all(|label| self.undivided.contains(&label))
    }

    /// It follows its operand, so that what upsets one upsets the other.
    pub(crate) fn derivative(&self, op: Op, operand: Value, scalar: ScalarType) -> Value {
        let Some(width) = FloatFormat::of(scalar) else { return Value::UNKNOWN };
        let (across, down) = self.by_device([(0.0, 0.0), (0.37, 0.11), (-0.007, 0.013)]);
        let guess = |x: f64| {
            let size = x + x.signum();
            let slope = match op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => across * size,
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => down * size,
                _ => f64::abs(across * size) + f64::abs(down * size),
            };
            let error = x.abs() * width.epsilon() * DERIVATIVE_ROUNDINGS;
            Value::Real(Real::leaf(Interval::point(slope).widened(error).rounded(width), width))
        };
        operand.interval(width).map(|range| guess(middle(range))).into()
    }
}

fn middle(range: Interval) -> f64 {
    range.lo / 2.0 + range.hi / 2.0
}

fn number(x: f64, width: FloatFormat) -> Value {
    match x.abs() {
        0.0 => Value::zero(width),
        size if size <= width.max_finite() => Value::Bits(width.encode(x)),
        _ => Value::Lost(Loss::Doubtful),
    }
}

/// The blocks outside all constructs, up to the first place where some invocations may leave.
fn undivided(module: &Module, function: &Function) -> Vec<Word> {
    let has =
        |block: &Block, ops: &[Op]| block.instructions.iter().any(|it| ops.contains(&it.op()));
    let kills = |block| has(block, &[Op::Kill, Op::TerminateInvocation]);
    let others = module.functions.iter().filter(|other| other.def_id() != function.def_id());
    let calls_may_kill = others.flat_map(|other| &other.blocks).any(kills);
    let leaves = |block| {
        kills(block)
            || has(block, &[Op::Return, Op::ReturnValue])
            || (calls_may_kill && has(block, &[Op::FunctionCall]))
    };
    let (mut labels, mut next) = (Vec::new(), function.blocks.first().and_then(Block::label_id));
    for block in &function.blocks {
        if block.label_id() == next && !(calls_may_kill && has(block, &[Op::FunctionCall])) {
            let merge = merge_instruction(block);
            labels.extend(next.filter(|_| merge.is_none_or(|it| it.op() != Op::LoopMerge)));
            let branch = block.instructions.last().filter(|last| last.op() == Op::Branch);
            next = merge.or(branch).and_then(|leads_on| leads_on.id_at(0));
        } else if leaves(block) {
            break;
        }
    }
    labels
}
