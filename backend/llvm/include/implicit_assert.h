// For a source that uses `assert` and neither defines nor includes it. It comes first, so each use looks at NDEBUG.

#include "assert.h"

// An undefined NDEBUG stays as it is, and pastes to the name of a macro whose comma shifts the choice by one.
#define __CRULLER_PROBE_NDEBUG , __CRULLER_CHECK
#define __CRULLER_PASTE(value) __CRULLER_PROBE_##value
#define __CRULLER_PROBE(value) __CRULLER_PASTE(value)
#define __CRULLER_SECOND(first, second, ...) second
#define __CRULLER_CHOOSE(...) __CRULLER_SECOND(__VA_ARGS__, __CRULLER_IGNORE, )

#define __CRULLER_CHECK(text, ...) ((__VA_ARGS__) ? (void)0 : __assert_fail(text, __FILE__, __LINE__, __func__))
#define __CRULLER_IGNORE(...) ((void)0)

#undef assert
#define assert(...) __CRULLER_CHOOSE(__CRULLER_PROBE(NDEBUG))(#__VA_ARGS__, __VA_ARGS__)
