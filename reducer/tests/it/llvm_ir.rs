//! Reduction of LLVM IR, with the installed llc and llvm-reduce.

use spvhunt_reducer::{Llc, LlvmReduceError, reduce_llvm_ir};
use std::time::Duration;

const FAILURE: &str = "Cannot select: intrinsic %llvm.amdgcn.frexp.exp";
const IR: &str = r#"source_filename = "big"
define amdgpu_ps float @main(double %x, float %y) {
  %square = fmul float %y, %y
  %exponent = call i64 @llvm.amdgcn.frexp.exp.i64.f64(double %x)
  %converted = sitofp i64 %exponent to float
  %sum = fadd float %converted, %square
  ret float %sum
}
"#;

fn llc() -> Llc {
    let arguments = ["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx1030", "-O2"];
    Llc { program: "llc-22".into(), arguments: arguments.map(str::to_owned).into() }
}

#[test]
fn a_selection_failure_becomes_a_lit_test() {
    let test = reduce_llvm_ir(IR, &llc(), FAILURE, Duration::from_secs(600)).unwrap();
    let run = "; RUN: llc -global-isel=0 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -O2 < %s";
    assert!(test.starts_with(run), "{test}");
    assert!(test.contains("call i64 @llvm.amdgcn.frexp.exp") && !test.contains("fmul"), "{test}");
    assert!(test.contains("CHECK-LABEL: main:") && !test.contains("source_filename"), "{test}");
}

#[test]
fn an_object_file_is_not_given_to_filecheck() {
    let mut llc = llc();
    llc.arguments.push("-filetype=obj".to_owned());
    let test = reduce_llvm_ir(IR, &llc, FAILURE, Duration::ZERO).unwrap();
    assert!(test.contains("-filetype=obj -o %t < %s\n") && !test.contains("CHECK"), "{test}");
}

#[test]
fn with_no_time_the_test_is_the_input() {
    assert!(reduce_llvm_ir(IR, &llc(), FAILURE, Duration::ZERO).unwrap().contains("fmul"));
}

#[test]
fn the_failure_is_text_and_no_pattern() {
    let passing = IR.replace("i64", "i32");
    for (ir, failure) in [(IR, "Cannot*frexp"), (&passing, "")] {
        let result = reduce_llvm_ir(ir, &llc(), failure, Duration::ZERO);
        assert!(matches!(result, Err(LlvmReduceError::NotInteresting)), "{result:?}");
    }
}
