//! GLSL that a subject wrote, back to SPIR-V through glslang.

#[cfg(glslang_library)]
#[allow(unsafe_code)]
mod ffi;

use crate::subject::Stop;
use crate::tool::find_program;
use crate::trial::Trial;
use crate::{Failure, Kind, ToolCommand};
use spvhunt_case::Stage;
use std::path::{Path, PathBuf};
use std::process::Command;

const TYPE_ERRORS: [&str; 9] = [
    "boolean expression expected",
    "cannot convert",
    "constructor",
    "construction",
    "glslang: no matching overloaded",
    "scalar integer expression required",
    "swizzle",
    "type does not match",
    "wrong operand type",
];

/// A module, or glslang's log.
type Compiled = Result<Vec<u32>, String>;

pub(crate) enum Glslang {
    #[cfg(glslang_library)]
    Library,
    Program(PathBuf),
}

/// Whose rules the source follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Client {
    OpenGl,
    Vulkan11,
    Vulkan13,
}

impl Client {
    fn arguments(self) -> [&'static str; 3] {
        match self {
            Self::OpenGl => ["-G", "--auto-map-locations", "--auto-map-bindings"],
            Self::Vulkan11 => ["-V", "--target-env", "vulkan1.1"],
            Self::Vulkan13 => ["-V", "--target-env", "vulkan1.3"],
        }
    }

    /// The command that compiles `file` to `output.spv`.
    pub(crate) fn command(self, file: &str) -> ToolCommand {
        let rest = self.arguments().into_iter().chain([file, "-o", "output.spv"]);
        ToolCommand::new(["glslangValidator"].into_iter().chain(rest))
    }
}

impl Glslang {
    pub(crate) fn find() -> Option<Self> {
        #[cfg(glslang_library)]
        let library = Some(Self::Library);
        #[cfg(not(glslang_library))]
        let library = None;
        library.into_iter().next().or_else(Self::program)
    }

    fn program() -> Option<Self> {
        find_program(&["glslang", "glslangValidator"]).map(Self::Program)
    }

    /// Whether each shader costs the start of a program.
    pub(crate) fn is_slow(&self) -> bool {
        matches!(self, Self::Program(_))
    }

    /// The file extension by which glslang knows a stage.
    pub(crate) fn extension(stage: Stage) -> &'static str {
        match stage {
            Stage::Vertex => "vert",
            Stage::TessellationControl => "tesc",
            Stage::TessellationEvaluation => "tese",
            Stage::Geometry => "geom",
            Stage::Fragment => "frag",
            Stage::Compute => "comp",
        }
    }

    /// Compiles one stage. An error in the source is the subject's invalid output; any other
    /// trouble is glslang's, and inconclusive.
    pub(crate) fn compile(
        &self,
        trial: &mut Trial,
        source: &str,
        stage: Stage,
        client: Client,
    ) -> Result<Vec<u32>, Stop> {
        let compiled = trial.blameless(|trial| match self {
            #[cfg(glslang_library)]
            Self::Library => Ok(ffi::compile(source, stage, client)),
            Self::Program(path) => run(path, trial, source, stage, client),
        })?;
        compiled.map_err(|log| match log.lines().find(|line| line.starts_with("ERROR: ")) {
            Some(error) => {
                let number = error.split(':').nth(2).and_then(|n| n.parse::<usize>().ok());
                let line = number.and_then(|number| source.lines().nth(number.checked_sub(1)?));
                let message = format!("glslang: {error}\n{}", line.unwrap_or_default().trim());
                let gist = gist(error);
                let failure =
                    Failure::new(Kind::InvalidOutput, &trial.activity.step, &gist, message);
                let is_type_error = TYPE_ERRORS.iter().any(|words| gist.contains(words));
                if is_type_error { failure.into_type_error("glslang") } else { failure }.into()
            }
            None => Stop::Inconclusive(format!("glslang failed: {}", log.trim())),
        })
    }
}

fn run(
    program: &Path,
    trial: &mut Trial,
    source: &str,
    stage: Stage,
    client: Client,
) -> Result<Compiled, Stop> {
    let name = format!("shader.{}", Glslang::extension(stage));
    trial.write_scratch(&name, source.as_bytes())?;
    let binary = trial.fresh_scratch("glslang.spv");
    let mut command = Command::new(program);
    command.current_dir(trial.scratch).args(client.arguments()).arg(name).arg("-o").arg(&binary);
    let output = trial.run_tool(&mut command)?;
    let bytes = std::fs::read(binary).ok().filter(|_| output.status.success());
    Ok(bytes.and_then(|bytes| spvhunt_spirv::words_from_bytes(&bytes).ok()).ok_or(output.log))
}

/// `ERROR: FILE:LINE: 'TOKEN' : REASON` without the types in the reason, which vary by case.
fn gist(error: &str) -> String {
    let Some((place, reason)) = error.split_once("' : ") else { return error.to_owned() };
    let reason = reason.trim_start_matches([' ', '\'']);
    let mut parts = reason.split(['\'', ':']).map(str::trim);
    let (reason, detail) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    // Elsewhere the token is a name or an operator that happened to be there.
    let token = place.split_once('\'').map_or("", |(_, token)| token);
    match reason {
        _ if let Some(family) = family(token).filter(|_| reason.starts_with("no matching")) => {
            format!("glslang: {family}: {reason}")
        }
        "undeclared identifier" if token.starts_with("gl_") => {
            format!("glslang: {token}: {reason}")
        }
        _ if reason.starts_with("required extension") => format!("glslang: {reason}: {detail}"),
        _ => format!("glslang: {reason}"),
    }
}

/// The built-in functions that GLSL has for few types, so that a call may fail with sound operands.
fn family(function: &str) -> Option<&'static str> {
    match function {
        "uaddCarry" | "usubBorrow" | "umulExtended" | "imulExtended" => Some("extended arithmetic"),
        _ if function.starts_with("pack") || function.starts_with("unpack") => Some("packing"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_of_one_cause_have_one_gist() {
        let missing = |function| {
            gist(&format!("ERROR: 0:9: '{function}' : required extension not requested: GL_EXT_a"))
        };
        assert_eq!(missing("atomicAdd"), "glslang: required extension not requested: GL_EXT_a");
        assert_eq!(missing("atomicAdd"), missing("atomicXor"));
        let unmatched =
            |function| gist(&format!("ERROR: a.comp:9: '{function}' : no matching function"));
        assert_eq!(unmatched("uaddCarry"), unmatched("imulExtended"));
        assert_ne!(unmatched("uaddCarry"), unmatched("mix"));
    }

    #[cfg(glslang_library)]
    #[test]
    fn the_library_gives_modules_and_errors_with_their_lines() {
        let source = |body| format!("#version 460\n\nlayout(location = 0) out vec4 o;\n{body}\n");
        for (client, minor) in [(Client::OpenGl, 0), (Client::Vulkan11, 3), (Client::Vulkan13, 6)] {
            let compile = |body| ffi::compile(&source(body), Stage::Fragment, client);
            let words = compile("void main() { o = vec4(1); }").unwrap();
            assert_eq!(spvhunt_spirv::decode(&words).unwrap().version(), (1, minor));
            let log = compile("void main() { o = p; }").unwrap_err();
            assert!(log.starts_with("ERROR: 0:4: 'p' : undeclared identifier"), "{log}");
        }
    }
}
