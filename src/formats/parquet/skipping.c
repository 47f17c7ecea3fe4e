#include "formats/parquet/skipping.h"

#include <math.h>

#include "data/compare.h"
#include "formats/parquet/bloom_filter.h"
#include "formats/parquet/page_index.h"
#include "plan/expr_tools.h"

/* Below this, reading the index costs about as much as reading the rows. */
enum { MIN_INDEXED_ROWS = 4 * BATCH_ROWS };

const Vector *statistics_range(Arena *scratch, const Conversion *conversion, const Statistics *statistics,
                               FsError *err) {
    if (!conversion->keeps_order || !statistics->min.data || !statistics->max.data) return NULL;
    PhysicalType physical = conversion->from.physical;
    size_t width = physical == PHYSICAL_BOOLEAN ? 1 : stored_width(&conversion->from);
    if (width > 0 && (statistics->min.size != width || statistics->max.size != width)) return NULL;
    StringView *stored = arena_array(scratch, StringView, 2);
    if (physical >= PHYSICAL_BYTE_ARRAY) {
        stored[0] = string_borrow(statistics->min.data, statistics->min.size);
        stored[1] = string_borrow(statistics->max.data, statistics->max.size);
    } else {
        memcpy(stored, statistics->min.data, width);
        memcpy((char *)stored + width, statistics->max.data, width);
    }
    const void *values;
    if (conversion_apply(conversion, scratch, stored, 2, &values, err) != FS_OK) return NULL;
    Vector *range = arena_new(scratch, Vector);
    *range = (Vector){.type = conversion->to, .length = 2, .values = (void *)values};
    bool has_nan = type_is_floating(range->type) && isnan(vector_floating_at(range, 1));
    return has_nan || value_compare(range, 0, range, 1) > 0 ? NULL : range;
}

static ColumnSummary summarize(Arena *scratch, const Leaf *leaf, const Statistics *known, uint64_t row_count,
                               FsError *err) {
    return (ColumnSummary){.has_no_nulls = known->null_count == 0 || leaf->definition_level == 0,
                           .has_only_nulls = known->null_count == (int64_t)row_count,
                           .range = statistics_range(scratch, &leaf->conversion, known, err)};
}

/* A column of the condition, with the page that the search stands in. */
typedef struct IndexedColumn {
    uint32_t column, leaf;
    const IndexedPage *page;
} IndexedColumn;

typedef LIST_OF(IndexedColumn) IndexedColumnList;

static BlockSummary block_of(const RowGroupFacts *group, const ColumnSummary *summaries) {
    return (BlockSummary){group->scratch, group->request->query, group->request->columns, summaries};
}

/* Judges each stretch of rows in which no column turns a page. */
static void search_pages(const RowGroupFacts *group, IndexedColumnList columns, ColumnSummary *summaries,
                         RowRangeList *out, FsError *err) {
    BlockSummary block = block_of(group, summaries);
    for (uint64_t begin = 0, end; begin < group->row_count; begin = end) {
        end = group->row_count;
        LIST_EACH (column, columns) {
            if (column->page->end_row == begin) column->page++;
            const IndexedPage *page = column->page;
            if (page->first_row == begin)
                summaries[column->column] = summarize(group->scratch, &group->binding->leaves.items[column->leaf],
                                                      &page->statistics, page->end_row - begin, err);
            end = FS_MIN(end, page->end_row);
        }
        if (!condition_may_hold(&block, group->request->condition)) continue;
        if (out->count > 0 && out->items[out->count - 1].end + BATCH_ROWS > begin)
            out->items[out->count - 1].end = end;
        else
            list_push(group->scratch, out, (RowRange){begin, end});
    }
}

FsStatus find_candidate_rows(const RowGroupFacts *group, RowRangeList *out, bool *all_pass, FsError *err) {
    Arena *scratch = group->scratch;
    const FileRequest *request = group->request;
    if (!request->condition) {
        list_push(scratch, out, (RowRange){0, group->row_count});
        return FS_OK;
    }
    ColumnSummary *summaries = arena_new_array(scratch, ColumnSummary, request->columns.count);
    IndexedColumnList tested = {0}, indexed = {0};
    ExprList read = {0};
    expr_collect_columns(scratch, request->condition, &read);
    for (uint32_t i = 0; i < request->columns.count; i++) {
        const Binding *column = &group->binding->columns[i];
        summaries[i].has_only_nulls = column->kind == BINDING_MISSING;
        if (column->kind != BINDING_LEAF || column->type->kind == TYPE_NULL ||
            columns_find(read, request->columns.items[i]->id) < 0)
            continue;
        const Leaf *leaf = &group->binding->leaves.items[column->first_leaf];
        const Statistics *known = &group->statistics[column->first_leaf];
        summaries[i] = summarize(scratch, leaf, known, group->row_count, err);
        summaries[i].filter = bloom_filter_new(scratch, group->file, known->bloom_filter, &leaf->conversion);
        list_push(scratch, &tested, (IndexedColumn){i, column->first_leaf});
    }
    BlockSummary block = block_of(group, summaries);
    if (!condition_may_hold(&block, request->condition)) return FS_OK;
    *all_pass = request->row_condition && condition_must_hold(&block, request->row_condition);
    LIST_EACH (column, tested) {
        summaries[column->column].filter = NULL; /* it has had its say */
        if (group->row_count >= MIN_INDEXED_ROWS && !(*all_pass && request->condition == request->row_condition))
            FS_TRY(page_index_read(scratch, group->file, &group->statistics[column->leaf], group->row_count,
                                   &column->page, err));
        if (column->page) list_push(scratch, &indexed, *column);
    }
    search_pages(group, indexed, summaries, out, err);
    return FS_OK;
}
