//! Disguises: lists of transformations that change a module's code and keep its meaning exactly.
//!
//! A transformation is a row of the table: a precondition on an instruction, and an effect. Its
//! record is only a name and a seed. The seed ranks all instructions, and the first that suits is
//! taken, so a record still replays after other records or other code have gone.

mod code;
mod dead;
mod donate;
mod draft;
mod filler;
mod flatten;
mod inline;
mod opaque;
mod opcodes;
mod outline;
mod permute;
mod region;
mod returns;
mod survey;
mod table;
mod values;
mod wrap;

use draft::Draft;
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, Feature, FeatureSet};
use std::ops::Range;
use survey::Survey;
use table::{TRANSFORMATIONS, Transformation};

/// A disguise has up to 2, 4, ... or 2^this transformations.
const LONGEST_POWER: u32 = 5;
/// An effect may still refuse an instruction, but each try costs a copy of the module.
const TRIES: usize = 4;

/// The record of how a case becomes a variant with the same results.
///
/// ```
/// use spvhunt_case::FeatureSet;
/// use spvhunt_rewrite::Disguise;
/// let parent = spvhunt_generator::generate_seeded(1, 0, FeatureSet::ALL).case;
/// let (disguise, variant) = Disguise::draw(&parent, 7, FeatureSet::ALL, &|_| None);
/// assert_eq!(disguise.apply(&parent), variant);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disguise {
    /// What the variant may not bring in.
    lacking: Vec<Feature>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Step {
    transformation: String,
    /// Decides the ids that it makes, by which later steps rank its code.
    number: u8,
    seed: u64,
    /// The module that it takes code from.
    donor: Option<Vec<u32>>,
}

impl Disguise {
    /// A random disguise and the variant that it gives. One seed gives one result.
    ///
    /// The variant is valid if `parent` is, and needs no feature beyond its own and `allowed`. It
    /// may have one more uniform buffer, and keeps the meaning only while that is unchanged.
    /// `donor` gives a valid module for a random number, whose code may fill a dead block.
    pub fn draw(
        parent: &Case,
        seed: u64,
        allowed: FeatureSet,
        donor: &dyn Fn(u64) -> Option<Vec<u32>>,
    ) -> (Self, Case) {
        let lacking = FeatureSet::ALL.without(allowed.iter()).iter().collect();
        let mut disguise = Self { lacking, steps: Vec::new() };
        let Some(mut draft) = Draft::new(parent, allowed) else {
            return (disguise, parent.clone());
        };
        let mut random = fastrand::Rng::with_seed(seed);
        // With only some of the transformations, each gets to build on itself.
        let favoured: Vec<_> = TRANSFORMATIONS.iter().filter(|_| random.bool()).collect();
        let most = 1 << random.u32(1..=LONGEST_POWER);
        let wanted = random.u8(most / 2..=most);
        for number in 0..wanted.max(4) * 4 {
            let any = &TRANSFORMATIONS[random.usize(..TRANSFORMATIONS.len())];
            let row = random.choice(&favoured).filter(|_| number < wanted * 2).unwrap_or(&any);
            let (transformation, seed) = (row.name.to_owned(), random.u64(..));
            let donor = row.takes_donor.then(|| donor(seed)).flatten();
            let step = Step { transformation, number, seed, donor };
            if let Some(next) = step.apply(&draft) {
                draft = next;
                disguise.steps.push(step);
            }
            if disguise.len() == usize::from(wanted) {
                break;
            }
        }
        (disguise, draft.finish(parent))
    }

    /// Replays the record on its parent or on any other valid case. A transformation that suits no
    /// place is left out. The parent's instructions keep their ids.
    pub fn apply(&self, parent: &Case) -> Case {
        let allowed = FeatureSet::ALL.without(self.lacking.iter().copied());
        let Some(draft) = Draft::new(parent, allowed) else { return parent.clone() };
        self.steps.iter().fold(draft, |now, step| step.apply(&now).unwrap_or(now)).finish(parent)
    }

    /// The number of its transformations.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The names of its transformations, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| &*step.transformation)
    }

    /// The names of all the transformations that there are.
    pub fn all_names() -> impl Iterator<Item = &'static str> {
        TRANSFORMATIONS.iter().map(|row| row.name)
    }

    /// The same without the transformations at these positions.
    #[must_use]
    pub fn without(&self, dropped: Range<usize>) -> Self {
        let kept = self.steps.iter().enumerate().filter(|(index, _)| !dropped.contains(index));
        Self { lacking: self.lacking.clone(), steps: kept.map(|(_, step)| step.clone()).collect() }
    }
}

impl Step {
    fn apply(&self, before: &Draft) -> Option<Draft> {
        let Transformation { needs, precondition, effect, .. } =
            TRANSFORMATIONS.iter().find(|row| row.name == self.transformation)?;
        needs.iter().all(|&need| before.allows(need)).then_some(())?;
        let survey = Survey::new(before, self.donor.as_deref());
        let sites = survey.ranked_sites(self.seed).into_iter();
        sites.filter(|&at| precondition(&survey, at)).take(TRIES).find_map(|at| {
            let mut draft = before.for_step(self.number, self.seed);
            effect(&mut draft, &survey, at).map(|()| draft.with_variables())
        })
    }
}
