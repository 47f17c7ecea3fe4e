/* The text that the history keeps of a query. */
#include <ctype.h>

#include "base/secrets.h"
#include "base/utf8.h"
#include "session/history_record.h"

enum { MAX_TEXT_BYTES = 32 << 10 };

const char *history_copy_text(Arena *arena, Bytes text, size_t limit_bytes) {
    Bytes start = utf8_cut(text, limit_bytes);
    Bytes valid = utf8_repair(arena, start);
    return arena_printf(arena, "%.*s%s", (int)valid.size, valid.size ? valid.data : "",
                        start.size < text.size ? "…" : "");
}

/* Where the value of a SET statement or of an S3 setting may start, or NULL. */
static const char *find_setting(const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    bool is_set = strncasecmp(start, "set", 3) == 0 && isspace((unsigned char)start[3]);
    const char *key = is_set ? start : strcasestr(text, "fs.s3a.");
    return key ? strpbrk(key, is_set ? "=" : "= \t\r\n") : NULL;
}

const char *history_redact(Arena *arena, Bytes text) {
    static const char delimiters[] = "'\"` \t\r\n";
    Arena scratch = arena_make(NULL);
    const char *next = arena_string(&scratch, text), *setting = find_setting(next);
    TextBuffer out = text_make(&scratch);
    while (*next && (!setting || next <= setting) && out.size <= MAX_TEXT_BYTES) {
        size_t size = FS_MAX(strcspn(next, delimiters), 1);
        if (setting) size = FS_MIN(size, (size_t)(setting + 1 - next));
        const char *word = arena_string(&scratch, (Bytes){next, size});
        text_puts(&out, has_secret_url(word) ? "(redacted URL)" : word);
        next += size;
    }
    if (setting && next > setting) text_puts(&out, "(redacted)");
    const char *copy = history_copy_text(arena, text_bytes(&out), MAX_TEXT_BYTES);
    arena_free(&scratch);
    return copy;
}

/* `show`, `first` and `tail` of a query are still that query to whoever wrote it. */
static bool only_takes_rows(const Plan *plan) {
    return (plan->kind == PLAN_SHOW || plan->kind == PLAN_LIMIT || plan->kind == PLAN_TAIL) && plan->inputs.count == 1;
}

void history_note_request(Query *query, const Plan *unresolved) {
    History *history = query->session->engine->history;
    if (!history || query->sql) return;
    while (only_takes_rows(unresolved)) unresolved = unresolved->inputs.items[0];
    if (unresolved->kind == PLAN_SQL) query->sql = history_redact(query_arena(query), unresolved->sql.text);
    if (unresolved->kind == PLAN_PINNED)
        query->sql = shelf_get(&query->session->pinned_sql, unresolved->name, query_arena(query));
    if (!query->sql || !query->record) return;
    pthread_mutex_lock(&history->lock);
    query->record->sql = arena_string(&query->record->arena, bytes_of(query->sql));
    pthread_mutex_unlock(&history->lock);
}

void history_note_pin(Query *query, const char *handle) {
    /* Without memory for it, the query is shown by its plan. */
    if (query->sql) (void)!shelf_put(&query->session->pinned_sql, handle, query->frame, query->sql, true);
}
