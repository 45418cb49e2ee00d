//! Our compiler's IR through LLVM's AMDGPU code generation.

#![no_main]

spvhunt_fuzz::generated_target!("llvm_select");
