; The accesses stay whole, and the lane that nothing uses is not computed.
define void @f(ptr addrspace(1) %p) {
  %v = load <3 x float>, ptr addrspace(1) %p, align 16
  %square = fmul <3 x float> %v, %v
  %abs = call <3 x float> @llvm.fabs.v3f32(<3 x float> %square)
  %swapped = shufflevector <3 x float> %abs, <3 x float> poison, <2 x i32> <i32 2, i32 0>
  store <2 x float> %swapped, ptr addrspace(1) %p, align 8
  ret void
}

; expect
define void @f(ptr addrspace(1) %p) {
  %v = load <3 x float>, ptr addrspace(1) %p, align 16
  %v.i0 = extractelement <3 x float> %v, i64 0
  %square.i0 = fmul float %v.i0, %v.i0
  %v.i2 = extractelement <3 x float> %v, i64 2
  %square.i2 = fmul float %v.i2, %v.i2
  %1 = call float @llvm.fabs.f32(float %square.i0)
  %2 = call float @llvm.fabs.f32(float %square.i2)
  %swapped.upto0 = insertelement <2 x float> poison, float %2, i64 0
  %swapped = insertelement <2 x float> %swapped.upto0, float %1, i64 1
  store <2 x float> %swapped, ptr addrspace(1) %p, align 8
  ret void
}
