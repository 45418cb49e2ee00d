; llc, LLVM 23, selection. GlobalISel splits a uniform sample's 16-bit result into no parts at all.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1030 -O2 -global-isel -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_ps half @main() {
  %1 = call half @llvm.amdgcn.image.sample.c.2d.f16.f16.v8i32.v4i32(i32 1, float 0.000000e+00, half 0.000000e+00, half 0.000000e+00, <8 x i32> zeroinitializer, <4 x i32> zeroinitializer, i1 false, i32 0, i32 0)
  ret half %1
}
