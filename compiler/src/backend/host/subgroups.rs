//! Subgroups without lanes: which of the waiting invocations go on together, and with what.
//!
//! Those that wait at the earliest place go first. A loop's next trip counts as later than all that
//! is in the loop, so invocations meet wherever they reach one block in the same trip.

use super::program::{OPERANDS_OFFSET, Program};
use crate::ir::{BlockId, Effect, Function, Op, Value};

/// What happens between the invocations that go on from a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exchange {
    Nothing,
    /// Nothing either, at the start of a loop's trip.
    NextTrip,
    Ballot,
    Shuffle,
}

pub(super) struct Wait {
    exchange: Exchange,
    /// How many waits are earlier.
    rank: usize,
}

/// The waits of a function, as its code is built.
pub(super) struct Order {
    /// The one being built.
    pub block: BlockId,
    /// For each block, the headers of the loops around it, outermost first.
    loops: Vec<Vec<usize>>,
    /// For each header, whether its loop has an operation that invocations execute together.
    converges: Vec<bool>,
    /// Each with a key that sorts it: its loops, its block, and its number.
    waits: Vec<(Exchange, Vec<usize>)>,
}

impl Order {
    pub(super) fn of(function: &Function) -> Self {
        let is_convergent = |&value: &Value| {
            function[value].op.effect() == Effect::Convergent
                || function[value].op == Op::SubgroupBarrier
        };
        let count = function.blocks.len();
        let (mut loops, mut converges) = (vec![Vec::new(); count], vec![false; count]);
        let has_any = function.values().any(|value| is_convergent(&value));
        // Blocks are in reverse postorder, so an outer header comes before an inner one.
        for header in function.block_ids().filter(|_| has_any) {
            let latches = function[header].predecessors.iter().filter(|&&from| from >= header);
            let mut pending: Vec<_> = latches.copied().collect();
            while let Some(block) = pending.pop() {
                if loops[block.index()].last() != Some(&header.index()) {
                    loops[block.index()].push(header.index());
                    let own = &function[block];
                    converges[header.index()] |= own.instructions.iter().any(is_convergent)
                        || own.instructions.iter().any(|&v| function[v].op == Op::ControlBarrier);
                    pending.extend(own.predecessors.iter().filter(|_| block != header));
                }
            }
        }
        Self { block: BlockId::new(0), loops, converges, waits: Vec::new() }
    }

    /// Whether the trips of the loop that starts in this block must be kept apart.
    pub(super) fn matters_in_loop(&self) -> bool {
        self.converges[self.block.index()]
    }

    pub(super) fn add(&mut self, exchange: Exchange) {
        let block = self.block.index();
        let within = if exchange == Exchange::NextTrip { usize::MAX } else { block };
        let key = [&self.loops[block][..], &[within, self.waits.len()]].concat();
        self.waits.push((exchange, key));
    }

    pub(super) fn into_waits(self) -> Vec<Wait> {
        let mut keys: Vec<_> = self.waits.iter().map(|wait| &wait.1).collect();
        keys.sort_unstable();
        let rank = |key| keys.partition_point(|&other| other < key);
        self.waits.iter().map(|wait| Wait { exchange: wait.0, rank: rank(&wait.1) }).collect()
    }
}

/// Takes from `waiting` the invocations that go on next, and gives them their results. `private`
/// is the memory of all invocations.
pub(super) fn release(program: &Program, waiting: &mut Vec<u32>, private: &mut [u64]) -> Vec<u32> {
    let start = |invocation: u32| invocation as usize * (program.private_bytes / 8) as usize;
    let wait_of = |invocation| &program.waits[private[start(invocation)] as u32 as usize - 1];
    let Some(first) = waiting.iter().map(|&own| wait_of(own)).min_by_key(|wait| wait.rank) else {
        return Vec::new();
    };
    let mut ready: Vec<_> =
        waiting.extract_if(.., |own| wait_of(*own).rank == first.rank).collect();
    ready.sort_unstable();
    let (size, place) = (program.subgroup_size, |own| start(own) + OPERANDS_OFFSET as usize / 8);
    for subgroup in ready.chunk_by(|a, b| a / size == b / size) {
        // The first operand is the low half of a word, and the second the high half.
        let mut lanes = [0; 64];
        subgroup.iter().for_each(|&own| lanes[(own % size) as usize] = private[place(own)]);
        let ballot = (0..).zip(lanes).map(|(lane, operands)| (operands & 1) << lane).sum();
        for &own in subgroup {
            let result = &mut private[place(own)];
            *result = match first.exchange {
                Exchange::Ballot => ballot,
                Exchange::Shuffle => lanes[((*result >> 32) as u32 % size) as usize],
                Exchange::Nothing | Exchange::NextTrip => continue,
            };
        }
    }
    ready
}
