// The kernel's side of a failed assert. abi/src/assert.rs has the layout, and `leave-early` gives the sizes.

#include "libocl.h"

#pragma clang diagnostic ignored "-Watomic-alignment"

#define ROLLED _Pragma("nounroll")

typedef struct {
    ulong global_id[3];
    uint group_id[3], local_id[3], line, character_bytes;
    uchar texts[];
} Report;

// A text may lie in any memory, which the host may not see, so it is copied.
HELPER void copy_text(global uchar *to, const uchar *from, uint room, uint character_bytes) {
    uint character = 0;
    ROLLED for (uint i = 0; from && i < room; i++) {
        character |= to[i] = from[i];
        if (((i + 1) & (character_bytes - 1)) == 0) {
            if (!character)
                break;
            character = 0;
        }
    }
}

#define PARAMETERS \
    volatile global uint *failures, global uchar *first_report, uint reports, uint text_bytes, \
    const uchar *expression, const uchar *file, uint line, const uchar *function, uint character_bytes

void report_failure(PARAMETERS) ROUTINE("report_failure") __attribute__((always_inline));
void report_failure(PARAMETERS) {
    uint index = __atomic_fetch_add(failures, *failures <= INT_MAX, __ATOMIC_RELAXED);
    if (index >= reports)
        return;
    global Report *report = (global Report *)(first_report + index * ((uint)sizeof(Report) + 3 * text_bytes));
    _Pragma("unroll") for (uint axis = 0; axis < 3; axis++) {
        report->global_id[axis] = get_global_id(axis);
        report->group_id[axis] = get_group_id(axis);
        report->local_id[axis] = get_local_id(axis);
    }
    report->line = line;
    report->character_bytes = character_bytes;
    ROLLED for (uint text = 0; text < 3; text++) {
        const uchar *from = text == 0 ? expression : text == 1 ? file : function;
        copy_text(report->texts + text * text_bytes, from, text_bytes, character_bytes);
    }
}
