; llc, LLVM 22, selection. GlobalISel cannot select an i1 phi whose operands are lane masks.
; It fails with "cannot select: G_PHI".
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx600 -O0 -global-isel < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_cs void @main() {
  br label %1
1:
  %2 = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %3 = and i32 %2, 3
  %4 = add i32 %3, 6
  %cond = icmp eq i32 %4, 9
  br i1 %cond, label %5, label %6
5:
  br label %6
6:
  br label %1
}
declare i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32>, i32, i32, i32 immarg)
