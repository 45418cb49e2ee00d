//! Any command that `spvhunt.toml` declares.

use super::program::{self, Program};
use super::support::unknown_variant;
use crate::config::{Config, PLACEHOLDERS, SubjectConfig, resolve_program};
use crate::glslang::Glslang;
use crate::oracles::Changes;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::tool::{ToolOutput, answer, find_program};
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, Settings, SetupError, SubjectInfo, ToolCommand, crash};
use regex_lite::{Captures, Regex};
use spvhunt_case::{FeatureSet, Stage, disassemble};
use spvhunt_spirv::{words_from_bytes, words_to_bytes};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;

pub(super) const KEYS: &[&str] = &[
    "command",
    "env",
    "version-command",
    "writes-spirv",
    "renames-entry-points",
    "unsupported-exit-codes",
    "unsupported-pattern",
];
const VARIANT: &str = "command";
const MESSAGE_LINES: usize = 20;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"\{{({})\}}", PLACEHOLDERS.join("|"))).expect("a constant pattern")
});

struct Declared {
    name: String,
    config: SubjectConfig,
    program: Program,
    folder: PathBuf,
    version: String,
}

/// The one entry point of a run, for a command that takes them one at a time.
type Entry<'a> = Option<(Stage, &'a str)>;

pub(super) fn open(settings: &Settings, config: &Config) -> Result<Box<dyn Subject>, SetupError> {
    let (own, folder) = (config.of(settings), config.folder.clone());
    let locate = |word: &String| {
        let path = resolve_program(&folder, Path::new(word));
        let found = if path.is_absolute() { Some(path) } else { find_program(&[word]) };
        let missing = || SetupError(format!("{}: there is no program {word}", settings.subject));
        found.filter(|path| path.is_file()).ok_or_else(missing)
    };
    let program = Program {
        path: locate(&own.command[0])?,
        environment: own.environment(),
        timeout: settings.timeout,
    };
    let version = match own.version_command.split_first() {
        Some((name, arguments)) => {
            let mut command = Command::new(locate(name)?);
            command.args(arguments).envs(own.environment()).current_dir(&folder);
            program::first_line(&answer(&mut command, settings.timeout)?).to_owned()
        }
        None => describe_file(&program.path)?,
    };
    Ok(Box::new(Declared { name: settings.subject.clone(), config: own, program, folder, version }))
}

/// Tells one build of a program from the next.
fn describe_file(path: &Path) -> std::io::Result<String> {
    use std::os::unix::fs::MetadataExt;
    let file = path.metadata()?;
    Ok(format!("{} ({} bytes, modified at {})", path.display(), file.len(), file.mtime()))
}

impl Declared {
    fn uses(&self, placeholder: &str) -> bool {
        self.config.command.iter().any(|word| word.contains(placeholder))
    }

    fn entries<'a>(&self, trial: &Trial<'a>) -> Vec<Entry<'a>> {
        match self.uses("{entry}") || self.uses("{stage}") {
            true => trial.entry_points().into_iter().map(Some).collect(),
            false => vec![None],
        }
    }

    fn arguments(&self, input: &Path, output: &Path, entry: Entry) -> Vec<String> {
        let value = |found: &Captures| match (&found[1], entry) {
            ("entry", Some((_, name))) => name.to_owned(),
            ("stage", Some((stage, _))) => Glslang::extension(stage).to_owned(),
            ("input", _) => input.display().to_string(),
            _ => output.display().to_string(),
        };
        let fill = |word: &String| PLACEHOLDER.replace_all(word, value).into_owned();
        self.config.command[1..].iter().map(fill).collect()
    }

    fn run_on(&self, entry: Entry, trial: &mut Trial) -> Result<(), Stop> {
        // The command may have changed or removed the last copy.
        let input = &trial.write_scratch("input.spv", &words_to_bytes(&trial.case.words))?;
        let output = trial.fresh_scratch("output.spv");
        let mut command = self.program.command();
        command.args(self.arguments(input, &output, entry)).current_dir(&self.folder);
        match trial.run_tool(&mut command) {
            Ok(ran) if ran.status.success() => {}
            Ok(ran) => return Err(self.refusal(&ran, trial)),
            Err(Stop::Failed(crash)) => {
                return Err(self.admission(&crash.message).unwrap_or(Stop::Failed(crash)));
            }
            Err(other) => return Err(other),
        }
        let words = match (self.config.writes_spirv, read_module(&output)) {
            (Some(false), _) | (None, Err(_)) => return Ok(()),
            (_, Ok(words)) => words,
            (_, Err(cause)) => {
                let message = format!("it succeeds, but its output is not SPIR-V: {cause}");
                return Err(trial.fail(Kind::InvalidOutput, message));
            }
        };
        self.check_output(&words, entry, trial)
    }

    fn check_output(&self, words: &[u32], entry: Entry, trial: &mut Trial) -> Result<(), Stop> {
        let renames_entry_points = self.config.renames_entry_points;
        let changes = Changes { renames_entry_points, ..Changes::default() };
        let Some(entry) = entry else { return trial.check_translation(words, &changes) };
        trial.validate_output(words)?;
        trial.check_entry_translation(words, entry, &changes)
    }

    /// Adds the module that the command writes for the first entry point that fails.
    fn attach_output(&self, trial: &mut Trial, explanation: &mut Explanation) -> Option<()> {
        let mut entries = self.entries(trial).into_iter();
        let entry =
            entries.find(|&entry| matches!(self.run_on(entry, trial), Err(Stop::Failed(_))))?;
        let words = read_module(&trial.scratch.join("output.spv")).ok()?;
        explanation.attachments.push(("output.spvasm".to_owned(), disassemble(&words).ok()?));
        explanation.wrong_lines =
            trial.wrong_assembly(&words, |trial| self.check_output(&words, entry, trial));
        Some(())
    }

    /// `Unsupported` if the text has the user's pattern for that.
    fn admission(&self, log: &str) -> Option<Stop> {
        let found = self.config.unsupported_pattern.as_ref()?.0.find(log)?;
        let line_start = log[..found.start()].rfind('\n').map_or(0, |end| end + 1);
        Some(Stop::Unsupported(program::first_line(&log[line_start..]).to_owned()))
    }

    fn refusal(&self, ToolOutput { status, log }: &ToolOutput, trial: &Trial) -> Stop {
        let code = status.code().expect("death by a signal is a crash");
        let complaint = log.lines().find(|line| line.to_ascii_lowercase().contains("error"));
        let complaint = match complaint.unwrap_or(program::first_line(log)) {
            "" => &status.to_string(),
            line => line,
        };
        if let Some(admission) = self.admission(log) {
            return admission;
        } else if self.config.unsupported_exit_codes.contains(&(code as u8)) {
            return Stop::Unsupported(complaint.to_owned());
        }
        let step = &trial.activity.step;
        match code {
            // A shell or the dynamic linker could not start the real program.
            126 | 127 => Stop::Broken(SetupError(format!("{}: {complaint}", self.name))),
            // A shell passes on the signal that ended it.
            129..=159 => crash::diagnose(ExitStatus::from_raw(code - 128), log, step).into(),
            _ => match crash::diagnose(*status, log, step) {
                panic if panic.specific => panic.into(),
                _ => {
                    let lines =
                        log.lines().take(MESSAGE_LINES).map(|l| l.chars().take(400).collect());
                    let lines: Vec<String> = lines.chain([format!("({status})")]).collect();
                    trial.fail_as(Kind::Rejected, complaint, lines.join("\n"))
                }
            },
        }
    }

    /// A report's commands run in another folder.
    fn anchored(&self, word: String) -> String {
        let path = self.folder.join(&word);
        let is_ours = ["reduced.spv", "output.spv"].contains(&word.as_str());
        if path.is_file() && !is_ours { path.display().to_string() } else { word }
    }
}

pub(super) fn read_module(path: &Path) -> Result<Vec<u32>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    words_from_bytes(&bytes).map_err(|error| error.to_string())
}

impl Subject for Declared {
    fn info(&self) -> SubjectInfo {
        SubjectInfo { version: self.version.clone(), features: FeatureSet::ALL }
    }

    fn variants(&self, _: &Trial) -> Vec<String> {
        vec![VARIANT.to_owned()]
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        if variant != VARIANT {
            return Err(unknown_variant(variant));
        }
        trial.require_features(self.config.features())?;
        trial.step(&self.name);
        let entries = self.entries(trial);
        trial.for_each(entries, |trial, entry| self.run_on(entry, trial))
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        let command = |entry| {
            let arguments =
                self.arguments(Path::new("reduced.spv"), Path::new("output.spv"), entry);
            self.program.tool_command(arguments.into_iter().map(|word| self.anchored(word)))
        };
        let mut commands: Vec<ToolCommand> = self.entries(trial).into_iter().map(command).collect();
        let inspection = trial.inspection(failure, "output.spv");
        commands.extend(inspection.clone());
        let mut explanation =
            Explanation { project: self.name.clone(), commands, ..Explanation::default() };
        if inspection.is_some() {
            self.attach_output(trial, &mut explanation);
        }
        explanation
    }
}
