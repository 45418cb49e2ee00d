; llc, LLVM 22, selection. At -O0 GlobalISel cannot legalise the barrier that it makes of a
; constant's bitcast to a float.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx900 -O0 -global-isel -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs float @main() {
  %x = bitcast i32 0 to float
  ret float %x
}
