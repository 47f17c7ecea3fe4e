#include "functions/documents/arguments.h"

#include "base/utf8.h"
#include "text/type_text.h"

enum { MAX_QUOTED_BYTES = 1000 };

FsStatus bind_options(Arena *arena, const Argument *args, uint32_t index, const BoundFunction *bound, OptionList *out,
                      FsError *err) {
    *out = (OptionList){0};
    if (index >= bound->arg_count) return FS_OK;
    const Type *type = args[index].type;
    const Vector *map = args[index].constant;
    if (type->kind != TYPE_MAP || !map || vector_is_null(map, 0))
        return fs_fail(err, "INVALID_OPTIONS.NON_MAP_FUNCTION", "The options must be a constant `map()`.");
    if (type->fields[0].type->kind != TYPE_STRING || type->fields[1].type->kind != TYPE_STRING)
        return fs_fail(err, "INVALID_OPTIONS.NON_STRING_TYPE", "The options must be strings, but are \"%s\".",
                       type_sql_name(arena, type));
    Span span = span_at(map, 0);
    if (span_has_null(map->children[1], span))
        return fs_fail(err, "FAILED_FUNCTION_CALL", "An option of `%s` is null.", bound->def->name);
    for (uint32_t at = span.offset; at < span.offset + span.length; at++)
        list_push(arena, out,
                  (Option){arena_string(arena, vector_bytes_at(map->children[0], at)),
                           arena_string(arena, vector_bytes_at(map->children[1], at))});
    return FS_OK;
}

/* Spark reports why the text is not a type, so whatever is wrong with a list of columns is a syntax error. */
static FsStatus fail_schema(Arena *arena, Bytes text, FsError *err) {
    SqlLexer lexer;
    if (error_is(err, "UNSUPPORTED_DATATYPE") && lexer_start(arena, text, &lexer, err) == FS_OK &&
        lexer_peek(&lexer, 1)->kind == TOKEN_WORD)
        error_wrap(err, "PARSE_SYNTAX_ERROR", "Syntax error in the schema:");
    if (err->exception == EXCEPTION_PARSE) err->exception = EXCEPTION_ANALYSIS;
    return FS_FAILED;
}

FsStatus bind_schema(Arena *arena, const Argument *arg, const BoundFunction *bound, const Type **out, FsError *err) {
    if (arg->type->kind != TYPE_STRING || !arg->constant || vector_is_null(arg->constant, 0))
        return fs_fail(err, "INVALID_SCHEMA.NON_STRING_LITERAL", "The schema of `%s` must be a constant string.",
                       bound->def->name);
    Bytes text = vector_bytes_at(arg->constant, 0);
    if (type_parse(arena, text, &bound->settings, out, err) != FS_OK) return fail_schema(arena, text, err);
    *out = type_as_nullable(arena, *out);
    return FS_OK;
}

FsStatus check_sample(const Argument *arg, const BoundFunction *bound, FsError *err) {
    if (!vector_is_null(arg->constant, 0)) return FS_OK;
    return fs_fail(err, "DATATYPE_MISMATCH.UNEXPECTED_NULL", "The text of `%s` must not be null.", bound->def->name);
}

FsStatus check_parse_mode(ParseMode mode, const BoundFunction *bound, FsError *err) {
    if (mode != MODE_DROP_MALFORMED) return FS_OK;
    return fs_fail(err, "PARSE_MODE_UNSUPPORTED", "The mode of `%s` can be PERMISSIVE or FAILFAST, not DROPMALFORMED.",
                   bound->def->name);
}

FsStatus fail_malformed_record(const Call *call, Bytes record, FsError *err) {
    Bytes quoted = utf8_repair(call->arena, utf8_cut(record, MAX_QUOTED_BYTES));
    return fs_fail(err, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "`%s` met a malformed record: %.*s",
                   call->function->def->name, (int)quoted.size, quoted.data);
}
