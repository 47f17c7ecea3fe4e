/* The actions of a Delta log. Those about files are many, and become structs; the rest stay Jansson's objects. */
#pragma once

#include <jansson.h>

#include "io/file.h"
#include "text/options.h"

/* Gives the reference to the arena. The value may be NULL. */
json_t *json_keep(Arena *arena, json_t *value);
const char *json_to_text(Arena *arena, const json_t *value);
json_t *json_of_names(NameList names);
json_t *json_of_options(OptionList options);

/* NULL, or the fallback, if the member is missing or of another type. */
static inline const char *member_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
static inline int64_t member_integer(const json_t *object, const char *key, int64_t fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

/* Where the rows that are deleted from a file are listed. */
typedef struct DeletionVector {
    const char *storage; /* "u", "p" or "i"; NULL if no row is deleted */
    const char *location;
    int64_t offset; /* -1: none */
    int64_t size_bytes, cardinality;
} DeletionVector;

/* An `add` or a `remove`. */
typedef struct DeltaFile {
    const char *logged_path;     /* a URI, usually relative */
    FileInfo info;               /* for a `remove`, the time is that of the removal */
    OptionList partition_values; /* by physical name; a value may be NULL */
    const char *statistics;      /* JSON, or NULL */
    const char *tags;            /* JSON, or NULL */
    int64_t row_count;           /* deleted ones included; -1: unknown */
    DeletionVector deleted;
} DeltaFile;

typedef LIST_OF(DeltaFile) DeltaFileList;

enum { NANOS_PER_MILLI = 1000000 };

int64_t now_millis(void);

/* A URI in the log as a path. A relative one starts from `folder`. */
FS_MUST_CHECK FsStatus logged_path_resolve(Arena *arena, const char *folder, const char *uri, const char **out,
                                           FsError *err);
const char *logged_path_of(Arena *arena, const char *relative_path);

FS_MUST_CHECK FsStatus delta_file_parse(Arena *arena, const char *table, json_t *action, DeltaFile *out, FsError *err);
/* Two actions are about the same logical file if they have the same key. */
const char *delta_file_key(Arena *arena, const DeltaFile *file);
/* The rows that are not deleted, or -1. */
static inline int64_t delta_file_live_rows(const DeltaFile *file) {
    return file->row_count < file->deleted.cardinality ? -1 : file->row_count - file->deleted.cardinality;
}
uint64_t delta_files_size(DeltaFileList files);

/* New references to {"add": ...} and {"remove": ...}. */
json_t *add_action(const DeltaFile *file, bool changes_data);
json_t *remove_action(const DeltaFile *file, int64_t removed_millis, bool changes_data);

#define log_fail(err, ...) fs_fail(err, "DELTA_STATE_RECOVER_ERROR", __VA_ARGS__)
