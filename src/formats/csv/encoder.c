#include "formats/csv/encoder.h"

#include "formats/text/lines.h"
#include "formats/text/rules.h"
#include "text/characters.h"
#include "text/csv_values.h"
#include "text/csv_writer.h"
#include "text/number_text.h"

static void *new_printer(Arena *arena, const void *style, TextBuffer *out) {
    CsvWriter writer = csv_writer_make(arena, style);
    return arena_copy(arena, &writer, sizeof(writer));
}

static FsStatus print_value(void *writer, TextBuffer *out, const Type *type, const Vector *values, uint32_t row,
                            bool is_first, FsError *err) {
    return csv_write_value(writer, out, values, row, is_first, err);
}

static bool may_be_in_number(char character) {
    return ascii_is_digit(character) || ascii_is_letter(character) || (character && strchr("+-.:", character));
}

static LineStyle line_style_of(const CsvStyle *style, const char *extension) {
    const CsvDialect *dialect = &style->options.dialect;
    char quote = (char)(style->quotes_all ? dialect->quote : 0);
    bool is_usual = (quote || !style->quotes_all) && !dialect->escape_escape &&
                    (dialect->line_end.size == 0 || (uint8_t)dialect->line_end.data[0] < ' ');
    bool quick_numbers = is_usual && !may_be_in_number(dialect->separator.data[0]) &&
                         !may_be_in_number(dialect->quote) && !may_be_in_number(dialect->escape) &&
                         !may_be_in_number(dialect->comment);
    return (LineStyle){.extension = extension,
                       .separator = dialect->separator,
                       .quick_numbers = quick_numbers,
                       .quick_strings = is_usual,
                       .quick_times =
                           quick_numbers && style->options.times.prints_as_usual ? &style->options.times : NULL,
                       .number_quote = quote,
                       .text_quote = quote,
                       .specials = {dialect->separator.data[0], dialect->quote, dialect->escape},
                       .special_first = dialect->comment,
                       .options = style,
                       .new_printer = new_printer,
                       .print = print_value};
}

FsStatus csv_open_encoder(Arena *arena, const Type *schema, OptionList options, const SqlSettings *settings,
                          const Encoder **out, FsError *err) {
    CsvStyle *style = arena_new(arena, CsvStyle);
    FS_TRY(csv_style_parse(arena, options, settings, style, err));
    const char *extension = option_text(options, "extension", "csv");
    if (strlen(extension) != 3 || !ascii_is_letter(extension[0]) || !ascii_is_letter(extension[1]) ||
        !ascii_is_letter(extension[2]))
        return option_fail(err, "The option `extension` must be three letters, not '%s'.", extension);
    const Vector **names = arena_array(arena, const Vector *, schema->field_count);
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (!csv_can_read(schema->fields[i].type)) return fail_column_type(arena, "CSV", &schema->fields[i], err);
        names[i] = vector_of_bytes(arena, &type_string, bytes_of(schema->fields[i].name));
    }
    TextBuffer header = text_make(arena);
    CsvWriter writer = csv_writer_make(arena, style);
    if (style->options.has_header) FS_TRY(csv_write_record(&writer, &header, names, schema->field_count, 0, err));
    LineStyle lines = line_style_of(style, extension);
    return line_encoder_open(arena, schema, options, &lines, text_bytes(&header), out, err);
}
