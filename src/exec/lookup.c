#include "exec/lookup.h"

#include "plan/expr_tools.h"

static bool all_among(ExprList exprs, ExprList keys) {
    LIST_EACH (expr, exprs)
        if ((*expr)->kind != EXPR_COLUMN || columns_find(keys, (*expr)->id) < 0) return false;
    return true;
}

/* The side of the join's equalities that is among the keys. A padded row's build keys say nothing. */
static ExprList determining_keys(const Lookup *lookup, ExprList keys) {
    if (all_among(lookup->join->keys, keys)) return lookup->join->keys;
    bool is_usable = lookup->join->output == PROBE_PAIRS && all_among(lookup->build_keys, keys);
    return is_usable ? lookup->build_keys : (ExprList){0};
}

LookupList lookups_reduce_keys(Stream *input, ExprList *keys) {
    Arena *arena = input->execution->arena;
    LookupList used = {0};
    /* A later join may look up by what an earlier one found, so it goes first. */
    for (uint32_t i = input->lookups.count; i-- > 0;) {
        Lookup lookup = *input->lookups.items[i];
        ExprList determining = determining_keys(&lookup, *keys), kept = {0};
        LIST_EACH (key, *keys)
            if (columns_find(lookup.build_columns, (*key)->id) < 0 || columns_find(determining, (*key)->id) >= 0)
                list_push(arena, &kept, *key);
        if (determining.count == 0 || kept.count == keys->count || !lookup.join->table->is_unique) continue;
        *keys = kept;
        JoinOperator *again = arena_copy(arena, lookup.join, sizeof(JoinOperator));
        again->keys = determining;
        again->condition = NULL;
        again->index = NULL;
        lookup.join = again;
        list_push(arena, &used, lookup);
        LIST_EACH (held, input->arenas)
            if (*held == lookup.arena) *held = arena_child(arena);
    }
    return used;
}

void lookups_restore_keys(Stream *groups, LookupList lookups) {
    for (uint32_t i = lookups.count; i-- > 0;) {
        JoinOperator *join = (JoinOperator *)lookups.items[i].join;
        join->probe_columns = groups->columns;
        groups->columns = exprs_concatenate(groups->execution->arena, groups->columns, lookups.items[i].build_columns);
        stream_append(groups, &join->op, &join_probe_ops);
        stream_hold(groups, lookups.items[i].arena);
    }
}
