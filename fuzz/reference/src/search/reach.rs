//! Which blocks a run enters, and how its comparisons come out.

use crate::operations::Argument;
use crate::value::Value;
use spvhunt_case::ScalarType;
use spvhunt_spirv::Module;
use spvhunt_spirv::spirv::Word;

/// One run remembers this many of its comparisons.
const MOST_COMPARED: usize = 16;

const FALSE: u8 = 1;
const TRUE: u8 = 2;
/// Only equal operands tell `<` from `<=`.
const EQUAL: u8 = 4;

/// The first operands of a comparison that differed.
#[derive(Clone, Copy)]
pub(super) struct Compared {
    id: Word,
    pub(super) scalar: ScalarType,
    pub(super) sides: [u64; 2],
}

#[derive(Clone)]
pub(crate) struct Reach {
    /// By id: the outcomes of a Boolean instruction, or `TRUE` for a block that was entered.
    outcomes: Vec<u8>,
    pub(super) compared: Vec<Compared>,
    pub(super) steps: usize,
}

impl Reach {
    pub(super) fn new(module: &Module) -> Self {
        let ids = module.all_inst_iter().filter_map(|each| each.result_id).max();
        Self::with_ids(ids.map_or(0, |last| last as usize + 1))
    }

    fn with_ids(count: usize) -> Self {
        Self { outcomes: vec![0; count], compared: Vec::new(), steps: 0 }
    }

    pub(super) fn fresh(&self) -> Self {
        Self::with_ids(self.outcomes.len())
    }

    pub(crate) fn step_in(&mut self, block: Word) {
        self.steps += 1;
        self.mark(block, TRUE);
    }

    pub(crate) fn decide(&mut self, id: Word, lanes: &[Value], [left, right]: [Argument; 2]) {
        let is_first = self.outcomes.get(id as usize) == Some(&0);
        for (lane, outcome) in lanes.iter().enumerate() {
            let Ok(outcome) = outcome.bits() else { continue };
            self.mark(id, if outcome == 0 { FALSE } else { TRUE });
            let (Ok(a), Ok(b)) = (left.lane(lane).bits(), right.lane(lane).bits()) else {
                continue;
            };
            if a == b {
                self.mark(id, EQUAL);
            } else if is_first && self.compared.len() < MOST_COMPARED {
                self.compared.push(Compared { id, scalar: left.scalar, sides: [a, b] });
            }
        }
    }

    fn mark(&mut self, id: Word, outcome: u8) {
        if let Some(outcomes) = self.outcomes.get_mut(id as usize) {
            *outcomes |= outcome;
        }
    }

    pub(super) fn has_seen_equal(&self, compared: &Compared) -> bool {
        self.outcomes.get(compared.id as usize).is_some_and(|outcomes| outcomes & EQUAL != 0)
    }

    /// Whether `run` adds anything.
    pub(super) fn absorb(&mut self, run: &Self) -> bool {
        let pairs = self.outcomes.iter_mut().zip(&run.outcomes);
        pairs.fold(false, |grew, (all, &own)| {
            grew | (own & !std::mem::replace(all, *all | own) != 0)
        })
    }
}
