; A kernel as SPIR 1.2 spells it: typed pointers, a list of kernels, and qualifiers ahead of the address space.
; After a change: clang-13 -target spir64 -c -emit-llvm spir.ll

target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256"
target triple = "spir64-unknown-unknown"

declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func i32 @_Z10atomic_addPVU3AS1jj(i32 addrspace(1)*, i32)

define spir_kernel void @k(i32 addrspace(1)* %out) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %item = trunc i64 %id to i32
  %square = mul i32 %item, %item
  %address = getelementptr inbounds i32, i32 addrspace(1)* %out, i64 %id
  call spir_func i32 @_Z10atomic_addPVU3AS1jj(i32 addrspace(1)* %address, i32 %square)
  ret void
}

!opencl.kernels = !{!0}
!opencl.spir.version = !{!8}
!opencl.ocl.version = !{!8}

!0 = !{void (i32 addrspace(1)*)* @k, !1, !2, !3, !4, !5, !6, !7}
!1 = !{!"kernel_arg_addr_space", i32 1}
!2 = !{!"kernel_arg_access_qual", !"none"}
!3 = !{!"kernel_arg_type", !"uint*"}
!4 = !{!"kernel_arg_type_qual", !""}
!5 = !{!"kernel_arg_base_type", !"uint*"}
!6 = !{!"kernel_arg_name", !"out"}
!7 = !{!"reqd_work_group_size", i32 32, i32 1, i32 1}
!8 = !{i32 1, i32 2}
