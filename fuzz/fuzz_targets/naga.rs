//! naga's readers and writers, with every oracle that needs no other program.

#![no_main]

spvhunt_fuzz::generated_target!("naga");
