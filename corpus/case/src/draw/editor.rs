//! Adding code that runs after an entry point, and the buffer that it stores to.

use crate::reflect::{EntryPoint, InterfaceScalar, Reflection};
use crate::{Descriptor, ScalarType};
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, FunctionControl, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module, id_operands, instruction, new_block, statement};

pub(super) type Code = Vec<Instruction>;

pub(crate) struct Editor<'e> {
    pub(super) reflection: &'e Reflection<'e>,
    pub(super) entry: &'e EntryPoint<'e>,
    /// Has only this entry point.
    pub(crate) module: Module,
}

impl<'e> Editor<'e> {
    pub(crate) fn new(reflection: &'e Reflection<'e>, entry: &'e EntryPoint<'e>) -> Self {
        let mut module = reflection.module.clone();
        module.entry_points.retain(|each| {
            each.operands[0] == entry.stage.model().into() && each.string_at(2) == Some(entry.name)
        });
        module.execution_modes.retain(|mode| mode.id_at(0) == Some(entry.function));
        Self { reflection, entry, module }
    }

    pub(crate) fn constant(&mut self, scalar: ScalarType, value: impl Into<f64>) -> Word {
        let ty = scalar.intern(&mut self.module, 1);
        self.module.splat(ty, scalar.constant(scalar.encode(value.into())))
    }

    pub(crate) fn variable(
        &mut self,
        class: StorageClass,
        ty: Word,
        initialiser: Option<Word>,
    ) -> Word {
        let pointer = self.module.pointer_type(class, ty);
        let operands = [class.into()].into_iter().chain(initialiser.map(Operand::IdRef)).collect();
        let variable = self.module.declare(Op::Variable, Some(pointer), operands);
        if class == StorageClass::Input || self.module.version() >= (1, 4) {
            self.module.entry_points[0].operands.push(Operand::IdRef(variable));
        }
        variable
    }

    /// The entry point's own variable for a built-in.
    pub(crate) fn built_in(&self, which: BuiltIn) -> Option<Word> {
        let decoration = |id| self.reflection.decoration(id, None, Decoration::BuiltIn);
        self.entry.listed.iter().copied().find(|&id| decoration(id) == Some(&[which.into()]))
    }

    fn buffer_class(&self) -> StorageClass {
        if self.module.version() < (1, 3) {
            StorageClass::Uniform
        } else {
            StorageClass::StorageBuffer
        }
    }

    /// A storage buffer of arrays that lie `spacing` bytes apart.
    pub(crate) fn buffer(&mut self, arrays: &[Word], spacing: u32, at: Descriptor) -> Word {
        let block = self.module.declare(Op::TypeStruct, None, id_operands(arrays.iter().copied()));
        for member in 0..arrays.len() as u32 {
            let offset = [Decoration::Offset.into(), (member * spacing).into()];
            let operands = [[Operand::IdRef(block), member.into()], offset].concat();
            self.module.annotations.push(instruction(Op::MemberDecorate, None, None, operands));
        }
        let class = self.buffer_class();
        let kind = if class == StorageClass::Uniform {
            Decoration::BufferBlock
        } else {
            Decoration::Block
        };
        self.module.decorate(block, kind, None);
        let buffer = self.variable(class, block, None);
        self.module.decorate(buffer, Decoration::DescriptorSet, Some(at.set));
        self.module.decorate(buffer, Decoration::Binding, Some(at.binding));
        buffer
    }

    /// `vertex` indexes a per-vertex array.
    pub(crate) fn load_output(
        &mut self,
        code: &mut Code,
        output: &InterfaceScalar,
        vertex: Option<Word>,
    ) -> Word {
        let ty = output.scalar.intern(&mut self.module, 1);
        let mut chain = vec![output.variable];
        chain.extend(output.vertices.and(vertex));
        chain.extend(output.path.iter().map(|&index| self.constant(ScalarType::Uint(32), index)));
        let pointer = self.module.pointer_type(StorageClass::Output, ty);
        let from = match chain[..] {
            [whole] => whole,
            _ => self.module.emit(code, Op::AccessChain, pointer, &chain),
        };
        self.module.emit(code, Op::Load, ty, &[from])
    }

    pub(crate) fn store(
        &mut self,
        code: &mut Code,
        (buffer, array, index): (Word, u32, Word),
        (value, ty): (Word, Word),
    ) {
        let (member, class) = (self.constant(ScalarType::Uint(32), array), self.buffer_class());
        let pointer = self.module.pointer_type(class, ty);
        let to = self.module.emit(code, Op::AccessChain, pointer, &[buffer, member, index]);
        code.push(statement(Op::Store, [to, value]));
    }

    /// A new entry point calls the old one, wherever that returns, and then runs `after`.
    pub(crate) fn append(&mut self, after: Code) -> Option<()> {
        let (old, module) = (self.entry.function, &mut self.module);
        let mut head = module.functions.iter().find(|f| f.def_id() == Some(old))?.def.clone()?;
        let mut code = Code::new();
        module.emit(&mut code, Op::FunctionCall, head.result_type?, &[old]);
        code.extend(after.into_iter().chain([statement(Op::Return, [])]));
        let (new, label) = (module.fresh_id(), module.fresh_id());
        (head.result_id, head.operands[0]) = (Some(new), FunctionControl::NONE.into());
        let (blocks, end) = (vec![new_block(label, code)], Some(statement(Op::FunctionEnd, [])));
        module.functions.push(Function { def: Some(head), end, parameters: Vec::new(), blocks });
        module.entry_points[0].operands[1] = Operand::IdRef(new);
        module.execution_modes.iter_mut().for_each(|mode| mode.operands[0] = Operand::IdRef(new));
        Some(())
    }
}
