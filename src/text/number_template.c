#include "text/number_template.h"

#include "text/characters.h"
#include "text/scanner.h"

/* A run of digits that starts with 0 needs them all; it is kept as zeros, and any other run as nines. */
static void take_digit_groups(Scanner *scanner, TextBuffer *digits) {
    for (char run = 0, symbol; ascii_is_one_of(symbol = scanner_peek(scanner), "09,Gg"); scanner->at++) {
        run = (char)(!ascii_is_digit(symbol) ? 0 : run ? run : symbol);
        text_putc(digits, (char)(run ? run : ','));
    }
}

static bool is_in_order(const char *parts) {
    for (const char *allowed = "<-S$w.f$S->"; *allowed; allowed++) parts += *parts == *allowed;
    return !*parts;
}

static bool follows(const char *parts, char later, const char *earlier) {
    return strchr(parts, later) && strcspn(parts, earlier) < (size_t)(strchr(parts, later) - parts);
}

static const char *find_fault(const NumberTemplate *template, const char *whole, const char *fraction) {
    const char *parts = template->parts;
    if (!parts[0]) return "INVALID_FORMAT.EMPTY";
    for (const char *single = ".S-$>"; *single; single++)
        if (strchr(parts, *single) != strrchr(parts, *single)) return "INVALID_FORMAT.WRONG_NUM_TOKEN";
    if (!strpbrk(parts, "wf")) return "INVALID_FORMAT.WRONG_NUM_DIGIT";
    if (follows(parts, '$', "wf")) return "INVALID_FORMAT.CUR_MUST_BEFORE_DIGIT";
    if (follows(parts, '$', ".")) return "INVALID_FORMAT.CUR_MUST_BEFORE_DEC";
    if (whole[0] && (whole[0] == ',' || whole[strlen(whole) - 1] == ',' || strstr(whole, ",,")))
        return "INVALID_FORMAT.CONT_THOUSANDS_SEPS";
    if (strchr(fraction, ',')) return "INVALID_FORMAT.THOUSANDS_SEPS_MUST_BEFORE_DEC";
    return is_in_order(parts) ? NULL : "INVALID_FORMAT.UNEXPECTED_TOKEN";
}

FsStatus number_template_compile(Arena *arena, Bytes text, NumberTemplate *out, FsError *err) {
    TextBuffer parts = text_make(arena), whole = text_make(arena), fraction = text_make(arena);
    bool past_point = false, has_brackets = false;
    for (Scanner scanner = scanner_of(text); !scanner_done(&scanner);) {
        char part = ascii_upper(scanner_peek(&scanner));
        if (ascii_is_one_of(part, "09,G")) {
            take_digit_groups(&scanner, past_point ? &fraction : &whole);
            part = past_point ? 'f' : 'w';
        } else if (scanner_accept_word(&scanner, part == 'M' ? "MI" : "PR")) {
            part = part == 'M' ? '-' : '>';
        } else {
            part = (char)(part == 'D' ? '.' : ascii_is_one_of(part, ".S$") ? part : '?');
            scanner.at++;
        }
        past_point |= part == '.';
        has_brackets |= part == '>';
        text_putc(&parts, part);
    }
    *out = (NumberTemplate){arena_printf(arena, "%s%s", has_brackets ? "<" : "", text_string(&parts)),
                            bytes_of(text_string(&whole)), (int)fraction.size, (int)fraction.size};
    for (size_t i = 0; i < whole.size; i++) out->precision += whole.data[i] != ',';
    const char *fault = find_fault(out, whole.data, text_string(&fraction));
    if (!fault) return FS_OK;
    error_set(
        err, fault,
        "The number format '%s' is invalid. Its parts are, in order: MI or S, $, digits (0, 9) in groups (G or ','), "
        "a point (D or '.'), digits, and PR, MI or S.",
        arena_string(arena, text));
    err->exception = EXCEPTION_ANALYSIS;
    return FS_FAILED;
}

static bool is_space(char character) { return character == ' ' || (character >= '\t' && character <= '\r'); }

/* Compares groups from the right, where both texts hold digits and commas. */
static bool groups_fit(Bytes given, Bytes wanted) {
    for (size_t at = given.size, end = wanted.size;; at -= at > 0, end--) {
        size_t count = 0, room = 0;
        for (; at > 0 && given.data[at - 1] != ','; at--) count += ascii_is_digit(given.data[at - 1]);
        for (; end > 0 && wanted.data[end - 1] != ','; end--) room++;
        if (count > room || (wanted.data[end] == '0' && count < room)) return false;
        if (end == 0) return at == 0;
    }
}

typedef struct ParsedNumber {
    Int128 whole, fraction;
    int whole_digits, fraction_digits;
    bool past_point;
} ParsedNumber;

static bool parse_digits(Scanner *scanner, const NumberTemplate *template, bool is_whole, ParsedNumber *number) {
    const char *start = scanner->at;
    int count = 0, *digits = number->past_point ? &number->fraction_digits : &number->whole_digits;
    Int128 *value = number->past_point ? &number->fraction : &number->whole;
    for (char next; ascii_is_digit(next = scanner_peek(scanner)) || is_space(next) || (is_whole && next == ',');
         scanner->at++) {
        if (!ascii_is_digit(next)) continue;
        if (++*digits > (number->past_point ? template->scale : template->precision - template->scale)) return false;
        *value = *value * 10 + (next - '0');
        count++;
    }
    return is_whole ? groups_fit((Bytes){start, (size_t)(scanner->at - start)}, template->whole)
                    : count <= template->scale;
}

bool number_template_parse(const NumberTemplate *template, Bytes text, Int128 *out) {
    Scanner scanner = scanner_of(text);
    ParsedNumber number = {0};
    bool negative = false, opened = false;
    for (const char *part = template->parts; *part; part++) {
        switch (*part) {
        case '<': opened = scanner_accept(&scanner, '<'); break;
        case '.': number.past_point = scanner_accept(&scanner, '.'); break;
        case 'S': negative ^= scanner_minus(&scanner); break;
        case '-': negative ^= scanner_accept(&scanner, '-'); break;
        case '$':
            if (!scanner_accept(&scanner, '$')) return false;
            break;
        case '>':
            if (scanner_accept(&scanner, '>') != opened) return false;
            negative ^= opened;
            break;
        default:
            if (!parse_digits(&scanner, template, *part == 'w', &number)) return false;
        }
    }
    *out = number.whole * powers_of_ten[template->scale] +
           number.fraction * powers_of_ten[template->scale - number.fraction_digits];
    if (negative) *out = -*out;
    return scanner_done(&scanner) && number.whole_digits + number.fraction_digits > 0;
}

/* Puts a character before the run of `passed` characters that the text ends with, so signs stay beside the digits. */
static void put_before(TextBuffer *out, char character, const char *passed) {
    size_t at = out->size;
    text_putc(out, character);
    for (; at > 0 && ascii_is_one_of(out->data[at - 1], passed); at--) out->data[at] = out->data[at - 1];
    out->data[at] = character;
}

static void blank_lone_point(TextBuffer *out) {
    char *point = strchr(text_string(out), '.');
    if (point && (point[1] == '\0' || point[1] == ' ')) *point = ' ';
}

typedef struct Digits {
    char text[NUMBER_TEXT_BYTES];
    int count, point;
    bool overflows;
} Digits;

/* Place 1 is the last before the point, and place 0 the first after it. */
static char digit_at(const Digits *digits, int place) {
    int index = digits->point - place;
    return (char)(digits->overflows ? '#' : index >= 0 && index < digits->count ? digits->text[index] : '0');
}

static void print_whole(TextBuffer *out, const NumberTemplate *template, const Digits *digits) {
    int place = template->precision - template->scale;
    for (size_t i = 0; i < template->whole.size; i++) {
        char symbol = template->whole.data[i];
        bool is_blank = symbol == ',' ? !ascii_is_digit(out->data[out->size - 1])
                                      : symbol == '9' && place > digits->point && !digits->overflows;
        if (is_blank)
            put_before(out, ' ', "+-<");
        else
            text_putc(out, (char)(symbol == ',' ? ',' : digit_at(digits, place)));
        place -= symbol != ',';
    }
}

void number_template_print(TextBuffer *out, const NumberTemplate *template, Decimal value) {
    bool negative = value.unscaled < 0;
    Digits digits = {0};
    if (value.unscaled != 0) {
        digits.count = (int)decimal_print(digits.text, (Decimal){(Int128)int128_magnitude(value.unscaled), 0});
        digits.point = digits.count - value.scale;
        while (digits.text[digits.count - 1] == '0') digits.count--;
    }
    digits.overflows =
        digits.point > template->precision - template->scale || digits.count - digits.point > template->scale;
    for (const char *part = template->parts; *part; part++) {
        if (ascii_is_one_of(*part, negative ? "S->" : "S>")) blank_lone_point(out);
        if (*part == '.' && out->size > 0 && out->data[out->size - 1] == ' ') out->data[out->size - 1] = '0';
        switch (*part) {
        case 'w': print_whole(out, template, &digits); break;
        case 'f':
            for (int place = 0; place > -template->scale; place--) text_putc(out, digit_at(&digits, place));
            break;
        case 'S': put_before(out, negative ? '-' : '+', " "); break;
        case '-': put_before(out, negative ? '-' : ' ', " "); break;
        case '<': text_puts(out, negative ? "<" : ""); break;
        case '>':
            put_before(out, negative ? '>' : ' ', " ");
            text_puts(out, negative ? "" : " ");
            break;
        default: text_putc(out, *part);
        }
    }
    blank_lone_point(out);
}
