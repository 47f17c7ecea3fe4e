/* What a file format implements. Listing, partition columns, filtering and naming the file in errors are shared. */
#pragma once

#include "formats/encoder.h"
#include "formats/partitions.h"
#include "formats/source.h"
#include "io/remote.h"

typedef struct Format Format;

/* Where a column comes from: a field of the partition schema or of the data schema. */
typedef struct ColumnOrigin {
    bool is_partition;
    uint32_t field;
} ColumnOrigin;

typedef struct FileLog FileLog;

typedef struct FileSource {
    Source source;
    const Format *format;
    const void *format_options;
    ReadRequest request;
    SqlSettings settings; /* with the zone of the `timeZone` option */
    DataFileList files;   /* in row order */
    uint64_t total_bytes;
    uint64_t table_changes; /* how many there had been before the listing */
    IgnoredFiles ignored;
    const Type *data_schema; /* what the files hold */
    Partitions partitions;
    const ColumnOrigin *origins; /* for each field of `source.schema` */
    const FileLog *log;          /* NULL for plain files */
} FileSource;

/* What one scan wants from the files themselves. */
typedef struct FileRequest {
    const QueryContext *query;
    const FileSource *source;
    IndexList fields;               /* of the data schema */
    ExprList columns;               /* the same columns as `condition` names them */
    const Expr *condition;          /* or NULL. A format may skip rows that cannot meet it, and need not */
    const Expr *row_condition;      /* the part of it that is tested on the rows, or NULL */
    _Atomic uint64_t *bytes_cached; /* counts the stored size of the pages that are found in the cache */
    struct PageCache *cache;        /* or NULL */
} FileRequest;

/* What a table's log knows of its files. */
struct FileLog {
    /* Drops files that cannot meet the request's condition. */
    FsStatus (*skip_files)(const FileRequest *request, DataFileList *files, Arena *arena, FsError *err);
    FsStatus (*find_deleted)(Arena *arena, Arena *scratch, const FileRequest *request, const DataFile *file,
                             DeletedRows *out, FsError *err);
};

/* A morsel. Its contents mean what the format likes. */
typedef struct FilePiece {
    const void *part;
    uint64_t begin, end;
    uint64_t estimated_rows;
    bool continues_previous;
    uint64_t first_row; /* its position in the file, if the source `numbers_rows` */
    bool all_pass;      /* its statistics show that every row meets the request's `row_condition` */
} FilePiece;

typedef LIST_OF(FilePiece) FilePieceList;

struct Format {
    const char *name;
    /* Sets `format_options`, `source.estimated_rows` and, unless the user gave one, `data_schema`. It stays NULL if the
     * files have none to offer. */
    FsStatus (*open)(Arena *arena, const QueryContext *query, OptionList options, FileSource *source, FsError *err);
    /* Cuts a file into pieces that live in `arena`. Runs for many files at once. */
    FsStatus (*split)(Arena *arena, Arena *scratch, const FileRequest *request, const File *file, FilePieceList *pieces,
                      FsError *err);

    /* Widens `ranges`, one for each of the request's fields, by what the file's statistics say. May be NULL. */
    FsStatus (*describe)(Arena *scratch, const FileRequest *request, const File *file, ValueRange *ranges,
                         FsError *err);

    /* Appends the parts of a remote file that a piece will read. NULL: its `begin` and `end` are those offsets. */
    void (*locate)(Arena *arena, const char *path, const FilePiece *piece, RemoteSpanList *spans);

    /* One worker's state, and its steps through a piece. */
    FsStatus (*open_reader)(Arena *arena, const FileRequest *request, void **reader, FsError *err);
    FsStatus (*start_piece)(void *reader, const File *file, const FilePiece *piece, FsError *err);
    /* Moves on to the next rows, at most BATCH_ROWS of them. None means the end of the piece. */
    FsStatus (*next_rows)(void *reader, Arena *scratch, uint32_t *row_count, FsError *err);
    /* One of the request's columns for those rows. Each is asked for at most once, and perhaps not at all. */
    FsStatus (*read_column)(void *reader, Arena *scratch, uint32_t column, const Vector **out, FsError *err);

    EncoderOpen *open_encoder;

    /* After a query has failed: sentences on the options that the file seems to need, or "". May be NULL. */
    FsStatus (*advise)(Arena *arena, const QueryContext *query, const FileSource *source, const File *file,
                       const char **advice, FsError *err);
};

extern const Format parquet_format, csv_format, json_format, text_format;

/* Completes a source of these Parquet files, of which the caller has set the settings and the schemas. */
FS_MUST_CHECK FsStatus source_open_parquet(Arena *arena, const QueryContext *query, DataFileList files,
                                           FileSource *source, FsError *err);

/* Sets `format` by the request's name for it, and the format's options. The schemas are set. */
FS_MUST_CHECK FsStatus source_open_format(Arena *arena, const QueryContext *query, FileSource *source, FsError *err);

/* Morsels that are best read together: a row group, or a piece of text. */
typedef struct ScanUnit {
    const DataFile *file;
    const FileInfo *version; /* that was split */
    DeletedRows deleted;
    uint64_t position; /* in the file, whatever the scan's condition */
    uint64_t size_bytes;
    uint32_t morsel_count;
} ScanUnit;

typedef LIST_OF(ScanUnit) ScanUnitList;

/* For what `source_scan` made. Also yields the source, which it may have listed again. */
ScanUnitList scan_units(Arena *arena, const Scan *base, const Source **source);

/* Widens the range by the valid rows, if they are numbers or times. */
void range_include(ValueRange *range, const Vector *values);

typedef FsStatus FileTask(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch, FsError *err);

/* Opens each file and runs `task` on it, on all cores. For a file that may be ignored, it may not run to its end. What
 * a task puts in its `arena` lives as long as the caller's.
 */
FS_MUST_CHECK FsStatus files_for_each(Arena *arena, const QueryContext *query, DataFileList files, FileTask *task,
                                      void *context, FsError *err);

/* Whether the options say to pass over the rest of a file that gave this error. */
bool is_ignored(IgnoredFiles ignored, const FsError *err);

/* Adds the file's name to an error, and yields FS_FAILED. */
FS_MUST_CHECK FsStatus fail_in_file(const char *path, FsError *err);
