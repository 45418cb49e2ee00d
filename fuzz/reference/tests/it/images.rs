use crate::shader::{outcome, shader, single};
use spvhunt_case::{AddressMode, Descriptor, Resource};

/// Runs an instruction on `%image`, 8 by 4 texels whose red is `x + 10 * y`.
fn on_image(address: AddressMode, instruction: &str, coordinates: &str) -> String {
    let before = format!(
        "%image_type = OpTypeImage %u32 2D 0 0 0 1 R32ui; %both = OpTypeSampledImage %image_type
        %to_both = OpTypePointer UniformConstant %both; %v = OpVariable %to_both UniformConstant
        OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0
        %offset = OpConstantComposite %i32x2 i32(1) i32(-1); %at = OpConstantComposite {coordinates}
        %sampled = OpLoad %both %v; %image = OpImage %image_type %sampled"
    );
    let mut case = single(instruction, &before);
    let resource = case.inputs.resources.get_mut(&Descriptor { set: 0, binding: 0, element: 0 });
    let Some(Resource::CombinedSampler(image, sampler)) = resource else { panic!("no image") };
    image.texels = (0..32u32).flat_map(|n| (n % 8 + 10 * (n / 8)).to_le_bytes()).collect();
    sampler.address = address;
    outcome(&case)
}

#[test]
fn fetches_and_queries() {
    let fetch = |instruction, at| on_image(AddressMode::Repeat, instruction, at);
    let at = "%i32x2 i32(3) i32(2)";
    assert_eq!(fetch("OpImageFetch %u32x4 %image %at", at), "23, 0, 0, 1");
    assert_eq!(fetch("OpImageFetch %u32x4 %image %at ConstOffset %offset", at), "14, 0, 0, 1");
    assert_eq!(fetch("OpImageFetch %u32x4 %image %offset", at), "UB");
    assert_eq!(fetch("OpImageQuerySizeLod %u32x2 %image u32(0)", at), "8, 4");
}

#[test]
fn sampling_wraps_and_is_unknown_on_an_edge() {
    let instruction = "OpImageSampleExplicitLod %u32x4 %sampled %at Lod f32(0)";
    let sample = |mode, u| on_image(mode, instruction, &format!("%f32x2 f32({u}) f32(0.375)"));
    assert_eq!(sample(AddressMode::Repeat, 1.1875), "11, 0, 0, 1");
    assert_eq!(sample(AddressMode::MirroredRepeat, 1.1875), "16, 0, 0, 1");
    assert_eq!(sample(AddressMode::ClampToEdge, 1.1875), "17, 0, 0, 1");
    assert!(sample(AddressMode::Repeat, 0.25).starts_with("unknown"));
}

#[test]
fn projection_divides_and_gathers_go_round_the_footprint() {
    let run = |instruction, at| on_image(AddressMode::ClampToEdge, instruction, at);
    let project = "OpImageSampleProjExplicitLod %u32x4 %sampled %at Lod f32(0)";
    assert_eq!(run(project, "%f32x3 f32(0.375) f32(0.75) f32(2)"), "11, 0, 0, 1");
    let gather = "OpImageGather %u32x4 %sampled %at u32(0)";
    assert_eq!(run(gather, "%f32x2 f32(0.25) f32(0.5)"), "21, 22, 12, 11");
}

#[test]
fn a_gather_with_four_computed_offsets_is_unsupported() {
    let at = "%f32x2 f32(0.25) f32(0.5); %four = OpTypeArray %i32x2 u32(4)
        %offsets = OpConstantComposite %four %offset %offset %offset %offset";
    let gather = "OpImageGather %u32x4 %sampled %at u32(0) Offsets %offsets";
    assert!(on_image(AddressMode::Repeat, gather, at).starts_with("the reference lacks"));
}

#[test]
fn a_normalised_texel_may_be_either_neighbour_however_near_the_other() {
    let written = |x: f32| {
        outcome(&shader(1, &format!(
            "%type = OpTypeImage %f32 2D 0 0 0 2 Rgba8; %to = OpTypePointer UniformConstant %type
            %v = OpVariable %to UniformConstant; OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0
            %at = OpConstantNull %i32x2; %x = OpConstantComposite %f32x4 f32({x}) f32(0) f32(1) f32(2)
            %image = OpLoad %type %v; OpImageWrite %image %at %x"
        )))
    };
    assert_eq!(written(3.001 / 255.0), "3 (0x03) or 4 (0x04), 0, 255, 255");
    assert_eq!(written(2.999 / 255.0), "2 (0x02) or 3 (0x03), 0, 255, 255");
}
