/* The patterns of SHOW. Apart from `*`, each alternative is a regular expression that ignores case. */
#include "base/utf8.h"
#include "session/commands.h"
#include "text/number_text.h"
#include "text/regex.h"

FsStatus name_pattern_compile(Statement *statement, NamePattern *out) {
    Arena *arena = statement->access.arena;
    *out = (NamePattern){.matches_all = !statement->command->text};
    if (out->matches_all) return FS_OK;
    for (const char *next = arena_string(arena, text_trim(bytes_of(statement->command->text))); *next;
         next += *next == '|') {
        TextBuffer text = text_make(arena);
        text_puts(&text, "(?i)\\A(?:");
        for (; *next && *next != '|'; next++) text_append(&text, *next == '*' ? bytes_of(".*") : (Bytes){next, 1});
        text_puts(&text, ")\\z");
        Regex *regex;
        if (regex_compile(arena, utf8_repair(arena, text_bytes(&text)), &regex, statement->err) == FS_OK)
            list_push(arena, &out->alternatives, regex);
        else if (error_is_fatal(statement->err)) /* one that is merely wrong matches nothing */
            return FS_FAILED;
    }
    return FS_OK;
}

FsStatus name_pattern_test(Statement *statement, const NamePattern *pattern, const char *name, bool *matches) {
    *matches = pattern->matches_all;
    for (uint32_t i = 0; i < pattern->alternatives.count && !*matches; i++) {
        FS_TRY(query_check_cancelled(&statement->query->context, statement->err));
        regex_start(pattern->alternatives.items[i], utf8_repair(statement->access.arena, bytes_of(name)));
        FS_TRY(regex_find(pattern->alternatives.items[i], matches, statement->err));
    }
    return FS_OK;
}
