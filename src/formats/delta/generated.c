/* A partition column that is generated from another column bounds it, for files whose statistics do not. */
#include <strings.h>

#include "data/calendar.h"
#include "formats/delta/skipping.h"
#include "functions/coercion.h"
#include "text/number_text.h"
#include "text/sql_lexer.h"

/* The first four are also positions among the parts of a time. */
typedef enum DerivationKind { OF_YEAR, OF_MONTH, OF_DAY, OF_HOUR, OF_PATTERN, OF_TRUNCATION, OF_PREFIX } DerivationKind;

enum { TIME_PART_COUNT = 4, MAX_ZONE_HOURS = 18, MAX_YEAR = 9999 };

typedef struct Derivation {
    DerivationKind kind;
    int64_t span_micros; /* of a truncation: the longest that it can be */
    const Vector *values;
} Derivation;

/* In a form, `$` is the column and `#` any whole number. Each is followed by a space. */
static const struct {
    const char *form;
    DerivationKind kind;
    int64_t hours;
} forms[] = {
    {"year ( $ ) ", OF_YEAR},
    {"month ( $ ) ", OF_MONTH},
    {"day ( $ ) ", OF_DAY},
    {"dayofmonth ( $ ) ", OF_DAY},
    {"hour ( $ ) ", OF_HOUR},
    {"date_format ( $ , 'yyyy-MM' ) ", OF_PATTERN},
    {"date_format ( $ , 'yyyy-MM-dd' ) ", OF_PATTERN},
    {"date_format ( $ , 'yyyy-MM-dd-HH' ) ", OF_PATTERN},
    {"cast ( $ as date ) ", OF_TRUNCATION, 24},
    {"date ( $ ) ", OF_TRUNCATION, 24},
    {"to_date ( $ ) ", OF_TRUNCATION, 24},
    {"trunc ( $ , 'year' ) ", OF_TRUNCATION, 8784},
    {"trunc ( $ , 'month' ) ", OF_TRUNCATION, 744},
    {"date_trunc ( 'year' , $ ) ", OF_TRUNCATION, 8784},
    {"date_trunc ( 'month' , $ ) ", OF_TRUNCATION, 744},
    {"date_trunc ( 'day' , $ ) ", OF_TRUNCATION, 24},
    {"date_trunc ( 'hour' , $ ) ", OF_TRUNCATION, 1},
    {"substring ( $ , 0 , # ) ", OF_PREFIX},
    {"substring ( $ , 1 , # ) ", OF_PREFIX},
};

static bool has_form(Arena *arena, Bytes sql, const char *form, const char *column, bool is_pattern) {
    bool in_hint = false;
    Token token;
    for (size_t size; lexer_scan(arena, &sql, &in_hint, &token) && *form; form += size + 1) {
        size = strcspn(form, " ");
        const char *word = arena_string(arena, (Bytes){form, size});
        bool is_name = token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME;
        bool fits = *form == '$'                  ? is_name && text_is_word(token.value, column)
                    : *form == '#'                ? token.kind == TOKEN_INTEGER
                    : *form == '\'' && is_pattern ? bytes_equal(token.source, bytes_of(word))
                                                  : text_is_word(token.source, word);
        if (!fits) return false;
    }
    return !*form && token.kind == TOKEN_END;
}

static bool types_fit(DerivationKind kind, const Type *from, const Type *to) {
    if (kind == OF_PREFIX) return from->kind == TYPE_STRING && to->kind == TYPE_STRING;
    if (!type_is_datetime(from)) return false;
    return kind == OF_PATTERN      ? to->kind == TYPE_STRING
           : kind == OF_TRUNCATION ? type_is_datetime(to)
                                   : type_is_integral(to);
}

DerivationList find_derivations(Arena *arena, const DeltaSource *source, uint32_t field) {
    const Type *schema = source->columns->schema;
    const Field *base = &schema->fields[field];
    DerivationList found = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) {
        ColumnOrigin origin = source->files.origins[i];
        const char *sql = origin.is_partition ? generation_of(arena, &schema->fields[i]) : NULL;
        for (size_t form = 0; sql && form < FS_COUNT_OF(forms); form++) {
            DerivationKind kind = forms[form].kind;
            if (types_fit(kind, base->type, schema->fields[i].type) &&
                has_form(arena, bytes_of(sql), forms[form].form, base->name, kind == OF_PATTERN))
                list_push(arena, &found,
                          (Derivation){kind, forms[form].hours * MICROS_PER_HOUR,
                                       source->files.partitions.columns[origin.field]});
        }
    }
    return found;
}

/* "2024-03" and the like. */
static void read_pattern(Bytes text, int64_t *parts) {
    for (size_t part = 0, start = 0, size = 4; part < TIME_PART_COUNT && start + size <= text.size; part++) {
        if (!integer_parse((Bytes){text.data + start, size}, false, &parts[part])) parts[part] = -1;
        start += size + 1;
        size = 2;
    }
}

/* On a wall clock. Parts that are not known are negative. */
static Bounds span_of_parts(const int64_t *parts) {
    if (parts[OF_YEAR] < 1 || parts[OF_YEAR] > MAX_YEAR) return (Bounds){0};
    bool has_month = calendar_is_valid(parts[OF_YEAR], parts[OF_MONTH], 1),
         has_day = calendar_is_valid(parts[OF_YEAR], parts[OF_MONTH], parts[OF_DAY]),
         has_hour = has_day && parts[OF_HOUR] >= 0 && parts[OF_HOUR] < 24;
    int64_t year = parts[OF_YEAR], month = has_month ? parts[OF_MONTH] : 1,
            day = calendar_days(year, (int)month, has_day ? (int)parts[OF_DAY] : 1),
            days = has_day     ? 1
                   : has_month ? calendar_month_length(year, (int)month)
                               : 365 + calendar_is_leap(year),
            start = day * MICROS_PER_DAY + (has_hour ? parts[OF_HOUR] * MICROS_PER_HOUR : 0);
    return (Bounds){true, start, start + (has_hour ? MICROS_PER_HOUR : days * MICROS_PER_DAY) - 1};
}

static const Vector *range_of_prefix(Arena *arena, Bytes prefix) {
    TextBuffer above = text_make(arena);
    text_append(&above, prefix);
    text_putc(&above, (char)0xFF);
    Vector *range = vector_new(arena, &type_string, 2);
    for (size_t i = 0; i < 2; i++) ((StringView *)range->values)[i] = string_borrow(above.data, prefix.size + i);
    return range;
}

const Vector *derived_range(Arena *arena, DerivationList derivations, const Type *type, uint32_t position) {
    int64_t parts[TIME_PART_COUNT] = {-1, -1, -1, -1};
    Bounds span = {0};
    int zoned_count = type->kind == TYPE_TIMESTAMP;
    LIST_EACH (derivation, derivations) {
        const Vector *values = derivation->values;
        if (vector_is_null(values, position)) continue;
        if (derivation->kind == OF_PREFIX) return range_of_prefix(arena, vector_bytes_at(values, position));
        if (derivation->kind == OF_PATTERN) read_pattern(vector_bytes_at(values, position), parts);
        if (derivation->kind < OF_PATTERN) parts[derivation->kind] = (int64_t)vector_integer_at(values, position);
        if (derivation->kind != OF_TRUNCATION) continue;
        Int128 start = vector_integer_at(values, position) * (values->type->kind == TYPE_DATE ? MICROS_PER_DAY : 1);
        if (values->type->kind == TYPE_TIMESTAMP) zoned_count = 2;
        if (start > INT64_MIN / 2 && start < INT64_MAX / 2)
            span = (Bounds){true, (int64_t)start, (int64_t)start + derivation->span_micros - 1};
    }
    if (!span.known) span = span_of_parts(parts);
    if (!span.known) return NULL;
    /* The writer's zone is not recorded, so the range holds in any. A timestamp in the log may be off by as much again.
     */
    int64_t margin = zoned_count * (MAX_ZONE_HOURS * MICROS_PER_HOUR),
            unit = type->kind == TYPE_DATE ? MICROS_PER_DAY : 1;
    Vector *range = vector_new(arena, type, 2);
    vector_set_integer(range, 0, floor_div(span.min - margin, unit));
    vector_set_integer(range, 1, floor_div(span.max + margin, unit));
    return range;
}
