; llc, LLVM 23, selection. GlobalISel has no rule for a bitcast between half and i16.
; It fails with "unable to legalize instruction: G_BITCAST".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1030 -O2 -global-isel < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_ps i16 @main(half %x) {
  %sum = fadd half %x, %x
  %bits = bitcast half %sum to i16
  %next = add i16 %bits, 1
  ret i16 %next
}
