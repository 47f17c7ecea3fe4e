/* Plain text as a format: a row for each line, or for each file. */
#include "data/padded_string.h"
#include "formats/text/lines.h"
#include "formats/text/rules.h"
#include "formats/text/window.h"

enum { GUESSED_LINE_BYTES = 64 };

typedef struct TextReader {
    TextWindow window;
    bool has_given_whole;
    Vector *lines;
} TextReader;

static FsStatus check_schema(Arena *arena, const Type *schema, FsError *err) {
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].type->kind != TYPE_STRING)
            return fail_column_type(arena, "Text", &schema->fields[i], err);
    if (schema->field_count <= 1) return FS_OK;
    return fs_fail(err, "_LEGACY_ERROR_TEMP_1290",
                   "Text data source supports only a single column, and you have %u columns.", schema->field_count);
}

static FsStatus text_open(Arena *arena, const QueryContext *query, OptionList options, FileSource *source,
                          FsError *err) {
    static const Field value = {"value", &type_string, true};
    TextLayout *layout = arena_new(arena, TextLayout);
    FS_TRY(text_layout_parse(arena, options, false, layout, err));
    FS_TRY(option_flag(options, "wholetext", &layout->is_whole, err));
    layout->keeps_mark = layout->is_whole;
    source->format_options = layout;
    source->source.estimated_rows =
        layout->is_whole ? source->files.count : text_estimate_rows(source, GUESSED_LINE_BYTES);
    if (!source->data_schema) source->data_schema = type_struct(arena, &value, 1);
    return check_schema(arena, source->data_schema, err);
}

static FsStatus split_file(Arena *arena, Arena *scratch, const FileRequest *request, const File *file,
                           FilePieceList *pieces, FsError *err) {
    text_split(arena, request->source->format_options, &file->info, pieces);
    return FS_OK;
}

static FsStatus text_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err) {
    const Type *schema = request->source->data_schema;
    TextReader *reader = *out = arena_new(arena, TextReader);
    reader->window = window_make(arena, request->query, request->source->format_options);
    reader->lines = vector_new(arena, schema->field_count ? schema->fields[0].type : &type_string, BATCH_ROWS);
    return FS_OK;
}

static FsStatus text_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err) {
    TextReader *reader = state;
    reader->has_given_whole = false;
    return window_start(&reader->window, file, piece, err);
}

static FsStatus text_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err) {
    TextReader *reader = state;
    TextWindow *window = &reader->window;
    StringView *lines = reader->lines->values;
    uint32_t count = 0;
    if (window->layout->is_whole) {
        FS_TRY(window_read_rest(window, err));
        if (!reader->has_given_whole) lines[count++] = string_borrow(window->text.data, window->text.size);
        reader->has_given_whole = true;
    }
    for (Bytes line; !window->layout->is_whole && count < BATCH_ROWS;) {
        if (window_next_line(window, &line))
            lines[count++] = string_borrow_padded(line.data, (uint32_t)line.size);
        else if (count > 0 || window_is_done(window))
            break;
        else
            FS_TRY(window_move(window, err));
    }
    *row_count = reader->lines->length = count;
    return FS_OK;
}

static FsStatus text_read_column(void *state, Arena *scratch, uint32_t column, const Vector **out, FsError *err) {
    *out = ((const TextReader *)state)->lines;
    return FS_OK;
}

static FsStatus print_string(void *printer, TextBuffer *out, const Type *type, const Vector *values, uint32_t row,
                             bool is_first, FsError *err) {
    if (!vector_is_null(values, row)) text_append(out, vector_bytes_at(values, row));
    return FS_OK;
}

static FsStatus text_open_encoder(Arena *arena, const Type *schema, OptionList options, const SqlSettings *settings,
                                  const Encoder **out, FsError *err) {
    FS_TRY(check_schema(arena, schema, err));
    LineStyle style = {.extension = "txt", .is_raw = true, .quick_strings = true, .print = print_string};
    return line_encoder_open(arena, schema, options, &style, (Bytes){0}, out, err);
}

const Format text_format = {
    .name = "Text",
    .open = text_open,
    .split = split_file,
    .open_reader = text_open_reader,
    .start_piece = text_start_piece,
    .next_rows = text_next_rows,
    .read_column = text_read_column,
    .open_encoder = text_open_encoder,
};
