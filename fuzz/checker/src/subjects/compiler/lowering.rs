//! The front end, the passes and the validator, on every entry point of a case.

use super::Target;
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{Kind, Settings, SetupError};
use spvhunt_compiler::{
    EntryPoint, Error, Fault, Observer, Options, PassRun, Shader, entry_points, lower,
};

/// One way of compiling a case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Build {
    pub(crate) target: Target,
    pub(crate) fault: Option<Fault>,
}

/// The fault that the user asked for, if any.
pub(crate) fn injected_fault(settings: &Settings) -> Result<Option<Fault>, SetupError> {
    let parsed = settings.fault.as_deref().map(str::parse::<Fault>).transpose();
    parsed.map_err(|error| SetupError(error.to_string()))
}

/// Charges a crash or a hang to the pass that is running, and lists the passes.
struct Watcher<'t, 'a> {
    trial: &'t mut Trial<'a>,
    runs: Vec<Run>,
    held_back: Option<Rule>,
}

/// A pass's name, and that of one of its rules.
pub(super) type Rule = (&'static str, &'static str);

/// What one run of a pass did.
pub(super) struct Run {
    pub(super) pass: PassRun,
    pub(super) progress: bool,
    /// In the order in which they first fired.
    pub(super) rules: Vec<&'static str>,
}

/// What to leave out of a compilation, in the search for a culprit.
#[derive(Clone, Copy, Default)]
pub(super) struct Omit {
    pub(super) passes_after: Option<usize>,
    pub(super) rule: Option<Rule>,
}

impl Observer for Watcher<'_, '_> {
    fn before_pass(&mut self, pass: PassRun) {
        self.trial.step(pass.name);
        self.runs.push(Run { pass, progress: false, rules: Vec::new() });
    }

    fn after_pass(&mut self, _: PassRun, progress: bool, _: &Shader) {
        if let Some(run) = self.runs.last_mut() {
            run.progress = progress;
        }
    }

    fn allows_rule(&mut self, rule: &'static str) -> bool {
        let Some(run) = self.runs.last_mut() else { return true };
        if !run.rules.contains(&rule) {
            run.rules.push(rule);
        }
        self.held_back != Some((run.pass.name, rule))
    }
}

impl Build {
    pub(crate) fn options(self) -> Options {
        let mut options = Options::default();
        (options.gpu, options.optimise) = (self.target.gpu, self.target.optimise);
        options.fault = self.fault;
        options
    }

    /// One entry point, with what each pass did.
    pub(super) fn lower_entry(
        self,
        trial: &mut Trial,
        entry: &EntryPoint,
        omit: Omit,
    ) -> (Result<Shader, Error>, Vec<Run>) {
        let mut options = self.options();
        (options.entry, options.stage) = (Some(entry.name.clone()), entry.stage);
        options.specialisation = trial.case.inputs.specialisation.clone();
        options.pass_limit = omit.passes_after;
        let module = trial.module;
        let mut watcher = Watcher { trial, runs: Vec::new(), held_back: omit.rule };
        (in_subject(|| lower(module, &options, &mut watcher)), watcher.runs)
    }

    /// A failure in one entry point counts even if another is unsupported.
    pub(crate) fn lower(self, trial: &mut Trial) -> Result<Vec<Shader>, Stop> {
        let (mut shaders, mut unsupported) = (Vec::new(), None);
        for entry in entry_points(trial.module) {
            match self
                .lower_entry(trial, &entry, Omit::default())
                .0
                .map_err(|error| stop(trial, error))
            {
                Ok(shader) => shaders.push(shader),
                Err(stop @ Stop::Unsupported(_)) => unsupported = unsupported.or(Some(stop)),
                Err(stop) => return Err(stop),
            }
        }
        match unsupported {
            Some(stop) => Err(stop),
            None if shaders.is_empty() => {
                Err(Stop::Unsupported("a module with no entry point".into()))
            }
            None => Ok(shaders),
        }
    }
}

/// What the compiler's error means, given that spirv-val accepts the module.
pub(super) fn stop(trial: &Trial, error: Error) -> Stop {
    match error {
        Error::Unsupported(feature) => Stop::Unsupported(feature),
        // Two entry points with one name and stage, or a name shared with a stage that it lacks.
        Error::EntryPoint(reason) => Stop::Unsupported(reason),
        Error::Limit { .. } => Stop::Unsupported(error.to_string()),
        Error::Validation(failure) => {
            let gist = format!("{} after {}", failure.errors[0].rule, failure.pass);
            let others = failure.errors[1..].iter().take(8).map(|error| format!("\n{error}"));
            trial.fail_as(Kind::Validator, &gist, failure.to_string() + &others.collect::<String>())
        }
        _ => trial.fail(Kind::Rejected, error.to_string()),
    }
}
