/* From Parquet's physical values to those of the Spark type that a query asks for. */
#pragma once

#include "data/vector.h"
#include "formats/parquet/footer.h"

/* What to do with a date before 1582 or a timestamp before 1900, which old writers counted in the Julian calendar. */
typedef enum RebaseMode { REBASE_CORRECTED, REBASE_LEGACY, REBASE_EXCEPTION } RebaseMode;

typedef struct Calendars {
    RebaseMode datetime, int96;
    bool written_in_utc;
} Calendars;

typedef enum ConversionKind {
    CONVERT_NONE,
    CONVERT_INTEGER, /* from INT32, to any width or to double */
    CONVERT_FLOAT,
    CONVERT_DECIMAL,
    CONVERT_DATE,
    CONVERT_TIMESTAMP,
    CONVERT_TIME_OF_DAY,
    CONVERT_HALF_FLOAT,
    CONVERT_UUID,
    CONVERT_TO_NULL, /* the values are not wanted */
} ConversionKind;

typedef struct Conversion {
    ConversionKind kind;
    ValueFormat from;
    const Type *to;
    RebaseMode rebase;
    bool written_in_utc;
    bool keeps_order; /* so that statistics can be converted too */
} Conversion;

/* False if such values cannot be read as `to`. */
FS_MUST_CHECK bool conversion_choose(const ValueFormat *from, const Type *to, Calendars calendars, Conversion *out);

/* `*out` is `values` itself, or new in `arena`. */
FS_MUST_CHECK FsStatus conversion_apply(const Conversion *conversion, Arena *arena, const void *values, uint32_t count,
                                        const void **out, FsError *err);
