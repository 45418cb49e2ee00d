//! Rewriting a module one instruction at a time.

use crate::original::{GLSL, Original};
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{GlslStd450Op, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, Module, id_operands, instruction, statement};

/// One instruction of a block, and the code that a rule puts before it.
pub(crate) struct Site<'s, 'm> {
    pub(crate) original: &'s Original<'m>,
    pub(crate) at: At,
    pub(crate) old: &'m Instruction,
    /// What takes its place; at first a copy.
    pub(crate) new: Instruction,
    /// The new module, for its declarations.
    pub(crate) module: &'s mut Module,
    pub(crate) code: Vec<Instruction>,
    variables: &'s mut Vec<(usize, Instruction)>,
}

impl<'m> Original<'m> {
    /// The module after `rule` has seen each instruction; `None` if it changed nothing. A rule
    /// answers `None` to leave an instruction as it is.
    pub(crate) fn rewrite(&self, rule: impl Fn(&mut Site<'_, 'm>) -> Option<()>) -> Option<Module> {
        let mut rewritten = self.module.without_functions();
        let (mut changes, mut variables) = (Vec::new(), Vec::new());
        for (at, old) in self.module.body() {
            let (new, module, variables) = (old.clone(), &mut rewritten, &mut variables);
            let mut site =
                Site { original: self, at, old, new, module, code: Vec::new(), variables };
            if rule(&mut site).is_some() && !(site.code.is_empty() && site.new == *old) {
                changes.push((at, site.code, site.new));
            }
        }
        // Most modules lack the trigger, and their code is never copied.
        if changes.is_empty() {
            return None;
        }
        rewritten.functions.clone_from(&self.module.functions);
        let (mut body, mut changes) = (self.module.body(), changes.into_iter().peekable());
        rewritten.expand(|_, old, block| {
            let (at, _) = body.next().expect("the copy has the same instructions");
            let Some((_, code, new)) = changes.next_if(|change| change.0 == at) else {
                return block.push(old);
            };
            // Nothing may stand between a merge instruction and its branch.
            let is_merge =
                |last: &mut Instruction| matches!(last.op(), Op::SelectionMerge | Op::LoopMerge);
            let merge = block.pop_if(is_merge);
            block.extend(code.into_iter().chain(merge).chain([new]));
        });
        for (function, variable) in variables {
            rewritten.insert(At::new(function, 0, 0), vec![variable]);
        }
        Some(rewritten)
    }
}

/// A function's variable of the type `ty`, and its id.
pub(crate) fn local_variable(module: &mut Module, ty: Word) -> (Instruction, Word) {
    let (pointer, id) = (module.pointer_type(StorageClass::Function, ty), module.fresh_id());
    (instruction(Op::Variable, Some(pointer), Some(id), vec![StorageClass::Function.into()]), id)
}

impl Site<'_, '_> {
    pub(crate) fn only(&self, ops: &[Op]) -> Option<()> {
        ops.contains(&self.old.op()).then_some(())
    }

    pub(crate) fn emit(
        &mut self,
        op: Op,
        (scalar, lanes): (ScalarType, u32),
        ids: &[Word],
    ) -> Word {
        let ty = scalar.intern(self.module, lanes);
        self.module.emit(&mut self.code, op, ty, ids)
    }

    pub(crate) fn emit_glsl(&mut self, op: GlslStd450Op, scalar: ScalarType, of: Word) -> Word {
        let mut sets = self.module.ext_inst_imports.iter();
        let set = sets.find(|set| set.string_at(0) == Some(GLSL)).and_then(|set| set.result_id);
        let set = set.unwrap_or_else(|| {
            let id = self.module.fresh_id();
            let import = instruction(Op::ExtInstImport, None, Some(id), vec![GLSL.into()]);
            self.module.ext_inst_imports.push(import);
            id
        });
        let (ty, id) = (scalar.intern(self.module, 1), self.module.fresh_id());
        let number = Operand::LiteralExtInstInteger(op as u32);
        let operands = vec![Operand::IdRef(set), number, Operand::IdRef(of)];
        self.code.push(instruction(Op::ExtInst, Some(ty), Some(id), operands));
        id
    }

    pub(crate) fn constant(&mut self, (scalar, lanes): (ScalarType, u32), bits: u64) -> Word {
        let ty = scalar.intern(self.module, lanes);
        self.module.splat(ty, scalar.constant(bits))
    }

    /// Each lane of a scalar or vector.
    pub(crate) fn split(&mut self, value: Word) -> Option<Vec<Word>> {
        let (scalar, lanes) = self.original.lanes(value)?;
        let ty = scalar.intern(self.module, 1);
        let extract = |lane| self.module.extract(&mut self.code, ty, value, lane);
        Some(if lanes == 1 { vec![value] } else { (0..lanes).map(extract).collect() })
    }

    /// Makes it another instruction with the same result.
    pub(crate) fn replace(&mut self, op: Op, ids: impl IntoIterator<Item = Word>) -> Option<()> {
        self.new = instruction(op, self.old.result_type, self.old.result_id, id_operands(ids));
        Some(())
    }

    pub(crate) fn set_operand(&mut self, index: usize, value: Word) -> Option<()> {
        *self.new.operands.get_mut(index)?.id_ref_any_mut()? = value;
        Some(())
    }

    /// Stores a value in a new variable, and answers that.
    pub(crate) fn store(&mut self, ty: Word, value: Word) -> Word {
        let (declaration, variable) = local_variable(self.module, ty);
        self.variables.push((self.at.function, declaration));
        self.code.push(statement(Op::Store, [variable, value]));
        variable
    }

    /// Passes an operand through a variable, where a constant folder does not see it.
    pub(crate) fn hide_operand(&mut self, index: usize) -> Option<()> {
        let value = self.old.id_at(index)?;
        let ty = self.original.definitions.type_of(value)?;
        self.original.fits_a_variable(ty).then_some(())?;
        let variable = self.store(ty, value);
        let loaded = self.module.emit(&mut self.code, Op::Load, ty, &[variable]);
        self.set_operand(index, loaded)
    }
}
