//! Runs cases through subjects and judges what they do.
//!
//! A [`Checker`] keeps its subject in a worker process, so that a crash or a hang is a verdict. An
//! [`InProcess`] checker is for fuzz targets, which need coverage from their own process.
//!
//! ```
//! use spvhunt_case::Case;
//! use spvhunt_checker::{InProcess, Outcome, Scope, Settings};
//! let mut naga = InProcess::open(Settings::new("naga"))?;
//! let verdict = naga.check(&Case::default(), &Scope::Every)?;
//! assert!(matches!(verdict.outcome, Outcome::InvalidInput(_)));
//! # Ok::<(), spvhunt_checker::SetupError>(())
//! ```

mod cause;
#[cfg(feature = "llvm")]
mod chain;
mod config;
mod crash;
mod explanation;
mod glslang;
mod in_process;
mod oracles;
mod panics;
mod processes;
mod release;
mod scripts;
mod settings;
mod signature;
mod stop;
mod subject;
mod subject_clock;
mod subjects;
mod targets;
mod tool;
mod trial;
mod validator;
mod verdict;
mod worker;

pub use cause::{Evidence, KnownBug, KnownFinding, KnownFindings, Standing};
pub use explanation::{Explanation, LlvmRun, ToolCommand};
pub use in_process::InProcess;
pub use release::{Lag, Release};
pub use scripts::check_scripts;
pub use settings::{Focus, Scope, Settings, SetupError, SubjectInfo};
pub use subjects::{SubjectTraits, WgslSource, compile_wgsl, is_stage_alone, subject_names};
pub use targets::FuzzTarget;
pub use validator::{Refusal, Validator};
pub use verdict::{Failure, Kind, Outcome, Verdict};
pub use worker::{Checker, Searched, WORKER_ARGUMENT, interruption, serve};
