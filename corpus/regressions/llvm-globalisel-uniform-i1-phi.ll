; llc, LLVM 22, selection. GlobalISel copies the 64-bit lane mask of a uniform i1 phi with a 32-bit move.
; It fails with "Operand has incorrect register class".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx700 -O2 -global-isel -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_cs void @main() {
  br label %1
1:
  %2 = phi i32 [ 0, %0 ], [ %4, %1 ]
  %3 = phi i1 [ false, %0 ], [ %5, %1 ]
  %4 = add i32 %2, 1
  %5 = icmp slt i32 %4, 4
  br i1 %3, label %1, label %6
6:
  ret void
}
