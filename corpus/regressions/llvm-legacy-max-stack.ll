; llc, LLVM 22, crash. Two float selects that form a max of a max become a node that SelectionDAG
; can neither select nor print.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx602 -O2 < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs float @main(float %x) {
  %is_positive = fcmp oge float %x, 0.0
  %inner = select i1 %is_positive, float %x, float 0.0
  %is_less = fcmp ole float %inner, %x
  %outer = select i1 %is_less, float %x, float %inner
  ret float %outer
}
