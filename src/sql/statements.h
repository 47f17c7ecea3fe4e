/* What the files that parse commands share. Each rule starts after the words that chose it, and fills in a command. */
#pragma once

#include "plan/command.h"
#include "sql/parser.h"

typedef void CommandRule(Parser *parser, Command *command);

/* statements.c */
bool at_statement_end(const Parser *parser);
/* A string, as terminated text. */
const char *parse_text(Parser *parser);
/* The text from the start of `first` to the end of the last token that was taken. */
const char *source_since(Parser *parser, const Token *first);
void fail_not_allowed(Parser *parser, const char *what);

CommandRule parse_create_view, parse_create_table_using, parse_alter, parse_drop_table, parse_refresh, parse_cache,
    parse_uncache;                                 /* statements_views.c */
CommandRule parse_describe, parse_show, parse_use; /* statements_describe.c */
CommandRule parse_set, parse_reset;                /* statements_settings.c */
CommandRule parse_declare, parse_set_variables, parse_execute, parse_create_function,
    parse_drop_temporary; /* statements_routines.c */

/* statements_delta.c */
CommandRule parse_delete, parse_update, parse_merge, parse_optimize, parse_vacuum, parse_restore;
/* After DESCRIBE: HISTORY or DETAIL. */
bool sees_delta_description(const Parser *parser);
CommandRule parse_delta_description;

/* statements_settings.c: whether a statement that starts so goes on in raw text, where quotes and comments mean
 * nothing. */
bool is_raw_setting(const Token *first, const Token *second, const Token *third);

/* statements_split.c: the end of the word SET, if that starts such a statement; otherwise NULL. */
const char *raw_setting_start(Arena *arena, Bytes text);

/* statements_views.c: a.b or 'a.b' */
const char *parse_option_key(Parser *parser);
