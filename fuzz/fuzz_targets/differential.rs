//! Our compiler's JIT against the reference.

#![no_main]

spvhunt_fuzz::generated_target!("differential");
