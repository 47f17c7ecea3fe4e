#include "text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "text/characters.h"
#include "text/number_text.h"
#include "text/regex_syntax.h"

enum {
    SEARCHES_BEFORE_JIT = 16, /* a pattern that changes with each row is not worth compiling to machine code */
    MATCH_LIMIT = 100000000,  /* about a second */
    STACK_START_BYTES = 1 << 15,
    STACK_MAX_BYTES = 1 << 26,
};

struct Regex {
    RegexTranslation translation;
    pcre2_code *code; /* NULL for a literal */
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    uint64_t search_count;
    bool is_machine_code;

    Bytes subject;
    size_t previous_end;
    size_t next;     /* where the next search starts */
    size_t *offsets; /* each group's start and end */
};

static void regex_free(void *resource) {
    Regex *regex = resource;
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

static FsStatus fail_in_pcre(int code, FsError *err) {
    PCRE2_UCHAR message[128] = "";
    pcre2_get_error_message(code, message, sizeof(message));
    return fs_unsupported(err, "A regular expression that PCRE2 gives up on (%s)", message);
}

FsStatus regex_compile(Arena *arena, Bytes pattern, Regex **out, FsError *err) {
    Regex *regex = *out = arena_new(arena, Regex);
    FS_TRY(regex_translate(arena, pattern, &regex->translation, err));
    regex->offsets = arena_array(arena, size_t, 2);
    if (regex->translation.is_literal) return FS_OK;

    arena_defer(arena, regex_free, regex);
    pcre2_compile_context *options = pcre2_compile_context_create(NULL);
    if (!options) return fail_in_pcre(PCRE2_ERROR_NOMEMORY, err);
    pcre2_set_compile_extra_options(options, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    int code;
    size_t offset;
    regex->code = pcre2_compile((PCRE2_SPTR)text_string(&regex->translation.pcre), PCRE2_ZERO_TERMINATED, PCRE2_UTF,
                                &code, &offset, options);
    pcre2_compile_context_free(options);
    if (!regex->code) return fail_in_pcre(code, err);
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->context = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->context) return fail_in_pcre(PCRE2_ERROR_NOMEMORY, err);
    pcre2_set_match_limit(regex->context, MATCH_LIMIT);
    pcre2_set_heap_limit(regex->context, STACK_MAX_BYTES / 1024);
    regex->offsets = pcre2_get_ovector_pointer(regex->match);
    return FS_OK;
}

void regex_start(Regex *regex, Bytes subject) {
    regex->subject = subject.size ? subject : bytes_of("");
    regex->next = regex->previous_end = 0;
}

static int run_pcre(Regex *regex) {
    if (++regex->search_count == SEARCHES_BEFORE_JIT)
        regex->is_machine_code = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    /* For PCRE2, \G is where the search starts, so this kind cannot step past an empty match. */
    bool stays = regex->translation.needs_previous_end && regex->next > regex->previous_end;
    int outcome = (regex->is_machine_code ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)regex->subject.data, regex->subject.size, stays ? regex->previous_end : regex->next,
        PCRE2_NO_UTF_CHECK | (stays ? PCRE2_NOTEMPTY_ATSTART : 0), regex->match, regex->context);
    if (outcome != PCRE2_ERROR_JIT_STACKLIMIT || regex->stack) return outcome;
    regex->stack = pcre2_jit_stack_create(STACK_START_BYTES, STACK_MAX_BYTES, NULL);
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    return regex->stack ? run_pcre(regex) : outcome;
}

FsStatus regex_find(Regex *regex, bool *found, FsError *err) {
    *found = false;
    if (regex->next > regex->subject.size) return FS_OK;
    if (regex->code) {
        int outcome = run_pcre(regex);
        if (outcome < 0) return outcome == PCRE2_ERROR_NOMATCH ? FS_OK : fail_in_pcre(outcome, err);
    } else {
        regex->offsets[0] = bytes_find(regex->subject, regex->next, text_bytes(&regex->translation.literal));
        if (regex->offsets[0] == NOT_FOUND) return FS_OK;
        regex->offsets[1] = regex->offsets[0] + regex->translation.literal.size;
    }
    *found = true;
    size_t end = regex->next = regex->previous_end = regex_match_end(regex);
    if (end == regex_match_start(regex))
        regex->next += end < regex->subject.size ? character_at(regex->subject, end).size : 1;
    return FS_OK;
}

FsStatus regex_cut_pairs(Regex *regex, Arena *arena, int64_t max_cuts, Bytes *subject, FsError *err) {
    Bytes halves = bytes_of("??");
    bool found;
    regex_start(regex, halves);
    regex->next = regex->previous_end = 1;
    FS_TRY(regex_find(regex, &found, err));
    if (!found || regex_match_end(regex) != 1) return FS_OK;
    TextBuffer cut = text_make(arena);
    size_t copied = 0;
    for (regex_start(regex, *subject);;) {
        FS_TRY(regex_find(regex, &found, err));
        max_cuts -= found && regex_match_end(regex) > 0;
        if (!found || max_cuts <= 0) break;
        if (regex->next - regex_match_end(regex) != CHARACTER_MAX_BYTES) continue;
        text_append(&cut, bytes_between(*subject, copied, regex_match_end(regex)));
        text_append(&cut, halves);
        copied = regex->next;
        max_cuts--;
    }
    text_append(&cut, bytes_from(*subject, copied));
    *subject = text_bytes(&cut);
    return FS_OK;
}

size_t regex_match_start(const Regex *regex) { return regex->offsets[0]; }
size_t regex_match_end(const Regex *regex) { return regex->offsets[1]; }
uint32_t regex_group_count(const Regex *regex) { return regex->translation.group_names.count; }

Bytes regex_group(const Regex *regex, uint32_t group) {
    const size_t *offsets = regex->offsets + 2 * (size_t)group;
    return offsets[0] == PCRE2_UNSET ? bytes_of("") : bytes_between(regex->subject, offsets[0], offsets[1]);
}

/* After a "$". A further digit belongs to the number only if there is such a group. */
static bool take_group_reference(const Regex *regex, Bytes text, size_t *at, uint32_t *group) {
    if (*at < text.size && text.data[*at] == '{') {
        size_t end = bytes_find(text, *at, bytes_of("}"));
        *group = end == NOT_FOUND ? 0 : regex_group_named(&regex->translation, bytes_between(text, *at + 1, end));
        *at = end + 1;
        return *group != 0;
    }
    size_t start = *at;
    for (*group = 0; *at < text.size && ascii_is_digit(text.data[*at]); ++*at) {
        uint32_t longer = *group * 10 + (uint32_t)(text.data[*at] - '0');
        if (longer > regex_group_count(regex)) break;
        *group = longer;
    }
    return *at > start;
}

bool regex_expand(const Regex *regex, Bytes replacement, TextBuffer *out) {
    size_t copied = 0;
    for (size_t at = 0; at < replacement.size && out->size <= INT32_MAX;) {
        char character = replacement.data[at++];
        if (character != '\\' && character != '$') continue;
        text_append(out, bytes_between(replacement, copied, at - 1));
        uint32_t group;
        if (character == '\\' ? at == replacement.size : !take_group_reference(regex, replacement, &at, &group))
            return false;
        if (character == '$') text_append(out, regex_group(regex, group));
        copied = at;
        at += character == '\\';
    }
    text_append(out, bytes_from(replacement, copied));
    return true;
}
