#include "plan/figures.h"

#include <inttypes.h>

enum { ROW_OVERHEAD_BYTES = 8, ASSUMED_STRING_BYTES = 20 };

const char *size_text(Arena *arena, double size_bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; size_bytes >= 2048 && unit + 1 < FS_COUNT_OF(units); unit++) size_bytes /= 1024;
    return arena_printf(arena, "%.1f %s", size_bytes, units[unit]);
}

double estimated_size_bytes(double rows, ExprList columns) {
    size_t row_bytes = ROW_OVERHEAD_BYTES;
    LIST_EACH (column, columns) {
        Layout layout = (*column)->type->layout;
        row_bytes += layout >= LAYOUT_STRING ? ASSUMED_STRING_BYTES : layout_width(layout);
    }
    return rows * (double)row_bytes;
}

const char *estimates_text(Arena *arena, const Plan *node) {
    return arena_printf(arena, "Statistics(sizeInBytes=%s, rowCount=%.0f)",
                        size_text(arena, estimated_size_bytes(node->estimated_rows, node->output)),
                        node->estimated_rows);
}

static void print_size(TextBuffer *out, const char *label, uint64_t size_bytes) {
    text_printf(out, ", %s=%s", label, size_text(out->arena, (double)size_bytes));
}

static void print_file_measures(TextBuffer *out, const Measures *measures) {
    uint64_t touched = measures->bytes_read + measures->bytes_cached, total = measures->byte_count;
    text_printf(out, ", files=%" PRIu64 " of %" PRIu64, (uint64_t)measures->files_read, (uint64_t)measures->file_count);
    print_size(out, "read", measures->bytes_read);
    print_size(out, "skipped", total - FS_MIN(touched, total));
    if (measures->bytes_cached) print_size(out, "cached", measures->bytes_cached);
}

static bool holds_rows(const Plan *node) {
    return node->kind == PLAN_JOIN || node->kind == PLAN_AGGREGATE || node->kind == PLAN_SORT ||
           node->kind == PLAN_WINDOW || node->kind == PLAN_REPARTITION;
}

const char *measures_text(Arena *arena, const Plan *node, const Plan *absorbed) {
    static const Measures nothing;
    const Measures *own = node->measures, *below = absorbed ? absorbed->measures : &nothing;
    if (!own->has_started) return "never started";
    TextBuffer text = text_make(arena);
    text_printf(&text, "rows=%" PRIu64 ", time=%.1f ms", (uint64_t)own->rows,
                (double)(own->nanos + below->nanos) / 1e6);
    if (node->kind == PLAN_SCAN) print_file_measures(&text, own);
    if (own->join_filters) text_printf(&text, ", joinFilters=%u", (uint32_t)own->join_filters);
    uint64_t memory_bytes = own->memory_bytes + below->memory_bytes,
             spill_bytes = own->spill_bytes + below->spill_bytes;
    if (memory_bytes || spill_bytes || holds_rows(absorbed ? absorbed : node)) {
        print_size(&text, "memory", memory_bytes);
        print_size(&text, "spill", spill_bytes);
    }
    return text_string(&text);
}
