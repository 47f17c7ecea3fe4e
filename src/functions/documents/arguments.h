/* The constant arguments that the JSON, CSV and variant functions share. */
#pragma once

#include "functions/collections/collection.h"
#include "functions/string_kernels.h"
#include "text/options.h"

/* The map of options at `index`; empty if the call has no such argument. */
FS_MUST_CHECK FsStatus bind_options(Arena *arena, const Argument *args, uint32_t index, const BoundFunction *bound,
                                    OptionList *out, FsError *err);

/* The type that a string names, with everything in it nullable. */
FS_MUST_CHECK FsStatus bind_schema(Arena *arena, const Argument *arg, const BoundFunction *bound, const Type **out,
                                   FsError *err);

/* The text that `schema_of_json` or `schema_of_csv` is asked about. */
FS_MUST_CHECK FsStatus check_sample(const Argument *arg, const BoundFunction *bound, FsError *err);

/* Functions cannot drop a row. */
FS_MUST_CHECK FsStatus check_parse_mode(ParseMode mode, const BoundFunction *bound, FsError *err);

FS_MUST_CHECK FsStatus fail_malformed_record(const Call *call, Bytes record, FsError *err);
