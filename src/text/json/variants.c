#include "text/json/variants.h"

#include <stdlib.h>

#include "text/datetime_text.h"
#include "text/json/print.h"
#include "text/number_text.h"

/* A number without an exponent stays exact if it can. */
static void add_number(VariantBuilder *builder, Bytes text) {
    int64_t integer;
    DecimalText scanned;
    Int128 unscaled;
    double floating;
    bool has_exponent = memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size);
    if (integer_parse(text, false, &integer))
        variant_add_integer(builder, TYPE_LONG, integer);
    else if (!has_exponent && decimal_scan(text, &scanned) && scanned.scale <= DECIMAL_MAX_PRECISION &&
             decimal_from_scan(&scanned, DECIMAL_MAX_PRECISION, (int)scanned.scale, &unscaled))
        variant_add_decimal(builder, (Decimal){unscaled, (int)scanned.scale});
    else if (double_parse(text, &floating))
        variant_add_floating(builder, TYPE_DOUBLE, floating);
}

static FsStatus add_json(VariantBuilder *builder, JsonScanner *scanner, JsonValue value, FsError *err) {
    Arena *arena = builder->value.arena;
    VariantContainer container = variant_open(builder);
    JsonValue name, inner;
    switch (value.kind) {
    case JSON_IS_OBJECT:
        while (json_next_field(scanner, &name, &inner)) {
            variant_next_field(builder, json_characters(arena, name));
            FS_TRY(add_json(builder, scanner, inner, err));
        }
        return variant_close(builder, container, FORM_OBJECT, err);
    case JSON_IS_ARRAY:
        while (json_next_element(scanner, &inner)) {
            variant_next_element(builder);
            FS_TRY(add_json(builder, scanner, inner, err));
        }
        return variant_close(builder, container, FORM_ARRAY, err);
    case JSON_IS_STRING: variant_add_bytes(builder, TYPE_STRING, json_characters(arena, value)); break;
    case JSON_IS_INTEGER:
    case JSON_IS_FRACTION: add_number(builder, value.text); break;
    case JSON_IS_TRUE:
    case JSON_IS_FALSE: variant_add_integer(builder, TYPE_BOOLEAN, value.kind == JSON_IS_TRUE); break;
    default: variant_add_null(builder); break;
    }
    return FS_OK;
}

FsStatus variant_from_json(VariantBuilder *builder, JsonScanner *scanner, JsonValue value, VectorBuilder *out,
                           FsError *err) {
    variant_builder_reset(builder);
    FS_TRY(add_json(builder, scanner, value, err));
    if (scanner->failed) return fs_fail(err, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "The text is not JSON.");
    return variant_builder_finish(builder, out, err);
}

static void print_time(TextBuffer *out, const VariantNode *node, const TimeZone *zone) {
    char text[DATETIME_TEXT_BYTES];
    int64_t value = variant_integer(node);
    size_t size = node->kind == TYPE_DATE
                      ? date_print(text, (int32_t)value)
                      : timestamp_print(text, value, node->kind == TYPE_TIMESTAMP ? zone : time_zone_utc());
    text_printf(out, "\"%.*s", (int)size, text);
    if (node->kind == TYPE_TIMESTAMP) {
        int minutes = (int)(time_zone_at_instant(zone, value).offset_micros / MICROS_PER_MINUTE);
        text_printf(out, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    }
    text_putc(out, '"');
}

static void print_scalar(TextBuffer *out, const VariantNode *node, const TimeZone *zone) {
    char digits[NUMBER_TEXT_BYTES];
    switch (node->kind) {
    case TYPE_NULL: text_puts(out, "null"); break;
    case TYPE_BOOLEAN: text_puts(out, variant_integer(node) ? "true" : "false"); break;
    case TYPE_LONG: text_append(out, (Bytes){digits, integer_print(digits, variant_integer(node))}); break;
    case TYPE_DECIMAL: text_append(out, (Bytes){digits, decimal_print(digits, variant_decimal(node))}); break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE: json_print_floating(out, variant_floating(node), node->kind == TYPE_FLOAT); break;
    case TYPE_STRING: json_print_string(out, node->payload, ESCAPE_FEWEST); break;
    case TYPE_BINARY: json_print_binary(out, node->payload); break;
    default: print_time(out, node, zone); break;
    }
}

static FsStatus print_level(TextBuffer *out, Variant variant, const TimeZone *zone, FsError *err) {
    VariantNode node;
    FS_TRY(variant_read(variant, &node, err));
    if (node.kind != TYPE_ARRAY && node.kind != TYPE_STRUCT) {
        print_scalar(out, &node, zone);
        return FS_OK;
    }
    text_putc(out, node.kind == TYPE_ARRAY ? '[' : '{');
    for (uint32_t i = 0; i < node.count; i++) {
        if (i > 0) text_putc(out, ',');
        if (node.kind == TYPE_STRUCT) {
            Bytes key;
            FS_TRY(variant_key(&node, i, &key, err));
            json_print_string(out, key, ESCAPE_FEWEST);
            text_putc(out, ':');
            FS_TRY(arena_check(out->arena, err));
        }
        FS_TRY(variant_child(&node, i, &variant, err));
        FS_TRY(print_level(out, variant, zone, err));
    }
    text_putc(out, node.kind == TYPE_ARRAY ? ']' : '}');
    return FS_OK;
}

FsStatus variant_to_json(TextBuffer *out, Variant variant, const TimeZone *zone, FsError *err) {
    FS_TRY(variant_check(variant, err));
    return print_level(out, variant, zone, err);
}
