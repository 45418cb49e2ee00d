//! Amber test files: AmberScript and VkScript in, AmberScript out (`docs/amber.md`).

mod claims;
mod data_type;
mod pixel_shader;
mod resources;
mod script;
mod tokens;
mod vkscript;
mod write;

use crate::source::{Language, compile_text};
use crate::{Case, Stage, assemble_as};
use std::path::Path;

/// The most bytes in all buffers and images of one file.
const MAX_BYTES: usize = 64 << 20;
/// The most dispatches in one file, with its repeats written out.
const MAX_RUNS: usize = 4096;
/// Vulkan's least limit on workgroups in each dimension.
const MAX_GROUPS: usize = 65_535;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub(crate) struct AmberError {
    line: u32,
    cause: String,
    /// Amber itself would take the file.
    pub(crate) unsupported: bool,
}

type Result<T> = std::result::Result<T, AmberError>;

fn invalid(line: u32, cause: impl ToString) -> AmberError {
    AmberError { line, cause: cause.to_string(), unsupported: false }
}

fn unsupported(line: u32, what: impl std::fmt::Display) -> AmberError {
    AmberError { line, cause: format!("{what} is not supported"), unsupported: true }
}

/// A shader's text.
struct Source {
    /// The line before its first one.
    line: u32,
    text: String,
    target_env: Option<String>,
    /// Otherwise it is assembly.
    is_glsl: bool,
    /// A vertex shader is always PASSTHROUGH, and has no text.
    stage: Stage,
}

impl Source {
    fn words(&self, has_spirv_1_4: bool, folder: &Path) -> Result<Vec<u32>> {
        let default = if has_spirv_1_4 { "spv1.4" } else { "spv1.0" };
        let target_env = self.target_env.as_deref().unwrap_or(default);
        if !self.is_glsl {
            return assemble_as(&self.text, target_env).map_err(|error| {
                invalid(self.line + error.line.unwrap_or(0) as u32, error.message)
            });
        }
        compile_text(&self.text, Language::Glsl, self.stage, target_env, folder).map_err(|error| {
            AmberError { unsupported: error.missing_tool, ..invalid(self.line, error) }
        })
    }
}

/// Reads either dialect. Data files are looked for in `folder`.
pub(crate) fn read(text: &str, folder: &Path) -> Result<Case> {
    let mut tokens = tokens::Tokens::new(text);
    let is_vkscript = !text.starts_with("#!amber")
        && tokens.next_command().is_some_and(|first| first.starts_with('['));
    if is_vkscript { vkscript::read(text, folder) } else { script::read(text, folder) }
}
