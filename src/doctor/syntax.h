/* Takes apart the text in which Spark prints operators and expressions. That text has no grammar: literals are not
 * quoted and any part may be cut short. So these functions go by brackets, and accept anything. */
#pragma once

#include "text/characters.h"
#include "text/number_text.h"

/* Stands for any figure that the input does not give. */
enum { UNKNOWN = -1 };

static inline bool text_is(Bytes text, const char *other) { return bytes_equal(text, bytes_of(other)); }
static inline bool text_starts(Bytes text, const char *part) { return bytes_start_with(text, bytes_of(part)); }
static inline bool text_ends(Bytes text, const char *part) { return bytes_end_with(text, bytes_of(part)); }
static inline bool text_has(Bytes text, const char *part) { return bytes_find(text, 0, bytes_of(part)) != NOT_FOUND; }

/* Around the first `part`. Without one, all of the text is before it. */
Bytes text_before(Bytes text, const char *part);
Bytes text_after(Bytes text, const char *part);

/* Whether the text is one of the words, which spaces separate. */
bool text_is_among(Bytes text, const char *words);

static inline bool is_word_character(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_' || (uint8_t)character >= 0x80;
}
Bytes leading_word(Bytes text);
/* UNKNOWN unless the text starts with a digit. */
int64_t leading_number(Bytes text);
Bytes in_lower_case(Arena *arena, Bytes text);

/* 1 for an opening bracket, -1 for a closing one. */
static inline int bracket_step(char character) {
    return (character == '(' || character == '[') - (character == ')' || character == ']');
}
/* How many brackets are left open. */
int64_t bracket_balance(Bytes text);
/* What is inside the first bracket. False if it does not close, and then `inside` runs to the end. */
bool bracket_contents(Bytes text, Bytes *inside);

/* Takes the trimmed text up to the next comma outside brackets. */
FS_MUST_CHECK bool next_item(Bytes *rest, Bytes *item);
/* The N of "... N more fields", or UNKNOWN for any other item. */
int64_t omitted_item_count(Bytes item);
/* Omitted ones included. */
int64_t item_count(Bytes items);

/* A column in an expression. Of a name with spaces, only the last word can be told. */
typedef struct Mention {
    Bytes text, name, id; /* "amount#12L", "amount", "12"; the id is empty where an edit removed it */
} Mention;

/* In text without ids, any word that is not called counts. */
FS_MUST_CHECK bool next_mention(Bytes *rest, bool has_ids, Mention *mention);
/* The first column of an item such as "order date#4 ASC" or "upper(name#2)". */
Mention first_mention(Bytes item);
static inline Bytes mention_key(Mention mention) { return mention.id.size ? mention.id : mention.name; }

Bytes without_ids(Arena *arena, Bytes text);
uint64_t hash_text(Bytes text, uint64_t seed);
