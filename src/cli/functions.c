/* `firesteel functions`, which writes docs/functions.md. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "functions/reference.h"

static const char introduction[] =
    "# Functions\n"
    "\n"
    "Firesteel has %u of the %u functions that Spark " SPARK_VERSION " lists. `firesteel functions` prints this page.\n"
    "\n"
    "Arguments are cast as Spark casts them. In a signature, `[x]` is optional, `[x=1]` has a default, `x...` repeats,\n"
    "and `a|b` is either type. A `const` argument is the same for all rows. `T` is the common type of the arguments so\n"
    "marked, and `$1` is the type of the first. No result is shown where it depends on the arguments.\n";

/* Inside a table, a bar would end the cell. */
static void print_cell_text(const char *text) {
    for (; *text; text++) printf("%s%c", *text == '|' ? "\\" : "", *text);
}

static void print_family(Arena *arena, const FunctionFamily *family) {
    printf("\n## %s\n\n| Function | Result |\n| --- | --- |\n", family->title);
    FunctionList functions = function_list_public(arena, family);
    LIST_EACH (def, functions) {
        NameList usages = function_usages(arena, *def);
        LIST_EACH (usage, usages) {
            fputs(usage == usages.items ? "| `" : "`<br>`", stdout);
            print_cell_text(*usage);
        }
        fputs("` | ", stdout);
        print_cell_text((*def)->summary);
        puts(" |");
    }
}

static void print_missing(NameList names) {
    enum { LINE_WIDTH = 90 };
    puts("\n## Not supported\n\nThese fail with `UNSUPPORTED_BY_FIRESTEEL`.\n");
    int width = 0;
    LIST_EACH (name, names) {
        bool is_last = name == names.items + names.count - 1;
        width += printf("`%s`%c", *name, is_last ? '.' : ',');
        if (is_last || width > LINE_WIDTH) width = 0;
        putchar(width ? ' ' : '\n');
    }
}

int cli_functions(int argc, char **argv) {
    if (argc > 1) {
        bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("usage: firesteel functions\n\nLists the SQL functions, in Markdown.\n", wants_help ? stdout : stderr);
        return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    Arena arena = arena_make(NULL);
    uint32_t count = function_list_public(&arena, NULL).count;
    printf(introduction, count, count + functions_missing().count);
    for (const FunctionFamily *family = function_families; family->title; family++) print_family(&arena, family);
    print_missing(functions_missing());
    arena_free(&arena);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
