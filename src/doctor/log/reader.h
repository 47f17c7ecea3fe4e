/* Streams an event log, which has a JSON object on each line. */
#pragma once

#include <jansson.h>

#include "doctor/input.h"

typedef struct LogReader LogReader;

/* Going by the start of an input. */
bool looks_like_event_log(Bytes head);

/* It lives as long as the arena. */
FS_MUST_CHECK FsStatus log_reader_new(Arena *arena, LogReader **out, FsError *err);
/* Reads one file of the log. `head` is what has been read of it already. */
FS_MUST_CHECK FsStatus log_reader_feed(LogReader *reader, Bytes head, Input *input, FsError *err);
/* Fails if there was no event of Spark's. */
FS_MUST_CHECK FsStatus log_reader_finish(LogReader *reader, json_t **report, FsError *err);
