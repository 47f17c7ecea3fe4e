#include "formats/text/lines.h"

#include <strings.h>

#include "base/utf8.h"
#include "formats/text/window.h"
#include "io/compressor.h"

/* A shorter block would compress badly. */
enum { COMPRESSED_BLOCK_ROWS = BATCH_ROWS / 2 };

typedef struct LineEncoder {
    Encoder encoder;
    LineStyle style;
    TextLayout layout;
    StreamCodec codec;
} LineEncoder;

typedef struct LineWorker {
    LinePrinter *printer;
    Transcoder *transcoder;
    Compressor compressor;
} LineWorker;

static FsStatus open_worker(Arena *arena, const LineEncoder *encoder, LineWorker **out, FsError *err) {
    LineWorker *worker = arena_new(arena, LineWorker);
    worker->compressor.arena = arena;
    if (encoder->layout.encoding) FS_TRY(transcoder_open(arena, encoder->layout.encoding, &worker->transcoder, err));
    *out = worker;
    return line_printer_new(arena, &encoder->style, encoder->encoder.schema, encoder->layout.line_end, &worker->printer,
                            err);
}

static FsStatus finish_text(const LineEncoder *encoder, LineWorker *worker, Arena *scratch, Bytes text, Bytes *out,
                            FsError *err) {
    if (!encoder->style.is_raw) text = utf8_repair(scratch, text);
    if (worker->transcoder) {
        TextBuffer encoded = text_make(scratch);
        transcoder_encode(worker->transcoder, text, &encoded);
        text = text_bytes(&encoded);
    }
    return stream_compress(&worker->compressor, encoder->codec, text, out, err);
}

static FsStatus encode_lines(const Encoder *base, EncoderWorker *memory, BatchList rows, Bytes *bytes,
                             const void **summary, FsError *err) {
    const LineEncoder *encoder = (const LineEncoder *)base;
    LineWorker *worker = memory->state;
    if (!worker) FS_TRY(open_worker(memory->arena, encoder, &worker, err));
    memory->state = worker;
    line_printer_clear(worker->printer);
    const Vector **columns = arena_array(memory->scratch, const Vector *, base->schema->field_count);
    LIST_EACH (batch, rows) {
        for (uint32_t i = 0; i < base->schema->field_count; i++) columns[i] = batch_column(*batch, i);
        FS_TRY(line_printer_add(worker->printer, columns, (*batch)->row_count, err));
    }
    return finish_text(encoder, worker, memory->scratch, line_printer_text(worker->printer), bytes, err);
}

/* Java writes UTF-16 and UTF-32 with the high byte first, and only the former with a mark. ICU would mark each block.
 */
static bool settle_byte_order(TextLayout *layout) {
    bool has_mark = layout->encoding && strcasecmp(layout->encoding, "UTF-16") == 0;
    if (has_mark) layout->encoding = "UTF-16BE";
    if (layout->encoding && strcasecmp(layout->encoding, "UTF-32") == 0) layout->encoding = "UTF-32BE";
    return has_mark;
}

FsStatus line_encoder_open(Arena *arena, const Type *schema, OptionList options, const LineStyle *style, Bytes header,
                           const Encoder **out, FsError *err) {
    LineEncoder *encoder = arena_new(arena, LineEncoder);
    encoder->style = *style;
    FS_TRY(text_layout_parse(arena, options, !style->is_raw, &encoder->layout, err));
    FS_TRY(stream_codec_named(option_text(options, "compression", option_text(options, "codec", "none")),
                              &encoder->codec, err));
    if (encoder->layout.line_end.size == 0) encoder->layout.line_end = bytes_of("\n");
    encoder->encoder =
        (Encoder){schema, arena_printf(arena, ".%s%s", style->extension, stream_codec_extension(encoder->codec)),
                  encoder->codec == STREAM_PLAIN ? 1 : COMPRESSED_BLOCK_ROWS, .encode = encode_lines};
    *out = &encoder->encoder;

    /* Even an empty header is compressed, so that a file without rows is a valid one. */
    TextBuffer start = text_make(arena);
    if (settle_byte_order(&encoder->layout)) text_puts(&start, "\xEF\xBB\xBF");
    text_append(&start, header);
    if (header.size > 0) text_append(&start, encoder->layout.line_end);
    LineWorker *worker;
    FS_TRY(open_worker(arena, encoder, &worker, err));
    return finish_text(encoder, worker, arena, text_bytes(&start), &encoder->encoder.header, err);
}
