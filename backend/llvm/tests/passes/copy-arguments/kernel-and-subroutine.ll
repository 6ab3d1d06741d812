define spir_func i16 @subroutine(ptr byval([3 x i16]) align 2 %s) {
  %r = load i16, ptr %s
  ret i16 %r
}

define spir_kernel void @kernel(ptr addrspace(1) %out, <2 x i8> %v, ptr byval([3 x i16]) align 2 %s) {
  store <2 x i8> %v, ptr addrspace(1) %out
  %r = call spir_func i16 @subroutine(ptr byval([3 x i16]) align 2 %s)
  ret void
}

; expect
define spir_func i16 @subroutine(ptr align 2 %s) {
  %s.copy = alloca [3 x i16], align 2
  call void @llvm.memcpy.p0.p0.i64(ptr %s.copy, ptr %s, i64 6, i1 false)
  %r = load i16, ptr %s.copy, align 2
  ret i16 %r
}

define spir_kernel void @kernel(ptr addrspace(1) %out, <2 x i8> %v, ptr byval([3 x i16]) align 2 %s) {
  %1 = call spir_func i32 @gpu.arg_dword(i32 1, i32 0)
  %2 = trunc i32 %1 to i8
  %3 = insertelement <2 x i8> poison, i8 %2, i32 0
  %4 = call spir_func i32 @gpu.arg_dword(i32 1, i32 0)
  %5 = lshr i32 %4, 8
  %6 = trunc i32 %5 to i8
  %7 = insertelement <2 x i8> %3, i8 %6, i32 1
  %s.copy = alloca [3 x i16], align 4
  %8 = call spir_func i32 @gpu.arg_dword(i32 2, i32 0)
  store i32 %8, ptr %s.copy, align 4
  %9 = call spir_func i32 @gpu.arg_dword(i32 2, i32 1)
  %10 = trunc i32 %9 to i16
  %11 = getelementptr i8, ptr %s.copy, i64 4
  store i16 %10, ptr %11, align 4
  store <2 x i8> %7, ptr addrspace(1) %out, align 2
  %r = call spir_func i16 @subroutine(ptr align 2 %s.copy)
  ret void
}
