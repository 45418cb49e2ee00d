// A double's exponent has 32 bits, and a half's 16, where there are halves at all.
// CHECK 6-12: call i32 @llvm.amdgcn.frexp.exp.i32.f64
// CHECK 6-12: v_frexp_exp_i32_f64
// CHECK 6-12: v_frexp_mant_f64
// CHECK 8-12: v_frexp_exp_i16_f16
// CHECK 8-12: sext i16
// CHECK 6-7: v_frexp_exp_i32_f32
// CHECK-NOT 6-7: frexp.exp.i16
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { double wide; float16_t narrow; int exponents[2]; };
void main() {
    wide = frexp(wide, exponents[0]);
    narrow = frexp(narrow, exponents[1]);
}
