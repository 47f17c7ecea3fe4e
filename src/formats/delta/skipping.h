/* Drops the files that cannot meet a condition, by what the log says of them and before any is opened. */
#pragma once

#include "formats/delta/source.h"

FS_MUST_CHECK FsStatus skip_by_statistics(const FileRequest *request, DataFileList *files, Arena *arena, FsError *err);

/* generated.c. The partition columns that are generated from one column, as `CAST(at AS DATE)` or `year(at)` is. */
typedef LIST_OF(struct Derivation) DerivationList;

DerivationList find_derivations(Arena *arena, const DeltaSource *source, uint32_t field);
/* Two values between which that column lies in the file at this position, or NULL. */
const Vector *derived_range(Arena *arena, DerivationList derivations, const Type *type, uint32_t position);
