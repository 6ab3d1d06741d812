%pair = type { i8, [4 x i32] }

; Both addresses share all but the last addition.
define i32 @neighbours(ptr addrspace(1) %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %wide = sext i32 %next to i64
  %a = getelementptr %pair, ptr addrspace(1) %p, i64 %wide, i32 1, i64 2
  %b = getelementptr i32, ptr addrspace(1) %a, i64 -1
  %x = load i32, ptr addrspace(1) %a
  %y = load i32, ptr addrspace(1) %b
  %r = add i32 %x, %y
  ret i32 %r
}

@tile = addrspace(3) global [8 x i16] undef

define i16 @constant_expression() {
  %r = load i16, ptr addrspace(3) getelementptr ([8 x i16], ptr addrspace(3) @tile, i64 0, i64 3)
  ret i16 %r
}

; expect
define i32 @neighbours(ptr addrspace(1) %p, i32 %i) {
  %1 = sext i32 %i to i64
  %2 = mul i64 %1, 20
  %3 = call spir_func ptr addrspace(1) @gpu.ptr_add.p1(ptr addrspace(1) %p, i64 %2)
  %4 = call spir_func ptr addrspace(1) @gpu.ptr_add.p1(ptr addrspace(1) %3, i64 32)
  %5 = call spir_func ptr addrspace(1) @gpu.ptr_add.p1(ptr addrspace(1) %3, i64 28)
  %x = load i32, ptr addrspace(1) %4, align 4
  %y = load i32, ptr addrspace(1) %5, align 4
  %r = add i32 %x, %y
  ret i32 %r
}

define i16 @constant_expression() {
  %1 = call spir_func ptr addrspace(3) @gpu.ptr_add.p3(ptr addrspace(3) @tile, i64 6)
  %r = load i16, ptr addrspace(3) %1, align 2
  ret i16 %r
}
