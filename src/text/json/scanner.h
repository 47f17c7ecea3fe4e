/* Reads JSON a value at a time, taking and refusing what Spark's parser does. It allocates nothing, and looks through
 * strings sixteen bytes at a time.
 *
 *     JsonValue value = json_next_value(&scanner), name, field;
 *     while (value.kind == JSON_IS_OBJECT && json_next_field(&scanner, &name, &field)) json_skip(&scanner, field);
 *
 * An array or object must be walked to its end or skipped. After a syntax error `failed` is set, every value is
 * JSON_IS_INVALID and every loop ends, so a caller need only check once. */
#pragma once

#include "base/arena.h"

/* What is allowed beyond the standard. */
typedef enum JsonLeniency {
    JSON_SINGLE_QUOTES = 1 << 0,
    JSON_COMMENTS = 1 << 1,
    JSON_UNQUOTED_NAMES = 1 << 2,
    JSON_LEADING_ZEROS = 1 << 3,
    JSON_NON_NUMERIC_NUMBERS = 1 << 4, /* NaN, Infinity, -INF */
    JSON_ANY_ESCAPE = 1 << 5,
    JSON_CONTROL_CHARACTERS = 1 << 6,
    /* What `get_json_object` and its kin take. */
    JSON_HIVE_LENIENCY = JSON_SINGLE_QUOTES | JSON_CONTROL_CHARACTERS,
} JsonLeniency;

enum { JSON_MAX_DEPTH = 1000 };

typedef enum JsonKind {
    JSON_IS_INVALID,
    JSON_IS_NULL,
    JSON_IS_FALSE,
    JSON_IS_TRUE,
    JSON_IS_INTEGER,
    JSON_IS_FRACTION, /* any other number */
    JSON_IS_STRING,
    JSON_IS_ARRAY,
    JSON_IS_OBJECT,
} JsonKind;

typedef struct JsonValue {
    JsonKind kind;
    bool has_escapes, may_be_wide; /* whether a string has backslashes, and perhaps bytes outside ASCII */
    Bytes text;                    /* a string's is without its quotes; a container's is its opening bracket */
} JsonValue;

typedef struct JsonScanner {
    const char *at, *end;
    JsonLeniency leniency;
    uint32_t depth;
    bool just_opened, failed;
    bool failed_after_name; /* before a field's value began */
    const char *failed_at;
} JsonScanner;

static inline JsonScanner json_scanner_make(Bytes text, JsonLeniency leniency) {
    const char *start = text.size ? text.data : "";
    return (JsonScanner){start, start + text.size, leniency};
}

/* In a file, any document may start with a byte-order mark. */
static inline JsonScanner json_scanner_of_file(Bytes text, JsonLeniency leniency) {
    JsonScanner scanner = json_scanner_make(text, leniency);
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0) scanner.at += 3;
    return scanner;
}

/* Whether only white space is left. */
bool json_at_end(JsonScanner *scanner);

/* Reads a scalar, or opens an array or object. */
JsonValue json_next_value(JsonScanner *scanner);

/* These answer false at the container's end, and step out of it. */
FS_MUST_CHECK bool json_next_element(JsonScanner *scanner, JsonValue *element);
FS_MUST_CHECK bool json_next_field(JsonScanner *scanner, JsonValue *name, JsonValue *value);

/* Steps past the rest of `value`, which was the last to be read or is the innermost open container. */
void json_skip_container(JsonScanner *scanner, JsonKind kind);
static FS_ALWAYS_INLINE void json_skip(JsonScanner *scanner, JsonValue value) {
    if (value.kind >= JSON_IS_ARRAY) json_skip_container(scanner, value.kind);
}

/* Whether the text is a spelling of NaN or an infinity. */
bool json_is_non_number(Bytes text);

/* How many bytes at the start of the text are not `quote`, a backslash or a control character. */
size_t json_plain_size(Bytes text, char quote, bool *may_be_wide);

/* A string's characters as valid UTF-8: in the text if possible, else in the arena. */
Bytes json_decode(Arena *arena, JsonValue string);

static inline Bytes json_characters(Arena *arena, JsonValue string) {
    return string.has_escapes || string.may_be_wide ? json_decode(arena, string) : string.text;
}
