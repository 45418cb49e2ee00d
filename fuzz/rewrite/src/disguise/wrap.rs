//! Putting a region under control flow that runs it exactly once.

use super::draft::{BOOL, Draft, WORD};
use super::survey::Survey;
use rustc_hash::FxHashMap;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, id_operands};

/// `choose` ends the header, given the region's label, a dead block's and that of their merge.
fn beside_dead_block(
    draft: &mut Draft,
    survey: &Survey,
    at: At,
    choose: impl FnOnce(&mut Draft, [Word; 3]),
) -> Option<()> {
    let region = draft.cut(survey, at)?;
    draft.open(at);
    let [dead, merge] = draft.labels();
    choose(draft, [region.entry(), dead, merge]);
    draft.code.extend(region.blocks);
    let exit = draft.label();
    draft.statement(Op::Branch, &[merge]);
    draft.begin(dead);
    draft.statement(Op::Branch, &[merge]);
    draft.begin(merge);
    for (result, ty) in region.results {
        let zero = draft.zero(ty)?;
        let phi = draft.emit_as(Op::Phi, ty, &[result, exit, zero, dead]);
        draft.redirect(at.function, result, phi);
    }
    draft.dead.push(dead);
    draft.close(at);
    Some(())
}

pub(super) fn in_selection(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    beside_dead_block(draft, survey, at, |draft, [live, dead, merge]| {
        draft.opaque_branch(live, dead, Some(merge));
    })
}

/// The selector is a constant half of the time.
pub(super) fn in_switch(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    beside_dead_block(draft, survey, at, |draft, [live, dead, merge]| {
        let value = draft.random.u32(..4);
        let selector = if draft.random.bool() { draft.opaque(value) } else { draft.word(value) };
        draft.selection_merge(merge);
        match draft.random.bool() {
            true => draft.end_with_switch(selector, dead, &[(value, live)]),
            false => draft.end_with_switch(selector, live, &[(value + 1, dead)]),
        }
    })
}

/// A counted loop of one trip. It leaves from the region itself, whose results thus stay at hand.
pub(super) fn in_loop(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let region = draft.cut(survey, at)?;
    draft.open(at);
    let [zero, one] = [0, 1].map(|value| draft.word(value));
    let trips = if draft.random.bool() { draft.opaque(1) } else { one };
    let ([header, latch, merge], before) = (draft.labels(), draft.label());
    draft.statement(Op::Branch, &[header]);
    draft.begin(header);
    let count = draft.emit(Op::Phi, WORD, &[zero, before]);
    draft.loop_merge(merge, latch);
    draft.statement(Op::Branch, &[region.entry()]);
    draft.code.extend(region.blocks);
    let repeats = draft.emit(Op::IAdd, WORD, &[count, one]);
    let repeats = draft.emit(Op::ULessThan, BOOL, &[repeats, trips]);
    draft.statement(Op::BranchConditional, &[repeats, latch, merge]);
    draft.begin(latch);
    let next = draft.emit(Op::IAdd, WORD, &[count, one]);
    draft.statement(Op::Branch, &[header]);
    draft.code[1].instructions[0].operands.extend(id_operands([next, latch]));
    draft.begin(merge);
    draft.close(at);
    Some(())
}

/// Each arm of a branch gets a copy of the region.
pub(super) fn duplicate(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let region = draft.cut(survey, at)?;
    let (mut copy, mut renamed) = (region.clone(), FxHashMap::default());
    draft.renew(&mut copy.blocks, &mut renamed);
    draft.open(at);
    let ([merge], mut entries) = (draft.labels(), [region.entry(), copy.entry()]);
    draft.random.shuffle(&mut entries);
    draft.opaque_branch(entries[0], entries[1], Some(merge));
    let exits = [region.blocks, copy.blocks].map(|blocks| {
        draft.code.extend(blocks);
        draft.statement(Op::Branch, &[merge]);
        draft.label()
    });
    draft.begin(merge);
    for (result, ty) in region.results {
        survey.fits_a_variable(ty).then_some(())?;
        let phi = draft.emit_as(Op::Phi, ty, &[result, exits[0], renamed[&result], exits[1]]);
        draft.redirect(at.function, result, phi);
    }
    draft.dead.push(entries[1]);
    draft.close(at);
    Some(())
}
