// CHECK 6-12: define amdgpu_cs void @main
// CHECK 6-12: "amdgpu-flat-work-group-size"="128,128"
// CHECK 6-10: ds_write_b32
// CHECK 11-12: ds_store_b32
// CHECK 6-12: ds_add_rtn_u32
// CHECK 6-11: s_barrier
// CHECK 12-12: s_barrier_wait
// CHECK 6-12: buffer_atomic_*xor
// CHECK 6-10: buffer_load_ushort
// CHECK 11-12: buffer_load_*16
// CHECK 6-10: buffer_store_dwordx2
// CHECK 11-12: buffer_store_b64
// A descriptor that differs between lanes is made uniform in a loop.
// CHECK 6-12: v_readfirstlane_b32
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { double wide; uint16_t narrow; uint words[]; } data[];
layout(push_constant) uniform Push { uint step; };
shared uint tile[128];
void main() {
    uint id = gl_LocalInvocationIndex;
    tile[id] = data[nonuniformEXT(id)].narrow;
    barrier();
    uint old = atomicAdd(tile[step], data[0].words.length());
    data[1].wide = atomicXor(data[0].words[id], old);
}
