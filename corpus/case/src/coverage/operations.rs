//! Operation × type × stage, and the enumerants that instructions carry.

use super::{Record, Term};
use crate::Stage;
use crate::reflect::Reflection;
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module};

pub(super) fn visit(module: &Module, reflection: &Reflection, record: Record) {
    let globals = module.types_global_values.iter().filter(|global| global.op().is_type());
    let terms: FxHashMap<Word, Term> = globals
        .filter_map(|ty| ty.result_id)
        .map(|id| (id, Term::of_type(reflection, id)))
        .collect();
    let typed = module.all_inst_iter().filter_map(|each| each.result_id.zip(each.result_type));
    let values: FxHashMap<Word, Term> =
        typed.filter_map(|(id, ty)| Some((id, *terms.get(&ty)?))).collect();
    let term =
        |id: Option<Word>| id.and_then(|id| values.get(&id)).copied().unwrap_or(Term::Nothing);
    let mut imports = module.ext_inst_imports.iter();
    let glsl =
        imports.find(|set| set.string_at(0) == Some("GLSL.std.450")).and_then(|set| set.result_id);

    for global in module.global_inst_iter() {
        record(&[Term::Text(global.class.opname), term(global.result_id)]);
        record_enumerants(global, record);
    }
    let stages = stages_by_function(module, reflection);
    for function in &module.functions {
        let stages = function.def_id().and_then(|id| stages.get(&id));
        for each in function.all_inst_iter() {
            record_enumerants(each, record);
            let (name, first) = match each.op() {
                Op::ExtInst if each.id_at(0) == glsl => (glsl_name(each), 2),
                Op::Store => (each.class.opname, 1),
                _ => (each.class.opname, 0),
            };
            // The operand's type is what tells one conversion or comparison from another.
            let (result, operand) = (term(each.result_id), term(each.id_at(first)));
            let is_telling = operand != result && !is_move(each.op());
            let operand = if is_telling { operand } else { Term::Nothing };
            let (name, from) = (Term::Text(name), Term::flag("of", operand != Term::Nothing));
            let ty = if result == Term::Nothing { operand } else { result };
            match stages {
                Some(stages) => {
                    stages.iter().for_each(|&stage| record(&[name, ty, Term::Stage(stage)]))
                }
                None => record(&[name, Term::Text("uncalled")]),
            }
            if result != Term::Nothing && operand != Term::Nothing {
                record(&[name, result, from, operand]);
            }
        }
    }
}

fn is_move(op: Op) -> bool {
    matches!(op, Op::Load | Op::Variable | Op::Phi | Op::CompositeConstruct | Op::CompositeInsert)
}

fn glsl_name(call: &Instruction) -> &'static str {
    let class =
        call.literal_at(1).and_then(|number| GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number));
    class.map_or("ExtInst", |class| class.opname)
}

/// Capabilities, decorations, modes, storage classes, hints, image operands and the like.
fn record_enumerants(instruction: &Instruction, record: Record) {
    use Operand::{LiteralBit32, LiteralBit64, LiteralExtInstInteger, LiteralString};
    for operand in instruction.operands.iter().filter(|operand| operand.id_ref_any().is_none()) {
        if !matches!(
            operand,
            LiteralBit32(_) | LiteralBit64(_) | LiteralExtInstInteger(_) | LiteralString(_)
        ) {
            record(&[Term::Text(instruction.class.opname), Term::Enumerant(operand)]);
        }
    }
}

fn stages_by_function(module: &Module, reflection: &Reflection) -> FxHashMap<Word, Vec<Stage>> {
    let functions = module.functions.iter();
    let functions: FxHashMap<_, _> =
        functions.filter_map(|each| Some((each.def_id()?, each))).collect();
    let mut stages: FxHashMap<Word, Vec<Stage>> = FxHashMap::default();
    let mut pending =
        Vec::from_iter(reflection.entry_points().iter().map(|e| (e.function, e.stage)));
    while let Some((id, stage)) = pending.pop() {
        let reached = stages.entry(id).or_default();
        if let Some(function) = functions.get(&id).filter(|_| !reached.contains(&stage)) {
            reached.push(stage);
            let calls = function.all_inst_iter().filter(|each| each.op() == Op::FunctionCall);
            pending.extend(calls.filter_map(|call| Some((call.id_at(0)?, stage))));
        }
    }
    stages
}
