/* A line's column tells its parent. Where it cannot, because the indentation is collapsed or Spark has misindented a
 * nested adaptive plan, the markers do: an operator takes children until one is marked as the last. */
#include "doctor/text/outline.h"

/* An operator on the path from the root to the latest line. */
typedef struct Frame {
    SparkNode *node;
    int32_t column, child_colons;
    bool has_true_column, awaits_input, awaits_subquery;
} Frame;

typedef struct Outline {
    Arena *arena;
    LIST_OF(Frame) path;
    SparkNodeList *roots;
    bool is_indented;
} Outline;

static bool is_indented(LineList lines) {
    int32_t least = INT32_MAX, most = 0;
    bool has_markers = false;
    LIST_EACH (line, lines) has_markers |= line->marker != 0;
    LIST_EACH (line, lines) {
        if (has_markers && !line->marker) continue;
        least = FS_MIN(least, line->indent);
        most = FS_MAX(most, line->indent);
    }
    return !has_markers || most - least > 1;
}

static Frame *top_of(const Outline *outline) {
    return outline->path.count ? &outline->path.items[outline->path.count - 1] : NULL;
}

static bool is_childless(const SparkNode *node) { return node->inputs.count + node->subqueries.count == 0; }

static bool takes_child(const Outline *outline, const Line *line, const SparkNode *child) {
    const Frame *frame = top_of(outline);
    const SparkNode *node = frame->node;
    if (outline->is_indented && frame->column >= line->column) return false;
    if (frame->has_true_column) return true;
    if (is_childless(node) && line->colons < frame->child_colons) return false;
    if (child->kind == NODE_CACHE && node->kind == NODE_CACHE_SCAN) return node->inputs.count == 0;
    if (child->kind != NODE_SUBQUERY) return frame->awaits_input;
    if (!is_childless(node) || node->kind == NODE_SUBQUERY) return frame->awaits_subquery;
    return !kind_is_leaf(node->kind) || line->colons == frame->child_colons;
}

static void attach(Outline *outline, const Line *line, SparkNode *child) {
    Frame *parent = top_of(outline);
    if (!parent) {
        list_push(outline->arena, outline->roots, child);
        return;
    }
    node_adopt(outline->arena, parent->node, child);
    if (child->kind == NODE_SUBQUERY || child->kind == NODE_CACHE)
        parent->awaits_subquery = line->marker == ':';
    else
        parent->awaits_input =
            line->marker == ':' || (kind_is_join(parent->node->kind) && parent->node->inputs.count < 2);
}

static bool is_initial_plan(const SparkNode *node) {
    return node->kind == NODE_SECTION && text_is(node->name, "Initial Plan");
}

/* Leaves the section that an Initial Plan follows: the innermost in its column, else the innermost. */
static void leave_section(Outline *outline, const Line *line) {
    uint32_t found = 0;
    for (uint32_t count = outline->path.count; count > 0; count--) {
        const Frame *frame = &outline->path.items[count - 1];
        if (frame->node->kind != NODE_SECTION || is_initial_plan(frame->node)) continue;
        if (!found || frame->column == line->column) found = count;
        if (frame->column == line->column) break;
    }
    outline->path.count = found ? found - 1 : 0;
}

static void add_line(Outline *outline, const Line *line) {
    SparkNode *node = node_new(outline->arena, line->text);
    const Frame *top = top_of(outline);
    bool follows_adaptive = top && top->node->kind == NODE_ADAPTIVE && is_childless(top->node);
    bool opens_section = top && top->node->kind == NODE_SECTION && is_childless(top->node);
    Frame frame = {node, line->column, line->colons + (line->marker == ':')};
    frame.awaits_input = !kind_is_leaf(node->kind) && !text_is(node->name, "ReusedSubquery");
    if (is_initial_plan(node) && top && !follows_adaptive) {
        leave_section(outline, line);
    } else {
        if (opens_section) frame.column = top->column;
        if (!top && !line->marker) frame.column = -1;
        if (!opens_section && node->kind != NODE_SECTION)
            while (top_of(outline) && !takes_child(outline, line, node)) outline->path.count--;
        attach(outline, line, node);
    }
    top = top_of(outline);
    frame.has_true_column = top ? top->has_true_column : outline->is_indented;
    if (node->kind == NODE_SECTION) {
        frame.child_colons = 0;
        frame.has_true_column &= !top || top->column < line->column;
    }
    list_push(outline->arena, &outline->path, frame);
}

FsStatus outline_parse(Arena *arena, LineList lines, SparkNodeList *roots, FsError *err) {
    Outline outline = {arena, .roots = roots, .is_indented = is_indented(lines)};
    LIST_EACH (line, lines) {
        add_line(&outline, line);
        FS_TRY(spark_plan_check_limits(lines.count, outline.path.count, err));
    }
    return FS_OK;
}
