//! The instructions whose result depends on nothing but their operands.

mod address;
mod bits;
mod composite;
mod conversion;
mod extrema;
mod float;
mod glsl;
mod integer;
mod packing;

pub(crate) use packing::{from_normalised, to_normalised};

use crate::Stop;
use crate::float::{Arithmetic, Controls, FloatFormat};
use crate::program::{Flags, Id, Program, TypeIndex};
use crate::value::{Known, Loss, Value, mask};
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Op;

/// One instruction, about to be evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Operation<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) registers: &'a [Value],
    pub(crate) op: Op,
    pub(crate) operands: &'a [Operand],
    pub(crate) result: Id,
    /// By `FloatFormat`.
    pub(crate) controls: &'a [Controls; 3],
}

/// An operand's value.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a> {
    pub(crate) values: &'a [Value],
    pub(crate) ty: TypeIndex,
    pub(crate) scalar: ScalarType,
    /// The instruction has RelaxedPrecision, and may narrow the operand as this type.
    relaxed_as: Option<ScalarType>,
}

impl<'a> Argument<'a> {
    #[inline]
    pub(crate) fn new(registers: &'a [Value], id: Id) -> Self {
        Self { values: &registers[id.registers()], ty: id.ty, scalar: id.scalar, relaxed_as: None }
    }

    /// A scalar stands for itself in every lane.
    #[inline]
    pub(crate) fn lane(&self, index: usize) -> Value {
        let value = *self.values.get(index).or(self.values.last()).unwrap_or(&Value::UNDEFINED);
        self.relaxed_as.map_or(value, |scalar| value.relaxed(scalar))
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = Value> {
        (0..self.values.len()).map(|index| self.lane(index))
    }

    pub(crate) fn width(&self) -> u32 {
        self.scalar.bits()
    }
}

type Out<'o> = &'o mut Vec<Value>;

impl<'a> Operation<'a> {
    /// Appends the result's scalars to `out`.
    pub(crate) fn evaluate(&self, out: Out) -> Result<(), Stop> {
        let is_done = self.composite(out)?
            || self.integer(out)?
            || self.float(out)
            || self.bitwise(out)
            || self.conversion(out)?;
        if is_done { Ok(()) } else { Err(Stop::unsupported(format_args!("Op{:?}", self.op))) }
    }

    #[inline]
    pub(crate) fn argument(&self, index: usize) -> Argument<'a> {
        let id = match self.operands.get(index) {
            Some(&(Operand::IdRef(id) | Operand::IdScope(id) | Operand::IdMemorySemantics(id))) => {
                id
            }
            _ => 0,
        };
        let id = self.program.id(id);
        let relaxed_as = self.is_relaxed().then(|| match id.scalar {
            ScalarType::Sint(width) if !extends_sign(self.op) => ScalarType::Uint(width),
            scalar => scalar,
        });
        Argument { relaxed_as, ..Argument::new(self.registers, id) }
    }

    fn is_relaxed(&self) -> bool {
        self.result.flags.has(Flags::RELAXED)
    }

    fn literal(&self, index: usize) -> Option<u32> {
        match self.operands.get(index) {
            Some(&Operand::LiteralBit32(literal)) => Some(literal),
            _ => None,
        }
    }

    /// Applies `function` lane by lane to the first `N` operands. A lost result takes on the worst
    /// loss among them.
    #[inline]
    fn lanewise<const N: usize>(&self, out: Out, function: impl Fn([Value; N]) -> Known<Value>) {
        let arguments: [Argument; N] = std::array::from_fn(|index| self.argument(index));
        for lane in 0..self.result.len as usize {
            let operands = std::array::from_fn(|index| arguments[index].lane(lane));
            out.push(function(operands).unwrap_or_else(|loss| worst(loss, &operands)));
        }
    }

    /// As `lanewise`, on exact bits. The result is cut to its width.
    #[inline]
    fn on_bits<const N: usize>(&self, out: Out, function: impl Fn([u64; N]) -> Known<u64>) {
        let cut = |bits| Ok(function(bits)? & mask(self.result.scalar.bits()));
        self.lanewise(out, |operands: [Value; N]| {
            let mut bits = [0; N];
            for (bits, operand) in bits.iter_mut().zip(&operands) {
                let Ok(exact) = operand.bits() else { return on_candidates(operands, &cut) };
                *bits = exact;
            }
            cut(bits).map(Value::Bits)
        });
    }

    /// Arithmetic on floats of type `scalar`, under all of the stage's controls.
    pub(crate) fn arithmetic(&self, scalar: ScalarType) -> Arithmetic {
        let width = FloatFormat::of(scalar).unwrap_or(FloatFormat::Single);
        let is_narrowed = self.is_relaxed() && width == FloatFormat::Single;
        Arithmetic {
            width,
            format: if is_narrowed { FloatFormat::Half } else { width },
            precise: self.result.flags.has(Flags::PRECISE),
            controls: if is_narrowed { Controls::default() } else { self.controls[width as usize] },
        }
    }
}

/// Where operands are each one of two patterns, the result may still be.
#[cold]
fn on_candidates<const N: usize>(
    operands: [Value; N],
    function: &dyn Fn([u64; N]) -> Known<u64>,
) -> Known<Value> {
    let mut candidates = [[0; 2]; N];
    for (both, operand) in candidates.iter_mut().zip(&operands) {
        *both = operand.candidates()?.into();
    }
    let choose =
        |choice: usize| function(std::array::from_fn(|at| candidates[at][choice >> at & 1]));
    let results: Known<Vec<u64>> = (0..1 << N).map(choose).collect();
    // Only some executions are undefined, if any is.
    let mut results = results.map_err(|loss| loss.min(Loss::Doubtful))?;
    results.sort_unstable();
    results.dedup();
    match results[..] {
        [a] | [a, _] => Ok(Value::either(a, results[results.len() - 1])),
        _ => Err(Loss::Unknown),
    }
}

fn worst(loss: Loss, operands: &[Value]) -> Value {
    Value::Lost(operands.iter().filter_map(Value::loss).fold(loss, Loss::max))
}

/// Whether a negative operand gives the same result at 16 bits as at 32.
fn extends_sign(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IAdd | ISub
            | IMul
            | SNegate
            | SDiv
            | Not
            | BitwiseAnd
            | BitwiseOr
            | BitwiseXor
            | Select
            | ShiftRightArithmetic
            | IEqual
            | INotEqual
            | SLessThan
            | SLessThanEqual
            | SGreaterThan
            | SGreaterThanEqual
            | ConvertSToF
            | SConvert
            | VectorExtractDynamic
    )
}
