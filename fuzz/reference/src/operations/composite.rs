//! Instructions that move scalars without changing them, and logic.

use super::{Operation, Out, worst};
use crate::Stop;
use crate::float::FloatFormat;
use crate::program::Kind;
use crate::value::{Known, Loss, Value, signed};
use spvhunt_spirv::spirv::Op;
use std::ops::Range;

impl Operation<'_> {
    pub(super) fn composite(&self, out: Out) -> Result<bool, Stop> {
        let values = |index| self.argument(index).values;
        match self.op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => out.extend_from_slice(values(0)),
            Op::Undef => out.resize(self.result.len as usize, Value::UNDEFINED),
            Op::CompositeConstruct => {
                for index in 0..self.operands.len() {
                    if out.len() > self.result.len as usize {
                        return Err(Stop::malformed());
                    }
                    out.extend_from_slice(values(index));
                }
            }
            Op::CompositeExtract => out.extend_from_slice(&values(0)[self.indexed(0)?]),
            Op::CompositeInsert => {
                out.extend_from_slice(values(1));
                out.splice(self.indexed(1)?, values(0).iter().copied());
            }
            Op::VectorShuffle => {
                let (first, second) = (values(0), values(1));
                let lane = |index| first.iter().chain(second).nth(self.literal(index)? as usize);
                out.extend((2..self.operands.len()).map(|i| *lane(i).unwrap_or(&Value::UNDEFINED)));
            }
            Op::VectorExtractDynamic => out.push(values(0)[self.dynamic_lane(1)?]),
            Op::VectorInsertDynamic => {
                out.extend_from_slice(values(0));
                out[self.dynamic_lane(2)?] = self.argument(1).lane(0);
            }
            Op::Transpose => {
                let matrix = self.argument(0);
                let (columns, rows) = self.shape(matrix.ty);
                let entries = (0..rows).flat_map(|row| (0..columns).map(move |c| c * rows + row));
                out.extend(entries.map(|index| matrix.lane(index)));
            }
            Op::Select => self.select(out),
            Op::LogicalNot => self.on_bits(out, |[a]| Ok(a ^ 1)),
            Op::LogicalEqual => self.on_bits(out, |[a, b]| Ok((a == b).into())),
            Op::LogicalNotEqual => self.on_bits(out, |[a, b]| Ok((a != b).into())),
            Op::LogicalAnd => self.lanewise(out, |both: [_; 2]| absorb(&both, false)),
            Op::LogicalOr => self.lanewise(out, |both: [_; 2]| absorb(&both, true)),
            Op::All => out.push(absorb(values(0), false).into()),
            Op::Any => out.push(absorb(values(0), true).into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The columns and rows of a matrix type; a vector is one column.
    pub(super) fn shape(&self, ty: u32) -> (usize, usize) {
        let ty = self.program.ty(ty);
        match ty.kind {
            Kind::Matrix { count, .. } => (count as usize, (ty.len / count).min(4) as usize),
            _ => (1, ty.len.min(4) as usize),
        }
    }

    /// The scalars of operand `composite` that the literals after it select.
    fn indexed(&self, composite: usize) -> Result<Range<usize>, Stop> {
        let argument = self.argument(composite);
        let (mut ty, mut first) = (argument.ty, 0);
        for index in composite + 1..self.operands.len() {
            let part = self.literal(index).and_then(|index| self.program.part(ty, index));
            let (part, offset) = part.ok_or_else(Stop::malformed)?;
            (ty, first) = (part, first + offset as usize);
        }
        let end = first + self.program.ty(ty).len as usize;
        if end <= argument.values.len() { Ok(first..end) } else { Err(Stop::malformed()) }
    }

    fn dynamic_lane(&self, operand: usize) -> Result<usize, Stop> {
        let (index, lanes) = (self.argument(operand), self.argument(0).values.len());
        let index = signed(index.lane(0).decided("a vector's index")?, index.width());
        let lane = usize::try_from(index).ok().filter(|&lane| lane < lanes);
        lane.ok_or_else(|| Stop::undefined(format_args!("index {index} in {lanes} components")))
    }

    fn select(&self, out: Out) {
        let [condition, accepted, rejected] = [0, 1, 2].map(|index| self.argument(index));
        for lane in 0..self.result.len as usize {
            let (a, b) = (accepted.lane(lane), rejected.lane(lane));
            let scalar = || self.program.scalar_at(self.result.ty, lane as u32);
            out.push(match condition.lane(lane).bits() {
                Ok(bits) => {
                    let (taken, other) = if bits != 0 { (a, b) } else { (b, a) };
                    // `x == 0 ? 0 : x` may become `x`, whatever the sign of its zero.
                    let is_zero = |width| other.interval(width).is_ok_and(|x| x.contains(0.0));
                    match (taken == Value::Bits(0) && other != taken).then(scalar) {
                        Some(scalar) => match FloatFormat::of(scalar) {
                            Some(width)
                                if is_zero(width)
                                    && !self.controls[width as usize].preserves_specials =>
                            {
                                Value::zero(width)
                            }
                            _ => taken,
                        },
                        None => taken,
                    }
                }
                Err(Loss::Unknown) => a.join(b, scalar()),
                // A translation may choose between equal values on anything.
                Err(_) if a == b => worst(Loss::Doubtful, &[a]),
                Err(loss) => Value::Lost(loss),
            });
        }
    }
}

/// Or of all lanes if `absorbing` is true, else And. One absorbing lane hides unknown ones, but
/// not undefined ones, which may be poison.
fn absorb(lanes: &[Value], absorbing: bool) -> Known<Value> {
    let is_absorbed = lanes.iter().any(|lane| lane.bits() == Ok(absorbing.into()));
    match lanes.iter().filter_map(|lane| lane.bits().err()).max() {
        None | Some(Loss::Unknown) if is_absorbed => Ok(absorbing.into()),
        Some(_) if is_absorbed => Ok(Value::DOUBTFUL),
        Some(loss) => Err(loss),
        None => Ok((!absorbing).into()),
    }
}
