//! Files as users really save them, and files that are not cases.

use crate::support::Sandbox;
use spvhunt_case::{Case, assemble};
use spvhunt_spirv::{decode, words_to_bytes};
use std::path::Path;

const CASE: &str = "frexp-f16vec2.spvasm";

#[test]
fn saved_forms_give_the_same_outputs() {
    let sandbox = Sandbox::new();
    let text = sandbox.read(CASE);
    let words = assemble(&text).unwrap();
    sandbox.write("with space.SPVASM", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    sandbox.write("classic.spvasm", text.replace('\n', "\r"));
    sandbox
        .write("colours.spvasm", text.replace("%", "\u{1b}[1;34m%").replace(" =", "\u{1b}[0m ="));
    sandbox.write("little.spv", words_to_bytes(&words));
    sandbox.write("big.SPV", words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>());
    let clean = sandbox.expect(0, &format!("run {CASE}")).stdout;
    assert_eq!(clean.lines().count(), 4);
    for name in ["'with space.SPVASM'", "classic.spvasm", "colours.spvasm", "little.spv", "big.SPV"]
    {
        assert_eq!(sandbox.expect(0, &format!("run {name}")).stdout, clean, "{name}");
    }
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let sandbox = Sandbox::new();
    let text = sandbox.read(CASE);
    let bytes = words_to_bytes(&assemble(&text).unwrap());
    sandbox.write("empty.spv", "");
    sandbox.write("comment.spvasm", "; nothing\n");
    sandbox.write("header.spv", &bytes[..12]);
    sandbox.write("odd.spv", &bytes[..101]);
    sandbox.write("cut.spv", &bytes[..bytes.len() - 4]);
    sandbox.write("text.spv", "#version 450\n");
    sandbox.write("typo.spvasm", text.replace("OpReturn", "OpRetrun"));
    sandbox.write("invalid.spvasm", text.replace("OpCapability Float16", ""));
    sandbox
        .write("wide.spvasm", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("huge.spv", [&bytes[..12], &[0xff; 4], &bytes[16..]].concat());
    sandbox.write("binary.spvasm", &bytes);
    sandbox.write("assembly.spv", &text);
    sandbox.write("hex.spv", "\t// 1112.0.0\n\t0x07230203,0x00010000,0x0008000b\n");
    sandbox.write("array.spv", "const uint32_t code[] = {\n\t0x07230203,0x00010000\n};\n");
    for (file, cause) in [
        ("binary.spvasm", "binary module"),
        ("assembly.spv", "name it .spvasm"),
        ("hex.spv", "glslang -x"),
        ("array.spv", "C header"),
        ("missing.spv", "No such file"),
        ("empty.spv", "empty"),
        ("comment.spvasm", "empty"),
        ("header.spv", "truncated"),
        ("odd.spv", "truncated"),
        ("cut.spv", "truncated"),
        ("text.spv", "not SPIR-V"),
        ("typo.spvasm", "OpRetrun"),
        ("invalid.spvasm", "not valid"),
        ("wide.spvasm", "UTF-8"),
        ("huge.spv", "limit"),
    ] {
        for command in ["check --subject naga", "run", "compile", "reduce -o out.spv"] {
            let ran = sandbox.expect(2, &format!("{command} {file}"));
            let is_clear = ran.stderr.contains(file) && ran.stderr.contains(cause);
            assert!(
                is_clear && ran.stderr.lines().count() == 1,
                "{command} {file}: {}",
                ran.stderr
            );
        }
    }
}

#[test]
fn a_bad_file_does_not_keep_the_others_from_being_checked() {
    let lines = Sandbox::new()
        .expect(2, &format!("check missing.spv {CASE} --subject reference --json"))
        .json_lines();
    let verdicts: Vec<_> = lines.iter().map(|line| &line["verdict"]).collect();
    assert_eq!(verdicts, ["invalid-input", "pass"]);
}

#[test]
fn a_broken_link_matters_only_if_it_names_a_case() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "gen --out shaders");
    for (link, status) in [("shaders/notes.txt", 0), ("shaders/lost.spv", 2)] {
        std::os::unix::fs::symlink("absent", sandbox.path(link)).unwrap();
        sandbox.expect(status, "check shaders --subject reference");
    }
}

#[test]
fn a_linked_case_is_not_saved_over_its_input() {
    let sandbox = Sandbox::new();
    let before = sandbox.read(CASE);
    let ran = sandbox.expect(2, &format!("check --link {CASE} --save ./{CASE}"));
    assert!(ran.stderr.contains("would replace"), "{}", ran.stderr);
    assert_eq!(sandbox.read(CASE), before);
}

#[test]
fn a_case_is_the_same_after_saving() {
    let sandbox = Sandbox::new();
    for index in 0..30 {
        let case = spvhunt_generator::generate_seeded(1, index, spvhunt_case::FeatureSet::ALL).case;
        case.save(&sandbox.path("saved.spv")).unwrap();
        assert_eq!(Case::load(&sandbox.path("saved.spv")).unwrap(), case);
        assert_eq!(decode(&case.words).unwrap().encode(), case.words);
    }
    sandbox.write("saved.inputs.json", r#"{"format": 2}"#);
    assert!(sandbox.expect(2, "run saved.spv").stderr.contains("newer spvhunt"));
}

#[test]
fn what_rspirv_refuses_is_written_back_unchanged() {
    let words = assemble(include_str!("../modules/awkward.spvasm")).unwrap();
    spvhunt_case::validate(&words, &Default::default()).unwrap();
    assert_eq!(decode(&words).unwrap().encode(), words);
}

#[test]
fn damaged_words_never_panic() {
    let words = assemble(include_str!("../modules/awkward.spvasm")).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..5000 {
        let mut damaged = words.clone();
        damaged[random.usize(..words.len())] ^= 1 << random.u32(..32);
        refused += usize::from(Case::from_module(damaged).is_err());
    }
    assert!((1000..5000).contains(&refused), "{refused}");
}

#[test]
#[ignore = "needs a folder of modules in SPVHUNT_MODULES"]
fn outside_modules_are_written_back_unchanged() {
    let folder = std::env::var("SPVHUNT_MODULES").unwrap();
    let files = walkdir::WalkDir::new(Path::new(&folder))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files.filter(|path| spvhunt_case::is_case_file(path)).collect();
    assert!(!files.is_empty());
    for file in &files {
        let case = Case::load(file).unwrap();
        assert_eq!(case.module().unwrap().encode(), case.words, "{}", file.display());
    }
    println!("{} modules are written back word for word", files.len());
}
