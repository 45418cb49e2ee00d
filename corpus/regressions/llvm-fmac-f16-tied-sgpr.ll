; llc, LLVM 22, selection. On gfx12 at -O0, SelectionDAG leaves a scalar register in the tied
; operand of a 16-bit multiply-add.
; RUN: llc -mtriple=amdgcn-- -mcpu=gfx1201 -O0 -verify-machineinstrs < %s | FileCheck %s

; CHECK-LABEL: main:
define amdgpu_vs half @main() {
  %bits = call i16 @llvm.amdgcn.raw.buffer.load.i16(<4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %x = bitcast i16 %bits to half
  %product = fmul contract half %x, 0xH0000
  %sum = fadd contract half %product, 0xH0000
  ret half %sum
}
