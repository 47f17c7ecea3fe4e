#include "text/json/quick_path.h"

#include "text/characters.h"
#include "text/json/quick_scan.h"

typedef struct Search {
    const char *end, *found;
    const JsonStep *last_step;
} Search;

static FS_ALWAYS_INLINE const char *skip_spaces(const char *at) {
    while (FS_UNLIKELY((uint8_t)*at <= ' ') && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) at++;
    return at;
}

/* These return where the value ends, or NULL. `step` is the field to look for in it, or NULL. */

static const char *pass_container(Search *search, const char *at, const JsonStep *step, uint32_t depth);

static const char *pass_rare(const Search *search, const char *at) {
    JsonScanner scanner = json_scanner_make((Bytes){at, (size_t)(search->end - at)}, JSON_HIVE_LENIENCY);
    scanner.depth = 1;
    return json_next_value(&scanner).kind >= JSON_IS_ARRAY || scanner.failed ? NULL : scanner.at;
}

static FS_ALWAYS_INLINE const char *pass_value(Search *search, const char *at, const JsonStep *step, uint32_t depth) {
    if (*at == '{' || *at == '[') return pass_container(search, at, step, depth + 1);
    const char *end = skip_plain_scalar(at, search->end);
    return end ? end : memcmp(at, "null", 4) == 0 ? at + 4 : pass_rare(search, at);
}

static const char *pass_container(Search *search, const char *at, const JsonStep *step, uint32_t depth) {
    bool is_object = *at == '{', has_matched = false;
    char closer = is_object ? '}' : ']';
    if (depth > MAX_QUICK_DEPTH) return NULL;
    if (*(at = skip_spaces(at + 1)) == closer) return at + 1;
    for (;; at = skip_spaces(at + 1)) {
        const JsonStep *inner = NULL;
        if (is_object) {
            const char *name = at + 1, *name_end;
            if (*at != '"' || *(name_end = find_string_stop(name, search->end)) != '"' ||
                *(at = skip_spaces(name_end + 1)) != ':')
                return NULL;
            at = skip_spaces(at + 1);
            if (step && bytes_equal((Bytes){name, (size_t)(name_end - name)}, step->name)) {
                if (has_matched) return NULL;
                has_matched = true;
                if (step != search->last_step)
                    inner = step + 1;
                else if (*at != 'n')
                    search->found = at;
            }
        }
        if (!(at = pass_value(search, at, inner, depth))) return NULL;
        if (*(at = skip_spaces(at)) != ',') return *at == closer ? at + 1 : NULL;
    }
}

bool json_quick_find(Bytes document, JsonPath path, uint32_t step_count, size_t *out) {
    Search search = {document.data + document.size, .last_step = &path.items[step_count - 1]};
    const char *start = skip_spaces(document.data);
    if (*start != '{' || !pass_container(&search, start, path.items, 1)) return false;
    *out = search.found ? (size_t)(search.found - document.data) : NOT_FOUND;
    return true;
}
