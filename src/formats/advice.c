#include "formats/advice.h"

#include "base/utf8.h"
#include "formats/format.h"

/* The advice is a courtesy, and must not take long. */
enum { MAX_VISITED_NODES = 1000, MAX_ADVISED_SOURCES = 8, MAX_ADVICE_BYTES = 2000 };

typedef struct Advising {
    const QueryContext *query;
    const FileSource *sources[MAX_ADVISED_SOURCES];
    uint32_t source_count, visited_count;
    TextBuffer text;
} Advising;

static FsStatus advise_on_file(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                               FsError *err) {
    Advising *advising = context;
    const FileSource *source = advising->sources[advising->source_count - 1];
    const char *advice;
    FS_TRY(source->format->advise(scratch, advising->query, source, file, &advice, err));
    if (*advice)
        text_printf(&advising->text, " The cause may be how %s is read.%s", path_uri(scratch, file->info.path), advice);
    return FS_OK;
}

static void visit(Advising *advising, const Plan *plan) {
    if (!plan || ++advising->visited_count > MAX_VISITED_NODES) return;
    LIST_EACH (input, plan->inputs) visit(advising, *input);
    if (plan->kind != PLAN_SCAN || advising->source_count == MAX_ADVISED_SOURCES) return;
    const FileSource *source = (const FileSource *)plan->scan.source;
    for (uint32_t i = 0; i < advising->source_count; i++)
        if (advising->sources[i] == source) return;
    if (!source->format->advise || source->files.count == 0) return;
    advising->sources[advising->source_count++] = source;
    FsError *ignored = arena_new(advising->text.arena, FsError);
    (void)!files_for_each(advising->text.arena, advising->query, (DataFileList){source->files.items, 1}, advise_on_file,
                          advising, ignored);
}

static bool may_come_of_options(const FsError *err) {
    static const char *const conditions[] = {"UNRESOLVED_COLUMN",
                                             "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                                             "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
                                             "CANNOT_RESOLVE_DATAFRAME_COLUMN",
                                             "ASSIGNMENT_ARITY_MISMATCH",
                                             "NUM_COLUMNS_MISMATCH",
                                             "CAST_INVALID_INPUT",
                                             "CANNOT_PARSE_TIMESTAMP",
                                             "FAILED_READ_FILE.NO_HINT"};
    for (size_t i = 0; i < FS_COUNT_OF(conditions); i++)
        if (error_is(err, conditions[i])) return true;
    return false;
}

void advise_on_files(const QueryContext *query, const Plan *const *plans, uint32_t plan_count, FsError *err) {
    if (!may_come_of_options(err) || strstr(err->message, " The cause may be how ")) return;
    Arena arena = arena_make(query->budget);
    Advising advising = {query, .text = text_make(&arena)};
    for (uint32_t i = 0; i < plan_count; i++) visit(&advising, plans[i]);
    if (advising.text.size > 0) {
        Bytes advice = utf8_cut(text_bytes(&advising.text), MAX_ADVICE_BYTES);
        size_t kept = utf8_cut(bytes_of(err->message), sizeof(err->message) - advice.size - 1).size;
        *(char *)mempcpy(err->message + kept, advice.data, advice.size) = '\0';
    }
    arena_free(&arena);
}
