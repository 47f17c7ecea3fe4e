/* `firesteel sql` */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/shell.h"
#include "text/number_text.h"

static const char usage[] =
    "usage: firesteel sql [-e SQL | -f FILE]... [--format table|csv|json] [--conf KEY=VALUE]...\n"
    "\n"
    "Runs Spark SQL. Without -e or -f it reads standard input, with a prompt if that is a terminal.\n"
    "A script stops at its first error.\n"
    "\n"
    "  -e SQL                run these statements\n"
    "  -f FILE               run the statements in a file; - is standard input\n"
    "  --format FORMAT       table (the default), csv with a header, or json with an object a line\n"
    "  --conf KEY=VALUE      set one of Spark's settings\n" ENGINE_OPTIONS_USAGE;

/* One -e or -f. */
typedef struct Input {
    char *text;
    bool is_path;
} Input;

typedef struct SqlArguments {
    Arena *arena;
    EngineOptions engine;
    OutputFormat format;
    LIST_OF(Input) inputs;
    OptionList settings;
    bool help;
} SqlArguments;

static bool parse_format(OutputFormat *out) {
    static const char *const names[] = {[OUTPUT_TABLE] = "table", [OUTPUT_CSV] = "csv", [OUTPUT_JSON] = "json"};
    for (*out = 0; *out < FS_COUNT_OF(names); ++*out)
        if (strcmp(optarg, names[*out]) == 0) return true;
    return complain("--format takes table, csv or json, not '%s'", optarg);
}

static bool parse_setting(SqlArguments *arguments) {
    const char *equals = strchr(optarg, '=');
    if (!equals || equals == optarg) return complain("--conf takes KEY=VALUE, not '%s'", optarg);
    const char *key = arena_string(arguments->arena, (Bytes){optarg, (size_t)(equals - optarg)});
    list_push(arguments->arena, &arguments->settings, (Option){key, equals + 1});
    return true;
}

static bool parse_option(int option, SqlArguments *arguments) {
    switch (option) {
    case 'e':
    case 'f': list_push(arguments->arena, &arguments->inputs, (Input){optarg, option == 'f'}); return true;
    case 'o': return parse_format(&arguments->format);
    case 'c': return parse_setting(arguments);
    case 'j': return parse_threads(&arguments->engine);
    case 'm': return parse_memory_limit(&arguments->engine);
    case 'h': arguments->help = true; return true;
    default: return false;
    }
}

static bool parse_arguments(int argc, char **argv, SqlArguments *arguments) {
    static const struct option options[] = {
        {"format", required_argument, NULL, 'o'},  {"conf", required_argument, NULL, 'c'},
        {"threads", required_argument, NULL, 'j'}, {"memory-limit", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},          {0}};
    for (int option; (option = getopt_long(argc, argv, "e:f:h", options, NULL)) != -1;)
        if (!parse_option(option, arguments)) return false;
    return optind == argc || complain("give SQL after -e, or a file after -f");
}

static bool run_stream(const Shell *shell, FILE *stream, const char *name) {
    Script script;
    script_open(&script, name);
    char *line = NULL;
    size_t capacity = 0;
    bool is_fine = true;
    for (ssize_t size; is_fine && (size = getline(&line, &capacity, stream)) >= 0;) {
        script_add_line(&script, (Bytes){line, (size_t)size});
        /* Looking at every line would read a long statement over and over. */
        Bytes content = text_trim((Bytes){line, (size_t)size});
        if (content.size > 0 && content.data[content.size - 1] == ';') is_fine = script_run(shell, &script, false);
    }
    if (is_fine && !feof(stream)) is_fine = complain("cannot read %s: %s", name, strerror(errno));
    is_fine = is_fine && script_run(shell, &script, true);
    free(line);
    script_close(&script);
    return is_fine;
}

static bool run_input(const Shell *shell, Input input) {
    if (input.is_path && strcmp(input.text, "-") == 0) return run_stream(shell, stdin, "<stdin>");
    const char *name = input.is_path ? input.text : "-e";
    FILE *stream = input.is_path ? fopen(input.text, "re") : fmemopen(input.text, strlen(input.text), "r");
    if (!stream) return complain("cannot read %s: %s", name, strerror(errno));
    bool is_fine = run_stream(shell, stream, name);
    fclose(stream);
    return is_fine;
}

static bool run_session(Session *session, const SqlArguments *arguments) {
    Shell shell = {session, arguments->format};
    FsError error;
    LIST_EACH (setting, arguments->settings)
        if (config_set(session_config(session), setting->key, setting->value, &error) != FS_OK)
            return complain("%s", error_text(arguments->arena, &error));
    config_keep_as_initial(session_config(session));
    if (arguments->inputs.count == 0)
        return isatty(STDIN_FILENO) ? shell_interact(&shell) : run_input(&shell, (Input){"-", true});
    LIST_EACH (input, arguments->inputs)
        if (!run_input(&shell, *input)) return false;
    return true;
}

static bool run_engine(const SqlArguments *arguments) {
    Engine *engine;
    Session *session;
    FsError error;
    signal(SIGPIPE, SIG_DFL); /* Python, which may have started us, ignores it */
    keep_freed_memory();
    if (engine_create(&arguments->engine, &engine, &error) != FS_OK) return complain("%s", error.message);
    bool is_fine = session_create(engine, &session, &error) == FS_OK || complain("%s", error.message);
    if (is_fine) {
        is_fine = run_session(session, arguments);
        session_destroy(session);
    }
    engine_destroy(engine);
    return is_fine;
}

int cli_sql(int argc, char **argv) {
    Arena arena = arena_make(NULL);
    SqlArguments arguments = {&arena};
    int status = EXIT_SUCCESS;
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs("Try 'firesteel sql --help'.\n", stderr);
        status = EXIT_USAGE;
    } else if (arguments.help) {
        fputs(usage, stdout);
    } else if (!run_engine(&arguments)) {
        status = EXIT_FAILURE;
    }
    arena_free(&arena);
    return status;
}
