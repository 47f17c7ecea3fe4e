#include "doctor/text/blocks.h"

#include "doctor/file_scan.h"

enum { MAX_LINES_AHEAD = 16, MAX_LABEL_BYTES = 20, MIN_TERMINAL_COLUMNS = 60 };

typedef struct Finder {
    Arena *arena;
    const Line *line, *end;
    BlockList *blocks;
    Block heading; /* of the next tree */
    bool is_in_block, has_markers, is_in_remarks;
    size_t block_line_count;
} Finder;

static Block *open_block(const Finder *finder) {
    return finder->is_in_block ? &finder->blocks->items[finder->blocks->count - 1] : NULL;
}

static bool is_section(Bytes text) {
    return text_is(text, "== Final Plan ==") || text_is(text, "== Current Plan ==") ||
           text_is(text, "== Initial Plan ==");
}

static bool read_heading(const Line *line, Block *heading) {
    Bytes text = line->text;
    if (line->marker || is_section(text)) return false;
    *heading = (Block){.number = leading_number(text_after(text, "Hosting operator id = "))};
    if (text_ends(text, "== Physical Plan =="))
        heading->role = TREE_PHYSICAL;
    else if (text_ends(text, "== Optimized Logical Plan =="))
        heading->role = TREE_OPTIMIZED;
    else if (text_ends(text, " Logical Plan =="))
        heading->role = TREE_IGNORED;
    else if (text_starts(text, "== Subtree "))
        heading->role = leading_number(text_after(text, "Subtree ")) == 1 ? TREE_FIRST_SUBTREE : TREE_LATER_SUBTREE;
    else if (text_starts(text, "Subquery:") || text_starts(text, "Subplan:"))
        heading->role = TREE_SUBQUERY;
    else
        return text_starts(text, "== ") && text_ends(text, " ==");
    return true;
}

/* Whether a line without a marker draws an operator, going by its name. */
static bool names_operator(const Line *line, SparkNode *node) {
    *node = node_parse(line->text);
    bool is_label =
        text_starts(node->arguments, ":") || text_is_among(text_before(node->arguments, ":"), "type condition");
    return node->kind != NODE_UNKNOWN && !is_label && details_number(line->text) == UNKNOWN;
}

/* How many of the next lines close the brackets that this one leaves open, as when a literal holds line feeds. */
static size_t closing_line_count(const Finder *finder) {
    const Line *line = finder->line;
    int64_t balance = line->balance;
    for (size_t count = 1; balance > 0 && count <= MAX_LINES_AHEAD && line + count < finder->end; count++) {
        balance += line[count].balance;
        if (balance == 0 && !(line[count].marker && text_has(line->text, "..."))) return count;
    }
    return 0;
}

static bool is_wrapped(const Line *line) { return line->fills_width && line->whole.size >= MIN_TERMINAL_COLUMNS; }

/* Whether `next` holds more of the operator on `first`: fields on lines of their own, or what a terminal wrapped. */
static bool continues_operator(const Finder *finder, const Line *first, const Line *next) {
    SparkNode node;
    Block heading;
    if (next->marker || is_section(first->text) || is_section(next->text) || read_heading(next, &heading)) return false;
    if (text_is_among(leading_field_name(next->text), "Location PartitionFilters PushedFilters ReadSchema"))
        return true;
    if (next->follows_blank || text_starts(next->text, "```") || names_operator(next, &node)) return false;
    bool is_inside_tree = next + 1 < finder->end && next[1].marker && !next[1].follows_blank;
    return next->column > first->column || text_ends(next[-1].text, ",") ||
           (is_wrapped(next - 1) && (is_inside_tree || (is_wrapped(first) && !text_ends(next[-1].text, ">"))));
}

/* What follows "Join type: " or "Condition : ", if the text starts with such a label. */
static Bytes without_label(Bytes text) {
    Bytes label = text_before(text, ": ");
    bool is_label =
        label.size < text.size && label.size <= MAX_LABEL_BYTES && text.data[0] >= 'A' && text.data[0] <= 'Z';
    return is_label && !text_has(label, "(") ? text_after(text, ": ") : text;
}

/* A line that a terminal wrapped goes on exactly where it broke. Any other starts a field. */
static Bytes join_lines(Arena *arena, const Line *first, const Line *last) {
    SparkNode node = node_parse(first->text);
    TextBuffer text = text_make(arena);
    for (const Line *line = first; line <= last; line++) {
        const char *start = line->text.data, *end = start + line->text.size;
        if (is_wrapped(line)) end = line->whole.data + line->whole.size;
        if (line > first && is_wrapped(line - 1) && line->column <= first->column + 1) {
            start = line->whole.data;
        } else if (line > first) {
            bool follows_item = line[-1].balance == 0 && !text_ends(line[-1].text, ",") &&
                                (line > first + 1 || node.arguments.size > 0);
            text_puts(&text, follows_item && node.kind != NODE_SCAN ? ", " : " ");
            if (node.kind != NODE_SCAN) start = without_label(line->text).data;
        }
        text_append(&text, (Bytes){start, (size_t)(end - start)});
    }
    return text_bytes(&text);
}

/* Takes the current line and those that continue it, as one text. */
static Bytes take_text(Finder *finder, bool is_operator) {
    const Line *first = finder->line, *last = first + closing_line_count(finder);
    while (is_operator && last + 1 < finder->end && continues_operator(finder, first, last + 1)) last++;
    finder->line = last;
    return last == first ? first->text : join_lines(finder->arena, first, last);
}

static void start_block(Finder *finder, Block block) {
    list_push(finder->arena, finder->blocks, block);
    finder->heading = (Block){0};
    finder->is_in_block = true;
    finder->has_markers = false;
}

static void add_operator(Finder *finder) {
    Line line = *finder->line;
    line.text = take_text(finder, true);
    finder->has_markers |= line.marker != 0;
    finder->block_line_count++;
    list_push(finder->arena, &open_block(finder)->lines, line);
}

static bool extends_tree(const Finder *finder, const Block *tree) {
    const Line *line = finder->line, *last = &tree->lines.items[tree->lines.count - 1];
    SparkNode node;
    if (line->marker) return ascii_is_letter(line->text.data[0]) || ascii_is_one_of(line->text.data[0], "*!^'=(");
    if (is_section(line->text) || is_section(last->text)) return true;
    /* Someone may have removed the markers, and kept the indentation. */
    return !finder->has_markers && !line->follows_blank && line->column > tree->lines.items[0].column &&
           names_operator(line, &node);
}

/* Whether a line with a marker comes next, but for lines that continue this one. */
static bool has_child_line(const Finder *finder) {
    const Line *line = finder->line, *next = line + 1, *end = line + FS_MIN(finder->end - line, MAX_LINES_AHEAD);
    while (next < end && continues_operator(finder, line, next)) next++;
    return next < end && next->marker;
}

static bool starts_tree(const Finder *finder) {
    const Line *line = finder->line, *next = line + 1 < finder->end ? line + 1 : NULL;
    const Block *block = open_block(finder);
    if (block && block->details && (!line->follows_blank || line->marker)) return false;
    if (line->marker || is_section(line->text)) return !block;
    SparkNode node, below;
    bool is_known = names_operator(line, &node);
    if (finder->heading.role == TREE_SUBQUERY) return node.number != UNKNOWN; /* one that is reused has no tree */
    if (finder->heading.role != TREE_UNTITLED) {
        bool is_name = node.name.size > 0 && node.name.data[0] <= 'Z' && !text_starts(node.arguments, ":");
        return is_known || (is_name && (!line->follows_blank || has_child_line(finder)));
    }
    if (!is_known || finder->is_in_remarks) return false;
    if (has_child_line(finder) || (next && next->column > line->column && names_operator(next, &below))) return true;
    bool is_printed = text_has(node.arguments, "#") || node.number != UNKNOWN;
    return node.is_surely_physical && is_printed && (line->follows_blank || !block);
}

static void read_line(Finder *finder) {
    const Line *line = finder->line;
    Block *block = open_block(finder), heading;
    int64_t number = line->marker ? UNKNOWN : details_number(line->text);
    if (read_heading(line, &heading)) {
        finder->heading = heading;
        finder->is_in_block = false;
        finder->is_in_remarks = heading.role == TREE_UNTITLED; /* such as "== Photon Explanation ==" */
    } else if (number != UNKNOWN) {
        if (block && block->details) block->details->is_followed = true;
        Details details = {text_after(line->text, ") ")};
        start_block(finder, (Block){arena_copy(finder->arena, &details, sizeof(details)), number});
    } else if (block && !block->details && extends_tree(finder, block)) {
        add_operator(finder);
    } else if (starts_tree(finder)) {
        start_block(finder, finder->heading);
        add_operator(finder);
    } else if (block && block->details && !line->marker) {
        details_add_field(finder->arena, block->details, take_text(finder, false));
    }
}

FsStatus blocks_find(Arena *arena, LineList lines, BlockList *blocks, FsError *err) {
    if (lines.count == 0) return FS_OK;
    Finder finder = {arena, lines.items, lines.items + lines.count, blocks};
    for (; finder.line < finder.end; finder.line++) {
        read_line(&finder);
        FS_TRY(spark_plan_check_limits(FS_MAX(finder.block_line_count, blocks->count / 2), 0, err));
    }
    return FS_OK;
}
