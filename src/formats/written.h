/* The files that a write is to make, and those that it made. */
#pragma once

#include "formats/encoder.h"
#include "io/output.h"

typedef struct WrittenFile {
    FileInfo info;
    const char *relative_path;
    NameList partition_values; /* cast to strings; NULL for a null or empty one */
    uint64_t row_count;
    Bytes footer;
} WrittenFile;

typedef LIST_OF(WrittenFile) WrittenFileList;

typedef struct FileWrite {
    Arena *arena; /* for `files` */
    const Encoder *encoder;
    const char *format; /* these three are what it was opened with */
    OptionList options;
    const SqlSettings *settings;
    const char *folder;
    const char *id; /* from `unique_name`; part of each file's name */
    /* The rows have the encoder's columns, and then these. Their values name a row's folder. */
    NameList partition_names;
    uint32_t first_part;
    uint64_t max_file_rows; /* 0: any number */
    bool wants_empty_file;  /* if there are no rows, and no partition columns */

    WrittenFileList files; /* the result, ordered by path */
} FileWrite;

/* The files of one folder, which one thread at a time fills with blocks. */
typedef struct FileSeries {
    Arena *arena;
    const FileWrite *write;
    const char *relative_folder; /* "" or "a=1/b=2/" */
    NameList partition_values;
    WrittenFileList files;

    OutputFile *output; /* of the last file, until it ends */
    uint64_t size_bytes;
    EncodedBlockList blocks;
    uint32_t part, number_in_part;
} FileSeries;

/* The folder of one row of the partition columns, and its values. */
const char *partition_folder(Arena *arena, const FileWrite *write, const Vector *const *columns, uint32_t row,
                             NameList *values);

/* Ends the file that is under way, if any, and starts one. `part` is the number in its name. */
FS_MUST_CHECK FsStatus series_start_file(FileSeries *series, const QueryContext *query, uint32_t part, FsError *err);
FS_MUST_CHECK FsStatus series_add_block(FileSeries *series, EncodedBlock block, Bytes bytes, FsError *err);
FS_MUST_CHECK FsStatus series_end_file(FileSeries *series, FsError *err);
