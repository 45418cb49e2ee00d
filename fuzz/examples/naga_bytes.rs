//! Byte-level fuzzing of naga's SPIR-V reader, which `scripts/line-coverage.sh` compares us with.

#![no_main]

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook would end the run at naga's first panic.
    init: std::panic::set_hook(Box::new(|_| {})),
    |bytes: &[u8]| {
        let _ = std::panic::catch_unwind(|| naga::front::spv::parse_u8_slice(bytes, &Default::default()).is_ok());
    }
);
