//! The interface oracle: what the rest of a pipeline relies on survives translation.
//!
//! A translator may drop what a shader does not use, so a missing input, binding or member is
//! left to the wrong-result oracle.

use spvhunt_case::reflect::{
    DescriptorKind, Direction, EntryPoint, InterfaceScalar, Interpolation, Reflection,
    ResourceVariable, Type,
};
use spvhunt_case::{ScalarType, Slot, Stage, is_subgroup_operation};
use spvhunt_spirv::spirv::{Dim, ExecutionMode, Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};

/// A varying that moves is lost in one place and new in another, so both have one gist.
const MOVED: &str = "a varying is lost, new or moved";

/// How an interface changed: a gist that is the same for every case, and the particulars.
pub(super) struct Difference {
    pub(super) gist: String,
    pub(super) detail: String,
}

fn differ<T>(gist: impl Into<String>, detail: String) -> Result<T, Difference> {
    Err(Difference { gist: gist.into(), detail })
}

/// One entry point on one side of a translation.
pub(super) struct Side<'r, 'm> {
    pub(super) reflection: &'r Reflection<'m>,
    pub(super) entry: EntryPoint<'m>,
}

/// `written` holds the outputs to which the original gives a value.
pub(super) fn compare(
    original: Side,
    translation: &Reflection,
    written: &BTreeSet<Slot>,
) -> Result<(), Difference> {
    let Some(entry) = translation.entry_point(original.entry.stage, original.entry.name) else {
        return differ("an entry point is lost or renamed", "the translation lacks it".to_owned());
    };
    let translated = Side { reflection: translation, entry };
    compare_varyings(&original, &translated, written)?;
    compare_resources(&original, &translated)
}

/// A driver keeps a promise of reconvergence only if the module asks for it. Without it the
/// reference knows no result, so the wrong-result oracle would not notice.
pub(super) fn compare_reconvergence(
    original: &Reflection,
    translation: &Reflection,
    translated: &Module,
    (stage, name): (Stage, &str),
) -> Result<(), Difference> {
    // From the weakest. The stronger one includes it.
    const MODES: [ExecutionMode; 2] =
        [ExecutionMode::SubgroupUniformControlFlowKHR, ExecutionMode::MaximallyReconvergesKHR];
    let strength = |side: &Reflection| {
        let entry = side.entry_point(stage, name)?;
        MODES.iter().rposition(|&mode| side.execution_mode(&entry, mode).is_some())
    };
    let has = |is_it: fn(Op) -> bool| translated.all_inst_iter().any(|each| is_it(each.op()));
    match strength(original) {
        Some(asked)
            if strength(translation) < Some(asked)
                && has(is_subgroup_operation)
                && has(|op| matches!(op, Op::BranchConditional | Op::Switch)) =>
        {
            let mode = MODES[asked];
            differ(format!("{mode:?} is lost"), format!("the translation lacks the mode {mode:?}"))
        }
        _ => Ok(()),
    }
}

fn compare_varyings(
    original: &Side,
    translated: &Side,
    written: &BTreeSet<Slot>,
) -> Result<(), Difference> {
    let by_slot = |side: &Side| -> BTreeMap<_, InterfaceScalar> {
        let scalars = side.reflection.interface(&side.entry).into_iter();
        scalars.map(|scalar| ((scalar.direction, scalar.slot), scalar)).collect()
    };
    let (before, after) = (by_slot(original), by_slot(translated));
    if let Some(slot) =
        written.iter().find(|&&slot| !after.contains_key(&(Direction::Output, slot)))
    {
        let gist = match slot {
            Slot::BuiltIn { built_in, .. } => format!("the {built_in:?} output is lost"),
            Slot::Location { .. } => MOVED.to_owned(),
        };
        return differ(gist, format!("output {slot} is written, but the translation lacks it"));
    }
    for (key @ (direction, slot), new) in &after {
        // Translators declare built-ins for their own needs, with types of their own choice.
        let Slot::Location { .. } = slot else { continue };
        let name = || format!("{direction:?} {slot}").to_lowercase();
        let Some(old) = before.get(key) else {
            return differ(MOVED, format!("{} is not in the original", name()));
        };
        if shape(old.scalar) != shape(new.scalar) {
            let detail = format!("{} was {} and is {}", name(), old.scalar, new.scalar);
            return differ("a varying changes its type", detail);
        }
        if old.patch != new.patch {
            return differ("Patch changes", format!("{} gains or loses Patch", name()));
        }
        // Interpolation has effect only on a fragment input, and Flat overrides the rest.
        let (was, is) = (old.interpolation, new.interpolation);
        let interpolated =
            original.entry.stage == Stage::Fragment && *direction == Direction::Input;
        let is_read =
            || original.reflection.used_variables(original.entry.function).contains(&old.variable);
        if interpolated && was != is && !(was.flat && is.flat) && is_read() {
            return differ(
                "interpolation changes",
                format!("{} was {} and is {}", name(), describe(was), describe(is)),
            );
        }
    }
    Ok(())
}

fn describe(interpolation: Interpolation) -> String {
    let Interpolation { flat, no_perspective, centroid, sample } = interpolation;
    let all = [
        (flat, "Flat"),
        (no_perspective, "NoPerspective"),
        (centroid, "Centroid"),
        (sample, "Sample"),
    ];
    let names: Vec<_> = all.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| *name).collect();
    if names.is_empty() { "undecorated".to_owned() } else { names.join(" ") }
}

/// Signedness does not matter to an interface.
fn shape(scalar: ScalarType) -> (bool, u32) {
    (matches!(scalar, ScalarType::Float(_)), scalar.bits())
}

fn compare_resources(original: &Side, translated: &Side) -> Result<(), Difference> {
    let before = original.reflection.resources();
    let used = translated.reflection.used_variables(translated.entry.function);
    for new in translated.reflection.resources().iter().filter(|new| used.contains(&new.variable)) {
        let name = format!("set {} binding {}", new.set, new.binding);
        let at_binding = |old: &&ResourceVariable| (old.set, old.binding) == (new.set, new.binding);
        let olds: Vec<_> = before.iter().filter(at_binding).collect();
        if olds.is_empty() {
            return differ("a binding is new or moved", format!("{name} is not in the original"));
        }
        if olds.iter().all(|old| descriptor_type(old.kind) != descriptor_type(new.kind)) {
            let detail = format!("{name} was {:?} and is {:?}", olds[0].kind, new.kind);
            return differ("a descriptor changes its type", detail);
        }
        if let DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer = new.kind {
            let blocks = olds.iter().map(|old| old.element_type);
            compare_offsets(original, blocks, translated, new.element_type, &name)?;
            if let [old] = olds[..] {
                compare_pointees(
                    original,
                    translated,
                    [old.element_type, new.element_type],
                    &name,
                )?;
            }
        }
    }
    for (variable, block) in translated.reflection.push_constants() {
        let blocks = original.reflection.push_constants().into_iter().map(|(_, block)| block);
        if used.contains(&variable) {
            compare_offsets(original, blocks, translated, block, "the push constants")?;
            if let [(_, old)] = original.reflection.push_constants()[..] {
                compare_pointees(original, translated, [old, block], "the push constants")?;
            }
        }
    }
    Ok(())
}

/// A texel buffer has no sampler, whichever way it is declared.
fn descriptor_type(kind: DescriptorKind) -> Discriminant<DescriptorKind> {
    discriminant(&match kind {
        DescriptorKind::CombinedSampler(image) if image.dim == Dim::DimBuffer => {
            DescriptorKind::Image(image)
        }
        other => other,
    })
}

/// What the pointers of two blocks lead to is laid out by the application too.
fn compare_pointees(
    original: &Side,
    translated: &Side,
    blocks: [Word; 2],
    name: &str,
) -> Result<(), Difference> {
    let pointees = |side: &Side, block| -> BTreeMap<usize, Word> {
        let pointers = side.reflection.block_pointers(block, 1).into_iter().flatten();
        let pointee = |(at, pointer)| match side.reflection.type_of(pointer) {
            Type::Pointer(_, pointee) => Some((at, pointee)),
            _ => None,
        };
        pointers.filter_map(pointee).collect()
    };
    let (mut pending, mut seen) = (vec![blocks], BTreeSet::new());
    while let Some([old, new]) = pending.pop() {
        let after = pointees(translated, new);
        for (at, old) in pointees(original, old) {
            if let Some(&new) = after.get(&at).filter(|&&new| seen.insert([old, new])) {
                let name = format!("what a pointer in {name} leads to");
                compare_offsets(original, [old].into_iter(), translated, new, &name)?;
                pending.push([old, new]);
            }
        }
    }
    Ok(())
}

/// Dropping unused members and adding padding are both fine; moving a scalar is not.
fn compare_offsets(
    original: &Side,
    old_blocks: impl Iterator<Item = Word>,
    translated: &Side,
    new_block: Word,
    name: &str,
) -> Result<(), Difference> {
    let offsets = |side: &Side, block| -> Option<BTreeSet<usize>> {
        // Two elements show a runtime array's stride.
        Some(side.reflection.block_scalars(block, 2)?.into_iter().map(|(at, _)| at).collect())
    };
    let Some(after) = offsets(translated, new_block) else { return Ok(()) };
    let mut moved = None;
    for block in old_blocks {
        let Some(before) = offsets(original, block) else { return Ok(()) };
        match before.difference(&after).next().zip(after.difference(&before).next()) {
            Some((&from, &to)) => moved = Some((from, to)),
            None => return Ok(()),
        }
    }
    moved.map_or(Ok(()), |(from, to)| {
        let detail = format!("in {name}, the scalar at byte {from} is gone and one at {to} is new");
        differ("offsets in a block change", detail)
    })
}
