/* `firesteel doctor` */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/doctor_text.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "doctor/doctor.h"
#include "ui/page.h"

static const char usage[] =
    "usage: firesteel doctor INPUT [--format text|json|html] [--fail-on SEVERITY]\n"
    "       firesteel doctor BEFORE AFTER\n"
    "\n"
    "Says why a Spark job is slow, and how to fix it. An input is what df.explain() prints, in any mode, or\n"
    "an event log: a file, a rolling log's folder, or - for standard input. Given two, it says what changed.\n"
    "\n"
    "  --format FORMAT       text (the default), json, or html for a page in one file\n"
    "  --fail-on SEVERITY    exit with 1 if there is a finding of at least low, medium or high severity\n";

typedef enum ReportFormat { REPORT_TEXT, REPORT_JSON, REPORT_HTML } ReportFormat;

static const char *const formats[] = {[REPORT_TEXT] = "text", [REPORT_JSON] = "json", [REPORT_HTML] = "html", NULL};
static const char *const severities[] = {"low", "medium", "high", NULL};

typedef struct DoctorArguments {
    int format, failing_severity; /* indexes into those; -1 for none */
    char **inputs;
    int input_count;
    bool help;
} DoctorArguments;

static int index_of(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0) return i;
    return -1;
}

static bool parse_option(int option, DoctorArguments *arguments) {
    switch (option) {
    case 'o':
        arguments->format = index_of(formats, optarg);
        return arguments->format >= 0 || complain("--format takes text, json or html, not '%s'", optarg);
    case 'f':
        arguments->failing_severity = index_of(severities, optarg);
        return arguments->failing_severity >= 0 || complain("--fail-on takes low, medium or high, not '%s'", optarg);
    case 'h': arguments->help = true; return true;
    default: return false;
    }
}

static bool parse_arguments(int argc, char **argv, DoctorArguments *arguments) {
    static const struct option options[] = {{"format", required_argument, NULL, 'o'},
                                            {"fail-on", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        if (!parse_option(option, arguments)) return false;
    arguments->inputs = argv + optind;
    arguments->input_count = argc - optind;
    if (arguments->help || arguments->input_count == 1) return true;
    if (arguments->input_count != 2) return complain("give a plan or an event log, or two to compare");
    return strcmp(argv[optind], "-") != 0 || strcmp(argv[optind + 1], "-") != 0 ||
           complain("only one input can be standard input");
}

static json_t *diagnose(Arena *arena, const char *path) {
    json_t *report;
    FsError error;
    if (doctor_diagnose_path(path, &report, &error) == FS_OK) return report;
    TextBuffer message = text_make(arena);
    terminal_escape(
        &message, bytes_of(arena_printf(arena, "%s: %s", strcmp(path, "-") ? path : "standard input", error.message)));
    complain("%s", text_string(&message));
    return NULL;
}

static json_t *make_report(Arena *arena, const DoctorArguments *arguments) {
    json_t *before = diagnose(arena, arguments->inputs[0]);
    if (!before || arguments->input_count == 1) return before;
    json_t *after = diagnose(arena, arguments->inputs[1]), *comparison = after ? doctor_compare(before, after) : NULL;
    json_decref(before);
    json_decref(after);
    return comparison;
}

static bool print_report(Arena *arena, const json_t *report, ReportFormat format) {
    if (format == REPORT_JSON) {
        json_dumpf(report, stdout, JSON_INDENT(1) | JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (format == REPORT_HTML) {
        TextBuffer page = text_make(arena);
        page_print(&page, report);
        fputs(text_string(&page), stdout);
    } else {
        doctor_print_text(arena, report);
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) || complain("cannot write the report");
}

/* The worst finding comes first. */
static bool fails(const json_t *report, int failing_severity) {
    const json_t *worst = json_object_get(json_array_get(json_object_get(report, "findings"), 0), "severity");
    return worst && failing_severity >= 0 && index_of(severities, json_string_value(worst)) >= failing_severity;
}

int cli_doctor(int argc, char **argv) {
    DoctorArguments arguments = {REPORT_TEXT, -1};
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs("Try 'firesteel doctor --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (arguments.help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    signal(SIGPIPE, SIG_DFL); /* Python, which may have started us, ignores it */
    Arena arena = arena_make(NULL);
    json_t *report = make_report(&arena, &arguments);
    int status = EXIT_USAGE;
    if (report && print_report(&arena, report, arguments.format))
        status = fails(report, arguments.failing_severity) ? EXIT_FAILURE : EXIT_SUCCESS;
    json_decref(report);
    arena_free(&arena);
    return status;
}
