/* Translates a Java pattern's groups, quantifiers and anchors. */
#include "base/utf8.h"
#include "text/characters.h"
#include "text/number_text.h"
#include "text/regex_syntax.h"

/* Java ends a line at these too, and never between a carriage return and a line feed. */
#define OTHER_LINE_ENDS "\\x{85}\\x{2028}\\x{2029}"
#define LINE_END "(?<!\\r)\\n|[\\r" OTHER_LINE_ENDS "]"
/* Java 17's word boundaries know all letters, even where \w does not. */
#define WORD "[\\p{L}\\p{Nd}\\p{Mn}_]"

static void emit(const RegexReader *reader, const char *text) {
    text_puts(&reader->out->pcre, text);
    reader->out->is_literal = false;
}

static void emit_text_end(const RegexReader *reader) {
    emit(reader, reader->flags & REGEX_UNIX_LINES ? "(?:(?=\\n?\\z))" : "(?:\\z|(?=(?:\\r\\n|" LINE_END ")\\z))");
}

static void emit_dollar(const RegexReader *reader) {
    if (reader->flags & REGEX_MULTILINE)
        emit(reader, reader->flags & REGEX_UNIX_LINES ? "(?:\\z|(?=\\n))" : "(?:\\z|(?=" LINE_END "))");
    else
        emit_text_end(reader);
}

static void emit_caret(const RegexReader *reader) {
    emit(reader, !(reader->flags & REGEX_MULTILINE) ? "(?:\\A)"
                 : reader->flags & REGEX_UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))"
                                                    : "(?:(?:(?<![^\\n" OTHER_LINE_ENDS "])|(?<=\\r)(?!\\n))(?!\\z))");
}

static void emit_dot(const RegexReader *reader) {
    emit(reader, reader->flags & REGEX_DOT_ALL      ? "\\p{Any}"
                 : reader->flags & REGEX_UNIX_LINES ? "[^\\n]"
                                                    : "[^\\n\\r" OTHER_LINE_ENDS "]");
}

static void emit_literal(const RegexReader *reader, int32_t character) {
    regex_write_character(reader, character);
    if (character >= 0xD800 && character <= 0xDFFF) reader->out->is_literal = false;
    code_point_append(&reader->out->literal, character);
}

static void emit_reference(RegexReader *reader, uint32_t group) {
    reader->highest_reference = FS_MAX(reader->highest_reference, group);
    emit(reader, arena_printf(reader->arena, "(?%s:\\g{%u})", reader->flags & REGEX_IGNORE_CASE ? "i" : "", group));
}

static bool is_digit(int32_t character) { return character >= '0' && character <= '9'; }

/* A further digit belongs to the number only if that many groups have been opened. */
static void translate_numbered_reference(RegexReader *reader, uint32_t group) {
    while (is_digit(regex_peek(reader)) &&
           group * 10 + (uint32_t)(regex_peek(reader) - '0') <= reader->out->group_names.count)
        group = group * 10 + (uint32_t)(regex_take(reader) - '0');
    emit_reference(reader, group);
}

uint32_t regex_group_named(const RegexTranslation *translation, Bytes name) {
    for (uint32_t i = 0; name.size > 0 && i < translation->group_names.count; i++)
        if (bytes_equal(bytes_of(translation->group_names.items[i]), name)) return i + 1;
    return 0;
}

static FsStatus translate_named_reference(RegexReader *reader) {
    const char *name = regex_accept(reader, '<') ? regex_take_until(reader, '>') : NULL;
    uint32_t group = name ? regex_group_named(reader->out, bytes_of(name)) : 0;
    if (!group) return regex_fail(reader, "it refers to a group name that it has not defined");
    emit_reference(reader, group);
    return FS_OK;
}

static FsStatus translate_escape(RegexReader *reader) {
    int32_t letter = *reader->next;
    if (regex_is_class_escape(letter)) {
        reader->out->is_literal = false;
        return regex_translate_class_escape(reader, &reader->out->pcre);
    }
    if (letter <= 0 || letter >= 0x80 || !strchr("123456789AzGRXZbBk", letter)) {
        FS_TRY(regex_read_escaped_character(reader, &letter));
        emit_literal(reader, letter);
        return FS_OK;
    }
    reader->next++;
    reader->out->needs_previous_end |= letter == 'G';
    switch (letter) {
    case 'k': return translate_named_reference(reader);
    case 'Z': emit_text_end(reader); break;
    case 'R': emit(reader, "(?:\\r\\n|\\v)"); break;
    case 'B': emit(reader, "(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))"); break;
    case 'b':
        if (reader->next[0] == '{' && reader->next[1] == 'g')
            return fs_unsupported(reader->err, "\\b{g} in a regular expression");
        emit(reader, "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))");
        break;
    default:
        if (is_digit(letter))
            translate_numbered_reference(reader, (uint32_t)(letter - '0'));
        else
            emit(reader, arena_printf(reader->arena, "(?:\\%c)", letter));
    }
    return FS_OK;
}

/* PCRE2 ignores case for all of Unicode or not at all, so the ASCII kind is spelt out character by character. */
static void translate_flags(RegexReader *reader) {
    static const char letters[] = "idmsuxU";
    for (bool turns_on = true;; regex_take(reader)) {
        int32_t letter = regex_peek(reader);
        const char *found = letter > 0 && letter < 0x80 ? strchr(letters, letter) : NULL;
        if (!found && !(letter == '-' && turns_on)) break;
        RegexFlags flags = found ? 1U << (found - letters) | (letter == 'U' ? REGEX_UNICODE_CASE : 0) : 0;
        reader->flags = turns_on ? reader->flags | flags : reader->flags & ~flags;
        turns_on &= letter != '-';
    }
    emit(reader, reader->flags & REGEX_IGNORE_CASE && reader->flags & REGEX_UNICODE_CASE ? "(?i" : "(?-i");
}

static FsStatus open_capture(RegexReader *reader, bool is_named) {
    const char *name = is_named ? regex_take_until(reader, '>') : "";
    bool is_valid = !is_named || (name && ascii_is_letter(name[0]) && !regex_group_named(reader->out, bytes_of(name)));
    for (const char *next = name; is_valid && *next; next++) is_valid = ascii_is_letter(*next) || ascii_is_digit(*next);
    if (!is_valid) return regex_fail(reader, "a group's name is malformed or used twice");
    list_push(reader->arena, &reader->out->group_names, name);
    emit(reader, "(");
    return FS_OK;
}

static FsStatus translate_alternatives(RegexReader *reader);

/* Leaves `*is_atom` false for "(?i)", whose flags last to the end of the enclosing group. */
static FsStatus translate_group(RegexReader *reader, bool *is_atom) {
    RegexFlags outer_flags = reader->flags;
    bool is_special = regex_accept(reader, '?'), has_angle = is_special && regex_accept(reader, '<');
    int32_t kind = regex_peek(reader);
    if (is_special && (kind == '=' || kind == '!' || (kind == '>' && !has_angle))) {
        emit(reader, arena_printf(reader->arena, "(?%s%c", has_angle ? "<" : "", regex_take(reader)));
    } else if (!is_special || has_angle) {
        FS_TRY(open_capture(reader, has_angle));
    } else {
        translate_flags(reader);
        *is_atom = !regex_accept(reader, ')');
        emit(reader, *is_atom ? ":" : ")");
        if (!*is_atom) return FS_OK;
        if (!regex_accept(reader, ':')) return regex_fail(reader, "it has an unknown kind of group");
    }
    FS_TRY(regex_enter(reader));
    FS_TRY(translate_alternatives(reader));
    if (!regex_accept(reader, ')')) return regex_fail(reader, "a group is not closed");
    emit(reader, ")");
    reader->depth--;
    reader->flags = outer_flags;
    return FS_OK;
}

/* -1 if there are no digits. */
static int64_t take_count(RegexReader *reader) {
    int64_t count = -1;
    while (is_digit(regex_peek(reader)) && count <= INT32_MAX) count = FS_MAX(count, 0) * 10 + regex_take(reader) - '0';
    return count;
}

static FsStatus translate_quantifier(RegexReader *reader) {
    int32_t symbol = regex_peek(reader);
    if (symbol == '*' || symbol == '+' || symbol == '?') {
        emit(reader, (char[]){(char)regex_take(reader), 0});
    } else if (regex_accept(reader, '{')) {
        int64_t min = take_count(reader), max = regex_accept(reader, ',') ? take_count(reader) : min;
        if (min < 0 || (max >= 0 && max < min) || FS_MAX(min, max) > INT32_MAX || !regex_accept(reader, '}'))
            return regex_fail(reader, "it has an illegal repetition");
        emit(reader, max < 0 ? arena_printf(reader->arena, "{%d,}", (int)min)
                             : arena_printf(reader->arena, "{%d,%d}", (int)min, (int)max));
    } else {
        return FS_OK;
    }
    if (regex_peek(reader) == '?' || regex_peek(reader) == '+') emit(reader, (char[]){(char)regex_take(reader), 0});
    return FS_OK;
}

static FsStatus translate_atom(RegexReader *reader, bool *is_atom) {
    int32_t character = regex_peek(reader) == '{' ? '{' : regex_take(reader);
    switch (character) {
    case '(': return translate_group(reader, is_atom);
    case '\\': return translate_escape(reader);
    case '[': reader->out->is_literal = false; return regex_translate_class(reader, &reader->out->pcre);
    case '*':
    case '+':
    case '?': return regex_fail(reader, "a quantifier has nothing to repeat");
    case '|':
        *is_atom = false;
        emit(reader, "|");
        break;
    case '{': emit(reader, "(?:)"); break; /* Java lets a count repeat nothing */
    case '^': emit_caret(reader); break;
    case '$': emit_dollar(reader); break;
    case '.': emit_dot(reader); break;
    default: emit_literal(reader, character & ~REGEX_QUOTED);
    }
    return FS_OK;
}

static FsStatus translate_alternatives(RegexReader *reader) {
    while (regex_peek(reader) != REGEX_END && regex_peek(reader) != ')') {
        bool is_atom = true;
        FS_TRY(translate_atom(reader, &is_atom));
        if (is_atom) FS_TRY(translate_quantifier(reader));
    }
    return FS_OK;
}

static const int32_t *read_code_points(Arena *arena, Bytes pattern) {
    int32_t *start = arena_array(arena, int32_t, pattern.size + 1), *next = start, quoted = 0;
    for (size_t at = 0; at < pattern.size;) {
        if (bytes_start_with(bytes_from(pattern, at), bytes_of(quoted ? "\\E" : "\\Q"))) {
            quoted ^= REGEX_QUOTED;
            at += 2;
            continue;
        }
        *next++ = code_point_next(pattern, &at) | quoted;
        if (next[-1] == '\\' && at < pattern.size) *next++ = code_point_next(pattern, &at);
    }
    *next = REGEX_END;
    return start;
}

FsStatus regex_translate(Arena *arena, Bytes pattern, RegexTranslation *out, FsError *err) {
    *out = (RegexTranslation){text_make(arena), .is_literal = true, .literal = text_make(arena)};
    pattern = utf8_repair(arena, pattern);
    RegexReader reader = {arena, err, pattern, read_code_points(arena, pattern), .out = out};
    FS_TRY(translate_alternatives(&reader));
    if (regex_peek(&reader) != REGEX_END) return regex_fail(&reader, "it closes a group that is not open");
    /* In Java, a reference to a group that does not exist merely fails to match. */
    for (uint32_t group = out->group_names.count; group < reader.highest_reference; group++) emit(&reader, "(){0}");
    return arena_check(arena, err);
}
