//! `spvhunt compile`.

use crate::inputs::{Loader, ensure_distinct};
use crate::options::{ValidatorArgs, fault, seconds};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use spvhunt_case::write_atomically;
use spvhunt_compiler::{Error, Fault, Gpu, Observer, Options, PassRun, Shader, Stage, lower};
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Compile one entry point with spvhunt's own compiler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt compile shader.spv --gpu gfx1100
  spvhunt compile pipeline.spvasm --stage fragment --emit obj -o fragment.o

Exit status: 0 done; 1 an unsupported feature, or a bug in the compiler; 2 bad usage or bad input.
A fatal error in LLVM aborts the program.")]
pub(crate) struct Compile {
    /// A .spv, .spvasm or .amber file, or GLSL, HLSL or WGSL
    file: PathBuf,
    /// The entry point's name, if the module has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The entry point's stage: vertex, tessellation-control, tessellation-evaluation, geometry,
    /// fragment or compute, or vert, tesc, tese, geom, frag or comp
    #[arg(long, value_parser = stage)]
    stage: Option<Stage>,
    /// The stage after it, which decides where its outputs go [default: the rasteriser]
    #[arg(long, value_name = "STAGE", value_parser = stage)]
    #[cfg_attr(not(feature = "llvm"), allow(dead_code))]
    next_stage: Option<Stage>,
    /// Any from gfx600 to gfx1201, by LLVM's name
    #[arg(long, default_value_t)]
    gpu: Gpu,
    /// What to write [default: obj if OUT ends in .o, else asm]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// Where to write it [default: standard output]
    #[arg(short, long = "out", alias = "output", value_name = "OUT")]
    output: Option<PathBuf>,
    /// The optimisation level, of our passes and of LLVM
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = ["0", "2"])]
    level: String,
    /// Put a bug into the compiler; `spvhunt faults` lists them
    #[arg(long, value_name = "FAULT", value_parser = fault)]
    inject: Option<Fault>,
    /// Print the IR to standard error after each pass
    #[arg(long)]
    print_after_all: bool,
    /// The limit on spirv-val [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    validator: ValidatorArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// Our own IR, after all passes
    Ir,
    /// LLVM IR, as code generation receives it
    Llvm,
    /// AMDGPU assembly
    Asm,
    /// An ELF object
    Obj,
}

fn stage(name: &str) -> Result<Stage> {
    let names =
        "vertex, tessellation-control, tessellation-evaluation, geometry, fragment, compute";
    name.to_lowercase().replace('_', "-").parse().map_err(|_| anyhow!("expected one of {names}"))
}

struct Printer;

impl Observer for Printer {
    fn after_pass(&mut self, pass: PassRun, progress: bool, shader: &Shader) {
        let text = match progress {
            true => format!("; after {}\n{shader}\n", pass.name),
            false => format!("; after {}: no change\n", pass.name),
        };
        // A reader that has seen enough must not end the compilation.
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

impl Compile {
    pub(super) fn run(self) -> Result<ExitCode> {
        let names_object =
            self.output.as_ref().and_then(|path| path.extension()).is_some_and(|e| e == "o");
        let emit = self.emit.unwrap_or(if names_object { Emit::Obj } else { Emit::Asm });
        self.check_output(emit)?;
        let case = Loader::start(&self.validator, self.timeout)?.load(&self.file)??;
        let file = self.file.display();
        let module = case.module().with_context(|| file.to_string())?;
        let mut options = Options::default();
        (options.entry, options.stage) = (self.entry.clone(), self.stage);
        (options.gpu, options.optimise, options.fault) = (self.gpu, self.level != "0", self.inject);
        options.specialisation = case.inputs.specialisation;
        let observer: &mut dyn Observer = if self.print_after_all { &mut Printer } else { &mut () };
        let shader = match lower(&module, &options, observer) {
            Ok(shader) => shader,
            Err(error @ (Error::Invalid(_) | Error::EntryPoint(_))) => bail!("{file}: {error}"),
            Err(Error::Validation(failure)) => {
                return Ok(self.refuse(&format_args!("{failure}\n{}", failure.listing)));
            }
            Err(error) => return Ok(self.refuse(&error)),
        };
        let bytes = match emit {
            Emit::Ir => shader.to_string().into_bytes(),
            #[cfg(feature = "llvm")]
            _ => match generate(&shader, self.next_stage, &options, emit) {
                Ok(bytes) => bytes,
                Err(error) => return Ok(self.refuse(&error)),
            },
            #[cfg(not(feature = "llvm"))]
            _ => bail!("this spvhunt was built without LLVM, so it has only --emit ir"),
        };
        match self.destination() {
            Some(path) => write_atomically(path, bytes)?,
            None => std::io::stdout().write_all(&bytes)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn destination(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }

    fn check_output(&self, emit: Emit) -> Result<()> {
        let Some(path) = self.destination() else {
            let is_unreadable = emit == Emit::Obj && std::io::stdout().is_terminal();
            ensure!(!is_unreadable, "an object is not text; name a file with -o");
            return Ok(());
        };
        ensure_distinct(&self.file, path)
    }

    /// The module is valid, and the compiler cannot compile it.
    fn refuse(&self, reason: &dyn std::fmt::Display) -> ExitCode {
        eprintln!("spvhunt: {}: {reason}", self.file.display());
        ExitCode::FAILURE
    }
}

#[cfg(feature = "llvm")]
fn generate(
    shader: &Shader,
    next: Option<Stage>,
    options: &Options,
    emit: Emit,
) -> Result<Vec<u8>, spvhunt_compiler::backend::BackendError> {
    use spvhunt_compiler::backend::{AmdgpuModule, Llvm};
    let llvm = Llvm::default();
    let mut module = AmdgpuModule::new(&llvm, options);
    module.add(shader, next)?;
    if module.skips_optimisation() {
        eprintln!("spvhunt: the shader is too large for LLVM's optimiser, so LLVM runs at -O0");
    }
    module.prepare()?;
    match emit {
        Emit::Obj => module.object(),
        Emit::Asm => module.assembly().map(String::into_bytes),
        Emit::Llvm | Emit::Ir => Ok(module.text().into_bytes()),
    }
}
