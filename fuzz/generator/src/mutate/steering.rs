//! The values that decide branches and addresses. Changing one could make a shader run for ever or
//! leave its buffers, which would be the mutant's fault and no compiler's.

use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module};

/// Memory that may hand a value from a store to a load.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Variable(Word),
    /// A stage's outputs are the next one's inputs.
    Interface,
    /// Several variables may share a binding.
    Buffers,
}

/// Results that steer, and the pointers through which something that steers is stored.
pub(super) fn steering_ids(module: &Module) -> FxHashSet<Word> {
    let all = || module.all_inst_iter();
    let definitions: FxHashMap<_, _> =
        all().filter_map(|each| Some((each.result_id?, each))).collect();
    let mut writers: FxHashMap<Cell, Vec<&Instruction>> = FxHashMap::default();
    let mut pending = Vec::new();
    for each in module.functions.iter().flat_map(|function| function.all_inst_iter()) {
        let ids = each.ids();
        match each.op() {
            Op::BranchConditional | Op::Switch | Op::ReturnValue | Op::FunctionCall => {
                pending.extend(ids)
            }
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => pending.extend(ids),
            Op::ConvertFToS | Op::ConvertFToU | Op::ConvertUToPtr => pending.extend(ids),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::VectorExtractDynamic => {
                pending.extend(ids.skip(1));
            }
            Op::VectorInsertDynamic => pending.extend(ids.skip(2)),
            _ if each.class.opname.starts_with("Image") => pending.extend(ids),
            Op::Load => {}
            _ => {
                for cell in ids.filter_map(|id| cell(&definitions, id)) {
                    writers.entry(cell).or_default().push(each);
                }
            }
        }
        // What a callee stores through a parameter, its caller may steer by.
        pending.extend(each.result_id.filter(|_| each.op() == Op::FunctionParameter));
    }
    let mut steering = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if steering.insert(id) {
            pending.extend(definitions.get(&id).into_iter().flat_map(|each| each.ids()));
            let written = cell(&definitions, id).and_then(|cell| writers.remove(&cell));
            pending.extend(written.into_iter().flatten().flat_map(InstructionExt::ids));
        }
    }
    steering
}

fn cell(definitions: &FxHashMap<Word, &Instruction>, mut pointer: Word) -> Option<Cell> {
    use StorageClass::{Function, Input, Output, Private, Workgroup};
    let ty = definitions.get(&definitions.get(&pointer)?.result_type?)?;
    match ty.operands.first().filter(|_| ty.op() == Op::TypePointer)? {
        Operand::StorageClass(Input | Output) => return Some(Cell::Interface),
        Operand::StorageClass(Function | Private | Workgroup) => {}
        _ => return Some(Cell::Buffers),
    }
    for _ in 0..32 {
        let step = definitions.get(&pointer)?;
        if !matches!(step.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
            break;
        }
        pointer = step.id_at(0)?;
    }
    Some(Cell::Variable(pointer))
}
