//! Reductions and scans. Floats may be combined in any order.

use super::operations::{Part, Results, doubtful};
use crate::Stop;
use crate::float::{Arithmetic, FloatFormat, Real};
use crate::value::{Known, Loss, Value, mask, signed};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{GroupOperation, Op};

/// How two values combine, and the identity.
#[derive(Clone, Copy)]
enum Combine {
    Bits(fn(u64, u64, u32) -> u64, u64),
    Floats(fn(Arithmetic, Real, Real) -> Known<Real>, f64),
}

fn combine(op: Op, width: u32) -> Option<Combine> {
    use Combine::{Bits, Floats};
    use Op::*;
    let ones = mask(width);
    Some(match op {
        GroupNonUniformIAdd => Bits(|a, b, _| a.wrapping_add(b), 0),
        GroupNonUniformIMul => Bits(|a, b, _| a.wrapping_mul(b), 1),
        GroupNonUniformUMin => Bits(|a, b, _| a.min(b), ones),
        GroupNonUniformUMax => Bits(|a, b, _| a.max(b), 0),
        GroupNonUniformSMin => Bits(|a, b, w| signed(a, w).min(signed(b, w)) as u64, ones >> 1),
        GroupNonUniformSMax => {
            Bits(|a, b, w| signed(a, w).max(signed(b, w)) as u64, ones ^ ones >> 1)
        }
        GroupNonUniformBitwiseAnd => Bits(|a, b, _| a & b, ones),
        GroupNonUniformLogicalAnd => Bits(|a, b, _| a & b, 1),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Bits(|a, b, _| a | b, 0),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Bits(|a, b, _| a ^ b, 0),
        GroupNonUniformFAdd => Floats(Arithmetic::add, 0.0),
        GroupNonUniformFMul => Floats(Arithmetic::mul, 1.0),
        GroupNonUniformFMin => Floats(Arithmetic::min, f64::INFINITY),
        GroupNonUniformFMax => Floats(Arithmetic::max, f64::NEG_INFINITY),
        _ => return None,
    })
}

impl Combine {
    /// The identity, and then the result for each longer run from the start of `values`.
    fn prefixes(self, math: Arithmetic, width: u32, values: &[Value]) -> Vec<Value> {
        match self {
            Self::Bits(function, identity) => {
                let mut total = Ok(identity);
                let totals = values.iter().map(|value| {
                    total =
                        both(total, value.bits()).map(|(a, b)| function(a, b, width) & mask(width));
                    total.map(Value::Bits).into()
                });
                [Value::Bits(identity)].into_iter().chain(totals).collect()
            }
            Self::Floats(function, identity) => {
                let mut total: Option<Known<Real>> = None;
                let totals = values.iter().map(|&value| {
                    let own = math.operand(value);
                    let join = |total| both(total, own).and_then(|(a, b)| function(math, a, b));
                    total.insert(total.map_or(own, join)).and_then(|all| math.result(all)).into()
                });
                let first = match identity {
                    0.0 => Value::zero(math.width),
                    _ => Value::Bits(math.width.encode(identity)),
                };
                [first].into_iter().chain(totals).collect()
            }
        }
    }
}

fn both<T>(a: Known<T>, b: Known<T>) -> Known<(T, T)> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (a, b) => Err(doubtful(a.err().max(b.err()).unwrap_or(Loss::Unknown))),
    }
}

impl Part<'_> {
    pub(super) fn combined(&self) -> Result<Results, Stop> {
        let first = self.first();
        let (scalar, lacking) =
            (first.result.scalar, || Stop::unsupported(format_args!("Op{:?}", first.op)));
        let combine = combine(first.op, scalar.bits()).ok_or_else(lacking)?;
        let Some(&Operand::GroupOperation(operation)) = first.operands.first() else {
            return Err(Stop::malformed());
        };
        let cluster = match operation {
            GroupOperation::ClusteredReduce => self.cluster_size(2)?,
            GroupOperation::Reduce
            | GroupOperation::InclusiveScan
            | GroupOperation::ExclusiveScan => self.members[0].0.size,
            _ => return Err(Stop::unsupported("partitioned subgroup operations")),
        };
        let (math, mut results) = (first.arithmetic(scalar).formula(), Results::new());
        for members in self.members.chunk_by(|a, b| a.0.lane / cluster == b.0.lane / cluster) {
            let prefixes = |component| {
                let values = members.iter().map(|own| own.1.argument(1).lane(component));
                combine.prefixes(math, scalar.bits(), &values.collect::<Vec<_>>())
            };
            let components: Vec<_> = (0..first.result.len as usize).map(prefixes).collect();
            results.extend((0..members.len()).map(|before| {
                let count = match operation {
                    GroupOperation::ExclusiveScan => before,
                    GroupOperation::InclusiveScan => before + 1,
                    _ => members.len(),
                };
                components.iter().map(|prefixes| prefixes[count]).collect()
            }));
        }
        Ok(results)
    }

    /// Floats are compared as numbers.
    pub(super) fn are_equal(&self) -> Known<bool> {
        let first = self.first().argument(0);
        let math = self.first().arithmetic(first.scalar).formula();
        let are_equal = |a: Value, b: Value| match FloatFormat::of(first.scalar) {
            None => both(a.bits(), b.bits()).map(|(a, b)| a == b),
            Some(_) => {
                let (a, b) = both(math.operand(a), math.operand(b))?;
                let may_be = math.compare(a, b)?;
                let is_open = may_be.equal && (may_be.less || may_be.greater);
                if is_open { Err(Loss::Unknown) } else { Ok(may_be.equal) }
            }
        };
        let mut pairs = self.arguments(0).flat_map(|own| {
            (0..own.values.len()).map(move |component| (own.lane(component), first.lane(component)))
        });
        pairs.try_fold(true, |all, (a, b)| Ok(are_equal(a, b)? && all))
    }
}
