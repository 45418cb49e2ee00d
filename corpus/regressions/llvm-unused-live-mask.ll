; llc, LLVM 22, selection. At -O0 an unused `llvm.amdgcn.live.mask` becomes a dead copy that lacks
; its dead flag.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1010 -O0 -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_ps void @main() {
  %live = call i1 @llvm.amdgcn.live.mask()
  store float 0.0, ptr addrspace(5) null, align 4
  ret void
}
