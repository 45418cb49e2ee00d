//! What the JIT computes, and what it must never do.

use super::{binding, computed, dispatch, lowered, memory, options, with_words, words_of};
use half::f16;
use spvhunt_compiler::backend::host::{Group, Jit, Outputs, Resource, RunError};
use spvhunt_compiler::{Fault, Options, Slot};
use spvhunt_spirv::spirv::BuiltIn;

const ONE: Group = Group { invocations: 1, input_vertices: 0 };

fn compute(body: &str, words: &[u32]) -> Vec<u32> {
    words_of(&computed(&with_words("comp", body), &memory(words)), 0)
}

#[test]
fn frexp_is_right_for_every_finite_half() {
    let body = "void main() { for (uint i = 0; i < words.length(); i++) {
        int exponent;
        float16_t significand = frexp(uint16BitsToHalf(uint16_t(words[i])), exponent);
        words[i] = uint(exponent) << 16 | halfBitsToUint16(significand);
    } }";
    let halves: Vec<u32> = (0..1 << 16).filter(|bits| bits & 0x7c00 != 0x7c00).collect();
    for (&bits, result) in halves.iter().zip(compute(body, &halves)) {
        let (significand, exponent) = libm::frexp(f16::from_bits(bits as u16).to_f64());
        let expected = (exponent as u32) << 16 | u32::from(f16::from_f64(significand).to_bits());
        assert_eq!(result, expected, "{bits:#06x}");
    }
}

#[test]
fn a_double_is_rounded_to_a_half_once() {
    let body = "void main() {
        words[0] = halfBitsToUint16(float16_t(packDouble2x32(uvec2(words[0], words[1]))));
    }";
    // Just above the tie between 1 and the next half. As a float it is the tie itself.
    let bits = (1.0 + 0.5f64.powi(11)).to_bits() + 1;
    let mut memory = memory(&[bits as u32, (bits >> 32) as u32]);
    dispatch(&with_words("comp", body), &Options::default(), &mut memory).unwrap();
    assert_eq!(words_of(&memory, 0)[0], 0x3c01);
}

#[test]
fn float_controls_round_toward_zero_and_flush() {
    let body = r#"
        spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4468], 4463, 32);
        spirv_execution_mode(capabilities = [4465], 4460, 32);
        #define F(i) uintBitsToFloat(words[i])
        void main() {
            words[0] = floatBitsToUint(F(0) - F(1));
            words[1] = floatBitsToUint(F(2) * F(2));
            words[2] = floatBitsToUint(float(words[3]));
            words[3] = floatBitsToUint(F(4) * 0.5);
        }"#;
    let [one, tiny, huge, least] = [1.0, 1e-30, 1e30, f32::MIN_POSITIVE].map(f32::to_bits);
    let results = compute(body, &[one, tiny, huge, u32::MAX, least]);
    assert_eq!(results[..4], [one - 1, f32::MAX.to_bits(), 0x4f7f_ffff, 0]);
}

#[test]
fn widened_halves_still_round_toward_zero() {
    let body = r#"
        spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4468], 4463, 16);
        #define H(i) uint16BitsToHalf(uint16_t(words[i]))
        void main() { words[0] = halfBitsToUint16(H(0) - H(1)); }"#;
    // The least half is lost when taken from the greatest as a float.
    assert_eq!(compute(body, &[0x7bff, 1])[0], 0x7bfe);
}

/// Each fault's site computes the right value without it, and the audit names it with it.
#[test]
fn each_arithmetic_fault_changes_its_one_result() {
    let minus = |number: u32| number.wrapping_neg();
    let rows = [
        (
            Fault::MulHighUnsigned,
            "smulhigh",
            "int high, low; imulExtended(int(a), int(b), high, low); r = high",
            [minus(2), 3],
            minus(1),
        ),
        (Fault::Shift64Masked, "shl", "r = uint(uint64_t(a) << b >> 31)", [1, 33], 4),
        (Fault::DivideGuardTooWide, "sdiv", "r = int(a) / int(b)", [7, minus(1)], minus(7)),
        (
            Fault::RoundEvenTiesAway,
            "roundeven",
            "r = uint(roundEven(uintBitsToFloat(a)))",
            [2.5f32.to_bits(), 0],
            2,
        ),
        (
            Fault::UnsignedToFloatSigned,
            "utof",
            "r = floatBitsToUint(float(a))",
            [1 << 31, 0],
            0x4f00_0000,
        ),
        (
            Fault::FrexpF16Zext,
            "frexpexponent",
            "int e; frexp(float16_t(uintBitsToFloat(a)), e); r = e",
            [0.125f32.to_bits(), 0],
            minus(2),
        ),
    ];
    for (fault, op, statement, operands, right) in rows {
        let body = format!(
            "void main() {{ uint a = words[0], b = words[1], r; {statement}; words[0] = r; }}"
        );
        let module = with_words("comp", &body);
        for injected in [None, Some(fault)] {
            let mut options = Options::default();
            options.fault = injected;
            let mut memory = memory(&operands);
            let jit = Jit::compile_audited(&[lowered(&module, &options)], &options).unwrap();
            jit.run(0, ONE, &mut memory, &|_, _, _| 0).unwrap();
            assert_eq!(words_of(&memory, 0)[0] == right, injected.is_none(), "{fault}");
            assert_eq!(memory.miscomputed, injected.map(|_| op), "{fault}");
        }
    }
}

#[test]
fn barriers_keep_values_and_order_invocations() {
    let body = "layout(local_size_x = 8) in;
        shared uint tile[8];
        void main() {
            uint id = gl_LocalInvocationIndex, own = words[id];
            tile[id] = own;
            for (uint step = 1; step < 8; step *= 2) {
                barrier();
                uint left = id >= step ? tile[id - step] : 0;
                barrier();
                tile[id] += left;
            }
            words[id] = tile[id] * 100 + own;
            atomicAdd(words[8], own);
        }";
    let sums = [101, 302, 603, 1004, 1505, 2106, 2807, 3608, 36];
    assert_eq!(compute(body, &[1, 2, 3, 4, 5, 6, 7, 8, 0]), sums);
}

#[test]
fn undefined_behaviour_stays_inside_the_shaders_memory() {
    let body = "shared uint tile[4];
        layout(binding = 7) buffer Unbound { uint missing; };
        void main() {
            uint far = words[0], zero = words[1], own[3];
            own[far] = tile[far] = words[far] = missing = far;
            words[2] = own[far] / zero + tile[far] % zero + uint(int(words[2]) / int(words[3]));
            words[3] = words[far] + missing;
        }";
    for optimise in [false, true] {
        let mut memory = memory(&[0x3fff_fff0, 0, 1 << 31, u32::MAX, 77]);
        dispatch(&with_words("comp", body), &options("gfx900", optimise), &mut memory).unwrap();
        let words = words_of(&memory, 0);
        assert_eq!([words[0], words[1], words[4]], [0x3fff_fff0, 0, 77]);
    }
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    for inside in ["words[1]++;", "barrier();"] {
        let module =
            with_words("comp", &format!("void main() {{ while (words[0] == 0) {inside} }}"));
        let mut memory = memory(&[0, 0]);
        memory.fuel = 100_000;
        assert_eq!(dispatch(&module, &Options::default(), &mut memory), Err(RunError::OutOfFuel));
    }
}

#[test]
fn push_constants_index_an_array_of_buffers() {
    let body = "layout(push_constant) uniform Push { uint which; };
        layout(binding = 1) buffer Lists { uint head; uint tail[]; } lists[2];
        void main() { words[0] = lists[which].tail[1]; words[1] = lists[which].tail.length(); }";
    let mut before = memory(&[0, 0]);
    before.push_constants = vec![1, 0, 0, 0];
    let mut second = binding(1);
    second.element = 1;
    before
        .resources
        .insert(second, Resource { bytes: super::to_bytes(&[5, 6, 7, 8]), ..Resource::default() });
    assert_eq!(words_of(&computed(&with_words("comp", body), &before), 0), [7, 3]);
}

/// Each per-vertex input is ten times its vertex, and any other is the invocation's number.
fn run_stage(stage: &str, body: &str, group: Group) -> (Outputs, Vec<u32>) {
    let (options, mut memory) = (Options::default(), memory(&[0, 0]));
    let jit = Jit::compile(&[lowered(&with_words(stage, body), &options)], &options).unwrap();
    let inputs = |invocation, vertex: Option<u32>, _| vertex.map_or(invocation, |v| 10 * v).into();
    let outputs = jit.run(0, group, &mut memory, &inputs).unwrap();
    (outputs, words_of(&memory, 0))
}

fn location(location: u32) -> Slot {
    Slot::Location { location, component: 0 }
}

#[test]
fn control_invocations_read_each_others_outputs() {
    let body = "layout(vertices = 2) out;
        layout(location = 0) in uint given[];
        layout(location = 0) out uint kept[];
        layout(location = 1) patch out uint total;
        void main() {
            kept[gl_InvocationID] = given[gl_InvocationID + 1];
            barrier();
            if (gl_InvocationID == 0) total = kept[0] + kept[1];
        }";
    let (outputs, _) = run_stage("tesc", body, Group { invocations: 2, input_vertices: 3 });
    let expected =
        [(Some(0), location(0), 10), (Some(1), location(0), 20), (None, location(1), 30)];
    assert_eq!(outputs.written, expected);
}

#[test]
fn a_patch_too_large_for_the_output_table_is_refused() {
    let body = "layout(vertices = 33) out; layout(location = 0) out int ids[];
        void main() { ids[gl_InvocationID] = gl_InvocationID; }";
    let options = Options::default();
    let jit = Jit::compile(&[lowered(&with_words("tesc", body), &options)], &options).unwrap();
    let group = Group { invocations: 33, input_vertices: 1 };
    assert_eq!(jit.run(0, group, &mut memory(&[]), &|_, _, _| 0), Err(RunError::TooLarge));
}

#[test]
fn a_geometry_shader_gives_each_emitted_vertex() {
    let body = "layout(lines) in; layout(points, max_vertices = 2) out;
        layout(location = 0) in uint given[];
        void main() { for (int i = 1; i >= 0; i--) { gl_Layer = int(given[i]) + 1; EmitVertex(); } }";
    let layer = Slot::BuiltIn { built_in: BuiltIn::Layer, index: 0 };
    let (outputs, _) = run_stage("geom", body, Group { invocations: 1, input_vertices: 2 });
    assert_eq!(outputs.emitted, [[(layer, 11)], [(layer, 1)]]);
}

#[test]
fn a_demoted_fragment_writes_no_more() {
    let (outputs, words) =
        run_stage("frag", "void main() { words[0] = 1; demote; words[1] = 2; }", ONE);
    assert_eq!((outputs.discarded, words), (true, vec![1, 0]));
}
