/* URLs, AWS's shared files, S3's listings and the state of a folder. Nothing is sent. */
#include "io/remote/folder_state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FsError err;
    Arena arena = arena_make(NULL);
    Bytes text = {arena_string(&arena, (Bytes){(const char *)data, size}), size};
    const char *out, *again;
    for (int i = 0; i < 2; i++) {
        if (path_resolve(&arena, arena_printf(&arena, "%s://%s", i ? "s3" : "https", text.data), &out, &err) != FS_OK)
            continue;
        if (path_resolve(&arena, out, &again, &err) != FS_OK || strcmp(out, again) != 0) __builtin_trap();
        while (out[1]) out = folder_of(&arena, out);
    }
    profile_value(&arena, text, "default", "region");
    (void)!state_parse(&arena, text, &(FolderState){"s3://a/"}, &err);
    Bytes page = bytes_of(arena_printf(&arena, "<ListBucketResult>%s</ListBucketResult>", text.data));
    (void)!s3_parse_page(&arena, &arena, "s3://a/", page, &(S3EntryList){0}, &out, &err);
    arena_free(&arena);
    return 0;
}
