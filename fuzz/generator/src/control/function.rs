//! The function being written.

use super::exits::Target;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{Section, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{FunctionControl, Op, Word};

/// Where the innermost scope's own values and variables start.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope {
    pub(crate) values: usize,
    pub(crate) variables: usize,
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) id: Word,
    /// The type and id of each.
    pub(crate) parameters: Vec<[Word; 2]>,
    pub(crate) locals: Section,
    /// Code that runs first, and so dominates all else.
    pub(crate) prologue: Section,
    pub(crate) code: Section,
    first_label: Word,
    /// The current block.
    pub(crate) label: Word,
    pub(crate) values: Vec<Value>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) scope: Scope,
    /// Where breaks and continues can go, innermost last.
    pub(super) targets: Vec<Target>,
    /// The counter of each loop around the current block, and a number that it is below.
    pub(crate) counters: Vec<(Value, u32)>,
    /// The globals that an entry point must list if it reaches this function.
    pub(crate) interface: Vec<Word>,
    pub(crate) invocation_index: Option<Value>,
    /// Constructs around the current block.
    pub(crate) depth: u32,
    /// Calls between the entry point and here.
    pub(crate) call_depth: u32,
    /// How often the current block can run in one invocation.
    pub(crate) repeats: u32,
    /// A bound on the statements run.
    pub(crate) cost: u32,
    /// Whether the current block must remain one block.
    pub(crate) is_straight: bool,
    /// Whether the current block is in a continue construct, which nothing may leave early.
    pub(crate) is_sealed: bool,
    /// Whether every invocation must get to the end of the statement at hand.
    pub(crate) is_confined: bool,
    /// Whether it is in a switch's case that a device may run with some selectors apart.
    pub(crate) is_loose: bool,
    /// Whether any stage may call it, so that it must do nothing but read buffers and compute.
    pub(crate) is_shared: bool,
    /// Set by the first return of a value.
    pub(crate) result: Option<(Ty, Fact)>,
    /// The type of the pointer that it returns in place of a value.
    pub(crate) returned_pointer: Option<Word>,
}

impl Generator {
    pub(crate) fn new_function(&mut self) -> Function {
        let (id, label) = (self.module.id(), self.module.id());
        Function { id, first_label: label, label, repeats: 1, ..Function::default() }
    }

    /// Whether the current block is in the entry point's own function and in no construct.
    pub(crate) fn is_top_level(&self) -> bool {
        self.function.depth == 0 && self.function.call_depth == 0
    }

    /// Whether every invocation gets here, all together.
    pub(crate) fn is_uniform(&self) -> bool {
        self.is_top_level() && !self.entry.may_have_left
    }

    pub(crate) fn return_type(&mut self, result: Option<(Ty, Fact)>) -> Word {
        match result {
            Some((ty, _)) => self.type_id(ty),
            None => self.module.declare(Op::TypeVoid, None, &[]),
        }
    }

    /// Adds a function whose last block has ended to the module.
    pub(crate) fn add_function(&mut self, function: &Function) {
        let returned =
            function.returned_pointer.unwrap_or_else(|| self.return_type(function.result));
        let parameters = function.parameters.iter().map(|parameter| parameter[0]);
        let signature: Vec<_> = [returned].into_iter().chain(parameters).collect();
        let signature = self.module.declare(Op::TypeFunction, None, &signature);
        let control = if function.call_depth > 0 && self.opts(Feature::ControlHints, 35) {
            self.dice.pick(&[FunctionControl::INLINE, FunctionControl::DONT_INLINE])
        } else {
            FunctionControl::NONE
        };
        self.maybe_name(function.id);
        let mut section = Section::default();
        section.push(Op::Function, &[returned, function.id, control.bits(), signature]);
        for parameter in &function.parameters {
            section.push(Op::FunctionParameter, parameter);
        }
        section.push(Op::Label, &[function.first_label]);
        for part in [&function.locals, &function.prologue, &function.code] {
            section.0.extend(&part.0);
        }
        section.push(Op::FunctionEnd, &[]);
        // A function may come before those that it calls, as glslang's main does.
        let functions = &mut self.module.functions.0;
        let at = if self.dice.chance(50) { 0 } else { functions.len() };
        functions.splice(at..at, section.0);
    }
}
