/* The relations of `df.na` and `df.stat`, samples, and `observe`. */
#include "connect/decode.h"

static const Expr *double_literal(Decoder *decoder, double value) {
    return expr_literal(decoder->arena, vector_of_floating(decoder->arena, &type_double, value));
}

FsStatus decode_fill(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__NAFill *fill = relation->fill_na;
    if (fill->n_values == 0 || (fill->n_values > 1 && fill->n_values != fill->n_cols))
        return fail_invalid_plan(err, "`fillna` takes one value, or one for each column.");
    FS_TRY(decode_above(decoder, PLAN_FILL, fill->input, out, err));
    (*out)->names = decode_names(decoder, fill->cols, fill->n_cols);
    (*out)->casts_values = fill->n_values > 1;
    return decode_literals(decoder, fill->values, fill->n_values, &(*out)->exprs, err);
}

FsStatus decode_drop_nulls(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__NADrop *drop = relation->drop_na;
    FS_TRY(decode_above(decoder, PLAN_DROP_NULLS, drop->input, out, err));
    (*out)->names = decode_names(decoder, drop->cols, drop->n_cols);
    (*out)->limit = drop->_min_non_nulls_case ? drop->min_non_nulls : NO_LIMIT;
    return FS_OK;
}

FsStatus decode_replace(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__NAReplace *replace = relation->replace;
    FS_TRY(decode_above(decoder, PLAN_REPLACE, replace->input, out, err));
    (*out)->names = decode_names(decoder, replace->cols, replace->n_cols);
    for (size_t i = 0; i < replace->n_replacements; i++) {
        FS_TRY(decode_literals(decoder, &replace->replacements[i]->old_value, 1, &(*out)->exprs, err));
        FS_TRY(decode_literals(decoder, &replace->replacements[i]->new_value, 1, &(*out)->exprs, err));
    }
    return FS_OK;
}

FsStatus decode_summary(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    FS_TRY(decode_above(decoder, PLAN_SUMMARY, relation->summary->input, out, err));
    (*out)->names = decode_names(decoder, relation->summary->statistics, relation->summary->n_statistics);
    return FS_OK;
}

FsStatus decode_describe(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    static const char *statistics[] = {"count", "mean", "stddev", "min", "max"};
    const Pb__StatDescribe *describe = relation->describe;
    Plan *chosen;
    FS_TRY(decode_above(decoder, describe->n_cols ? PLAN_PROJECT : PLAN_ALIAS, describe->input, &chosen, err));
    for (size_t i = 0; i < describe->n_cols; i++) {
        const Expr *column = expr_new(decoder->arena, EXPR_STAR);
        if (!bytes_equal(from_proto(describe->cols[i]), bytes_of("*")))
            FS_TRY(decode_column(decoder, describe->cols[i], 0, &column, err));
        list_push(decoder->arena, &chosen->exprs, column);
    }
    *out = plan_new(decoder->arena, PLAN_SUMMARY, chosen);
    (*out)->names = (NameList){statistics, FS_COUNT_OF(statistics)};
    return FS_OK;
}

static FsStatus decode_statistic(Decoder *decoder, StatisticKind kind, const Pb__Relation *input,
                                 const ProtoBytes *columns, size_t count, Plan **out, FsError *err) {
    FS_TRY(decode_above(decoder, PLAN_STATISTIC, input, out, err));
    (*out)->statistic.kind = kind;
    (*out)->names = decode_names(decoder, columns, count);
    return FS_OK;
}

FsStatus decode_covariance(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__StatCov *cov = relation->cov;
    return decode_statistic(decoder, STATISTIC_COVARIANCE, cov->input, (ProtoBytes[]){cov->col1, cov->col2}, 2, out,
                            err);
}

FsStatus decode_correlation(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__StatCorr *corr = relation->corr;
    if (corr->_method_case && !bytes_equal(from_proto(corr->method), bytes_of("pearson")))
        return fail_requirement(err, "The only method of `corr` is 'pearson'.");
    return decode_statistic(decoder, STATISTIC_CORRELATION, corr->input, (ProtoBytes[]){corr->col1, corr->col2}, 2, out,
                            err);
}

FsStatus decode_quantiles(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__StatApproxQuantile *quantiles = relation->approx_quantile;
    FS_TRY(
        decode_statistic(decoder, STATISTIC_QUANTILES, quantiles->input, quantiles->cols, quantiles->n_cols, out, err));
    (*out)->statistic.parameter = quantiles->relative_error;
    for (size_t i = 0; i < quantiles->n_probabilities; i++)
        list_push(decoder->arena, &(*out)->exprs, double_literal(decoder, quantiles->probabilities[i]));
    return FS_OK;
}

FsStatus decode_frequent_items(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__StatFreqItems *items = relation->freq_items;
    FS_TRY(decode_statistic(decoder, STATISTIC_FREQUENT_ITEMS, items->input, items->cols, items->n_cols, out, err));
    (*out)->statistic.parameter = items->_support_case ? items->support : 0.01;
    return FS_OK;
}

FsStatus decode_sample(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Sample *sample = relation->sample;
    FS_TRY(decode_above(decoder, PLAN_SAMPLE, sample->input, out, err));
    (*out)->sample.lower = sample->lower_bound;
    (*out)->sample.upper = sample->upper_bound;
    (*out)->sample.with_replacement = sample->with_replacement;
    (*out)->sample.has_seed = sample->_seed_case != 0;
    (*out)->sample.seed = sample->seed;
    (*out)->sample.sorts_first = sample->deterministic_order;
    return FS_OK;
}

FsStatus decode_sample_by(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__StatSampleBy *sample = relation->sample_by;
    FS_TRY(decode_above(decoder, PLAN_SAMPLE, sample->input, out, err));
    (*out)->sample.has_seed = sample->_seed_case != 0;
    (*out)->sample.seed = sample->seed;
    FS_TRY(decode_exprs(decoder, &sample->col, 1, &(*out)->exprs, err));
    for (size_t i = 0; i < sample->n_fractions; i++) {
        FS_TRY(decode_literals(decoder, &sample->fractions[i]->stratum, 1, &(*out)->exprs, err));
        list_push(decoder->arena, &(*out)->exprs, double_literal(decoder, sample->fractions[i]->fraction));
    }
    return FS_OK;
}

FsStatus decode_observe(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__CollectMetrics *observe = relation->collect_metrics;
    FS_TRY(decode_above(decoder, PLAN_OBSERVE, observe->input, out, err));
    (*out)->name = decode_name(decoder, observe->name);
    return decode_exprs(decoder, observe->metrics, observe->n_metrics, &(*out)->exprs, err);
}
