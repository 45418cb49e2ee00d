; llc, LLVM 22, selection. GlobalISel has no AMDGPU legalisation for `llvm.scmp`.
; It fails with "unable to legalize instruction: G_SCMP".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx705 -O2 -global-isel < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_ps i32 @main(i32 inreg %x) {
  %s = call i32 @llvm.scmp.i32.i32(i32 %x, i32 0)
  ret i32 %s
}
