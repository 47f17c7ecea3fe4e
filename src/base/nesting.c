#include "base/nesting.h"

#include <pthread.h>

/* Room for what runs below the last check: a kernel, an error message, a library call. */
enum { STACK_MARGIN_BYTES = 512 << 10 };

bool stack_is_low(void) {
    static _Thread_local uintptr_t lowest_safe_address;
    if (FS_UNLIKELY(!lowest_safe_address)) {
        pthread_attr_t attributes;
        void *start = NULL;
        size_t size_bytes = 0;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &start, &size_bytes);
            pthread_attr_destroy(&attributes);
        }
        lowest_safe_address = (uintptr_t)start + STACK_MARGIN_BYTES;
    }
    return (uintptr_t)__builtin_frame_address(0) < lowest_safe_address;
}

FsStatus nesting_check(uint32_t depth, FsError *err) {
    if (FS_LIKELY(depth <= NESTING_LIMIT && !stack_is_low())) return FS_OK;
    return fs_fail(err, "NESTING_LIMIT_EXCEEDED", "The input is nested too deeply. The limit is %d levels.",
                   NESTING_LIMIT);
}
