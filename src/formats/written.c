#include "formats/written.h"

#include "text/value_text.h"

/* Hive's escapes. With `/` among them and `name=` in front, no value can lead out of its folder. */
static void append_escaped(TextBuffer *out, Bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^", byte))
            text_printf(out, "%%%02X", byte);
        else
            text_putc(out, (char)byte);
    }
}

const char *partition_folder(Arena *arena, const FileWrite *write, const Vector *const *columns, uint32_t row,
                             NameList *values) {
    TextBuffer folder = text_make(arena);
    *values = (NameList){0};
    for (uint32_t i = 0; i < write->partition_names.count; i++) {
        TextBuffer value = text_make(arena);
        if (!vector_is_null(columns[i], row))
            value_print(&value, columns[i], row, VALUE_AS_CAST, write->settings->zone);
        append_escaped(&folder, bytes_of(write->partition_names.items[i]));
        text_putc(&folder, '=');
        append_escaped(&folder, value.size ? text_bytes(&value) : bytes_of("__HIVE_DEFAULT_PARTITION__"));
        text_putc(&folder, '/');
        list_push(arena, values, value.size ? text_string(&value) : NULL);
    }
    return text_string(&folder);
}

static WrittenFile *last_file(const FileSeries *series) { return &series->files.items[series->files.count - 1]; }

FsStatus series_end_file(FileSeries *series, FsError *err) {
    if (!series->output) return FS_OK;
    const Encoder *encoder = series->write->encoder;
    WrittenFile *file = last_file(series);
    if (encoder->finish) FS_TRY(encoder->finish(encoder, series->arena, series->blocks, &file->footer, err));
    FS_TRY(output_write(series->output, file->footer, err));
    FS_TRY(output_finish(series->output, &file->info, err));
    series->output = NULL;
    return arena_check(series->arena, err);
}

FsStatus series_start_file(FileSeries *series, const QueryContext *query, uint32_t part, FsError *err) {
    const FileWrite *write = series->write;
    FS_TRY(series_end_file(series, err));
    if (part != series->part) series->number_in_part = 0;
    series->part = part;
    const char *name = arena_printf(series->arena, "%spart-%05u-%s%cc%03u%s", series->relative_folder,
                                    write->first_part + part, write->id, write->partition_names.count ? '.' : '-',
                                    series->number_in_part++, write->encoder->extension);
    list_push(series->arena, &series->files,
              (WrittenFile){.relative_path = name, .partition_values = series->partition_values});
    series->blocks.count = 0;
    series->size_bytes = write->encoder->header.size;
    FS_TRY(output_create(series->arena, query, path_join(series->arena, write->folder, name), &series->output, err));
    return output_write(series->output, write->encoder->header, err);
}

FsStatus series_add_block(FileSeries *series, EncodedBlock block, Bytes bytes, FsError *err) {
    block.offset = series->size_bytes;
    if (series->write->encoder->finish) list_push(series->arena, &series->blocks, block);
    series->size_bytes += bytes.size;
    last_file(series)->row_count += block.row_count;
    return output_write(series->output, bytes, err);
}
