#include "doctor/text/details.h"

enum { MAX_FIELDS = 64, MAX_SHARING_A_NUMBER = 16, MAX_NAME_BYTES = 40 };

int64_t details_number(Bytes line) {
    if (!text_starts(line, "(")) return UNKNOWN;
    Bytes digits = leading_word(bytes_from(line, 1)), rest = bytes_from(line, digits.size + 1);
    bool names_operator = text_starts(rest, ") ") && rest.size > 2 && rest.data[2] >= 'A' && rest.data[2] <= 'Z';
    return names_operator ? leading_number(digits) : UNKNOWN;
}

bool details_add_field(Arena *arena, Details *details, Bytes line) {
    Bytes label = text_before(line, ":"), name = text_trim(text_before(label, "["));
    if (label.size == line.size || label.size > MAX_NAME_BYTES || name.size == 0 || !ascii_is_letter(name.data[0]))
        return false;
    if (details->fields.count < MAX_FIELDS)
        list_push(arena, &details->fields, (DetailField){name, text_trim(text_after(line, ":"))});
    return true;
}

/* `data` is NULL if it is missing. */
static Bytes field_of(const Details *details, const char *name) {
    LIST_EACH (field, details->fields)
        if (text_is(field->name, name)) return field->value;
    return (Bytes){0};
}

static void append_item(TextBuffer *out, Bytes item) {
    if (item.size > 0 && out->size > 0) text_puts(out, ", ");
    text_append(out, item);
}

/* The tree has "Inner BuildRight", perhaps after "(skew=true)". */
static void write_join(TextBuffer *out, const SparkNode *node, const Details *details) {
    append_item(out, field_of(details, "Left keys"));
    append_item(out, field_of(details, "Right keys"));
    Bytes words = node->arguments.size ? node->arguments : field_of(details, "Join type");
    for (; words.size > 0; words = text_after(words, " "))
        if (!text_starts(words, "(")) append_item(out, text_before(words, " "));
    Bytes condition = field_of(details, "Join condition");
    if (!text_is(condition, "None")) append_item(out, condition.size ? condition : bytes_of("..."));
}

static void write_aggregate(TextBuffer *out, const SparkNode *node, const Details *details) {
    Bytes keys = field_of(details, "Keys"), functions = field_of(details, "Functions");
    Bytes lists = field_of(details, "Arguments"); /* Photon's */
    if (text_is(node_plain_name(node), "Agg") && text_starts(lists, "[")) keys = bytes_of("[]");
    if (!keys.data && !next_item(&lists, &keys)) return;
    if (!functions.data && !next_item(&lists, &functions)) functions = bytes_of("...");
    if (text_starts(keys, "keys=")) keys = text_after(keys, "=");
    if (text_starts(functions, "functions=")) functions = text_after(functions, "=");
    text_puts(out, "(keys=");
    text_append(out, keys);
    text_puts(out, ", functions=");
    text_append(out, functions);
    text_putc(out, ')');
}

static void write_scan(TextBuffer *out, const SparkNode *node, const Details *details) {
    text_append(out, node->arguments);
    text_putc(out, ' ');
    text_append(out, field_of(details, "Output"));
    const char *separator = " ";
    LIST_EACH (field, details->fields) {
        if (text_is(field->name, "Output")) continue;
        text_printf(out, "%s%.*s: ", separator, (int)field->name.size, field->name.data);
        text_append(out, field->value);
        separator = ", ";
    }
    /* An empty list is left out. The fields are in alphabetical order. */
    bool is_past =
        details->is_followed || field_of(details, "PushedFilters").data || field_of(details, "ReadSchema").data;
    if (is_past && !field_of(details, "PartitionFilters").data) text_printf(out, "%sPartitionFilters: []", separator);
}

static void write_reused(TextBuffer *out, Lookup by_number, const Details *details) {
    int64_t number = leading_number(text_after(details->heading, "operator id: "));
    const Details *original = lookup_get(by_number, KEY_OF(number));
    Bytes output = field_of(details, "Output");
    text_append(out, output.size ? output : bytes_of("[]"));
    if (!original) return;
    append_item(out, leading_word(original->heading));
    text_putc(out, ' ');
    text_append(out, field_of(original, "Arguments"));
}

void details_remember(Lookup by_number, int64_t number, Details *details) {
    Details *last = lookup_get(by_number, KEY_OF(number));
    if (!last) lookup_put(by_number, KEY_OF(number), details);
    for (int count = 1; last && count < MAX_SHARING_A_NUMBER; last = last->next, count++) {
        if (last->next) continue;
        last->next = details;
        return;
    }
}

static const Details *take_details(Lookup by_number, const SparkNode *node) {
    Details *first = lookup_get(by_number, KEY_OF(node->number)), *chosen = NULL;
    for (Details *details = first; details && (!chosen || chosen->is_used); details = details->next)
        if (bytes_start_with(details->heading, node->name)) chosen = details;
    if (chosen) chosen->is_used = true;
    return chosen ? chosen : first;
}

bool details_apply(Arena *arena, Lookup by_number, SparkNode *node) {
    static const Details none;
    const Details *found = take_details(by_number, node), *details = found ? found : &none;
    TextBuffer out = text_make(arena);
    if (kind_is_join(node->kind) && !field_of(details, "Arguments").data) {
        write_join(&out, node, details);
    } else if (node->kind == NODE_AGGREGATE) {
        write_aggregate(&out, node, details);
    } else if (node->kind == NODE_SCAN) {
        write_scan(&out, node, details);
    } else if (node->kind == NODE_REUSED) {
        write_reused(&out, by_number, details);
    } else {
        const char *name = node->kind == NODE_FILTER    ? "Condition"
                           : node->kind == NODE_PROJECT ? "Output"
                                                        : "Arguments";
        Bytes value = field_of(details, name);
        text_append(&out, node->arguments);
        append_item(&out, value.data ? value : field_of(details, "Arguments"));
    }
    node->arguments = text_trim(text_bytes(&out));
    return found;
}
