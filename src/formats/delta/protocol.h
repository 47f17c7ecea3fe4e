/* A table's `protocol` action: the features that its readers and writers must know. */
#pragma once

#include "formats/delta/metadata.h"

/* These fail with the name of a feature that we lack. */
FS_MUST_CHECK FsStatus protocol_check_readable(const json_t *protocol, FsError *err);
FS_MUST_CHECK FsStatus protocol_check_writable(const json_t *protocol, const TableMetadata *metadata, FsError *err);

bool protocol_has_feature(const json_t *protocol, const char *name);
/* Those that it lists or that its version implies, in order of name. A new reference. */
json_t *protocol_feature_names(const json_t *protocol);

/* Appends the properties that ask for this protocol. */
void protocol_describe(Arena *arena, const json_t *protocol, OptionList *properties);

/* Raises `*protocol`, which is NULL for a new table, to what the metadata needs. The properties that only ask for a
 * version or a feature are taken out of the metadata. */
FS_MUST_CHECK FsStatus protocol_raise(Arena *arena, json_t **protocol, TableMetadata *metadata, FsError *err);
