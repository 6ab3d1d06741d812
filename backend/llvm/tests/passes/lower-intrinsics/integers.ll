define i32 @saturating(i32 %a, i32 %b) {
  %r = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @funnel(i32 %a, i32 %b) {
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 5)
  ret i32 %r
}

define i32 @swapped(i32 %a) {
  %r = call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %r
}

define i24 @odd_division(i24 %a, i24 %b) {
  %r = sdiv i24 %a, %b
  ret i24 %r
}

; expect
define i32 @saturating(i32 %a, i32 %b) {
  %1 = xor i32 %a, -1
  %2 = call i32 @llvm.umin.i32(i32 %b, i32 %1)
  %3 = add i32 %a, %2
  ret i32 %3
}

define i32 @funnel(i32 %a, i32 %b) {
  %1 = shl i32 %a, 5
  %2 = lshr i32 %b, 27
  %3 = or i32 %1, %2
  ret i32 %3
}

define i32 @swapped(i32 %a) {
  %1 = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 8)
  %2 = and i32 %1, 16711935
  %3 = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 24)
  %4 = and i32 %3, -16711936
  %5 = or i32 %2, %4
  ret i32 %5
}

define i24 @odd_division(i24 %a, i24 %b) {
  %1 = sext i24 %a to i32
  %2 = sext i24 %b to i32
  %3 = sdiv i32 %1, %2
  %4 = trunc i32 %3 to i24
  ret i24 %4
}
