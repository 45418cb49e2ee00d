//! LLVM's disassembler, which is all that knows an encoding.

#[cfg(feature = "llvm")]
pub(crate) use linked::Disassembler;

#[cfg(feature = "llvm")]
mod linked {
    use crate::Chip;
    use crate::chip::Generation;
    use inkwell::llvm_sys::disassembler::{
        LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
    };
    use inkwell::targets::{InitializationConfig, Target};
    use std::ffi::{CStr, CString};
    use std::ptr::null_mut;
    use std::sync::Once;

    // The bindings leave this one out.
    unsafe extern "C" {
        safe fn LLVMInitializeAMDGPUDisassembler();
    }

    pub(crate) struct Disassembler(LLVMDisasmContextRef);

    impl Disassembler {
        pub(crate) fn new(chip: Chip, wave_size: u32) -> Self {
            static START: Once = Once::new();
            START.call_once(|| {
                Target::initialize_amd_gpu(&InitializationConfig::default());
                LLVMInitializeAMDGPUDisassembler();
            });
            let halves = if chip.generation >= Generation::Gfx11 { ",+real-true16" } else { "" };
            let [cpu, features] = [chip.name.into(), format!("+wavefrontsize{wave_size}{halves}")]
                .map(|text| CString::new(text).expect("no name holds a NUL"));
            let (triple, cpu, features) = (c"amdgcn--".as_ptr(), cpu.as_ptr(), features.as_ptr());
            // SAFETY: the strings are terminated and outlive the call, and there are no callbacks.
            let raw = unsafe {
                LLVMCreateDisasmCPUFeatures(triple, cpu, features, null_mut(), 0, None, None)
            };
            assert!(!raw.is_null(), "LLVM was linked with the AMDGPU target");
            Self(raw)
        }

        /// The text of the first instruction, and its size in bytes.
        pub(crate) fn first(&self, code: &mut [u8]) -> Option<(String, usize)> {
            let mut text = [0u8; 512];
            let (bytes, length) = (code.as_mut_ptr(), code.len() as u64);
            // SAFETY: the context is live, and LLVM stays within both buffers' lengths.
            let size = unsafe {
                LLVMDisasmInstruction(self.0, bytes, length, 0, text.as_mut_ptr().cast(), 512)
            };
            let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
            (size > 0).then(|| (text.trim().to_owned(), size))
        }
    }

    impl Drop for Disassembler {
        fn drop(&mut self) {
            // SAFETY: the context is ours, and this is its last use.
            unsafe { LLVMDisasmDispose(self.0) };
        }
    }
}

/// Without LLVM there is no [`Chip`](crate::Chip), so none of these is ever made.
#[cfg(not(feature = "llvm"))]
pub(crate) struct Disassembler;

#[cfg(not(feature = "llvm"))]
impl Disassembler {
    pub(crate) fn new(_: crate::Chip, _: u32) -> Self {
        Self
    }

    pub(crate) fn first(&self, _: &mut [u8]) -> Option<(String, usize)> {
        None
    }
}
