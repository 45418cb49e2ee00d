//! Frexp must agree between the reference, the C library and the compiler's JIT.

#[allow(unsafe_code)]
mod c_library;
mod cases;
mod sweep;

use cases::{Form, one_by_one};
use spvhunt_case::Case;
use spvhunt_checker::{InProcess, Outcome, Scope, Settings};
use spvhunt_reference::FloatFormat;

const FORMS: [Form; 2] = [Form::Pointer, Form::Struct];
/// Few enough inputs for one dimension of a dispatch.
const CHUNK: usize = 1 << 15;

fn jit(fault: Option<&str>) -> InProcess {
    let mut settings = Settings::new("compiler");
    settings.fault = fault.map(str::to_owned);
    InProcess::open(settings).unwrap()
}

fn scope(form: Form) -> Scope {
    Scope::Variant(["jit-gfx1030-O0", "jit-gfx1030-O2"][form as usize].to_owned())
}

/// The checker holds the JIT to the C library's answers, and then to the reference.
fn assert_passes(jit: &mut InProcess, case: &Case, form: Form) {
    let verdict = jit.check(case, &scope(form)).unwrap();
    assert!(matches!(verdict.outcome, Outcome::Pass(_)), "{form:?}: {}", verdict.outcome.message());
    assert_eq!(verdict.compared, case.expectations.len());
}

fn assert_agreement(
    jit: &mut InProcess,
    format: FloatFormat,
    lanes: usize,
    form: Form,
    inputs: &[u64],
) {
    for &bits in inputs {
        assert_eq!(format.frexp(bits), c_library::split(format, bits), "{bits:#x}");
    }
    for chunk in inputs.chunks(CHUNK) {
        assert_passes(jit, &one_by_one(format, lanes, form, chunk), form);
    }
}

fn assert_agreement_in_every_shape(format: FloatFormat, inputs: &[u64]) {
    let mut jit = jit(None);
    for (lanes, form) in (1..=4).flat_map(|lanes| FORMS.map(|form| (lanes, form))) {
        assert_agreement(&mut jit, format, lanes, form, inputs);
    }
}

/// Each exponent and sign with the edge significands, and a denormal for each leading bit.
fn edges(exponent_bits: u32, fraction_bits: u32) -> Vec<u64> {
    let (top, half) = ((1 << fraction_bits) - 1, 1 << (fraction_bits - 1));
    let fields = 0..2u64 << exponent_bits;
    let edges = fields.flat_map(|field| [0, 1, half, top].map(|f| field << fraction_bits | f));
    edges.chain((0..fraction_bits).map(|bit| 1 << bit)).collect()
}

#[test]
fn every_half() {
    assert_agreement_in_every_shape(FloatFormat::Half, &(0..1 << 16).collect::<Vec<_>>());
}

#[test]
fn every_exponent_of_floats_and_doubles() {
    assert_agreement_in_every_shape(FloatFormat::Single, &edges(8, 23));
    assert_agreement_in_every_shape(FloatFormat::Double, &edges(11, 52));
}

#[test]
fn a_zero_extended_exponent_is_caught() {
    let case = one_by_one(FloatFormat::Half, 1, Form::Struct, &[0x3000]);
    let verdict = jit(Some("frexp-f16-zext")).check(&case, &scope(Form::Struct)).unwrap();
    assert!(verdict.outcome.message().contains("should be -2"), "{}", verdict.outcome.message());
}

#[test]
fn what_vulkan_leaves_open_is_allowed() {
    let half = FloatFormat::Half;
    assert!(half.allows_frexp(0x7c00, 0x1234, 99) && half.allows_frexp(0xfe01, 0, -1));
    assert!(half.allows_frexp(0x8001, 0xb800, -23) && half.allows_frexp(0x8001, 0x8000, 0));
    assert!(!half.allows_frexp(0x8001, 0xb800, -14) && !half.allows_frexp(0x0400, 0, 0));
}

#[test]
fn infinities_and_nans_raise_no_alarm() {
    // Twelve fill vectors of every size, and the 1.0 gives each case something to compare.
    let inputs =
        [0x7f80_0000, 0xff80_0000, 0x7f80_0001, 0x7fc0_0000, 0xffff_ffff, 0x3f80_0000].repeat(2);
    assert_agreement_in_every_shape(FloatFormat::Single, &inputs);
}
