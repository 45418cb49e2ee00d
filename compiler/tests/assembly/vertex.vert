// The last stage before the rasteriser fetches attributes, and exports positions and parameters.
// CHECK 6-12: define amdgpu_vs void @main
// CHECK 6-12: buffer_load_format_* idxen
// CHECK 6-12: s_buffer_load_
// CHECK 6-12: exp* pos0 v*, v*, v*, v
// CHECK 6-12: exp* pos1 v*, off, off, off
// CHECK 6-12: exp* pos2 v*, v*, off, off done
// CHECK 6-10: exp param0 v*, v*, off, off
// CHECK 6-10: exp param1 off, v*, v*, off
// CHECK-NOT 11-12: exp* param
// CHECK 11-12: buffer_store_b
#version 450
layout(location = 3) in vec4 position;
layout(location = 5, component = 1) out vec2 uv;
layout(binding = 0) uniform Camera { mat4 view; };
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[2]; };
void main() {
    gl_Position = view * position;
    gl_PointSize = float(gl_InstanceIndex);
    gl_ClipDistance[0] = position.x;
    gl_ClipDistance[1] = position.y;
    uv = position.zw;
}
