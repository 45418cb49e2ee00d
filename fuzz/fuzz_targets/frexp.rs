//! Frexp, Ldexp and Modf at every width, executed and selected.

#![no_main]

spvhunt_fuzz::generated_target!("frexp");
