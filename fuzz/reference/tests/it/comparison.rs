use crate::shader::{OUTPUTS, run, shader};
use spvhunt_case::{Descriptor, Observed, Place, Rasteriser};

const BUFFER: Descriptor = Descriptor { set: 0, binding: OUTPUTS, element: 0 };

#[test]
fn a_mismatch_names_the_place_the_range_and_the_value() {
    let case = shader(1, "%q = OpFDiv %f32 f32(1) f32(4); PUT f32 %q");
    let compare = |value: f32, stray: u8| {
        let mut bytes = case.inputs.resources[&BUFFER].bytes().unwrap().to_vec();
        bytes[..4].copy_from_slice(&value.to_le_bytes());
        bytes[9] ^= stray;
        let seen = Observed { memory: [(BUFFER, bytes)].into(), ..Observed::default() };
        let comparison = run(&case).unwrap().compare(&seen);
        assert_eq!((comparison.compared, comparison.uncompared), (1, 0));
        comparison.mismatches.iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(compare(0.25f32.next_up(), 0), "");
    let message = compare(0.5, 0);
    assert!(
        message.starts_with("set 0 binding 9 at byte 0: the f32 should be from 0.2499"),
        "{message}"
    );
    assert!(message.ends_with("but is 0.5 (0x3f000000)"), "{message}");
    assert!(compare(0.25, 1).contains("at byte 9: the u8 should be still 0"));
}

#[test]
fn translations_disagree_only_when_they_cannot_overlap() {
    let original = run(&shader(1, "PUT f32 f32(0.25)")).unwrap();
    let counts = |body| {
        let comparison = original.compare_translation(&run(&shader(1, body)).unwrap());
        (comparison.compared, comparison.mismatches.len())
    };
    assert_eq!(counts("%q = OpFDiv %f32 f32(1) f32(4); PUT f32 %q"), (1, 0));
    assert_eq!(counts("%q = OpFDiv %f32 f32(1) f32(3); PUT f32 %q"), (1, 1));
    assert_eq!(counts("%q = OpExtInst %f32 %glsl Sin f32(9); PUT f32 %q"), (0, 0));
    assert_eq!(counts("%q = OpUndef %f32; PUT f32 %q"), (1, 1));
    assert_eq!(counts("PUT f32 f32(0.25); PUT u32 u32(77)"), (1, 0));
}

#[test]
fn an_explanation_has_the_instruction_its_rule_and_the_inputs() {
    let mut case = shader(
        1,
        "%s = OpTypeStruct %f32; OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0
        %to_s = OpTypePointer PushConstant %s; %push = OpVariable %to_s PushConstant
        %all = OpLoad %s %push; %x = OpCompositeExtract %f32 %all 0
        %y = OpExtInst %f32 %glsl Exp2 %x; %z = OpCopyObject %f32 %y; PUT f32 %z",
    );
    case.inputs.push_constants = 3f32.to_le_bytes().to_vec();
    let (module, place) = (case.module().unwrap(), Place::Memory { descriptor: BUFFER, offset: 0 });
    let text = spvhunt_reference::explain(&case, &module, Rasteriser::Chained, place).unwrap();
    for part in
        ["from 7.99", "= Exp2", "3 + 2|x| ULP", "push constants at byte 0 = 3.0 (0x40400000)"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}
