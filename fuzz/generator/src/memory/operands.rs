//! The memory operands of loads and stores, and the Vulkan memory model.

use super::Variable;
use crate::generator::Generator;
use smallvec::SmallVec;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Capability, MemoryAccess, MemorySemantics, Scope, StorageClass};

impl Generator {
    pub(crate) fn choose_memory_model(&mut self) {
        if self.module.version >= 3 && self.opts(Feature::MemoryModel, 25) {
            self.module.capability(Capability::VulkanMemoryModel);
            self.module.capability(Capability::VulkanMemoryModelDeviceScope);
            self.module.extension_before(5, "SPV_KHR_vulkan_memory_model");
        }
    }

    pub(crate) fn has_memory_model(&self) -> bool {
        self.module.declares(Capability::VulkanMemoryModel)
    }

    /// The semantics of a barrier or an atomic that acquires and releases `memory`.
    pub(crate) fn acquire_release(&mut self, memory: MemorySemantics) -> u32 {
        let mut semantics = memory | MemorySemantics::ACQUIRE_RELEASE;
        for extra in [MemorySemantics::MAKE_AVAILABLE, MemorySemantics::MAKE_VISIBLE] {
            semantics.set(extra, self.has_memory_model() && self.dice.chance(60));
        }
        semantics.bits()
    }

    /// What every place of its type is aligned to, wherever a layout puts it.
    pub(crate) fn least_alignment(&self, variable: &Variable) -> u32 {
        self.leaves(variable.ty).iter().map(|scalar| scalar.bits() / 8).fold(1, u32::max)
    }

    /// `publish` is MakePointerAvailable for a store, and MakePointerVisible for a load.
    pub(super) fn memory_access(
        &mut self,
        variable: &Variable,
        publish: MemoryAccess,
    ) -> SmallVec<[u32; 3]> {
        let mut access = MemoryAccess::NONE;
        if variable.is_in_buffer()
            && variable.ty.is_vector()
            && self.opts(Feature::MemoryOperands, 5)
        {
            access = self.dice.pick(&[
                MemoryAccess::VOLATILE,
                MemoryAccess::NONTEMPORAL,
                MemoryAccess::ALIGNED,
            ]);
        }
        let mut operands = SmallVec::from_slice(&[0]);
        let is_addressed = variable.class == StorageClass::PhysicalStorageBuffer;
        if is_addressed || access == MemoryAccess::ALIGNED {
            access |= MemoryAccess::ALIGNED;
            let known = if is_addressed && self.dice.chance(70) { variable.alignment } else { 0 };
            operands.push(self.least_alignment(variable).max(known));
        }
        let scope = match variable.class {
            _ if !self.has_memory_model() => None,
            // Other invocations may read it after a barrier.
            StorageClass::Workgroup => Some(Scope::Workgroup),
            _ if variable.is_in_buffer() && variable.is_writable && self.dice.chance(50) => {
                access |= MemoryAccess::NON_PRIVATE_POINTER;
                self.dice.pick(&[None, Some(Scope::QueueFamily), Some(Scope::Device)])
            }
            _ => None,
        };
        if let Some(scope) = scope {
            access |= publish | MemoryAccess::NON_PRIVATE_POINTER;
            operands.push(self.uint(scope as u32));
        }
        operands[0] = access.bits();
        if access.is_empty() { SmallVec::new() } else { operands }
    }
}
