//! The user's own shaders, and the inputs that their variants run on.

use spvhunt_case::{Case, Rasteriser};
use spvhunt_reference::{Leeway, search_inputs};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// A shader's variants take turns on this many sets of inputs, found in this many tries.
const INPUT_SETS: usize = 4;
const TRIES: usize = 16;

#[derive(Default)]
pub(crate) struct Corpus {
    pub(crate) shaders: Vec<Shader>,
    /// Why each of these files gave no case.
    pub(crate) skipped: BTreeMap<String, String>,
}

pub(crate) struct Shader {
    /// Its path.
    pub(super) name: String,
    pub(super) case: Case,
    /// How many other inputs it may be tried on; none if the user has stated its own.
    pub(super) tries: usize,
    parents: OnceLock<Vec<Case>>,
}

impl Shader {
    pub(crate) fn new(name: String, case: Case, tries: usize) -> Self {
        // A mutant no longer meets an Amber file's expectations.
        let case = Case { expectations: Vec::new(), ..case };
        Self { name, case, tries, parents: OnceLock::new() }
    }

    /// The shader on inputs where some output can be compared, if there are any.
    pub(super) fn parent(&self, turn: u64) -> &Case {
        let parents = self.parents.get_or_init(|| self.find_parents());
        turn.checked_rem(parents.len() as u64).map_or(&self.case, |at| &parents[at as usize])
    }

    fn find_parents(&self) -> Vec<Case> {
        let Some(module) = self.case.module().ok().filter(|_| self.tries > 0) else {
            return Vec::new();
        };
        let searched = search_inputs(&self.case, &module, Rasteriser::Chained, TRIES);
        // The search keeps only inputs on which the reference knows an output.
        let styled = (1..=Case::SEED_STYLES).filter_map(|style| self.case.reseeded(style));
        let candidates =
            searched.into_iter().map(|set| set.case).chain(styled).chain([self.case.clone()]);
        let is_steady = |case: &Case| {
            Leeway::measure(case, Rasteriser::Chained).is_ok_and(|it| it.steady_outputs() > 0)
        };
        candidates.filter(is_steady).take(INPUT_SETS).collect()
    }
}
