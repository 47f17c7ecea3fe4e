/* Approximate percentiles: the summary of Greenwald and Khanna, "Space-efficient online computation of quantile
 * summaries" (2001), batched and merged at the points where Spark does so, which gives its answers. */
#include <math.h>

#include "functions/families.h"
#include "functions/percentiles.h"
#include "functions/selection.h"

enum { PENDING_VALUES = 50000, COMPRESSED_SAMPLES = 10000, DEFAULT_ACCURACY = 10000 };

/* Its rank is at least the sum of the gaps so far, and at most `slack` more. */
typedef struct Sample {
    double value;
    int64_t gap, slack;
} Sample;

typedef struct Summary {
    StateBuffer pending; /* the words of values that have no sample yet */
    StateBuffer samples;
    int64_t count; /* of the values that the samples stand for */
} Summary;

static size_t sample_count(const Summary *summary) { return summary->samples.size / sizeof(Sample); }

static double error_bound(const AggregateCall *call, int64_t count) {
    return 2 * ((const Percentiles *)call->function->data)->relative_error * (double)count;
}

/* Makes room for more samples in front, so that a merge can write from the start. Returns the old ones. */
static FsStatus shift_samples(const AggregateCall *call, Summary *summary, size_t extra, const Sample **old,
                              FsError *err) {
    StateBuffer *samples = &summary->samples;
    size_t extra_bytes = extra * sizeof(Sample);
    if (extra_bytes > samples->capacity - samples->size)
        FS_TRY(state_buffer_grow(samples, call->state_arena, extra_bytes, err));
    *old = memmove((Sample *)samples->data + extra, samples->data, samples->size);
    samples->size += extra_bytes;
    return FS_OK;
}

static FsStatus insert_pending(const AggregateCall *call, Summary *summary, FsError *err) {
    uint64_t *words = summary->pending.data;
    size_t count = summary->pending.size / sizeof(*words), old_count = sample_count(summary);
    if (count == 0) return FS_OK;
    words_sort(words, count);
    const Sample *old;
    FS_TRY(shift_samples(call, summary, count, &old, err));
    Sample *samples = summary->samples.data;
    for (size_t i = 0, taken = 0; i < count; i++) {
        double value = double_of_word(words[i]);
        for (; taken < old_count && old[taken].value <= value; taken++) samples[i + taken] = old[taken];
        bool is_extreme = i + taken == 0 || (taken == old_count && i == count - 1);
        summary->count++;
        samples[i + taken] = (Sample){value, 1, is_extreme ? 0 : (int64_t)error_bound(call, summary->count)};
    }
    summary->pending.size = 0;
    return FS_OK;
}

/* From the top down, a sample takes in those below it while its rank stays certain enough. The least is kept. */
static void compress(const AggregateCall *call, Summary *summary) {
    Sample *samples = summary->samples.data;
    size_t count = sample_count(summary);
    if (count < 2) return;
    double bound = error_bound(call, summary->count);
    size_t kept = count - 1;
    for (size_t i = count - 2; i >= 1; i--) {
        if ((double)(samples[i].gap + samples[kept].gap + samples[kept].slack) < bound)
            samples[kept].gap += samples[i].gap;
        else
            samples[--kept] = samples[i];
    }
    if (samples[0].value <= samples[kept].value) samples[--kept] = samples[0];
    summary->samples.size = (count - kept) * sizeof(Sample);
    memmove(samples, samples + kept, summary->samples.size);
}

static FS_ALWAYS_INLINE FsStatus add_word(const AggregateCall *call, Summary *summary, uint64_t word, FsError *err) {
    FS_TRY(state_buffer_append(&summary->pending, call->state_arena, &word, sizeof(word), err));
    if (summary->pending.size < PENDING_VALUES * sizeof(word)) return FS_OK;
    FS_TRY(insert_pending(call, summary, err));
    if (sample_count(summary) >= COMPRESSED_SAMPLES) compress(call, summary);
    return FS_OK;
}

static FsStatus update(const AggregateCall *call, FsError *err) {
    const double *values = values_as_doubles(call->arena, call->args[0]);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!vector_is_null(call->args[0], row))
            FS_TRY(add_word(call, aggregate_state(call, row), word_of_double(values[row]), err));
    return FS_OK;
}

/* Followed by the samples, then the pending words. */
typedef struct SavedHeader {
    int64_t count;
    size_t sample_count;
} SavedHeader;

static FsStatus save_summary(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Summary *summary = state;
    SavedHeader header = {summary->count, sample_count(summary)};
    size_t size = sizeof(header) + summary->samples.size + summary->pending.size;
    char *start;
    FS_TRY(string_reserve(call, size, &start, err));
    char *next = mempcpy(start, &header, sizeof(header));
    if (summary->samples.size) next = mempcpy(next, summary->samples.data, summary->samples.size);
    if (summary->pending.size) memcpy(next, summary->pending.data, summary->pending.size);
    return put_borrowed(call, row, (Bytes){start, size});
}

static FsStatus save(const AggregateCall *call, const Vector **out, FsError *err) {
    return save_each(call, &type_binary, save_summary, out, err);
}

/* A sample that lies among the other summary's is less certain of its rank by that summary's error. */
static FsStatus merge_samples(const AggregateCall *call, Summary *summary, SavedHeader other, const char *saved,
                              FsError *err) {
    size_t own_count = sample_count(summary), own = 0, taken = 0;
    const Sample *old;
    FS_TRY(shift_samples(call, summary, other.sample_count, &old, err));
    Sample *samples = summary->samples.data;
    while (taken < other.sample_count) {
        Sample next;
        memcpy(&next, saved + taken * sizeof(next), sizeof(next));
        bool takes_own = own < own_count && old[own].value < next.value;
        if (takes_own) next = old[own];
        if (takes_own ? taken > 0 : own > 0 && own < own_count)
            next.slack += (int64_t)error_bound(call, takes_own ? other.count : summary->count);
        samples[own + taken] = next;
        own += takes_own;
        taken += !takes_own;
    }
    summary->count += other.count;
    if (own_count > 0) compress(call, summary);
    return FS_OK;
}

static FsStatus merge(const AggregateCall *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Summary *summary = aggregate_state(call, row);
        Bytes saved = vector_bytes_at(call->args[0], row);
        SavedHeader header;
        memcpy(&header, saved.data, sizeof(header));
        if (header.count > 0) FS_TRY(merge_samples(call, summary, header, saved.data + sizeof(header), err));
        for (size_t at = sizeof(header) + header.sample_count * sizeof(Sample); at < saved.size;
             at += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, saved.data + at, sizeof(word));
            FS_TRY(add_word(call, summary, word, err));
        }
    }
    return FS_OK;
}

/* The first sample whose rank is surely within the summary's error of the wanted one. */
static double query(const Summary *summary, const Percentiles *wanted, double fraction, int64_t error) {
    const Sample *sample = summary->samples.data, *last = sample + sample_count(summary) - 1;
    if (fraction <= wanted->relative_error) return sample->value;
    if (fraction >= 1 - wanted->relative_error) return last->value;
    int64_t rank = (int64_t)ceil(fraction * (double)summary->count);
    for (int64_t least = sample->gap; sample < last; least += (++sample)->gap)
        if (least + sample->slack - error <= rank && rank <= least + error) break;
    return sample->value;
}

static FsStatus finish(const AggregateCall *call, const Vector **out, FsError *err) {
    PercentileWriter writer;
    FS_TRY(percentile_writer_start(call->arena, call->function, call->row_count, &writer, err));
    Arena *scratch = arena_child(call->arena);
    for (uint32_t row = 0; row < call->row_count; row++) {
        /* A copy, whose samples are dropped after the row. */
        const Summary *state = (const Summary *)call->states + row;
        Summary summary = {state->pending, .count = state->count};
        AggregateCall local = {call->function, .state_arena = scratch};
        arena_reset(scratch);
        FS_TRY(state_buffer_append(&summary.samples, scratch, state->samples.data, state->samples.size, err));
        FS_TRY(insert_pending(&local, &summary, err));
        compress(&local, &summary);
        const Sample *samples = summary.samples.data;
        int64_t error = 0;
        for (size_t i = 0; i < sample_count(&summary); i++)
            error = FS_MAX(error, (samples[i].gap + samples[i].slack) / 2);
        for (size_t i = 0; summary.count > 0 && i < writer.wanted->count; i++)
            writer.found[2 * i] = writer.found[2 * i + 1] =
                query(&summary, writer.wanted, writer.wanted->fractions[i], error);
        percentile_writer_put(&writer, row, (uint64_t)summary.count);
    }
    arena_free(scratch);
    *out = writer.result;
    return FS_OK;
}

static const AggregateOps sketch_ops = {sizeof(Summary), false, update, save, merge, finish};

static FsStatus bind_sketch(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Percentiles *wanted;
    FS_TRY(percentiles_bind(arena, args, 1, bound->arg_types[0], bound, &wanted, err));
    const Vector *given = NULL;
    if (bound->arg_count > 2) FS_TRY(aggregate_parameter(arena, args, 2, bound, &given, err));
    int64_t accuracy = given ? (int64_t)vector_integer_at(given, 0) : DEFAULT_ACCURACY;
    if (accuracy <= 0 || accuracy > INT32_MAX)
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The accuracy must be between 1 and %d.",
                       INT32_MAX);
    wanted->relative_error = 1.0 / (double)accuracy;
    return FS_OK;
}

#define SKETCH                                                                                                 \
    "numeric|date|any_timestamp|year_month|day_time, const double|array<double>, [const integral=10000] -> ?", \
        FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &sketch_ops, .bind = bind_sketch,               \
                            .variant = PERCENTILE_APPROXIMATE

/* clang-format off */
const FunctionDef percentile_sketch_aggregates[] = {
    {"percentile_approx", SKETCH, .summary = "A value whose rank is within 1 / accuracy of a fraction, or of each of an array."},
    {"approx_percentile", SKETCH, .summary = "The same as `percentile_approx`."},
    {0},
};
/* clang-format on */
