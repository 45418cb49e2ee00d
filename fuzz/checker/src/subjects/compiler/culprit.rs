//! Which part of the compiler a wrong result comes from, judged by experiment alone.

use super::execution::{ample_fuel, check, execute};
use super::lowering::{Omit, Run};
use super::miscompilation::Experiment;
use super::selection::{BACKEND_STEP, LLC_NAMES, llc_arguments, llvm_ir};
use super::{Build, Target};
use crate::stop::Stop;
use crate::subjects::program::Program;
use crate::tool::find_program;
use crate::trial::Trial;
use crate::{Explanation, Failure};
use spvhunt_compiler::backend::host::Jit;
use spvhunt_compiler::{Fault, Gpu, Shader, entry_points};

/// A part of the compiler, and the rule at fault where it has rules.
type Culprit = (&'static str, Option<&'static str>);

/// `None` if the case does not fail again.
pub(super) fn find(trial: &mut Trial, build: Build) -> Option<Culprit> {
    let mut shaders = build.lower(trial).ok()?;
    if !fails(trial, build, &shaders) {
        return None;
    }
    // A pass can only bring a back-end bug to light, so the back end is questioned first.
    if miscomputes(trial, build, &shaders) {
        return Some((BACKEND_STEP, None));
    }
    // A difference from a parent that no pass explains may well be the parent's fault.
    let is_own = !trial.tally.differs_from_parent;
    optional_pass(trial, build, &mut shaders).or_else(|| {
        is_own.then_some(())?;
        Some((pass_for_this_gpu(trial, build).unwrap_or("frontend or a required pass"), None))
    })
}

/// For a result that the JIT gets right. It is LLVM's if `llc` alone makes wrong code from the IR.
pub(super) fn in_machine_code(
    explanation: &mut Explanation,
    failure: &Failure,
    trial: &mut Trial,
    build: Build,
) {
    explanation.culprit = Some(Fault::MACHINE_CODE.to_owned());
    if let (Some(path), Ok(prepared)) = (find_program(LLC_NAMES), llvm_ir(trial, build)) {
        let (llc, target) = (&Program::at(path, trial.settings), build.target);
        let experiment =
            Experiment { llc, target, arguments: llc_arguments(target), prepared: &prepared };
        experiment.explain(trial, failure, explanation);
    }
}

fn fails(trial: &mut Trial, build: Build, shaders: &[Shader]) -> bool {
    matches!(check(trial, build, shaders), Err(Stop::Failed(_)))
}

/// Whether some instruction's result is not what the IR defines for its operands.
fn miscomputes(trial: &mut Trial, build: Build, shaders: &[Shader]) -> bool {
    let Ok(fuel) = ample_fuel(trial, shaders) else { return false };
    Jit::compile_audited(shaders, &build.options())
        .is_ok_and(|jit| execute(trial.case, shaders, &jit, fuel).1)
}

/// Takes the optional passes from one entry point after another. When that cures the case, bisects
/// for the run of a pass that brings the failure back.
fn optional_pass(trial: &mut Trial, build: Build, shaders: &mut [Shader]) -> Option<Culprit> {
    for (index, entry) in entry_points(trial.module).iter().enumerate() {
        let mut runs = build.lower_entry(trial, entry, Omit::default()).1;
        runs.retain(|run| run.pass.optional);
        let mut fails_after = |limit: usize, rule| {
            let omit = Omit { passes_after: Some(limit), rule };
            let Ok(shader) = build.lower_entry(trial, entry, omit).0 else { return true };
            shaders[index] = shader;
            fails(trial, build, shaders)
        };
        if !fails_after(0, None) {
            let limits: Vec<_> = (1..runs.len()).collect();
            let harmless = limits.partition_point(|&limit| !fails_after(limit, None));
            let Run { pass, rules, .. } = runs.get(harmless)?;
            // Holding back a rule that only feeds the faulty one also cures it, so the last counts.
            let cures = |rule: &_| !fails_after(harmless + 1, Some((pass.name, *rule)));
            return Some((pass.name, rules.iter().copied().rfind(cures)));
        }
    }
    None
}

/// If the case is right for the default GPU, the one pass that does more work for this one.
fn pass_for_this_gpu(trial: &mut Trial, build: Build) -> Option<&'static str> {
    let [own, usual] = [build.target.gpu, Gpu::default()]
        .map(|gpu| Build { target: Target { gpu, optimise: false }, ..build });
    let shaders = usual.lower(trial).ok()?;
    if fails(trial, usual, &shaders) {
        return None;
    }
    let mut working = |build: Build| -> Vec<_> {
        let entries = entry_points(trial.module);
        let runs =
            entries.iter().flat_map(|entry| build.lower_entry(trial, entry, Omit::default()).1);
        runs.filter(|run| run.progress).map(|run| run.pass.name).collect()
    };
    let common = working(usual);
    working(own).into_iter().find(|pass| !common.contains(pass))
}
