/* Functions of URLs. */
#include "base/utf8.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/regex.h"
#include "text/url.h"

static Bytes url_part(const Url *url, Bytes name) {
    const struct {
        const char *name;
        Bytes text;
    } parts[] = {{"HOST", url->host},           {"PATH", url->path},         {"QUERY", url->query},
                 {"REF", url->fragment},        {"PROTOCOL", url->scheme},   {"FILE", url->file},
                 {"AUTHORITY", url->authority}, {"USERINFO", url->user_info}};
    for (size_t i = 0; i < FS_COUNT_OF(parts); i++)
        if (bytes_equal(name, bytes_of(parts[i].name))) return parts[i].text;
    return (Bytes){0};
}

/* Spark reads the key as a regular expression. */
static FsStatus compile_key(const Call *call, Arena *arena, Bytes key, void **out, FsError *err) {
    Regex *regex;
    FS_TRY(regex_compile(arena, bytes_of(arena_printf(arena, "(&|^)%s=([^&]*)", key.data)), &regex, err));
    *out = regex;
    return FS_OK;
}

static FsStatus parse_url_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes name = text_at(call, 1, row);
    if (call->arg_count > 2 && !bytes_equal(name, bytes_of("QUERY"))) return put_null(call, row);
    Url url;
    if (!url_parse(utf8_repair(call->arena, text_at(call, 0, row)), &url))
        return fail_if_ansi(call, row, err, "INVALID_URL",
                            "The URL %s is invalid. Use `try_parse_url` to get NULL instead.",
                            arg_as_sql(call, 0, row));
    Bytes part = url_part(&url, name);
    if (!part.data) return put_null(call, row);
    if (call->arg_count == 2) return put_borrowed(call, row, part);
    Regex *regex;
    bool found;
    FS_TRY(call_pattern(call, text_at(call, 2, row), compile_key, &regex, err));
    regex_start(regex, part);
    FS_TRY(regex_find(regex, &found, err));
    return found && regex_group_count(regex) >= 2 ? put_borrowed(call, row, regex_group(regex, 2))
                                                  : put_null(call, row);
}

static FsStatus encode_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    url_encode(out, utf8_repair(call->arena, arg_bytes(call, 0, row)));
    return FS_OK;
}
TEXT_KERNEL(encode_kernel, encode_rule)

static FsStatus decode_rule(const Call *call, uint32_t row, FsError *err) {
    TextBuffer decoded = text_make(call->arena);
    if (url_decode(&decoded, arg_bytes(call, 0, row)))
        return put_borrowed(call, row, utf8_repair(call->arena, text_bytes(&decoded)));
    return fail_unless_try(call, row, err, "CANNOT_DECODE_URL", "%s has a malformed escape.", arg_as_sql(call, 0, row));
}

#define PARSE "exact string, exact string, [exact string] -> string"

/* clang-format off */
const FunctionDef url_functions[] = {
    {"parse_url", PARSE, FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .rule = parse_url_rule,
     .summary = "A part of a URL, such as 'HOST', or the value of a key in its 'QUERY'."},
    {"try_parse_url", PARSE, FN_TAKES_CONSTANTS | FN_TRY, .rule = parse_url_rule,
     .summary = "As `parse_url`, or null."},
    {"url_encode", "string -> string", FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .kernel = encode_kernel,
     .summary = "Escapes a string as an HTML form does."},
    {"url_decode", "string -> string", FN_ALWAYS_NULLABLE, .rule = decode_rule, .summary = "Undoes `url_encode`."},
    {"try_url_decode", "string -> string", FN_TRY | FN_NEVER_FAILS, .rule = decode_rule,
     .summary = "As `url_decode`, or null."},
    {0},
};
/* clang-format on */
