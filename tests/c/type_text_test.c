/* The SQL lexer, and types as text. */
#include "base/text_buffer.h"
#include "property.h"
#include "text/type_text.h"

static Arena arena;
static FsError err;

/* Each token as a letter for its kind, its value and its suffix. */
static const char *tokens_of(const char *sql) {
    SqlLexer lexer;
    if (lexer_start(&arena, bytes_of(sql), &lexer, &err) != FS_OK) return err.condition;
    TextBuffer out = text_make(&arena);
    for (const Token *token = lexer_next(&lexer); token->kind != TOKEN_END; token = lexer_next(&lexer)) {
        text_printf(&out, "%s%c:%.*s", out.size ? " " : "", " wqsidey"[token->kind], (int)token -> value.size,
                    token->value.data);
        if (token->suffix) text_printf(&out, "/%c", token->suffix);
    }
    return text_string(&out);
}

static void tokens_are_sparks(void **state) {
    assert_string_equal(tokens_of("1 1L 1.5 .5d 1. 1e-3BD"), "i:1 i:1/l d:1.5 d:.5/d d:1. e:1e-3/b");
    assert_string_equal(tokens_of("1a t.1b 1.x 1e3x r é"), "w:1a w:t y:. w:1b i:1 y:. w:x w:1e3x w:r w:é");
    assert_string_equal(tokens_of("`a``b` 'it''s' \"\\t\\%\\q\" r'\\d' ''"), "q:a`b s:it's s:\t\\%q s:\\d s:");
    assert_string_equal(tokens_of("'\\u00e9\\uD83D\\uDE00\\U0001F600\\101\\u12'"), "s:é😀😀Au12");
    assert_string_equal(tokens_of("a<=>b|>c::d-- x\n->/* /* */ */;"), "w:a y:<=> w:b y:|> w:c y::: w:d y:-> y:;");
    assert_string_equal(tokens_of("/*+ x */ a*/**/b"), "y:/*+ w:x y:*/ w:a y:* w:b");
    assert_string_equal(tokens_of("1 /* open"), "UNCLOSED_BRACKETED_COMMENT");
}

static void shifts_are_runs_of_angles(void **state) {
    SqlLexer lexer;
    assert_int_equal(lexer_start(&arena, bytes_of(">>> > >"), &lexer, &err), FS_OK);
    assert_false(lexer_accept(&lexer, ">>"));
    assert_true(lexer_accept(&lexer, ">>>"));
    assert_false(lexer_accept(&lexer, ">>"));
    assert_true(lexer_accept(&lexer, ">"));
}

static const char *parsed(const char *text) {
    const Type *type;
    return type_parse(&arena, bytes_of(text), &(SqlSettings){0}, &type, &err) == FS_OK ? type_simple_name(&arena, type)
                                                                                       : err.condition;
}

static void types_parse_or_name_their_fault(void **state) {
    static const char *const cases[][2] = {
        {"Array<Map<string, DEC(5,2)>>", "array<map<string,decimal(5,2)>>"},
        {"date date, `a b`: varchar(3)", "struct<date:date,a b:string>"},
        {"interval day to minute", "interval day to minute"},
        {"struct<>", "struct<>"},
        {"\"integer\"", "int"},
        {"nope", "UNSUPPORTED_DATATYPE"},
        {"array", "INCOMPLETE_TYPE_DEFINITION.ARRAY"},
        {"varchar", "DATATYPE_MISSING_SIZE"},
        {"decimal(39)", "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"},
        {"string collate UNICODE", "UNSUPPORTED_BY_FIRESTEEL"},
        {"{\"type\":\"array\"}", "INVALID_JSON_DATA_TYPE"},
        {"a int,\n b int c", "PARSE_SYNTAX_ERROR"},
    };
    for (size_t i = 0; i < FS_COUNT_OF(cases); i++) assert_string_equal(parsed(cases[i][0]), cases[i][1]);
    assert_string_equal(err.message,
                        "Syntax error at or near 'c'. (line 2, pos 7)\n\n== SQL ==\n b int c\n-------^^^\n");

    TextBuffer deep = text_make(&arena);
    for (int i = 0; i < 20000; i++) text_puts(&deep, "array<");
    assert_string_equal(parsed(text_string(&deep)), "NESTING_LIMIT_EXCEEDED");
}

static void schemas_print_in_every_form(void **state) {
    const char *ddl = "id BIGINT NOT NULL COMMENT 'it\\'s',`m m` MAP<STRING, ARRAY<INT>>";
    const Type *schema, *again;
    assert_int_equal(type_parse_ddl(&arena, bytes_of(ddl), NULL, &schema, &err), FS_OK);
    assert_int_equal(type_parse_json(&arena, bytes_of(type_to_json(&arena, schema)), &again, &err), FS_OK);
    assert_true(type_equal(schema, again));
    assert_string_equal(type_to_ddl(&arena, again), ddl);
    assert_string_equal(type_to_tree(&arena, schema, 0), "root\n"
                                                         " |-- id: long (nullable = false)\n"
                                                         " |-- m m: map (nullable = true)\n"
                                                         " |    |-- key: string\n"
                                                         " |    |-- value: array (valueContainsNull = true)\n"
                                                         " |    |    |-- element: integer (containsNull = true)\n");
    assert_null(strstr(type_to_tree(&arena, schema, 1), "key"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_sparks),
        cmocka_unit_test(shifts_are_runs_of_angles),
        cmocka_unit_test(types_parse_or_name_their_fault),
        cmocka_unit_test(schemas_print_in_every_form),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
