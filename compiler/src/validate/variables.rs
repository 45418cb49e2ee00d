//! The rules for variables. A declaration must be consistent in itself; one that the code uses
//! must also suit the stage.

use super::{Place, Rule, Validator};
use crate::ir::{Layout, Mode, Stage, Type, TypeId, Types, Variable, VariableId};
use crate::text::type_name;
use rustc_hash::FxHashSet;

/// The layouts that are known to fit a type; a layout may be shared by many variables and members.
type Fitting = FxHashSet<(*const Layout, TypeId)>;

impl Validator<'_> {
    pub(super) fn variables(&mut self) {
        let (types, stage) = (&self.shader.types, self.shader.stage);
        let mut fitting = Fitting::default();
        for (index, variable) in self.shader.variables.iter().enumerate() {
            let place = Place::Variable(VariableId::new(index));
            let mut named = [variable.ty].into_iter().chain(variable.interface_type);
            if named.any(|ty| ty.index() >= types.iter().len()) {
                self.report(place, Rule::Handle, "a type does not exist");
                continue;
            }
            let used = self.used[index];
            let mut check = |rule, holds: bool| {
                if !holds {
                    self.report(place, rule, describe(types, variable, stage, rule));
                }
            };
            check_declaration(types, variable, stage, &mut check);
            check(Rule::Layout, has_fitting_layout(types, variable, &mut fitting));
            if used {
                check_use(types, variable, stage, &mut check);
            }
        }
    }
}

fn is_io(variable: &Variable) -> bool {
    matches!(variable.mode, Mode::Input | Mode::Output)
}

/// The type that one vertex has.
fn of_one_vertex(types: &Types, variable: &Variable, stage: Stage) -> TypeId {
    match types[variable.ty] {
        Type::Array(element, _) if variable.is_per_vertex(stage) => element,
        _ => variable.ty,
    }
}

fn describe(types: &Types, variable: &Variable, stage: Stage, rule: Rule) -> String {
    let (mode, ty) = (variable.mode, type_name(types, variable.ty));
    let mut text = format!("{mode} {ty} in a {stage} shader");
    if rule == Rule::Compact && variable.is_per_vertex(stage) {
        let bare = type_name(types, of_one_vertex(types, variable, stage));
        text += &format!(" is {bare} without its per-vertex dimension");
    }
    text
}

fn check_declaration(
    types: &Types,
    variable: &Variable,
    stage: Stage,
    check: &mut impl FnMut(Rule, bool),
) {
    let innermost = types.without_arrays(variable.ty);
    let member_count = match variable.interface_type.map(|ty| &types[ty]) {
        Some(Type::Struct(members)) => members.len(),
        _ => 0,
    };
    if let Some(interface) = variable.interface_type {
        check(Rule::EmptyBlock, variable.mode != Mode::Uniform || member_count > 0);
        let is_struct = matches!(types[interface], Type::Struct(_));
        let one_vertex = of_one_vertex(types, variable, stage);
        let unwrapped = if is_io(variable) { one_vertex } else { innermost };
        check(Rule::InterfaceType, is_struct && interface == unwrapped);
    }
    let members = &variable.members;
    check(
        Rule::Members,
        members.len() == if is_io(variable) { member_count } else { 0 }
            && members.iter().all(|member| member.mode == variable.mode),
    );
    if variable.io.compact {
        let ty = &types[of_one_vertex(types, variable, stage)];
        check(Rule::Compact, matches!(ty, Type::Array(element, _) if element.scalar().is_some()));
    }
    let suits_mode = match variable.mode {
        Mode::Opaque => types.is_opaque(innermost),
        Mode::Storage => variable.interface_type.is_some(),
        Mode::PushConstant => variable.interface_type == Some(variable.ty),
        Mode::Uniform => variable.interface_type.is_some() || variable.io.built_in.is_some(),
        _ => !matches!(types[innermost], Type::Void | Type::Pointer(_)),
    };
    check(Rule::ModeForType, suits_mode);
}

fn check_use(types: &Types, variable: &Variable, stage: Stage, check: &mut impl FnMut(Rule, bool)) {
    let all_io = || {
        let own = variable.members.is_empty().then_some(&variable.io);
        variable.members.iter().map(|member| &member.io).chain(own)
    };
    let is_legal = match (variable.mode, stage) {
        (Mode::Workgroup | Mode::AnyWorkgroup, _) => stage == Stage::Compute,
        (Mode::Input, Stage::Compute) => all_io().all(|io| io.built_in.is_some()),
        (Mode::Output, Stage::Compute) => false,
        _ => true,
    };
    check(Rule::ModeForStage, is_legal);
    if !is_io(variable) {
        return;
    }
    let is_array = matches!(types[variable.ty], Type::Array(..));
    check(Rule::PerVertex, is_array || !variable.is_per_vertex(stage));
    let may_be_patch = matches!(
        (variable.mode, stage),
        (Mode::Output, Stage::TessellationControl) | (Mode::Input, Stage::TessellationEvaluation)
    );
    check(Rule::Patch, may_be_patch || all_io().all(|io| !io.patch));
    check(Rule::Location, all_io().all(|io| io.location.is_some() || io.built_in.is_some()));
}

fn has_fitting_layout(types: &Types, variable: &Variable, fitting: &mut Fitting) -> bool {
    match (variable.interface_type, &variable.layout) {
        (Some(ty), Some(layout)) => fits(types, ty, layout, fitting),
        (Some(ty), None) => is_io(variable) || !matches!(types[ty], Type::Struct(_)),
        (None, Some(layout)) if variable.mode.is_addressed() => {
            fits(types, variable.ty, layout, fitting)
        }
        (None, layout) => layout.is_none(),
    }
}

fn fits(types: &Types, ty: TypeId, layout: &Layout, fitting: &mut Fitting) -> bool {
    match (layout, &types[ty]) {
        (Layout::Scalar, ty) => matches!(ty, Type::Scalar(_)),
        (Layout::Strided(_, inner), _) => {
            types.element(ty).is_some_and(|element| fits(types, element, inner, fitting))
        }
        (Layout::Struct(layouts), Type::Struct(members)) => {
            fitting.contains(&(layout, ty))
                || layouts.len() == members.len()
                    && members
                        .iter()
                        .zip(layouts)
                        .all(|(&ty, (_, inner))| fits(types, ty, inner, fitting))
                    && fitting.insert((layout, ty))
        }
        _ => false,
    }
}
