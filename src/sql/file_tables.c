/* A quoted path as a table: FROM 'sales.csv' WITH (encoding = 'windows-1252'). Spark has no such syntax. */
#include <strings.h>

#include "io/stream.h"
#include "sql/parser.h"

/* By the extension before that of a codec. Anything else, such as a folder, is Parquet. */
static const char *format_of(const char *path) {
    static const char *const formats[][2] = {{".csv", "csv"},   {".tsv", "csv"},    {".psv", "csv"},    {".txt", "csv"},
                                             {".json", "json"}, {".jsonl", "json"}, {".ndjson", "json"}};
    size_t end = strlen(path);
    if (stream_codec_of(path) != STREAM_PLAIN) end = (size_t)(strrchr(path, '.') - path);
    for (size_t i = 0; i < FS_COUNT_OF(formats); i++) {
        size_t size = strlen(formats[i][0]);
        if (size <= end && strncasecmp(path + end - size, formats[i][0], size) == 0) return formats[i][1];
    }
    return "parquet";
}

Plan *parse_file_table(Parser *parser) {
    Plan *plan = plan_new(parser->arena, PLAN_READ, NULL);
    const char *path = arena_string(parser->arena, advance(parser)->value);
    const char *name = path_is_http(path) ? arena_string(parser->arena, (Bytes){path, strcspn(path, "?#")}) : path;
    OptionList options = parse_options_after(parser, "WITH (");
    plan->read =
        (ReadRequest){option_text(options, "format", format_of(name)), .options = options, .guesses_layout = true};
    list_push(parser->arena, &plan->read.paths, path);
    return plan;
}
