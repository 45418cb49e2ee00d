//! GLSL that a subject wrote, back to SPIR-V through glslang.

use crate::Kind;
use crate::subject::Stop;
use crate::tool::find_program;
use crate::trial::Trial;
use spvhunt_case::Stage;
use std::path::PathBuf;
use std::process::Command;

pub(crate) struct Glslang(PathBuf);

impl Glslang {
    pub(crate) fn find() -> Option<Self> {
        find_program(&["glslang", "glslangValidator"]).map(Self)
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

    /// Compiles one stage with `arguments` such as `-V`. An error in the source is the subject's
    /// invalid output; any other trouble is glslang's, and inconclusive.
    pub(crate) fn compile(
        &self,
        trial: &mut Trial,
        source: &str,
        stage: Stage,
        arguments: &[&str],
    ) -> Result<Vec<u32>, Stop> {
        let name = format!("shader.{}", Self::extension(stage));
        trial.write_scratch(&name, source.as_bytes())?;
        let binary = trial.fresh_scratch("glslang.spv");
        let mut command = Command::new(&self.0);
        command.current_dir(trial.scratch).args(arguments).arg(name).arg("-o").arg(&binary);
        let output = trial.blameless(|trial| trial.run_tool(&mut command))?;
        if let Some(error) = output.log.lines().find(|line| line.starts_with("ERROR: ")) {
            let number = error.split(':').nth(2).and_then(|number| number.parse::<usize>().ok());
            let line = number.and_then(|number| source.lines().nth(number.checked_sub(1)?));
            let message = format!("glslang: {error}\n{}", line.unwrap_or_default().trim());
            return Err(trial.fail_as(Kind::InvalidOutput, &gist(error), message));
        }
        let bytes = std::fs::read(binary).ok().filter(|_| output.status.success());
        let words = bytes.and_then(|bytes| spvhunt_spirv::words_from_bytes(&bytes).ok());
        words.ok_or_else(|| Stop::Inconclusive(format!("glslang failed: {}", output.log.trim())))
    }
}

/// `ERROR: FILE:LINE: 'TOKEN' : REASON` without the types in the reason, which vary by case.
fn gist(error: &str) -> String {
    let Some((place, reason)) = error.split_once("' : ") else { return error.to_owned() };
    let reason = reason.split(['\'', ':']).next().unwrap_or_default().trim();
    let token = place.split_once('\'').map_or("", |(_, token)| token);
    // Elsewhere the token is a name or an operator that happened to be there.
    let names_cause = reason.starts_with("no matching") || reason.starts_with("required extension");
    if names_cause { format!("glslang: {token}: {reason}") } else { format!("glslang: {reason}") }
}
