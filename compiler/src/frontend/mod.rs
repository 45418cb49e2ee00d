//! SPIR-V to IR, for one entry point.
//!
//! Any decoded module gives IR or an error. The front end checks only what it needs in order to go
//! on; type errors are left in the IR, where the validator finds them.

mod addresses;
mod arithmetic;
mod body;
mod composites;
mod constants;
mod decorations;
mod entry_point;
mod globals;
mod glsl;
mod images;
mod integers;
mod layout;
mod matrices;
mod memory;
mod packing;
mod reconvergence;
mod scans;
mod subgroups;
mod term;
mod transcendental;
mod translator;
mod types;
mod variables;

pub use entry_point::entry_points;

use crate::edit::{Builder, remove_unused};
use crate::ir::{Function, Mode, Shader, TypeId};
use crate::{Error, Fault, Options};
use globals::Globals;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Word;
use spvhunt_spirv::{InstructionExt, Module};
use std::cell::RefCell;
use translator::Translator;

type Result<T> = std::result::Result<T, Error>;

pub(crate) fn translate(module: &Module, options: &Options) -> Result<Shader> {
    let (entry, mut shader) = entry_point::select(module, options)?;
    shader.gpu = options.gpu;
    let builder = RefCell::new(Builder::new(Default::default(), empty_function()));
    let mut translator = Translator::new(&builder, Globals::new(module, options, shader.stage));
    translator.declare_globals()?;
    shader.modes = translator.execution_modes(entry)?;
    translator.wave = subgroups::Wave::of(module, entry, &shader);

    // Translating a call queues its callee, so unreachable functions are left behind.
    translator.globals.function_id(id_at(entry, 1)?)?;
    while let Some(&source) = translator.globals.queue.get(shader.functions.len()) {
        shader.functions.push(translator.function(source)?);
    }
    translator.initialise_globals(entry, &mut shader.functions[0])?;
    shader.variables = translator.globals.into_variables();
    shader.types = builder.into_inner().types;

    // Every entry point's inputs and outputs have been declared, and most make no sense here.
    remove_unused(&mut shader, |variable| {
        matches!(variable.mode, Mode::Input | Mode::Output) && Fault::KeepDeadIo.is_active()
    });
    Ok(shader)
}

fn empty_function() -> Function {
    Function::new(Vec::new(), TypeId::VOID)
}

fn invalid<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(reason.into()))
}

fn unsupported<T>(feature: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(feature.into()))
}

fn malformed(instruction: &Instruction) -> Error {
    Error::Invalid(format!("Op{} has a missing or unfit operand", instruction.class.opname))
}

fn id_at(instruction: &Instruction, index: usize) -> Result<Word> {
    instruction.id_at(index).ok_or_else(|| malformed(instruction))
}

fn literal_at(instruction: &Instruction, index: usize) -> Result<u32> {
    instruction.literal_at(index).ok_or_else(|| malformed(instruction))
}

/// Names the capability that an instruction needs, or else the instruction.
fn unsupported_instruction<T>(instruction: &Instruction) -> Result<T> {
    let name = instruction.class.opname;
    match instruction.class.capabilities.first() {
        Some(capability) => unsupported(format!("{capability:?} (Op{name})")),
        None => unsupported(format!("Op{name}")),
    }
}

const POINTERS_AS_DATA: &str =
    "pointers as data, without VariablePointers or outside its storage classes";
