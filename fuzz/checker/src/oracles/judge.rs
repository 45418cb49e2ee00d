//! The validator of a subject's output: the linked one, unless a newer `spirv-val` overrules it.

use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::tool::{answer, first_line};
use crate::trial::Trial;
use crate::{Kind, Release};
use spvhunt_case::{SPIRV_TOOLS_VERSION, ValidatorOptions, validate};
use spvhunt_spirv::words_to_bytes;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Looks for a `spirv-val` that is newer than the linked one, once that has refused something.
pub(crate) struct NewerJudge {
    /// Those of the subjects' programs. The PATH is searched as well.
    folders: Vec<PathBuf>,
    found: OnceCell<Option<(Release, PathBuf)>>,
}

impl NewerJudge {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, found: OnceCell::new() }
    }

    fn find(&self, timeout: Duration) -> Option<&(Release, PathBuf)> {
        let search = || {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = self.folders.iter().cloned().chain(std::env::split_paths(&path));
            let programs = folders.filter_map(|at| at.join("spirv-val").canonicalize().ok());
            let with_release = |program: PathBuf| {
                let version = answer(Command::new(&program).arg("--version"), timeout).ok()?;
                Some((Release::of(&version)?, program))
            };
            let linked = Release::of(SPIRV_TOOLS_VERSION);
            programs
                .filter_map(with_release)
                .max()
                .filter(|newest| Some(&newest.0) > linked.as_ref())
        };
        self.found.get_or_init(search).as_ref()
    }
}

impl Trial<'_> {
    /// Runs spirv-val on a subject's output, in the input's environment or a later one.
    pub(crate) fn validate_output(&mut self, words: &[u32]) -> Result<(), Stop> {
        self.tally.sought.insert(Kind::InvalidOutput);
        let newer = if words.get(1) > self.case.words.get(1) { words } else { &self.case.words };
        let target_env = Some(self.settings.validator.target_env_for(newer).to_owned());
        let options = ValidatorOptions { target_env, ..self.settings.validator.clone() };
        let validated = self.as_validator(|_| in_subject(|| validate(words, &options)));
        let Err(error) = validated else { return Ok(()) };
        let (judge, input) = (self.newer_judge, self.case);
        let judges = match self.as_validator(|trial| judge.find(trial.settings.timeout)) {
            Some((release, program)) => {
                if self.refusal_of(program, words, &options)?.is_none() {
                    return Ok(());
                }
                if let Some(cause) = self.refusal_of(program, &input.words, &options)? {
                    let reason = format!("spirv-val {release} refuses the input: {cause}");
                    return Err(Stop::Inconclusive(reason));
                }
                format!("{SPIRV_TOOLS_VERSION} and {release}")
            }
            // Our own decoder knows the word, so it is SPIR-V that came after this validator.
            None if error.is_about_unknown_word() && spvhunt_spirv::decode(words).is_ok() => {
                return Err(Stop::Inconclusive(format!(
                    "spirv-val cannot read the output: {error}"
                )));
            }
            None => SPIRV_TOOLS_VERSION.to_owned(),
        };
        let message = format!("spirv-val: {error}\n(judged by spirv-val {judges})");
        Err(self.fail(Kind::InvalidOutput, message))
    }

    /// What a `spirv-val` program has against a module.
    fn refusal_of(
        &mut self,
        program: &Path,
        words: &[u32],
        options: &ValidatorOptions,
    ) -> Result<Option<String>, Stop> {
        let file = self.write_scratch("judged.spv", &words_to_bytes(words))?;
        let mut command = Command::new(program);
        command.args(options.arguments(words)).arg(file);
        let ran = self.as_validator(|trial| trial.run_tool(&mut command))?;
        Ok((!ran.status.success()).then(|| first_line(&ran.log).to_owned()))
    }
}
