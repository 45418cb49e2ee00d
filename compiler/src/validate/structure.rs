//! Handles, control flow and dominance.

use super::instructions::Context;
use super::{Place, Rule, Validator, lowered};
use crate::edit::{Dominators, cfg};
use crate::ir::{BlockId, Function, Instruction, Op, Stage, Terminator, TypeId, Value};
use crate::text::type_name;
use smallvec::SmallVec;

/// Where each instruction is: its block, and its position there.
type Positions = Vec<Option<(BlockId, u32)>>;

impl Validator<'_> {
    pub(super) fn entry_point(&mut self) {
        let is_plain = |f: &Function| f.parameters.is_empty() && f.result == TypeId::VOID;
        if !self.shader.functions.first().is_some_and(is_plain) {
            self.report(Place::Header, Rule::EntryPoint, "see the first function");
        }
        if self.shader.lowered && self.shader.functions.len() > 1 {
            self.report(Place::Header, Rule::Lowered, "there are several functions");
        }
    }

    pub(super) fn function(&mut self, index: usize) {
        let errors_before = self.errors.len();
        let function = &self.shader.functions[index];
        self.graph(index, function);
        let positions = self.positions(index, function);
        if self.errors.len() > errors_before {
            return;
        }
        let dominators = Dominators::new(function);
        let available = |value: Value, block, position| match positions[value.index()] {
            Some((home, at)) if home == block => at < position,
            Some((home, _)) => dominators.dominates(home, block),
            None => function[value].op.is_floating(),
        };
        let missing = |value: Value| match positions[value.index()] {
            Some(_) => "an operand is defined on only some paths here",
            None => "an operand's instruction has been removed",
        };
        for id in function.block_ids() {
            let block = &function[id];
            let phi_count = cfg::phis(function, id).count();
            for (position, &value) in block.instructions.iter().enumerate() {
                let (place, instruction) = (Place::Instruction(index, value), &function[value]);
                let is_phi = instruction.op == Op::Phi;
                if is_phi && position >= phi_count {
                    self.report(place, Rule::PhiPosition, "it follows another instruction");
                } else if is_phi && instruction.operands.len() != block.predecessors.len() {
                    self.report(place, Rule::PhiOperands, "the counts differ");
                } else {
                    for (nth, &operand) in instruction.operands.iter().enumerate() {
                        let (from, before) = if is_phi {
                            (block.predecessors[nth], u32::MAX)
                        } else {
                            (id, position as u32)
                        };
                        if !available(operand, from, before) {
                            self.report(place, Rule::Dominance, missing(operand));
                        }
                    }
                }
                self.instruction(place, function, instruction);
            }
            let place = Place::Terminator(index, id);
            if let Some(operand) = block.terminator.operand()
                && !available(operand, id, u32::MAX)
            {
                self.report(place, Rule::Dominance, missing(operand));
            }
            self.terminator(place, function, &block.terminator);
        }
    }

    fn graph(&mut self, index: usize, function: &Function) {
        let count = function.blocks.len();
        let mut targets = function.blocks.iter().flat_map(|block| block.terminator.targets());
        if count == 0 || targets.any(|target| target.index() >= count) {
            return self.report(Place::Header, Rule::Handle, "a block does not exist");
        }
        for (id, actual) in function.block_ids().zip(cfg::predecessors(function)) {
            let mut listed: SmallVec<[BlockId; 4]> = function[id].predecessors[..].into();
            listed.sort_unstable();
            if listed != actual {
                self.report(Place::Block(index, id), Rule::Predecessors, "the edges differ");
            }
            if actual.first().map_or(id.index() != 0, |&first| first >= id) {
                self.report(Place::Block(index, id), Rule::BlockOrder, "it is out of place");
            }
        }
    }

    fn positions(&mut self, index: usize, function: &Function) -> Positions {
        let mut positions = vec![None; function.value_count()];
        // A floating operand is checked where it is first used.
        let mut checked = vec![false; function.value_count()];
        for id in function.block_ids() {
            for (&value, position) in function[id].instructions.iter().zip(0..) {
                let place = Place::Instruction(index, value);
                if !self.has_valid_handles(function, value) {
                    self.report(place, Rule::Handle, "it names something that does not exist");
                    continue;
                }
                let placed_before = positions[value.index()].replace((id, position)).is_some();
                if placed_before || function[value].op.is_floating() {
                    self.report(place, Rule::Placement, "it should not be here");
                }
                for &operand in &function[value].operands {
                    self.floating(place, function, operand, &mut checked);
                }
            }
            if let Some(operand) = function[id].terminator.operand() {
                self.floating(Place::Terminator(index, id), function, operand, &mut checked);
            }
        }
        positions
    }

    fn floating(&mut self, user: Place, function: &Function, value: Value, checked: &mut [bool]) {
        if checked.get_mut(value.index()).is_some_and(|seen| std::mem::replace(seen, true)) {
            return;
        }
        if !self.has_valid_handles(function, value) {
            self.report(user, Rule::Handle, "an operand does not exist");
        } else if function[value].op.is_floating() {
            self.instruction(user, function, &function[value]);
        }
    }

    fn has_valid_handles(&self, function: &Function, value: Value) -> bool {
        let shader = self.shader;
        value.index() < function.value_count() && {
            let Instruction { op, ty, ref operands, .. } = function[value];
            ty.index() < shader.types.iter().len()
                && operands.iter().all(|operand| operand.index() < function.value_count())
                && op.variable().is_none_or(|variable| variable.index() < shader.variables.len())
                && !matches!(op, Op::Call(callee) if callee.index() >= shader.functions.len())
        }
    }

    fn instruction(&mut self, place: Place, function: &Function, instruction: &Instruction) {
        let shader = self.shader;
        if let Some(variable) = instruction.op.variable() {
            self.used[variable.index()] = true;
        }
        let operands: SmallVec<[TypeId; 8]> =
            instruction.operands.iter().map(|&operand| function[operand].ty).collect();
        let context = Context { shader, function, instruction, operands: &operands };
        let verdict = context.check().and_then(|()| lowered::check(&context));
        if let Err(rule) = verdict {
            let name = |&ty: &TypeId| type_name(&shader.types, ty);
            let operands = operands.iter().take(16).map(name).collect::<Vec<_>>().join(", ");
            let (op, result) = (crate::text::op_name(instruction.op), name(&instruction.ty));
            self.report(place, rule, format!("{op} takes ({operands}) and gives {result}"));
        }
    }

    fn terminator(&mut self, place: Place, function: &Function, terminator: &Terminator) {
        let ty = terminator.operand().map(|operand| function[operand].ty);
        let fits = match terminator {
            Terminator::Branch(..) => ty == Some(TypeId::BOOL),
            Terminator::Switch { cases, .. } => {
                let scalar = ty.and_then(TypeId::scalar).filter(|scalar| scalar.is_int());
                scalar.is_some_and(|scalar| cases.iter().all(|case| case.0 <= scalar.mask()))
            }
            Terminator::Return(_) => ty == Some(function.result).filter(|&ty| ty != TypeId::VOID),
            Terminator::Kill if self.shader.stage != Stage::Fragment => {
                return self.report(place, Rule::Stage, "kill");
            }
            _ => true,
        };
        if !fits {
            let name = type_name(&self.shader.types, ty.unwrap_or(TypeId::VOID));
            self.report(place, Rule::Terminator, format!("it has {name}"));
        }
    }
}
