/* Variants from JSON and back. */
#pragma once

#include "data/time_zone.h"
#include "data/variant_builder.h"
#include "text/json/scanner.h"

/* Reads the rest of `value` and appends it to `out`. On bad JSON or a repeated key it fails and appends nothing. */
FS_MUST_CHECK FsStatus variant_from_json(VariantBuilder *builder, JsonScanner *scanner, JsonValue value,
                                         VectorBuilder *out, FsError *err);

FS_MUST_CHECK FsStatus variant_to_json(TextBuffer *out, Variant variant, const TimeZone *zone, FsError *err);
