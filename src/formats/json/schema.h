/* The schema of JSON files: the type that holds all their records. */
#pragma once

#include "formats/json/documents.h"

FS_MUST_CHECK FsStatus json_infer_schema(Arena *arena, const QueryContext *query, const JsonReading *reading,
                                         DataFileList files, const Type **out, FsError *err);
