//! spirv-opt. A variant is its list of flags: `-O`, `-Os` or random passes.

mod passes;

use super::command::read_module;
use super::program::{Program, first_line};
use super::support::unknown_variant;
use crate::config::Config;
use crate::oracles::Changes;
use crate::signature::normalise;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, Settings, SetupError, SubjectInfo};
use spvhunt_case::{FeatureSet, ValidatorOptions, disassemble};
use spvhunt_spirv::words_to_bytes;
use std::process::Command;

const RECIPES: [&str; 2] = ["-O", "-Os"];
const RANDOM_LISTS: u64 = 2;
const UNMET_PRECONDITION: &str = "Run dead branch elimination before merge return";
const OUTPUT: &str = "output.spv";

struct SpirvOpt {
    program: Program,
    version: String,
    help: String,
    offered: Vec<&'static str>,
}

pub(super) fn open(settings: &Settings, config: &Config) -> Result<Box<dyn Subject>, SetupError> {
    let program = Program::find(settings, config, &["spirv-opt"], "Debian: spirv-tools")?;
    let version = first_line(&program.output(&["--version"])?).to_owned();
    let help = program.output(&["--help"])?;
    let offered = passes::offered(&help);
    if offered.is_empty() {
        return Err(SetupError(format!("{} is not spirv-opt", program.path.display())));
    }
    Ok(Box::new(SpirvOpt { program, version, help, offered }))
}

fn arguments(trial: &Trial, flags: &[&str], input: &str) -> Vec<String> {
    let options = &trial.settings.validator;
    let target = format!("--target-env={}", options.target_env_for(&trial.case.words));
    // spirv-opt cannot forward every option to its validator.
    let is_relaxed = ValidatorOptions { target_env: None, ..options.clone() } != Default::default();
    let rest = is_relaxed.then_some("--skip-validation").into_iter().chain(flags.iter().copied());
    [target].into_iter().chain(rest.chain([input, "-o", OUTPUT]).map(str::to_owned)).collect()
}

fn one_per_bug(stop: Stop) -> Stop {
    match stop {
        Stop::Failed(failure)
            if failure.kind == Kind::InvalidOutput
                && normalise(&failure.message).to_lowercase().contains("type") =>
        {
            failure.into_type_error("spirv-val").into()
        }
        stop => stop,
    }
}

impl SpirvOpt {
    /// `command` starts the program.
    fn optimise(mut command: Command, flags: &[&str], trial: &mut Trial) -> Result<Vec<u32>, Stop> {
        trial.write_scratch("input.spv", &words_to_bytes(&trial.case.words))?;
        let output = trial.fresh_scratch(OUTPUT);
        command.current_dir(trial.scratch).args(arguments(trial, flags, "input.spv"));
        let ran = trial.run_tool(&mut command)?;
        if ran.status.success() {
            return read_module(&output).map_err(|cause| trial.fail(Kind::InvalidOutput, cause));
        }
        Err(match ran.log.lines().find(|line| line.starts_with("error")) {
            // The pass before it, which we put there, skips some modules. In a recipe that is a bug.
            Some(error) if error.contains(UNMET_PRECONDITION) && !RECIPES.contains(&flags[0]) => {
                Stop::Unsupported("--merge-return on unreachable blocks".to_owned())
            }
            Some(error) => trial.fail_as(Kind::Rejected, error, ran.log.trim().to_owned()),
            None => {
                let message = format!("a pass fails with no message\n{}", ran.log.trim());
                let step = &trial.activity.step;
                Failure::new(Kind::Rejected, step, &message.clone(), message).vague().into()
            }
        })
    }

    fn check(&self, flags: &[&str], trial: &mut Trial) -> Result<(), Stop> {
        let stop = match Self::optimise(self.program.command(), flags, trial) {
            Ok(words) => {
                return trial.check_translation(&words, &Changes::default()).map_err(one_per_bug);
            }
            Err(stop) => stop,
        };
        // A newer release may hold the input to rules that our validator lacks.
        if matches!(&stop, Stop::Failed(failure) if failure.kind == Kind::Rejected)
            && let Err(Stop::Failed(refusal)) = Self::optimise(self.program.command(), &[], trial)
        {
            let reason = first_line(&refusal.message);
            return Err(Stop::Inconclusive(format!("its validator refuses the input: {reason}")));
        }
        Err(stop)
    }

    /// The signature of what goes wrong with `list`. A hang is cut short, to spare the worker.
    fn symptom(&self, list: &[&str], failure: &Failure, trial: &mut Trial) -> Option<String> {
        let flags = passes::with_preconditions(list);
        if failure.kind == Kind::Hang {
            let mut limited = Command::new("sh");
            limited.args(["-c", r#"ulimit -t 1; exec "$@""#, "sh"]).arg(&self.program.path);
            limited.envs(self.program.environment.iter().cloned());
            return match Self::optimise(limited, &flags, trial) {
                Err(Stop::Failed(end)) if end.signal == Some(libc::SIGKILL) => {
                    Some(failure.signature.clone())
                }
                _ => None,
            };
        }
        match self.check(&flags, trial) {
            Err(Stop::Failed(found)) => Some(found.signature),
            _ => None,
        }
    }

    /// The passes of `list` without which the failure goes away.
    fn minimise<'a>(
        &self,
        mut list: Vec<&'a str>,
        failure: &Failure,
        trial: &mut Trial,
    ) -> Option<Vec<&'a str>> {
        let mut fails =
            |list: &[&str]| self.symptom(list, failure, trial).as_ref() == Some(&failure.signature);
        fails(&list).then_some(())?;
        let lengths: Vec<_> = (0..list.len()).collect();
        list.truncate(lengths.partition_point(|&length| !fails(&list[..length])));
        let mut chunk = list.len().next_power_of_two();
        while chunk > 0 {
            let before = list.len();
            for start in (0..list.len()).step_by(chunk).rev() {
                let shorter = [&list[..start], &list[list.len().min(start + chunk)..]].concat();
                if fails(&shorter) {
                    list = shorter;
                }
            }
            // One removal may make another possible.
            if chunk > 1 || list.len() == before {
                chunk /= 2;
            }
        }
        Some(passes::with_preconditions(&list))
    }
}

impl Subject for SpirvOpt {
    fn info(&self) -> SubjectInfo {
        SubjectInfo { version: self.version.clone(), features: FeatureSet::ALL }
    }

    fn variants(&self, trial: &Trial) -> Vec<String> {
        let seed = trial.case.module_hash();
        let list = |index| passes::random_list(&self.offered, seed.wrapping_add(index)).join(" ");
        RECIPES.map(str::to_owned).into_iter().chain((0..RANDOM_LISTS).map(list)).collect()
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        trial.step("spirv-opt");
        let flags: Vec<_> = variant.split_whitespace().collect();
        match flags.iter().find(|flag| !RECIPES.contains(flag) && !self.offered.contains(flag)) {
            Some(unknown) => Err(unknown_variant(unknown)),
            None => self.check(&flags, trial),
        }
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        trial.step("spirv-opt");
        let given: Vec<_> = failure.variant.split_whitespace().collect();
        let recipe = passes::recipe(&self.help, &failure.variant);
        let list =
            if recipe.is_empty() { given.clone() } else { recipe.iter().map(|p| &**p).collect() };
        let minimal = self.minimise(list, failure, trial);
        // An earlier pass may leave the invalid module that a later one trips over.
        let culprit = minimal.as_ref().and_then(|list| {
            let length =
                (1..=list.len()).find(|&n| self.symptom(&list[..n], failure, trial).is_some());
            list[length? - 1].trim_start_matches('-').split('=').next()
        });
        let culprit = culprit
            .map(|pass| if pass == "eliminate-local-multi-store" { "ssa-rewrite" } else { pass });
        let flags = minimal.as_ref().unwrap_or(&given);
        let mut commands = vec![self.program.tool_command(arguments(trial, flags, "reduced.spv"))];
        let inspection = trial.inspection(failure, OUTPUT);
        let words = inspection
            .as_ref()
            .and_then(|_| Self::optimise(self.program.command(), flags, trial).ok());
        let output = words.as_ref().and_then(|words| disassemble(words).ok());
        let wrong_lines = words.and_then(|words| {
            trial.wrong_assembly(&words, |trial| {
                trial.check_translation(&words, &Changes::default())
            })
        });
        commands.extend(inspection);
        Explanation {
            project: "SPIRV-Tools (KhronosGroup/SPIRV-Tools)".to_owned(),
            culprit: culprit.map(str::to_owned),
            commands,
            wrong_lines,
            attachments: output
                .map(|text| ("output.spvasm".to_owned(), text))
                .into_iter()
                .collect(),
            related_variants: RECIPES.map(str::to_owned).into(),
            ..Explanation::default()
        }
    }
}
