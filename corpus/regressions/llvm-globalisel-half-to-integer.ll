; llc, LLVM 23, selection. GlobalISel cannot select the conversion of a half to a 32-bit integer,
; which it widens to a type with no kind.
; It fails with "cannot select: G_FPTOSI".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1030 -O2 -global-isel < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_ps float @main(ptr addrspace(1) %p) {
  %x = load half, ptr addrspace(1) %p
  %whole = fptosi half %x to i32
  %bits = bitcast i32 %whole to float
  ret float %bits
}
