// NEXT-STAGE: tessellation-control
// CHECK 6-12: define amdgpu_ls void @main
// CHECK 6-10: ds_write
// CHECK 11-12: ds_store
// CHECK-NOT 6-12: exp* pos0
#version 450
void main() { gl_Position = vec4(gl_VertexIndex); }
