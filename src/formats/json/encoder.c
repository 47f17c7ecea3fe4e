#include "formats/json/encoder.h"

#include "formats/text/lines.h"
#include "formats/text/rules.h"
#include "text/json/writer.h"

static void *new_printer(Arena *arena, const void *options, TextBuffer *out) {
    JsonWriter writer = json_writer_make(out, options);
    return arena_copy(arena, &writer, sizeof(writer));
}

static FsStatus print_value(void *writer, TextBuffer *out, const Type *type, const Vector *values, uint32_t row,
                            bool is_first, FsError *err) {
    return json_write(writer, type, values, row, err);
}

static void print_name(const void *options, TextBuffer *out, const char *name) {
    json_print_string(out, bytes_of(name), ((const JsonOptions *)options)->escaping);
    text_putc(out, ':');
}

FsStatus json_open_encoder(Arena *arena, const Type *schema, OptionList given, const SqlSettings *settings,
                           const Encoder **out, FsError *err) {
    JsonOptions *options = arena_new(arena, JsonOptions);
    FS_TRY(json_options_parse(arena, given, PATTERN_FOR_PRINTING, settings, options, err));
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (type_contains(schema->fields[i].type, TYPE_CALENDAR_INTERVAL))
            return fail_column_type(arena, "JSON", &schema->fields[i], err);
    LineStyle style = {.extension = "json",
                       .is_json = true,
                       .omits_nulls = options->ignores_null_fields,
                       .separator = bytes_of(","),
                       .quick_numbers = true,
                       .quick_strings = options->escaping == ESCAPE_FEWEST,
                       .quick_objects = !options->is_pretty,
                       .quick_times = options->times.prints_as_usual ? &options->times : NULL,
                       .text_quote = '"',
                       .specials = {'"', '\\'},
                       .options = options,
                       .new_printer = new_printer,
                       .print = print_value,
                       .print_name = print_name};
    return line_encoder_open(arena, schema, given, &style, (Bytes){0}, out, err);
}
