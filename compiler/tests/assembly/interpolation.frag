// CHECK 6-12: define amdgpu_ps void @main
// CHECK 6-10: v_interp_p1_f32* attr0.y
// CHECK 6-10: v_interp_p2_f32* attr0.y
// CHECK 6-10: v_interp_mov_f32* p0, attr1.x
// CHECK 11-12: ds_param_load* attr0.y
// CHECK 11-12: v_interp_p10_f32
// CHECK 11-12: v_interp_p2_f32
// CHECK 6-7: ds_swizzle_b32 *swizzle(QUAD_PERM,1,1,3,3)
// CHECK 8-12: quad_perm:[1,1,3,3]
// CHECK 6-12: call void @llvm.amdgcn.kill(i1 false)
// CHECK 6-12: call void @llvm.amdgcn.wqm.demote(i1 false)
// CHECK 6-12: exp* mrtz v*, off, off, off
// CHECK 6-12: exp* mrt2 v*, v*, off, off done
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 4) in vec2 uv;
layout(location = 9) flat in int layer;
layout(location = 2) out vec2 colour;
void main() {
    if (layer == 1) demote;
    colour = vec2(dFdxFine(uv.y), interpolateAtSample(uv, layer).x);
    if (layer == 2) discard;
    gl_FragDepth = gl_FragCoord.w;
}
