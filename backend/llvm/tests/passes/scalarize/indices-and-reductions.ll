define i32 @variable_index(<2 x i32> %v, i32 %i, i32 %j) {
  %w = insertelement <2 x i32> %v, i32 7, i32 %i
  %r = extractelement <2 x i32> %w, i32 %j
  ret i32 %r
}

define i8 @reduction(<3 x i8> %v) {
  %r = call i8 @llvm.vector.reduce.umax.v3i8(<3 x i8> %v)
  ret i8 %r
}

; expect
define i32 @variable_index(<2 x i32> %v, i32 %i, i32 %j) {
  %i.is.0 = icmp eq i32 %i, 0
  %v.i0 = extractelement <2 x i32> %v, i64 0
  %w.i0 = select i1 %i.is.0, i32 7, i32 %v.i0
  %i.is.1 = icmp eq i32 %i, 1
  %v.i1 = extractelement <2 x i32> %v, i64 1
  %w.i1 = select i1 %i.is.1, i32 7, i32 %v.i1
  %j.is.1 = icmp eq i32 %j, 1
  %r.upto1 = select i1 %j.is.1, i32 %w.i1, i32 %w.i0
  ret i32 %r.upto1
}

define i8 @reduction(<3 x i8> %v) {
  %v.i2 = extractelement <3 x i8> %v, i64 2
  %v.i1 = extractelement <3 x i8> %v, i64 1
  %v.i0 = extractelement <3 x i8> %v, i64 0
  %1 = call i8 @llvm.umax.i8(i8 %v.i0, i8 %v.i1)
  %2 = call i8 @llvm.umax.i8(i8 %1, i8 %v.i2)
  ret i8 %2
}
