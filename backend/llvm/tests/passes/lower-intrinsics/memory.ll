; Every load of a move comes before its first store.
define void @move(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 8 %to, ptr addrspace(1) align 2 %from, i64 19, i1 false)
  ret void
}

define void @fill(ptr %to, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 %byte, i64 6, i1 true)
  call void @llvm.assume(i1 true)
  ret void
}

; expect
define void @move(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %1 = load <4 x i32>, ptr addrspace(1) %from, align 2
  %2 = getelementptr i8, ptr addrspace(1) %from, i64 16
  %3 = load i16, ptr addrspace(1) %2, align 2
  %4 = getelementptr i8, ptr addrspace(1) %from, i64 18
  %5 = load i8, ptr addrspace(1) %4, align 2
  store <4 x i32> %1, ptr addrspace(1) %to, align 8
  %6 = getelementptr i8, ptr addrspace(1) %to, i64 16
  store i16 %3, ptr addrspace(1) %6, align 8
  %7 = getelementptr i8, ptr addrspace(1) %to, i64 18
  store i8 %5, ptr addrspace(1) %7, align 2
  ret void
}

define void @fill(ptr %to, i8 %byte) {
  %1 = zext i8 %byte to i32
  %2 = mul i32 %1, 16843009
  store volatile i32 %2, ptr %to, align 4
  %3 = trunc i32 %2 to i16
  %4 = getelementptr i8, ptr %to, i64 4
  store volatile i16 %3, ptr %4, align 4
  ret void
}
