/* Aggregates, and the relations that turn rows into columns or back. */
#include "connect/decode.h"
#include "eval/typed.h"
#include "plan/grouping_sets.h"

static FsStatus decode_pivot(Decoder *decoder, const Pb__Aggregate *aggregate, Plan *plan, FsError *err) {
    const Pb__Aggregate__Pivot *pivot = aggregate->pivot;
    if (!pivot) return fail_invalid_plan(err, "A pivot has no column.");
    plan->pivot.has_keys = true;
    plan->pivot.has_values = pivot->n_values > 0;
    FS_TRY(decode_exprs(decoder, aggregate->grouping_expressions, aggregate->n_grouping_expressions, &plan->pivot.keys,
                        err));
    FS_TRY(decode_exprs(decoder, &pivot->col, 1, &plan->pivot.columns, err));
    return decode_literals(decoder, pivot->values, pivot->n_values, &plan->pivot.values, err);
}

/* Each set lists its keys anew, and the analyzer merges those that are equal. */
static FsStatus decode_sets(Decoder *decoder, const Pb__Aggregate *aggregate, Plan *plan, FsError *err) {
    if (aggregate->n_grouping_sets == 0) return fail_invalid_plan(err, "`groupingSets` has no sets.");
    for (size_t i = 0; i < aggregate->n_grouping_sets; i++) {
        const Pb__Aggregate__GroupingSets *keys = aggregate->grouping_sets[i];
        IndexList set = {0};
        while (set.count < keys->n_grouping_set) list_push(decoder->arena, &set, plan->keys.count + set.count);
        FS_TRY(decode_exprs(decoder, keys->grouping_set, keys->n_grouping_set, &plan->keys, err));
        plan->unshown_key_count += set.count;
        list_push(decoder->arena, &plan->sets, set);
    }
    return FS_OK;
}

FsStatus decode_aggregate(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Aggregate *aggregate = relation->aggregate;
    bool pivots = aggregate->group_type == PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_PIVOT;
    FS_TRY(decode_above(decoder, pivots ? PLAN_PIVOT : PLAN_AGGREGATE, aggregate->input, out, err));
    Plan *plan = *out;
    FS_TRY(
        decode_exprs(decoder, aggregate->aggregate_expressions, aggregate->n_aggregate_expressions, &plan->exprs, err));
    if (pivots) return decode_pivot(decoder, aggregate, plan, err);
    FS_TRY(decode_exprs(decoder, aggregate->grouping_expressions, aggregate->n_grouping_expressions, &plan->keys, err));
    switch (aggregate->group_type) {
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_GROUPBY: return FS_OK;
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_ROLLUP:
        plan->sets = grouping_rollup(decoder->arena, grouping_singles(decoder->arena, plan->keys.count));
        return FS_OK;
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_CUBE:
        return grouping_cube(decoder->arena, grouping_singles(decoder->arena, plan->keys.count), &plan->sets, err);
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_GROUPING_SETS: return decode_sets(decoder, aggregate, plan, err);
    default: return fs_unsupported(err, "Grouping type number %d", (int)aggregate->group_type);
    }
}

FsStatus decode_unpivot(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Unpivot *unpivot = relation->unpivot;
    FS_TRY(decode_above(decoder, PLAN_UNPIVOT, unpivot->input, out, err));
    Plan *plan = *out;
    plan->name = decode_name(decoder, unpivot->variable_column_name);
    plan->names = decode_names(decoder, &unpivot->value_column_name, 1);
    plan->unpivot.has_ids = true;
    plan->unpivot.has_groups = unpivot->_values_case != 0;
    UnpivotGroup values = {0};
    if (plan->unpivot.has_groups)
        FS_TRY(decode_exprs(decoder, unpivot->values->values, unpivot->values->n_values, &values.columns, err));
    list_push(decoder->arena, &plan->unpivot.groups, values);
    return decode_exprs(decoder, unpivot->ids, unpivot->n_ids, &plan->unpivot.ids, err);
}

FsStatus decode_transpose(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Transpose *transpose = relation->transpose;
    if (transpose->n_index_columns > 1) return fail_invalid_plan(err, "`transpose` takes one index column.");
    FS_TRY(decode_above(decoder, PLAN_TRANSPOSE, transpose->input, out, err));
    return decode_exprs(decoder, transpose->index_columns, transpose->n_index_columns, &(*out)->exprs, err);
}

static FsStatus decode_label(Decoder *decoder, ProtoBytes column, const Expr **out, FsError *err) {
    FS_TRY(decode_column(decoder, column, 0, out, err));
    Expr *text = syntax_node(decoder->arena, EXPR_CAST, ARGS(*out));
    text->type = &type_string;
    *out = syntax_call(
        decoder->arena, "when",
        ARGS(syntax_call(decoder->arena, "isnull", ARGS(*out)), typed_string(decoder->arena, "null"), text));
    return FS_OK;
}

/* A pivot of counts, with 0 for null. */
FsStatus decode_crosstab(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    Arena *arena = decoder->arena;
    const Pb__StatCrosstab *crosstab = relation->crosstab;
    Plan *pivot;
    const Expr *row, *column, *zero = typed_integer(arena, &type_long, 0);
    FS_TRY(decode_above(decoder, PLAN_PIVOT, crosstab->input, &pivot, err));
    FS_TRY(decode_label(decoder, crosstab->col1, &row, err));
    FS_TRY(decode_label(decoder, crosstab->col2, &column, err));
    const char *corner =
        arena_printf(arena, "%s_%s", decode_name(decoder, crosstab->col1), decode_name(decoder, crosstab->col2));
    pivot->pivot.has_keys = true;
    pivot->pivot.keys = exprs_of(arena, syntax_alias(arena, row, corner));
    pivot->pivot.columns = exprs_of(arena, syntax_call(arena, "replace", ARGS(column, typed_string(arena, "`"))));
    pivot->exprs = exprs_of(arena, syntax_call(arena, "count", ARGS(zero)));
    *out = plan_new(arena, PLAN_FILL, pivot);
    (*out)->exprs = exprs_of(arena, zero);
    return FS_OK;
}
