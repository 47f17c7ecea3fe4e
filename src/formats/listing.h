/* Finds the files that a read names, by Spark's rules for globs, folders and hidden files. */
#pragma once

#include "io/file.h"
#include "plan/plan.h"

typedef struct IgnoredFiles {
    bool missing, corrupt;
} IgnoredFiles;

/* By position in the file. Rows past the bitmap are not deleted. */
typedef struct DeletedRows {
    const uint64_t *bits;
    uint64_t bit_count;
} DeletedRows;

/* What one task of a cluster reads of a file: the scan units from one position to another. */
typedef struct FilePart {
    uint64_t first, last;
    DeletedRows deleted;
} FilePart;

typedef struct DataFile {
    FileInfo info;
    bool is_nested;     /* in a folder below the one that was named */
    uint32_t partition; /* the row of its partition values */
    IgnoredFiles ignored;
    const File *held;     /* open already, for a cache; or NULL */
    const FilePart *part; /* NULL: all of it */
} DataFile;

FS_MUST_CHECK static inline FsStatus data_file_open(const QueryContext *query, const DataFile *file, File *out,
                                                    FsError *err) {
    return file->held ? file_open_again(file->held, file->info.path, out, err)
                      : file_open(query, file->info.path, out, err);
}

typedef LIST_OF(DataFile) DataFileList;

typedef struct Listing {
    NameList paths;        /* as given, made absolute */
    NameList base_folders; /* where the search for partition folders stops */
    DataFileList files;    /* at any depth; those of one folder lie together */
} Listing;

FS_MUST_CHECK FsStatus list_files(Arena *arena, const QueryContext *query, const ReadRequest *request, Listing *out,
                                  FsError *err);
