//! The table of operations, for all generations. `docs/simulator.md` explains a row.
//!
//! A row's names are separated by spaces, and `{a,b}` stands for each of its choices. The
//! disassembler gives only what a chip has, so no row needs to say which chips those are.

mod float;
mod integer;
mod memory;
mod program;

use crate::Result;
use crate::alu::{Floats, Integers};
use crate::decode::Instruction;
use crate::float::Real;
use crate::machine::Context;
use crate::memory::access::Access;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

type Row = (&'static str, Meaning);

const TABLE: [&[Row]; 4] = [integer::ROWS, float::ROWS, memory::ROWS, program::ROWS];

pub(crate) enum Meaning {
    Alu(Alu),
    Access(Access),
    Effect(Effect),
}

pub(crate) type Effect = fn(&mut Context, &Instruction) -> Result<()>;

pub(crate) struct Alu {
    /// `results = sources | traits`.
    pub signature: &'static str,
    pub formula: Formula,
}

#[derive(Clone, Copy)]
pub(crate) enum Formula {
    /// Gives the exact result, which is then cut or clamped to its type.
    Integer(fn(&Integers) -> i128),
    Float(fn(&Floats) -> Real),
    Flagged(fn(&Floats) -> (Real, bool)),
    Test(fn(&Floats) -> bool),
}

const fn alu(names: &'static str, signature: &'static str, formula: Formula) -> Row {
    (names, Meaning::Alu(Alu { signature, formula }))
}

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.to_owned()] };
    let (choices, after) = rest.split_once('}').expect("braces are closed");
    choices.split(',').flat_map(|choice| expand(&[before, choice, after].concat())).collect()
}

fn rows() -> impl Iterator<Item = (Vec<String>, &'static Meaning)> {
    let names = |row: &Row| row.0.split_whitespace().flat_map(expand).collect();
    TABLE.into_iter().flatten().map(move |row| (names(row), &row.1))
}

/// The mnemonics of each row of the table. Some are no chip's, since a pattern may spell more.
pub fn mnemonics() -> Vec<Vec<String>> {
    rows().map(|(names, _)| names).collect()
}

pub(crate) fn find(mnemonic: &str) -> Option<&'static Meaning> {
    static BY_NAME: LazyLock<FxHashMap<String, &Meaning>> = LazyLock::new(|| {
        rows().flat_map(|(names, meaning)| names.into_iter().map(move |n| (n, meaning))).collect()
    });
    BY_NAME.get(mnemonic).copied()
}
