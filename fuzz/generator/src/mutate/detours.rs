//! Mutations that send a value the long way round.

use super::control_flow::split;
use super::mutant::Mutant;
use super::values::{is_computation, pick_operand};
use spvhunt_spirv::dr::{Function, Operand};
use spvhunt_spirv::spirv::{FunctionControl, Op, StorageClass};
use spvhunt_spirv::{
    At, InstructionExt, id_operands, instruction, new_block, statement, substitute,
};

pub(super) fn through_variable(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_operand(mutant)?;
    let class = StorageClass::Function;
    let pointer = mutant.module.pointer_type(class, plain.ty);
    let variable = mutant.module.fresh_id();
    let mut code = vec![statement(Op::Store, [variable, mutant.at(at).id_at(operand)?])];
    let loaded = mutant.module.emit(&mut code, Op::Load, plain.ty, &[variable]);
    mutant.feed(at, operand, loaded, code);
    let declaration = instruction(Op::Variable, Some(pointer), Some(variable), vec![class.into()]);
    mutant.block(At { block: 0, ..at }).instructions.insert(0, declaration);
    Some(())
}

/// A scalar goes into a vector and out again, and a vector is taken apart and rebuilt.
pub(super) fn through_composite(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_operand(mutant)?;
    let value = mutant.at(at).id_at(operand)?;
    let lane_type = mutant.scalar_type(plain.scalar).ty;
    let mut code = Vec::new();
    let result = if plain.lanes == 1 {
        let lanes = mutant.random.u32(2..=4);
        let vector = mutant.module.vector_type(lane_type, lanes);
        let whole = mutant.module.emit(
            &mut code,
            Op::CompositeConstruct,
            vector,
            &vec![value; lanes as usize],
        );
        let lane = mutant.random.u32(..lanes);
        mutant.module.extract(&mut code, lane_type, whole, lane)
    } else {
        let lanes: Vec<_> = (0..plain.lanes)
            .map(|lane| mutant.module.extract(&mut code, lane_type, value, lane))
            .collect();
        mutant.module.emit(&mut code, Op::CompositeConstruct, plain.ty, &lanes)
    };
    mutant.feed(at, operand, result, code);
    Some(())
}

pub(super) fn through_phi(mutant: &mut Mutant) -> Option<()> {
    let (at, operand, plain) = pick_operand(mutant)?;
    let (value, parent) = (mutant.at(at).id_at(operand)?, mutant.block(at).label_id()?);
    split(mutant, at)?;
    let mut code = Vec::new();
    let phi = mutant.module.emit(&mut code, Op::Phi, plain.ty, &[value, parent]);
    mutant.feed(At { block: at.block + 1, index: 0, ..at }, operand, phi, code);
    Some(())
}

/// Moves a computation into a function of its own.
pub(super) fn through_call(mutant: &mut Mutant) -> Option<()> {
    let at = mutant.pick(|mutant, each| {
        let mut values =
            each.ids().chain(each.result_id).filter(|&id| mutant.type_of(id).is_some());
        is_computation(mutant, each) && values.all(|id| mutant.plain(id).is_some())
    })?;
    let mut moved = mutant.at(at).clone();
    let (result, result_type) = (moved.result_id?, moved.result_type?);
    let function = mutant.module.fresh_id();
    let (mut arguments, mut types, mut parameters) =
        (vec![function], vec![result_type], Vec::new());
    for id in moved.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
        if let Some(ty) = mutant.type_of(*id) {
            arguments.push(*id);
            types.push(ty);
            *id = mutant.module.emit(&mut parameters, Op::FunctionParameter, ty, &[]);
        }
    }
    let mut call = Vec::new();
    let returned = mutant.module.emit(&mut call, Op::FunctionCall, result_type, &arguments);
    *mutant.at(at) = call.pop()?;
    substitute(mutant.module.functions[at.function].all_inst_iter_mut(), result, returned);

    let signature = mutant.module.intern(Op::TypeFunction, None, id_operands(types));
    let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
    let def = Some(instruction(Op::Function, Some(result_type), Some(function), operands));
    let body =
        new_block(mutant.module.fresh_id(), vec![moved, statement(Op::ReturnValue, [result])]);
    let end = Some(statement(Op::FunctionEnd, []));
    mutant.module.functions.push(Function { def, parameters, blocks: vec![body], end });
    Some(())
}
