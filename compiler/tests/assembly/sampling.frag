// CHECK 6-12: image_sample *dmask:0xf
// CHECK 6-12: image_sample_b_o *dmask
// CHECK 6-12: image_sample_c_l *dmask:0x1
// CHECK 6-12: image_sample_d *dmask
// CHECK 6-12: v_cubeid_f32
// CHECK 10-12: image_sample_d * dim:SQ_RSRC_IMG_CUBE
// CHECK 6-12: image_gather4_lz *dmask:0x4
// CHECK 6-12: image_get_lod *dmask
// CHECK 6-12: image_load_mip *dmask
// CHECK 6-12: image_get_resinfo *dmask
// CHECK 9-9: @llvm.amdgcn.image.load.mip.2d
// CHECK 10-12: image_load_mip * dim:SQ_RSRC_IMG_1D
#version 450
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 2) uniform samplerCubeArray cubes;
layout(binding = 3) uniform sampler1D line;
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(plain, at.xy) + textureOffset(plain, at.xy, ivec2(1, -2), at.z)
        + textureLod(shadow, at.xyz, at.w) + textureGrad(cubes, at, at.yzw, at.zwx)
        + textureGather(plain, at.xy, 2) + textureQueryLod(plain, at.xy).xyxy
        + texelFetch(line, int(at.x), int(at.y)) + textureSize(cubes, 0).xyzz;
}
