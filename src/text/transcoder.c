#include "text/transcoder.h"

#include <strings.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

enum { PIVOT_UNITS = 1024, STEP_BYTES = 16 << 10 };

struct Transcoder {
    UConverter *other, *utf8;
    UChar pivot[PIVOT_UNITS], *pivot_read, *pivot_written;
};

static void close_transcoder(void *resource) {
    Transcoder *transcoder = resource;
    ucnv_close(transcoder->other);
    ucnv_close(transcoder->utf8);
}

/* For single bytes, ICU's own substitute is a control character. */
static void replace_bad_bytes(const void *context, UConverterToUnicodeArgs *args, const char *bytes, int32_t size,
                              UConverterCallbackReason reason, UErrorCode *status) {
    if (reason > UCNV_IRREGULAR) return;
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(args, u"\uFFFD", 1, 0, status);
}

FsStatus transcoder_open(Arena *arena, const char *encoding, Transcoder **out, FsError *err) {
    Transcoder *transcoder = *out = arena_new(arena, Transcoder);
    arena_defer(arena, close_transcoder, transcoder);
    UErrorCode status = *encoding && !strpbrk(encoding, "/,") ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    transcoder->other = ucnv_open(encoding, &status);
    transcoder->utf8 = ucnv_open("UTF-8", &status);
    ucnv_setToUCallBack(transcoder->other, replace_bad_bytes, NULL, NULL, NULL, &status);
    ucnv_setSubstString(transcoder->other, u"?", 1, &status);
    transcoder->pivot_read = transcoder->pivot_written = transcoder->pivot;
    if (U_SUCCESS(status)) return FS_OK;
    error_set(err, "INVALID_PARAMETER_VALUE.CHARSET",
              "The option `encoding` is invalid: expects a name such as UTF-8, UTF-16 or windows-1252, but got %s.",
              encoding);
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

FsStatus option_encoding(Arena *arena, OptionList options, const char **out, FsError *err) {
    const char *name = option_text(options, "encoding", option_text(options, "charset", "UTF-8"));
    *out = NULL;
    if (strcasecmp(name, "UTF-8") == 0 || strcasecmp(name, "UTF8") == 0) return FS_OK;
    *out = arena_string(arena, bytes_of(name));
    Transcoder *transcoder;
    return transcoder_open(arena, name, &transcoder, err);
}

bool transcoder_is_wide(const Transcoder *transcoder) { return ucnv_getMinCharSize(transcoder->other) > 1; }

void transcoder_reset(Transcoder *transcoder) {
    ucnv_reset(transcoder->other);
    ucnv_reset(transcoder->utf8);
    transcoder->pivot_read = transcoder->pivot_written = transcoder->pivot;
}

static void convert(Transcoder *transcoder, UConverter *to, UConverter *from, Bytes input, bool is_last,
                    TextBuffer *out) {
    const char *next = input.size ? input.data : "", *end = next + input.size;
    UErrorCode status;
    do {
        char *target = text_extend(out, STEP_BYTES);
        status = U_ZERO_ERROR;
        ucnv_convertEx(to, from, &target, target + STEP_BYTES, &next, end, transcoder->pivot, &transcoder->pivot_read,
                       &transcoder->pivot_written, transcoder->pivot + PIVOT_UNITS, false, is_last, &status);
        out->size = (size_t)(target - out->data);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (is_last) transcoder_reset(transcoder);
}

void transcoder_decode(Transcoder *transcoder, Bytes bytes, bool is_last, TextBuffer *out) {
    convert(transcoder, transcoder->utf8, transcoder->other, bytes, is_last, out);
}

void transcoder_encode(Transcoder *transcoder, Bytes text, TextBuffer *out) {
    convert(transcoder, transcoder->other, transcoder->utf8, text, true, out);
}
