/* Types in SQL's notation. type_json.c has the JSON form. */
#include "text/type_text.h"

#include "base/nesting.h"
#include "text/datetime_text.h"
#include "text/json/print.h"
#include "text/metadata.h"
#include "text/number_text.h"
#include "text/value_text.h"

typedef struct TypeParser {
    SqlLexer *lexer;
    const SqlSettings *settings;
    FsError *err;
} TypeParser;

static FsStatus parse_type(const TypeParser *parser, uint32_t depth, const Type **out);

const char *metadata_of_comment(Arena *arena, Bytes comment) {
    TextBuffer metadata = text_make(arena);
    text_puts(&metadata, "{\"comment\":");
    json_print_string(&metadata, comment, ESCAPE_FEWEST);
    text_putc(&metadata, '}');
    return text_string(&metadata);
}

static FsStatus parse_field(const TypeParser *parser, uint32_t depth, Field *field) {
    SqlLexer *lexer = parser->lexer;
    FS_TRY(lexer_expect_name(lexer, &field->name, parser->err));
    if (depth > 0) lexer_accept(lexer, ":");
    FS_TRY(parse_type(parser, depth, &field->type));
    field->nullable = !lexer_accept(lexer, "NOT");
    if (!field->nullable) FS_TRY(lexer_expect(lexer, "NULL", parser->err));
    if (!lexer_accept(lexer, "COMMENT")) return FS_OK;
    Bytes comment;
    FS_TRY(lexer_expect_string(lexer, &comment, parser->err));
    field->metadata = metadata_of_comment(lexer->arena, comment);
    return FS_OK;
}

static FsStatus parse_fields(const TypeParser *parser, uint32_t depth, const Type **out) {
    FieldList fields = {0};
    do {
        Field field = {0};
        FS_TRY(parse_field(parser, depth, &field));
        list_push(parser->lexer->arena, &fields, field);
    } while (lexer_accept(parser->lexer, ","));
    *out = type_struct(parser->lexer->arena, fields.items, fields.count);
    return FS_OK;
}

static FsStatus parse_nested(const TypeParser *parser, const Token *name, uint32_t depth, const Type **out) {
    SqlLexer *lexer = parser->lexer;
    bool is_struct = token_is(name, "STRUCT"), is_map = token_is(name, "MAP");
    *out = type_struct(lexer->arena, NULL, 0);
    if (is_struct && lexer_accept(lexer, "<>")) return FS_OK;
    if (!lexer_accept(lexer, "<"))
        return lexer_fail(lexer, name, parser->err,
                          is_struct ? "INCOMPLETE_TYPE_DEFINITION.STRUCT"
                          : is_map  ? "INCOMPLETE_TYPE_DEFINITION.MAP"
                                    : "INCOMPLETE_TYPE_DEFINITION.ARRAY",
                          "The type needs its contents, as in %s.",
                          is_struct ? "STRUCT<id: INT>"
                          : is_map  ? "MAP<STRING, INT>"
                                    : "ARRAY<INT>");
    const Type *first, *second;
    if (is_struct) {
        if (!token_is(lexer_peek(lexer, 0), ">")) FS_TRY(parse_fields(parser, depth, out));
    } else if (is_map) {
        FS_TRY(parse_type(parser, depth, &first));
        FS_TRY(lexer_expect(lexer, ",", parser->err));
        FS_TRY(parse_type(parser, depth, &second));
        *out = type_map(lexer->arena, first, second, true);
    } else {
        FS_TRY(parse_type(parser, depth, &first));
        *out = type_array(lexer->arena, first, true);
    }
    return lexer_expect(lexer, ">", parser->err);
}

static bool accept_unit(SqlLexer *lexer, IntervalUnit first, IntervalUnit last, IntervalUnit *out) {
    for (*out = first; *out <= last; (*out)++)
        if (lexer_accept(lexer, interval_unit_name(*out))) return true;
    return false;
}

static FsStatus parse_interval(const TypeParser *parser, const Type **out) {
    SqlLexer *lexer = parser->lexer;
    IntervalUnit start, end;
    *out = &type_calendar_interval;
    if (!accept_unit(lexer, UNIT_YEAR, UNIT_SECOND, &start)) return FS_OK;
    end = start;
    if (lexer_accept(lexer, "TO") &&
        !accept_unit(lexer, start + 1, start <= UNIT_MONTH ? UNIT_MONTH : UNIT_SECOND, &end))
        return lexer_fail_syntax(lexer, "a smaller unit of the same kind", parser->err);
    *out = type_interval(lexer->arena, start, end);
    return FS_OK;
}

typedef struct Parameters {
    int64_t values[2];
    int count;
} Parameters;

static FsStatus parse_parameters(const TypeParser *parser, Parameters *out) {
    SqlLexer *lexer = parser->lexer;
    if (!lexer_accept(lexer, "(")) return FS_OK;
    do {
        const Token *token = lexer_peek(lexer, 0);
        if (token->kind != TOKEN_INTEGER || !integer_parse(token->source, false, &out->values[out->count++]))
            return lexer_fail_syntax(lexer, "a whole number", parser->err);
        lexer_next(lexer);
    } while (out->count < 2 && lexer_accept(lexer, ","));
    return lexer_expect(lexer, ")", parser->err);
}

static FsStatus make_decimal(const TypeParser *parser, Parameters parameters, const Type **out) {
    long long precision = parameters.count > 0 ? parameters.values[0] : 10, scale = parameters.values[1];
    if (precision > DECIMAL_MAX_PRECISION)
        return fs_fail(parser->err, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                       "Decimal precision %lld exceeds max precision 38.", precision);
    if (scale > precision)
        return fs_fail(parser->err, "_LEGACY_ERROR_TEMP_1228",
                       "Decimal scale (%lld) cannot be greater than precision (%lld).", scale, precision);
    *out = type_decimal(parser->lexer->arena, (int)precision, (int)scale);
    return FS_OK;
}

static FsStatus parse_collation(const TypeParser *parser) {
    if (!lexer_accept(parser->lexer, "COLLATE")) return FS_OK;
    const char *name;
    FS_TRY(lexer_expect_name(parser->lexer, &name, parser->err));
    return text_is_word(bytes_of(name), "UTF8_BINARY")
               ? FS_OK
               : fs_unsupported(parser->err, "The collation %s in a type", name);
}

static const Type *find_simple_type(const TypeParser *parser, Bytes name) {
    static const struct {
        const char *name;
        const Type *type;
    } names[] = {{"void", &type_null},
                 {"boolean", &type_boolean},
                 {"tinyint", &type_byte},
                 {"byte", &type_byte},
                 {"smallint", &type_short},
                 {"short", &type_short},
                 {"int", &type_int},
                 {"integer", &type_int},
                 {"bigint", &type_long},
                 {"long", &type_long},
                 {"float", &type_float},
                 {"real", &type_float},
                 {"double", &type_double},
                 {"string", &type_string},
                 {"binary", &type_binary},
                 {"date", &type_date},
                 {"variant", &type_variant},
                 {"timestamp_ltz", &type_timestamp},
                 {"timestamp_ntz", &type_timestamp_ntz}};
    if (text_is_word(name, "timestamp"))
        return parser->settings && parser->settings->timestamp_means_ntz ? &type_timestamp_ntz : &type_timestamp;
    for (size_t i = 0; i < FS_COUNT_OF(names); i++)
        if (text_is_word(name, names[i].name)) return names[i].type;
    return NULL;
}

static FsStatus parse_type(const TypeParser *parser, uint32_t depth, const Type **out) {
    SqlLexer *lexer = parser->lexer;
    FS_TRY(nesting_check(depth, parser->err));
    const Token *name = lexer_peek(lexer, 0);
    if (name->kind != TOKEN_WORD) return lexer_fail_syntax(lexer, "a type", parser->err);
    lexer_next(lexer);
    if (token_is(name, "ARRAY") || token_is(name, "MAP") || token_is(name, "STRUCT"))
        return parse_nested(parser, name, depth + 1, out);
    if (token_is(name, "INTERVAL")) return parse_interval(parser, out);

    Parameters parameters = {0};
    FS_TRY(parse_parameters(parser, &parameters));
    if (token_is(name, "DECIMAL") || token_is(name, "DEC") || token_is(name, "NUMERIC"))
        return make_decimal(parser, parameters, out);
    if (token_is(name, "TIME"))
        return fs_fail(parser->err, "UNSUPPORTED_TIME_TYPE", "The data type TIME is not supported.");
    *out = parameters.count == 0 ? find_simple_type(parser, name->value) : NULL;
    if (token_is(name, "CHAR") || token_is(name, "CHARACTER") || token_is(name, "VARCHAR")) {
        if (parameters.count == 0)
            return lexer_fail(lexer, name, parser->err, "DATATYPE_MISSING_SIZE",
                              "The type needs a length, as in VARCHAR(10).");
        if (parameters.count == 1) *out = &type_string;
    }
    if (!*out)
        return lexer_fail(lexer, name, parser->err, "UNSUPPORTED_DATATYPE", "Unsupported data type \"%.*s\".",
                          (int)name->source.size, name->source.data);
    if (token_is(name, "TIMESTAMP") && lexer_accept(lexer, "WITHOUT")) {
        *out = &type_timestamp_ntz;
        FS_TRY(lexer_expect(lexer, "TIME", parser->err));
        return lexer_expect(lexer, "ZONE", parser->err);
    }
    return *out == &type_string ? parse_collation(parser) : FS_OK;
}

FsStatus type_parse_at(SqlLexer *lexer, const SqlSettings *settings, const Type **out, FsError *err) {
    return parse_type(&(TypeParser){lexer, settings, err}, 0, out);
}

FsStatus type_parse_columns_at(SqlLexer *lexer, const SqlSettings *settings, const Type **out, FsError *err) {
    return parse_fields(&(TypeParser){lexer, settings, err}, 0, out);
}

static FsStatus expect_end(const SqlLexer *lexer, FsError *err) {
    return lexer_peek(lexer, 0)->kind == TOKEN_END ? FS_OK : lexer_fail_syntax(lexer, NULL, err);
}

/* "interval day" could be either, and is the type; "date date" is a column. The error is that of the longer reading. */
FsStatus type_parse_ddl(Arena *arena, Bytes text, const SqlSettings *settings, const Type **out, FsError *err) {
    SqlLexer as_type;
    FS_TRY(lexer_start(arena, text, &as_type, err));
    SqlLexer as_columns = as_type;
    if (type_parse_at(&as_type, settings, out, err) == FS_OK && expect_end(&as_type, err) == FS_OK) return FS_OK;
    FsError *columns_error = arena_new(arena, FsError);
    /* Spark reads "a: int, b: string" as the inside of a struct. */
    if (parse_fields(&(TypeParser){&as_columns, settings, columns_error}, 1, out) == FS_OK &&
        expect_end(&as_columns, columns_error) == FS_OK)
        return FS_OK;
    if (as_columns.position > as_type.position) *err = *columns_error;
    return FS_FAILED;
}

FsStatus type_parse(Arena *arena, Bytes text, const SqlSettings *settings, const Type **out, FsError *err) {
    Bytes trimmed = text_trim(text);
    bool is_json = trimmed.size > 0 && (trimmed.data[0] == '{' || trimmed.data[0] == '"');
    return is_json ? type_parse_json(arena, text, out, err) : type_parse_ddl(arena, text, settings, out, err);
}

const char *metadata_comment(Arena *arena, const char *metadata) { return metadata_text(arena, metadata, "comment"); }

static void print_comment(TextBuffer *out, const char *metadata) {
    const char *comment = metadata_comment(out->arena, metadata);
    if (!comment) return;
    text_puts(out, " COMMENT ");
    sql_string_print(out, bytes_of(comment));
}

const char *type_to_ddl(Arena *arena, const Type *schema) {
    TextBuffer out = text_make(arena);
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        if (i > 0) text_putc(&out, ',');
        identifier_print(&out, field->name, false);
        text_printf(&out, " %s%s", type_sql_name(arena, field->type), field->nullable ? "" : " NOT NULL");
        if (field->metadata) print_comment(&out, field->metadata);
    }
    return text_string(&out);
}
