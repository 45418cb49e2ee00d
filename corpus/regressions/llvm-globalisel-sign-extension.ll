; llc, LLVM 23, selection. As GlobalISel folds the split of a merged 64-bit value, it gives an
; integer half a float type, or one with no kind.
; It fails with "cannot select: G_ASHR".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1030 -O0 -global-isel < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs void @main(i32 %x, ptr addrspace(5) %p) {
  %unused = bitcast float 0.0 to i32
  %wide = sext i32 %x to i64
  store i64 %wide, ptr addrspace(5) %p
  ret void
}
