//! A shader compiler: SPIR-V to SSA IR to LLVM to AMDGPU or the host.
