/* Files as a table, whatever their format. */
#pragma once

#include "formats/encoder.h"
#include "formats/scan.h"
#include "plan/measures.h"

/* Lists the files and settles the schema. The source is immutable, lives in `arena`, and can be scanned by many queries
 * at once. The caller holds a core of the pool. */
FS_MUST_CHECK FsStatus source_open(Arena *arena, const QueryContext *query, const ReadRequest *request,
                                   const SqlSettings *settings, const Source **out, FsError *err);

/* Lists the files of a source again, and keeps its schema. The result borrows from `source`. */
FS_MUST_CHECK FsStatus source_reopen(Arena *arena, const QueryContext *query, const Source *source, const Source **out,
                                     FsError *err);

/* `options` may hold the session's `spark.*` settings too. */
FS_MUST_CHECK FsStatus encoder_open(Arena *arena, const char *format, const Type *schema, OptionList options,
                                    const SqlSettings *settings, const Encoder **out, FsError *err);

typedef struct ScanRequest {
    IndexList fields;        /* of the source's schema: the columns of each batch. Empty for a bare count */
    ExprList columns;        /* the same columns as `condition` names them */
    const Expr *condition;   /* deterministic, or NULL. Only rows where it is true are yielded */
    Measures *measures;      /* or NULL */
    ExprList hints;          /* conditions by which rows may be left out, where that saves reading them */
    ExprList tested_only;    /* columns whose values nobody needs */
    struct PageCache *cache; /* or NULL */
} ScanRequest;

/* The scan lives in `arena`. */
FS_MUST_CHECK FsStatus source_scan(Arena *arena, const QueryContext *query, const Source *source,
                                   const ScanRequest *request, Scan **out, FsError *err);

/* Of the files' paths, sizes and times. */
Fingerprint source_listing(const Source *source);
uint64_t source_size_bytes(const Source *source);

/* Appends the URI of each file. */
void source_list_files(Arena *arena, const Source *source, NameList *uris);

/* A range for each field of the source's schema. */
FS_MUST_CHECK FsStatus source_ranges(Arena *arena, const QueryContext *query, const Source *source,
                                     const ValueRange **out, FsError *err);
