#include "text/json/path.h"

#include "text/characters.h"
#include "text/json/print.h"
#include "text/json/quick_path.h"
#include "text/scanner.h"

static Bytes take_until(Arena *arena, Scanner *scanner, const char *stops) {
    const char *start = scanner->at;
    while (!scanner_done(scanner) && !memchr(stops, *scanner->at, strlen(stops))) scanner->at++;
    Bytes taken = {start, (size_t)(scanner->at - start)};
    return (Bytes){arena_string(arena, taken), taken.size};
}

static bool parse_bracket(Arena *arena, Scanner *scanner, PathSyntax syntax, JsonStep *step) {
    bool is_json = syntax == PATH_OF_JSON;
    if (is_json && scanner_accept(scanner, '*')) {
        step->kind = STEP_EVERY_ELEMENT;
    } else if (is_json && scanner_accept_word(scanner, "'*'")) {
        step->kind = STEP_NOWHERE;
    } else if (scanner_accept(scanner, '\'')) {
        if (is_json) scanner_skip_space(scanner);
        step->name = take_until(arena, scanner, is_json ? "'?" : "'");
        if (!scanner_accept(scanner, '\'') || (is_json && step->name.size == 0)) return false;
    } else if (!is_json && scanner_accept(scanner, '"')) {
        step->name = take_until(arena, scanner, "\"");
        if (!scanner_accept(scanner, '"')) return false;
    } else {
        step->kind = STEP_INDEX;
        if (is_json) scanner_skip_space(scanner);
        if (scanner_digits(scanner, &step->index) == 0) return false;
    }
    return scanner_accept(scanner, ']');
}

static bool parse_step(Arena *arena, Scanner *scanner, PathSyntax syntax, JsonStep *step) {
    if (scanner_accept(scanner, '[')) return parse_bracket(arena, scanner, syntax, step);
    if (!scanner_accept(scanner, '.')) return false;
    if (syntax == PATH_OF_JSON && scanner_accept(scanner, '*')) {
        step->kind = STEP_NOWHERE;
        return true;
    }
    if (syntax == PATH_OF_JSON) scanner_skip_space(scanner);
    step->name = take_until(arena, scanner, ".[");
    return step->name.size > 0;
}

bool json_path_parse(Arena *arena, Bytes text, PathSyntax syntax, JsonPath *out) {
    *out = (JsonPath){0};
    Scanner scanner = scanner_of(text);
    if (!scanner_accept(&scanner, '$')) return false;
    while (!scanner_done(&scanner)) {
        JsonStep step = {STEP_FIELD};
        if (!parse_step(arena, &scanner, syntax, &step)) return false;
        list_push(arena, out, step);
    }
    return true;
}

/* How a match is written. Spark's rules for wildcards are Hive's. */
typedef enum Style {
    BARE,      /* a string without quotes; a wildcard with one match gives no array */
    QUOTED,    /* as JSON */
    FLATTENED, /* an array as its elements */
} Style;

typedef struct Walk {
    JsonScanner scanner;
    JsonPath path;
    TextBuffer *out;
    JsonEscaping escaping;
} Walk;

static bool follow(Walk *walk, JsonValue value, uint32_t step, Style style);

static void separate(const Walk *walk) {
    if (walk->out->size > 0 && walk->out->data[walk->out->size - 1] != '[') text_putc(walk->out, ',');
}

static bool is_wildcard(const Walk *walk, uint32_t step) {
    return step < walk->path.count && walk->path.items[step].kind == STEP_EVERY_ELEMENT;
}

/* Returns the number of elements that matched. */
static size_t follow_elements(Walk *walk, uint32_t step, Style style) {
    size_t matches = 0;
    for (JsonValue element; json_next_element(&walk->scanner, &element);) matches += follow(walk, element, step, style);
    return matches;
}

static bool write_match(Walk *walk, JsonValue value, Style style) {
    if (value.kind == JSON_IS_ARRAY && style == FLATTENED) return follow_elements(walk, walk->path.count, style) > 0;
    separate(walk);
    if (value.kind == JSON_IS_STRING && style == BARE)
        text_append(walk->out, json_characters(walk->out->arena, value));
    else
        json_reprint(walk->out, &walk->scanner, value, walk->escaping);
    return true;
}

static bool follow_wildcard(Walk *walk, uint32_t step, Style style) {
    TextBuffer *out = walk->out;
    bool is_double = is_wildcard(walk, step + 1), may_unwrap = !is_double && style != QUOTED;
    size_t start = out->size;
    separate(walk);
    size_t bracket = out->size;
    text_putc(out, '[');
    JsonEscaping escaping = walk->escaping;
    if (may_unwrap) walk->escaping = ESCAPE_FEWEST;
    size_t matches = follow_elements(walk, step + 1 + is_double, is_double || style == FLATTENED ? FLATTENED : QUOTED);
    walk->escaping = escaping;
    if (!may_unwrap || matches > 1)
        text_putc(out, ']');
    else if (matches == 1)
        memmove(out->data + bracket, out->data + bracket + 1, --out->size - bracket);
    else
        out->size = start;
    return matches > 0;
}

static bool follow_index(Walk *walk, uint32_t step, Style style) {
    bool found = false;
    JsonValue element;
    for (uint64_t i = 0; json_next_element(&walk->scanner, &element); i++) {
        if (i == walk->path.items[step].index)
            found = follow(walk, element, step + 1, is_wildcard(walk, step + 1) ? QUOTED : style);
        else
            json_skip(&walk->scanner, element);
    }
    return found;
}

static bool follow_field(Walk *walk, uint32_t step, Style style) {
    bool found = false;
    for (JsonValue name, value; json_next_field(&walk->scanner, &name, &value);) {
        if (!found && value.kind != JSON_IS_NULL &&
            bytes_equal(json_characters(walk->out->arena, name), walk->path.items[step].name))
            found = follow(walk, value, step + 1, style);
        else
            json_skip(&walk->scanner, value);
    }
    return found;
}

static bool follow(Walk *walk, JsonValue value, uint32_t step, Style style) {
    if (step == walk->path.count) return write_match(walk, value, style);
    JsonStepKind kind = walk->path.items[step].kind;
    if (value.kind == JSON_IS_OBJECT && kind == STEP_FIELD) return follow_field(walk, step, style);
    if (value.kind == JSON_IS_ARRAY && kind == STEP_INDEX) return follow_index(walk, step, style);
    if (value.kind == JSON_IS_ARRAY && kind == STEP_EVERY_ELEMENT) return follow_wildcard(walk, step, style);
    json_skip(&walk->scanner, value);
    return false;
}

static uint32_t leading_plain_fields(JsonPath path) {
    uint32_t count = 0;
    while (count < path.count && path.items[count].kind == STEP_FIELD && bytes_are_ascii(path.items[count].name))
        count++;
    return count;
}

bool json_path_extract(TextBuffer *out, Bytes document, JsonPath path) {
    uint32_t steps_done = leading_plain_fields(path);
    size_t start = 0;
    char *copy = text_extend(out, document.size + 1);
    *bytes_write(copy, document) = 0;
    out->size = 0;
    if (steps_done > 0 && !json_quick_find((Bytes){copy, document.size}, path, steps_done, &start)) steps_done = 0;
    if (start == NOT_FOUND) return false;
    Walk walk = {json_scanner_make(bytes_from(document, start), JSON_HIVE_LENIENCY), path, out, ESCAPE_SURROGATES};
    walk.scanner.depth = steps_done;
    return follow(&walk, json_next_value(&walk.scanner), steps_done, BARE) && !walk.scanner.failed;
}
