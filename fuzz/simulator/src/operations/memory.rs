//! Loads, stores and atomics. The start of a mnemonic says which memory it is.

use super::{Meaning, Row};
use crate::memory::access::{Access, Atomic, Piece};
use crate::memory::{image, sampling};

const fn load(names: &'static str, piece: Piece) -> Row {
    (names, Meaning::Access(Access::Load(piece)))
}

const fn store(names: &'static str, piece: Piece) -> Row {
    (names, Meaning::Access(Access::Store(piece)))
}

/// The formula gives what memory holds afterwards.
const fn atomic(names: &'static str, formula: fn(Atomic) -> u64) -> Row {
    (names, Meaning::Access(Access::Atomic(formula)))
}

const BYTE: Piece = Piece { bytes: 1, ..WORDS };
const SHORT: Piece = Piece { bytes: 2, ..WORDS };
/// As many as the operand has registers.
const WORDS: Piece = Piece { bytes: 4, is_signed: false, bits: u32::MAX };
const LOW: u32 = 0xffff;
const HIGH: u32 = 0xffff_0000;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    load("{s,s_buffer,buffer,global,scratch}_load_{dword,dwordx2,dwordx3,dwordx4,b32,b64,b96,b128} \
          s_{,buffer_}load_{dwordx8,dwordx16,b256,b512} ds_{read,load}_{b32,b64,b96,b128,addtid_b32} \
          ds_{read2,read2st64,load_2addr,load_2addr_stride64}_{b32,b64}", WORDS),
    load("{s,s_buffer,buffer,global,scratch,ds}_load_{ubyte,u8} ds_read_u8", BYTE),
    load("{s,s_buffer,buffer,global,scratch,ds}_load_{sbyte,i8} ds_read_i8", Piece { is_signed: true, ..BYTE }),
    load("{s,s_buffer,buffer,global,scratch,ds}_load_{ushort,u16} ds_read_u16", SHORT),
    load("{s,s_buffer,buffer,global,scratch,ds}_load_{sshort,i16} ds_read_i16", Piece { is_signed: true, ..SHORT }),
    load("{buffer,global,scratch}_load_{ubyte_d16,d16_u8} ds_{read,load}_u8_d16", Piece { bits: LOW, ..BYTE }),
    load("{buffer,global,scratch}_load_{sbyte_d16,d16_i8} ds_{read,load}_i8_d16", Piece { bits: LOW, is_signed: true, ..BYTE }),
    load("{buffer,global,scratch}_load_{short_d16,d16_b16} ds_{read,load}_u16_d16", Piece { bits: LOW, ..SHORT }),
    load("{buffer,global,scratch}_load_{ubyte_d16_hi,d16_hi_u8} ds_{read,load}_u8_d16_hi", Piece { bits: HIGH, ..BYTE }),
    load("{buffer,global,scratch}_load_{sbyte_d16_hi,d16_hi_i8} ds_{read,load}_i8_d16_hi", Piece { bits: HIGH, is_signed: true, ..BYTE }),
    load("{buffer,global,scratch}_load_{short_d16_hi,d16_hi_b16} ds_{read,load}_u16_d16_hi", Piece { bits: HIGH, ..SHORT }),

    store("{buffer,global,scratch}_store_{dword,dwordx2,dwordx3,dwordx4,b32,b64,b96,b128} \
           ds_{write,store}_{b32,b64,b96,b128,addtid_b32} ds_{write2,write2st64,store_2addr,store_2addr_stride64}_{b32,b64}", WORDS),
    store("{buffer,global,scratch,ds}_store_{byte,b8} ds_write_b8", Piece { bits: LOW, ..BYTE }),
    store("{buffer,global,scratch,ds}_store_{short,b16} ds_write_b16", Piece { bits: LOW, ..SHORT }),
    store("{buffer,global,scratch}_store_{byte_d16_hi,d16_hi_b8} ds_{write,store}_b8_d16_hi", Piece { bits: HIGH, ..BYTE }),
    store("{buffer,global,scratch}_store_{short_d16_hi,d16_hi_b16} ds_{write,store}_b16_d16_hi", Piece { bits: HIGH, ..SHORT }),

    atomic("{buffer,global,image}_atomic_swap{,_x2,_b32,_b64} ds_{wrxchg,storexchg}_rtn_{b32,b64}", |a| a.data),
    atomic("{buffer,global,image}_atomic_cmpswap{,_x2,_b32,_b64} ds_cmpstore_{,rtn_}{b32,b64}", |a| if a.old == a.second { a.data } else { a.old }),
    atomic("ds_cmpst_{,rtn_}{b32,b64}", |a| if a.old == a.data { a.second } else { a.old }),
    atomic("{buffer,global,image}_atomic_add{,_x2,_u32,_u64,_uint} ds_add_{,rtn_}{u32,u64}", |a| a.old.wrapping_add(a.data)),
    atomic("{buffer,global,image}_atomic_sub{,_x2,_u32,_u64,_uint} ds_sub_{,rtn_}{u32,u64}", |a| a.old.wrapping_sub(a.data)),
    atomic("{buffer,global,image}_atomic_{umin,umin_x2,min_u32,min_u64,min_uint} ds_min_{,rtn_}{u32,u64}", |a| a.old.min(a.data)),
    atomic("{buffer,global,image}_atomic_{umax,umax_x2,max_u32,max_u64,max_uint} ds_max_{,rtn_}{u32,u64}", |a| a.old.max(a.data)),
    atomic("{buffer,global,image}_atomic_{smin,smin_x2,min_i32,min_i64,min_int} ds_min_{,rtn_}{i32,i64}", |a| a.signed(i64::min)),
    atomic("{buffer,global,image}_atomic_{smax,smax_x2,max_i32,max_i64,max_int} ds_max_{,rtn_}{i32,i64}", |a| a.signed(i64::max)),
    atomic("{buffer,global,image}_atomic_and{,_x2,_b32,_b64} ds_and_{,rtn_}{b32,b64}", |a| a.old & a.data),
    atomic("{buffer,global,image}_atomic_or{,_x2,_b32,_b64} ds_or_{,rtn_}{b32,b64}", |a| a.old | a.data),
    atomic("{buffer,global,image}_atomic_xor{,_x2,_b32,_b64} ds_xor_{,rtn_}{b32,b64}", |a| a.old ^ a.data),
    atomic("{buffer,global,image}_atomic_inc{,_x2,_u32,_u64,_uint} ds_inc_{,rtn_}{u32,u64}", |a| if a.old >= a.data { 0 } else { a.old + 1 }),
    atomic("{buffer,global,image}_atomic_dec{,_x2,_u32,_u64,_uint} ds_dec_{,rtn_}{u32,u64}", |a| if a.old == 0 || a.old > a.data { a.data } else { a.old - 1 }),
    atomic("{buffer,global,image}_atomic_add_{f32,flt} ds_add_{,rtn_}f32", |a| a.float(|old, data| old + data)),
    atomic("{buffer,global,image}_atomic_{fmin,fmin_x2,min_f32,min_num_f32,min_flt} ds_min_{,num_}{,rtn_}{f32,f64}", |a| a.float(f64::min)),
    atomic("{buffer,global,image}_atomic_{fmax,fmax_x2,max_f32,max_num_f32,max_flt} ds_max_{,num_}{,rtn_}{f32,f64}", |a| a.float(f64::max)),

    ("{,t}buffer_load_{format,format_d16,d16_format}_{x,xy,xyz,xyzw} image_load{,_mip}", Meaning::Effect(image::load)),
    ("{,t}buffer_store_{format,format_d16,d16_format}_{x,xy,xyz,xyzw} image_store{,_mip}", Meaning::Effect(image::store)),
    ("image_get_resinfo", Meaning::Effect(image::describe)),
    ("image_{sample,gather4}{,_c}{,_l,_lz,_cl,_b,_b_cl,_d,_d_cl}{,_o}{,_g16} image_get_lod", Meaning::Effect(sampling::sample)),
];
