//! Descriptions of functions: their scopes, lines and variables.

use super::{Debug, Describer, IS_LOCAL, IS_PUBLIC};
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, instruction, statement};

impl Describer {
    pub(super) fn function(&mut self, function: &mut Function) {
        let Some(id) = function.def_id() else { return };
        let (own, empty) = (self.declare_function(function), self.declare(Debug::Expression, &[]));
        let mut added = Vec::new();
        for (index, block) in function.blocks.iter_mut().enumerate() {
            let mut old = std::mem::take(&mut block.instructions).into_iter().peekable();
            let code = &mut block.instructions;
            let leads = |each: &Instruction| {
                matches!(each.op(), Op::Variable | Op::Phi | Op::Line | Op::NoLine)
            };
            code.extend(std::iter::from_fn(|| old.next_if(leads)));
            let variables: Vec<_> =
                code.iter().filter(|each| each.op() == Op::Variable).cloned().collect();
            let scope = if index > 0 && self.style.dice.chance(40) {
                let operands = [&self.place()[..], &[own]].concat();
                self.declare(Debug::LexicalBlock, &operands)
            } else {
                own
            };
            code.extend([self.instruction(Debug::Scope, &[scope]), self.line()]);
            if index == 0 {
                for (number, parameter) in (1..).zip(&function.parameters) {
                    code.push(self.local(parameter, [own, empty], Some(number)));
                }
                code.push(self.instruction(Debug::FunctionDefinition, &[own, id]));
            }
            code.extend(
                variables.iter().map(|variable| self.local(variable, [scope, empty], None)),
            );
            for each in old {
                let follows_merge = code
                    .last()
                    .is_some_and(|last| matches!(last.op(), Op::SelectionMerge | Op::LoopMerge));
                if !follows_merge && self.style.dice.chance(15) {
                    code.push(self.line());
                }
                let unused = self.unused_variable(&each);
                code.push(each);
                if let Some((variable, store)) = unused {
                    code.extend([self.local(&variable, [scope, empty], None), store]);
                    added.push(variable);
                }
            }
        }
        function.blocks[0].instructions.splice(0..0, added);
    }

    fn declare_function(&mut self, function: &Function) -> Word {
        let types =
            function.def.iter().chain(&function.parameters).filter_map(|each| each.result_type);
        let mut signature = vec![self.number(IS_PUBLIC)];
        signature.extend(types.map(|ty| self.contents(ty)));
        let (name, ty) = (self.text("function"), self.declare(Debug::TypeFunction, &signature));
        let place = self.place();
        let rest = [self.unit, name, self.number(IS_PUBLIC), place[1]];
        self.declare(Debug::Function, &[&[name, ty], &place[..], &rest].concat())
    }

    fn line(&mut self) -> Instruction {
        let [source, line, column] = self.place();
        self.instruction(Debug::Line, &[source, line, line, column, column])
    }

    /// Describes a variable or a parameter, and gives the instruction that ties it to that.
    fn local(
        &mut self,
        local: &Instruction,
        [scope, empty]: [Word; 2],
        number: Option<u32>,
    ) -> Instruction {
        let (id, ty) = local.result_id.zip(local.result_type).expect("it is a value");
        let head = [self.text("local"), self.contents(ty)];
        let mut operands = [&head[..], &self.place(), &[scope, self.number(IS_LOCAL)]].concat();
        operands.extend(number.map(|number| self.number(number)));
        let described = self.declare(Debug::LocalVariable, &operands);
        let is_variable = local.op() == Op::Variable || self.is_pointer(ty);
        self.instruction(
            if is_variable { Debug::Declare } else { Debug::Value },
            &[described, id, empty],
        )
    }

    /// Now and then, a variable for a scalar or vector result, and the store to it.
    fn unused_variable(&mut self, of: &Instruction) -> Option<(Instruction, Instruction)> {
        let (value, ty) = of.result_id.zip(of.result_type)?;
        let is_plain =
            matches!(self.globals.get(&ty)?.op(), Op::TypeInt | Op::TypeFloat | Op::TypeVector);
        (is_plain && self.style.adds_variables && self.style.dice.chance(8)).then_some(())?;
        let (pointer, id) =
            (self.module.pointer_type(StorageClass::Function, ty), self.module.fresh_id());
        let pointer_type = instruction(
            Op::TypePointer,
            None,
            Some(pointer),
            vec![StorageClass::Function.into(), Operand::IdRef(ty)],
        );
        self.globals.insert(pointer, pointer_type);
        let variable =
            instruction(Op::Variable, Some(pointer), Some(id), vec![StorageClass::Function.into()]);
        Some((variable, statement(Op::Store, [id, value])))
    }
}
