//! How bytes become decisions.
//!
//! The input is a 16-byte header and then one 8-byte record for each statement. Every field seeds
//! dice of its own, so a changed byte changes one decision and leaves the others as they were.

mod edit;

pub use edit::mutate_bytes;

use std::ops::RangeInclusive;

const HEADER_BYTES: usize = 16;
const RECORD_BYTES: usize = 8;
/// Bytes past this many records are ignored.
const MAX_RECORDS: usize = 2048;

pub(crate) struct Dice(fastrand::Rng);

impl Dice {
    /// `stream` keeps apart the dice of different fields that hold the same bytes.
    pub(crate) fn new(stream: u64, bytes: &[u8]) -> Self {
        let mix =
            |state: u64, &byte: &u8| fastrand::Rng::with_seed(state ^ u64::from(byte)).u64(..);
        Self(fastrand::Rng::with_seed(bytes.iter().fold(stream << 8, mix)))
    }

    /// Dice that go their own way, however often these are thrown afterwards.
    pub(crate) fn fork(&mut self) -> Self {
        Self(self.0.fork())
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        self.0.u32(..bound)
    }

    pub(crate) fn index(&mut self, length: usize) -> usize {
        self.below(length as u32) as usize
    }

    pub(crate) fn between(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.0.i32(range)
    }

    pub(crate) fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }

    pub(crate) fn among<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: smallvec::SmallVec<[T; 16]> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.index(choices.len())))
    }
}

/// One statement.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Record([u8; RECORD_BYTES]);

impl Record {
    /// Which of the module's entry points the statement belongs to.
    pub(crate) fn owner(self, entry_points: usize) -> usize {
        usize::from(self.0[0]) % entry_points
    }

    pub(crate) fn row_dice(self) -> Dice {
        Dice::new(1, &self.0[1..3])
    }

    pub(crate) fn operand_dice(self) -> Dice {
        Dice::new(2, &self.0[3..6])
    }

    /// The same statement with other operands, or itself for `turn` 0.
    pub(crate) fn with_other_operands(mut self, turn: u8) -> Self {
        if turn > 0 {
            let bytes = Dice::new(turn.into(), &self.0).bits().to_le_bytes();
            self.0[3..6].copy_from_slice(&bytes[..3]);
        }
        self
    }

    /// For the values of constants and inputs.
    pub(crate) fn data_dice(self) -> Dice {
        Dice::new(3, &self.0[6..])
    }
}

pub(crate) struct Script {
    header: [u8; HEADER_BYTES],
    pub(crate) records: Vec<Record>,
}

impl Script {
    /// Bytes too few to hold a statement stand for a whole case, so that a fuzzer that starts
    /// from nothing is at work at once.
    pub(crate) fn read(bytes: &[u8]) -> Self {
        match bytes.split_first_chunk() {
            Some((&header, rest)) if rest.len() >= RECORD_BYTES => {
                let records = rest.as_chunks().0.iter().take(MAX_RECORDS);
                Self { header, records: records.map(|&record| Record(record)).collect() }
            }
            _ => Self::draw(Dice::new(4, bytes)),
        }
    }

    pub(crate) fn seeded(seed: u64, index: u64) -> Self {
        Self::draw(Dice::new(0, [seed.to_le_bytes(), index.to_le_bytes()].as_flattened()))
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.header.into_iter().chain(self.records.iter().flat_map(|record| record.0)).collect()
    }

    /// Most scripts are short, with a thin tail of long ones.
    pub(crate) fn draw(mut dice: Dice) -> Self {
        let header = (u128::from(dice.bits()) << 64 | u128::from(dice.bits())).to_le_bytes();
        let length = match dice.below(100) {
            0..33 => dice.between(4..=10),
            33..90 => dice.between(10..=20),
            90..99 => dice.between(20..=70),
            _ => dice.between(70..=300),
        };
        Self { header, records: (0..length).map(|_| Record(dice.bits().to_le_bytes())).collect() }
    }

    /// Whether the swarm holds the feature with this number. Eight bytes share the features out.
    pub(crate) fn draws_feature(&self, number: usize) -> bool {
        let density = [45, 60, 75, 95][usize::from(self.header[8] % 4)];
        Dice::new(16 + number as u64, &[self.header[number % 8]]).chance(density)
    }

    pub(crate) fn pipeline_dice(&self) -> Dice {
        Dice::new(5, &self.header[9..11])
    }

    /// For the version and whatever else holds for the whole module.
    pub(crate) fn module_dice(&self) -> Dice {
        Dice::new(6, &self.header[11..13])
    }

    /// For the interface and the modes of the entry point with this number.
    pub(crate) fn entry_dice(&self, number: usize) -> Dice {
        Dice::new(256 + number as u64, &self.header[13..])
    }
}
