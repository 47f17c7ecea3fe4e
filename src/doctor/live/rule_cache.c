/* fragmented-cache. Also notes which columns of each cache are read, for wide-cache. */
#include "catalog/config_keys.h"
#include "doctor/live/visit.h"
#include "doctor/wording.h"
#include "plan/figures.h"

#define CONFIG_MERGE_CACHED "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"
enum { FRAGMENTED_PARTITIONS = 200 };

static bool keeps_pages(const Plan *node) { return node->kind == PLAN_SCAN && node->scan.cache; }

static FsStatus note_columns(Examination *examination, const Visit *visit) {
    const char *key;
    FS_TRY(rows_key(examination, visit->plan, (TermList){0}, &key));
    json_t *read = json_array();
    LIST_EACH (column, visit->plan->output)
        if (column_map_get(&examination->needed, (*column)->id))
            json_array_append_new(read, json_of_text(examination->arena, (*column)->name));
    add_item(examination, "caches",
             json_pack("{ss so sI si so sb}", "key", key, "table",
                       json_of_text(examination->arena, source_words(examination, visit->plan)), "cached_frame",
                       (json_int_t)visit->frame - 1, "column_count", (int)visit->plan->output.count, "read", read,
                       "keeps_pages", has_node(examination->optimized, keeps_pages)));
    return FS_OK;
}

/* The cache whose partitions come from this shuffle, or NULL. */
static const Visit *cache_partitioned_by(const Visit *visit) {
    if (!needs_shuffle(visit) || (visit->plan->kind != PLAN_SORT && shuffle_keys(visit, 0).count == 0)) return NULL;
    while (visit && !visit->is_cached) {
        visit = visit->above;
        if (visit && (needs_shuffle(visit) || visit->plan->kind == PLAN_REPARTITION || visit->plan->kind == PLAN_LIMIT))
            return NULL;
    }
    return visit;
}

FsStatus check_cache(Examination *examination, const Visit *visit) {
    Arena *arena = examination->arena;
    if (visit->is_cached) FS_TRY(note_columns(examination, visit));
    const Visit *cache = cache_partitioned_by(visit);
    int64_t count = setting_number(examination, CONFIG_SHUFFLE_PARTITIONS);
    if (!cache || count < FRAGMENTED_PARTITIONS || setting_is_on(examination, CONFIG_MERGE_CACHED)) return FS_OK;
    const Plan *estimated;
    FS_TRY(examination->examiner->optimize(examination->examiner, cache->plan, false, &estimated));
    int64_t part_bytes =
        (int64_t)(estimated_size_bytes(estimated->estimated_rows, cache->plan->output) / (double)count);
    if (part_bytes >= MIB) return FS_OK;
    const char *table = source_words(examination, cache->plan);
    add_finding(
        examination,
        (LiveFinding){
            "fragmented-cache", "medium", "A cache has many tiny partitions",
            arena_printf(arena, "InMemoryRelation [%s]", exprs_words(examination, cache->plan->output)), table,
            arena_printf(
                arena,
                "Spark keeps the cache in %s partitions of an estimated %s, and every later action starts a task for each.",
                count_words(arena, count), size_words(arena, part_bytes)),
            "Before caching, lower " CONFIG_SHUFFLE_PARTITIONS ", or let Spark merge a cache's partitions.",
            "spark.conf.set(\"" CONFIG_MERGE_CACHED "\", True)",
            "Firesteel kept the rows in full batches, whatever the setting.", cache->frame, true});
    return FS_OK;
}
