/* String views over bytes in an arena, where reading a little too far is allowed. */
#pragma once

#include "data/string_view.h"

/* As `string_borrow`, without a branch or a copy of variable length. */
static FS_ALWAYS_INLINE StringView string_borrow_padded(const char *data, uint32_t size) {
    uint32_t head;
    uint64_t tail;
    memcpy(&head, data, sizeof(head));
    memcpy(&tail, data + sizeof(head), sizeof(tail));
    uint32_t head_bytes = FS_MIN(size, 4U), tail_bytes = FS_MIN(size - head_bytes, 8U);
    head &= (uint32_t)((UINT64_C(1) << 8 * head_bytes) - 1);
    tail &= (UINT64_C(1) << 4 * tail_bytes << 4 * tail_bytes) - 1;
    return (StringView){.words = {size | (uint64_t)head << 32, size > STRING_INLINE_BYTES ? (uintptr_t)data : tail}};
}
