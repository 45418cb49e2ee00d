//! LLVM on its own: our compiler's IR through any `llc`, with both selectors and the machine
//! verifier, and its code in the simulator. A variant is a target, such as `gfx900-O2`, or that and `-global-isel`.

use super::compiler::execution::is_wrong_in_jit;
use super::compiler::miscompilation::{Experiment, GLOBAL_ISEL, LLVM_PROJECT};
use super::compiler::selection::{
    IR_FILE, LLC_NAMES, Prepared, diagnostic_gist, llc_arguments, llvm_ir,
};
use super::compiler::{Build, Target, chosen_gpu, injected_fault, machine};
use super::program::{Program, first_line};
use super::support::unknown_variant;
use crate::config::Config;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, LlvmRun, Settings, SetupError, SubjectInfo, crash};
use regex_lite::Regex;
use spvhunt_case::FeatureSet;
use spvhunt_compiler::{Fault, Gpu};
use std::sync::LazyLock;

struct Llc {
    program: Program,
    version: String,
    gpu: Option<Gpu>,
    fault: Option<Fault>,
    /// The current case's IR, which both selectors take.
    ir: Option<(Target, Result<Prepared, Stop>)>,
}

pub(super) fn open(settings: &Settings, config: &Config) -> Result<Box<dyn Subject>, SetupError> {
    let program = Program::find(settings, config, LLC_NAMES, "Debian: llvm-22")?;
    let about = program.output(&["--version"])?;
    if !about.contains("amdgcn") {
        return Err(SetupError(format!("{} has no AMDGPU target", program.path.display())));
    }
    let version = about.lines().find(|line| line.contains("version")).unwrap_or(first_line(&about));
    let version = version.trim().to_owned();
    let (gpu, fault) = (chosen_gpu(settings)?, injected_fault(settings)?);
    Ok(Box::new(Llc { program, version, gpu, fault, ir: None }))
}

fn variant_names(target: Target) -> [String; 2] {
    [target.to_string(), format!("{target}{GLOBAL_ISEL}")]
}

/// A variant's target, and the arguments of `llc`.
fn parse_variant(variant: &str) -> Option<(Target, Vec<String>)> {
    let plain = variant.strip_suffix(GLOBAL_ISEL);
    let target = Target::parse(plain.unwrap_or(variant))?;
    let mut arguments = llc_arguments(target);
    arguments.extend(plain.map(|_| GLOBAL_ISEL.to_owned()));
    arguments.push("-verify-machineinstrs".to_owned());
    Some((target, arguments))
}

impl Llc {
    /// What goes wrong in our own compiler is no finding for `llc`.
    fn ir(&mut self, target: Target, trial: &mut Trial) -> Result<Prepared, Stop> {
        if let Some((_, known)) = self.ir.as_ref().filter(|(made_for, _)| *made_for == target) {
            return known.clone();
        }
        let build = Build { target, fault: self.fault };
        let ir = match trial.as_oracle(|trial| llvm_ir(trial, build)) {
            Err(Stop::Failed(failure)) => {
                Err(Stop::Inconclusive(format!("our compiler: {}", first_line(&failure.message))))
            }
            // Our back end turns these registers off to avoid a bug, which here is to be found.
            result => result.map(|made| Prepared {
                ir: made.ir.replace("-real-true16", "+real-true16"),
                ..made
            }),
        };
        self.ir = Some((target, ir.clone()));
        ir
    }
}

impl Subject for Llc {
    fn info(&self) -> SubjectInfo {
        SubjectInfo { version: self.version.clone(), features: FeatureSet::ALL }
    }

    fn variants(&self, trial: &Trial) -> Vec<String> {
        Target::draw(trial, self.gpu).with_other_level(self.gpu).flat_map(variant_names).collect()
    }

    fn executes(&self, _: &str) -> bool {
        true
    }

    fn begin_case(&mut self) {
        self.ir = None;
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        let unknown = || unknown_variant(variant);
        let (target, arguments) = parse_variant(variant).ok_or_else(unknown)?;
        let Prepared { ir, linkages } = self.ir(target, trial)?;
        let input = trial.write_scratch(IR_FILE, ir.as_bytes())?;
        let step = if variant.ends_with(GLOBAL_ISEL) { "GlobalISel" } else { "SelectionDAG" };
        trial.step(step);
        let mut command = self.program.command();
        // Looking up the symbols of a crash takes a second, and the dump has most of them anyway.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let object = trial.fresh_scratch("shader.o");
        command.args(arguments).args(["-filetype=obj", "-o"]).arg(&object).arg(&input);
        let output = match trial.run_tool(&mut command) {
            Err(Stop::Failed(failure)) => return Err(one_per_bug(*failure).into()),
            output => output?,
        };
        if output.log.contains("is not a recognized processor") {
            return Err(Stop::Unsupported(target.gpu.to_string()));
        }
        if output.status.success() {
            let (object, build) = (std::fs::read(object)?, Build { target, fault: self.fault });
            return match machine::check(trial, target.gpu, &object, &linkages) {
                Err(Stop::Failed(_)) if trial.as_oracle(|trial| is_wrong_in_jit(trial, build)) => {
                    Err(Stop::Inconclusive("our compiler: its JIT is wrong too".to_owned()))
                }
                checked => checked,
            };
        }
        match output.log.lines().find(|line| line.contains("error: ")) {
            // Only the parser and the IR verifier name the file.
            Some(line) if line.contains(IR_FILE) => {
                let cause = line.rsplit("error: ").next().unwrap_or(line);
                Err(Stop::Unsupported(format!("the IR of LLVM 22 ({cause})")))
            }
            Some(line) => {
                Err(trial.fail_as(Kind::Selection, diagnostic_gist(line), line.to_owned()))
            }
            None => Err(one_per_bug(crash::diagnose(output.status, &output.log, step)).into()),
        }
    }

    /// The pass that a bisection names changes as a case shrinks, so only a report looks for it.
    fn culprit(&mut self, failure: &Failure, _: &mut Trial) -> Option<String> {
        (failure.kind != Kind::WrongResult).then(|| failure.step.clone())
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        let mut explanation = Explanation {
            project: LLVM_PROJECT.to_owned(),
            culprit: Some(failure.step.clone()),
            ..Explanation::default()
        };
        let Some((target, arguments)) = parse_variant(&failure.variant) else { return explanation };
        // The other selector once, and this one for every target.
        let selector = usize::from(failure.variant.ends_with(GLOBAL_ISEL));
        let related = Target::survey().map(|target| variant_names(target)[selector].clone());
        let other = variant_names(target)[1 - selector].clone();
        explanation.related_variants = [other].into_iter().chain(related).collect();
        let Ok(prepared) = self.ir(target, trial) else { return explanation };
        if failure.kind == Kind::WrongResult {
            let experiment =
                Experiment { llc: &self.program, target, arguments, prepared: &prepared };
            experiment.explain(trial, failure, &mut explanation);
        } else {
            let ir = prepared.ir;
            let words = arguments.iter().map(String::as_str).chain(["-filetype=obj", IR_FILE]);
            explanation.commands.push(self.program.tool_command(words));
            explanation.attachments.push((IR_FILE.to_owned(), ir.clone()));
            explanation.llvm = Some(LlvmRun { ir, llc: self.program.path.clone(), arguments });
        }
        explanation
    }
}

/// GlobalISel prints the whole instruction that it failed on. Only its opcode and its intrinsic
/// are the same from one case, and one GPU, to the next.
fn one_per_bug(mut failure: Failure) -> Failure {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r": (?:%:[^=]*= )?(?:\w+ )*?(G_\w+(?: intrinsic\([^)]*\))?).*";
        Regex::new(pattern).expect("the pattern is constant")
    });
    failure.signature = INSTRUCTION.replace(&failure.signature, ": $1").into_owned();
    failure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn global_isel_failures_keep_the_opcode() {
        let signature =
            |text| one_per_bug(Failure::new(Kind::Selection, "", text, String::new())).signature;
        assert_eq!(
            signature("LLVM ERROR: cannot select: %7:sreg_64_xexec(s1) = G_PHI %6:vcc(s1), %bb.2"),
            "selection: LLVM ERROR: cannot select: G_PHI"
        );
        assert_eq!(
            signature(
                "unable to legalize instruction: %3:_(s16) = nnan G_INTRINSIC intrinsic(@llvm.a), %1"
            ),
            "selection: unable to legalize instruction: G_INTRINSIC intrinsic(@llvm.a)"
        );
    }
}
