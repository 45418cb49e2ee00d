// CHECK 6-12: image_load v
// CHECK 6-12: image_store v* dmask:0xf
// CHECK 10-12: image_load * dim:SQ_RSRC_IMG_2D_MSAA
// CHECK 6-12: image_atomic_*add
// CHECK 6-12: image_atomic_cmpswap
// CHECK 6-12: buffer_load_format_xyzw* idxen
// CHECK 6-12: buffer_store_format_xyzw* idxen
// CHECK 6-12: buffer_atomic_*max* idxen
#version 450
layout(binding = 0, rgba8) uniform image2DMS samples;
layout(binding = 1, rgba8) uniform image3D volume;
layout(binding = 2, r32ui) uniform uimage2DArray counters;
layout(binding = 3, r32ui) uniform uimageBuffer texels;
void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    imageStore(volume, at, imageLoad(samples, at.xy, imageSamples(samples) - 1));
    uint old = imageAtomicCompSwap(counters, at, imageAtomicAdd(counters, at, 1), 2);
    imageStore(texels, at.x, imageLoad(texels, at.y) + imageAtomicMax(texels, imageSize(texels), old));
}
