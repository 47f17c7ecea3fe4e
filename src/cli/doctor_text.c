#include "cli/doctor_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "doctor/syntax.h"
#include "doctor/wording.h"

enum { MIN_COLUMNS = 50, MAX_COLUMNS = 100, LABEL_COLUMNS = 10, NODE_BYTES = 160 };

#define PLAIN ""
#define BOLD "1"
#define FAINT "2"
#define GREEN "1;32"
#define CYAN "36"

typedef struct Page {
    Arena *arena;
    size_t columns;
    bool has_colour;
} Page;

static const char *string_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
static int64_t number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static Bytes escaped(const Page *page, const char *text) {
    TextBuffer out = text_make(page->arena);
    terminal_escape(&out, bytes_of(text));
    for (size_t i = 0; i < out.size; i++)
        if (out.data[i] == '\n') out.data[i] = ' ';
    return text_bytes(&out);
}

/* All text reaches the terminal through this. */
static void put(const Page *page, const char *style, const char *text) {
    bool is_styled = page->has_colour && *style;
    if (is_styled) printf("\x1b[%sm", style);
    Bytes safe = escaped(page, text);
    if (safe.size) fwrite(safe.data, 1, safe.size, stdout);
    if (is_styled) fputs("\x1b[0m", stdout);
}

static void put_label(const Page *page, const char *label) {
    put(page, FAINT, arena_printf(page->arena, "   %-*s", LABEL_COLUMNS - 3, label));
}

/* A word that is longer than a line stays whole. */
static void put_paragraph(const Page *page, const char *label, const char *text) {
    put_label(page, label);
    size_t column = LABEL_COLUMNS;
    for (Bytes rest = escaped(page, text); rest.size > 0; rest = text_after(rest, " ")) {
        Bytes word = text_before(rest, " ");
        size_t width = terminal_width(word);
        if (column > LABEL_COLUMNS && column + 1 + width > page->columns) {
            printf("\n%*s", LABEL_COLUMNS, "");
            column = LABEL_COLUMNS;
        }
        if (column > LABEL_COLUMNS) column += putchar(' ') != EOF;
        put(page, PLAIN, arena_string(page->arena, word));
        column += width;
    }
    putchar('\n');
}

static void put_code(const Page *page, const char *code) {
    for (Bytes rest = bytes_of(code); rest.size > 0; rest = text_after(rest, "\n")) {
        Bytes line = text_before(rest, "\n");
        if (line.size > 0) printf("%*s", LABEL_COLUMNS + 2, "");
        put(page, CYAN, arena_string(page->arena, line));
        putchar('\n');
    }
}

static const char *counted(const Page *page, int64_t count, const char *one, const char *many) {
    return arena_printf(page->arena, "%s %s", count_words(page->arena, count), count == 1 ? one : many);
}

static void put_headline(const Page *page, const json_t *finding) {
    const char *severity = string_of(finding, "severity");
    const char *style = strcmp(severity, "high") == 0 ? "1;31" : strcmp(severity, "medium") == 0 ? "1;33" : "1;34";
    put(page, style, arena_printf(page->arena, "[%s] ", severity));
    put(page, BOLD, string_of(finding, "title"));
    put(page, FAINT, arena_printf(page->arena, "  %s", string_of(finding, "rule")));
}

/* A line of the job's script. It is not wrapped. */
static void put_place(const Page *page, const char *label, const json_t *place) {
    if (!string_of(place, "file") || !string_of(place, "text")) return;
    put_label(page, label);
    put(page, BOLD,
        arena_printf(page->arena, "%s:%lld: ", string_of(place, "file"), (long long)number_of(place, "line")));
    put(page, PLAIN, string_of(place, "text"));
    putchar('\n');
}

/* The index of the first finding with the same fix. */
static size_t first_with_fix_of(const json_t *findings, const json_t *finding) {
    size_t index = 0;
    while (strcmp(string_of(json_array_get(findings, index), "code"), string_of(finding, "code")) != 0 ||
           strcmp(string_of(json_array_get(findings, index), "fix"), string_of(finding, "fix")) != 0)
        index++;
    return index;
}

static void put_finding(const Page *page, const json_t *report, const json_t *findings, size_t position) {
    const json_t *finding = json_array_get(findings, position);
    printf("\n%zu. ", position + 1);
    put_headline(page, finding);
    putchar('\n');
    const json_t *plans = json_object_get(report, "plans"), *index = json_object_get(finding, "plan");
    if (index && (json_array_size(plans) > 1 || strcmp(string_of(report, "source"), "log") == 0)) {
        const char *title = string_of(json_array_get(plans, (size_t)json_integer_value(index)), "title");
        int64_t others = number_of(finding, "count") - 1;
        put_paragraph(page, "In",
                      others ? arena_printf(page->arena, "%s, and %s", title, counted(page, others, "other", "others"))
                             : title);
    }
    put_place(page, "Line", json_object_get(finding, "place"));
    put_place(page, "Set at", json_object_get(finding, "setting_place"));
    put_paragraph(page, "At", shortened(page->arena, bytes_of(string_of(finding, "node")), NODE_BYTES));
    put_paragraph(page, "Why", string_of(finding, "evidence"));
    size_t first = first_with_fix_of(findings, finding);
    put_paragraph(page, "Fix",
                  first < position ? arena_printf(page->arena, "As for %zu.", first + 1) : string_of(finding, "fix"));
    if (first == position) put_code(page, string_of(finding, "code"));
    if (string_of(finding, "firesteel")) put_paragraph(page, "Here", string_of(finding, "firesteel"));
}

static void put_notes(const Page *page, const json_t *report, const char *label) {
    const json_t *notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        if (i == 0) putchar('\n');
        put_paragraph(page, label, json_string_value(json_array_get(notes, i)));
    }
}

static const char *input_words(const Page *page, const json_t *report) {
    const json_t *totals = json_object_get(report, "totals");
    if (strcmp(string_of(report, "source"), "job") == 0)
        return arena_printf(page->arena, "%s, as Spark would run it",
                            counted(page, number_of(totals, "plans"), "query of the job", "queries of the job"));
    if (!json_object_get(totals, "tasks")) return counted(page, number_of(totals, "plans"), "plan", "plans");
    return arena_printf(page->arena, "%s, %s and %s, which took %s",
                        counted(page, number_of(totals, "plans"), "query", "queries"),
                        counted(page, number_of(totals, "stages"), "stage", "stages"),
                        counted(page, number_of(totals, "tasks"), "task", "tasks"),
                        time_words(page->arena, number_of(totals, "duration_ms")));
}

static void put_report(const Page *page, const json_t *report) {
    const json_t *findings = json_object_get(report, "findings");
    size_t count = json_array_size(findings);
    put(page, count ? BOLD : GREEN, count ? counted(page, (int64_t)count, "finding", "findings") : "No findings");
    printf(" in %s.\n", input_words(page, report));
    for (size_t i = 0; i < count; i++) put_finding(page, report, findings, i);
    put_notes(page, report, "Note");
}

static void put_group(const Page *page, const char *heading, const json_t *findings) {
    if (json_array_size(findings) == 0) return;
    putchar('\n');
    put(page, BOLD, heading);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *subject = string_of(json_array_get(findings, i), "subject");
        fputs("\n   ", stdout);
        put_headline(page, json_array_get(findings, i));
        if (*subject) put(page, PLAIN, arena_printf(page->arena, ": %s", subject));
    }
    putchar('\n');
}

static const char *figure_words(const Page *page, const json_t *change, const char *key) {
    const char *unit = string_of(change, "unit");
    int64_t figure = number_of(change, key);
    return (strcmp(unit, "ms") == 0      ? time_words
            : strcmp(unit, "bytes") == 0 ? size_words
                                         : count_words)(page->arena, figure);
}

static void put_changes(const Page *page, const json_t *changes) {
    if (json_array_size(changes) == 0) return;
    putchar('\n');
    put(page, BOLD, arena_printf(page->arena, "%-35s %12s %12s", "Changes", "before", "after"));
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        char *name =
            arena_string(page->arena, text_before(text_before(bytes_of(string_of(change, "name")), "_ms"), "_bytes"));
        for (char *mark; (mark = strchr(name, '_'));) *mark = ' ';
        fputs("\n   ", stdout);
        put(page, PLAIN,
            arena_printf(page->arena, "%-32s %12s %12s", name, figure_words(page, change, "before"),
                         figure_words(page, change, "after")));
    }
    putchar('\n');
}

static void put_comparison(const Page *page, const json_t *comparison) {
    const json_t *gone = json_object_get(comparison, "gone"), *stayed = json_object_get(comparison, "stayed");
    const json_t *came = json_object_get(comparison, "came"), *after = json_object_get(comparison, "after");
    put(page, json_array_size(stayed) + json_array_size(came) ? BOLD : GREEN,
        arena_printf(page->arena, "%s went away, %zu stayed, %zu came.",
                     counted(page, (int64_t)json_array_size(gone), "finding", "findings"), json_array_size(stayed),
                     json_array_size(came)));
    putchar('\n');
    put_group(page, "Went away", gone);
    put_group(page, "Stayed", stayed);
    if (json_array_size(came) > 0) {
        putchar('\n');
        put(page, BOLD, "Came");
    }
    for (size_t i = 0; i < json_array_size(came); i++) put_finding(page, after, came, i);
    put_changes(page, json_object_get(comparison, "changes"));
    put_notes(page, json_object_get(comparison, "before"), "Before");
    put_notes(page, after, "After");
}

void doctor_print_text(Arena *arena, const json_t *report) {
    struct winsize size = {0};
    const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    Page page = {arena, size.ws_col ? FS_MAX(FS_MIN(size.ws_col, MAX_COLUMNS), MIN_COLUMNS) : MAX_COLUMNS,
                 is_terminal && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0)};
    (json_object_get(report, "gone") ? put_comparison : put_report)(&page, report);
}
