/* What the files of `firesteel sql` share. */
#pragma once

#include <signal.h>

#include "cli/printer.h"
#include "session/session.h"

typedef struct Shell {
    Session *session;
    OutputFormat format;
    bool is_interactive;
    volatile sig_atomic_t *interrupted; /* set by Ctrl-C at the prompt; elsewhere that ends the process */
} Shell;

/* shell_statement.c. Prints the result. */
FS_MUST_CHECK FsStatus shell_run_statement(const Shell *shell, Bytes text, FsError *err);

/* shell_script.c: text that comes a line at a time, and runs as its statements end. */
typedef struct Script {
    const char *name; /* for errors; NULL at the prompt */
    Arena arena, scratch;
    TextBuffer pending;
    size_t lines_done; /* before `pending` */
} Script;

void script_open(Script *script, const char *name);
void script_close(Script *script);
void script_add_line(Script *script, Bytes line);
/* Whether a statement, a comment or a string has begun and not ended. */
bool script_is_midway(Script *script);
/* Runs the statements that have ended, and `at_end` the last one too. At an error it prints that, drops what is pending
 * and returns false. */
bool script_run(const Shell *shell, Script *script, bool at_end);

/* shell_prompt.c */
bool shell_interact(Shell *shell);
