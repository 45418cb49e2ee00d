//! Whole dispatches: barriers, variations and traces.

use crate::rig::{CHIPS, load, object};
use spvhunt_simulator::*;

/// Runs workgroups of `size` invocations with the address of 256 words in s[0:1].
fn dispatch(chip: &str, code: &str, size: u32, variation: Variation) -> (Machine, Vec<u32>) {
    let mut machine = Machine::new(Chip::named(chip).unwrap(), variation, 100_000);
    machine.trace = Some(Trace::default());
    let mut memory = Allocations::default();
    let (shader, out) =
        (load(&object(chip, code).unwrap(), chip, 32, &mut memory), memory.add(&[0; 1024]));
    let dispatch = Dispatch::new(shader, &[out as u32, (out >> 32) as u32], [1; 3], [size, 1, 1]);
    machine.dispatch(&mut memory, &dispatch).unwrap();
    let words =
        memory.bytes(out, 1024).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    (machine, words.collect())
}

#[test]
fn waves_meet_at_a_barrier_and_share_lds() {
    for chip in CHIPS {
        let barrier =
            if chip == "gfx1200" { "s_barrier_signal -1; s_barrier_wait -1" } else { "s_barrier" };
        let code = format!(
            "v_lshlrev_b32 v1, 2, v0; ds_write_b32 v1, v0; {barrier}; v_xor_b32 v2, 0x1fc, v1; \
             ds_read_b32 v3, v2; s_waitcnt lgkmcnt(0); global_store_dword v1, v3, s[0:1]"
        );
        let words = dispatch(chip, &code, 128, Variation::default()).1;
        assert_eq!(words[..128], Vec::from_iter((0..128).rev()), "{chip}");
    }
}

#[test]
fn a_spill_to_lds_gives_each_lane_a_word_after_m0() {
    let code = "s_mov_b32 m0, 0x10040; ds_write_addtid_b32 v0 offset:8; v_lshlrev_b32 v1, 2, v0; \
                ds_read_b32 v2, v1 offset:72; s_mov_b32 m0, 72; ds_read_addtid_b32 v3; \
                s_waitcnt lgkmcnt(0); v_add3_u32 v2, v2, v3, 0; global_store_dword v1, v2, s[0:1]";
    for chip in CHIPS {
        assert_eq!(dispatch(chip, code, 4, Variation::default()).1[..4], [0, 2, 4, 6], "{chip}");
    }
}

#[test]
fn a_scalar_load_may_run_on_into_vcc() {
    // The two words are s_load_b128 s[104:107], s[0:1], which LLVM cannot assemble.
    let code = "v_mov_b32 v1, 7; global_store_dword v0, v1, s[0:1] offset:12; \
                .long 0xf4081a00, 0xf8000000; s_waitcnt lgkmcnt(0); v_mov_b32 v1, vcc_hi; \
                global_store_dword v0, v1, s[0:1]";
    assert_eq!(dispatch("gfx1100", code, 1, Variation::default()).1[0], 7);
}

#[test]
fn estimates_move_by_one_place() {
    let code = "v_rcp_f32 v1, 0x40400000; global_store_dword v0, v1, s[0:1]";
    let third = |estimates| dispatch("gfx1100", code, 1, Variation::new(estimates, Garbage::Noise));
    assert!(third(Estimates::Nearest).0.has_estimated());
    assert_eq!(
        [Estimates::Smaller, Estimates::Larger].map(|way| third(way).1[0]),
        [0x3eaa_aaaa, 0x3eaa_aaab]
    );
}

#[test]
fn garbage_shows_only_where_an_output_depends_on_it() {
    let code = "v_and_b32 v1, 1, v5; v_and_b32 v2, 0, v6; global_store_dwordx2 v0, v[1:2], s[0:1]";
    let run = |garbage| dispatch("gfx1030", code, 1, Variation::new(Estimates::Nearest, garbage));
    let (machine, usual) = run(Garbage::Noise);
    let matters =
        |&register: &Register| (register.to_string(), run(Garbage::FlippedIn(register)).1 != usual);
    let seen = Vec::from_iter(machine.read_unwritten().iter().map(matters));
    assert_eq!(seen, [("v5".to_owned(), true), ("v6".to_owned(), false)]);
}

#[test]
fn a_slice_holds_what_one_store_came_from() {
    let code = "v_lshlrev_b32 v1, 2, v0; v_mov_b32 v9, 77; v_mul_u32_u24 v2, 3, v0; \
                s_mov_b32 s2, -1; s_mov_b32 s3, 0x31016fac; buffer_store_dword v2, v1, s[0:3], 0 offen";
    let trace = dispatch("gfx1030", code, 4, Variation::default()).0.trace.unwrap();
    let slice = trace.slice(Some((8, &[6, 0, 0, 0])));
    assert!(
        slice.contains("lane 2") && slice.contains("v2 = 0x6") && !slice.contains("v9"),
        "{slice}"
    );
    assert!(trace.to_string().contains("v2 = 0:0x0 1:0x3 2:0x6 3:0x9"), "{trace}");
}
