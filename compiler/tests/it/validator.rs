//! For each of the validator's rules, IR that breaks it.

use spvhunt_compiler::{Error, ValidationFailure, testing};

/// The start of a rule, the header and declarations, and the first block. A bar ends a line.
const BROKEN: &[(&str, &str, &str)] = &[
    ("a handle", "vert", "jump b7"),
    ("a handle", "vert", "%0: i32 = load @3"),
    ("a handle", "vert", "call<#4>"),
    ("the entry point", "vert|fn #0(i32) -> void|b0:", ""),
    ("a block must list", "vert", "jump b1|b1:"),
    ("the entry has no", "vert", "return|b1:"),
    ("an instruction must be in", "vert", "%0: i32 = copy i32(1)|%0: i32 = copy i32(1)"),
    ("a definition", "vert", "%0: i32 = copy %0"),
    (
        "a definition",
        "vert",
        "branch bool(1), b1, b2|b1(b0):|%0: i32 = copy i32(1)|b2(b0):|%1: i32 = copy %0",
    ),
    ("phis must", "vert", "jump b1|b1(b0):|%0: i32 = copy i32(1)|%1: i32 = phi i32(1)"),
    ("a phi needs", "vert", "jump b1|b1(b0):|%0: i32 = phi i32(1), i32(2)"),
    ("a phi needs", "vert", "jump b1|b1(b0):|%0: i32 = phi f32(1.0)"),
    ("a terminator", "vert", "return i32(1)"),
    ("a constant", "vert", "%0: i8 = copy i8(256)"),
    ("a parameter", "vert", "%0: i32 = copy arg0"),
    ("a call", "vert", "call<#1> i32(1)|fn #1(f32) -> void|b0:"),
    ("arithmetic", "vert", "%0: i32 = iadd i32(1), i64(1)"),
    ("arithmetic", "vert", "%0: i64 = frexpexponent f64(1.0)"),
    ("a composite", "vert", "%0: f32 = extract<2> f32x2(0.0)"),
    ("a pointer", "vert|var @0: private i32", "store @0, f32(1.0)"),
    ("an atomic", "comp|var @0: workgroup f32", "%0: f32 = atomic<add> @0, f32(1.0)"),
    (
        "sampling needs",
        "frag",
        "%0: f32x4 = image<sample coordinate(1)> image<d1 f32>(0), f32(0.0)",
    ),
    (
        "an image operation",
        "frag",
        "%0: f32x4 = image<read coordinate(1)> image<d2 f32>(0), i32(0)",
    ),
    ("an instruction's operands", "frag", "%0: i32 = system_value<FragCoord 0>"),
    ("an instruction must be legal", "vert", "demote"),
    ("an instruction must be legal", "vert", "kill"),
    ("memory", "vert|var @0: private i64", "%0: i32 = load_memory<@0> i32(0), i32(2)"),
    ("the lowered form", "vert lowered", "%0: f32x2 = fneg f32x2(1.0)"),
    ("a uniform block", "vert|type $0 = {}|var @0: uniform $0 interface($0) layout({})", ""),
    ("an interface type", "vert|var @0: output i32 interface(i32)", ""),
    ("per-member data", "vert|type $0 = {i32}|var @0: output $0 interface($0)", ""),
    ("a compact", "tesc|var @0: output [f32; 1] built_in(ClipDistance) compact", ""),
    ("a variable's type", "vert|var @0: opaque i32", ""),
    ("a block needs", "vert|type $0 = {i32}|var @0: storage $0 interface($0) layout(_)", ""),
    ("a variable's mode", "vert|var @0: workgroup i32", "store @0, i32(1)"),
    ("a per-vertex", "tesc|var @0: output i32 location(0)", "store @0, i32(1)"),
    ("only control outputs", "vert|var @0: output i32 location(0) patch", "store @0, i32(1)"),
    ("an input or output needs", "vert|var @0: output i32", "store @0, i32(1)"),
];

fn failure(declarations: &str, body: &str) -> ValidationFailure {
    let (stage, rest) = declarations.split_at(4);
    let function = if rest.contains("fn #0") { "" } else { "fn #0() -> void|b0:" };
    let text = format!("shader {stage} \"main\"{rest}|{function}|{body}").replace('|', "\n");
    let shader = testing::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    match testing::validate(&shader) {
        Err(Error::Validation(failure)) => *failure,
        other => panic!("{other:?} for\n{text}"),
    }
}

#[test]
fn each_rule_can_be_broken() {
    let mut unbroken: Vec<&str> = testing::rules().collect();
    for (start, declarations, body) in BROKEN {
        let failure = failure(declarations, body);
        assert!(failure.errors[0].rule.starts_with(start), "{start}:\n{}", failure.listing);
        unbroken.retain(|&rule| rule != failure.errors[0].rule);
    }
    assert_eq!(unbroken, [""; 0]);
}

#[test]
fn every_error_is_listed_under_its_line() {
    let failure = failure("vert", "%0: i32 = fneg i32(1)|%1: i32 = copy %0|demote|return");
    let lines: Vec<&str> = failure.listing.lines().skip(3).map(str::trim).collect();
    assert_eq!(
        lines,
        [
            "%0: i32 = fneg i32(1)",
            "// ^ error: arithmetic must match its opcode's signature: fneg takes (i32) and gives i32",
            "%1: i32 = copy %0",
            "demote",
            "// ^ error: an instruction must be legal in the stage: demote takes () and gives void",
            "return",
        ]
    );
    assert!(failure.to_string().starts_with("invalid IR after parsing: arithmetic must match"));
}
