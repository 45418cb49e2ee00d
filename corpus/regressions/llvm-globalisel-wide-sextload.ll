; llc, LLVM 22, selection. At -O0 GlobalISel forms a sign-extending load to i128, which it cannot
; legalise.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx900 -O0 -global-isel -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs i32 @main(ptr addrspace(4) inreg %p) {
  %x = load i64, ptr addrspace(4) %p
  %wide = sext i64 %x to i128
  %high = lshr i128 %wide, 64
  %result = trunc i128 %high to i32
  ret i32 %result
}
