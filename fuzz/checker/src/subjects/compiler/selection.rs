//! LLVM's verifier, AMDGPU code generation, and the code's results.

use super::bindings::find_shader;
use super::{Build, Target, lowering, machine};
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::tool::find_program;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, LlvmRun, ToolCommand};
use spvhunt_case::Pipeline;
use spvhunt_compiler::backend::{AmdgpuModule, BackendError, Linkage, Llvm, TRIPLE};
use spvhunt_compiler::{Shader, Stage};

pub(super) const BACKEND_STEP: &str = "backend";
const PASSES_STEP: &str = "LLVM's verifier and IR passes";
const CODE_GENERATION_STEP: &str = "LLVM's code generation";

pub(crate) const IR_FILE: &str = "shader.ll";
pub(crate) const LLC_NAMES: &[&str] = &["llc-22", "llc"];

pub(super) fn check(trial: &mut Trial, build: Build, shaders: &[Shader]) -> Result<(), Stop> {
    let llvm = Llvm::default();
    let module = prepared(&llvm, trial, build, shaders)?;
    let linkages = module.linkages().to_vec();
    trial.step(CODE_GENERATION_STEP);
    let object = in_subject(|| module.object()).map_err(|error| stop(trial, error))?;
    machine::check(trial, build.target.gpu, &object, &linkages)
}

/// All entry points go into one module, which costs LLVM less than one each.
fn translated<'c>(
    llvm: &'c Llvm,
    trial: &mut Trial,
    build: Build,
    shaders: &[Shader],
) -> Result<AmdgpuModule<'c>, Stop> {
    trial.step(BACKEND_STEP);
    let mut module = AmdgpuModule::new(llvm, &build.options());
    for (index, shader) in shaders.iter().enumerate() {
        let next = next_stage(trial, shaders, index);
        in_subject(|| module.add(shader, next)).map_err(|error| stop(trial, error))?;
    }
    Ok(module)
}

fn prepared<'c>(
    llvm: &'c Llvm,
    trial: &mut Trial,
    build: Build,
    shaders: &[Shader],
) -> Result<AmdgpuModule<'c>, Stop> {
    let mut module = translated(llvm, trial, build, shaders)?;
    trial.step(PASSES_STEP);
    in_subject(|| module.prepare()).map_err(|error| stop(trial, error))?;
    Ok(module)
}

/// A case as LLVM IR that is ready for `llc`, with what it takes to run the code.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub(crate) ir: String,
    pub(crate) linkages: Vec<Linkage>,
}

pub(crate) fn llvm_ir(trial: &mut Trial, build: Build) -> Result<Prepared, Stop> {
    let (shaders, llvm) = (build.lower(trial)?, Llvm::default());
    let module = prepared(&llvm, trial, build, &shaders)?;
    if module.skips_optimisation() {
        return Err(Stop::Unsupported(
            "a shader too large for LLVM to optimise in time".to_owned(),
        ));
    }
    Ok(Prepared { ir: module.text(), linkages: module.linkages().to_vec() })
}

/// The stage after this shader in the first pipeline that has one.
fn next_stage(trial: &Trial, shaders: &[Shader], index: usize) -> Option<Stage> {
    trial.case.pipelines.iter().map(Pipeline::entries).find_map(|entries| {
        let order: Vec<_> = entries.into_iter().filter_map(|e| find_shader(shaders, e)).collect();
        order.windows(2).find(|pair| pair[0] == index).map(|pair| shaders[pair[1]].stage())
    })
}

pub(super) fn stop(trial: &Trial, error: BackendError) -> Stop {
    match error {
        BackendError::Refused(error) => lowering::stop(trial, error),
        BackendError::Verifier(_) => trial.fail(Kind::Validator, error.to_string()),
        BackendError::NoInstruction(name) => Stop::Unsupported(name),
        _ => trial.fail_as(Kind::Selection, diagnostic_gist(&error.to_string()), error.to_string()),
    }
}

/// LLVM puts the function's name and type before what went wrong.
pub(crate) fn diagnostic_gist(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    let after_function =
        line.split_once("in function ").and_then(|(_, rest)| rest.split_once("): "));
    after_function.map_or(line, |(_, gist)| gist)
}

pub(crate) fn llc_arguments(target: Target) -> Vec<String> {
    vec![format!("-mtriple={TRIPLE}"), format!("-mcpu={}", target.gpu), target.level().to_owned()]
}

/// Adds the LLVM IR for a failure after our passes. It stops short of the step that failed.
pub(super) fn explain(
    explanation: &mut Explanation,
    failure: &Failure,
    trial: &mut Trial,
    build: Build,
) {
    let ir = match failure.step.as_str() {
        CODE_GENERATION_STEP => llvm_ir(trial, build).map(|prepared| prepared.ir),
        PASSES_STEP => build
            .lower(trial)
            .and_then(|shaders| Ok(translated(&Llvm::default(), trial, build, &shaders)?.text())),
        _ => return,
    };
    explanation.culprit = Some(BACKEND_STEP.to_owned());
    let Ok(ir) = ir else { return };
    explanation.attachments.push((IR_FILE.to_owned(), ir.clone()));
    if failure.step == CODE_GENERATION_STEP {
        let mut arguments = llc_arguments(build.target);
        arguments.push("-filetype=obj".to_owned());
        let llc = find_program(LLC_NAMES);
        let name = llc.as_ref().and_then(|path| path.file_name()?.to_str()).unwrap_or("llc");
        let words = [name].into_iter().chain(arguments.iter().map(String::as_str)).chain([IR_FILE]);
        explanation.commands.push(ToolCommand::new(words));
        explanation.llvm = llc.map(|llc| LlvmRun { ir, llc, arguments });
    }
}
