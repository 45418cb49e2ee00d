//! Expression coverage, and steering by it.

use arbitrary::Unstructured;
use spvhunt_case::{Feature, FeatureSet, assemble};
use spvhunt_generator::{ExpressionCoverage, generate, generate_seeded, generate_steered};

#[test]
fn a_pair_is_counted_once_for_each_class_beside_it() {
    let words = assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        %uint = OpTypeInt 32 0
        %int = OpTypeInt 32 1
        %signature = OpTypeFunction %int %uint
        %eight = OpConstant %uint 8
        %one = OpConstant %int 1
        %f = OpFunction %int None %signature
        %x = OpFunctionParameter %uint
        %entry = OpLabel
        %product = OpIMul %uint %x %eight
        %cast = OpBitcast %int %product
        %sum = OpIAdd %int %cast %one
        %again = OpIAdd %int %one %cast
        %quotient = OpUDiv %uint %product %x
        OpReturnValue %sum
        OpFunctionEnd"#,
    );
    let seen = ExpressionCoverage::default();
    seen.record(&spvhunt_spirv::decode(&words.unwrap()).unwrap());
    // The sums have a power of two and a one, and the quotient a power of two and x twice.
    assert_eq!(seen.seen_of(FeatureSet::NONE).0, 4);
}

#[test]
fn steering_covers_more_and_its_bytes_repeat_the_case() {
    // Few features make few pairs, so that a short run comes by many of them twice.
    let allowed = FeatureSet::NONE.with(Feature::Compute);
    let [steered, unsteered] = [(); 2].map(|()| ExpressionCoverage::default());
    for index in 0..2000 {
        let generated = generate_steered(1, index, allowed, &steered);
        steered.record(&generated.case.module().unwrap());
        unsteered.record(&generate_seeded(1, index, allowed).case.module().unwrap());
        if index % 20 == 0 {
            assert_eq!(generate(&mut Unstructured::new(&generated.bytes), allowed), generated);
        }
    }
    let [(steered, all), (unsteered, _)] = [steered, unsteered].map(|seen| seen.seen_of(allowed));
    assert!(steered * 100 > unsteered * 105 && steered < all, "{steered} and {unsteered} of {all}");
}
