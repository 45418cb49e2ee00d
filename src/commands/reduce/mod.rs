//! `spvhunt reduce`.

mod keeper;
mod script;

use crate::input_search::tries_for;
use crate::interrupt::{Interrupt, is_interruption};
use crate::options::{SubjectArgs, default_jobs, seconds};
use anyhow::{Context, Result, anyhow, bail};
use keeper::Keeper;
use script::Script;
use spvhunt_case::{Case, ValidatorOptions, is_amber_file, is_shader_source, write_atomically};
use spvhunt_checker::{Checker, Kind, Refusal, Scope, Validator};
use spvhunt_reducer::{ReduceError, Reduced, Reducer};
use spvhunt_triage::reduce_failure;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// What spirv-reduce validates for.
const UNIVERSAL_ENVIRONMENT: &str = "spv1.6";

/// Shrink a case while it keeps its failure
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt reduce big.spv -o small.spvasm --subject naga
  spvhunt reduce big.spv -o small.spv -- ./is-interesting.sh")]
pub(crate) struct Reduce {
    /// A .spv, .spvasm or .amber file, or GLSL, HLSL or WGSL; it is never changed
    file: PathBuf,
    /// Always holds the best case so far, with its inputs beside it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the failure whose signature has this text [default: the first]
    #[arg(long, value_name = "TEXT")]
    signature: Option<String>,
    /// Look for the failure only in this variant, such as a list of passes for spirv-opt
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    variant: Option<String>,
    /// Candidates to try at once [default: one for each core, but 1 for a COMMAND]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Stop after this long, with the best case so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Accept an input and candidates that spirv-val rejects
    #[arg(long)]
    no_validate: bool,
    /// Your own test, as for spirv-reduce: it gets a candidate's path, and exit 0 means interesting
    #[arg(last = true, conflicts_with_all = ["subjects", "inject", "gpu", "memory", "signature", "variant"])]
    command: Vec<OsString>,
    #[command(flatten)]
    subjects: SubjectArgs,
}

impl Reduce {
    pub(super) fn run(self) -> Result<ExitCode> {
        let case = Case::load_with(&self.file, &self.subjects.validator.sources()?)?;
        let validator = self.validator(&case)?;
        if is_amber_file(&self.output) {
            let shown = self.output.display();
            case.to_amber().map_err(|why| anyhow!("{shown}: {why}; reduce it to .spvasm"))?;
        }
        let is_wgsl =
            |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("wgsl"));
        if is_shader_source(&self.output) && !(is_wgsl(&self.file) && is_wgsl(&self.output)) {
            bail!(
                "{}: only WGSL is reduced as source; reduce it to .spvasm",
                self.output.display()
            );
        }
        let mut keeper = Keeper::new(&self.file, &self.output)?;
        let interrupt = Interrupt::install()?;
        let started = Instant::now();
        let should_stop =
            || interrupt.is_raised() || self.time.is_some_and(|limit| started.elapsed() >= limit);
        let mut on_best = |best: &Case, progress| {
            if !keeper.keep(best, progress) {
                interrupt.raise();
            }
        };
        let reducer =
            Reducer::new().validator(validator).stop_when(&should_stop).on_best(&mut on_best);
        let reducer = if is_amber_file(&self.output) { reducer.on_device() } else { reducer };
        let reduced = match self.command.is_empty() {
            true => self.reduce_finding(&case, reducer),
            false => self.reduce_by_script(&case, reducer, &should_stop).map(|r| (r, None)),
        };
        let (kept, saved) = (keeper.has_kept(), keeper.finish());
        if kept && saved.is_ok() && reduced.as_ref().is_err_and(is_interruption) {
            eprintln!("{}: stopped early, so reduce it again to go on", self.output.display());
            return Ok(ExitCode::SUCCESS);
        }
        let (reduced, script) = reduced.with_context(|| self.file.display().to_string())?;
        saved?;
        // The latest step may be that of an attempt whose result was then thrown away.
        match script {
            Some(script) => write_atomically(&self.output, script)?,
            None => keeper::save(&reduced.case, &self.output)?,
        }
        eprintln!(
            "{}: {} instructions, from {}, in {} tests and {:.1} s{}",
            self.output.display(),
            reduced.case.instruction_count(),
            case.instruction_count(),
            reduced.tests,
            started.elapsed().as_secs_f64(),
            if reduced.finished { "" } else { "; stopped early, so reduce it again to go on" },
        );
        Ok(ExitCode::SUCCESS)
    }

    /// A script may well be for a module that is not meant for Vulkan.
    fn validator(&self, case: &Case) -> Result<Option<ValidatorOptions>> {
        let given = self.subjects.validator.options()?;
        if self.no_validate {
            return Ok(None);
        }
        let validate = |options: &ValidatorOptions| {
            Validator::start(options.clone(), self.subjects.timeout)?.validate(&case.words)
        };
        let Err(refusal) = validate(&given)? else { return Ok(Some(given)) };
        let may_fall_back = matches!(refusal, Refusal::Invalid(_))
            && !self.command.is_empty()
            && given.target_env.is_none();
        let universal =
            ValidatorOptions { target_env: Some(UNIVERSAL_ENVIRONMENT.into()), ..given };
        if may_fall_back && validate(&universal)?.is_ok() {
            return Ok(Some(universal));
        }
        let refusal = refusal.to_string();
        let rule = refusal.lines().next().unwrap_or_default();
        bail!("{}: {rule} (--no-validate reduces it anyway)", self.file.display())
    }

    /// For an output in Amber, also gives the subject's own script if it has one.
    fn reduce_finding(&self, case: &Case, reducer: Reducer) -> Result<(Reduced, Option<String>)> {
        let mut verdicts = Vec::new();
        let scope = self.variant.clone().map_or(Scope::Every, Scope::Variant);
        for mut settings in self.subjects.settings()? {
            settings.accepts_invalid_input = self.no_validate;
            let mut checker = Checker::start(settings.clone())?;
            let (verdict, case) = checker.search(case, &scope, tries_for(&self.file))?;
            let wanted = self.signature.as_deref().unwrap_or_default();
            let mut failures = verdict.failures().iter();
            let Some(failure) = failures.find(|failure| failure.signature.contains(wanted)) else {
                let first = verdict.failures().first().map(|failure| failure.signature.as_str());
                let outcome = first.unwrap_or(verdict.outcome.name());
                verdicts.push(format!("{} gives {outcome}", settings.subject));
                continue;
            };
            let unclaimed = Case { expectations: Vec::new(), ..Case::clone(&case) };
            if unclaimed != *case && checker.check(&unclaimed, &scope)?.failures().is_empty() {
                bail!(
                    "only the file's own EXPECT fails on {}, and that cannot be reduced; check the test with --subject reference",
                    settings.subject
                );
            }
            eprintln!("keeping {} {}", settings.subject, failure.signature);
            let mut checkers = vec![checker];
            while checkers.len() < self.jobs.map_or_else(default_jobs, usize::from) {
                checkers.push(Checker::start(settings.clone())?);
            }
            let reduced = reduce_failure(&mut checkers, &case, failure, reducer)??;
            if !is_amber_file(&self.output) {
                return Ok((reduced, None));
            }
            let script = checkers[0].explain(&reduced.case, failure)?.amber;
            if script.is_none() && failure.kind == Kind::WrongResult {
                eprintln!("the wrong value is not one that Amber can check; .spvasm would keep it");
            }
            return Ok((reduced, script));
        }
        bail!("{}: {}", ReduceError::NotInteresting, verdicts.join("; "))
    }

    /// A script written for spirv-reduce may use fixed file names, so by default it runs alone.
    fn reduce_by_script(
        &self,
        case: &Case,
        reducer: Reducer,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Reduced> {
        let script = Script::new(&self.command, self.subjects.timeout, should_stop)?;
        let jobs = self.jobs.map_or(1, usize::from);
        let result = reducer.jobs(jobs).run(case, &|job, candidate| script.accepts(job, candidate));
        let last_words = script.finish()?;
        result.map_err(|error| match error {
            ReduceError::NotInteresting => anyhow!("{error}: {last_words}"),
            ReduceError::Flaky if jobs > 1 => {
                anyhow!("{error}; if its runs share files, use --jobs 1")
            }
            _ => error.into(),
        })
    }
}
