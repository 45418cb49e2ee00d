//! The JIT's images, each of whose texels holds its own number.

use super::{binding, computed, memory, to_bytes, with_words, words_of};
use spvhunt_compiler::backend::host::{Channel, Compare, ImageLayout, Resource, Sampler, Wrap};

/// 4 by 4, with three levels.
const SQUARE: ImageLayout = ImageLayout {
    extent: [4, 4, 1],
    layers: 1,
    levels: 3,
    samples: 1,
    channel: Channel::Float,
    channels: 1,
    channel_bytes: 4,
};

fn numbered(layout: ImageLayout, sampler: Sampler) -> Resource {
    let texels: Vec<_> = (0..256).map(|number| (number as f32).to_bits()).collect();
    Resource { bytes: to_bytes(&texels), image: Some(layout), sampler: Some(sampler) }
}

/// The four numbers in `expression`, in which `t` is the image.
fn evaluate(declaration: &str, image: &Resource, expression: &str) -> Vec<u32> {
    let body = format!(
        "layout(binding = 1) uniform {declaration} t;
         void main() {{ vec4 r = vec4({expression}); for (int i = 0; i < 4; i++) words[i] = uint(r[i]); }}"
    );
    let mut before = memory(&[0; 4]);
    before.resources.insert(binding(1), image.clone());
    words_of(&computed(&with_words("comp", &body), &before), 0)
}

#[test]
fn coordinates_wrap_as_the_sampler_says() {
    let row = "textureLod(t, vec2(-0.3, 0), 0).x, textureLod(t, vec2(1.1, 0), 0).x,
        textureLodOffset(t, vec2(0.1, 0.3), 0, ivec2(5, 0)).x, textureLod(t, vec2(0.6), 0).x";
    let rows = [
        (Wrap::ClampToEdge, [0, 3, 7, 10]),
        (Wrap::Repeat, [2, 0, 5, 10]),
        (Wrap::MirroredRepeat, [1, 3, 6, 10]),
    ];
    for (wrap, expected) in rows {
        let image = numbered(SQUARE, Sampler { wrap, compare: None });
        assert_eq!(evaluate("sampler2D", &image, row), expected, "{wrap:?}");
    }
}

#[test]
fn levels_gathers_and_queries() {
    let image = numbered(SQUARE, Sampler::default());
    let levels = "textureLod(t, vec2(0.9), 0.9).x, textureLod(t, vec2(0.9), 7).x,
        textureGrad(t, vec2(0.1), vec2(0.5, 0), vec2(0)).x, texelFetch(t, ivec2(0, 1), 1).x";
    assert_eq!(evaluate("sampler2D", &image, levels), [19, 20, 16, 18]);
    assert_eq!(evaluate("sampler2D", &image, "textureGather(t, vec2(0.5))"), [9, 10, 6, 5]);
    let queries = "textureSize(t, 1), textureQueryLevels(t), texelFetch(t, ivec2(0), 0).w";
    assert_eq!(evaluate("sampler2D", &image, queries), [2, 2, 3, 1]);
    let shadow = numbered(SQUARE, Sampler { wrap: Wrap::Repeat, compare: Some(Compare::Less) });
    assert_eq!(
        evaluate("sampler2DShadow", &shadow, "textureGather(t, vec2(0.5), 6)"),
        [1, 1, 0, 0]
    );
}

#[test]
fn a_direction_picks_a_face_of_a_cube() {
    let cubes = ImageLayout { extent: [2, 2, 1], layers: 12, levels: 1, ..SQUARE };
    let faces =
        "textureLod(t, vec4(1, 0.5, 0.5, 0), 0).x, textureLod(t, vec4(0.5, -1, 0.5, 0), 0).x,
        textureLod(t, vec4(0.5, -0.5, -1, 0.7), 0).x, textureSize(t, 0).z";
    assert_eq!(
        evaluate("samplerCubeArray", &numbered(cubes, Sampler::default()), faces),
        [0, 13, 46, 2]
    );
}

#[test]
fn writes_and_atomics_follow_the_format() {
    let body = "layout(binding = 1, rgba8) uniform image2D colours;
        layout(binding = 2, r32i) uniform iimageBuffer numbers;
        void main() {
            imageStore(colours, ivec2(1, 0), vec4(1, 0.2, -3, 2));
            imageStore(colours, ivec2(2, 0), vec4(1));
            words[0] = imageAtomicMin(numbers, 1, -5);
        }";
    let line = ImageLayout { extent: [2, 1, 1], levels: 1, channel: Channel::Sint, ..SQUARE };
    let colours = ImageLayout { channel: Channel::Unorm, channels: 4, channel_bytes: 1, ..line };
    let mut before = memory(&[0]);
    for (at, layout) in [(1, colours), (2, line)] {
        let resource = Resource { bytes: to_bytes(&[7, 8, 9]), image: Some(layout), sampler: None };
        before.resources.insert(binding(at), resource);
    }
    let after = computed(&with_words("comp", body), &before);
    assert_eq!(words_of(&after, 0), [8]);
    assert_eq!(words_of(&after, 1), [7, 0xff00_33ff, 9]);
    assert_eq!(words_of(&after, 2), [7, -5i32 as u32, 9]);
}
