//! Telling a file's language and stage, and a shader from a header.

use super::includes::Sources;
use super::text::{decode, directive, tokens};
use super::{SourceOptions, hlsl};
use crate::Stage;
use crate::files::read;
use std::path::Path;

/// glslang's suffix for each stage, and the other names that it goes by in files' names and in
/// `#pragma shader_stage`. The first six are in the order of [`Stage`].
const STAGES: [(&str, &[&str]); 14] = [
    ("vert", &["vertex", "vs", "vsh"]),
    ("tesc", &["tesscontrol", "tcs", "hull", "hs"]),
    ("tese", &["tesseval", "tes", "domain", "ds"]),
    ("geom", &["geometry", "gs", "gsh"]),
    ("frag", &["fragment", "fs", "fsh", "pixel", "ps"]),
    ("comp", &["compute", "cs", "csh"]),
    ("mesh", &[]),
    ("task", &["amplification"]),
    ("rgen", &["raygen"]),
    ("rint", &["intersect"]),
    ("rahit", &["anyhit"]),
    ("rchit", &["closest"]),
    ("rmiss", &["miss"]),
    ("rcall", &["callable"]),
];

/// Extensions of stages that other kinds of file have too, such as F#'s `.fs`.
const SHARED_EXTENSIONS: [&str; 9] = ["vs", "vsh", "tcs", "tes", "gs", "gsh", "fs", "fsh", "csh"];

/// Words that only one stage has, with the stages that also have the later ones first.
const GLSL_SIGNS: [(&str, &[&str]); 5] = [
    ("comp", &["local_size_x", "local_size_x_id", "gl_GlobalInvocationID"]),
    ("geom", &["EmitVertex", "max_vertices"]),
    ("tesc", &["gl_out"]),
    ("tese", &["gl_TessCoord"]),
    ("vert", &["gl_Position"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Glsl,
    Hlsl,
    Wgsl,
}

impl Language {
    /// Whether the extension is one of a source.
    pub(crate) fn is_named_by(path: &Path) -> bool {
        let extension = extension(path);
        matches!(&*extension, "glsl" | "hlsl" | "wgsl")
            || STAGES.iter().any(|row| row.0 == extension)
            || SHARED_EXTENSIONS.contains(&&*extension)
    }

    /// HLSL is also kept under a bare stage suffix. It has semantics, and no `#version`.
    pub(super) fn of(path: &Path, text: &str) -> Self {
        let is_hlsl = |word: &&str| {
            word.to_ascii_uppercase().starts_with("SV_") || ["numthreads", "float4"].contains(word)
        };
        match &*extension(path) {
            "wgsl" => Self::Wgsl,
            "hlsl" => Self::Hlsl,
            "glsl" => Self::Glsl,
            _ if !has_directive(text, "version") && tokens(text).iter().any(is_hlsl) => Self::Hlsl,
            _ => Self::Glsl,
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn has_directive(text: &str, name: &str) -> bool {
    text.lines().any(|line| directive(line, name).is_some())
}

pub(super) fn suffix_of(stage: Stage) -> &'static str {
    STAGES[stage as usize].0
}

/// Whether it is one of the six stages of Vulkan 1.0.
pub(super) fn is_basic(suffix: &str) -> bool {
    Stage::ALL.iter().any(|&stage| suffix_of(stage) == suffix)
}

pub(super) fn stage_called(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    STAGES.iter().find(|row| row.0 == name || row.1.contains(&&*name)).map(|row| row.0)
}

/// The stage of `a.frag`, `a.frag.glsl` or `a.ps.hlsl`.
pub(super) fn named_stage(path: &Path) -> Option<&'static str> {
    let inner = || stage_called(&extension(Path::new(path.file_stem()?)));
    stage_called(&extension(path)).or_else(inner)
}

/// By its suffix, its `#pragma shader_stage`, its words, or the end of its name as in `a_vs.glsl`.
pub(super) fn glsl_stage(path: &Path, text: &str) -> Result<&'static str, &'static str> {
    let words = tokens(text);
    let pragma = || stage_called(words.windows(3).find(|three| three[0] == "shader_stage")?[2]);
    let signs = GLSL_SIGNS.iter().find(|row| row.1.iter().any(|sign| words.contains(sign)));
    let last_word = || {
        stage_called(path.file_stem()?.to_str()?.rsplit(['_', '-']).next()?).filter(|s| is_basic(s))
    };
    match named_stage(path).or_else(pragma).or(signs.map(|row| row.0)).or_else(last_word) {
        Some(stage) => Ok(stage),
        None if has_main(&words) || has_directive(text, "include") => Ok("frag"),
        None => Err("no entry point: it has no `main`"),
    }
}

fn has_main(words: &[&str]) -> bool {
    words.windows(2).any(|two| two == ["main", "("])
}

/// Whether a file that is met in a folder is a shader, and not a header or something else. One that
/// cannot be read counts if its name is a shader's, so that it is reported.
pub fn is_shader_source(path: &Path) -> bool {
    // Models are kept as `.mesh`, too.
    let is_shared = SHARED_EXTENSIONS.contains(&&*extension(path)) || extension(path) == "mesh";
    if !Language::is_named_by(path) {
        return false;
    }
    let Some(text) = read(path).ok().and_then(|bytes| decode(&bytes).ok()) else {
        let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
        return !is_shared && (!is_empty || named_stage(path).is_some());
    };
    let with_includes = || Sources::gather(&text, path, &SourceOptions::default()).all_text();
    match Language::of(path, &text) {
        _ if !is_shared && named_stage(path).is_some() => true,
        Language::Glsl => has_directive(&text, "version") && has_main(&tokens(&with_includes())),
        Language::Hlsl => !hlsl::entry_points(&with_includes(), None).is_empty(),
        Language::Wgsl => {
            let is_stage = |two: &[&str]| two[0] == "@" && stage_called(two[1]).is_some();
            tokens(&text).windows(2).any(is_stage)
        }
    }
}
