//! What every compiler under test provides.

use crate::stop::Stop;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, SetupError, SubjectInfo, WgslSource, panics};
use spvhunt_case::Rasteriser;

/// A compiler under test. It lives in a worker process, and may panic, abort or hang.
///
/// A *variant* is one way of running it: a GPU, an output language, a list of passes. Its name
/// must hold all that `run` needs, since a case is reduced under the variant that failed.
pub(crate) trait Subject {
    /// Called before `info`, and not in a worker that only replaces another.
    fn inspect(&mut self) -> Result<(), SetupError> {
        Ok(())
    }

    fn info(&self) -> SubjectInfo;

    /// The variants for this case, quickest and most basic first.
    fn variants(&self, trial: &Trial) -> Vec<String>;

    /// Whether a campaign runs this variant only on novel cases and a sample of the rest.
    fn is_slow(&self, _variant: &str, _trial: &mut Trial) -> bool {
        false
    }

    /// Whether it starts from a case's WGSL, and not from the SPIR-V that naga made of that.
    fn reads_wgsl(&self) -> bool {
        false
    }

    /// Whether this variant may run the code that it compiles. A disguise's parent then runs too.
    fn executes(&self, _variant: &str) -> bool {
        false
    }

    /// Called before the first variant of each case, to drop what was kept from the last one.
    fn begin_case(&mut self) {}

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop>;

    /// Describes a failure of this trial's case. It may run variants again, unless that would
    /// kill or hang the worker.
    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation;

    /// The culprit that `explain` gives, for a subject that can tell it more cheaply.
    fn culprit(&mut self, failure: &Failure, trial: &mut Trial) -> Option<String> {
        self.explain(failure, trial).culprit
    }

    /// What the subject's results are predicted for.
    fn rasteriser(&self) -> Rasteriser {
        Rasteriser::Chained
    }
}

/// Runs one variant. A panic is the subject's crash, unless an oracle was at work.
pub(crate) fn run_variant(
    subject: &mut dyn Subject,
    trial: &mut Trial,
    variant: &str,
) -> Result<(), Stop> {
    trial.run_parent(subject, variant);
    variant.clone_into(&mut trial.activity.variant);
    trial.activity.in_oracle = false;
    trial.step(variant);
    let untranslated = WgslSource::of(trial.module).and_then(|source| source.untranslated);
    if let Some(why) = untranslated.filter(|_| !subject.reads_wgsl()) {
        return Err(Stop::Unsupported(format!("SPIR-V for this WGSL, which naga fails on: {why}")));
    }
    panics::catch(|| subject.run(variant, trial)).unwrap_or_else(|panic| {
        let message = format!("panicked at {}:{}:\n{}", panic.file, panic.line, panic.message);
        if trial.activity.in_oracle {
            return Err(Stop::Inconclusive(format!("an oracle {}", message.replace('\n', " "))));
        }
        let file = panic.file.split_once("/src/").map_or(&*panic.file, |(_, within)| within);
        // Dots keep the folders, which tell one `writer.rs` from another, through normalisation.
        let gist = format!("{}: {}", file.replace('/', "."), panic.message);
        Err(trial.fail_as(Kind::Crash, &gist, message))
    })
}
