/* What the commands that start an engine share. The parsers read `optarg`, and print what is wrong with it. */
#pragma once

#include "session/session.h"

#define ENGINE_OPTIONS_USAGE                       \
    "  --threads N           default: all cores\n" \
    "  --memory-limit SIZE   such as 512m or 8g; default: most of the machine's memory\n"

/* Prints the message, and returns false. */
bool complain(const char *format, ...) FS_PRINTF(1, 2);

bool parse_number(const char *option, int64_t min, int64_t max, int64_t *out);
bool parse_threads(EngineOptions *options);
bool parse_memory_limit(EngineOptions *options);
