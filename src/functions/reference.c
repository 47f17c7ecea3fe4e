#include "functions/reference.h"

#include <stdlib.h>

const FunctionDef *function_find_public(const char *name) {
    const FunctionDef *def = function_find(name);
    return def && !(def->flags & FN_INTERNAL) ? def : NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const FunctionDef *const *)a)->name, (*(const FunctionDef *const *)b)->name);
}

FunctionList function_list_public(Arena *arena, const FunctionFamily *family) {
    FunctionList rows = function_list(arena, family), firsts = {0};
    LIST_EACH (def, rows)
        if (function_find_public((*def)->name) == *def) list_push(arena, &firsts, *def);
    if (firsts.count > 0) qsort(firsts.items, firsts.count, sizeof(*firsts.items), compare_names);
    return firsts;
}

/* Leaves out what only guides the binding. */
static const char *usage_of(Arena *arena, const FunctionDef *def) {
    if (def->form == FORM_SYNTAX) return def->signature;
    const char *arrow = strstr(def->signature, "-> "), *result = arrow + strlen("-> ");
    TextBuffer text = text_make(arena);
    text_printf(&text, "%s(", def->name);
    for (const char *next = def->signature; next + 1 < arrow; next++) {
        if (strncmp(next, "exact ", strlen("exact ")) == 0) next += strlen("exact ");
        text_putc(&text, *next);
    }
    text_putc(&text, ')');
    if (strcmp(result, "?") != 0 && !def->bind) text_printf(&text, " -> %s", result);
    return text_string(&text);
}

NameList function_usages(Arena *arena, const FunctionDef *first) {
    NameList usages = {0};
    for (const FunctionDef *def = first; def; def = function_next_overload(def))
        list_push(arena, &usages, usage_of(arena, def));
    return usages;
}
