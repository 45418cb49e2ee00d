//! The order in which cases count as smaller. Every step descends in it, so reduction ends.

use spvhunt_case::{Case, Pipeline, Resource};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Decoration;
use spvhunt_spirv::{InstructionExt, Module};

/// The simplest name for an entry point.
pub(crate) const PLAIN_NAME: &str = "main";

/// Compared field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size {
    pub instructions: usize,
    in_functions: usize,
    odd_names: usize,
    row_majors: usize,
    words: usize,
    runs: u64,
    input_items: usize,
    input_complexity: u64,
    bound: u32,
    /// Favours small constants and early values.
    word_sum: u64,
}

impl Size {
    pub(crate) fn of(case: &Case, module: &Module) -> Self {
        let inputs = &case.inputs;
        let resources = inputs.resources.values().filter_map(Resource::bytes);
        let mut input_items = inputs.resources.len() + inputs.specialisation.len();
        let (mut runs, mut input_complexity) = (0, 0);
        for bytes in resources.chain([&inputs.push_constants[..]]) {
            input_items += bytes.len();
            let word =
                |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            input_complexity += bytes.chunks(4).map(word).map(complexity).sum::<u64>();
        }
        for pipeline in &case.pipelines {
            match pipeline {
                Pipeline::Compute { groups, .. } => {
                    runs += groups.iter().map(|&count| u64::from(count)).sum::<u64>();
                }
                Pipeline::Graphics { stages, vertices, attributes } => {
                    runs += stages.len() as u64 + u64::from(*vertices);
                    input_items += attributes.len();
                    input_complexity += attributes.values().copied().map(complexity).sum::<u64>();
                }
            }
        }
        Self {
            instructions: case.instruction_count(),
            in_functions: module.functions.iter().map(|f| f.all_inst_iter().count()).sum(),
            odd_names: module
                .entry_points
                .iter()
                .filter(|e| e.string_at(2) != Some(PLAIN_NAME))
                .count(),
            row_majors: module.annotations.iter().filter(|each| is_row_major(each)).count(),
            words: case.words.len(),
            runs,
            input_items: input_items + case.expectations.len(),
            input_complexity,
            bound: module.bound(),
            word_sum: case.words.iter().skip(5).map(|&word| u64::from(word)).sum(),
        }
    }

    /// Whether there are fewer instructions, or as many but fewer of them in functions.
    pub(crate) fn is_shorter_than(&self, other: &Self) -> bool {
        (self.instructions, self.in_functions) < (other.instructions, other.in_functions)
    }
}

/// Lower for a value with a shorter run of significant bits, and then for a smaller one.
pub(crate) fn complexity(bits: u64) -> u64 {
    let length = bits.checked_ilog2().map_or(0, |highest| highest + 1);
    u64::from(length.saturating_sub(bits.trailing_zeros()) * 64 + length)
}

pub(crate) fn is_row_major(annotation: &Instruction) -> bool {
    annotation.operands.last() == Some(&Decoration::RowMajor.into())
}
