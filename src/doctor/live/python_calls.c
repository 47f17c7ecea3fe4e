/* The steps of compiled functions that Spark computes to the same bits. Left out are, among others, `round`, `title`,
 * parsing and printing of numbers, and most of `math`, where Java's rules or last digits differ from Python's. */
#include "doctor/live/python_code.h"

/* What `str.isspace` accepts, for a Java character class. */
#define SPACES "\\s\\x1c-\\x1f\\x85\\p{Z}"

static const struct {
    const char *name;
    uint32_t arg_count; /* 0: any */
    const char *pattern;
    bool may_raise;
} patterns[] = {
    {"make_valid_utf8", 1, NULL},
    {"py:within", 3, NULL},
    {"try_add", 2, " @1 + #2"},
    {"try_subtract", 2, " @1 - #2"},
    {"try_multiply", 2, " @1 * #2"},
    {"+", 2, " @1 + #2"},
    {"-", 2, " @1 - #2"},
    {"*", 2, " @1 * #2"},
    {"/", 2, " @1 / #2"},
    {"&", 2, "@1.bitwiseAND(#2)"},
    {"|", 2, "@1.bitwiseOR(#2)"},
    {"^", 2, "@1.bitwiseXOR(#2)"},
    {"abs", 1, "F.abs($1)"},
    {"rint", 1, "F.rint($1)"},
    {"isnan", 1, "F.isnan($1)"},
    {"bround", 2, "F.bround($1, !2)"},
    {"greatest", 0, "F.greatest($*)"},
    {"least", 0, "F.least($*)"},
    {"py:whole", 1, "@1.cast(\"bigint\")", true},

    {"concat", 0, "F.concat($*)"},
    {"contains", 2, "@1.contains(#2)"},
    {"startswith", 2, "@1.startswith(#2)"},
    {"endswith", 2, "@1.endswith(#2)"},
    {"length", 1, "F.length($1)"},
    {"replace", 3, "F.replace($*)"},
    {"repeat", 2, "F.repeat($*)"},
    {"reverse", 1, "F.reverse($1)"},
    {"translate", 3, "F.translate($1, !2, !3)"},
    {"rlike", 2, "@1.rlike(!2)"},
    {"regexp_extract", 3, "F.regexp_extract($1, !2, !3)"},
    {"regexp_extract_all", 3, "F.regexp_extract_all($1, $2, !3)"},
    {"regexp_replace", 3, "F.regexp_replace($1, !2, !3)"},
    {"md5", 1, "F.md5($1)"},
    {"sha1", 1, "F.sha1($1)"},
    {"sha2", 2, "F.sha2($1, !2)"},
    {"crc32", 1, "F.crc32($1)"},
    {"py:lower", 1, "F.lower($1)"},
    {"py:upper", 1, "F.upper($1)"},
    {"py:strip", 1, "F.regexp_replace($1, r\"\\A[" SPACES "]+|[" SPACES "]+\\z\", \"\")"},
    {"py:lstrip", 1, "F.regexp_replace($1, r\"\\A[" SPACES "]+\", \"\")"},
    {"py:rstrip", 1, "F.regexp_replace($1, r\"[" SPACES "]+\\z\", \"\")"},
    {"py:strip", 2, "F.btrim($1, $2)"},
    {"py:lstrip", 2, "F.ltrim($1, $2)"},
    {"py:rstrip", 2, "F.rtrim($1, $2)"},
    {"py:find", 2, " F.position($2, $1).cast(\"bigint\") - 1"},
    {"py:isascii", 1, " F.length($1) == F.octet_length($1)"},
    {"py:characters", 1, "F.regexp_extract_all($1, F.lit(\"(?s).\"), 0)"},
    {"py:rjust", 3, "F.concat(F.repeat($3, @2 - F.length($1)), $1)"},
    {"py:ljust", 3, "F.concat($1, F.repeat($3, @2 - F.length($1)))"},
    {"py:zfill", 2,
     "F.concat(F.regexp_extract($1, r\"\\A[+-]?\", 0), F.repeat(F.lit(\"0\"), @2 - F.length($1)), "
     "F.regexp_replace($1, r\"\\A[+-]\", \"\"))"},

    {"year", 1, "F.year($1)"},
    {"month", 1, "F.month($1)"},
    {"day", 1, "F.dayofmonth($1)"},
    {"hour", 1, "F.hour($1)"},
    {"minute", 1, "F.minute($1)"},
    {"second", 1, "F.second($1)"},
    {"weekday", 1, "F.weekday($1)"},
    {"weekofyear", 1, "F.weekofyear($1)"},
    {"dayofyear", 1, "F.dayofyear($1)"},
    {"last_day", 1, "F.last_day($1)"},
    {"date_trunc", 2, "F.date_trunc(!1, $2)"},
    {"date_format", 2, "F.date_format($1, !2)"},
    {"make_date", 3, "F.make_date($*)", true},
    {"unix_date", 1, "F.unix_date($1)"},
    {"date_from_unix_date", 1, "F.date_from_unix_date($1)"},
    {"unix_micros", 1, "F.unix_micros($1)"},
    {"timestamp_micros", 1, "F.timestamp_micros($1)"},
    {"from_utc_timestamp", 2, "F.from_utc_timestamp($1, !2)"},

    {"array", 0, "F.array($*)"},
    {"named_struct", 0, "F.named_struct($*)"},
    {"size", 1, "F.size($1)"},
    {"get", 2, "F.get($1, #2)"},
    {"array_join", 2, "F.array_join($1, !2)"},
    {"array_contains", 2, "F.array_contains($1, #2)"},
};

static const Code *kept(Arena *arena, Code code) { return arena_copy(arena, &code, sizeof(code)); }
static Code narrowed(Code code) { return code.narrow ? *code.narrow : code; }

static bool is_integer(Code code, int64_t *value) {
    if (!code.constant || !type_is_integral(code.constant->type)) return false;
    *value = (int64_t)vector_integer_at(code.constant, 0);
    return true;
}

Code code_of_cast(Arena *arena, Code value, const Type *from, const Type *to) {
    if (type_same(from, to) || from->kind == TYPE_NULL) return value;
    if (to->kind == TYPE_BOOLEAN && value.truth) return *value.truth;
    if (value.narrow) return code_of_cast(arena, *value.narrow, value.narrow->type, to);
    Code cast = CODE(arena, "@1.cast(!2)", value, code_of_text(arena, bytes_of(type_simple_name(arena, to))));
    value.type = from;
    cast.type = to;
    if (type_is_integral(from) && type_is_integral(to) && from->kind < to->kind) cast.narrow = kept(arena, value);
    if (from->kind == TYPE_BOOLEAN) cast.truth = kept(arena, value);
    return cast;
}

static Code comparison(Arena *arena, const char *symbol, Code left, Code right) {
    int64_t bound;
    bool is_less = strcmp(symbol, "<") == 0, is_equal = strcmp(symbol, "=") == 0;
    if (left.sought && is_less && is_integer(right, &bound) && bound == 0)
        return code_negation(arena, CODE(arena, "@1.isin(!2)", *left.sought, *left.among));
    if (right.sought && !is_less && !is_equal && is_integer(left, &bound) && bound == 0)
        return CODE(arena, "@1.isin(!2)", *right.sought, *right.among);
    static const char *const symbols[][2][2] = {/* as written, and mirrored; each true, and negated */
                                                {{"==", "!="}, {"==", "!="}},
                                                {{"<", ">="}, {">", "<="}},
                                                {{"<=", ">"}, {">=", "<"}}};
    const char *const *pair = symbols[is_equal ? 0 : is_less ? 1 : 2][left.is_value];
    Code first = narrowed(left.is_value ? right : left), second = narrowed(left.is_value ? left : right);
    Code test = CODE(arena, arena_printf(arena, " @1 %s #2", pair[0]), first, second);
    test.negated = kept(arena, CODE(arena, arena_printf(arena, " @1 %s #2", pair[1]), first, second));
    /* To Spark, NaN is the greatest number and equals itself. */
    bool needs_guard = right.may_be_nan && (!is_equal || left.may_be_nan);
    return needs_guard ? CODE(arena, " @1 & ~F.isnan($2)", test, right) : test;
}

/* An index that counts from the end if it is negative, as a position from 0. */
static Code slice_edge(Arena *arena, Code text, Code index) {
    int64_t value;
    if (!is_integer(index, &value))
        return CODE(arena, "F.when(@2 < 0, F.greatest(F.length($1) + #2, F.lit(0))).otherwise($2)", text, index);
    return value >= 0 ? index : CODE(arena, "F.greatest(F.length($1) + #2, F.lit(0))", text, index);
}

static Code slice(Arena *arena, const Code *args) {
    int64_t start, stop;
    bool has_start = is_integer(args[1], &start), has_stop = is_integer(args[2], &stop);
    bool runs_to_end = has_stop && stop == INT64_MAX;
    if (has_start && start < 0 && runs_to_end)
        return CODE(arena, "F.right($*)", args[0], code_of_integer(arena, -start));
    if (has_start && start >= 0 && has_stop && stop >= start && !runs_to_end)
        return CODE(arena, "F.substring($1, !2, !3)", args[0], code_of_integer(arena, start + 1),
                    code_of_integer(arena, stop - start));
    Code first = slice_edge(arena, args[0], args[1]);
    if (runs_to_end) return CODE(arena, "F.substr($1, @2 + 1)", args[0], first);
    return CODE(arena, "F.substr($1, @2 + 1, @3 - #2)", args[0], first, slice_edge(arena, args[0], args[2]));
}

/* A Java pattern for exactly the constant text, or NULL. */
static const char *quoted_pattern(Arena *arena, Code text) {
    if (!text.constant) return NULL;
    Bytes plain = vector_bytes_at(text.constant, 0);
    TextBuffer pattern = text_make(arena);
    for (size_t i = 0; i < plain.size; i++) {
        if (!plain.data[i]) return NULL;
        text_printf(&pattern, "%s%c", strchr("\\.[]{}()*+?^$|&-", plain.data[i]) ? "\\" : "", plain.data[i]);
    }
    return text_string(&pattern);
}

static bool is_one_character(Code text) { return text.constant && vector_bytes_at(text.constant, 0).size == 1; }

static Code split(Arena *arena, const Code *args, uint32_t count, bool from_right) {
    int64_t most;
    if (!is_integer(args[1], &most) || (count == 2 && most >= 0)) return (Code){0};
    if (count == 2) return CODE(arena, "F.regexp_extract_all($1, F.lit(r\"[^" SPACES "]+\"), 0)", args[0]);
    const char *separator = quoted_pattern(arena, args[2]);
    if (!separator || (from_right && (most != 1 || !is_one_character(args[2])))) return (Code){0};
    if (from_right) separator = arena_printf(arena, "%s(?=[^%s]*\\z)", separator, separator);
    return CODE(arena, "F.split($1, !2, !3)", args[0], code_of_text(arena, bytes_of(separator)),
                code_of_integer(arena, most < 0 ? -1 : most + 1));
}

static Code find_last(Arena *arena, const Code *args) {
    const char *sought = quoted_pattern(arena, args[1]);
    if (!sought || !is_one_character(args[1])) return (Code){0};
    Code up_to_last = code_of_text(arena, bytes_of(arena_printf(arena, "(?s)\\A.*%s", sought)));
    return CODE(arena, " F.length(F.regexp_extract($1, !2, 0)).cast(\"bigint\") - 1", args[0], up_to_last);
}

/* With a positive divisor, `pmod` is Python's remainder. */
static Code division(Arena *arena, const Code *args, bool gives_quotient) {
    int64_t divisor;
    if (!is_integer(args[1], &divisor) || divisor <= 0) return (Code){0};
    return code_format(arena, gives_quotient ? "F.call_function(\"div\", @1 - F.pmod($1, #2), $2)" : "F.pmod($1, #2)",
                       args, 2);
}

/* Only these are exact in both languages. */
static Code library_call(Arena *arena, const Code *args) {
    Bytes name = vector_bytes_at(args[0].constant, 0);
    if (bytes_equal(name, bytes_of("sqrt"))) return CODE(arena, "F.sqrt($1)", args[1]);
    if (bytes_equal(name, bytes_of("floor"))) return CODE(arena, "F.floor($1)", args[1]);
    return bytes_equal(name, bytes_of("ceil")) ? CODE(arena, "F.ceil($1)", args[1]) : (Code){0};
}

static Code lookup_step(Arena *arena, const Expr *call, const Code *args) {
    if (expr_calls(call, "py:pick"))
        return args[0].sought ? CODE(arena, "F.map_from_arrays($1, $2)[$3]", *args[0].among, args[1], *args[0].sought)
                              : CODE(arena, "F.get($2, @1.cast(\"int\"))", args[0], args[1]);
    Code position = CODE(arena, " F.array_position($2, $1) - 1", args[0], args[1]);
    if (!args[1].is_value) return position;
    position.sought = kept(arena, narrowed(args[0]));
    position.among = kept(arena, args[1]);
    return position;
}

static Code null_test(Arena *arena, Code value) {
    Code test = CODE(arena, "@1.isNull()", value);
    test.negated = kept(arena, CODE(arena, "@1.isNotNull()", value));
    return test;
}

Code code_of_call(Arena *arena, const Expr *call, const Code *args, bool *may_raise) {
    const char *name = call->function->def->name;
    uint32_t count = call->args.count;
    if (expr_is_equality(call)) return comparison(arena, "=", args[0], args[1]);
    if (expr_calls(call, "<") || expr_calls(call, "<=")) return comparison(arena, name, args[0], args[1]);
    for (uint32_t i = 0; i < count; i++)
        if (args[i].may_be_nan) return (Code){0};
    if (expr_calls(call, "py:ordered"))
        return (Code){args[0].text, args[0].is_value, args[0].is_operation, .may_be_nan = true};
    if (expr_calls(call, "isnull")) return null_test(arena, args[0]);
    if (expr_calls(call, "not")) return code_negation(arena, args[0]);
    if (expr_calls(call, "|") && args[0].truth && args[1].truth) {
        Code either = CODE(arena, " @1 | @2", *args[0].truth, *args[1].truth);
        return code_of_cast(arena, either, &type_boolean, call->type);
    }
    if (expr_calls(call, "py:position") || expr_calls(call, "py:pick")) return lookup_step(arena, call, args);
    if (expr_calls(call, "py:slice")) return slice(arena, args);
    if (expr_calls(call, "py:rfind")) return find_last(arena, args);
    if (expr_calls(call, "py:split") || expr_calls(call, "py:rsplit"))
        return split(arena, args, count, expr_calls(call, "py:rsplit"));
    if (expr_calls(call, "py:floor_divide") || expr_calls(call, "py:modulo"))
        return division(arena, args, expr_calls(call, "py:floor_divide"));
    *may_raise = true;
    if (expr_calls(call, "py:math")) return library_call(arena, args);
    for (size_t i = 0; i < FS_COUNT_OF(patterns); i++) {
        if (strcmp(name, patterns[i].name) != 0 || (patterns[i].arg_count && patterns[i].arg_count != count)) continue;
        *may_raise = patterns[i].may_raise;
        return patterns[i].pattern ? code_format(arena, patterns[i].pattern, args, count) : args[0];
    }
    return (Code){0};
}
