//! An array that pointers move about in.

use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{I32, Ty};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};

pub(super) struct Elements {
    /// The array. If it is reached by address, its base points at its first element.
    pub(super) array: Variable,
    pub(super) element: Ty,
    pub(super) length: u32,
    /// 0 if it has no layout.
    pub(super) stride: u32,
    pub(super) alignment: u32,
    /// Of a pointer to an element.
    pub(super) pointer_type: Word,
}

/// A pointer to one of the elements `low..=high`.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) id: Word,
    pub(super) ty: Word,
    pub(super) low: u32,
    pub(super) high: u32,
}

impl Cursor {
    /// The pointer `id`, which is this one or `other`.
    pub(super) fn or(self, other: Self, id: Word) -> Self {
        Self { id, low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }
}

impl Elements {
    pub(super) fn of_variable(g: &mut Generator, array: Variable) -> Self {
        let (element, length) = (g.part(array.ty, 0), g.part_count(array.ty));
        let extent = g.aggregate(array.ty).and_then(|array| array.extent);
        let (stride, alignment) = extent.map_or((0, 0), |own| (own.size / length, own.alignment));
        let pointer_type = g.strided_pointer(array.class, element, stride);
        Self { array, element, length, stride, alignment, pointer_type }
    }

    pub(super) fn class(&self) -> StorageClass {
        self.array.class
    }

    pub(super) fn is_writable(&self) -> bool {
        self.array.is_writable
    }

    /// A new pointer to some element.
    pub(super) fn cursor(&self, g: &mut Generator) -> Cursor {
        let (index, low, high) = if g.opts(Feature::DynamicIndexing, 50) {
            let count = 2 + g.dice.below(self.length - 1);
            (g.dynamic_index(count).id, 0, count - 1)
        } else {
            let index = g.dice.below(self.length);
            (g.splat(I32, index.into()), index, index)
        };
        let Variable { root, class, base, ref path, .. } = self.array;
        g.touch(root, class);
        let op = match class {
            StorageClass::PhysicalStorageBuffer => Op::PtrAccessChain,
            _ => Op::AccessChain,
        };
        let operands = [&[base.unwrap_or(root)], &path[..], &[index]].concat();
        let ty = self.pointer_type;
        Cursor { id: g.emit_typed(op, ty, &operands), ty, low, high }
    }

    /// What a pointer points at.
    pub(super) fn place(&self, cursor: Cursor) -> Variable {
        Variable {
            base: Some(cursor.id),
            path: Default::default(),
            ty: self.element,
            alignment: self.alignment,
            is_piecewise: false,
            is_portable: false,
            ..self.array.clone()
        }
    }
}

impl Generator {
    /// The type of a pointer that steps by `stride`, or by the natural size if that is 0.
    fn strided_pointer(&mut self, class: StorageClass, pointee: Ty, stride: u32) -> Word {
        let pointee = self.type_id(pointee);
        if stride == 0 {
            return self.module.pointer(class, pointee);
        }
        let key = [class as u32, pointee, stride];
        if let Some(&known) = self.buffers.strided_pointers.get(&key) {
            return known;
        }
        let id = self.module.declare_anew(Op::TypePointer, None, &key[..2]);
        self.module.decorate(id, Decoration::ArrayStride, &[stride]);
        self.buffers.strided_pointers.insert(key, id);
        id
    }
}
