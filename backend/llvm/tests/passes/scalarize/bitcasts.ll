define i64 @to_scalar(<2 x float> %v) {
  %r = bitcast <2 x float> %v to i64
  ret i64 %r
}

define <2 x i16> @to_vector(i32 %x) {
  %r = bitcast i32 %x to <2 x i16>
  ret <2 x i16> %r
}

; Neither element size divides the other.
define i24 @straddling(<3 x i16> %v) {
  %w = bitcast <3 x i16> %v to <2 x i24>
  %r = extractelement <2 x i24> %w, i32 1
  ret i24 %r
}

; expect
define i64 @to_scalar(<2 x float> %v) {
  %v.i1 = extractelement <2 x float> %v, i64 1
  %v.i0 = extractelement <2 x float> %v, i64 0
  %1 = bitcast float %v.i0 to i32
  %2 = bitcast float %v.i1 to i32
  %3 = zext i32 %1 to i64
  %4 = zext i32 %2 to i64
  %5 = shl i64 %4, 32
  %6 = or i64 %3, %5
  ret i64 %6
}

define <2 x i16> @to_vector(i32 %x) {
  %1 = trunc i32 %x to i16
  %2 = lshr i32 %x, 16
  %3 = trunc i32 %2 to i16
  %.upto01 = insertelement <2 x i16> poison, i16 %1, i64 0
  %4 = insertelement <2 x i16> %.upto01, i16 %3, i64 1
  ret <2 x i16> %4
}

define i24 @straddling(<3 x i16> %v) {
  %v.i2 = extractelement <3 x i16> %v, i64 2
  %v.i1 = extractelement <3 x i16> %v, i64 1
  %1 = lshr i16 %v.i1, 8
  %2 = zext i16 %1 to i24
  %3 = zext i16 %v.i2 to i24
  %4 = shl i24 %3, 8
  %5 = or i24 %2, %4
  ret i24 %5
}
