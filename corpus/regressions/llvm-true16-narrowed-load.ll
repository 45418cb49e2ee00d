; llc, LLVM 22, crash. With true 16-bit registers, the high half of a load at a divergent offset
; becomes a copy that cannot be expanded. It passes with -mattr=-real-true16.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1100 -O2 < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_cs void @main(ptr addrspace(4) inreg %base, i32 %id) #0 {
  %offset = sext i32 %id to i64
  %at = getelementptr i8, ptr addrspace(4) %base, i64 %offset
  %word = load i32, ptr addrspace(4) %at, align 4, !invariant.load !{}
  %high = lshr i32 %word, 16
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %high, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,1" }
