//! A draw as a dispatch, which is the easiest thing to run on a device.

use super::shortcuts::{expose, sample_lanes, shape_of};
use super::stage::restage;
use super::{Edit, FEW_INSTRUCTIONS, edit, isolate};
use crate::base::Base;
use crate::draft::{Draft, Interface};
use crate::effort::Effort;
use spvhunt_case::Stage;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Op, StorageClass};

/// For each entry point: the whole of it, then each value that it outputs; then single operations.
pub(super) fn from_draw(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    if Effort::of(&base.case, false) != Effort::Draw || base.size.instructions > FEW_INSTRUCTIONS {
        return edits;
    }
    let outputs = base.body().filter(|(_, each)| {
        each.op() == Op::Store && class_of(base, each.id_at(0)) == Some(StorageClass::Output)
    });
    let outputs = Vec::from_iter(outputs.filter_map(|(at, store)| Some((at, store.id_at(1)?))));
    for entry in 0..base.module.entry_points.len() {
        let stores: Vec<_> = outputs.iter().map(|output| output.0).collect();
        edits.push(edit(move |draft| {
            keep_alone(draft, entry);
            stores.iter().for_each(|&at| draft.remove(at));
            restage(draft, Stage::Compute)?;
            read_inputs_from_buffers(draft)
        }));
        for &(_, value) in &outputs {
            let Some((at, shape)) = base.position(value).zip(shape_of(base, value)) else {
                continue;
            };
            edits.push(edit(move |draft| {
                keep_alone(draft, entry);
                expose(draft, Stage::Compute, at, shape)?;
                read_inputs_from_buffers(draft)
            }));
        }
    }
    edits.extend(isolate::in_stages(base, &[1, 2, 4].map(|depth| (Stage::Compute, depth))));
    edits
}

fn class_of(base: &Base, pointer: Option<u32>) -> Option<StorageClass> {
    Some(base.target(pointer?)?.0)
}

fn keep_alone(draft: &mut Draft, entry: usize) {
    let mut kept = draft.module.entry_points.swap_remove(entry);
    kept.operands.truncate(3);
    draft.module.execution_modes.retain(|mode| mode.id_at(0) == kept.id_at(1));
    draft.module.entry_points = vec![kept];
    draft.needs_relisting = true;
}

fn read_inputs_from_buffers(draft: &mut Draft) -> Option<()> {
    let (base, reflection) = (draft.base, draft.base.reflection());
    let loads = base.body().filter(|(_, each)| {
        each.op() == Op::Load && class_of(base, each.id_at(0)) == Some(StorageClass::Input)
    });
    for (nth, (at, load)) in loads.enumerate() {
        let id = load.result_id?;
        let Some(shape) = shape_of(base, id) else { continue };
        let lanes =
            base.likely_lanes(&reflection, id).unwrap_or_else(|| sample_lanes(shape, 0, nth));
        let (mut code, stage) = (Vec::new(), Stage::Compute);
        let mut interface = Interface { stage, next_input: 0, next_output: 0 };
        let new = draft.read_new_input(&mut code, &mut interface, shape, &lanes);
        code.into_iter().for_each(|each| draft.insert_before(at, each));
        draft.replace(id, new);
    }
    Some(())
}
