// Inputs come from LDS, and outputs go to the ring, where other invocations can read them.
// CHECK 6-12: define amdgpu_hs void @main
// CHECK 6-10: ds_read
// CHECK 11-12: ds_load
// CHECK 6-11: buffer_store_* glc
// CHECK 6-11: buffer_load_* glc
// CHECK 12-12: buffer_store_* scope:SCOPE_DEV
// CHECK 6-12: call void @llvm.amdgcn.s.barrier
// CHECK-NOT 6-12: exp* pos0
#version 450
layout(vertices = 3) out;
layout(location = 0) patch out float width;
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_PatchVerticesIn - 1].gl_Position;
    barrier();
    width = gl_out[0].gl_Position.x;
    gl_TessLevelOuter[gl_InvocationID] = 2.0;
}
