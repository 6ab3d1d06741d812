declare spir_func void @gpu.barrier() convergent

define spir_func void @alone(ptr noalias %p) convergent {
  ret void
}

define spir_func void @together(ptr noalias %p) convergent {
  call spir_func void @alone(ptr %p) convergent
  call spir_func void @gpu.barrier() convergent
  ret void
}

; expect
define spir_func void @alone(ptr noalias %p) {
  ret void
}

; Function Attrs: convergent
define spir_func void @together(ptr %p) {
  call spir_func void @alone(ptr %p)
  call spir_func void @gpu.barrier()
  ret void
}
