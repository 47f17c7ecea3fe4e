/* The prompt: line editing and history. */
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/options.h"
#include "cli/shell.h"
#include "text/number_text.h"

enum { HISTORY_ENTRIES = 2000 };

static volatile sig_atomic_t interrupted;
static void note_interrupt(int number) { interrupted = 1; }

typedef struct Prompt {
    const Shell *shell;
    Script script;
    History *history;
    const char *history_path; /* NULL if there is nowhere to keep it */
} Prompt;

static char *prompt_text(EditLine *editor) {
    const Prompt *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt->script.pending.size > 0 ? "      ...> " : "firesteel> ";
}

/* Makes the folders on the way, for the user alone. */
static const char *make_history_path(Arena *arena) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (!state || *state != '/') state = home && *home ? arena_printf(arena, "%s/.local/state", home) : NULL;
    if (!state) return NULL;
    char *path = arena_printf(arena, "%s/firesteel/sql_history", state);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    return path;
}

/* Reads the file again, since another shell may have added to it. libedit gives it the mode 0600. */
static void remember(Prompt *prompt) {
    HistEvent event;
    struct stat unused;
    if (prompt->history_path && stat(prompt->history_path, &unused) == 0) {
        history(prompt->history, &event, H_CLEAR);
        history(prompt->history, &event, H_LOAD, prompt->history_path);
    }
    history(prompt->history, &event, H_ENTER,
            arena_string(&prompt->script.scratch, text_trim(text_bytes(&prompt->script.pending))));
    if (!prompt->history_path) return;
    mode_t before = umask(S_IRWXG | S_IRWXO);
    if (history(prompt->history, &event, H_SAVE, prompt->history_path) < 0) {
        complain("cannot keep the history in %s", prompt->history_path);
        prompt->history_path = NULL;
    }
    umask(before);
}

static bool asks_to_leave(Bytes line) {
    line = text_trim(line);
    line.size -= line.size > 0 && line.data[line.size - 1] == ';';
    return text_is_word(line, "exit") || text_is_word(line, "quit");
}

/* Nothing runs until the last statement that was typed has ended. */
static void take_line(Prompt *prompt, Bytes line) {
    Script *script = &prompt->script;
    script_add_line(script, line);
    if (script_is_midway(script)) return;
    if (text_trim(text_bytes(&script->pending)).size > 0) remember(prompt);
    script_run(prompt->shell, script, true);
}

static void read_lines(Prompt *prompt, EditLine *editor) {
    for (;;) {
        int count;
        interrupted = 0;
        const char *line = el_gets(editor, &count);
        if (!line) fputc('\n', stderr);
        if (!line && interrupted) {
            prompt->script.pending.size = 0;
        } else if (!line || (prompt->script.pending.size == 0 && asks_to_leave(bytes_of(line)))) {
            return;
        } else {
            take_line(prompt, bytes_of(line));
        }
    }
}

static void configure(Prompt *prompt, EditLine *editor) {
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    if (prompt->history_path) history(prompt->history, &event, H_LOAD, prompt->history_path);
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, prompt->history);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor, NULL);
}

bool shell_interact(Shell *shell) {
    shell->is_interactive = true;
    shell->interrupted = &interrupted;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, NULL);
    /* For this thread alone: the engine's idea of letter case must not depend on a locale. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (utf8) uselocale(utf8);

    Prompt prompt = {shell, .history = history_init()};
    script_open(&prompt.script, NULL);
    prompt.history_path = make_history_path(&prompt.script.arena);
    EditLine *editor = el_init("firesteel", stdin, stderr, stderr);
    bool is_ready = editor && prompt.history;
    if (is_ready) {
        configure(&prompt, editor);
        fputs("Firesteel " FIRESTEEL_VERSION ". End a statement with `;`. Ctrl-C cancels, and Ctrl-D leaves.\n",
              stderr);
        read_lines(&prompt, editor);
    }
    if (editor) el_end(editor);
    if (prompt.history) history_end(prompt.history);
    script_close(&prompt.script);
    uselocale(LC_GLOBAL_LOCALE);
    if (utf8) freelocale(utf8);
    return is_ready || complain("cannot set up the terminal");
}
