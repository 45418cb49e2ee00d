//! Regions: code with one way in and one way out, from a few instructions to whole constructs.

use super::draft::Draft;
use super::survey::Survey;
use rustc_hash::FxHashSet;
use spvhunt_spirv::dr::{Block, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, branch_targets, merge_instruction, substitute};

/// A construct counts as one step.
const MOST_STEPS: usize = 24;
const MOST_INSTRUCTIONS: usize = 400;

/// Blocks that have been cut out. Control enters the first, and the last has no terminator.
#[derive(Clone)]
pub(super) struct Region {
    pub(super) blocks: Vec<Block>,
    /// The values that the rest of the function uses, with their types.
    pub(super) results: Vec<(Word, Word)>,
}

impl Region {
    pub(super) fn entry(&self) -> Word {
        self.blocks[0].label_id().unwrap_or_default()
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> + Clone {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

/// The next place on the same level of nesting.
fn step(survey: &Survey, at: At) -> Option<At> {
    let flow = survey.definitions.flow(at.function);
    let start = |label| Some(at.in_block(flow.block(label)?, 0));
    match survey.at(at).op() {
        Op::SelectionMerge | Op::LoopMerge | Op::Branch => start(survey.at(at).id_at(0)?),
        _ if at.index + 1 == survey.block(at).instructions.len() => None,
        _ => Some(at.with_index(at.index + 1)),
    }
}

/// The labels of the blocks after the first, if the code from `start` up to `end` is a region.
fn inner_labels(survey: &Survey, start: At, end: At) -> Option<Vec<Word>> {
    let blocks = &survey.module.functions[start.function].blocks;
    let flow = &survey.structure(start.function).flow;
    let is_inner = |block: usize| {
        block != start.block
            && flow.dominates(start.block, block)
            && (block == end.block || !flow.dominates(end.block, block))
    };
    let is_ordered = if end.block == start.block { end > start } else { is_inner(end.block) };
    (is_ordered && survey.definitions.flow(start.function).is_reachable(end.block)).then_some(())?;
    let mut size = 0;
    for (block, code) in blocks.iter().enumerate() {
        let is_member = block == start.block || is_inner(block);
        let named = merge_instruction(code).into_iter().flat_map(Instruction::ids);
        let mut targets = branch_targets(code.instructions.last()?).chain(named);
        // No edge leaves it but at its end, and none enters it but at its start.
        let stays = is_member && block != end.block;
        targets.all(|label| flow.block(label).is_some_and(is_inner) == stays).then_some(())?;
        let first = if block == start.block { start.index } else { 0 };
        let last = if block == end.block { end.index } else { code.instructions.len() };
        for index in (first..last).filter(|_| is_member) {
            size += 1;
            survey.is_movable(start.in_block(block, index)).then_some(())?;
        }
    }
    let inner = (0..blocks.len()).filter(|&block| is_inner(block));
    (size <= MOST_INSTRUCTIONS).then(|| inner.map(|at| survey.label(start.function, at)).collect())
}

impl Draft {
    /// Cuts out a region that starts at `start`, which is then the place of what followed it.
    pub(super) fn cut(&mut self, survey: &Survey, start: At) -> Option<Region> {
        let places = std::iter::successors(step(survey, start), |&at| step(survey, at));
        let places: Vec<_> = places.take(self.random.usize(1..=MOST_STEPS)).collect();
        let ends = places.into_iter().rev().filter(|&end| survey.can_split(end));
        let (end, mut labels) =
            ends.into_iter().find_map(|end| Some((end, inner_labels(survey, start, end)?)))?;
        let after = self.module.split_block(end)?;
        let entry = self.module.split_block(start)?;
        let exit = if labels.is_empty() { entry } else { survey.label(end.function, end.block) };
        labels.extend([entry, after]);

        let function = &mut self.module.functions[start.function];
        let is_cut = |block: &mut Block| block.label_id().is_some_and(|id| labels.contains(&id));
        let mut blocks: Vec<_> = function.blocks.extract_if(.., is_cut).collect();
        blocks.sort_by_key(|block| [after, exit].map(|last| block.label_id() == Some(last)));
        let rest = blocks.pop()?.instructions;
        blocks.last_mut()?.instructions.pop();
        function.blocks[start.block].instructions.splice(start.index.., rest);
        let phis = function.all_inst_iter_mut().filter(|each| each.op() == Op::Phi);
        substitute(phis, after, survey.label(start.function, start.block));

        let used: FxHashSet<_> = function.all_inst_iter().flat_map(Instruction::ids).collect();
        let code = blocks.iter().flat_map(|block| &block.instructions);
        let values = code.filter_map(|each| each.result_id.zip(each.result_type));
        let results = values.filter(|(id, _)| used.contains(id)).collect();
        Some(Region { blocks, results })
    }

    /// Makes the rest of the function use `new` for a region's result.
    pub(super) fn redirect(&mut self, function: usize, old: Word, new: Word) {
        substitute(self.module.functions[function].all_inst_iter_mut(), old, new);
    }
}
