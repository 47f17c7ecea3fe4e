/* What Spark asks of the columns of CSV, JSON and text files, and how it samples them. */
#pragma once

#include "formats/text/window.h"
#include "functions/random.h"

FS_MUST_CHECK FsStatus fail_column_type(Arena *arena, const char *format_name, const Field *field, FsError *err);

/* Fails if the request reads nothing but the column for malformed records. */
FS_MUST_CHECK FsStatus check_reads_data(const FileRequest *request, const char *corrupt_column, FsError *err);

/* For FAILFAST. `cause` is as in "has 3 fields". */
FS_MUST_CHECK FsStatus fail_malformed_line(const TextWindow *window, Bytes line, const char *cause, FsError *err);

FS_MUST_CHECK FsStatus option_sampling_ratio(OptionList options, double *out, FsError *err);

/* Picks the lines of one piece that a schema is inferred from. */
typedef struct LineSampler {
    double ratio;
    Random random;
} LineSampler;

static inline LineSampler sampler_make(double ratio, uint32_t piece) {
    return (LineSampler){ratio, random_from_seed(1 + (int64_t)piece)};
}

static inline bool sampler_takes_next(LineSampler *sampler) {
    return sampler->ratio == 1 || random_double(&sampler->random) < sampler->ratio;
}
