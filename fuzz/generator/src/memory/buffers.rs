//! The case's buffers. Each block gains a member whenever code wants one, and is declared last.
//!
//! There are at most four storage buffers and 128 bytes of push constants, as on any device.

use super::Variable;
use crate::generator::Generator;
use crate::module::{Extent, Part, Ty, U32};
use rustc_hash::FxHashMap;
use spvhunt_case::{Descriptor, Feature, Resource};
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

const PUSH_CONSTANT_BYTES: u32 = 128;
/// Half of the least `maxUniformBufferRange`, which leaves room for any one more member.
const UNIFORM_BYTES: u32 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// A storage buffer that is only read.
    Input,
    Uniform,
    PushConstant,
    /// A storage buffer whose last member is a runtime array.
    Unsized,
    Output,
}

impl BlockKind {
    fn least_alignment(self) -> u32 {
        if self == Self::Uniform { 16 } else { 1 }
    }
}

struct Block {
    kind: BlockKind,
    variable: Word,
    members: Vec<Part>,
    /// The index and type of each member that is a pointer, and is laid out as a 64-bit integer.
    pointers: Vec<(usize, Word)>,
    extent: Extent,
    /// The bytes of each descriptor; more than one make a descriptor array.
    contents: Vec<Vec<u8>>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    /// Whether storage buffers take the form that they had before SPIR-V 1.3.
    pub(crate) use_buffer_block: bool,
    pub(crate) writes_runtime_array: bool,
    /// By storage class, pointee and stride.
    pub(crate) strided_pointers: FxHashMap<[u32; 3], Word>,
    blocks: Vec<Block>,
}

impl Buffers {
    pub(crate) fn has(&self, kind: BlockKind) -> bool {
        self.blocks.iter().any(|block| block.kind == kind)
    }

    /// Makes the newest 64-bit integer in a variable's block a pointer.
    pub(crate) fn declare_latest_as(&mut self, variable: Word, pointer_type: Word) {
        for block in self.blocks.iter_mut().filter(|block| block.variable == variable) {
            let latest = block.members.iter().rposition(|member| member.ty == U32.with_bits(64));
            block.pointers.extend(latest.map(|index| (index, pointer_type)));
        }
    }

    fn size(&self, kind: BlockKind) -> u32 {
        self.blocks.iter().find(|block| block.kind == kind).map_or(0, |block| block.extent.size)
    }

    fn class(&self, kind: BlockKind) -> StorageClass {
        match kind {
            BlockKind::PushConstant => StorageClass::PushConstant,
            BlockKind::Uniform => StorageClass::Uniform,
            _ if self.use_buffer_block => StorageClass::Uniform,
            _ => StorageClass::StorageBuffer,
        }
    }
}

impl Generator {
    /// A new member of one of the blocks that are only read.
    pub(crate) fn input_variable(&mut self, ty: Ty, scalars: &[u64]) -> Variable {
        self.input_member(ty, scalars, true)
    }

    /// The same, for an array that each invocation indexes in its own way.
    pub(crate) fn divergent_input_variable(&mut self, ty: Ty, scalars: &[u64]) -> Variable {
        self.input_member(ty, scalars, false)
    }

    fn input_member(&mut self, ty: Ty, scalars: &[u64], may_push: bool) -> Variable {
        let is_small = self.leaves(ty).iter().any(|scalar| scalar.bits() < 32);
        let mut kind =
            self.dice.pick(&[BlockKind::Input, BlockKind::Uniform, BlockKind::PushConstant]);
        // Staying with a block that exists saves the declarations of another.
        if let Some(block) =
            self.buffers.blocks.iter().find(|block| block.kind != BlockKind::Output)
            && block.kind != BlockKind::Unsized
            && self.dice.chance(80)
        {
            kind = block.kind;
        }
        let fits = match kind {
            BlockKind::Uniform => {
                self.suits_uniform_buffer(ty)
                    && self.buffers.size(kind) < UNIFORM_BYTES
                    && self.takes(Feature::UniformBuffers)
            }
            _ => true,
        };
        if !fits {
            kind = BlockKind::Input;
        }
        let part = self.lay_out(ty, kind.least_alignment());
        if kind == BlockKind::PushConstant {
            let own = self.extent(part, 1);
            let fits = self.buffers.size(kind) + 2 * own.alignment + own.size
                <= PUSH_CONSTANT_BYTES
                && may_push
                && self.may(Feature::PushConstants)
                && (!is_small || self.may(Feature::SmallPushConstants))
                && (!ty.is_aggregate() || self.takes(Feature::PushConstantAggregates));
            if !fits {
                kind = BlockKind::Input;
            } else if is_small {
                self.uses(Feature::SmallPushConstants);
            }
        }
        self.add_member(kind, part, scalars)
    }

    /// Whether the code at hand may write the output buffer.
    pub(crate) fn has_output_buffer(&self) -> bool {
        self.entry.writes_buffers && !self.function.is_shared
    }

    /// A place in the output buffer that no other invocation touches. Unless the caller gives it
    /// `scalars`, it holds a pattern that no result is likely to have.
    pub(crate) fn output_variable(&mut self, part: Part, scalars: &[u64]) -> Variable {
        let count = self.entry.invocations;
        if count == 1 {
            return self.add_member(BlockKind::Output, part, scalars);
        }
        let array = self.repeat(part, count, 1);
        let mut variable =
            self.add_member(BlockKind::Output, array, &scalars.repeat(count as usize));
        variable.path.push(self.invocation_index().id);
        Variable { ty: part.ty, is_portable: false, ..variable }
    }

    pub(crate) fn add_member(&mut self, kind: BlockKind, part: Part, scalars: &[u64]) -> Variable {
        self.allow_small_scalars(kind, part.ty);
        if kind == BlockKind::Output {
            self.note_memory_write();
        }
        if kind == BlockKind::PushConstant {
            self.uses(Feature::PushConstants);
        }
        let mut block = self.take_block(kind);
        let member = self.append(&mut block.extent, part, kind.least_alignment());
        let element = self.dice.index(block.contents.len());
        for bytes in &mut block.contents {
            bytes.resize(block.extent.size as usize, 0x2a);
        }
        self.write_scalars(&mut block.contents[element], 0, member, &mut scalars.iter());
        let mut variable = Variable::new(block.variable, self.buffers.class(kind), part.ty);
        let is_array = block.contents.len() > 1;
        variable.path.push(self.uint(block.members.len() as u32));
        block.members.push(member);
        self.buffers.blocks.push(block);
        self.buffers.blocks.sort_by_key(|block| block.variable);
        if is_array {
            self.choose_descriptor(&mut variable, kind, element as u32);
        }
        Variable { is_writable: kind == BlockKind::Output, ..variable }
    }

    /// Starts a path with the index of a descriptor, which is the same in every invocation.
    fn choose_descriptor(&mut self, variable: &mut Variable, kind: BlockKind, element: u32) {
        let index = if self.opts(Feature::DynamicDescriptors, 25) {
            self.module.capability(match kind {
                BlockKind::Uniform => Capability::UniformBufferArrayDynamicIndexing,
                _ => Capability::StorageBufferArrayDynamicIndexing,
            });
            variable.is_portable = false;
            self.buffered(U32, &[element.into()]).id
        } else {
            self.uint(element)
        };
        variable.path.insert(0, index);
    }

    fn take_block(&mut self, kind: BlockKind) -> Block {
        if let Some(index) = self.buffers.blocks.iter().position(|block| block.kind == kind) {
            return self.buffers.blocks.remove(index);
        }
        let may_be_array = matches!(kind, BlockKind::Input | BlockKind::Uniform)
            && self.may(Feature::DescriptorArrays);
        let count = if may_be_array && self.opts(Feature::BufferArrays, 12) { 2 } else { 1 };
        if count > 1 {
            self.uses(Feature::DescriptorArrays);
        }
        let (variable, extent) = (self.module.id(), Extent { size: 0, alignment: 1 });
        let (members, pointers) = Default::default();
        Block { kind, variable, members, pointers, extent, contents: vec![Vec::new(); count] }
    }

    pub(crate) fn declare_buffers(&mut self) {
        for mut block in std::mem::take(&mut self.buffers.blocks) {
            let mut ty = self.declare_block_type(&block);
            if block.contents.len() > 1 {
                let length = self.uint(block.contents.len() as u32);
                ty = self.module.declare_anew(Op::TypeArray, None, &[ty, length]);
            }
            self.module.variable(block.variable, self.buffers.class(block.kind), ty);
            if block.kind != BlockKind::Unsized {
                let size = block.extent.size.next_multiple_of(block.extent.alignment.max(16));
                block.contents.iter_mut().for_each(|bytes| bytes.resize(size as usize, 0));
            }
            if block.kind == BlockKind::PushConstant {
                self.inputs.push_constants = block.contents.swap_remove(0);
                continue;
            }
            let first = self.bind(block.variable);
            for (element, bytes) in (0..).zip(block.contents) {
                self.inputs
                    .resources
                    .insert(Descriptor { element, ..first }, Resource::Buffer(bytes));
            }
        }
    }

    fn declare_block_type(&mut self, block: &Block) -> Word {
        let (last, others) =
            block.members.split_last().expect("a block is made for its first member");
        let type_of = |g: &mut Self, index: usize| {
            let pointer = block.pointers.iter().find(|pointer| pointer.0 == index);
            pointer.map_or_else(|| g.type_id(block.members[index].ty), |pointer| pointer.1)
        };
        let mut members: Vec<_> = (0..others.len()).map(|index| type_of(self, index)).collect();
        members.push(if block.kind == BlockKind::Unsized {
            let element = self.type_id(self.part(last.ty, 0));
            let array = self.module.declare_anew(Op::TypeRuntimeArray, None, &[element]);
            let stride = self.extent(*last, 1).size / self.part_count(last.ty);
            self.module.decorate(array, Decoration::ArrayStride, &[stride]);
            array
        } else {
            type_of(self, others.len())
        });
        let id = self.module.declare_anew(Op::TypeStruct, None, &members);
        self.decorate_members(id, &block.members);
        let is_storage = !matches!(block.kind, BlockKind::Uniform | BlockKind::PushConstant);
        let is_old = is_storage && self.buffers.use_buffer_block;
        self.module.decorate(
            id,
            if is_old { Decoration::BufferBlock } else { Decoration::Block },
            &[],
        );
        let is_written = block.kind == BlockKind::Output
            || block.kind == BlockKind::Unsized && self.buffers.writes_runtime_array;
        if is_written && self.opts(Feature::MemoryDecorations, 15) {
            let promise =
                self.dice.pick(&[Decoration::Coherent, Decoration::Restrict, Decoration::Volatile]);
            self.module.decorate(block.variable, promise, &[]);
        }
        if is_storage && !is_written {
            if members.len() > 3 {
                self.module.decorate(block.variable, Decoration::NonWritable, &[]);
            } else {
                for member in 0..members.len() as u32 {
                    self.module.decorate_member(id, member, Decoration::NonWritable, &[]);
                }
            }
        }
        id
    }
}
