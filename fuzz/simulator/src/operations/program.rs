//! Branches, waits, modes, operations across lanes, and a graphics stage's inputs and outputs.

use super::{Effect, Meaning, Row};
use crate::waits::Queue::{Lds, Parameter, Sample, Scalar, Vector};
use crate::wave::State;
use crate::{Register, control, graphics, lanes};

const fn op(names: &'static str, effect: Effect) -> Row {
    (names, Meaning::Effect(effect))
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    op("s_endpgm", |c, _| c.wave.enter(State::Ended)),
    op("s_branch", |c, i| c.branch(i, true)),
    op("s_cbranch_scc0", |c, i| c.branch_on(i, Register::SCC, false)),
    op("s_cbranch_scc1", |c, i| c.branch_on(i, Register::SCC, true)),
    op("s_cbranch_vccz", |c, i| c.branch_on(i, Register::VCC, false)),
    op("s_cbranch_vccnz", |c, i| c.branch_on(i, Register::VCC, true)),
    op("s_cbranch_execz", |c, i| c.branch_on(i, Register::EXEC, false)),
    op("s_cbranch_execnz", |c, i| c.branch_on(i, Register::EXEC, true)),
    op("s_getpc_b64", |c, i| c.wave.write_scalar(i.line.registers(0)?.0, 2, c.wave.pc)),
    op("s_setpc_b64", |c, i| c.wave.uniform(&i.line, 0).map(|target| c.wave.pc = target)),

    op("s_barrier", |c, _| { c.wave.arrivals += 1; c.wave.enter(State::AtBarrier) }),
    op("s_barrier_signal", control::signal_barrier),
    op("s_barrier_wait", |c, _| c.wave.enter(State::AtBarrier)),

    op("s_waitcnt", control::wait_for_counters),
    op("s_wait_loadcnt s_waitcnt_vmcnt", |c, i| c.wait(&[(Vector, i.immediate)])),
    op("s_wait_samplecnt", |c, i| c.wait(&[(Sample, i.immediate)])),
    op("s_wait_dscnt s_wait_storecnt_dscnt", |c, i| c.wait(&[(Lds, i.immediate & 63)])),
    op("s_wait_loadcnt_dscnt", |c, i| c.wait(&[(Vector, i.immediate >> 8), (Lds, i.immediate & 63)])),
    op("s_wait_kmcnt", |c, i| c.wait(&[(Scalar, i.immediate)])),
    op("s_waitcnt_lgkmcnt", |c, i| c.wait(&[(Scalar, i.immediate), (Lds, i.immediate)])),
    op("s_wait_expcnt s_waitcnt_expcnt", |c, i| c.wait(&[(Parameter, i.immediate)])),
    // There are no caches, but these count as loads.
    op("global_inv buffer_wbinvl1{,_vol}", |c, _| { c.issue(Vector); Ok(()) }),
    // Timing, caches and the order of stores play no part here.
    op("{s,v}_nop s_{clause,delay_alu,sleep,setprio,inst_prefetch,set_inst_prefetch_distance} \
        s_waitcnt_{vscnt,depctr} s_wait_{alu,storecnt,bvhcnt} s_{dcache,gl1,icache}_inv \
        buffer_gl{0,1}_inv global_wb", |_, _| Ok(())),
    op("s_sendmsg", control::send_message),

    op("s_setreg_{,imm32_}b32", control::set_hardware_register),
    op("s_round_mode", |c, i| c.wave.set_mode(0, 4, i.immediate.into())),
    op("s_denorm_mode", |c, i| c.wave.set_mode(4, 4, i.immediate.into())),
    op("s_set_gpr_idx_on", control::start_indexing),
    op("s_set_gpr_idx_off", |c, _| { c.wave.is_indexing = false; Ok(()) }),

    op("v_readlane_b32", |c, i| { let lane = c.wave.uniform(&i.line, 2)?; lanes::read(c, i, lane) }),
    op("v_readfirstlane_b32", |c, i| lanes::read(c, i, c.wave.exec().trailing_zeros().into())),
    op("v_writelane_b32", lanes::write),
    op("v_swap_{b16,b32}", lanes::swap),
    op("v_permlane16_b32", |c, i| lanes::permute_rows(c, i, 0)),
    op("v_permlanex16_b32", |c, i| lanes::permute_rows(c, i, 16)),
    op("v_permlane64_b32", lanes::swap_halves),
    op("ds_swizzle_b32", lanes::swizzle),
    op("ds_bpermute_b32", lanes::gather),

    op("exp export", graphics::export),
    op("v_interp_{mov,p1,p2}_f32 v_interp_p10_f32", graphics::interpolate),
    op("{lds,ds}_param_load", graphics::load_parameter),
];
