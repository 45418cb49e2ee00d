// NEXT-STAGE: geometry
// CHECK 6-12: define amdgpu_es void @main
// CHECK 6-12: buffer_store_
// CHECK-NOT 6-12: exp* pos0
#version 450
layout(quads) in;
void main() { gl_Position = vec4(gl_TessCoord, 1); }
