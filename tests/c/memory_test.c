/* Arenas under a budget, and the thread pool. */
#include "base/arena.h"
#include "base/query_context.h"
#include "property.h"

static FsError err;

static void allocations_keep_their_contents_and_are_refunded(void **state) {
    MemoryBudget budget = {SIZE_MAX};
    Arena arena = arena_make(&budget);
    struct {
        uint8_t *bytes;
        size_t size;
    } held[200];
    for (size_t i = 0; i < FS_COUNT_OF(held); i++) {
        held[i].size = (size_t)random_between(1, INT64_C(1) << random_between(1, 19));
        held[i].bytes = memset(arena_alloc(&arena, held[i].size), (int)i, held[i].size);
        assert_int_equal((uintptr_t)held[i].bytes % 16, 0);
        ArenaMark mark = arena_mark(&arena);
        arena_zalloc(&arena, (size_t)random_between(1, 1 << 19));
        arena_rewind(&arena, mark);
        if (i % 3 == 0)
            assert_int_equal(arena_try_grow(&arena, &held[i].bytes, held[i].size, held[i].size * 3, &err), FS_OK);
    }
    for (size_t i = 0; i < FS_COUNT_OF(held); i++)
        assert_true(held[i].bytes[0] == i && held[i].bytes[held[i].size - 1] == i);
    arena_free(&arena);
    assert_int_equal(budget.used_bytes, 0);
}

static void the_budget_refuses_at_once_or_at_the_next_check(void **state) {
    MemoryBudget budget = {1 << 20};
    Arena arena = arena_make(&budget);
    void *allocation;
    assert_int_equal(arena_try_alloc(&arena, 2 << 20, &allocation, &err), FS_FAILED);
    assert_true(error_is_fatal(&err));
    assert_int_equal(arena_check(&arena, &err), FS_OK);
    arena_zalloc(&arena, 2 << 20);
    assert_int_equal(arena_check(&arena, &err), FS_FAILED);
    arena_free(&arena);
    assert_int_equal(budget.used_bytes, 0);
}

enum { TASK_COUNT = 5000, FIRST_FAILURE = 3210 };

static FsStatus count_or_fail(void *runs, size_t index, FsError *error) {
    ((uint8_t *)runs)[index]++;
    return index < FIRST_FAILURE ? FS_OK : fs_fail(error, "INTERNAL_ERROR", "%zu", index);
}

static void a_parallel_loop_reports_its_earliest_failure(void **state) {
    QueryContext query = {0};
    assert_int_equal(pool_create(7, &query.pool, &err), FS_OK);
    pool_acquire_core(query.pool);
    for (int round = 0; round < 50; round++) {
        uint8_t runs[TASK_COUNT] = {0};
        assert_int_equal(query_parallel_for(&query, TASK_COUNT, count_or_fail, runs, &err), FS_FAILED);
        assert_string_equal(err.message, "3210");
        for (size_t i = 0; i <= FIRST_FAILURE; i++) assert_int_equal(runs[i], 1);
    }
    pool_release_core(query.pool);
    pool_destroy(query.pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_keep_their_contents_and_are_refunded),
        cmocka_unit_test(the_budget_refuses_at_once_or_at_the_next_check),
        cmocka_unit_test(a_parallel_loop_reports_its_earliest_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
