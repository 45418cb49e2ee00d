//! Shader source to SPIR-V (`docs/sources.md`). GLSL and HLSL go through glslang's program, so that
//! a source that crashes it is one bad file.

mod glslang;
mod hlsl;
mod includes;
mod kind;
mod text;

pub(crate) use kind::Language;
pub use kind::is_shader_source;

use crate::{Stage, link, separate_bindings};
use glslang::Glslang;
use std::path::{Path, PathBuf};

/// From the text of a WGSL file and its path to a module, or to the compiler's message.
pub type WgslCompiler = fn(&str, &Path) -> Result<Vec<u32>, String>;

/// How sources are compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub macros: Vec<String>,
    /// As spirv-val names it. The default is Vulkan 1.1, or 1.2 for the stages that need it.
    pub target_env: Option<String>,
    /// naga belongs to the checker, which has this function.
    pub wgsl: Option<WgslCompiler>,
}

/// The compiler's own message, or why it could not be asked.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct SourceError {
    pub(crate) message: String,
    pub(crate) missing_tool: bool,
}

impl<T: Into<String>> From<T> for SourceError {
    fn from(message: T) -> Self {
        Self { message: message.into(), missing_tool: false }
    }
}

/// Compiles the entry point `main` of a shader that stands in a script in `folder`.
pub(crate) fn compile_text(
    text: &str,
    language: Language,
    stage: Stage,
    target_env: &str,
    folder: &Path,
) -> Result<Vec<u32>, SourceError> {
    let options = SourceOptions { target_env: Some(target_env.into()), ..SourceOptions::default() };
    let glslang = Glslang::new(text, &folder.join("shader"), language, &options)?;
    glslang.compile(kind::suffix_of(stage), "main")
}

/// One module with every entry point of a file.
pub(crate) fn compile_file(
    bytes: &[u8],
    path: &Path,
    options: &SourceOptions,
) -> Result<Vec<u32>, SourceError> {
    let text = text::decode(bytes)?;
    match Language::of(path, &text) {
        Language::Wgsl => Ok(options.wgsl.ok_or("no WGSL compiler was given")?(&text, path)?),
        Language::Glsl => {
            let stage = kind::glsl_stage(path, &text)?;
            Glslang::new(&text, path, Language::Glsl, options)?.compile(stage, "main")
        }
        Language::Hlsl => {
            let glslang = Glslang::new(&text, path, Language::Hlsl, options)?;
            let entries = hlsl::entry_points(&glslang.preprocess()?, kind::named_stage(path));
            if entries.is_empty() {
                return Err("no entry point: no function is `main` or has semantics".into());
            }
            let modules = entries.iter().map(|(stage, name)| glslang.compile(stage, name));
            let linked = link(&modules.collect::<Result<Vec<_>, _>>()?);
            // Direct3D numbers each kind of register by itself, so b0, t0, s0 and u0 all have binding 0.
            let separated = linked.and_then(|words| Ok(separate_bindings(&words, true)?));
            Ok(separated.map_err(|error| format!("cannot link its entry points: {error}"))?)
        }
    }
}
