//! Arbitrary words into our front end: an error is fine, and a panic is not.

#![no_main]

libfuzzer_sys::fuzz_target!(|module: spvhunt_fuzz::RawModule<'_>| module.compile());

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    spvhunt_fuzz::mutate_raw_module(data, size, max_size, seed)
});
