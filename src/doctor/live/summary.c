/* Merges the examinations of a job's queries, and applies the rules that need them all: repeated-scan and wide-cache.
 * The input may come from a file, so any field may be missing. */
#include "doctor/live/summary.h"

#include "doctor/syntax.h"
#include "doctor/wording.h"
#include "io/file.h"

#define JOB_KEY "firesteel_job"

enum { REPEATED_SCANS = 3, MIN_WIDE_COLUMNS = 8 };

typedef struct Summary {
    Arena *arena;
    json_t *findings; /* by rule, subject and place */
} Summary;

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *place_words(Arena *arena, const json_t *item) {
    const json_t *place = json_object_get(item, "place");
    if (!json_is_object(place)) return "";
    return arena_printf(arena, "%s:%lld", text_at(place, "file"),
                        (long long)json_integer_value(json_object_get(place, "line")));
}

static bool is_whole(const json_t *finding) {
    static const char *const fields[] = {"rule",     "severity", "title", "node",     "subject",
                                         "evidence", "fix",      "code",  "firesteel"};
    for (size_t i = 0; i < FS_COUNT_OF(fields); i++)
        if (!json_is_string(json_object_get(finding, fields[i]))) return false;
    return true;
}

static void merge_finding(Summary *summary, json_t *finding) {
    const char *key = arena_printf(summary->arena, "%s %s %s", text_at(finding, "rule"), text_at(finding, "subject"),
                                   place_words(summary->arena, finding));
    if (!is_whole(finding)) return;
    json_t *first = json_object_get(summary->findings, key);
    if (!first) json_object_set(summary->findings, key, finding);
    json_int_t count = first ? json_integer_value(json_object_get(first, "count")) : 0;
    json_object_set_new(first ? first : finding, "count", json_integer(count + 1));
}

/* For each key, the first item of each examination that has it. */
static json_t *group_by_key(const json_t *examinations, const char *array, bool once_a_query) {
    json_t *groups = json_object(), *examination, *item;
    size_t i, j;
    json_array_foreach(examinations, i, examination) {
        json_t *seen = json_object();
        json_array_foreach(json_object_get(examination, array), j, item) {
            const char *key = text_at(item, "key");
            if (once_a_query && json_object_get(seen, key)) continue;
            json_object_set_new(seen, key, json_true());
            if (!json_object_get(groups, key)) json_object_set_new(groups, key, json_array());
            json_array_append(json_object_get(groups, key), item);
        }
        json_decref(seen);
    }
    return groups;
}

/* A result that enough of the scans feed, or NULL. */
static json_t *shared_result(const json_t *scans) {
    json_t *counts = json_object(), *scan, *shared = NULL;
    size_t i;
    json_array_foreach(scans, i, scan) {
        json_t *result = json_object_get(scan, "result");
        const char *key = text_at(result, "key");
        json_int_t count = json_integer_value(json_object_get(counts, key)) + 1;
        json_object_set_new(counts, key, json_integer(count));
        if (*key && count == REPEATED_SCANS && !shared) shared = result;
    }
    json_decref(counts);
    return shared;
}

static void add_own(Summary *summary, json_t *finding, const json_t *at) {
    json_object_set(finding, "place", json_object_get(at, "place"));
    merge_finding(summary, finding);
    json_decref(finding);
}

static void check_repeated_scan(Summary *summary, const json_t *scans) {
    Arena *arena = summary->arena;
    if (json_array_size(scans) < REPEATED_SCANS) return;
    const json_t *scan = json_array_get(scans, 0), *result = shared_result(scans);
    const char *table = text_at(scan, "table");
    json_int_t size_bytes = json_integer_value(json_object_get(scan, "bytes"));
    if (!result && size_bytes < MIB) return;
    const char *evidence =
        arena_printf(arena, "%zu actions each read %s (%s) with the same filters%s.", json_array_size(scans), table,
                     size_words(arena, size_bytes), result ? ", and compute this frame again" : "");
    add_own(summary,
            json_pack("{ss ss ss ss ss ss ss ss ss}", "rule", "repeated-scan", "severity", "medium", "title",
                      "Several actions read the same data", "node", arena_printf(arena, "FileScan %s", table),
                      "subject", result ? text_at(result, "key") : table, "evidence", evidence, "fix",
                      result ? "Cache this frame, which they share."
                             : "Compute the results in one pass with conditional aggregates, or cache what they share.",
                      "code", "shared = shared.cache()", "firesteel",
                      "Firesteel read it each time too. Rows are kept only where the job calls cache()."),
            result ? result : scan);
}

static void check_wide_cache(Summary *summary, const json_t *reads) {
    Arena *arena = summary->arena;
    json_t *names = json_object(), *read, *name;
    TextBuffer list = text_make(arena);
    size_t i, j;
    json_array_foreach(reads, i, read) {
        json_array_foreach(json_object_get(read, "read"), j, name) {
            const char *text = json_string_value(name);
            if (!text || json_object_get(names, text)) continue;
            json_object_set_new(names, text, json_true());
            text_printf(&list, "%s%s", list.size ? ", " : "", python_string(arena, bytes_of(text)));
        }
    }
    json_int_t used = (json_int_t)json_object_size(names);
    json_decref(names);
    const json_t *cache = json_array_get(reads, 0);
    json_int_t count = json_integer_value(json_object_get(cache, "column_count"));
    if (count < MIN_WIDE_COLUMNS || used * 2 > count || used == 0) return;
    const char *table = text_at(cache, "table");
    add_own(
        summary,
        json_pack("{ss ss ss ss ss ss ss ss ss}", "rule", "wide-cache", "severity", "medium", "title",
                  "A cache holds columns that nothing reads", "node", arena_printf(arena, "InMemoryRelation %s", table),
                  "subject", table, "evidence",
                  arena_printf(arena, "Spark reads and keeps all %lld columns, and the job uses %lld.",
                               (long long)count, (long long)used),
                  "fix", "Select and filter before caching, or cache the result instead.", "code",
                  arena_printf(arena, "df = df.select(%s).cache()", text_string(&list)), "firesteel",
                  json_is_true(json_object_get(cache, "keeps_pages"))
                      ? "Firesteel kept only the columns that were read, still encoded, and let filters reach the scan."
                      : "Firesteel kept them all too, and gives them up when memory runs short."),
        cache);
}

static void check_groups(Summary *summary, json_t *groups, void (*check)(Summary *summary, const json_t *group)) {
    for (void *entry = json_object_iter(groups); entry; entry = json_object_iter_next(groups, entry))
        check(summary, json_object_iter_value(entry));
    json_decref(groups);
}

static json_t *ranked(json_t *findings) {
    static const char *const severities[] = {"high", "medium", "low"};
    json_t *sorted = json_array();
    for (size_t i = 0; i < FS_COUNT_OF(severities); i++) {
        for (void *entry = json_object_iter(findings); entry; entry = json_object_iter_next(findings, entry)) {
            json_t *finding = json_object_iter_value(entry);

            if (strcmp(text_at(finding, "severity"), severities[i]) == 0) json_array_append(sorted, finding);
        }
    }
    return sorted;
}

static json_t *summarize(Arena *arena, const json_t *examinations) {
    Summary summary = {arena, json_object()};
    json_t *notes = json_array(), *noted = json_object(), *examination, *item;
    size_t i, j;
    json_array_foreach(examinations, i, examination) {
        json_array_foreach(json_object_get(examination, "findings"), j, item) merge_finding(&summary, item);
        json_array_foreach(json_object_get(examination, "notes"), j, item) {
            const char *place = place_words(arena, item), *text = text_at(item, "text");
            if (json_object_get(noted, *place ? place : text)) continue;
            json_object_set_new(noted, *place ? place : text, json_true());
            json_array_append_new(notes, json_sprintf("%s%s%s", place, *place ? ": " : "", text));
        }
    }
    check_groups(&summary, group_by_key(examinations, "scans", true), check_repeated_scan);
    check_groups(&summary, group_by_key(examinations, "caches", false), check_wide_cache);
    json_t *report =
        json_pack("{ss so so s[] s[] s{sI} s{}}", "source", "job", "findings", ranked(summary.findings), "notes", notes,
                  "plans", "stages", "totals", "plans", (json_int_t)json_array_size(examinations), "operators");
    json_decref(summary.findings);
    json_decref(noted);
    return report;
}

bool looks_like_job(Bytes text) { return text_starts(text, "{\"" JOB_KEY "\""); }

FsStatus job_summarize(Arena *arena, Bytes text, json_t **report, FsError *err) {
    json_error_t error;
    json_t *job = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &error);
    if (!job) return read_fail(err, "The job's examinations are not JSON: %s.", error.text);
    *report = summarize(arena, json_object_get(job, JOB_KEY));
    json_decref(job);
    return FS_OK;
}
