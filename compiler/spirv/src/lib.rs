//! SPIR-V words to rspirv's module form and back, and the editing of modules.
//!
//! Every valid module decodes and encodes to the same words; anything else is a [`DecodeError`].
//! rspirv's own loader refuses some valid modules and panics on some bad ones, so this crate
//! decodes over rspirv's grammar itself.
//!
//! ```
//! let words = [0x0723_0203, 0x0001_0000, 0, 1, 0, 0x0002_0011, 1];
//! let module = spvhunt_spirv::decode(&words)?;
//! assert_eq!(module.capabilities.len(), 1);
//! assert_eq!(module.encode(), words);
//! # Ok::<(), spvhunt_spirv::DecodeError>(())
//! ```

mod edit;
mod error;
mod flow;
mod instruction;
mod module;
mod operands;
mod sections;
mod words;

pub use edit::{At, Definitions, ids_mut, is_mention, new_block, substitute};
pub use error::{DecodeError, MAX_ID_BOUND, MAX_MODULE_BYTES};
pub use flow::{Flow, branch_targets, merge_instruction};
pub use instruction::{InstructionExt, id_operands, instruction, is_terminator, statement};
pub use module::{Interlude, Module};
pub use rspirv::{dr, grammar, spirv};
pub use sections::decode;
pub use words::{instruction_count, raw_instructions, words_from_bytes, words_to_bytes};
