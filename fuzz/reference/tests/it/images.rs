use crate::shader::{outcome, single};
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
