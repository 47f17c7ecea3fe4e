/* Translates character classes. What one pair of PCRE2's brackets cannot say becomes alternatives and look-ahead. */
#include "text/characters.h"
#include "text/regex_syntax.h"

typedef struct CharacterSet {
    TextBuffer members; /* for between brackets */
    TextBuffer others;  /* further matchers, each after a "|" */
} CharacterSet;

static CharacterSet set_make(Arena *arena) { return (CharacterSet){text_make(arena), text_make(arena)}; }
static bool set_is_empty(const CharacterSet *set) { return set->members.size + set->others.size == 0; }

static void write_set(TextBuffer *out, CharacterSet *set, bool negated) {
    const char *members = text_string(&set->members), *others = text_string(&set->others);
    if (!others[0]) {
        text_printf(out, "[%s%s]", negated ? "^" : "", members);
        return;
    }
    text_puts(out, negated ? "(?:(?!" : "(?>");
    if (members[0]) text_printf(out, "[%s]", members);
    text_printf(out, "%s%s", others + !members[0], negated ? ")\\p{Any})" : ")");
}

static void add_range(const RegexReader *reader, TextBuffer *members, int32_t first, int32_t last) {
    text_printf(members, "\\x{%x}", (unsigned)first);
    if (last > first) text_printf(members, "-\\x{%x}", (unsigned)last);
    for (int32_t a = 'A'; a <= 'a' && reader->flags & REGEX_IGNORE_CASE; a += 'a' - 'A') {
        int32_t low = FS_MAX(first, a), high = FS_MIN(last, a + 'Z' - 'A');
        if (low <= high) text_printf(members, "%c-%c", low ^ 0x20, high ^ 0x20);
    }
}

void regex_write_character(const RegexReader *reader, int32_t character) {
    bool has_two_cases = reader->flags & REGEX_IGNORE_CASE && character < 0x80 && ascii_is_letter((char)character);
    if (has_two_cases) text_putc(&reader->out->pcre, '[');
    add_range(reader, &reader->out->pcre, character, character);
    if (has_two_cases) text_putc(&reader->out->pcre, ']');
}

bool regex_is_class_escape(int32_t letter) { return letter > 0 && letter < 0x80 && strchr("dDsSwWhHvVpP", letter); }

static void add_members(CharacterSet *set, const char *members, bool negated) {
    bool is_one_escape = members[0] == '\\' && (members[1] == 'p' ? !strchr(members, '}')[1] : !members[2]);
    if (!negated)
        text_puts(&set->members, members);
    else if (is_one_escape)
        text_printf(&set->members, "\\%c%s", ascii_upper(members[1]), members + 2);
    else
        text_printf(&set->others, "|[^%s]", members);
}

static FsStatus add_class_escape(RegexReader *reader, CharacterSet *set) {
    char written = (char)*reader->next++, letter = (char)(written | 0x20);
    const char *members = (char[]){'\\', letter, 0};
    if (letter == 'p') {
        bool has_braces = regex_accept(reader, '{');
        const char *name = has_braces ? regex_take_until(reader, '}') : (char[]){(char)regex_take(reader), 0};
        members = name ? regex_property_members(reader->arena, name, reader->flags) : NULL;
        if (!members) return regex_fail(reader, "it names an unknown character property");
    } else if (reader->flags & REGEX_UNICODE_CLASSES && strchr("dsw", letter)) {
        members = regex_property_members(reader->arena,
                                         letter == 'd'   ? "Digit"
                                         : letter == 's' ? "Space"
                                                         : "IsWord",
                                         reader->flags);
    }
    add_members(set, members, written != letter);
    return FS_OK;
}

FsStatus regex_translate_class_escape(RegexReader *reader, TextBuffer *out) {
    CharacterSet set = set_make(reader->arena);
    FS_TRY(add_class_escape(reader, &set));
    write_set(out, &set, false);
    return FS_OK;
}

static FsStatus read_member(RegexReader *reader, int32_t *out) {
    *out = regex_take(reader);
    if (*out == '\\') return regex_read_escaped_character(reader, out);
    if (*out == REGEX_END) return regex_fail(reader, "a character class is not closed");
    *out &= ~REGEX_QUOTED;
    return FS_OK;
}

static FsStatus add_item(RegexReader *reader, CharacterSet *set) {
    if (regex_accept(reader, '[')) {
        text_putc(&set->others, '|');
        return regex_translate_class(reader, &set->others);
    }
    if (regex_peek(reader) == '\\' && regex_is_class_escape(reader->next[1])) {
        reader->next++;
        return add_class_escape(reader, set);
    }
    int32_t first, last;
    FS_TRY(read_member(reader, &first));
    last = first;
    if (regex_peek(reader) == '-' && reader->next[1] != ']' && reader->next[1] != '[') {
        reader->next++;
        FS_TRY(read_member(reader, &last));
        if (last < first) return regex_fail(reader, "a range of characters runs backwards");
    }
    add_range(reader, &set->members, first, last);
    return FS_OK;
}

FsStatus regex_translate_class(RegexReader *reader, TextBuffer *out) {
    FS_TRY(regex_enter(reader));
    bool negated = *reader->next == '^';
    reader->next += negated;
    TextBuffer conditions = text_make(reader->arena); /* what came before each && */
    CharacterSet set = set_make(reader->arena);
    for (bool is_first = true; is_first || !regex_accept(reader, ']'); is_first = false) {
        if (regex_peek(reader) != '&' || reader->next[1] != '&') {
            FS_TRY(add_item(reader, &set));
            continue;
        }
        reader->next += 2;
        if (set_is_empty(&set)) continue;
        text_puts(&conditions, "(?=");
        write_set(&conditions, &set, false);
        text_putc(&conditions, ')');
        set = set_make(reader->arena);
    }
    if (set_is_empty(&set) && conditions.size == 0) return regex_fail(reader, "a character class is empty");
    if (conditions.size > 0) {
        if (set_is_empty(&set)) text_puts(&set.members, "\\p{Any}");
        write_set(&conditions, &set, false);
        set = set_make(reader->arena);
        text_printf(&set.others, "|%s", text_string(&conditions));
    }
    write_set(out, &set, negated);
    reader->depth--;
    return arena_check(reader->arena, reader->err);
}
