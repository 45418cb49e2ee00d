//! Giving a function one return. Its body becomes a loop of one trip, and each return a break.

use super::draft::{BOOL, Draft};
use super::opcodes::is_return;
use super::survey::Survey;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, new_block, statement};
use std::collections::BTreeMap;

/// The new loop could change which invocations run a convergent operation together.
pub(super) fn is_early(survey: &Survey, at: At) -> bool {
    is_return(survey.at(at).op())
        && survey.is_solitary_function(at.function)
        && returns(survey, at.function).count() > 1
}

fn returns(survey: &Survey, function: usize) -> impl Iterator<Item = At> {
    let body = survey.module.body();
    body.filter(move |(at, each)| at.function == function && is_return(each.op())).map(|it| it.0)
}

/// The first place in a block where it may be split.
fn first_split(survey: &Survey, function: usize, block: usize) -> Option<At> {
    let start = At::new(function, block, 0);
    let code = &survey.block(start).instructions;
    let at =
        (0..code.len()).map(|index| start.with_index(index)).find(|&at| survey.can_split(at))?;
    // What comes before it runs even on the way out.
    let is_idle =
        |each| survey.is_debug(each) || matches!(each.op(), Op::Phi | Op::Line | Op::NoLine);
    (block == 0 || code[..at.index].iter().all(is_idle)).then_some(at)
}

pub(super) fn merge(draft: &mut Draft, survey: &Survey, At { function, .. }: At) -> Option<()> {
    let ty = survey.module.functions[function].def.as_ref()?.result_type?;
    let is_void = survey.definition(ty)?.op() == Op::TypeVoid;
    (is_void || survey.fits_a_variable(ty)).then_some(())?;
    let result = (!is_void).then(|| draft.local(function, ty));
    let boolean = draft.ty(BOOL);
    let (has_returned, [header, body, latch, exit]) =
        (draft.local(function, boolean), draft.labels());
    let [no, yes] = [0, 1].map(|bits| draft.constant(BOOL, bits));
    let way_out = |at: At| match survey.loops_around(at).last() {
        Some(inner) => survey.label(function, inner.merge),
        None => exit,
    };

    // After each loop that holds a return, a check passes it on to the next loop out.
    let (mut edges, mut checks): (Vec<(Word, Word)>, _) = (Vec::new(), BTreeMap::new());
    for at in returns(survey, function) {
        // The constructs around a block that nothing names are not known.
        survey.structure(function).flow.is_reachable(at.block).then_some(())?;
        let code = &mut draft.module.block_mut(at).instructions;
        let value = code.pop()?.id_at(0);
        code.extend(result.zip(value).map(|(result, value)| statement(Op::Store, [result, value])));
        code.extend([
            statement(Op::Store, [has_returned, yes]),
            statement(Op::Branch, [way_out(at)]),
        ]);
        edges.push((survey.label(function, at.block), way_out(at)));
        for each in survey.loops_around(at) {
            checks.insert(each.merge, first_split(survey, function, each.merge)?);
        }
    }
    for (from, target) in edges.into_iter().filter(|edge| edge.1 != exit) {
        draft.add_edge(function, from, target)?;
    }
    // From the last block on, so that the positions of the others hold.
    for &at in checks.values().rev() {
        (!survey.is_in_continue(at)).then_some(())?;
        draft.open(at);
        let ([rest], from) = (draft.labels(), draft.label());
        let leaves = draft.emit(Op::Load, BOOL, &[has_returned]);
        draft.statement(Op::BranchConditional, &[leaves, way_out(at), rest]);
        draft.begin(rest);
        draft.close(at);
        if way_out(at) != exit {
            draft.add_edge(function, from, way_out(at))?;
        }
    }

    let start = first_split(survey, function, 0)?;
    draft.open(start);
    draft.statement(Op::Store, &[has_returned, no]);
    draft.statement(Op::Branch, &[header]);
    draft.begin(header);
    draft.loop_merge(exit, latch);
    draft.statement(Op::Branch, &[body]);
    draft.begin(body);
    draft.close(start);

    draft.code = vec![new_block(latch, vec![statement(Op::Branch, [header])])];
    draft.begin(exit);
    match result.map(|result| draft.emit_as(Op::Load, ty, &[result])) {
        Some(value) => draft.statement(Op::ReturnValue, &[value]),
        None => draft.statement(Op::Return, &[]),
    }
    draft.module.functions[function].blocks.append(&mut draft.code);
    draft.keeps_dominance(function).then_some(())
}
