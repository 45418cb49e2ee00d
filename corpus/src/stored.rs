//! The cases of `seeds/` and `regressions/`.

use spvhunt_case::{Case, assemble};

struct Stored {
    name: &'static str,
    assembly: &'static str,
    inputs: Option<&'static str>,
}

const SEEDS: &[Stored] = include!(concat!(env!("OUT_DIR"), "/seeds.rs"));
const REGRESSIONS: &[Stored] = include!(concat!(env!("OUT_DIR"), "/regressions.rs"));

impl Stored {
    /// The tests read every stored case, so this cannot fail in a released build.
    fn case(&self) -> Case {
        let words = assemble(self.assembly).map_err(|error| error.to_string());
        let case = words.and_then(|words| match self.inputs {
            Some(json) => Case::with_inputs_json(words, json),
            None => Case::from_module(words).map_err(|error| error.to_string()),
        });
        case.unwrap_or_else(|error| panic!("the stored case {} is broken: {error}", self.name))
    }
}

/// Small, valid and well-defined cases that together cover many features.
pub fn seeds() -> Vec<Case> {
    SEEDS.iter().map(Stored::case).collect()
}

/// Cases that once showed a bug, by name, in the order of their names.
pub fn regressions() -> Vec<(&'static str, Case)> {
    REGRESSIONS.iter().map(|stored| (stored.name, stored.case())).collect()
}
