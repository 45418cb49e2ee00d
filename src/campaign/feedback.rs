//! Keeping the generated cases that made the subject do something new, to mutate them.

use spvhunt_generator::mutate_bytes;
use std::collections::{BTreeSet, HashSet, VecDeque};

/// One case in this many is a mutant of a kept one.
const MUTANT_PERIOD: u64 = 3;
/// So many mutants are made of each kept case, while there is time for them.
const MUTANTS_EACH: u32 = 12;
/// The oldest gives way, since what is new late in a campaign is rarer than what was new early.
const MOST_KEPT: usize = 256;
/// The bytes of a long case: mutants must not grow without end.
const MAX_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Feedback {
    signals: HashSet<u64>,
    /// The generator's bytes, and how many mutants have been made of them. The next is in front.
    kept: VecDeque<(Vec<u8>, u32)>,
}

impl Feedback {
    pub(super) fn signals(&self) -> usize {
        self.signals.len()
    }

    /// `bytes` are those of a case that is worth mutating if its signals are.
    pub(super) fn record(&mut self, signals: &BTreeSet<u64>, bytes: Option<Vec<u8>>) {
        let before = self.signals.len();
        self.signals.extend(signals);
        if let Some(bytes) = bytes.filter(|_| self.signals.len() > before) {
            self.kept.push_front((bytes, 0));
            self.kept.truncate(MOST_KEPT);
        }
    }

    /// The bytes of the case with this number, if it is a mutant.
    pub(super) fn mutant(&mut self, number: u64) -> Option<Vec<u8>> {
        let (bytes, made) =
            self.kept.front_mut().filter(|_| number.is_multiple_of(MUTANT_PERIOD))?;
        let mutant = mutate_bytes(bytes, bytes.len().max(MAX_BYTES), number as u32);
        *made += 1;
        if *made == MUTANTS_EACH {
            self.kept.pop_front();
        }
        Some(mutant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_with_a_new_signal_is_mutated() {
        let (mut feedback, bytes) = (Feedback::default(), Some(vec![7; 200]));
        feedback.record(&[1, 2].into(), None);
        feedback.record(&[2].into(), bytes.clone());
        assert_eq!(feedback.mutant(0), None);
        feedback.record(&[2, 3].into(), bytes);
        let mutants = (0..100).filter_map(|number| feedback.mutant(number));
        assert_eq!(mutants.count(), MUTANTS_EACH as usize);
    }
}
