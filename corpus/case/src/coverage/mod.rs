//! What a case exercises: operations by type and stage, shapes of control flow, interface forms.

mod control_flow;
mod interface;
mod operations;

use crate::reflect::{Reflection, Type};
use crate::{Case, ScalarType, Stage};
use rustc_hash::FxBuildHasher;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Word;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::BuildHasher;

/// The features of a case, by name, such as `FAdd f32x4 fragment` or `loop in switch`. A module that
/// does not decode has none.
pub fn coverage(case: &Case) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    visit(case, &mut |terms| {
        let terms = terms.iter().filter(|term| !matches!(term, Term::Nothing));
        names.insert(terms.map(Term::to_string).collect::<Vec<_>>().join(" "));
    });
    names
}

/// One hash for each feature of [`coverage`], in rising order, at a fraction of its cost.
pub fn coverage_hashes(case: &Case) -> Vec<u64> {
    let mut hashes = Vec::new();
    visit(case, &mut |terms| hashes.push(FxBuildHasher.hash_one(terms)));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

type Record<'r> = &'r mut dyn FnMut(&[Term]);

fn visit(case: &Case, record: Record) {
    let Ok(module) = case.module() else { return };
    let reflection = Reflection::new(&module, &case.inputs.specialisation);
    operations::visit(&module, &reflection, record);
    module.functions.iter().for_each(|function| control_flow::visit(function, record));
    interface::visit(case, &module, &reflection, record);
}

/// One word of a feature's name.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Term<'m> {
    Nothing,
    Text(&'m str),
    Count(usize),
    Stage(Stage),
    /// A scalar type and a number of lanes.
    Lanes(ScalarType, u32),
    Matrix(ScalarType, u32, u32),
    Enumerant(&'m Operand),
}

impl Term<'_> {
    fn flag(text: &'static str, is_set: bool) -> Self {
        if is_set { Self::Text(text) } else { Self::Nothing }
    }

    /// Aggregates are endless in their variety, so only their kind counts.
    fn of_type(reflection: &Reflection, ty: Word) -> Self {
        match reflection.type_of(ty) {
            Type::Scalar(scalar) => Self::Lanes(scalar, 1),
            Type::Vector(scalar, lanes) => Self::Lanes(scalar, lanes),
            Type::Matrix { column, columns } => match reflection.type_of(column) {
                Type::Vector(scalar, rows) => Self::Matrix(scalar, columns, rows),
                _ => Self::Nothing,
            },
            Type::Array { length: None, .. } => Self::Text("runtime-array"),
            Type::Array { .. } => Self::Text("array"),
            Type::Struct(_) => Self::Text("struct"),
            Type::Pointer(..) => Self::Text("pointer"),
            Type::Image(_) => Self::Text("image"),
            Type::Sampler => Self::Text("sampler"),
            Type::SampledImage(_) => Self::Text("sampled-image"),
            Type::Other => Self::Nothing,
        }
    }
}

impl fmt::Display for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Count(count) => write!(f, "{count}"),
            Self::Stage(stage) => write!(f, "{stage}"),
            Self::Lanes(scalar, 1) => write!(f, "{scalar}"),
            Self::Lanes(scalar, lanes) => write!(f, "{scalar}x{lanes}"),
            Self::Matrix(scalar, columns, rows) => write!(f, "{scalar}x{rows}x{columns}"),
            Self::Enumerant(operand) => write!(f, "{operand}"),
        }
    }
}
