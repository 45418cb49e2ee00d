; llc, LLVM 22, selection. GlobalISel combines a scalar float min and max into a clamp or med3,
; which exist only for vector registers.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1200 -O2 -global-isel -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs float @main() {
  %bits = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> zeroinitializer, i32 0, i32 0)
  %x = bitcast i32 %bits to float
  %low = call float @llvm.maxnum.f32(float %x, float 0.0)
  %high = call float @llvm.minnum.f32(float %low, float 0.0)
  ret float %high
}
