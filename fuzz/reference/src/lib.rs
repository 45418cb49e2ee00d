//! What SPIR-V means under Vulkan: the reference interpreter.
