/* Gathers lines into statements, and says where an error is. */
#include <stdio.h>

#include "cli/shell.h"
#include "cli/terminal.h"
#include "sql/sql.h"

void script_open(Script *script, const char *name) {
    *script = (Script){name, arena_make(NULL), arena_make(NULL), text_make(&script->arena)};
}

void script_close(Script *script) {
    arena_free(&script->scratch);
    arena_free(&script->arena);
}

void script_add_line(Script *script, Bytes line) {
    static const Bytes byte_order_mark = {"\xEF\xBB\xBF", 3};
    bool is_first = script->lines_done == 0 && script->pending.size == 0;
    if (is_first && bytes_equal((Bytes){line.data, FS_MIN(line.size, byte_order_mark.size)}, byte_order_mark))
        line = (Bytes){line.data + byte_order_mark.size, line.size - byte_order_mark.size};
    line.size -= line.size > 0 && line.data[line.size - 1] == '\n';
    line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
    text_append(&script->pending, line);
    text_putc(&script->pending, '\n');
}

bool script_is_midway(Script *script) {
    Bytes rest = {text_string(&script->pending), script->pending.size}, statement;
    while (sql_take_statement(&script->scratch, &rest, &statement)) continue;
    return statement.size > 0;
}

static size_t count_lines(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++) count += *start == '\n';
    return count;
}

static void report(Script *script, Bytes statement, const FsError *err) {
    /* The line of a syntax error may be one of other text, such as a string that is executed. */
    size_t line = script->lines_done + count_lines(script->pending.data, statement.data) + 1;
    if (err->line > 0 && err->line - 1 <= count_lines(statement.data, statement.data + statement.size))
        line += err->line - 1;
    const char *message = error_text(&script->scratch, err);
    if (script->name) message = arena_printf(&script->scratch, "%s:%zu: %s", script->name, line, message);
    TextBuffer safe = text_make(&script->scratch);
    terminal_escape(&safe, bytes_of(message));
    fprintf(stderr, "%s\n", text_string(&safe));
}

bool script_run(const Shell *shell, Script *script, bool at_end) {
    const char *start = text_string(&script->pending);
    Bytes rest = {start, script->pending.size}, statement;
    FsError error;
    arena_reset(&script->scratch);
    for (bool has_ended = true; has_ended;) {
        has_ended = sql_take_statement(&script->scratch, &rest, &statement);
        if (statement.size == 0 || !(has_ended || at_end)) continue;
        statement.size -=
            statement.data[statement.size - 1] == '\n' && !has_ended; /* the input ends on its last line */
        if (shell_run_statement(shell, statement, &error) == FS_OK) continue;
        report(script, statement, &error);
        script->pending.size = 0;
        return false;
    }
    script->lines_done += count_lines(start, statement.data);
    memmove(script->pending.data, statement.data, statement.size);
    script->pending.size = statement.size;
    return true;
}
