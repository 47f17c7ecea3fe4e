#include "doctor/text/lines.h"

#include "doctor/syntax.h"
#include "text/transcoder.h"

enum { TAB_COLUMNS = 4 };

static FsStatus decode(Arena *arena, Bytes *text, FsError *err) {
    if (text_starts(*text, "\xEF\xBB\xBF")) *text = bytes_from(*text, strlen("\xEF\xBB\xBF"));
    if (!text_starts(*text, "\xFF\xFE") && !text_starts(*text, "\xFE\xFF")) return FS_OK;
    Transcoder *transcoder;
    TextBuffer decoded = text_make(arena);
    FS_TRY(transcoder_open(arena, "UTF-16", &transcoder, err));
    transcoder_decode(transcoder, *text, true, &decoded);
    *text = text_bytes(&decoded);
    return FS_OK;
}

/* Takes a line that ends in LF, CRLF or CR. */
static Bytes take_line(Bytes *rest) {
    size_t end = 0;
    while (end < rest->size && rest->data[end] != '\n' && rest->data[end] != '\r') end++;
    Bytes line = bytes_before(*rest, end);
    *rest = bytes_from(*rest, end);
    *rest = bytes_from(*rest, text_starts(*rest, "\r\n") ? 2 : rest->size > 0);
    return line;
}

/* As in a cell of `show()`, a `Row(...)` or a JSON string. */
static bool holds_escaped_plan(Bytes line) {
    return text_has(line, " ==\\n") || text_has(line, " ==\\r") ||
           ((text_has(line, "\\n+- ") || text_has(line, "\\n:- ")) && !text_has(text_before(line, "\\n"), "#"));
}

static char *write_plain_line(char *out, Bytes line) {
    static const char letters[] = "nrt\\'\"", meanings[] = "\n\r\t\\'\"";
    bool is_escaped = holds_escaped_plan(line);
    for (size_t at = 0; at < line.size; at++) {
        char character = line.data[at], next = (char)(at + 1 < line.size ? line.data[at + 1] : 0);
        if (is_escaped && character == '\\' && ascii_is_one_of(next, letters)) {
            character = meanings[strchr(letters, next) - letters];
            at++;
        } else if (character == '\xC2' && next == '\xA0') { /* web pages indent with no-break spaces */
            character = ' ';
            at++;
        }
        *out++ = (char)(character ? character : ' ');
    }
    *out++ = '\n';
    return out;
}

static Bytes plain_text(Arena *arena, Bytes text) {
    char *start = arena_alloc(arena, text.size + 1), *out = start;
    while (text.size > 0) out = write_plain_line(out, take_line(&text));
    return (Bytes){start, (size_t)(out - start)};
}

/* A logger or a comment puts the same before each line, but for digits. The header of a plan shows what. */
static Bytes without_margin(Bytes line, Bytes margin) {
    size_t size = FS_MIN(line.size, margin.size);
    for (size_t i = 0; i < size; i++)
        if (line.data[i] != margin.data[i] && !(ascii_is_digit(line.data[i]) && ascii_is_digit(margin.data[i])))
            return line;
    return size == margin.size || text_trim(bytes_from(margin, size)).size == 0 ? bytes_from(line, size) : line;
}

static Line parse_line(Bytes whole) {
    Line line = {.whole = whole, .indent = UNKNOWN, .balance = bracket_balance(whole)};
    size_t at = 0;
    for (; at < whole.size && ascii_is_one_of(whole.data[at], " \t>:|+"); at++) {
        char character = whole.data[at];
        if (line.indent == UNKNOWN && ascii_is_one_of(character, ":|+")) line.indent = line.column;
        Bytes rest = bytes_from(whole, at + 1);
        if (ascii_is_one_of(character, "+:") && text_starts(rest, "-") && !text_starts(rest, "--")) {
            line.marker = character;
            at += strlen("+-");
            break;
        }
        line.colons += ascii_is_one_of(character, ":|");
        line.column += character == '\t' ? TAB_COLUMNS : 1;
    }
    if (line.indent == UNKNOWN) line.indent = line.column;
    line.text = text_trim(bytes_from(whole, at));
    return line;
}

FsStatus lines_split(Arena *arena, Bytes text, LineList *lines, FsError *err) {
    if (text.size > MAX_TEXT_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "It is no event log, and plan text may have at most %d MiB.",
                       MAX_TEXT_BYTES >> 20);
    FS_TRY(decode(arena, &text, err));
    Bytes margin = {0};
    size_t width = 0;
    bool follows_blank = true;
    for (Bytes rest = plain_text(arena, text); rest.size > 0;) {
        Bytes whole = take_line(&rest), before_header = text_before(whole, "== ");
        if (text_has(whole, "== Physical Plan ==") || text_has(whole, " Logical Plan ==") ||
            text_has(whole, "== Subtree "))
            margin = text_trim(before_header).size ? before_header : (Bytes){0};
        Line line = parse_line(without_margin(whole, margin));
        line.follows_blank = follows_blank;
        follows_blank = line.text.size == 0;
        if (follows_blank) continue;
        if (lines->count == MAX_TEXT_LINES)
            return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "Plan text may have at most %d lines.", MAX_TEXT_LINES);
        width = FS_MAX(width, line.whole.size);
        list_push(arena, lines, line);
    }
    LIST_EACH (line, *lines) line->fills_width = line->whole.size == width;
    return FS_OK;
}
