//! Places in memory, and access to them.

use crate::generator::Generator;
use crate::module::Ty;
use crate::values::{Fact, Value};
use smallvec::SmallVec;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{MemoryAccess, Op, StorageClass, Word};

/// A variable or a part of one. It holds a defined value wherever it is in scope.
#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) root: Word,
    pub(crate) class: StorageClass,
    /// The pointer that `path` starts from, if that is not the root.
    pub(crate) base: Option<Word>,
    /// The indices that lead to this part.
    pub(crate) path: SmallVec<[Word; 4]>,
    pub(crate) ty: Ty,
    /// What its address is known to be a multiple of, or 0.
    pub(crate) alignment: u32,
    /// Holds of all that it will ever contain.
    pub(crate) fact: Fact,
    pub(crate) is_writable: bool,
    /// Whether it is only ever accessed by its parts, as a runtime array or a block is.
    pub(crate) is_piecewise: bool,
    /// Whether another function can reach it by the same path.
    pub(crate) is_portable: bool,
}

impl Variable {
    pub(crate) fn new(root: Word, class: StorageClass, ty: Ty) -> Self {
        Self {
            root,
            class,
            base: None,
            path: SmallVec::new(),
            ty,
            alignment: 0,
            fact: Fact::CARRIED,
            is_writable: class != StorageClass::Input,
            is_piecewise: false,
            is_portable: class != StorageClass::Function,
        }
    }

    pub(crate) fn is_in_buffer(&self) -> bool {
        use StorageClass::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform};
        matches!(self.class, PhysicalStorageBuffer | Uniform | StorageBuffer | PushConstant)
    }

    /// Whether what is stored here is lost unless it is loaded again.
    fn is_scratch(&self) -> bool {
        use StorageClass::{Function, Private, Workgroup};
        matches!(self.class, Function | Private | Workgroup)
    }

    /// The part of type `ty` at `index`.
    pub(crate) fn at(&self, index: Word, ty: Ty) -> Self {
        let mut part = Self { ty, alignment: 0, is_piecewise: false, ..self.clone() };
        part.path.push(index);
        part
    }
}

impl Generator {
    /// A new function, private or workgroup variable, which the caller initialises if no constant does.
    pub(crate) fn new_variable(
        &mut self,
        class: StorageClass,
        ty: Ty,
        initialiser: Option<Word>,
    ) -> Variable {
        let (id, pointee) = (self.module.id(), self.type_id(ty));
        let head = [self.module.pointer(class, pointee), id, class as u32];
        let section = match class {
            StorageClass::Function => &mut self.function.locals,
            _ => &mut self.module.globals,
        };
        section.push_parts(Op::Variable, &[&head, initialiser.as_slice()]);
        self.maybe_name(id);
        Variable::new(id, class, ty)
    }

    pub(crate) fn pointer_to(&mut self, variable: &Variable) -> Word {
        self.touch(variable.root, variable.class);
        if variable.class == StorageClass::Output && self.function.call_depth > 0 {
            self.uses(Feature::HelperIo);
        }
        let base = variable.base.unwrap_or(variable.root);
        if variable.path.is_empty() {
            return base;
        }
        let pointee = self.type_id(variable.ty);
        let pointer = self.module.pointer(variable.class, pointee);
        let op = if self.dice.chance(6) { Op::InBoundsAccessChain } else { Op::AccessChain };
        let id = self.module.id();
        self.function.code.push_parts(op, &[&[pointer, id, base], &variable.path]);
        id
    }

    /// Notes that the function uses a variable, which the entry point may have to list.
    pub(crate) fn touch(&mut self, variable: Word, class: StorageClass) {
        let is_listed = match class {
            StorageClass::Input | StorageClass::Output => true,
            StorageClass::Function | StorageClass::PhysicalStorageBuffer => false,
            _ => self.module.version >= 4,
        };
        if is_listed && !self.function.interface.contains(&variable) {
            self.function.interface.push(variable);
        }
    }

    pub(crate) fn load(&mut self, variable: &Variable) -> Value {
        let pointer = self.access_pointer(variable);
        let access = self.memory_access(variable, MemoryAccess::MAKE_POINTER_VISIBLE);
        self.op(Op::Load, variable.ty, &[&[pointer], &access[..]].concat()).with(variable.fact)
    }

    pub(crate) fn store(&mut self, variable: &Variable, value: Value) {
        let pointer = self.access_pointer(variable);
        let access = self.memory_access(variable, MemoryAccess::MAKE_POINTER_AVAILABLE);
        self.function.code.push_parts(Op::Store, &[&[pointer, value.id], &access]);
    }

    /// The pointer for a load or a store, which is now and then a copy.
    fn access_pointer(&mut self, variable: &Variable) -> Word {
        let pointer = self.pointer_to(variable);
        if !(variable.is_scratch() && self.opts(Feature::PointerCopies, 3)) {
            return pointer;
        }
        let pointee = self.type_id(variable.ty);
        let ty = self.module.pointer(variable.class, pointee);
        self.emit_typed(Op::CopyObject, ty, &[pointer])
    }

    /// One step down, to a member, an element, a column or a lane.
    pub(crate) fn step_into(&mut self, variable: &Variable) -> Variable {
        let count = self.part_count(variable.ty);
        if self.is_struct(variable.ty) {
            let member = self.dice.below(count);
            return variable.at(self.uint(member), self.part(variable.ty, member));
        }
        variable.at(self.index_into(variable, count), self.part(variable.ty, 0))
    }

    /// The whole of a variable, or some part of it, that can be loaded or stored at once.
    pub(crate) fn some_part(&mut self, variable: &Variable) -> Variable {
        let mut part = variable.clone();
        while self.part_count(part.ty) > 0 {
            let stops =
                !part.is_piecewise && self.dice.chance(if part.ty.is_vector() { 65 } else { 35 });
            let needs_feature = part.is_in_buffer() && part.ty.is_aggregate();
            if stops && (!needs_feature || self.takes(Feature::AggregateAccess)) {
                break;
            }
            // An access chain may start from another one.
            if !part.path.is_empty() && !part.is_piecewise && self.dice.chance(12) {
                part =
                    Variable { base: Some(self.pointer_to(&part)), path: SmallVec::new(), ..part };
            }
            part = self.step_into(&part);
        }
        part
    }

    /// Loads from the scope's own variables, so that what was stored there reaches an output.
    pub(crate) fn read_back_variables(&mut self) {
        for variable in self.function.variables.split_off(self.function.scope.variables) {
            if variable.is_scratch() {
                let whole = variable.ty.is_vector() || self.dice.chance(40);
                let part = if whole { variable } else { self.some_part(&variable) };
                let value = self.load(&part);
                self.offer(value);
            }
        }
    }
}
