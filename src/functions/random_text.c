/* Random strings. */
#include <stdlib.h>

#include "functions/families.h"
#include "functions/string_kernels.h"
#include "functions/twister.h"
#include "text/binary_text.h"

static FsStatus uuid_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Twister *twister = call_twister(call);
    uint32_t words[4];
    for (size_t i = 0; i < FS_COUNT_OF(words); i++) words[i] = __builtin_bswap32(twister_next(twister));
    char *bytes = (char *)words;
    bytes[6] = (char)((bytes[6] & 0x0F) | 0x40); /* version 4 */
    bytes[8] = (char)((bytes[8] & 0x3F) | 0x80); /* RFC 4122 */
    uuid_print(out, bytes);
    return FS_OK;
}
TEXT_KERNEL(uuid_kernel, uuid_rule)

static FsStatus randstr_rule(const Call *call, uint32_t row, FsError *err) {
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    int32_t length = vector_is_null(call->args[0], row) ? 0 : int_at(call, 0, row);
    if (length < 0)
        return fs_fail(err, "INVALID_PARAMETER_VALUE.LENGTH", "The length of `randstr` is negative: %d.", length);
    char *text;
    FS_TRY(string_reserve(call, (uint64_t)length, &text, err));
    Random *random = call_random(call);
    for (int32_t i = 0; i < length; i++)
        text[i] = alphabet[abs((int32_t)random_bits(random, 32) % (int)(sizeof(alphabet) - 1))];
    return put_borrowed(call, row, (Bytes){text, (size_t)length});
}

static FsStatus bind_seed_at_variant(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return bind_seed(arena, args, (uint32_t)bound->def->variant, bound, err);
}

#define RANDOM FN_NONDETERMINISTIC | FN_SEES_NULLS | FN_NEVER_NULL, .bind = bind_seed_at_variant

/* clang-format off */
const FunctionDef random_text_functions[] = {
    {"uuid", "[any] -> string", RANDOM, .variant = 0, .kernel = uuid_kernel, .display = "uuid()",
     .summary = "A random UUID."},
    {"randstr", "const int, [any] -> string", RANDOM, .variant = 1, .rule = randstr_rule,
     .summary = "So many random letters and digits."},
    {0},
};
/* clang-format on */
