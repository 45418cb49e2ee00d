//! Our own compiler: its validator, LLVM's verifier, and the results of its JIT and its GPU code.
//!
//! | Variant | What runs after the front end, the passes and the validator |
//! |---|---|
//! | `jit-gfx1030-O0` | The host JIT, against the reference |
//! | `gfx900-O2` | AMDGPU code generation, and the simulator against the reference |
//! | `ir-gfx900-O2` | Nothing. A build without LLVM has only these. |

#[cfg(feature = "llvm")]
mod bindings;
#[cfg(feature = "llvm")]
mod culprit;
#[cfg(feature = "llvm")]
pub(super) mod execution;
mod lowering;
#[cfg(feature = "llvm")]
pub(super) mod machine;
#[cfg(feature = "llvm")]
pub(super) mod miscompilation;
#[cfg(feature = "llvm")]
pub(super) mod selection;
mod target;

pub(super) use lowering::{Build, injected_fault};
pub(super) use target::{Target, chosen_gpu};

use super::support::unknown_variant;
use crate::config::Config;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, Settings, SetupError, SubjectInfo, ToolCommand};
use spvhunt_case::FeatureSet;
use spvhunt_compiler::{Error, Fault, Gpu, Shader, entry_points};
use std::rc::Rc;

const HAS_LLVM: bool = cfg!(feature = "llvm");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Oracle {
    Validator,
    Execution,
    Selection,
}

const PREFIXES: [(Oracle, &str); 3] =
    [(Oracle::Validator, "ir-"), (Oracle::Execution, "jit-"), (Oracle::Selection, "")];

fn variant_name(oracle: Oracle, target: Target) -> String {
    let prefix = PREFIXES.iter().find(|row| row.0 == oracle).map_or("", |row| row.1);
    format!("{prefix}{target}")
}

fn parse_variant(name: &str) -> Option<(Oracle, Target)> {
    PREFIXES
        .iter()
        .find_map(|&(oracle, prefix)| Some((oracle, Target::parse(name.strip_prefix(prefix)?)?)))
}

type Lowered = Result<Rc<[Shader]>, Stop>;

struct Compiler {
    gpu: Option<Gpu>,
    fault: Option<Fault>,
    /// The current case, for each target so far.
    lowered: Vec<(Target, Lowered)>,
}

pub(super) fn open(settings: &Settings, _: &Config) -> Result<Box<dyn Subject>, SetupError> {
    let (gpu, fault) = (chosen_gpu(settings)?, injected_fault(settings)?);
    Ok(Box::new(Compiler { gpu, fault, lowered: Vec::new() }))
}

impl Compiler {
    fn lowered(&mut self, build: Build, trial: &mut Trial) -> Lowered {
        if let Some((_, known)) = self.lowered.iter().find(|(target, _)| *target == build.target) {
            return known.clone();
        }
        let lowered = build.lower(trial).map(Rc::from);
        self.lowered.push((build.target, lowered.clone()));
        lowered
    }
}

impl Subject for Compiler {
    fn info(&self) -> SubjectInfo {
        #[cfg(feature = "llvm")]
        let llvm = format!("with LLVM {}", spvhunt_compiler::backend::llvm_version());
        #[cfg(not(feature = "llvm"))]
        let llvm = "without LLVM, so only its validator is checked";
        let version = format!("spvhunt {} {llvm}", env!("CARGO_PKG_VERSION"));
        SubjectInfo { version, features: FeatureSet::ALL }
    }

    fn variants(&self, trial: &Trial) -> Vec<String> {
        let drawn = Target::draw(trial, self.gpu);
        // One run is for a GPU with every type, so that no lowering can hide an operation.
        let plain = Target { gpu: self.gpu.unwrap_or_default(), optimise: false };
        let quick = if HAS_LLVM { Oracle::Execution } else { Oracle::Validator };
        let targets = [plain, Target { optimise: true, ..drawn }];
        let for_gpu = drawn.with_other_level(self.gpu).filter(|_| HAS_LLVM);
        let selection = for_gpu.map(|target| variant_name(Oracle::Selection, target));
        targets.into_iter().map(|target| variant_name(quick, target)).chain(selection).collect()
    }

    fn is_slow(&self, variant: &str, _: &mut Trial) -> bool {
        matches!(parse_variant(variant), Some((Oracle::Selection, _)))
    }

    fn executes(&self, variant: &str) -> bool {
        parse_variant(variant).is_some_and(|(oracle, _)| oracle != Oracle::Validator)
    }

    fn begin_case(&mut self) {
        self.lowered.clear();
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        let (oracle, target) = parse_variant(variant).ok_or_else(|| unknown_variant(variant))?;
        let build = Build { target, fault: self.fault };
        match (oracle, self.lowered(build, trial)?) {
            (Oracle::Validator, _) if trial.case.expectations.is_empty() => Ok(()),
            #[cfg(feature = "llvm")]
            (Oracle::Execution, shaders) => execution::check(trial, build, &shaders),
            #[cfg(feature = "llvm")]
            (Oracle::Selection, shaders) => selection::check(trial, build, &shaders),
            _ if HAS_LLVM => Err(Stop::Unsupported("expectations without execution".to_owned())),
            _ => {
                Err(Stop::Unsupported("code generation and execution, which need LLVM".to_owned()))
            }
        }
    }

    /// As for `llc`, only a report looks for the pass of LLVM that makes machine code wrong.
    #[cfg(feature = "llvm")]
    fn culprit(&mut self, failure: &Failure, trial: &mut Trial) -> Option<String> {
        (!failure.is_simulated()).then(|| self.explain(failure, trial).culprit)?
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        let mut explanation = Explanation { project: "spvhunt".to_owned(), ..Default::default() };
        let Some((oracle, target)) = parse_variant(&failure.variant) else { return explanation };
        let build = Build { target, fault: self.fault };
        explanation.culprit = Some(failure.step.clone());
        explanation.related_variants = Target::survey().map(|t| variant_name(oracle, t)).collect();
        let shows_in_ir =
            !HAS_LLVM || (oracle, failure.kind) == (Oracle::Execution, Kind::WrongResult);
        explanation.commands = compile_commands(trial, build, shows_in_ir);
        if failure.kind == Kind::Validator {
            explanation.attachments.extend(listing(trial, build));
        }
        #[cfg(feature = "llvm")]
        if failure.is_simulated() && !execution::is_wrong_in_jit(trial, build) {
            culprit::in_machine_code(&mut explanation, failure, trial, build);
        } else if failure.kind == Kind::WrongResult {
            let culprit = culprit::find(trial, build);
            explanation.culprit = culprit.map(|(place, _)| place.to_owned());
            explanation.rule = culprit.and_then(|(_, rule)| rule).map(str::to_owned);
        } else {
            selection::explain(&mut explanation, failure, trial, build);
        }
        explanation
    }
}

/// The IR with the validator's errors beside its lines.
fn listing(trial: &mut Trial, build: Build) -> Option<(String, String)> {
    entry_points(trial.module).iter().find_map(|entry| {
        match build.lower_entry(trial, entry, lowering::Omit::default()).0 {
            Err(Error::Validation(failure)) => Some(("invalid.ir".to_owned(), failure.listing)),
            _ => None,
        }
    })
}

fn compile_commands(trial: &Trial, build: Build, shows_in_ir: bool) -> Vec<ToolCommand> {
    let emit = if shows_in_ir { "--emit=ir" } else { "--emit=asm" };
    let command = |entry: spvhunt_compiler::EntryPoint| {
        let mut command = ToolCommand::new(["spvhunt", "compile", "reduced.spv", emit]);
        let words = &mut command.words;
        words.extend([format!("--entry={}", entry.name), format!("--stage={}", entry.stage?)]);
        words.extend([format!("--gpu={}", build.target.gpu), build.target.level().to_owned()]);
        words.extend(build.fault.map(|fault| format!("--inject={fault}")));
        Some(command)
    };
    entry_points(trial.module).into_iter().filter_map(command).collect()
}
