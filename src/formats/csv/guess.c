#include "formats/csv/guess.h"

#include "base/utf8.h"
#include "text/characters.h"
#include "text/inference.h"
#include "text/number_text.h"

enum { SAMPLE_RECORDS = 200, SAMPLE_FIELDS = 64, MAX_TITLE_RECORDS = 20 };

typedef struct SampledRecord {
    Bytes line;
    size_t field_count;
    uint32_t filled_count, value_count; /* fields that are not empty, and those that are numbers or dates */
    bool has_stray_quote, is_padded;
} SampledRecord;

/* The first records under one dialect. */
typedef struct Guess {
    CsvDialect dialect;
    SampledRecord records[SAMPLE_RECORDS];
    uint32_t count, stray_count;
    size_t field_count;   /* the commonest above one, or one */
    uint32_t agree_count; /* the records that have so many fields */
    uint32_t title_count;
} Guess;

static bool is_value(Arena *arena, Bytes text) {
    DateSpelling spelling = date_spelling_any();
    date_spelling_observe(&spelling, text);
    return spelling.orders ||
           (ascii_is_digit(text.data[text.size - 1]) && infer_number_type(arena, without_commas(arena, text)));
}

static void sample_records(Arena *arena, const TextWindow *window, Guess *guess) {
    Bytes text = bytes_from(window->text, window->position), fields[SAMPLE_FIELDS];
    CsvScanner scanner = csv_scanner_make(arena, &guess->dialect, text, window->is_last);
    for (CsvRecord record; guess->count < SAMPLE_RECORDS &&
                           csv_next_record(&scanner, arena, (CsvProjection){NULL, SAMPLE_FIELDS}, fields, &record);) {
        SampledRecord sampled = {record.line, record.field_count, .has_stray_quote = record.has_stray_quote,
                                 .is_padded = record.field_count > 1};
        for (size_t i = 0; i < FS_MIN(record.field_count, (size_t)SAMPLE_FIELDS); i++) {
            Bytes field = text_trim(fields[i]);
            sampled.filled_count += field.size > 0;
            sampled.value_count += field.size > 0 && is_value(arena, field);
            sampled.is_padded &= i == 0 || field.size < fields[i].size;
        }
        guess->stray_count += record.has_stray_quote;
        if (!csv_is_empty_row(&guess->dialect, record.line)) guess->records[guess->count++] = sampled;
    }
}

static void count_fields(Guess *guess) {
    guess->field_count = 1;
    for (uint32_t i = 0; i < guess->count; i++) {
        size_t field_count = guess->records[i].field_count;
        uint32_t agree_count = 0;
        for (uint32_t j = 0; j < guess->count; j++) agree_count += guess->records[j].field_count == field_count;
        if (field_count == 1 || agree_count < guess->agree_count ||
            (agree_count == guess->agree_count && field_count < guess->field_count))
            continue;
        guess->field_count = field_count;
        guess->agree_count = agree_count;
    }
}

/* A title has fewer fields than the table, or is one text padded with separators, above a row of names. */
static void count_titles(Guess *guess) {
    const SampledRecord *records = guess->records;
    uint32_t first = 0, full = (uint32_t)FS_MIN(guess->field_count, (size_t)SAMPLE_FIELDS);
    while (first < FS_MIN(guess->count, (uint32_t)MAX_TITLE_RECORDS) &&
           (records[first].field_count < guess->field_count || records[first].filled_count <= full / 2))
        first++;
    if (first == guess->count || first == MAX_TITLE_RECORDS) return;
    bool are_titles = true;
    for (uint32_t i = 0; i < first; i++) are_titles &= records[i].field_count == 1;
    /* Above values, a short line is a header that lacks some names. */
    bool has_names = records[first].value_count * 2 <= records[first].filled_count &&
                     (records[first].value_count == 0 || first + 1 == guess->count ||
                      records[first].value_count < records[first + 1].value_count);
    if (are_titles || has_names) guess->title_count = first;
    /* In one column of text, a few lines may hold a separator by chance. */
    if (guess->agree_count * 2 <= guess->count - guess->title_count && records[guess->title_count].field_count == 1)
        guess->agree_count = 0;
}

static Guess *try_dialect(Arena *arena, const TextWindow *window, CsvDialect dialect) {
    Guess *guess = arena_new(arena, Guess);
    guess->dialect = dialect;
    sample_records(arena, window, guess);
    count_fields(guess);
    count_titles(guess);
    return guess;
}

static bool is_better(const Guess *a, const Guess *b) {
    int64_t a_score = (int64_t)a->agree_count - a->stray_count, b_score = (int64_t)b->agree_count - b->stray_count;
    if (a_score != b_score) return a_score > b_score;
    return a->agree_count > 0 && a->field_count > b->field_count;
}

static const Guess *best_guess(Arena *arena, const TextWindow *window, CsvDialect dialect, bool tries_separators,
                               bool tries_escapes) {
    static const char separators[] = ",;\t|";
    const char escapes[] = {dialect.quote, '\\'};
    if (tries_escapes) dialect.escape = escapes[0];
    const Guess *best = try_dialect(arena, window, dialect);
    for (size_t i = 0; i < (tries_separators ? strlen(separators) : 1); i++) {
        for (size_t j = 0; j < (tries_escapes ? sizeof(escapes) : 1); j++) {
            if (tries_separators) dialect.separator = (Bytes){&separators[i], 1};
            if (tries_escapes) dialect.escape = escapes[j];
            const Guess *guess = try_dialect(arena, window, dialect);
            if (is_better(guess, best)) best = guess;
        }
    }
    return best;
}

/* Only a row with as many numbers and dates as the next is taken for data. */
static bool has_header(const Guess *guess) {
    const SampledRecord *first = &guess->records[guess->title_count];
    if (first->value_count == 0 || guess->title_count + 1 >= guess->count) return first->value_count == 0;
    return first->value_count < first[1].value_count && first->filled_count >= first[1].filled_count;
}

typedef struct Guessing {
    const QueryContext *query;
    OptionList given;
    CsvReading *reading;
} Guessing;

static bool is_given(OptionList given, const char *key) { return option_text(given, key, NULL) != NULL; }

static FsStatus guess_from_file(void *context, uint32_t index, const File *file, Arena *arena, Arena *scratch,
                                FsError *err) {
    const Guessing *guessing = context;
    OptionList given = guessing->given;
    CsvOptions *options = &guessing->reading->options;
    TextWindow window = window_make(scratch, guessing->query, &guessing->reading->layout);
    FS_TRY(window_start(&window, file, &(FilePiece){.end = UINT64_MAX}, err));
    if (!is_given(given, "multiLine")) /* without quotes the file can be shared among cores */
        options->dialect.is_multi_line = memchr(window.text.data, options->dialect.quote, window.text.size) != NULL;
    const Guess *guess =
        best_guess(scratch, &window, options->dialect, !is_given(given, "sep") && !is_given(given, "delimiter"),
                   !is_given(given, "escape"));
    options->dialect = guess->dialect;
    guessing->reading->title_records = guess->agree_count ? guess->title_count : 0;
    if (!is_given(given, "header")) options->has_header = has_header(guess);
    if (guess->records[guess->title_count].is_padded) {
        options->dialect.trim_leading |= !is_given(given, "ignoreLeadingWhiteSpace");
        options->dialect.trim_trailing |= !is_given(given, "ignoreTrailingWhiteSpace");
    }
    return FS_OK;
}

FsStatus csv_guess_reading(Arena *arena, const QueryContext *query, DataFileList files, OptionList given,
                           CsvReading *reading, FsError *err) {
    reading->is_guessed = reading->layout.insists_on_utf8 = true;
    reading->options.infer_schema |= !is_given(given, "inferSchema");
    if (!is_given(given, "mode")) reading->options.mode = MODE_FAIL_FAST;
    Guessing guessing = {query, given, reading};
    return files_for_each(arena, query, (DataFileList){files.items, FS_MIN(files.count, 1)}, guess_from_file, &guessing,
                          err);
}

static void advise_on_encoding(TextBuffer *out, const CsvReading *reading, const TextWindow *window) {
    if (!reading->layout.encoding && memchr(window->text.data, 0, window->text.size))
        text_puts(out, " It seems to be UTF-16: set the option `encoding`, and `multiLine`.");
    else if (!window->is_valid)
        text_puts(out, " It is not UTF-8: set the option `encoding`, perhaps to 'ISO-8859-1' or 'windows-1252'.");
    else if (reading->layout.cuts_raw_lines && window->transcoder && transcoder_is_wide(window->transcoder))
        text_puts(out, " Its `encoding` needs the option `multiLine`.");
}

static void advise_on_layout(TextBuffer *out, const CsvOptions *options, const Guess *guess) {
    Bytes separator = guess->dialect.separator;
    if (!bytes_equal(separator, options->dialect.separator))
        text_printf(out, " Its separator seems to be '%.*s': set the option `sep`.", separator.data[0] == '\t' ? 2 : 1,
                    separator.data[0] == '\t' ? "\\t" : separator.data);
    if (guess->agree_count > 0 && guess->title_count > 0) {
        Bytes title = utf8_repair(out->arena, utf8_cut(guess->records[0].line, 60));
        text_printf(out,
                    " It seems to start with a title line, \"%.*s\": skip that with the option `comment`, or give a "
                    "schema and set the option `mode` to DROPMALFORMED.",
                    (int)title.size, title.data);
    } else if (!options->has_header && guess->count > 1 && guess->records[0].value_count == 0 &&
               guess->records[1].value_count > 0) {
        text_puts(out, " Its first line seems to name the columns: set the option `header`.");
    }
}

FsStatus csv_advise(Arena *arena, const QueryContext *query, const FileSource *source, const File *file,
                    const char **advice, FsError *err) {
    const CsvReading *reading = source->format_options;
    TextBuffer text = text_make(arena);
    TextWindow window = window_make(arena, query, &reading->layout);
    if (!reading->is_guessed) {
        FS_TRY(window_start(&window, file, &(FilePiece){.end = UINT64_MAX}, err));
        advise_on_encoding(&text, reading, &window);
        advise_on_layout(&text, &reading->options, best_guess(arena, &window, reading->options.dialect, true, false));
    }
    *advice = text_string(&text);
    return FS_OK;
}
