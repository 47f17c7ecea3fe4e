/* The vector paths of functions, against their own answers for one row at a time and against plain loops. */
#include <math.h>

#include "data/compare.h"
#include "functions/cast.h"
#include "functions/kernel.h"
#include "functions/reference.h"
#include "functions/signature.h"
#include "property.h"

enum { ROWS = 300 };

static Arena arena;
static FsError err;
static SqlSettings settings = {.ansi = true};

static const BoundFunction *bind(const char *name, const Vector *const *args, uint32_t count) {
    Argument described[2];
    for (uint32_t i = 0; i < count; i++)
        described[i] = (Argument){args[i]->type, true, args[i]->encoding == ENCODING_CONSTANT ? args[i] : NULL};
    const BoundFunction *function;
    assert_int_equal(function_bind(&arena, name, described, count, &settings, &function, &err), FS_OK);
    return function;
}

/* NULL if it fails. Whatever bounds the result claims must hold. */
static const Vector *run(const BoundFunction *function, const Vector *const *args) {
    void *state = NULL;
    uint32_t rows = args[0]->length;
    Call call = {
        function, NULL,  &arena, rows, function->arg_count, args, vector_new(&arena, function->result_type, rows),
        &state,   &arena};
    if (function->kernel(&call, &err) != FS_OK) return NULL;
    Bounds bounds = call.result->bounds;
    for (uint32_t row = 0; bounds.known && row < rows; row++)
        assert_true(vector_integer_at(call.result, row) >= bounds.min &&
                    vector_integer_at(call.result, row) <= bounds.max);
    return call.result;
}

static const Vector *run_named(const char *name, const Vector *a, const Vector *b) {
    const Vector *args[] = {a, b};
    return run(bind(name, args, b ? 2 : 1), args);
}

static const Vector *run_cast(const Vector *input, const Type *to) {
    const BoundFunction *function;
    assert_int_equal(cast_bind(&arena, input->type, true, to, cast_mode_of(&settings), &settings, &function, &err),
                     FS_OK);
    return run(function, &input);
}

static Vector *random_integers(const Type *type, int64_t low, int64_t high) {
    Vector *vector = vector_new(&arena, type, ROWS);
    for (uint32_t row = 0; row < ROWS; row++) vector_set_integer(vector, row, random_between(low, high));
    vector->bounds = (Bounds){random_bits() & 1, low, high};
    return vector;
}

/* Times around a change of offset or within a period, narrow or wide, perhaps with far outliers. */
static Vector *random_times(void) {
    static const int64_t spans[] = {50,
                                    40 * MICROS_PER_MILLI,
                                    20 * MICROS_PER_SECOND,
                                    30 * MICROS_PER_MINUTE,
                                    3 * MICROS_PER_HOUR,
                                    31 * MICROS_PER_DAY,
                                    400 * MICROS_PER_DAY,
                                    90000 * MICROS_PER_DAY};
    int64_t center = random_between(-30000 * MICROS_PER_DAY, 30000 * MICROS_PER_DAY), span = random_choice(spans);
    int64_t change = time_zone_at_instant(settings.zone, center).last;
    if (change != INT64_MAX && random_bits() & 1) center = change + (random_bits() & 1 ? span + 1 : 0);
    Vector *times = random_integers(&type_timestamp, center - span, center + span);
    for (int outliers = random_bits() % 4 ? 0 : 3; outliers > 0; outliers--) {
        vector_set_integer(times, (uint32_t)random_between(0, ROWS - 1),
                           random_between(INT64_MIN / 8 * 7, INT64_MAX / 8 * 7));
        times->bounds.known = false;
    }
    return times;
}

static void check_truncation(const Vector *times) {
    static const char *const units[] = {"microsecond", "millisecond", "second", "minute", "hour",
                                        "day",         "week",        "month",  "year"};
    for (size_t i = 0; i < FS_COUNT_OF(units); i++) {
        const Vector *unit =
            vector_constant(&arena, vector_of_bytes(&arena, &type_string, bytes_of(units[i])), 0, ROWS);
        const Vector *fast = run_named("date_trunc", unit, times);
        const Vector *by_row = run_named("date_trunc", vector_flatten(&arena, unit), times);
        for (uint32_t row = 0; row < ROWS; row++)
            assert_int_equal(vector_integer_at(fast, row), vector_integer_at(by_row, row));
    }
}

static void time_kernels_agree_with_the_zone(void **state) {
    static const char *const zones[] = {"UTC",
                                        "America/New_York",
                                        "Asia/Tehran",
                                        "Australia/Lord_Howe",
                                        "America/Sao_Paulo",
                                        "America/Havana",
                                        "Pacific/Apia",
                                        "America/St_Johns",
                                        "Europe/London",
                                        "+05:45"};
    for (int trial = 0; trial < 800; trial++, arena_reset(&arena)) {
        const char *name = random_choice(zones);
        settings.zone = time_zone_lookup(bytes_of(name));
        const Vector *times = random_times();
        check_truncation(times);
        const Vector *walls = run_cast(times, &type_timestamp_ntz), *dates = run_cast(times, &type_date);
        const Vector *instants = run_cast(vector_retype(&arena, times, &type_timestamp_ntz), &type_timestamp);
        const Vector *hours = run_named("hour", times, NULL), *seconds = run_named("second", times, NULL);
        for (uint32_t row = 0; row < ROWS; row++) {
            int64_t time = (int64_t)vector_integer_at(times, row);
            int64_t wall = time + time_zone_at_instant(settings.zone, time).offset_micros;
            assert_int_equal(vector_integer_at(walls, row), wall);
            assert_int_equal(vector_integer_at(dates, row), floor_div(wall, MICROS_PER_DAY));
            assert_int_equal(vector_integer_at(hours, row), floor_mod(wall, MICROS_PER_DAY) / MICROS_PER_HOUR);
            assert_int_equal(vector_integer_at(seconds, row), floor_mod(wall, MICROS_PER_MINUTE) / MICROS_PER_SECOND);
            assert_int_equal(vector_integer_at(instants, row),
                             time - time_zone_at_wall_clock(settings.zone, time).offset_micros);
        }
    }
}

static void few_buckets_stay_encoded(void **state) {
    settings.zone = time_zone_lookup(bytes_of("Asia/Tehran"));
    Vector *times =
        random_integers(&type_timestamp, 20000 * MICROS_PER_DAY, 20000 * MICROS_PER_DAY + 5 * MICROS_PER_HOUR);
    assert_int_equal(run_cast(times, &type_date)->encoding, ENCODING_CONSTANT);

    /* What a null row holds must neither widen the dictionary nor point outside it. */
    vector_set_integer(times, 7, -1);
    vector_set_null(&arena, times, 7);
    const Vector *hours = run_named("hour", times, NULL);
    assert_int_equal(hours->encoding, ENCODING_DICTIONARY);
    assert_int_equal(hours->dictionary->length, 6);
    assert_true(hours->codes[7] < 6);
}

static Vector *random_doubles(const Type *type) {
    static const double values[] = {-INFINITY, -1, -0.0, 0, 0x1p-149, 1, INFINITY, NAN};
    Vector *vector = vector_new(&arena, type, ROWS);
    for (uint32_t row = 0; row < ROWS; row++) put_floating(&(Call){.result = vector}, row, random_choice(values));
    return vector;
}

static const Vector *random_operand(const Type *type) {
    if (type_is_floating(type)) return random_doubles(type);
    int64_t max = layout_max(FS_MIN(type->layout, LAYOUT_INT64)), lows[] = {-max - 1, -2, max - 3},
            low = random_choice(lows);
    Vector *vector = random_integers(type, low, low + 3);
    vector->bounds.known &= type->layout <= LAYOUT_INT64;
    return vector;
}

static void comparisons_agree_with_the_sort_order(void **state) {
    const Type wide = {TYPE_DECIMAL, LAYOUT_INT128, .precision = 30};
    const Type *types[] = {&type_byte, &type_short, &type_int, &type_long, &type_float, &type_double, &wide};
    for (int trial = 0; trial < 1500; trial++, arena_reset(&arena)) {
        const Type *type = random_choice(types);
        const Vector *sides[] = {random_operand(type), random_operand(type)};
        if (trial % 3 < 2) sides[trial % 3] = vector_constant(&arena, sides[trial % 3], 0, ROWS);
        static const char *const names[] = {"<", "<=", "=", "!=", ">=", ">"};
        for (size_t i = 0; i < FS_COUNT_OF(names); i++) {
            const Vector *result = run_named(names[i], sides[0], sides[1]);
            for (uint32_t row = 0; row < ROWS; row++) {
                int order = value_compare(sides[0], row, sides[1], row);
                bool expected[] = {order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0};
                assert_int_equal(vector_integer_at(result, row), expected[i]);
            }
        }
    }
}

static void integer_overflow_follows_the_mode(void **state) {
    static const char *const names[][2] = {{"+", "try_add"}, {"-", "try_subtract"}, {"*", "try_multiply"}};
    const Type *types[] = {&type_byte, &type_short, &type_int, &type_long};
    for (int trial = 0; trial < 1500; trial++, arena_reset(&arena)) {
        const Type *type = random_choice(types);
        const Vector *a = random_operand(type), *b = random_operand(type);
        int op = trial % 3;
        settings.ansi = false;
        const Vector *wrapped = run_named(names[op][0], a, b);
        settings.ansi = true;
        const Vector *checked = run_named(names[op][0], a, b), *tried = run_named(names[op][1], a, b);
        bool any_overflow = false;
        for (uint32_t row = 0; row < ROWS; row++) {
            Int128 x = vector_integer_at(a, row), y = vector_integer_at(b, row),
                   exact = op == 0   ? x + y
                           : op == 1 ? x - y
                                     : x * y;
            bool overflows = !layout_holds(type->layout, exact);
            any_overflow |= overflows;
            assert_true((vector_integer_at(wrapped, row) - exact) % ((Int128)1 << 8 * layout_width(type->layout)) == 0);
            assert_true(overflows ? vector_is_null(tried, row) : vector_integer_at(tried, row) == exact);
            if (checked) assert_true(vector_integer_at(checked, row) == exact);
        }
        assert_int_equal(checked == NULL, any_overflow);
    }
}

/* Aggregates in two halves, and merges what each half saved. */
static const Vector *aggregate(const char *name, const Vector *input, const uint32_t *groups, uint32_t group_count) {
    const BoundFunction *function = bind(name, &input, 1);
    const AggregateOps *ops = function->aggregate;
    uint32_t *identity = arena_array(&arena, uint32_t, group_count);
    for (uint32_t group = 0; group < group_count; group++) identity[group] = group;
    const Vector *column;
    AggregateCall total = {function,    &arena,   &arena, arena_zalloc(&arena, group_count * ops->state_bytes),
                           group_count, identity, &column};
    for (uint32_t start = 0; start < ROWS; start += ROWS / 2) {
        column = vector_slice(&arena, ops->takes_encoded ? input : vector_flatten(&arena, input), start, ROWS / 2);
        AggregateCall half = {function, &arena,
                              &arena,   arena_zalloc(&arena, group_count * ops->state_bytes),
                              ROWS / 2, groups ? groups + start : NULL,
                              &column};
        assert_int_equal(ops->update(&half, &err), FS_OK);
        half.row_count = group_count;
        assert_int_equal(ops->save(&half, &column, &err), FS_OK);
        assert_int_equal(ops->merge(&total, &err), FS_OK);
    }
    assert_int_equal(ops->finish(&total, &column, &err), FS_OK);
    return column;
}

static void assert_value(const Vector *vector, uint32_t row, bool is_null, int64_t value) {
    assert_int_equal(vector_is_null(vector, row), is_null);
    if (!is_null)
        assert_int_equal(type_is_floating(vector->type) ? (int64_t)vector_floating_at(vector, row)
                                                        : vector_integer_at(vector, row),
                         value);
}

static void check_group(const Vector *const *results, const Vector *numbers, const uint32_t *groups, uint32_t group) {
    int64_t count = 0, sum = 0, min = INT64_MAX, max = INT64_MIN;
    uint32_t first = ROWS, last = ROWS;
    for (uint32_t row = 0; row < ROWS; row++) {
        if (groups && groups[row] != group) continue;
        first = FS_MIN(first, row);
        last = row;
        if (vector_is_null(numbers, row)) continue;
        int64_t value = (int64_t)vector_integer_at(numbers, row);
        count++;
        sum += value;
        min = FS_MIN(min, value);
        max = FS_MAX(max, value);
    }
    assert_value(results[0], group, false, count);
    int64_t expected[] = {sum, min, max};
    for (int i = 0; i < 3; i++) assert_value(results[1 + i], group, count == 0, expected[i]);
    for (int i = 0; i < 2; i++) {
        uint32_t row = i ? last : first;
        bool is_null = row == ROWS || vector_is_null(numbers, row);
        assert_value(results[4 + i], group, is_null, is_null ? 0 : (int64_t)vector_integer_at(numbers, row));
    }
}

static void aggregates_read_every_encoding(void **state) {
    const Type wide = {TYPE_DECIMAL, LAYOUT_INT128, .precision = 30},
               narrow = {TYPE_DECIMAL, LAYOUT_INT64, .precision = 12};
    const Type *types[] = {&type_int, &type_long, &type_double, &narrow, &wide};
    for (int trial = 0; trial < 300; trial++, arena_reset(&arena)) {
        Vector *flat = random_integers(&type_int, -1000, 1000);
        const Type *type = random_choice(types);
        Vector typed = *run_cast(flat, type);
        for (int nulls = random_bits() & 1 ? 200 : 0; nulls > 0; nulls--)
            vector_set_null(&arena, flat, (uint32_t)random_between(0, ROWS - 1));
        typed.validity = flat->validity;
        const Vector *pair[] = {flat, &typed};
        const uint32_t *codes = random_integers(&type_int, 0, ROWS - 1)->values;
        for (int i = 0; i < 2 && trial % 3 > 0; i++)
            pair[i] = trial % 3 == 1 ? vector_dictionary(&arena, pair[i], codes, ROWS)
                                     : vector_constant(&arena, pair[i], 0, ROWS);
        uint32_t group_count = random_bits() & 1 ? 100 : 1;
        const uint32_t *groups = group_count > 1 ? random_integers(&type_int, 0, group_count - 1)->values : NULL;

        static const char *const names[] = {"count", "sum", "min", "max", "first", "last"};
        const Vector *results[FS_COUNT_OF(names)];
        for (size_t i = 0; i < FS_COUNT_OF(names); i++) results[i] = aggregate(names[i], pair[1], groups, group_count);
        for (uint32_t group = 0; group < group_count; group++) check_group(results, pair[0], groups, group);
    }
}

/* The analyzer replaces their calls. */
static const char *const rewritten[] = {"typeof", "_assign", "current_schema", "current_database"};

static void every_row_of_the_table_is_well_formed(void **state) {
    FunctionList list = function_list(&arena, NULL);
    Argument nulls[16];
    for (size_t i = 0; i < FS_COUNT_OF(nulls); i++)
        nulls[i] = (Argument){&type_null, true, vector_new_nulls(&arena, &type_null, 1)};
    LIST_EACH (entry, list) {
        const FunctionDef *def = *entry;
        if (!function_find(def->name)->summary && !(def->flags & FN_INTERNAL))
            fail_msg("%s lacks a summary", def->name);
        if (function_is_missing(def->name)) fail_msg("%s is listed as missing", def->name);
        if (def->form) continue;
        assert_non_null(strstr(def->signature, "-> "));
        for (const FunctionDef *other = function_find(def->name); other != def; other++)
            assert_string_equal(other->name, def->name);
        uint32_t min, max;
        signature_arity(def->signature, &min, &max);
        const BoundFunction *bound;
        if (function_bind(&arena, def->name, nulls, min, &settings, &bound, &err) != FS_OK) {
            if (err.exception == EXCEPTION_PARSE) fail_msg("%s has a bad signature: %s", def->name, err.message);
            continue;
        }
        bool runs = def->is_aggregate ? bound->aggregate || bound->window_rule : bound->kernel || bound->def->expansion;
        for (size_t i = 0; i < FS_COUNT_OF(rewritten); i++) runs |= strcmp(def->name, rewritten[i]) == 0;
        if (!runs) fail_msg("%s cannot run", def->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_kernels_agree_with_the_zone),
        cmocka_unit_test(few_buckets_stay_encoded),
        cmocka_unit_test(comparisons_agree_with_the_sort_order),
        cmocka_unit_test(integer_overflow_follows_the_mode),
        cmocka_unit_test(aggregates_read_every_encoding),
        cmocka_unit_test(every_row_of_the_table_is_well_formed),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
