//! What a subject adds to the report of a failure.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Whose tracker the report belongs in.
    pub project: String,
    /// The pass or stage that first goes wrong. It is part of a vague failure's signature.
    pub culprit: Option<String>,
    /// The culprit's rewrite that is at fault. It says more than the operations of the case do.
    pub rule: Option<String>,
    /// What the case needs in order to fail, as a trial without it has shown. The checker fills it in.
    pub trigger: Option<String>,
    /// The cures that each make the failure go away; `None` if none was tried. The checker fills it in.
    pub cures: Option<Vec<String>>,
    /// Shows the failure with the subject's own tools, run beside `reduced.spv`.
    pub commands: Vec<ToolCommand>,
    /// Further text files for the finding's folder, by name.
    pub attachments: Vec<(String, String)>,
    /// Variants to try for the table of what is affected, such as other GPUs.
    pub related_variants: Vec<String>,
    /// For a failure inside LLVM, what to reduce to a lit test.
    pub llvm: Option<LlvmRun>,
    /// For a wrong result: the inputs, the instruction and the rule. The checker fills it in.
    pub derivation: Option<String>,
    /// For a translator's wrong result: the lines of its output that give it.
    pub wrong_lines: Option<String>,
    /// For a wrong result: an Amber script with the right values. The checker fills it in.
    pub amber: Option<String>,
    /// A disguise differs from its parent, and it is the parent's result that looks wrong.
    #[serde(default)]
    pub blames_parent: bool,
    /// How the worker died, if it did so while it made this explanation.
    pub incomplete: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LlvmRun {
    pub ir: String,
    pub llc: PathBuf,
    /// The triple, the CPU, the level and the selector; no file names.
    pub arguments: Vec<String>,
}

/// A command line. It displays quoted for a POSIX shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCommand {
    pub environment: Vec<(String, String)>,
    pub words: Vec<String>,
}

impl ToolCommand {
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { environment: Vec::new(), words: words.into_iter().map(Into::into).collect() }
    }
}

impl fmt::Display for ToolCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = self.environment.iter().map(|(name, value)| format!("{name}={value}"));
        let env = (!self.environment.is_empty()).then(|| "env".to_owned());
        let words = env.into_iter().chain(settings).chain(self.words.iter().cloned());
        f.write_str(&words.enumerate().map(quote).collect::<Vec<_>>().join(" "))
    }
}

fn quote((position, word): (usize, String)) -> String {
    // shlex quotes these too, which is safe but makes `-mcpu=gfx900` hard to read.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:+".contains(c);
    if position > 0 && !word.is_empty() && word.chars().all(is_plain) {
        return word;
    }
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(&word).expect("only a NUL can be refused").into_owned()
}
