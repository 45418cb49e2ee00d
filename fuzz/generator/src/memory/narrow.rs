//! 8 and 16-bit values in buffers.

use super::BlockKind;
use crate::generator::Generator;
use crate::module::Ty;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::Capability;

impl Generator {
    /// Tells which scalars a buffer of this case can hold.
    pub(crate) fn storable(&self) -> impl Fn(ScalarType) -> bool + use<> {
        let bytes = self.may(Feature::Storage8) && !self.buffers.use_buffer_block;
        let halves = self.may(Feature::Storage16);
        move |scalar| match scalar.bits() {
            8 => bytes,
            16 => halves,
            _ => scalar != ScalarType::Bool,
        }
    }

    pub(crate) fn allow_small_scalars(&mut self, kind: BlockKind, ty: Ty) {
        use Capability as C;
        for scalar in self.leaves(ty) {
            let (feature, core, extension, [storage, uniform, push]) = match scalar.bits() {
                8 => (
                    Feature::Storage8,
                    5,
                    "SPV_KHR_8bit_storage",
                    [
                        C::StorageBuffer8BitAccess,
                        C::UniformAndStorageBuffer8BitAccess,
                        C::StoragePushConstant8,
                    ],
                ),
                16 => (
                    Feature::Storage16,
                    3,
                    "SPV_KHR_16bit_storage",
                    [
                        C::StorageBuffer16BitAccess,
                        C::UniformAndStorageBuffer16BitAccess,
                        C::StoragePushConstant16,
                    ],
                ),
                _ => continue,
            };
            self.uses(feature);
            self.module.extension_before(core, extension);
            self.module.capability(match kind {
                BlockKind::Uniform => uniform,
                BlockKind::PushConstant => push,
                _ => storage,
            });
        }
    }
}
