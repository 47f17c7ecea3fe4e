/* A function and a row of the table for each kind of relation. */
#include "base/nesting.h"
#include "connect/decode.h"

static RelationDecoder decode_relation;

static FsStatus add_input(Decoder *decoder, Plan *plan, const Pb__Relation *relation, FsError *err) {
    Plan *input;
    FS_TRY(decode_relation(decoder, relation, &input, err));
    list_push(decoder->arena, &plan->inputs, input);
    return FS_OK;
}

/* A node of this kind over one input. */
static FsStatus begin(Decoder *decoder, PlanKind kind, const Pb__Relation *input, Plan **out, FsError *err) {
    *out = plan_new(decoder->arena, kind, NULL);
    return add_input(decoder, *out, input, err);
}

static FsStatus decode_range(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    Plan *plan = *out = plan_new(decoder->arena, PLAN_RANGE, NULL);
    plan->range.start = relation->range->start;
    plan->range.end = relation->range->end;
    plan->range.step = relation->range->step;
    return FS_OK;
}

static FsStatus decode_sql(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__SQL *sql = relation->sql;
    if (sql->n_args || sql->n_pos_args) return fs_unsupported(err, "SQL parameters from a client before 4.0");
    *out = plan_new(decoder->arena, PLAN_SQL, NULL);
    (*out)->sql.text = decode_bytes(decoder, sql->query);
    SqlParameters *parameters = &(*out)->sql.parameters;
    for (size_t i = 0; i < sql->n_named_arguments; i++) {
        list_push(decoder->arena, &parameters->names, decode_name(decoder, sql->named_arguments[i]->key));
        FS_TRY(decode_exprs(decoder, &sql->named_arguments[i]->value, 1, &parameters->named, err));
    }
    return decode_exprs(decoder, sql->pos_arguments, sql->n_pos_arguments, &parameters->positional, err);
}

static FsStatus decode_pinned(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    *out = plan_new(decoder->arena, PLAN_PINNED, NULL);
    (*out)->name = decode_name(decoder, relation->cached_remote_relation->relation_id);
    return FS_OK;
}

static FsStatus decode_project(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Project *project = relation->project;
    *out = plan_new(decoder->arena, PLAN_PROJECT, NULL);
    if (project->input) FS_TRY(add_input(decoder, *out, project->input, err));
    return decode_exprs(decoder, project->expressions, project->n_expressions, &(*out)->exprs, err);
}

static FsStatus decode_filter(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_FILTER, relation->filter->input, out, err));
    return decode_expr(decoder, relation->filter->condition, &(*out)->condition, err);
}

static FsStatus decode_with_columns(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__WithColumns *with = relation->with_columns;
    FS_TRY(begin(decoder, PLAN_WITH_COLUMNS, with->input, out, err));
    for (size_t i = 0; i < with->n_aliases; i++) {
        const Expr *alias;
        FS_TRY(decode_alias(decoder, with->aliases[i], &alias, err));
        list_push(decoder->arena, &(*out)->exprs, alias);
    }
    return FS_OK;
}

static void add_rename(Decoder *decoder, Plan *plan, ProtoBytes name, ProtoBytes new_name) {
    list_push(decoder->arena, &plan->names, decode_name(decoder, name));
    list_push(decoder->arena, &plan->new_names, decode_name(decoder, new_name));
}

static FsStatus decode_rename(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__WithColumnsRenamed *rename = relation->with_columns_renamed;
    FS_TRY(begin(decoder, PLAN_RENAME, rename->input, out, err));
    for (size_t i = 0; i < rename->n_renames; i++)
        add_rename(decoder, *out, rename->renames[i]->col_name, rename->renames[i]->new_col_name);
    for (size_t i = 0; rename->n_renames == 0 && i < rename->n_rename_columns_map; i++)
        add_rename(decoder, *out, rename->rename_columns_map[i]->key, rename->rename_columns_map[i]->value);
    return FS_OK;
}

static FsStatus decode_to_df(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_TO_DF, relation->to_df->input, out, err));
    (*out)->names = decode_names(decoder, relation->to_df->column_names, relation->to_df->n_column_names);
    return FS_OK;
}

static FsStatus decode_drop(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Drop *drop = relation->drop;
    FS_TRY(begin(decoder, PLAN_DROP, drop->input, out, err));
    (*out)->names = decode_names(decoder, drop->column_names, drop->n_column_names);
    return decode_exprs(decoder, drop->columns, drop->n_columns, &(*out)->exprs, err);
}

static FsStatus decode_deduplicate(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Deduplicate *deduplicate = relation->deduplicate;
    if (deduplicate->within_watermark) return fs_unsupported(err, "`dropDuplicatesWithinWatermark`");
    if (!deduplicate->all_columns_as_keys && deduplicate->n_column_names == 0)
        return fs_unsupported(err, "`dropDuplicates` on an empty list of columns");
    FS_TRY(begin(decoder, PLAN_DEDUPLICATE, deduplicate->input, out, err));
    (*out)->names = decode_names(decoder, deduplicate->column_names, deduplicate->n_column_names);
    return FS_OK;
}

static FsStatus decode_join_type(Pb__Join__JoinType type, JoinType *out, FsError *err) {
    switch (type) {
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_INNER:
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_CROSS: *out = JOIN_INNER; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_OUTER: *out = JOIN_LEFT; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_RIGHT_OUTER: *out = JOIN_RIGHT; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_FULL_OUTER: *out = JOIN_FULL; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_SEMI: *out = JOIN_SEMI; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_ANTI: *out = JOIN_ANTI; return FS_OK;
    default: return fs_unsupported(err, "Join type number %d", (int)type);
    }
}

static FsStatus decode_join(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Join *join = relation->join;
    if (join->_join_data_type_case) return fs_unsupported(err, "`joinWith`");
    if (join->join_condition && join->n_using_columns > 0)
        return fail_invalid_plan(err, "A join has both a condition and columns to use.");
    FS_TRY(begin(decoder, PLAN_JOIN, join->left, out, err));
    FS_TRY(add_input(decoder, *out, join->right, err));
    FS_TRY(decode_join_type(join->join_type, &(*out)->join.type, err));
    (*out)->names = decode_names(decoder, join->using_columns, join->n_using_columns);
    return join->join_condition ? decode_expr(decoder, join->join_condition, &(*out)->condition, err) : FS_OK;
}

static FsStatus decode_set(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__SetOperation *set = relation->set_op;
    FS_TRY(begin(decoder, PLAN_SET, set->left_input, out, err));
    Plan *plan = *out;
    FS_TRY(add_input(decoder, plan, set->right_input, err));
    plan->set.all = set->is_all;
    plan->set.by_name = set->by_name;
    plan->set.allow_missing_columns = set->allow_missing_columns;
    switch (set->set_op_type) {
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_UNION: plan->set.op = SET_UNION; return FS_OK;
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_INTERSECT: plan->set.op = SET_INTERSECT; return FS_OK;
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_EXCEPT: plan->set.op = SET_EXCEPT; return FS_OK;
    default: return fs_unsupported(err, "Set operation number %d", (int)set->set_op_type);
    }
}

static FsStatus decode_aggregate(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Aggregate *aggregate = relation->aggregate;
    switch (aggregate->group_type) {
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_GROUPBY: break;
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_ROLLUP: return fs_unsupported(err, "`rollup`");
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_CUBE: return fs_unsupported(err, "`cube`");
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_PIVOT: return fs_unsupported(err, "`pivot`");
    case PB__AGGREGATE__GROUP_TYPE__GROUP_TYPE_GROUPING_SETS: return fs_unsupported(err, "`groupingSets`");
    default: return fs_unsupported(err, "Grouping type number %d", (int)aggregate->group_type);
    }
    FS_TRY(begin(decoder, PLAN_AGGREGATE, aggregate->input, out, err));
    FS_TRY(
        decode_exprs(decoder, aggregate->grouping_expressions, aggregate->n_grouping_expressions, &(*out)->keys, err));
    return decode_exprs(decoder, aggregate->aggregate_expressions, aggregate->n_aggregate_expressions, &(*out)->exprs,
                        err);
}

/* A total order is also an order within each partition. */
static FsStatus decode_sort(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Sort *sort = relation->sort;
    if (sort->n_order == 0) return fail_invalid_plan(err, "A sort has no keys.");
    FS_TRY(begin(decoder, PLAN_SORT, sort->input, out, err));
    for (size_t i = 0; i < sort->n_order; i++) {
        const Expr *key;
        FS_TRY(decode_sort_key(decoder, sort->order[i], &key, err));
        list_push(decoder->arena, &(*out)->exprs, key);
    }
    return FS_OK;
}

static FsStatus decode_limit(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_LIMIT, relation->limit->input, out, err));
    (*out)->limit = relation->limit->limit;
    return FS_OK;
}

static FsStatus decode_offset(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_LIMIT, relation->offset->input, out, err));
    (*out)->limit = NO_LIMIT;
    (*out)->offset = relation->offset->offset;
    return FS_OK;
}

static FsStatus decode_tail(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_TAIL, relation->tail->input, out, err));
    (*out)->limit = relation->tail->limit;
    return FS_OK;
}

static FsStatus decode_subquery_alias(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    if (relation->subquery_alias->n_qualifier > 0) return fs_unsupported(err, "A qualified alias");
    FS_TRY(begin(decoder, PLAN_ALIAS, relation->subquery_alias->input, out, err));
    (*out)->name = decode_name(decoder, relation->subquery_alias->alias);
    return FS_OK;
}

static FsStatus decode_hint(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Hint *hint = relation->hint;
    FS_TRY(begin(decoder, PLAN_HINT, hint->input, out, err));
    (*out)->name = decode_name(decoder, hint->name);
    return decode_exprs(decoder, hint->parameters, hint->n_parameters, &(*out)->exprs, err);
}

static FsStatus decode_repartition(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(begin(decoder, PLAN_REPARTITION, relation->repartition->input, out, err));
    (*out)->partition_count = relation->repartition->num_partitions;
    return FS_OK;
}

static FsStatus decode_repartition_by(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__RepartitionByExpression *repartition = relation->repartition_by_expression;
    FS_TRY(begin(decoder, PLAN_REPARTITION, repartition->input, out, err));
    (*out)->partition_count = repartition->num_partitions;
    return decode_exprs(decoder, repartition->partition_exprs, repartition->n_partition_exprs, &(*out)->exprs, err);
}

static FsStatus decode_show(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__ShowString *show = relation->show_string;
    FS_TRY(begin(decoder, PLAN_SHOW, show->input, out, err));
    (*out)->show.row_count = show->num_rows;
    (*out)->show.truncate = show->truncate;
    (*out)->show.vertical = show->vertical;
    (*out)->show.zone = decoder->settings->zone;
    return FS_OK;
}

static FsStatus decode_html(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__HtmlString *html = relation->html_string;
    FS_TRY(begin(decoder, PLAN_SHOW, html->input, out, err));
    (*out)->show.row_count = html->num_rows;
    (*out)->show.truncate = html->truncate;
    (*out)->show.html = true;
    (*out)->show.zone = decoder->settings->zone;
    return FS_OK;
}

static const struct {
    Pb__Relation__RelTypeCase kind;
    RelationDecoder *decode;
} decoders[] = {
    {PB__RELATION__REL_TYPE_READ, decode_read},
    {PB__RELATION__REL_TYPE_CATALOG, decode_catalog},
    {PB__RELATION__REL_TYPE_LOCAL_RELATION, decode_local_relation},
    {PB__RELATION__REL_TYPE_CACHED_LOCAL_RELATION, decode_cached_local_relation},
    {PB__RELATION__REL_TYPE_CHUNKED_CACHED_LOCAL_RELATION, decode_chunked_local_relation},
    {PB__RELATION__REL_TYPE_CACHED_REMOTE_RELATION, decode_pinned},
    {PB__RELATION__REL_TYPE_RANGE, decode_range},
    {PB__RELATION__REL_TYPE_SQL, decode_sql},
    {PB__RELATION__REL_TYPE_PROJECT, decode_project},
    {PB__RELATION__REL_TYPE_FILTER, decode_filter},
    {PB__RELATION__REL_TYPE_WITH_COLUMNS, decode_with_columns},
    {PB__RELATION__REL_TYPE_WITH_COLUMNS_RENAMED, decode_rename},
    {PB__RELATION__REL_TYPE_TO_DF, decode_to_df},
    {PB__RELATION__REL_TYPE_DROP, decode_drop},
    {PB__RELATION__REL_TYPE_DEDUPLICATE, decode_deduplicate},
    {PB__RELATION__REL_TYPE_JOIN, decode_join},
    {PB__RELATION__REL_TYPE_SET_OP, decode_set},
    {PB__RELATION__REL_TYPE_AGGREGATE, decode_aggregate},
    {PB__RELATION__REL_TYPE_SORT, decode_sort},
    {PB__RELATION__REL_TYPE_LIMIT, decode_limit},
    {PB__RELATION__REL_TYPE_OFFSET, decode_offset},
    {PB__RELATION__REL_TYPE_TAIL, decode_tail},
    {PB__RELATION__REL_TYPE_SUBQUERY_ALIAS, decode_subquery_alias},
    {PB__RELATION__REL_TYPE_HINT, decode_hint},
    {PB__RELATION__REL_TYPE_REPARTITION, decode_repartition},
    {PB__RELATION__REL_TYPE_REPARTITION_BY_EXPRESSION, decode_repartition_by},
    {PB__RELATION__REL_TYPE_SHOW_STRING, decode_show},
    {PB__RELATION__REL_TYPE_HTML_STRING, decode_html},
};

static FsStatus refuse(const Pb__Relation *relation, FsError *err) {
    return fs_unsupported(err, "The `%s` relation", proto_field_name(&relation->base, relation->rel_type_case));
}

static FsStatus decode_relation(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    if (!relation || !relation->rel_type_case) return fail_invalid_plan(err, "A relation is missing.");
    RelationDecoder *decode = NULL;
    for (size_t i = 0; i < FS_COUNT_OF(decoders) && !decode; i++)
        if (decoders[i].kind == relation->rel_type_case) decode = decoders[i].decode;
    if (!decode) return refuse(relation, err);

    FS_TRY(nesting_check(++decoder->plan_depth, err));
    FS_TRY(decode(decoder, relation, out, err));
    decoder->plan_depth--;
    if (relation->common)
        (*out)->frame_tag = decode_frame_tag(relation->common->_plan_id_case, relation->common->plan_id);
    return arena_check(decoder->arena, err);
}

FsStatus decode_plan(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(proto_refuse_unknown_fields((const ProtobufCMessage *)relation, err));
    FS_TRY(decode_relation(decoder, relation, out, err));
    return decoder->name_has_nul ? fs_unsupported(err, "A NUL character in a name, path or option") : FS_OK;
}
