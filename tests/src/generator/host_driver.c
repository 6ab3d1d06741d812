// Runs each of KERNELS on the file `memory` and writes its final memory to stdout. reference.rs defines the macros.
// A work-item is a coroutine that yields at a barrier.
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

typedef void Kernel(void *, void *, void *, void *, void *, void *, void *, void *, unsigned, long);
#define X(name, size) Kernel name;
KERNELS
#undef X

static _Alignas(64) char initial[MEMORY_BYTES], memory[MEMORY_BYTES], stacks[MAX_GROUP_SIZE][1 << 18];
static ucontext_t scheduler, items[MAX_GROUP_SIZE];
static size_t group, item, group_size, finished;
static Kernel *kernel;

size_t get_local_id(unsigned dimension) { return item; }
size_t get_group_id(unsigned dimension) { return group; }
size_t get_local_size(unsigned dimension) { return group_size; }
size_t get_global_id(unsigned dimension) { return group * group_size + item; }
size_t get_global_size(unsigned dimension) { return GROUPS * group_size; }
void barrier(int flags) { swapcontext(&items[item], &scheduler); }

static void run_item(void) {
    kernel(ARGUMENTS);
    finished++;
}

// Returns 0 if some work-items ended while others waited at a barrier.
static int run_group(void) {
    for (item = 0; item < group_size; item++) {
        getcontext(&items[item]);
        items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = sizeof stacks[item]};
        items[item].uc_link = &scheduler;
        makecontext(&items[item], run_item, 0);
    }
    for (finished = 0; finished == 0;)
        for (item = 0; item < group_size; item++)
            swapcontext(&scheduler, &items[item]);
    return finished == group_size;
}

static int run(Kernel *function, size_t size) {
    kernel = function;
    group_size = size;
    memcpy(memory, initial, sizeof memory);
    for (group = 0; group < GROUPS; group++)
        if (!run_group())
            return 0;
    return fwrite(memory, sizeof memory, 1, stdout);
}

int main(void) {
    FILE *file = fopen("memory", "rb");
#define X(name, size) && run(name, size)
    return !(file && fread(initial, sizeof initial, 1, file) KERNELS);
}
