#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "text/number_text.h"

enum { MAX_THREADS = 4096 };

bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("firesteel: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

bool parse_number(const char *option, int64_t min, int64_t max, int64_t *out) {
    if (integer_parse(bytes_of(optarg), false, out) && *out >= min && *out <= max) return true;
    return complain("%s takes a number from %ld to %ld, not '%s'", option, (long)min, (long)max, optarg);
}

bool parse_threads(EngineOptions *options) {
    int64_t count;
    if (!parse_number("--threads", 1, MAX_THREADS, &count)) return false;
    options->thread_count = (uint32_t)count;
    return true;
}

bool parse_memory_limit(EngineOptions *options) {
    int64_t size;
    if (!byte_size_parse(bytes_of(optarg), &size) || size <= 0)
        return complain("--memory-limit takes a size such as 512m or 8g");
    options->memory_limit_bytes = (size_t)size;
    return true;
}
