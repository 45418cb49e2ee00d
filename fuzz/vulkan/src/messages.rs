//! The errors that the validation layer and the driver report through VK_EXT_debug_utils.

use super::{Failure, Result};
use ash::vk;
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

/// Checks that the layer fails valid modules on, and that the plan makes itself. The layer
/// specialises with spirv-opt, whose folding can break a module, and misreads a null offset.
const UNSOUND_CHECKS: [&str; 3] =
    ["After specialization was applied", "TexelOffset", "TexelGatherOffset"];

/// The first error from each source since it was last taken.
#[derive(Default)]
pub(super) struct Messages {
    from_layer: Mutex<Option<String>>,
    from_driver: Mutex<Option<String>>,
}

impl Messages {
    pub(super) fn messenger_info(&'static self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::DebugUtilsMessageTypeFlagsEXT as Kind;
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(Kind::GENERAL | Kind::VALIDATION)
            .pfn_user_callback(Some(receive))
            .user_data(std::ptr::from_ref(self).cast_mut().cast())
    }

    /// Fails if the validation layer has objected.
    pub(super) fn check(&self) -> Result<()> {
        take(&self.from_layer).map_or(Ok(()), |message| Err(Failure::Misuse(message)))
    }

    pub(super) fn take_from_driver(&self) -> Option<String> {
        take(&self.from_driver)
    }
}

fn take(message: &Mutex<Option<String>>) -> Option<String> {
    message.lock().unwrap_or_else(PoisonError::into_inner).take()
}

unsafe extern "system" fn receive(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid callback data, and the static reference of `messenger_info`.
    let (messages, text) = unsafe { (&*messages.cast::<Messages>(), (*data).message_as_c_str()) };
    let text = text.unwrap_or_default().to_string_lossy();
    if UNSOUND_CHECKS.iter().any(|check| text.contains(check)) {
        return vk::FALSE;
    }
    let is_misuse = kind.contains(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION);
    let first = if is_misuse { &messages.from_layer } else { &messages.from_driver };
    first.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| text.into_owned());
    // The layer then keeps the invalid call from the driver.
    is_misuse.into()
}
