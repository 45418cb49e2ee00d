//! Why an output should have its value, in words for a bug report.

use crate::machine::name;
use crate::memory::{self, PUSH_CONSTANTS};
use crate::program::Flags;
use crate::trace::{Event, Source, Trace, Use};
use crate::value::{Space, Value};
use crate::{Allowed, Conditions, pipeline, rules};
use spvhunt_case::{Case, Place, Rasteriser, ScalarType};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fmt::Write;

const MAX_INPUTS: usize = 12;
const MAX_LANES: usize = 16;

/// Runs the case again to say what an output should be, which instruction made it from which
/// operands, the rule of Vulkan that bounds it, and which inputs it depends on. Slow.
///
/// `None` if the case has no prediction or nothing is written to `place`.
pub fn explain(
    case: &Case,
    module: &Module,
    rasteriser: Rasteriser,
    place: Place,
) -> Option<String> {
    explain_under(case, module, rasteriser.into(), place)
}

/// As [`explain`], for any conditions.
pub fn explain_under(
    case: &Case,
    module: &Module,
    conditions: Conditions,
    place: Place,
) -> Option<String> {
    let (prediction, trace) =
        pipeline::run(case, module, conditions, Some(&Trace::default())).ok()?;
    let (scalar, value, allowed) = prediction.find(place)?;
    let mut text = format!("The {scalar} in {place} should be {allowed}.\n");
    let trace = trace.filter(Trace::is_complete);
    let store = trace.as_ref().and_then(|trace| last_store(case, trace, place));
    if let Some((trace, store)) = trace.zip(store) {
        describe(&trace.events[producer(&trace.events, store, value)], &mut text).ok()?;
        list_inputs(case, &trace.events, store, &mut text).ok()?;
    }
    Some(text)
}

/// The instruction that last wrote an output, then those that its value comes from, nearest first.
/// Slow. It is empty if the case has no prediction or nothing is written to `place`.
pub fn sources(case: &Case, module: &Module, place: Place) -> Vec<Instruction> {
    let run = pipeline::run(case, module, Rasteriser::Chained.into(), Some(&Trace::default()));
    let Some(trace) = run.ok().and_then(|run| run.1).filter(Trace::is_complete) else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let events =
        last_store(case, &trace, place).into_iter().flat_map(|at| ancestry(&trace.events, at));
    events.map(|event| &event.instruction).filter(|&each| seen.insert(each)).cloned().collect()
}

fn last_store(case: &Case, trace: &Trace, place: Place) -> Option<usize> {
    match place {
        Place::Output { .. } => trace.outputs.get(&place).copied(),
        Place::Memory { descriptor, offset } => trace
            .last_store(Space::Bytes(memory::region_of(&case.inputs, descriptor)?), offset as u32),
    }
}

/// An event and all that its data depends on, nearest first.
fn ancestry(events: &[Event], last: usize) -> impl Iterator<Item = &Event> {
    let (mut pending, mut visited) = (VecDeque::from([last]), BTreeSet::new());
    std::iter::from_fn(move || {
        let event = std::iter::from_fn(|| pending.pop_front())
            .find_map(|at| events.get(at).filter(|_| visited.insert(at)))?;
        pending.extend(event.operands.iter().filter_map(|used| used.event));
        pending.extend(event.reads.iter().filter_map(|read| match read.source {
            Source::Event(event) => Some(event),
            _ => None,
        }));
        Some(event)
    })
}

fn is_move(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Store
            | Load
            | CopyMemory
            | CopyObject
            | CopyLogical
            | CompositeConstruct
            | CompositeExtract
            | CompositeInsert
            | VectorShuffle
            | VectorExtractDynamic
            | VectorInsertDynamic
            | Transpose
            | Bitcast
    )
}

/// Follows `value` back from an event through moves. Each step goes to an earlier event.
fn producer(events: &[Event], mut at: usize, value: Value) -> usize {
    while is_move(events[at].instruction.op()) {
        let Event { operands, reads, .. } = &events[at];
        let stored =
            reads.iter().filter(|read| read.value == value).find_map(|read| match read.source {
                Source::Event(event) => Some(event),
                _ => None,
            });
        let used = || {
            operands.iter().filter(|used| used.values.contains(&value)).find_map(|used| used.event)
        };
        match stored.or_else(used).filter(|&earlier| earlier < at) {
            Some(earlier) => at = earlier,
            None => break,
        }
    }
    at
}

fn show(scalar: ScalarType, value: Value) -> String {
    match (scalar, value) {
        (ScalarType::Bool, Value::Bits(bits @ (0 | 1))) => (bits == 1).to_string(),
        (_, Value::Bits(bits)) => scalar.show(bits),
        _ => Allowed::new(scalar, value, true).to_string(),
    }
}

fn describe(event: &Event, text: &mut String) -> std::fmt::Result {
    let decorations =
        [(Flags::PRECISE, " with NoContraction"), (Flags::RELAXED, " with RelaxedPrecision")];
    let with: String = decorations.iter().filter(|d| event.flags.has(d.0)).map(|d| d.1).collect();
    writeln!(text, "It comes from {}{with}.", name(&event.instruction))?;
    let is_data = |value: &Value| !matches!(value, Value::Pointer(_) | Value::Handle { .. });
    for Use { id, scalar, values, .. } in &event.operands {
        if values.first().is_some_and(is_data) {
            let lanes: Vec<_> = values.iter().take(MAX_LANES).map(|&v| show(*scalar, v)).collect();
            writeln!(text, "  Operand %{id} is {}", lanes.join(", "))?;
        }
    }
    writeln!(text, "{}", rules::rule(&event.instruction, event.flags))
}

/// The inputs that the event's data depends on, nearest first.
fn list_inputs(case: &Case, events: &[Event], store: usize, text: &mut String) -> std::fmt::Result {
    let mut lines = Vec::new();
    for event in ancestry(events, store) {
        if lines.len() > MAX_INPUTS {
            break;
        }
        for read in &event.reads {
            let name = match &read.source {
                Source::StageInput(name) => name.clone(),
                Source::Initial(Space::Bytes(PUSH_CONSTANTS), offset) => {
                    format!("push constants at byte {offset}")
                }
                Source::Initial(Space::Bytes(region), offset) => {
                    let Some(descriptor) = memory::descriptor_of(&case.inputs, *region) else {
                        continue;
                    };
                    Place::Memory { descriptor, offset: *offset as usize }.to_string()
                }
                Source::Event(_) | Source::Initial(..) => continue,
            };
            let line = format!("  {name} = {}", show(read.scalar, read.value));
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    if lines.len() > MAX_INPUTS {
        lines.truncate(MAX_INPUTS);
        lines.push("  and more".to_owned());
    }
    match lines.is_empty() {
        true => writeln!(text, "It is computed from constants alone."),
        false => writeln!(text, "It is computed from these inputs:\n{}", lines.join("\n")),
    }
}
