//! `spvhunt.toml`: the user's own subjects, and settings for the built-in ones.

use crate::{Settings, SetupError};
use regex_lite::Regex;
use serde::Deserialize;
use spvhunt_case::{Feature, FeatureSet};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml::Spanned;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 60;
/// A worker cannot start in less.
const MIN_MEMORY_MIB: u64 = 64;
/// What a `command` may have in braces.
pub(crate) const PLACEHOLDERS: [&str; 4] = ["input", "output", "entry", "stage"];

/// The kind of a subject that has a `command`.
pub(crate) const COMMAND: &str = "command";
/// The keys that every kind of subject takes.
const COMMON_KEYS: [&str; 5] = ["kind", "timeout", "memory", "features", "without-features"];

/// Users' files may have given these names to subjects of their own before they were built in.
const FREE_NAMES: [&str; 4] = [COMMAND, "nvk", "turnip", "honeykrisp"];

/// Each kind of subject, with the keys that are its own.
type Kinds = [(&'static str, &'static [&'static str])];

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(default, rename = "subject")]
    subjects: BTreeMap<String, SubjectConfig>,
    /// Where the file is, which its relative paths start from.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
}

/// One `[subject.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SubjectConfig {
    kind: Option<String>,
    pub(crate) timeout: Option<Seconds>,
    pub(crate) memory: Option<NonZeroU64>,
    features: Option<FeatureSet>,
    without_features: Vec<Feature>,
    env: BTreeMap<String, String>,

    pub(crate) program: Option<PathBuf>,
    pub(crate) version: Option<String>,

    pub(crate) manifest: Option<PathBuf>,
    pub(crate) device: Option<String>,
    pub(crate) root: Option<PathBuf>,
    pub(crate) shim: Option<PathBuf>,
    pub(crate) chips: Vec<String>,
    pub(crate) chip_variable: Option<String>,

    pub(crate) command: Vec<String>,
    pub(crate) version_command: Vec<String>,
    pub(crate) writes_spirv: Option<bool>,
    pub(crate) renames_entry_points: bool,
    pub(crate) unsupported_exit_codes: Vec<u8>,
    pub(crate) unsupported_pattern: Option<Pattern>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Seconds(pub(crate) Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let duration = Duration::try_from_secs_f64(seconds).ok().filter(|d| !d.is_zero());
        duration.map(Self).ok_or("expected a positive number of seconds")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub(crate) Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

/// The same file again, for the place of each name and key.
#[derive(Deserialize)]
struct Places {
    #[serde(default)]
    subject: BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, toml::Value>>,
}

impl Config {
    pub(crate) fn load(path: Option<&Path>, kinds: &Kinds) -> Result<Self, SetupError> {
        let Some(path) = path else { return Ok(Self::default()) };
        let failed = |error: String| SetupError(format!("{}: {error}", path.display()));
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
            .map_err(|error| failed(error.to_string()))?;
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(failed("larger than 1 MiB".to_owned()));
        }
        let mut config = Self::parse(&text, kinds).map_err(|(offset, message)| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            // Escaped, so that a character that does not show, such as a no-break space, does.
            let source = text.lines().nth(line - 1).unwrap_or("").trim_ascii();
            let quoted: String = source.chars().take(MAX_QUOTED_CHARS).collect();
            failed(format!("line {line}: {message}, in {quoted:?}"))
        })?;
        config.folder = std::path::absolute(path)?;
        config.folder.pop();
        for subject in config.subjects.values_mut() {
            for path in [&mut subject.manifest, &mut subject.root, &mut subject.shim] {
                *path = path.take().map(|path| resolve(&config.folder, &path));
            }
            subject.program = subject.program.take().map(|p| resolve_program(&config.folder, &p));
        }
        Ok(config)
    }

    /// An error comes with its offset in `text`.
    fn parse(text: &str, kinds: &Kinds) -> Result<Self, (usize, String)> {
        let located = |error: toml::de::Error| {
            (error.span().map_or(0, |span| span.start), error.message().trim().to_owned())
        };
        let config: Self = toml::from_str(text).map_err(located)?;
        let places: Places = toml::from_str(text).map_err(located)?;
        for (name, keys) in &places.subject {
            let subject = &config.subjects[name.get_ref()];
            let at_name = |message| (name.span().start, message);
            let own_keys = subject.check(name.get_ref(), kinds).map_err(at_name)?;
            let applies = |key: &str| COMMON_KEYS.contains(&key) || own_keys.contains(&key);
            if let Some(key) = keys.keys().find(|key| !applies(key.get_ref())) {
                let kind = config.kind_of(name.get_ref());
                return Err((key.span().start, format!("`{key}` does not apply to {kind}")));
            }
        }
        Ok(config)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.subjects.keys().map(String::as_str)
    }

    /// The folders of the programs that the file names by a path.
    pub(crate) fn program_folders(&self) -> Vec<PathBuf> {
        let programs = self.subjects.values().filter_map(|subject| {
            let command = || Some(resolve_program(&self.folder, subject.command.first()?.as_ref()));
            subject.program.clone().or_else(command).filter(|path| path.is_absolute())
        });
        programs.filter_map(|program| program.parent().map(Path::to_owned)).collect()
    }

    /// The table of the subject that `settings` names, or an empty one.
    pub(crate) fn of(&self, settings: &Settings) -> SubjectConfig {
        self.subjects.get(&settings.subject).cloned().unwrap_or_default()
    }

    /// The built-in subject that `name` is an instance of, or [`COMMAND`].
    pub(crate) fn kind_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.subjects.get(name).map_or(name, |subject| subject.kind(name))
    }
}

impl SubjectConfig {
    fn kind<'a>(&'a self, name: &'a str) -> &'a str {
        self.kind.as_deref().unwrap_or(if self.command.is_empty() { name } else { COMMAND })
    }

    /// Gives the keys that this kind of subject takes beyond the common ones.
    fn check(&self, name: &str, kinds: &Kinds) -> Result<&'static [&'static str], String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            return Err(format!("the name {name:?} must be letters, digits, `-`, `_` and `.`"));
        }
        let kind = self.kind(name);
        let keys_of = |kind| kinds.iter().find(|row| row.0 == kind).map(|row| row.1);
        if kind != name && !FREE_NAMES.contains(&name) && keys_of(name).is_some() {
            return Err(format!("{name} is a built-in subject; give this one another name"));
        }
        if kind == COMMAND && !self.command.iter().any(|word| word.contains("{input}")) {
            return Err(format!("the `command` of {name} has no {{input}}"));
        }
        if self.writes_spirv == Some(true)
            && !self.command.iter().any(|word| word.contains("{output}"))
        {
            return Err(format!("{name} has `writes-spirv`, but its `command` has no {{output}}"));
        }
        if let Some(unknown) = self.command.iter().find_map(|word| unknown_placeholder(word)) {
            let known = PLACEHOLDERS.map(|name| format!("{{{name}}}")).join(", ");
            return Err(format!("{{{unknown}}} in the `command` of {name} is none of {known}"));
        }
        if self.memory.is_some_and(|memory| memory.get() < MIN_MEMORY_MIB) {
            return Err(format!(
                "the `memory` of {name} is in MiB, and must be at least {MIN_MEMORY_MIB}"
            ));
        }
        keys_of(kind).ok_or_else(|| {
            let built_in = kinds.iter().map(|row| row.0).filter(|&kind| kind != COMMAND);
            let kinds = built_in.collect::<Vec<_>>().join(", ");
            format!("{name} needs a `command`, or a `kind` that is one of {kinds}")
        })
    }

    pub(crate) fn environment(&self) -> Vec<(String, String)> {
        self.env.clone().into_iter().collect()
    }

    pub(crate) fn features(&self) -> FeatureSet {
        self.features.unwrap_or(FeatureSet::ALL).without(self.without_features.iter().copied())
    }
}

/// A word with spaces may be a script with braces of its own, so there only a near miss counts.
fn unknown_placeholder(word: &str) -> Option<&str> {
    let braces = Regex::new(r"(?:^|[^$])\{([A-Za-z][\w-]*)\}").expect("a constant pattern");
    let is_near = |name: &str| {
        PLACEHOLDERS.iter().any(|known| strsim::osa_distance(known, &name.to_lowercase()) <= 2)
    };
    let mut names = braces.captures_iter(word).filter_map(|found| Some(found.get(1)?.as_str()));
    names.find(|name| !PLACEHOLDERS.contains(name) && (!word.contains(' ') || is_near(name)))
}

fn resolve(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(in_home), Some(home)) => home.join(in_home),
        _ => folder.join(path).components().collect(),
    }
}

/// A bare name is left for the PATH.
pub(crate) fn resolve_program(folder: &Path, program: &Path) -> PathBuf {
    if program.components().count() > 1 { resolve(folder, program) } else { program.to_owned() }
}
