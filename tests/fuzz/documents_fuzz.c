/* JSON, CSV records, paths and binary variants, through the functions that read them. The input is two texts with a
 * bar between. */
#include <stdlib.h>

#include "data/time_zone.h"
#include "eval/typed.h"
#include "functions/documents/variant_cast.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char schema[] = "a STRUCT<a: ARRAY<INT>, b: MAP<STRING, ARRAY<DOUBLE>>, c: BINARY>, b STRING, c VARIANT, "
                             "d DATE, e DECIMAL(5,1), f TIMESTAMP, g ARRAY<STRUCT<a: TINYINT>>, _corrupt_record STRING";

/* A call on literals is computed at once. Gives a null if that fails. */
static const Expr *call(const Typer *typer, const char *name, ExprList args) {
    const Expr *result;
    if (typed_call(typer, name, args, &result) != FS_OK) abort();
    return result->constant ? expr_literal(typer->arena, result->constant) : typed_null(typer->arena, result->type);
}

/* Borrows the bytes, so that reading past them is noticed. */
static const Expr *text_of(Arena *arena, Bytes bytes) {
    Vector *value = vector_new(arena, &type_string, 1);
    *(StringView *)value->values = string_borrow(bytes.data, bytes.size);
    return expr_literal(arena, value);
}

static void read_variant(const Typer *typer, const Expr *variant, const Expr *path) {
    Arena *arena = typer->arena;
    call(typer, "to_json", ARGS(variant));
    call(typer, "schema_of_variant", ARGS(variant));
    call(typer, "variant_explode", ARGS(variant));
    call(typer, "to_variant_object", ARGS(call(typer, "array", ARGS(variant))));
    call(typer, "try_variant_get", ARGS(variant, typed_string(arena, "$"), typed_string(arena, schema)));
    call(typer, "variant_get", ARGS(variant, path, typed_string(arena, "TIMESTAMP")));
}

static void read_json(const Typer *typer, const Expr *text, const Expr *path) {
    Arena *arena = typer->arena;
    const Expr *yes = typed_string(arena, "true");
    const Expr *lenient = call(typer, "map",
                               ARGS(typed_string(arena, "allowComments"), yes, typed_string(arena, "prefersDecimal"),
                                    yes, typed_string(arena, "allowUnquotedFieldNames"), yes,
                                    typed_string(arena, "allowBackslashEscapingAnyCharacter"), yes));
    call(typer, "get_json_object", ARGS(text, path));
    call(typer, "json_tuple", ARGS(text, path));
    call(typer, "json_object_keys", ARGS(text));
    call(typer, "schema_of_json", ARGS(text, lenient));
    call(typer, "to_json", ARGS(call(typer, "from_json", ARGS(text, typed_string(arena, schema), lenient))));
    const Expr *variant = call(typer, "try_parse_json", ARGS(text));
    read_variant(typer, variant, path);

    /* A variant's JSON reads back. */
    const Expr *once = call(typer, "to_json", ARGS(variant));
    const Expr *twice = call(typer, "to_json", ARGS(call(typer, "parse_json", ARGS(once))));
    if (vector_is_null(variant->value, 0) != vector_is_null(twice->value, 0)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *bar = size ? memchr(data, '|', size) : NULL;
    if (!bar) return 0;
    Bytes first = {(const char *)data, (size_t)(bar - data)}, second = {(const char *)bar + 1, size - first.size - 1};
    Arena arena = arena_make(NULL);
    FsError err;
    Typer typer = {&arena, &(QueryContext){0}, &(SqlSettings){.ansi = true, .zone = time_zone_utc()}, &err};
    const Expr *text = text_of(&arena, second);
    read_json(&typer, text, text_of(&arena, first));
    const Expr *sketch = expr_literal(&arena, vector_of_bytes(&arena, &type_binary, second));
    call(&typer, "theta_sketch_estimate", ARGS(call(&typer, "theta_union", ARGS(sketch, sketch))));
    call(&typer, "schema_of_csv", ARGS(text));
    call(&typer, "to_csv",
         ARGS(call(&typer, "from_csv", ARGS(text, typed_string(&arena, "a STRING, b INT, c STRING")))));
    const Vector *variant;
    if (vector_of_variants(&arena, &(Variant){second, first}, 1, &variant, &err) == FS_OK)
        read_variant(&typer, expr_literal(&arena, variant), typed_string(&arena, "$.a[1]"));
    arena_free(&arena);
    return 0;
}
