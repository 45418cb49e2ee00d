//! naga's readers, each followed by its validator.

use super::errors::{chain, input_refusal, refusal, validation_refusal};
use super::source::missing_overrides;
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{Failure, Kind, WgslSource};
use naga::back::pipeline_constants::process_overrides;
use naga::front::spv::Error;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use regex_lite::Regex;
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, Op};
use std::rc::Rc;
use std::sync::LazyLock;

const HEADER_WORDS: usize = 5;

static NAMES_AND_TYPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`[^`]*`|\w+<[^ ]*>|\b[iuf](?:16|32|64)\b").expect("the pattern is constant")
});

pub(super) struct Validated {
    pub(super) module: naga::Module,
    pub(super) info: ModuleInfo,
}

/// Reads the case's WGSL if it has any, else its module.
pub(super) fn input(trial: &mut Trial) -> Result<Validated, Stop> {
    let Some(source) = WgslSource::of(trial.module) else { return spirv(trial) };
    // Nothing but naga has judged this text, so its refusal is no bug.
    wgsl(&source.text, trial).map_err(|stop| match stop {
        Stop::Failed(failure) => Stop::Invalid(failure.message),
        other => other,
    })
}

fn spirv(trial: &mut Trial) -> Result<Validated, Stop> {
    trial.step("spv-in");
    let options = naga::front::spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: true,
        block_ctx_dump_prefix: None,
    };
    let mut unread = trial.case.words.iter().copied();
    let parsed = in_subject(|| naga::front::spv::Frontend::new(&mut unread, &options).parse());
    let module = parsed.map_err(|error| match input_refusal(trial, &error) {
        Stop::Failed(failure) => locate(*failure, &error, trial, unread.len()).into(),
        stop => stop,
    })?;
    trial.step("validation after spv-in");
    let info = validate(&module, Capabilities::all())
        .map_err(|error| validation_refusal(trial, &*error))?;
    Ok(Validated { module, info })
}

/// Names the instruction at which the reader stopped. A declaration identifies the bug; in a
/// function one error, such as InvalidId, stands for many causes.
fn locate(mut failure: Failure, error: &Error, trial: &Trial, unread: usize) -> Failure {
    let read = &trial.case.words[..trial.case.words.len() - unread];
    let next = |&at: &usize| Some(at + (*read.get(at)? >> 16).max(1) as usize);
    let starts = std::iter::successors(Some(HEADER_WORDS), next);
    let ops: Vec<_> = starts.filter_map(|at| Op::from_u32(read.get(at)? & 0xffff)).collect();
    // The reader loses its place at such a literal, and what it then trips over is chance.
    let switches = trial.module.all_inst_iter().filter(|each| each.op() == Op::Switch);
    let mut passed = switches.take(ops.iter().filter(|&&op| op == Op::Switch).count());
    if passed.any(|switch| matches!(switch.operands.get(2), Some(Operand::LiteralBit64(_)))) {
        let Failure { kind, step, message, .. } = failure;
        return Failure::new(
            kind,
            &step,
            "spv-in: an error after a switch with wide literals",
            message,
        );
    }
    // What it refuses at the end of a function lies anywhere in that function.
    let Some(last) = ops.last().filter(|&&op| op != Op::FunctionEnd) else {
        return failure.vague();
    };
    failure.message += &format!("\nThe reader had come to an Op{last:?}.");
    if ops.contains(&Op::Function) && !matches!(error, Error::InvalidOperandCount(..)) {
        return failure.vague();
    }
    failure.signature += &format!(" at Op{last:?}");
    failure
}

/// Gives the module's overrides the case's values, as every writer but WGSL's needs.
pub(super) fn specialise(input: Rc<Validated>, trial: &mut Trial) -> Result<Rc<Validated>, Stop> {
    let Validated { module, info } = &*input;
    if module.overrides.is_empty() {
        return Ok(input);
    }
    trial.step("overrides");
    let is_kept = |id: &u32| module.overrides.iter().any(|(_, o)| o.id.map(u32::from) == Some(*id));
    let values: Vec<_> = override_values(trial).into_iter().filter(|(id, _)| is_kept(id)).collect();
    if values.iter().any(|(_, value)| value.is_nan() || value.abs() > 2f64.powi(53)) {
        return Err(Stop::Unsupported("an override that is no finite double".to_owned()));
    }
    let is_wgsl = WgslSource::of(trial.module).is_some();
    let constants = match is_wgsl {
        true => missing_overrides(module),
        false => values.into_iter().map(|(id, value)| (id.to_string(), value)).collect(),
    };
    let (module, info) =
        in_subject(|| process_overrides(module, info, None, &constants)).map_err(|error| {
            match is_wgsl {
                // WGSL makes a bad value for an override an error of the pipeline.
                true => Stop::Inconclusive(format!("its overrides do not fit: {}", chain(&error))),
                false => refusal(trial, Kind::Rejected, &error),
            }
        })?;
    Ok(Rc::new(Validated { module: module.into_owned(), info: info.into_owned() }))
}

/// The case's specialisation as naga takes it.
pub(super) fn override_values(trial: &Trial) -> Vec<(u32, f64)> {
    let given = &trial.case.inputs.specialisation;
    let reflection = Reflection::new(trial.module, given);
    let values = trial.module.types_global_values.iter().filter_map(|constant| {
        let id = reflection.decoration_number(constant.result_id?, None, Decoration::SpecId)?;
        let Type::Scalar(scalar) = reflection.type_of(constant.result_type?) else { return None };
        Some((id, scalar.decode(*given.get(&id)?)))
    });
    values.collect()
}

/// Reads WGSL that ought to be valid.
pub(super) fn wgsl(text: &str, trial: &mut Trial) -> Result<Validated, Stop> {
    trial.step("wgsl-in");
    let module = in_subject(|| naga::front::wgsl::parse_str(text)).map_err(|error| {
        // The text may well be valid: WGSL leaves the depth of expressions to the implementation.
        if let Some(limit) = error.notes().find(|note| note.contains("recursion limit")) {
            return Stop::Unsupported(limit.to_owned());
        }
        let gist = NAMES_AND_TYPES.replace_all(error.message(), "_");
        let message = format!("naga cannot read this WGSL\n{}", error.emit_to_string(text));
        trial.fail_as(Kind::InvalidOutput, &format!("wgsl-in: {gist}"), message)
    })?;
    trial.step("validation after wgsl-in");
    let info = validate(&module, Capabilities::all())
        .map_err(|error| refusal(trial, Kind::InvalidOutput, &*error))?;
    Ok(Validated { module, info })
}

pub(super) fn validate(
    module: &naga::Module,
    capabilities: Capabilities,
) -> Result<ModuleInfo, Box<naga::WithSpan<naga::valid::ValidationError>>> {
    in_subject(|| Validator::new(ValidationFlags::all(), capabilities).validate(module))
}
