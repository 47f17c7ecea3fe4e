#include "text/characters.h"
#include "text/date_pattern_steps.h"

/* Room for what any step but a literal prints. */
enum { STEP_MAX_BYTES = 64 };

const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};
const char *const weekday_names[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

Bytes date_field_name(DateField field, int64_t value, bool in_full) {
    static const char *const eras[][2] = {{"BC", "Before Christ"}, {"AD", "Anno Domini"}};
    static const char *const quarters[][2] = {
        {"Q1", "1st quarter"}, {"Q2", "2nd quarter"}, {"Q3", "3rd quarter"}, {"Q4", "4th quarter"}};
    switch (field) {
    case FIELD_ERA: return bytes_of(value < 2 ? eras[value][in_full] : "");
    case FIELD_HALF_DAY: return bytes_of(value == 0 ? "AM" : value == 1 ? "PM" : "");
    case FIELD_QUARTER: return bytes_of(quarters[value - 1][in_full]);
    default: break;
    }
    if (field == FIELD_MONTH && (value < 1 || value > MONTHS_PER_YEAR)) return bytes_of("");
    const char *name = field == FIELD_MONTH ? month_names[value - 1] : weekday_names[value];
    return (Bytes){name, in_full ? strlen(name) : 3};
}

/* Steps through a pattern's runs of one character, telling the quoted from the bare. */
typedef struct PatternRun {
    size_t start, size;
    bool quoted;
} PatternRun;

static bool next_run(Bytes text, PatternRun *run) {
    for (run->start += run->size; run->start < text.size && text.data[run->start] == '\''; run->start++)
        run->quoted = !run->quoted;
    run->size = 0;
    while (run->start + run->size < text.size && text.data[run->start + run->size] == text.data[run->start])
        run->size++;
    return run->size > 0;
}

/* The longest run of any of the letters, outside quotes. */
static size_t longest_run(Bytes text, const char *letters) {
    size_t longest = 0;
    for (PatternRun run = {0}; next_run(text, &run);)
        if (!run.quoted && ascii_is_one_of(text.data[run.start], letters)) longest = FS_MAX(longest, run.size);
    return longest;
}

/* Whether Java's older SimpleDateFormat takes the pattern, in which case Spark blames its own upgrade. */
static bool was_once_valid(Bytes text) {
    PatternRun run = {0};
    while (next_run(text, &run)) {
        char letter = text.data[run.start];
        if (run.quoted || !ascii_is_letter(letter)) continue;
        if (!ascii_is_one_of(letter, "GyMdkHmsSEDFwWahKzZYuXL") || (letter == 'X' && run.size > 3)) return false;
    }
    return !run.quoted;
}

/* The condition for a pattern that Java might take and Spark does not, or NULL. */
static const char *spark_objection(Bytes text, DatePatternUse use) {
    if (longest_run(text, "YWwuec")) return "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN";
    if (longest_run(text, use == PATTERN_FOR_PARSING ? "ABnNpEFqQ" : "ABnNp"))
        return "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER";
    if (longest_run(text, "GMLEQq") > 4 || longest_run(text, "y") > 6) return "INVALID_DATETIME_PATTERN.LENGTH";
    return NULL;
}

static bool number_step(DateStep *step, DateField field, uint32_t most_letters) {
    step->kind = STEP_NUMBER;
    step->field = field;
    step->min_digits = step->letters;
    step->max_digits = step->letters == 1 ? NUMBER_MAX_DIGITS : most_letters;
    step->sign = step->letters == 1 || most_letters == NUMBER_MAX_DIGITS ? SIGN_IF_NEGATIVE : SIGN_NEVER;
    return step->letters <= most_letters;
}

static bool plain_step(DateStep *step, StepKind kind, DateField field, uint32_t most_letters) {
    step->kind = kind;
    step->field = field;
    return step->letters <= most_letters;
}

static bool year_step(DateStep *step, DateField field) {
    number_step(step, field, step->letters == 2 ? 2 : NUMBER_MAX_DIGITS);
    if (step->letters == 2) step->kind = STEP_TWO_DIGIT_YEAR;
    if (step->letters >= 4) step->sign = SIGN_IF_NEGATIVE_OR_WIDE;
    return true;
}

static bool offset_step(DateStep *step, char letter) {
    if (letter == 'O' || (letter == 'Z' && step->letters == 4))
        return plain_step(step, STEP_GMT_OFFSET, FIELD_OFFSET, 4) && (step->letters == 1 || step->letters == 4);
    if (letter == 'Z' && step->letters < 4) {
        letter = 'x';
        step->letters = 2;
    }
    step->text = bytes_of(letter != 'x' ? "Z" : step->letters == 1 ? "+00" : step->letters % 2 ? "+00:00" : "+0000");
    return plain_step(step, STEP_OFFSET, FIELD_OFFSET, 5);
}

static bool letter_step(DateStep *step, char letter, bool has_era, DatePatternUse use) {
    switch (letter) {
    case 'G': return plain_step(step, STEP_NAME, FIELD_ERA, 4);
    case 'y': return year_step(step, has_era ? FIELD_YEAR_OF_ERA : FIELD_YEAR);
    case 'Q':
    case 'q': return number_step(step, FIELD_QUARTER, 2) || plain_step(step, STEP_NAME, FIELD_QUARTER, 4);
    case 'M':
    case 'L': return number_step(step, FIELD_MONTH, 2) || plain_step(step, STEP_NAME, FIELD_MONTH, 4);
    case 'd': return number_step(step, FIELD_DAY, 2);
    case 'D': return number_step(step, FIELD_DAY_OF_YEAR, 3);
    case 'E': return plain_step(step, STEP_NAME, FIELD_WEEKDAY, 4);
    case 'F': return number_step(step, FIELD_ALIGNED_WEEKDAY, 1);
    case 'g': return number_step(step, FIELD_MODIFIED_JULIAN_DAY, NUMBER_MAX_DIGITS);
    case 'a': return plain_step(step, STEP_NAME, FIELD_HALF_DAY, 1);
    case 'H': return number_step(step, FIELD_HOUR, 2);
    case 'k': return number_step(step, FIELD_HOUR_FROM_ONE, 2);
    case 'K': return number_step(step, FIELD_HOUR_OF_HALF_DAY, 2);
    case 'h': return number_step(step, FIELD_HOUR_OF_HALF_DAY_FROM_ONE, 2);
    case 'm': return number_step(step, FIELD_MINUTE, 2);
    case 's': return number_step(step, FIELD_SECOND, 2);
    case 'S':
        step->min_digits = use == PATTERN_FOR_PARSING ? 1 : step->letters;
        step->max_digits = step->letters;
        return plain_step(step, STEP_FRACTION, FIELD_NANOSECOND, NANOSECOND_DIGITS);
    case 'V': return plain_step(step, STEP_ZONE_ID, FIELD_OFFSET, 2) && step->letters == 2;
    case 'z': return plain_step(step, STEP_ZONE_NAME, FIELD_OFFSET, 4);
    default: return ascii_is_one_of(letter, "OXxZ") && offset_step(step, letter);
    }
}

/* Takes 'quoted text', in which a doubled quote stands for one. */
static bool quoted_step(Arena *arena, Bytes text, size_t *at, DateStep *step) {
    TextBuffer literal = text_make(arena);
    for ((*at)++; *at < text.size; (*at)++) {
        if (text.data[*at] == '\'' && (++*at == text.size || text.data[*at] != '\'')) {
            step->text = literal.size ? text_bytes(&literal) : bytes_of("'");
            return true;
        }
        text_putc(&literal, text.data[*at]);
    }
    return false;
}

/* In "yyyyMMdd" the year, whose width varies, must leave four digits over. */
static void reserve_adjacent_digits(DateStep *steps, uint32_t count) {
    DateStep *leader = NULL;
    for (DateStep *step = steps; step < steps + count; step++) {
        bool is_fixed = step->min_digits == step->max_digits;
        if (step->kind == STEP_OPTIONAL) {
            reserve_adjacent_digits(step + 1, step->inner_steps);
            step += step->inner_steps;
            leader = NULL;
        } else if (step->kind != STEP_NUMBER && step->kind != STEP_TWO_DIGIT_YEAR &&
                   !(step->kind == STEP_FRACTION && is_fixed)) {
            leader = NULL;
        } else if (leader && is_fixed) {
            leader->digits_after += step->max_digits;
        } else {
            if (leader) leader->digits_after = 0;
            leader = step;
        }
    }
}

static bool compile_steps(Arena *arena, Bytes text, DatePatternUse use, DatePattern *pattern) {
    bool has_era = longest_run(text, "G") > 0;
    uint32_t open[MAX_OPTIONAL_DEPTH], depth = 0;
    for (size_t at = 0; at < text.size;) {
        char character = text.data[at];
        DateStep step = {STEP_LITERAL};
        if (ascii_is_letter(character)) {
            for (; at < text.size && text.data[at] == character; at++) step.letters++;
            if (!letter_step(&step, character, has_era, use)) return false;
        } else if (character == '\'') {
            if (!quoted_step(arena, text, &at, &step)) return false;
        } else if (ascii_is_one_of(character, "{}#") || (character == ']' && depth == 0) ||
                   (character == '[' && depth == MAX_OPTIONAL_DEPTH)) {
            return false;
        } else if (character == ']') {
            depth--;
            at++;
            continue;
        } else {
            step.kind = character == '[' ? STEP_OPTIONAL : STEP_LITERAL;
            step.text = (Bytes){text.data + at++, 1};
        }
        for (uint32_t i = 0; i < depth; i++) pattern->steps.items[open[i]].inner_steps++;
        if (step.kind == STEP_OPTIONAL) open[depth++] = pattern->steps.count;
        pattern->max_bytes += step.kind == STEP_LITERAL ? step.text.size : STEP_MAX_BYTES;
        list_push(arena, &pattern->steps, step);
    }
    if (pattern->steps.count > 0) reserve_adjacent_digits(pattern->steps.items, pattern->steps.count);
    return true;
}

FsStatus date_pattern_compile(Arena *arena, Bytes text, DatePatternUse use, const DatePattern **out, FsError *err) {
    text.data = arena_string(arena, text);
    const char *objection = spark_objection(text, use);
    DatePattern *pattern = arena_new(arena, DatePattern);
    *out = pattern;
    if (!objection && compile_steps(arena, text, use, pattern)) return FS_OK;
    if (!objection && longest_run(text, "v")) return fs_unsupported(err, "The letter 'v' in a date pattern");
    if (was_once_valid(text)) {
        error_set(err, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
                  "The date pattern '%s' has not been valid since Spark 3.0.", text.data);
        err->exception = EXCEPTION_UPGRADE;
    } else {
        error_set(err, objection ? objection : "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
                  "The date pattern '%s' is not valid.", text.data);
        err->exception = objection ? EXCEPTION_ILLEGAL_ARGUMENT : EXCEPTION_RUNTIME;
    }
    return FS_FAILED;
}
