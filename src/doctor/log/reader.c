#include "doctor/log/reader.h"

#include "doctor/log/events.h"
#include "doctor/log/fields.h"

/* A chunk stays in the processor's cache between being read and being searched. */
enum { CHUNK_BYTES = 256 << 10, MAX_EVENT_BYTES = 32 << 20 };

struct LogReader {
    Arena *arena;
    Application *application;
    Buffer buffer;
    int64_t event_count, bad_line_count, long_line_count;
    bool ends_mid_line;
};

bool looks_like_event_log(Bytes head) {
    for (; head.size > 0; head = text_after(head, "\n")) {
        Bytes line = text_before(head, "\n"), type = field_string(line, "Event");
        bool is_object = text_starts(text_trim(line), "{") || text_starts(line, "\xEF\xBB\xBF{");
        if (is_object && text_has(type, "SparkListener")) return true;
    }
    return false;
}

FsStatus log_reader_new(Arena *arena, LogReader **out, FsError *err) {
    *out = arena_new(arena, LogReader);
    (*out)->arena = arena;
    return application_new(arena, &(*out)->application, err);
}

static FsStatus read_line(LogReader *reader, Bytes line, FsError *err) {
    line = text_trim(line);
    Bytes type = field_string(line, "Event");
    if (type.size == 0 || !text_ends(line, "}")) {
        reader->bad_line_count += line.size > 0;
        return FS_OK;
    }
    reader->event_count += text_has(type, "SparkListener");
    return event_apply(reader->application, type, line, err);
}

static bool is_whole_object(Bytes line) {
    JsonScanner scanner = container_open(line, JSON_IS_OBJECT);
    json_skip(&scanner, (JsonValue){JSON_IS_OBJECT});
    return !scanner.failed;
}

FsStatus log_reader_feed(LogReader *reader, Bytes head, Input *input, FsError *err) {
    Buffer *buffer = &reader->buffer;
    FS_TRY(buffer_reserve(reader->arena, buffer, head.size + CHUNK_BYTES, err));
    bytes_write(buffer->data, head);
    size_t size = head.size, searched = 0, added;
    bool is_skipping = false;
    do {
        FS_TRY(buffer_reserve(reader->arena, buffer, size + CHUNK_BYTES, err));
        size += added = input_read(input, buffer->data + size, CHUNK_BYTES);
        char *start = buffer->data, *end = start + size;
        for (char *next = start + searched, *stop; (stop = memchr(next, '\n', (size_t)(end - next)));
             start = next = stop + 1) {
            if (!is_skipping) FS_TRY(read_line(reader, (Bytes){start, (size_t)(stop - start)}, err));
            is_skipping = false;
        }
        size = (size_t)(end - start);
        if (size > MAX_EVENT_BYTES && !is_skipping) {
            reader->long_line_count++;
            is_skipping = true;
        }
        searched = size = is_skipping ? 0 : size;
        if (start != buffer->data) memmove(buffer->data, start, size);
    } while (added == CHUNK_BYTES);
    if (input->damage) report_note(reader->application->exam.report, "A file of the log ends early. %s", input->damage);
    Bytes last = text_trim((Bytes){buffer->data, size});
    if (is_whole_object(last)) return read_line(reader, last, err);
    reader->ends_mid_line |= last.size > 0;
    return FS_OK;
}

FsStatus log_reader_finish(LogReader *reader, json_t **out, FsError *err) {
    Application *application = reader->application;
    Report *report = application->exam.report;
    if (reader->event_count == 0) return read_fail(err, "It holds no whole Spark event. Expected an event log.");
    if (reader->ends_mid_line || !application->has_ended)
        report_note(report,
                    "The log is cut short%s, or the application is still running. It was read as far as it goes.",
                    reader->ends_mid_line ? " in the middle of an event" : "");
    if (reader->bad_line_count)
        report_note(report, "Lines that hold no event were skipped: %ld.", (long)reader->bad_line_count);
    if (reader->long_line_count)
        report_note(report, "Events of more than %d MiB were skipped: %ld.", MAX_EVENT_BYTES >> 20,
                    (long)reader->long_line_count);
    application_examine_all(application);
    *out = report_finish(report, application->start_ms == UNKNOWN ? 0 : application->end_ms - application->start_ms);
    return FS_OK;
}
