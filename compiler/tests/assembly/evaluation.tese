// CHECK 6-12: define amdgpu_vs void @main
// CHECK 6-12: buffer_load_
// CHECK 6-12: exp* pos0 v*, v*, v*, v* done
#version 450
layout(triangles) in;
layout(location = 0) patch in float width;
void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.z * width; }
