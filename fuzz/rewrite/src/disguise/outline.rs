//! Moving a region into a function of its own.

use super::draft::{Draft, instructions_mut};
use super::opcodes::is_branching;
use super::region::Region;
use super::survey::Survey;
use spvhunt_case::Feature;
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, is_terminator, substitute};

const MOST_PARAMETERS: usize = 16;

pub(super) fn region(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let mut region = draft.cut(survey, at)?;
    let arguments = arguments(survey, at, &region)?;
    let (values, types): (Vec<_>, Vec<_>) = region.results.iter().copied().unzip();
    let ends_function = |each: &Instruction| is_terminator(each.op()) && !is_branching(each.op());
    let fits = types.iter().all(|&ty| survey.fits_a_variable(ty));
    (fits && !region.instructions().any(ends_function)).then_some(())?;

    let mut parameters = Vec::new();
    for &argument in &arguments {
        let ty = survey.definitions.type_of(argument)?;
        let parameter = draft.module.emit(&mut parameters, Op::FunctionParameter, ty, &[]);
        substitute(instructions_mut(&mut region.blocks), argument, parameter);
    }
    draft.code = region.blocks;
    let result_type = match types[..] {
        [] => {
            draft.statement(Op::Return, &[]);
            draft.intern(Op::TypeVoid, None, Vec::new())
        }
        [only] => {
            draft.statement(Op::ReturnValue, &values);
            only
        }
        _ => {
            draft.allows(Feature::Aggregates).then_some(())?;
            let all = draft.aggregate(Op::TypeStruct, &types);
            let whole = draft.emit_as(Op::CompositeConstruct, all, &values);
            draft.statement(Op::ReturnValue, &[whole]);
            all
        }
    };
    let blocks = std::mem::take(&mut draft.code);
    let function = draft.add_function(result_type, parameters, blocks);

    draft.open(at);
    let returned =
        draft.emit_as(Op::FunctionCall, result_type, &[&[function], &arguments[..]].concat());
    for (member, (value, ty)) in (0..).zip(region.results) {
        let new = match types.len() {
            1 => returned,
            _ => draft.emit_with(Op::CompositeExtract, ty, &[returned], &[member]),
        };
        draft.redirect(at.function, value, new);
    }
    draft.close(at);
    Some(())
}

/// What the region takes from its function, if all of that may be passed. Two variables never
/// overlap, as pointer parameters must not.
fn arguments(survey: &Survey, at: At, region: &Region) -> Option<Vec<Word>> {
    let allows = |feature| survey.before.allows(feature);
    let mut arguments = Vec::new();
    for id in region.instructions().flat_map(Instruction::ids) {
        let is_outer = survey.definitions.is_available(id, at) && !arguments.contains(&id);
        if let Some((StorageClass::Input | StorageClass::Output, _)) =
            survey.reflection.variable(id)
        {
            allows(Feature::HelperIo).then_some(())?;
        } else if is_outer && survey.reflection.definition(id).is_none() {
            let ty = match (survey.definition(id)?.op(), survey.type_of(id)) {
                (Op::Variable, Type::Pointer(_, to)) if allows(Feature::PointerParameters) => to,
                _ => survey.definitions.type_of(id)?,
            };
            (survey.fits_a_variable(ty) && !survey.has(id, Decoration::NonUniform)).then_some(())?;
            arguments.push(id);
        }
    }
    (arguments.len() <= MOST_PARAMETERS).then_some(arguments)
}
