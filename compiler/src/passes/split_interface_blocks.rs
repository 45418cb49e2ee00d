//! Makes each member of an input or output block a variable of its own. A per-vertex array of
//! blocks becomes a per-vertex array for each member.

use super::{Context, Progress};
use crate::edit::{Edit, remove_variables, rewrite, root_variable};
use crate::ir::{Op, Shader, Type, Variable, VariableId};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    // For each block, the variable of its first member; the others follow it.
    let mut first_members = vec![None; shader.variables.len()];
    for (index, first) in first_members.iter_mut().enumerate() {
        if !shader.variables[index].members.is_empty() {
            *first = Some(shader.variables.len());
            add_members(shader, VariableId::new(index));
        }
    }
    if first_members.iter().all(Option::is_none) {
        return Ok(false);
    }
    let first_member = |block: VariableId| first_members.get(block.index()).copied().flatten();

    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let (Op::Member(_) | Op::Element) = b[value].op else { return Ok(Edit::Keep) };
        let parent = b[value].operands[0];
        let Some(first) = root_variable(&b.function, parent).and_then(first_member) else {
            return Ok(Edit::Keep);
        };
        // Accesses are to leaves by now, so a pointer to one vertex's block only leads to members.
        let Op::Member(member) = b[value].op else { return Ok(Edit::Remove) };
        let variable = VariableId::new(first + member as usize);
        let address = b.address(variable, shader.variables[variable.index()].ty);
        Ok(Edit::Replace(match b[parent].operands[..] {
            [_, vertex] => b.step(Op::Element, &[address, vertex]),
            _ => address,
        }))
    })?;
    remove_variables(shader, |id, _| first_member(id).is_some());
    Ok(true)
}

fn add_members(shader: &mut Shader, block: VariableId) {
    let Variable { name, ty, members, .. } = shader[block].clone();
    let interface = shader.types.without_arrays(ty);
    for (member, index) in members.into_iter().zip(0..) {
        let Some(mut member_type) = shader.types.part(interface, index) else { continue };
        if let Type::Array(_, vertices) = shader.types[ty] {
            member_type = shader.types.intern(Type::Array(member_type, vertices));
        }
        let name = if name.is_empty() { String::new() } else { format!("{name}.{index}") };
        shader.add_variable(Variable {
            name,
            io: member.io,
            ..Variable::new(member.mode, member_type)
        });
    }
}
