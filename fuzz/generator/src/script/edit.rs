//! Mutating the bytes by whole fields and records. libFuzzer's own mutations shift records out of
//! line, and keep a slow target's inputs too short to hold one.

use super::{Dice, HEADER_BYTES, RECORD_BYTES, Record, Script};

const LONGEST_RUN: usize = 4;

/// Bytes for [`generate`](crate::generate) that are mostly a small change of these, and at most
/// `max_length` long.
pub fn mutate_bytes(bytes: &[u8], max_length: usize, seed: u32) -> Vec<u8> {
    let mut dice = Dice::new(7, &seed.to_le_bytes());
    // When libFuzzer minimises, it allows fewer bytes than it gives.
    let must_shrink = bytes.len() > max_length;
    let is_new = !must_shrink && (bytes.is_empty() || dice.chance(20));
    let mut script = if is_new { Script::draw(dice.fork()) } else { Script::read(bytes) };
    if must_shrink {
        script.remove_run(&mut dice);
    } else {
        (0..=dice.below(3)).for_each(|_| script.edit(&mut dice));
    }
    script.records.truncate(max_length.saturating_sub(HEADER_BYTES) / RECORD_BYTES);
    script.bytes().into_iter().take(max_length).collect()
}

impl Script {
    fn edit(&mut self, dice: &mut Dice) {
        let [at, other] = [(); 2].map(|()| dice.index(self.records.len()));
        match dice.below(10) {
            0 | 1 => self.header[dice.index(HEADER_BYTES)] = dice.bits() as u8,
            2..=4 => self.records[at].0[dice.index(RECORD_BYTES)] = dice.bits() as u8,
            5 | 6 => self.records.insert(at, Record(dice.bits().to_le_bytes())),
            7 => self.records.insert(at, self.records[other]),
            8 => self.records.swap(at, other),
            _ => self.remove_run(dice),
        }
    }

    /// One record stays, since bytes with none stand for another case.
    fn remove_run(&mut self, dice: &mut Dice) {
        let length = (1 + dice.index(LONGEST_RUN)).min(self.records.len() - 1);
        let start = dice.index(self.records.len() - length + 1);
        self.records.drain(start..start + length);
    }
}
