//! Declarations, put in the form that most modules have.

use crate::original::Original;
use spvhunt_case::ScalarType::{Sint, Uint};
use spvhunt_case::Stage;
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass, Word,
};
use spvhunt_spirv::{InstructionExt, Module, instruction, new_block, statement};
use std::collections::BTreeSet;

/// Makes LocalSize say what the WorkgroupSize constant does.
pub(super) fn workgroup_size(original: &Original) -> Option<Module> {
    let reflection = &original.reflection;
    let is_size = |global: &&Instruction| {
        let built_in = |id| reflection.decoration(id, None, Decoration::BuiltIn);
        global.result_id.and_then(built_in) == Some(&[BuiltIn::WorkgroupSize.into()])
    };
    let constant = original.module.types_global_values.iter().find(is_size)?;
    let extent = |id| Some(Operand::LiteralBit32(reflection.integer_constant(id)? as u32));
    let size: Vec<_> = constant.ids().map(extent).collect::<Option<_>>()?;
    let mut module = original.module.clone();
    for mode in &mut module.execution_modes {
        if let [_, Operand::ExecutionMode(ExecutionMode::LocalSize), old @ ..] =
            &mut mode.operands[..]
            && old.len() == size.len()
        {
            old.clone_from_slice(&size);
        }
    }
    (module.execution_modes != original.module.execution_modes).then_some(module)
}

/// Declares a capability of the older float controls, which alone changes no result.
pub(super) fn only_new_float_controls(original: &Original) -> Option<Module> {
    let older = Capability::SignedZeroInfNanPreserve;
    if !original.module.declares(Capability::FloatControls2) || original.module.declares(older) {
        return None;
    }
    let mut module = original.module.clone();
    module.require(older);
    let extension = vec!["SPV_KHR_float_controls".into()];
    module.extensions.push(instruction(Op::Extension, None, None, extension));
    Some(module)
}

/// Moves each OpUndef from its function to the module's declarations.
pub(super) fn local_undef(original: &Original) -> Option<Module> {
    original.module.body().find(|(_, each)| each.op() == Op::Undef)?;
    let mut module = original.module.clone();
    module.expand(|module, old, code| match old.op() {
        Op::Undef => module.types_global_values.push(old),
        _ => code.push(old),
    });
    Some(module)
}

/// Decorates a vertex stage's integer outputs as Flat, which only the next stage's input heeds.
pub(super) fn flat_output(original: &Original) -> Option<Module> {
    let reflection = &original.reflection;
    let (mut outputs, mut of_others) = (BTreeSet::new(), BTreeSet::new());
    for entry in reflection.entry_points() {
        for variable in entry.listed {
            let Some((class, ty)) = reflection.variable(variable) else { continue };
            let places = match reflection.type_of(ty) {
                Type::Struct(members) => {
                    (0..).zip(members).map(|(n, of)| (ty, Some(n), of)).collect()
                }
                _ => vec![(variable, None, ty)],
            };
            match (entry.stage, class) {
                (Stage::Vertex, StorageClass::Output) => outputs.extend(places),
                _ => of_others.extend(places),
            }
        }
    }
    let mut module = original.module.clone();
    for &(id, member, ty) in outputs.difference(&of_others) {
        let has = |decoration| reflection.decoration(id, member, decoration).is_some();
        let is_integer = matches!(reflection.type_of(ty).lanes(), Some((Sint(_) | Uint(_), _)));
        if is_integer && has(Decoration::Location) && !has(Decoration::Flat) {
            let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
            let target = [Operand::IdRef(id)].into_iter().chain(member.map(Operand::LiteralBit32));
            let operands = target.chain([Decoration::Flat.into()]).collect();
            module.annotations.push(instruction(op, None, None, operands));
        }
    }
    (module.annotations.len() > original.module.annotations.len()).then_some(module)
}

/// Gives each entry point of a shared function one of its own, which calls the shared one.
pub(super) fn shared_entry(original: &Original) -> Option<Module> {
    let entries = &original.module.entry_points;
    let mut module = original.module.clone();
    let mut shared = BTreeSet::new();
    for (index, entry) in entries.iter().enumerate() {
        let callee = entry.id_at(1)?;
        if entries.iter().filter(|other| other.id_at(1) == Some(callee)).count() < 2 {
            continue;
        }
        shared.insert(Some(callee));
        let caller = add_caller(&mut module, callee)?;
        module.entry_points[index].operands[1] = Operand::IdRef(caller);
        for mode in &original.module.execution_modes {
            if mode.id_at(0) == Some(callee) {
                let mut mode = mode.clone();
                mode.operands[0] = Operand::IdRef(caller);
                module.execution_modes.push(mode);
            }
        }
    }
    module.execution_modes.retain(|mode| !shared.contains(&mode.id_at(0)));
    (!shared.is_empty()).then_some(module)
}

fn add_caller(module: &mut Module, callee: Word) -> Option<Word> {
    let old = module.functions.iter().find(|function| function.def_id() == Some(callee))?;
    let (def, end) = (old.def.clone()?, old.end.clone());
    let (id, label, mut code) = (module.fresh_id(), module.fresh_id(), Vec::new());
    module.emit(&mut code, Op::FunctionCall, def.result_type?, &[callee]);
    code.push(statement(Op::Return, []));
    let (def, blocks) = (Instruction { result_id: Some(id), ..def }, vec![new_block(label, code)]);
    module.functions.push(Function { def: Some(def), end, parameters: Vec::new(), blocks });
    Some(id)
}
