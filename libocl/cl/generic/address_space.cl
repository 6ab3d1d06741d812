// What a generic pointer points into. Its high dword tells; abi/src/pointer.rs has the layout.

#include "libocl.h"

uint gpu_local_tag(void) PURE_PRIMITIVE("local_tag");
uint gpu_private_tag(void) PURE_PRIMITIVE("private_tag");

// Rounding keeps the tag of a pointer to just before the first variable.
HELPER uint tag(const void *p) { return ((ulong)p + (1ul << 31)) >> 32; }
HELPER bool is_local(const void *p) { return tag(p) == gpu_local_tag(); }
HELPER bool is_private(const void *p) { return tag(p) == gpu_private_tag(); }
HELPER bool is_global(const void *p) { return !is_local(p) && !is_private(p); }

// clang turns `to_global` and its like into calls of these.
#define TO_SPACE(space) \
    space void *__to_##space(void *) __attribute__((always_inline)); \
    space void *__to_##space(void *p) { return is_##space(p) ? (space void *)p : (space void *)0; }
TO_SPACE(global)
TO_SPACE(local)
TO_SPACE(private)

BUILTIN cl_mem_fence_flags get_fence(const void *p) { return is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }
BUILTIN cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }
