/* Java's regular expressions, translated for PCRE2. A regex holds its last match, so one thread uses it at a time. */
#pragma once

#include "base/text_buffer.h"

typedef struct Regex Regex;

/* Fails with INVALID_PARAMETER_VALUE.PATTERN where Java does. The regex lives as long as `arena`. */
FS_MUST_CHECK FsStatus regex_compile(Arena *arena, Bytes pattern, Regex **out, FsError *err);

/* Starts a search of valid UTF-8. */
void regex_start(Regex *regex, Bytes subject);
/* Finds the next match, as Java's Matcher.find. Fails if the pattern backtracks without end. */
FS_MUST_CHECK FsStatus regex_find(Regex *regex, bool *found, FsError *err);

/* After an empty match Java moves on by half of a character beyond U+FFFF, and a match there leaves two halves that
 * print as "?". Puts "??" for each character that the first `max_cuts` matches after the start would cut so. */
FS_MUST_CHECK FsStatus regex_cut_pairs(Regex *regex, Arena *arena, int64_t max_cuts, Bytes *subject, FsError *err);

/* Where the last match lies in the subject. */
size_t regex_match_start(const Regex *regex);
size_t regex_match_end(const Regex *regex);

/* Not counting group 0, the whole match. */
uint32_t regex_group_count(const Regex *regex);
/* Empty if the group took no part in the last match. */
Bytes regex_group(const Regex *regex, uint32_t group);

/* Appends `replacement` for the last match, with $1 and ${name} filled in. False if Java would refuse it. */
FS_MUST_CHECK bool regex_expand(const Regex *regex, Bytes replacement, TextBuffer *out);
