//! Sorting a stream of instructions into sections, functions and blocks (SPIR-V §2.4).

use crate::instruction::{InstructionExt, is_terminator};
use crate::operands::Decoder;
use crate::words::{HEADER_WORDS, raw_instructions};
use crate::{DecodeError, Interlude, MAX_ID_BOUND, MAX_MODULE_BYTES, Module};
use rspirv::dr::{Block, Function, Instruction, ModuleHeader};
use rspirv::spirv::{MAGIC_NUMBER, Op};

/// Reads a module. Ids lie within the bound and operands fit the grammar; nothing else is checked.
pub fn decode(words: &[u32]) -> Result<Module, DecodeError> {
    let header = header(words)?;
    let mut decoder = Decoder::new(header.bound);
    let mut loader = Loader::default();
    loader.module.header = Some(header);
    let mut word = HEADER_WORDS;
    for raw in raw_instructions(words) {
        decoder
            .decode(raw)
            .and_then(|instruction| loader.place(instruction))
            .map_err(|reason| DecodeError::Malformed { word, reason })?;
        word += raw.len();
    }
    match words.get(word) {
        Some(first) if first >> 16 == 0 => {
            Err(DecodeError::Malformed { word, reason: "an instruction has no words".to_owned() })
        }
        Some(_) => {
            Err(DecodeError::Truncated(format!("it ends in the instruction at word {word}")))
        }
        None if loader.function.is_some() => {
            Err(DecodeError::Truncated("it ends inside a function".to_owned()))
        }
        None => Ok(loader.module),
    }
}

fn header(words: &[u32]) -> Result<ModuleHeader, DecodeError> {
    match *words {
        [] => Err(DecodeError::Empty),
        [magic, ..] if magic != MAGIC_NUMBER => Err(DecodeError::NotSpirv),
        _ if words.len() > MAX_MODULE_BYTES / 4 => Err(DecodeError::TooLarge),
        [_, _, _, bound, _, ..] if bound > MAX_ID_BOUND => Err(DecodeError::BoundTooLarge(bound)),
        [magic_number, version, generator, bound, reserved_word, ..] => {
            Ok(ModuleHeader { magic_number, version, generator, bound, reserved_word })
        }
        _ => Err(DecodeError::Truncated("it ends inside the header".to_owned())),
    }
}

#[derive(Default)]
struct Loader {
    module: Module,
    function: Option<Function>,
    block: Option<Block>,
    /// The interludes from this index on do not know their follower yet.
    unanchored: usize,
}

impl Loader {
    fn place(&mut self, instruction: Instruction) -> Result<(), String> {
        let op = instruction.op();
        let misplaced = |place| Err(format!("Op{op:?} is not allowed {place}"));
        if let Some(block) = &mut self.block {
            if matches!(op, Op::Label | Op::Function | Op::FunctionParameter | Op::FunctionEnd) {
                return misplaced("in a block that has not ended");
            }
            block.instructions.push(instruction);
            if is_terminator(op)
                && let Some(function) = &mut self.function
            {
                function.blocks.extend(self.block.take());
            }
            return Ok(());
        }
        if matches!(op, Op::Function | Op::FunctionParameter | Op::Label) {
            for interlude in &mut self.module.interludes[self.unanchored..] {
                interlude.before = instruction.result_id;
            }
            self.unanchored = self.module.interludes.len();
        }
        let past_globals = self.function.is_some() || !self.module.functions.is_empty();
        match (op, &mut self.function) {
            (Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _)
                if past_globals =>
            {
                self.module.interludes.push(Interlude { before: None, instruction });
            }
            (Op::Function, None) => {
                self.function = Some(Function { def: Some(instruction), ..Function::default() });
            }
            (Op::FunctionParameter, Some(function)) if function.blocks.is_empty() => {
                function.parameters.push(instruction);
            }
            (Op::Label, Some(_)) => {
                self.block = Some(Block { label: Some(instruction), instructions: Vec::new() });
            }
            (Op::FunctionEnd, Some(function)) => {
                function.end = Some(instruction);
                self.module.functions.extend(self.function.take());
            }
            (_, Some(_)) => return misplaced("outside a block"),
            (_, None) if past_globals => return misplaced("after a function"),
            (Op::Label | Op::FunctionParameter | Op::FunctionEnd, None) => {
                return misplaced("outside a function");
            }
            (Op::MemoryModel, None) if self.module.memory_model.is_some() => {
                return misplaced("twice");
            }
            (Op::MemoryModel, None) => self.module.memory_model = Some(instruction),
            (_, None) => self.section(op).push(instruction),
        }
        Ok(())
    }

    fn section(&mut self, op: Op) -> &mut Vec<Instruction> {
        let module = &mut *self.module;
        match op {
            Op::Capability => &mut module.capabilities,
            Op::Extension => &mut module.extensions,
            Op::ExtInstImport => &mut module.ext_inst_imports,
            Op::EntryPoint => &mut module.entry_points,
            Op::ExecutionMode | Op::ExecutionModeId => &mut module.execution_modes,
            Op::String | Op::Source | Op::SourceExtension | Op::SourceContinued => {
                &mut module.debug_string_source
            }
            Op::Name | Op::MemberName => &mut module.debug_names,
            Op::ModuleProcessed => &mut module.debug_module_processed,
            _ if op.is_annotation() => &mut module.annotations,
            _ => &mut module.types_global_values,
        }
    }
}
