; The sum may wrap before it is widened, so its constant must stay inside.
define ptr @may_wrap(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %wide = zext i32 %next to i64
  %r = getelementptr i32, ptr %p, i64 %wide
  ret ptr %r
}

define ptr @disjoint(ptr %p, i32 %i) {
  %even = shl i32 %i, 1
  %odd = or disjoint i32 %even, 1
  %r = getelementptr i32, ptr %p, i32 %odd
  ret ptr %r
}

; expect
define ptr @may_wrap(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %wide = zext i32 %next to i64
  %1 = shl i64 %wide, 2
  %2 = call spir_func ptr @gpu.ptr_add.p0(ptr %p, i64 %1)
  ret ptr %2
}

define ptr @disjoint(ptr %p, i32 %i) {
  %even = shl i32 %i, 1
  %1 = sext i32 %even to i64
  %2 = shl i64 %1, 2
  %3 = call spir_func ptr @gpu.ptr_add.p0(ptr %p, i64 %2)
  %4 = call spir_func ptr @gpu.ptr_add.p0(ptr %3, i64 4)
  ret ptr %4
}
