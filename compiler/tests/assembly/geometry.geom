// CHECK 6-12: define amdgpu_gs void @main
// CHECK 6-12: buffer_load_
// CHECK 6-12: buffer_store_
// CHECK 6-10: s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)
// CHECK 6-10: s_sendmsg sendmsg(MSG_GS, GS_OP_CUT, 0)
// CHECK 6-10: s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)
// CHECK-NOT 11-12: @llvm.amdgcn.s.sendmsg
#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        EmitVertex();
    }
    EndPrimitive();
}
