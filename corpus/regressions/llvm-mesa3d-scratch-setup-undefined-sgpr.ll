; llc, LLVM 22, selection. The scratch set-up for the mesa3d triple reads a register that is not live-in.
; It fails with "Using an undefined physical register".
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1030 -O0 -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_cs void @main(i32 %i) {
  %a = alloca i32, addrspace(5)
  store volatile i32 %i, ptr addrspace(5) %a
  ret void
}
