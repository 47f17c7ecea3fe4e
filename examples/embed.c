/* Runs each argument as a statement, and prints the rows.
 *
 *     cc embed.c $(pkg-config --cflags --libs firesteel) -o embed
 *     ./embed "SELECT id, sqrt(id) AS root FROM range(3)"
 */
#include <firesteel.h>
#include <stdio.h>

static bool print_rows(void *context, FiresteelRows *rows) {
    for (size_t row = 0; row < firesteel_row_count(rows); row++) {
        for (size_t column = 0; column < firesteel_column_count(rows); column++) {
            const char *text = firesteel_get_text(rows, row, column, NULL);
            printf("%s%s=%s", column ? " " : "", firesteel_column_name(rows, column), text ? text : "NULL");
        }
        putchar('\n');
    }
    return true;
}

int main(int argc, char **argv) {
    Firesteel *firesteel = firesteel_open(0, 0);
    if (!firesteel) return 1;
    bool succeeded = true;
    for (int i = 1; succeeded && i < argc; i++) succeeded = firesteel_sql(firesteel, argv[i], print_rows, NULL);
    if (!succeeded) fprintf(stderr, "%s\n", firesteel_error(firesteel));
    firesteel_close(firesteel);
    return !succeeded;
}
