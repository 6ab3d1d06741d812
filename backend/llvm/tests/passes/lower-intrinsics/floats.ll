define float @scaled_for_huge_divisors(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}

define float @relaxed(float %x, float %y) {
  %r = fdiv arcp float %x, %y
  ret float %r
}

define float @contracted(float %x, float %y, float %z) {
  %product = fmul contract float %x, %y
  %difference = fsub contract float %z, %product
  %r = call float @llvm.fmuladd.f32(float %difference, float %y, float %z)
  ret float %r
}

define i1 @infinite_or_nan(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 519)
  ret i1 %r
}

define i1 @negative_zero_or_positive_normal(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 288)
  ret i1 %r
}

; expect
define float @scaled_for_huge_divisors(float %x, float %y) {
  %1 = call float @llvm.fabs.f32(float %y)
  %2 = fcmp ogt float %1, 0x45F0000000000000
  %3 = select i1 %2, float 0x3DF0000000000000, float 1.000000e+00
  %4 = fmul float %y, %3
  %5 = call spir_func float @gpu.reciprocal(float %4)
  %6 = fmul float %x, %5
  %7 = fmul float %6, %3
  ret float %7
}

define float @relaxed(float %x, float %y) {
  %1 = call spir_func float @gpu.reciprocal(float %y)
  %2 = fmul float %x, %1
  ret float %2
}

define float @contracted(float %x, float %y, float %z) {
  %1 = fneg float %x
  %2 = call float @llvm.fma.f32(float %1, float %y, float %z)
  %3 = call float @llvm.fma.f32(float %2, float %y, float %z)
  ret float %3
}

define i1 @infinite_or_nan(float %x) {
  %1 = bitcast float %x to i32
  %2 = and i32 %1, 2147483647
  %3 = sub i32 %2, 2139095040
  %4 = icmp ult i32 %3, 8388608
  ret i1 %4
}

define i1 @negative_zero_or_positive_normal(float %x) {
  %1 = bitcast float %x to i32
  %2 = sub i32 %1, 8388608
  %3 = icmp ult i32 %2, 2130706432
  %4 = icmp eq i32 %1, -2147483648
  %5 = or i1 %3, %4
  ret i1 %5
}
