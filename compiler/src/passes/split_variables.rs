//! Splits a private composite into a variable for each leaf that is used, if every index into it is
//! constant.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::{Edit, Path, Step, rewrite};
use crate::ir::{Function, Mode, Op, Shader, Variable, VariableId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let is_composite =
        |v: &Variable| v.mode == Mode::Private && shader.types.part_count(v.ty).is_some();
    let mut splittable: Vec<bool> = shader.variables.iter().map(is_composite).collect();
    if !splittable.contains(&true) {
        return Ok(false);
    }
    let function = &shader.functions[0];
    for value in function.values() {
        let Some(path) = Path::of_access(function, value) else { continue };
        if indices(function, &path).is_none() || !matches!(function[value].op, Op::Load | Op::Store)
        {
            splittable[path.variable.index()] &= Fault::SplitIgnoresDynamicIndex.is_active();
        }
    }

    // An index out of bounds gets a variable too, which is as good a meaning for it as any.
    let mut leaves = FxHashMap::default();
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let path =
            Path::of_access(&b.function, value).filter(|path| splittable[path.variable.index()]);
        let Some((path, indices)) =
            path.and_then(|path| indices(&b.function, &path).map(|i| (path, i)))
        else {
            return Ok(Edit::Keep);
        };
        let mut access = b[value].clone();
        let Some(ty) = b.types.pointee(b[access.operands[0]].ty) else { return Ok(Edit::Keep) };
        let leaf = *leaves.entry((path.variable, indices)).or_insert_with(|| {
            shader.variables.push(Variable::new(Mode::Private, ty));
            VariableId::new(shader.variables.len() - 1)
        });
        access.operands[0] = b.address(leaf, ty);
        Ok(Edit::Replace(b.emit(access.op, access.ty, &access.operands)))
    })
}

fn indices(function: &Function, path: &Path) -> Option<SmallVec<[u32; 4]>> {
    let index = |step: &Step| match *step {
        Step::Member(member) => Some(member),
        Step::Element(index) => function.constant(index).map(|index| index as u32),
    };
    path.steps.iter().map(index).collect()
}
