/* Interval literals. */
#include "data/calendar.h"
#include "sql/parser.h"
#include "text/datetime_text.h"
#include "text/number_text.h"

/* The first six are in the order of IntervalUnit. */
static const char *const unit_words[] = {
    "YEAR YEARS",     "MONTH MONTHS",   "DAY DAYS",   "HOUR HOURS",
    "MINUTE MINUTES", "SECOND SECONDS", "WEEK WEEKS", "MILLISECOND MILLISECONDS MICROSECOND MICROSECONDS"};
enum { WEEK_WORDS = UNIT_SECOND + 1, NO_UNIT = -1 };

/* The field that holds amounts of this unit. */
static int unit_of(const Token *token) {
    for (int i = 0; i < (int)FS_COUNT_OF(unit_words); i++)
        if (is_one_of(token, unit_words[i])) return i == WEEK_WORDS ? UNIT_DAY : FS_MIN(i, UNIT_SECOND);
    return NO_UNIT;
}

static const Expr *interval_literal(Parser *parser, const Type *type, int64_t value) {
    return expr_literal(parser->arena, vector_of_integer(parser->arena, type, value));
}

/* "1 day 2 hours". The type spans the units that it names. */
static const Expr *from_amounts(Parser *parser, const Token *start, Bytes text, const char *condition) {
    int first = UNIT_SECOND, last = UNIT_YEAR;
    for (const char *word = text.data; *(word += strspn(word, " \t\n\r")); word += strcspn(word, " \t\n\r")) {
        int unit = unit_of(&(Token){.kind = TOKEN_WORD, .source = {word, strcspn(word, " \t\n\r")}});
        if (unit != NO_UNIT) first = FS_MIN(first, unit);
        last = FS_MAX(last, unit);
    }
    CalendarInterval parts;
    int64_t micros;
    if (!calendar_interval_parse(text, &parts))
        parser_fail(parser, start, condition, "The interval '%s' is invalid.", text.data);
    else if (first <= UNIT_MONTH && last > UNIT_MONTH)
        parser_fail(parser, start, "_LEGACY_ERROR_TEMP_0029", "Cannot mix year-month and day-time fields: %s.",
                    text.data);
    else if (!calendar_micros(parts.days, parts.micros, &micros))
        parser_fail(parser, start, "ARITHMETIC_OVERFLOW", "The interval '%s' is too long.", text.data);
    else
        return interval_literal(parser, type_interval(parser->arena, first, last),
                                last <= UNIT_MONTH ? parts.months : micros);
    return interval_literal(parser, &type_day_time, 0);
}

/* '1-2' YEAR TO MONTH */
static const Expr *parse_unit_range(Parser *parser, bool is_negative, const Token *amount) {
    int first = unit_of(advance(parser));
    expect(parser, "TO");
    int last = unit_of(peek(parser, 0));
    if (last == NO_UNIT) parser_fail_syntax(parser, "a unit of time");
    advance(parser);
    const char *text = arena_string(parser->arena, amount->value);
    if (amount->kind != TOKEN_STRING)
        parser_fail(parser, amount, "_LEGACY_ERROR_TEMP_0027", "The value of an interval with TO must be a string.");
    if (first >= last || (first <= UNIT_MONTH) != (last <= UNIT_MONTH))
        parser_fail(parser, amount, "INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION",
                    "No interval has that range of units.");
    if (parser->failed) return interval_literal(parser, &type_day_time, 0);
    const Type *type = type_interval(parser->arena, first, last);
    int64_t value = 0;
    IntervalParse outcome = interval_scan(bytes_of(text), type, &value);
    if (outcome != INTERVAL_OK)
        parser_fail(parser, amount,
                    outcome == INTERVAL_OUT_OF_RANGE ? "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING"
                    : first == UNIT_YEAR             ? "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
                                                     : "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING_WITH_NOTICE",
                    "'%s' is not an %s.", text, type_sql_name(parser->arena, type));
    return interval_literal(parser, type, is_negative ? (int64_t) - (uint64_t)value : value);
}

static bool sees_amount(const Parser *parser, uint32_t ahead) {
    ahead += is_one_of(peek(parser, ahead), "+ -");
    TokenKind kind = peek(parser, ahead)->kind;
    return (kind == TOKEN_STRING || kind == TOKEN_INTEGER || kind == TOKEN_DECIMAL) &&
           unit_of(peek(parser, ahead + 1)) != NO_UNIT;
}

const Expr *parse_interval(Parser *parser) {
    if (!sees_amount(parser, 1) && peek(parser, 1)->kind != TOKEN_STRING) return NULL;
    const Token *start = advance(parser);
    if (!sees_amount(parser, 0)) return from_amounts(parser, start, parse_string(parser), "INVALID_TYPED_LITERAL");
    TextBuffer text = text_make(parser->arena);
    const char *condition = "INVALID_INTERVAL_FORMAT.INVALID_VALUE";
    while (sees_amount(parser, 0)) {
        bool is_negative = takes_one_of(parser, "+ -") == 1;
        const Token *amount = advance(parser);
        if (token_is(peek(parser, 1), "TO") && text.size == 0) return parse_unit_range(parser, is_negative, amount);
        Bytes digits = text_trim(amount->value), unit = advance(parser)->source;
        if (digits.size > 0 && (*digits.data == '-' || *digits.data == '+')) {
            is_negative ^= *digits.data == '-';
            digits = (Bytes){digits.data + 1, digits.size - 1};
        }
        if (memchr(digits.data, '.', digits.size)) condition = "INVALID_INTERVAL_FORMAT.INVALID_FRACTION";
        text_printf(&text, " %s%.*s %.*s", is_negative ? "-" : "", (int)digits.size, digits.data, (int)unit.size,
                    unit.data);
    }
    return from_amounts(parser, start, bytes_of(text_string(&text)), condition);
}
