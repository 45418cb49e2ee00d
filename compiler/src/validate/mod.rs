//! The IR's invariants. [`Rule`] lists them all.
//!
//! Handles and the control-flow graph are checked first, since the other checks index by them.
//! Then every other error is gathered.

mod arithmetic;
mod images;
mod instructions;
mod lowered;
mod structure;
mod variables;

use crate::ir::Shader;
use crate::text::{Place, Printer};
use crate::{Error, ValidationFailure, Violation};
use strum::{IntoStaticStr, VariantArray};

macro_rules! rules {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
        pub(crate) enum Rule {
            $(#[strum(serialize = $text)] $name,)*
        }
    };
}

rules! {
    Handle "a handle must be in range"
    EntryPoint "the entry point takes and returns nothing"
    Predecessors "a block must list exactly its predecessors"
    BlockOrder "the entry has no predecessor and every other block follows one"
    Placement "an instruction must be in exactly one block, or in none if it is floating"
    Dominance "a definition must dominate its uses"
    PhiPosition "phis must come first in their block"
    PhiOperands "a phi needs an operand of its type for each predecessor"
    Terminator "a terminator's operand must have the type that it needs"
    Constant "a constant must fit its type"
    Parameter "a parameter must have its declared type"
    Call "a call must match its callee"
    Alu "arithmetic must match its opcode's signature"
    Composite "a composite's parts must match its type"
    Pointer "a pointer must be derived and accessed at its type"
    Atomic "an atomic's data must suit its operation"
    SampledImage "sampling needs a sampled image, made of an image and a sampler"
    Image "an image operation's operands must suit its image"
    Operands "an instruction's operands and result must have their fixed types"
    Stage "an instruction must be legal in the stage"
    Memory "memory is accessed by aligned scalars, as its mode allows"
    Lowered "the lowered form has only scalars and lowered instructions"
    EmptyBlock "a uniform block must have members"
    InterfaceType "an interface type must be the variable's own struct"
    Members "per-member data must match the interface type"
    Compact "a compact variable must be an array of scalars"
    ModeForType "a variable's type must suit its mode"
    Layout "a block needs a layout in the shape of its type"
    ModeForStage "a variable's mode must be legal in the stage"
    PerVertex "a per-vertex variable must be an array"
    Patch "only control outputs and evaluation inputs may be patch"
    Location "an input or output needs a location or a built-in"
}

struct Validator<'a> {
    shader: &'a Shader,
    errors: Vec<(Place, Violation)>,
    /// Whether some instruction names each variable.
    used: Vec<bool>,
}

impl Validator<'_> {
    #[cold]
    fn report(&mut self, place: Place, rule: Rule, detail: impl Into<String>) {
        self.errors.push((place, Violation { rule: rule.into(), detail: detail.into() }));
    }
}

/// Checks every invariant of the IR. `pass` names what ran last, for the error.
pub(crate) fn validate(shader: &Shader, pass: &'static str) -> Result<(), Error> {
    let used = vec![false; shader.variables.len()];
    let mut validator = Validator { shader, errors: Vec::new(), used };
    validator.entry_point();
    for index in 0..shader.functions.len() {
        validator.function(index);
    }
    validator.variables();
    if validator.errors.is_empty() {
        return Ok(());
    }
    let listing = Printer::new(shader, &validator.errors).print();
    let errors = validator.errors.into_iter().map(|(_, violation)| violation).collect();
    Err(Error::Validation(Box::new(ValidationFailure { pass, errors, listing })))
}

fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}
