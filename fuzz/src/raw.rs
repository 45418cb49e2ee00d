//! The target whose bytes are the module itself.

use arbitrary::{Arbitrary, Unstructured};
use spvhunt_case::FeatureSet;
use spvhunt_compiler::{Options, entry_points, lower};
use spvhunt_generator::generate_seeded;
use spvhunt_spirv::{decode, raw_instructions, words_from_bytes, words_to_bytes};
use std::fmt;

const HEADER_WORDS: usize = 5;

pub struct RawModule<'a>(&'a [u8]);

impl RawModule<'_> {
    /// Takes every entry point as far through the compiler as it goes, with no spirv-val before it.
    pub fn compile(&self) {
        let Ok(module) = words_from_bytes(self.0).and_then(|words| decode(&words)) else { return };
        for entry in entry_points(&module) {
            let mut options = Options::default();
            (options.entry, options.stage) = (Some(entry.name), entry.stage);
            // Any error is a right answer to arbitrary words.
            let _ = lower(&module, &options, &mut ());
        }
    }
}

/// libFuzzer's own mutations seldom get past the decoder. So some inputs become a generated module,
/// and most others are damaged by whole words and instructions.
pub fn mutate_raw_module(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let words = match (random.u8(..16), words_from_bytes(&data[..size])) {
        (0, _) => Some(generate_seeded(seed.into(), 0, FeatureSet::ALL).case.words),
        (4.., Ok(words)) => damaged(&words, &mut random),
        _ => None,
    };
    match words.map(|words| words_to_bytes(&words)).filter(|bytes| bytes.len() <= max_size) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn damaged(words: &[u32], random: &mut fastrand::Rng) -> Option<Vec<u32>> {
    let header = words.get(..HEADER_WORDS)?;
    let mut instructions: Vec<_> = raw_instructions(words).map(<[u32]>::to_vec).collect();
    let count = instructions.len();
    let (at, other) = (random.choice(0..count)?, random.choice(0..count)?);
    let donor = instructions[other].clone();
    let operand = random.choice(1..instructions[at].len());
    match (random.u8(..8), operand) {
        (0, _) => drop(instructions.remove(at)),
        (1, _) => instructions.insert(at, donor),
        (2, _) => instructions.swap(at, other),
        (3, _) | (_, None) => instructions[at][0] ^= (instructions[at][0] ^ donor[0]) & 0xffff,
        (4, Some(operand)) => instructions[at][operand] ^= 1 << random.u8(..32),
        (_, Some(operand)) => instructions[at][operand] = *random.choice(&donor)?,
    }
    Some([header, &instructions.concat()].concat())
}

impl<'a> Arbitrary<'a> for RawModule<'a> {
    fn arbitrary(data: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        data.bytes(data.len()).map(Self)
    }
}

impl fmt::Debug for RawModule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match words_from_bytes(self.0).map(|words| (spvhunt_case::disassemble(&words), words)) {
            Ok((Ok(assembly), _)) => f.write_str(&assembly),
            Ok((Err(error), words)) => write!(f, "; {error}\n; {words:08x?}"),
            Err(error) => write!(f, "; {error}"),
        }
    }
}
