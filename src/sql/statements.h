/* What the files that parse commands share. Each rule starts after the words that chose it, and fills in a command. */
#pragma once

#include "plan/table.h"
#include "sql/parser.h"

typedef void CommandRule(Parser *parser, Command *command);

/* statements.c */
bool at_statement_end(const Parser *parser);
/* A string, as terminated text. */
const char *parse_text(Parser *parser);
/* The text from the start of `first` to the end of the last token that was taken. */
const char *source_since(Parser *parser, const Token *first);
void fail_not_allowed(Parser *parser, const char *what);

CommandRule parse_create_view, parse_create_table_using, parse_alter_view_query, parse_drop_table, parse_refresh,
    parse_cache, parse_uncache;                    /* statements_views.c */
CommandRule parse_describe, parse_show, parse_use; /* statements_describe.c */
CommandRule parse_set, parse_reset;                /* statements_settings.c */
CommandRule parse_declare, parse_set_variables, parse_execute, parse_create_function,
    parse_drop_temporary; /* statements_routines.c */

/* statements_delta.c */
CommandRule parse_delete, parse_update, parse_merge, parse_optimize, parse_vacuum, parse_restore;
/* WITH ... MERGE, in which the source may name the common tables. */
bool sees_merge_ahead(const Parser *parser);
Plan *parse_merge_with(Parser *parser);
/* After DESCRIBE: HISTORY or DETAIL. */
bool sees_delta_description(const Parser *parser);
CommandRule parse_delta_description;

CommandRule parse_create_table, parse_replace_table, parse_create_stored_view; /* statements_tables.c */
CommandRule parse_create_database, parse_alter_database, parse_drop_database,
    parse_comment_on; /* statements_databases.c */
CommandRule parse_alter, parse_truncate, parse_repair, parse_analyze, parse_show_partitions,
    parse_show_create;    /* statements_alter.c */
CommandRule parse_insert; /* statements_insert.c */

/* statements_tables.c */
/* Sets the command's kind, and gives it a `table`. */
TableCommand *start_table_command(Parser *parser, Command *command, CommandKind kind);
/* Takes the words of a clause if they are next, and fails if `was_given`. */
bool takes_clause(Parser *parser, const char *words, bool was_given);
/* name type [NOT NULL] [DEFAULT ...] [COMMENT ...] */
Field parse_column_definition(Parser *parser);
/* An expression as it was written. */
const char *parse_expression_text(Parser *parser);
/* (key = value, ...), of which `comment` is the comment. */
void parse_table_properties(Parser *parser, Table *table);
/* Takes IF NOT EXISTS, unless the command `replaces`. */
SaveMode parse_create_mode(Parser *parser, const Command *command);
/* What follows WITH SCHEMA. */
SchemaMode parse_schema_mode(Parser *parser);

/* statements_databases.c: [IF EXISTS] (a, b), as options whose values are NULL. */
OptionList parse_unset_keys(Parser *parser);

/* statements_insert.c. Adds to the command's partitions if PARTITION is next. */
bool takes_partition_spec(Parser *parser, TableCommand *table);

/* statements_views.c */
FieldList parse_view_columns(Parser *parser);
/* Sets the command's `query`, and its `text` unless it has parameters. */
void parse_view_query(Parser *parser, Command *command);

/* statements_settings.c: whether a statement that starts so goes on in raw text, where quotes and comments mean
 * nothing. */
bool is_raw_setting(const Token *first, const Token *second, const Token *third);

/* statements_split.c: the end of the word SET, if that starts such a statement; otherwise NULL. */
const char *raw_setting_start(Arena *arena, Bytes text);

/* statements_views.c: a.b or 'a.b' */
const char *parse_option_key(Parser *parser);
