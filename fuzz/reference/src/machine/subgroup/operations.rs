//! The subgroup operations, on one subgroup's part of a tangle.

use crate::Stop;
use crate::machine::{Invocation, Machine};
use crate::operations::{Argument, Operation};
use crate::spread::{Seat, ballot_word};
use crate::value::{Known, Loss, Value};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::Op;

/// The invocations that execute an operation together, in the order of their lanes. Each has the
/// instruction from the operand after its scope.
pub(super) struct Part<'p> {
    pub(super) members: Vec<(Seat, Operation<'p>)>,
}

/// The scalars of each member's result.
pub(super) type Results = Vec<Vec<Value>>;

impl<'a> Machine<'a> {
    pub(super) fn subgroup_operation(
        &mut self,
        group: &mut [Invocation<'a>],
        part: &[usize],
        instruction: &Instruction,
        is_sure: bool,
    ) -> Result<(), Stop> {
        if instruction.op() == Op::ControlBarrier {
            return self.subgroup_barrier(group, part, instruction, is_sure);
        }
        let first = usize::from(matches!(instruction.operands.first(), Some(Operand::IdScope(_))));
        let member =
            |&own: &usize| (group[own].seat, self.operation(&group[own], instruction, first));
        let members = Part { members: part.iter().map(member).collect() };
        let (mut results, is_doubted) = match members.on_masks() {
            Some(results) => (results, false),
            None => (members.across_lanes()?, !is_sure),
        };
        self.subgroups.has_doubted |= is_doubted;
        for (&own, result) in part.iter().zip(&mut results) {
            if is_doubted {
                result.fill(Value::UNKNOWN);
            }
            let invocation = &mut group[own];
            invocation.at.rest = &invocation.at.rest[1..];
            if let Some(trace) = &mut self.trace {
                trace.record(self.program, invocation, instruction);
            }
            self.assign(invocation, instruction.result_id.ok_or_else(Stop::malformed)?, result)?;
            self.use_fuel(result.len())?;
        }
        Ok(())
    }
}

impl<'p> Part<'p> {
    pub(super) fn first(&self) -> &Operation<'p> {
        &self.members[0].1
    }

    pub(super) fn arguments(&self, index: usize) -> impl Iterator<Item = Argument<'p>> {
        self.members.iter().map(move |member| member.1.argument(index))
    }

    pub(super) fn each(&self, result: impl Fn(Seat, &Operation) -> Known<Value>) -> Results {
        self.members.iter().map(|(seat, own)| vec![result(*seat, own).into()]).collect()
    }

    /// Whether an operand that must be the same in every invocation is known to be.
    pub(super) fn is_uniform(&self, index: usize) -> bool {
        self.arguments(index).all(|own| own.values == self.first().argument(index).values)
    }

    /// The lanes in which the first operand is true.
    fn ballot(&self) -> Known<u128> {
        let bit = |(seat, own): &(Seat, Operation)| {
            Ok(u128::from(own.argument(0).lane(0).bits().map_err(doubtful)?) << seat.lane)
        };
        self.members.iter().map(bit).sum()
    }

    /// The constant that gives a cluster's size, which must fit in the subgroup.
    pub(super) fn cluster_size(&self, index: usize) -> Result<u32, Stop> {
        let size = self.members[0].0.size;
        if self.first().operands.len() <= index {
            return Ok(size);
        }
        match self.first().argument(index).lane(0).decided("a cluster's size")? {
            cluster if cluster.is_power_of_two() && cluster <= size.into() => Ok(cluster as u32),
            cluster => {
                Err(Stop::undefined(format_args!("a cluster of {cluster} in a subgroup of {size}")))
            }
        }
    }

    fn across_lanes(&self) -> Result<Results, Stop> {
        use Op::*;
        let active: u128 = self.members.iter().map(|member| 1 << member.0.lane).sum();
        let (op, lowest) = (self.first().op, self.members[0].0.lane);
        let quad = |seat: Seat| 0xf << (seat.lane & !3);
        Ok(match op {
            GroupNonUniformElect => self.each(|seat, _| Ok((seat.lane == lowest).into())),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let are_equal = self.are_equal();
                self.each(|_, _| are_equal.map(Value::from))
            }
            GroupNonUniformAll
            | SubgroupAllKHR
            | GroupNonUniformAny
            | SubgroupAnyKHR
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformQuadAnyKHR => {
                let ballot = self.ballot();
                self.each(|seat, _| {
                    Ok(Value::from(match op {
                        GroupNonUniformAll | SubgroupAllKHR => ballot? == active,
                        GroupNonUniformQuadAllKHR => (ballot? ^ active) & quad(seat) == 0,
                        GroupNonUniformQuadAnyKHR => ballot? & quad(seat) != 0,
                        _ => ballot? != 0,
                    }))
                })
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let ballot = self.ballot();
                let word = |index| ballot.map(|lanes| ballot_word(lanes, index)).into();
                vec![(0..4).map(word).collect(); self.members.len()]
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                vec![self.first().argument(0).lanes().collect(); self.members.len()]
            }
            GroupNonUniformBroadcast | SubgroupReadInvocationKHR => {
                self.moved(true, |_, lane| Some(lane))
            }
            GroupNonUniformShuffle => self.moved(false, |_, lane| Some(lane)),
            GroupNonUniformShuffleXor => self.moved(false, |own, mask| Some(own ^ mask)),
            GroupNonUniformShuffleUp => self.moved(false, u64::checked_sub),
            GroupNonUniformShuffleDown => self.moved(false, u64::checked_add),
            GroupNonUniformRotateKHR => {
                let within = u64::from(self.cluster_size(2)? - 1);
                self.moved(true, |own, by| Some(own & !within | own.wrapping_add(by) & within))
            }
            GroupNonUniformQuadBroadcast => {
                self.moved(true, |own, index| (index < 4).then_some(own & !3 | index))
            }
            GroupNonUniformQuadSwap => {
                self.moved(true, |own, direction| (direction < 3).then(|| own ^ (direction + 1)))
            }
            _ => self.combined()?,
        })
    }

    /// Each takes the first operand of the lane that `source` gives for its own lane and its second
    /// operand. The value of a lane that is not here is undefined.
    fn moved(&self, must_be_uniform: bool, source: impl Fn(u64, u64) -> Option<u64>) -> Results {
        let is_defined = !must_be_uniform || self.is_uniform(1);
        let taken = |(seat, own): &(Seat, Operation)| {
            let operand = own.argument(1).lane(0).bits().map_err(doubtful)?;
            is_defined.then_some(()).ok_or(Loss::Doubtful)?;
            let lane = source(seat.lane.into(), operand).ok_or(Loss::Undefined)?;
            let found = self.members.binary_search_by_key(&lane, |other| other.0.lane.into());
            Ok(self.members[found.map_err(|_| Loss::Undefined)?].1.argument(0).lanes().collect())
        };
        let lost = |loss| vec![Value::Lost(loss); self.first().result.len as usize];
        self.members.iter().map(|member| taken(member).unwrap_or_else(lost)).collect()
    }
}

/// What another invocation's loss leaves of a result.
pub(super) fn doubtful(loss: Loss) -> Loss {
    loss.min(Loss::Doubtful)
}
