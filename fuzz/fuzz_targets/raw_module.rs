//! Arbitrary words into our front end: an error is fine, and a panic is not.

#![no_main]

libfuzzer_sys::fuzz_target!(|module: spvhunt_fuzz::RawModule<'_>| module.compile());
