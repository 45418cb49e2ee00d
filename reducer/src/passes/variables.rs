//! Variables to fewer and smaller ones.

use super::{Edit, FEW_INSTRUCTIONS, change, edit};
use crate::base::Base;
use crate::draft::Draft;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, id_operands, instruction};

pub(super) fn simplify(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    if base.size.instructions > FEW_INSTRUCTIONS {
        return edits;
    }
    let all = base.module.all_inst_iter().filter(|each| each.op() == Op::Variable);
    let variables: Vec<_> = all.filter_map(|each| each.result_id.zip(each.result_type)).collect();
    for &(id, ty) in &variables {
        for &(by, _) in variables.iter().filter(|other| other.0 != id && other.1 == ty).take(3) {
            edits.push(change(move |draft| {
                draft.replace(id, by);
                draft.needs_relisting = true;
            }));
        }
    }
    for (at, chain) in base.body() {
        if let (Op::AccessChain | Op::InBoundsAccessChain, Some(id)) = (chain.op(), chain.result_id)
        {
            edits.push(edit(move |draft| split_off(draft, at, id)));
            edits.push(edit(move |draft| join_chains(draft, at, id)));
        }
    }
    edits
}

/// Makes the part that an access chain names a variable of its own.
fn split_off(draft: &mut Draft, at: At, chain: Word) -> Option<()> {
    let base = draft.base;
    let variable = variable_like(draft, at.function, chain)?;
    for (_, other) in base.body().filter(|(_, other)| other.result_type == base.type_of(chain)) {
        if base.path(other.result_id?) == base.path(chain) {
            draft.replace(other.result_id?, variable);
        }
    }
    Some(())
}

/// A new variable of the type of `pointer`, for use in `function`.
pub(super) fn variable_like(draft: &mut Draft, function: usize, pointer: Word) -> Option<Word> {
    let base = draft.base;
    let (class, ty) = base.target(pointer)?;
    match class {
        StorageClass::Private | StorageClass::Workgroup => Some(draft.variable(class, ty)),
        StorageClass::UniformConstant => {
            let variable = draft.variable(class, ty);
            draft.bind(variable, None);
            Some(variable)
        }
        StorageClass::Function => {
            base.module.functions[function].blocks.first()?;
            let id = Some(draft.module.fresh_id());
            let variable = instruction(Op::Variable, base.type_of(pointer), id, vec![class.into()]);
            draft.insert_before(At::new(function, 0, 0), variable);
            id
        }
        _ => None,
    }
}

fn join_chains(draft: &mut Draft, at: At, chain: Word) -> Option<()> {
    let (root, indices) = draft.base.path(chain);
    draft.at(at).operands = id_operands([root].into_iter().chain(indices));
    Some(())
}
