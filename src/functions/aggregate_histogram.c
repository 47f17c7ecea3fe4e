/* histogram_numeric: the streaming histogram of Ben-Haim and Tom-Tov (2010). When there are too many bins, the two that
 * lie closest become one. */
#include <stdlib.h>

#include "data/builder.h"
#include "data/compare.h"
#include "functions/aggregate.h"
#include "functions/families.h"
#include "functions/random.h"

typedef struct Bin {
    double centre, height;
} Bin;

typedef struct Histogram {
    StateBuffer bins; /* by their centres */
    JavaRandom ties;
} Histogram;

static size_t bin_count(const Histogram *histogram) { return histogram->bins.size / sizeof(Bin); }

/* Of equally close pairs each has the same chance, drawn as Spark draws it. */
static size_t closest_pair(Histogram *histogram) {
    enum { TIE_SEED = 31183 };
    if (!histogram->ties.state) histogram->ties = java_random_from_seed(TIE_SEED);
    const Bin *bins = histogram->bins.data;
    size_t best = 0, tied = 1;
    for (size_t i = 1; i + 1 < bin_count(histogram); i++) {
        double gap = bins[i + 1].centre - bins[i].centre, least = bins[best + 1].centre - bins[best].centre;
        if (gap < least) best = i, tied = 1;
        if (gap != least) continue;
        int64_t high = java_random_bits(&histogram->ties, 26);
        double draw = (double)(high << 27 | java_random_bits(&histogram->ties, 27)) * 0x1p-53;
        if (draw <= 1 / (double)++tied) best = i;
    }
    return best;
}

static void trim(const AggregateCall *call, Histogram *histogram) {
    while (bin_count(histogram) > *(const uint32_t *)call->function->data) {
        size_t index = closest_pair(histogram);
        Bin *pair = (Bin *)histogram->bins.data + index;
        double height = pair[0].height + pair[1].height;
        pair[0] = (Bin){pair[0].centre * (pair[0].height / height) + pair[1].centre / height * pair[1].height, height};
        histogram->bins.size -= sizeof(Bin);
        memmove(pair + 1, pair + 2, (bin_count(histogram) - index - 1) * sizeof(Bin));
    }
}

static FsStatus add_value(const AggregateCall *call, Histogram *histogram, double value, FsError *err) {
    Bin *bins = histogram->bins.data;
    size_t count = bin_count(histogram), place = 0;
    for (size_t first = 0, end = count; first < end;) {
        place = (first + end) / 2;
        if (bins[place].centre > value)
            end = place;
        else if (bins[place].centre < value)
            first = ++place;
        else
            break;
    }
    if (place < count && bins[place].centre == value) {
        bins[place].height++;
        return FS_OK;
    }
    Bin bin = {value, 1};
    FS_TRY(state_buffer_append(&histogram->bins, call->state_arena, &bin, sizeof(bin), err));
    bins = histogram->bins.data;
    memmove(bins + place + 1, bins + place, (count - place) * sizeof(Bin));
    bins[place] = bin;
    trim(call, histogram);
    return FS_OK;
}

static FsStatus update(const AggregateCall *call, FsError *err) {
    const double *values = values_as_doubles(call->arena, call->args[0]);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!vector_is_null(call->args[0], row)) FS_TRY(add_value(call, aggregate_state(call, row), values[row], err));
    return FS_OK;
}

static int compare_bins(const void *a, const void *b) {
    return double_compare(((const Bin *)a)->centre, ((const Bin *)b)->centre);
}

static FsStatus merge(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Histogram *histogram = aggregate_state(call, row);
        Bytes saved = vector_bytes_at(call->args[0], row);
        bool has_both = saved.size > 0 && histogram->bins.size > 0;
        FS_TRY(state_buffer_append(&histogram->bins, call->state_arena, saved.data, saved.size, err));
        if (has_both) qsort(histogram->bins.data, bin_count(histogram), sizeof(Bin), compare_bins);
        trim(call, histogram);
    }
    return FS_OK;
}

static FsStatus finish(const AggregateCall *call, const Vector **out, FsError *err) {
    VectorBuilder *arrays = builder_new(call->arena, call->function->result_type), *pairs = &arrays->children[0];
    Vector *centre = vector_new(call->arena, call->function->arg_types[0], 1);
    for (const Histogram *histogram = call->states, *end = histogram + call->row_count; histogram < end; histogram++) {
        const Bin *bins = histogram->bins.data;
        for (size_t i = 0; i < bin_count(histogram); i++) {
            value_set_from_double(centre, 0, bins[i].centre);
            FS_TRY(builder_append_value(&pairs->children[0], centre->values, err));
            FS_TRY(builder_append_value(&pairs->children[1], &bins[i].height, err));
            FS_TRY(builder_close_row(pairs, err));
        }
        FS_TRY(bins ? builder_close_row(arrays, err) : builder_append_nulls(arrays, 1, err));
    }
    *out = &arrays->vector;
    return FS_OK;
}

static const AggregateOps histogram_ops = {sizeof(Histogram), false, update, save_buffer_states, merge, finish};

static FsStatus bind_histogram(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Vector *limit;
    FS_TRY(aggregate_parameter(arena, args, 1, bound, &limit, err));
    if (vector_integer_at(limit, 0) < 2)
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "A histogram needs at least 2 bins.");
    Field fields[] = {{"x", bound->arg_types[0], true}, {"y", &type_double, true}};
    bound->result_type = type_array(arena, type_struct(arena, arena_copy(arena, fields, sizeof(fields)), 2), true);
    bound->data = limit->values;
    return FS_OK;
}

/* clang-format off */
const FunctionDef histogram_aggregates[] = {
    {"histogram_numeric", "numeric|date|any_timestamp|year_month|day_time, const int -> ?", FN_ALWAYS_NULLABLE,
     .is_aggregate = true, .aggregate = &histogram_ops, .bind = bind_histogram,
     .summary = "So many bins of uneven width, as their centres x and heights y."},
    {0},
};
/* clang-format on */
