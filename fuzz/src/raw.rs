//! The target whose bytes are the module itself.

use arbitrary::{Arbitrary, Unstructured};
use spvhunt_compiler::{Options, entry_points, lower};
use spvhunt_spirv::{decode, words_from_bytes};
use std::fmt;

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
