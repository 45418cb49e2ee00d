//! Modules of one to six stages through every oracle of our compiler.

#![no_main]

spvhunt_fuzz::generated_target!("multi_stage");
