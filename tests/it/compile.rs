//! `spvhunt compile`, and the subjects that are built on the compiler.

use crate::support::Sandbox;

#[test]
fn each_format_is_written() {
    let sandbox = Sandbox::new();
    let compile = |flags: &str| sandbox.expect(0, &format!("compile frexp-dvec4.spvasm {flags}"));
    assert!(compile("--emit ir").stdout.contains("frexpexponent"));
    assert!(compile("--emit llvm -O0").stdout.contains("@llvm.amdgcn.frexp.exp.i32.f64"));
    assert!(compile("--gpu gfx600").stdout.contains("v_frexp_exp_i32_f64"));
    assert!(compile("--print-after-all").stderr.contains("; after lower_frexp\n"));
    compile("-o 'an object.o'");
    assert!(std::fs::read(sandbox.path("an object.o")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn several_entry_points_need_a_choice() {
    let sandbox = Sandbox::new();
    let refused = sandbox.expect(2, "compile same-module.spvasm").stderr;
    assert!(refused.contains("vertex") && refused.contains("fragment"), "{refused}");
    let chosen = "compile same-module.spvasm --stage vert --next-stage tesc --emit llvm";
    assert!(sandbox.expect(0, chosen).stdout.contains("define amdgpu_ls"));
}

#[test]
fn a_refusal_leaves_files_alone() {
    let sandbox = Sandbox::new();
    let before = sandbox.read("frexp-dvec4.spvasm");
    sandbox.expect(2, "compile frexp-dvec4.spvasm -o ./frexp-dvec4.spvasm");
    assert_eq!(sandbox.read("frexp-dvec4.spvasm"), before);
    let refused = sandbox.expect(1, "compile frexp-dvec4.spvasm --gpu gfx942 -o out.s").stderr;
    assert!(refused.contains("unsupported: graphics stages on gfx942"), "{refused}");
    assert!(!sandbox.path("out.s").exists());
}

#[test]
fn output_goes_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("real.ir", "");
    std::os::unix::fs::symlink("real.ir", sandbox.path("link.ir")).unwrap();
    sandbox.expect(0, "compile frexp-dvec4.spvasm --emit ir -o link.ir");
    assert!(sandbox.read("real.ir").contains("frexpexponent"));
}

#[test]
fn llvm_cannot_select_a_wide_exponent_for_any_target() {
    let sandbox = Sandbox::new();
    for variant in ["gfx600-O0", "gfx803-O2", "gfx1200-O0", "gfx1200-O2", "jit-gfx1030-O0"] {
        let check =
            format!("check frexp-dvec4.spvasm --subject compiler --json --variant {variant}");
        let verdict =
            &sandbox.expect(1, &format!("{check} --inject frexp-exp-i64")).json_lines()[0];
        assert_eq!(verdict["kind"], "selection");
        assert!(verdict["message"].as_str().unwrap().contains("Cannot select"), "{verdict}");
    }
}

#[test]
fn llc_passes_sound_ir_and_fails_on_unsound() {
    let sandbox = Sandbox::new();
    let check = "check frexp-dvec4.spvasm --subject llc --gpu gfx900 --json";
    assert_eq!(sandbox.expect(0, check).json_lines()[0]["verdict"], "pass");
    let failed = sandbox.expect(1, &format!("{check} --inject frexp-exp-i64"));
    assert_eq!(failed.json_lines()[0]["kind"], "selection");
}
