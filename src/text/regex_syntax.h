/* The translation of Java's syntax into PCRE2's. Private to regex*.c.
 *
 * The output relies on none of PCRE2's defaults: flags are applied here, and characters are written as escapes. */
#pragma once

#include "base/list.h"
#include "base/text_buffer.h"

typedef struct RegexTranslation {
    TextBuffer pcre;
    NameList group_names; /* of groups 1 and up; "" if it has none */
    bool is_literal;      /* the pattern matches only `literal` */
    TextBuffer literal;
    bool needs_previous_end; /* it has \G */
} RegexTranslation;

FS_MUST_CHECK FsStatus regex_translate(Arena *arena, Bytes pattern, RegexTranslation *out, FsError *err);

/* 0 if there is no such group. */
uint32_t regex_group_named(const RegexTranslation *translation, Bytes name);

/* In the order of their letters, "idmsuxU". */
typedef enum RegexFlags {
    REGEX_IGNORE_CASE = 1 << 0,
    REGEX_UNIX_LINES = 1 << 1,
    REGEX_MULTILINE = 1 << 2,
    REGEX_DOT_ALL = 1 << 3,
    REGEX_UNICODE_CASE = 1 << 4,
    REGEX_COMMENTS = 1 << 5,
    REGEX_UNICODE_CLASSES = 1 << 6,
} RegexFlags;

/* The pattern is read as code points. Those between \Q and \E have this bit, so they equal no piece of syntax. */
enum { REGEX_QUOTED = 1 << 30, REGEX_END = -1 };

typedef struct RegexReader {
    Arena *arena;
    FsError *err;
    Bytes pattern;
    const int32_t *next; /* ends with REGEX_END */
    RegexFlags flags;
    uint32_t depth, highest_reference;
    RegexTranslation *out;
} RegexReader;

/* These skip white space and comments under the flag `x`. */
int32_t regex_peek(RegexReader *reader);
int32_t regex_take(RegexReader *reader);
bool regex_accept(RegexReader *reader, int32_t wanted);

/* The ASCII text up to `closer`, which is taken too; NULL if there is none. */
const char *regex_take_until(RegexReader *reader, int32_t closer);

FS_MUST_CHECK FsStatus regex_fail(const RegexReader *reader, const char *reason);
FS_MUST_CHECK FsStatus regex_enter(RegexReader *reader);

/* After a backslash: the one character that the escape stands for. */
FS_MUST_CHECK FsStatus regex_read_escaped_character(RegexReader *reader, int32_t *out);

/* Each of these writes something that matches one character and can take a quantifier. */
void regex_write_character(const RegexReader *reader, int32_t character);
/* After a "[". */
FS_MUST_CHECK FsStatus regex_translate_class(RegexReader *reader, TextBuffer *out);
/* After a backslash, if `regex_is_class_escape`. */
FS_MUST_CHECK FsStatus regex_translate_class_escape(RegexReader *reader, TextBuffer *out);
bool regex_is_class_escape(int32_t letter);

/* What goes between the brackets of a class for `\p{name}`, or NULL if Java has no such property. */
const char *regex_property_members(Arena *arena, const char *name, RegexFlags flags);
