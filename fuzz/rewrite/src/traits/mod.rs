//! A module as lines of text that hold no ids.

mod facts;
mod types;

use crate::original::Original;
use crate::structure::Structure;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{Flow, InstructionExt, Module};
use std::collections::{BTreeMap, BTreeSet};
use types::Names;

/// Lines that say what a module holds: one for each instruction, and a few facts in words.
///
/// An instruction reads `NAME TYPE <- OPERAND, OPERAND @DECORATION #PLACE`, as in
/// `OpIAdd v2u32 <- v2u32:OpLoad, const v2i32:OpConstantNull @NoSignedWrap #code #loop`.
/// `docs/known-bugs.md` has the whole form.
pub fn traits(module: &Module) -> BTreeSet<String> {
    let original = Original::new(module, &BTreeMap::new()).with_constants_through_calls();
    let names = Names::new(&original);
    let describe = |instruction| line(&original, &names, instruction);
    let globals = module.global_inst_iter().filter(|each| !each.op().is_annotation());
    let groups = module.annotations.iter().filter(|each| each.op() == Op::DecorationGroup);
    let mut lines: BTreeSet<_> = globals.chain(groups).map(describe).collect();
    lines.extend(facts::of_module(&original).map(str::to_owned));
    for (index, function) in module.functions.iter().enumerate() {
        let structure = original.structure(index);
        lines.extend(function.def.iter().chain(&function.parameters).map(describe));
        lines.extend(facts::of_function(&original, index).map(str::to_owned));
        for (block, code) in function.blocks.iter().enumerate() {
            let ends_switch = code.label_id().is_some_and(|label| {
                structure.switches.values().any(|switch| switch.merge == label)
            });
            let place = place(structure, original.definitions.flow(index), block, ends_switch);
            lines.extend(code.instructions.iter().map(|each| describe(each) + &place));
        }
    }
    lines
}

fn place(structure: &Structure, flow: &Flow, block: usize, ends_switch: bool) -> String {
    let loops = || structure.loops.iter().copied();
    let depth = loops().filter(|&each| structure.is_in_loop(each, block)).count();
    let tags = [
        (" #code", true),
        (" #loop", depth > 0),
        (" #inner-loop", depth > 1),
        (" #header", loops().any(|each| each.header == block)),
        (" #continue", loops().any(|each| structure.is_in_continue(each, block))),
        (" #after-loop", loops().any(|each| each.merge == block)),
        (" #after-switch", ends_switch),
        (" #unreachable", !flow.is_reachable(block)),
    ];
    tags.into_iter().filter_map(|(tag, holds)| holds.then_some(tag)).collect()
}

fn name(original: &Original, instruction: &Instruction) -> String {
    match original.glsl(instruction) {
        Some(extended) => format!("{extended:?}"),
        None => format!("Op{}", instruction.class.opname),
    }
}

fn line(original: &Original, names: &Names, instruction: &Instruction) -> String {
    let mut line = name(original, instruction);
    let ty = instruction.result_type.or(instruction.result_id);
    if let Some(ty) = ty.and_then(|ty| names.of_type(ty)) {
        line = line + " " + ty;
    }
    let describe = |operand: &Operand| match operand {
        Operand::LiteralBit32(_) | Operand::LiteralBit64(_) => None,
        Operand::LiteralExtInstInteger(_) => None,
        Operand::LiteralString(text) => Some(format!("{text:?}")),
        _ => match operand.id_ref_any() {
            Some(id) => value(original, names, id),
            None => Some(types::word(operand)),
        },
    };
    let operands: Vec<_> = instruction.operands.iter().filter_map(describe).collect();
    if !operands.is_empty() {
        line = line + " <- " + &operands.join(", ");
    }
    line + &instruction.result_id.map(|id| names.decorations(id)).unwrap_or_default()
}

/// A type, or a value's type and what defines it. Labels and functions are left out.
fn value(original: &Original, names: &Names, id: Word) -> Option<String> {
    let definition = original.definition(id)?;
    let Some(ty) = definition.result_type else { return names.of_type(id).map(str::to_owned) };
    let constant = if original.is_constant(id) { "const " } else { "" };
    Some(format!("{constant}{}:{}", names.of_type(ty)?, name(original, definition)))
}
