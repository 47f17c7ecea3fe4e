#include "doctor/log/fields.h"

Bytes field_onward(Bytes json, const char *name) {
    Bytes wanted = bytes_of(name);
    for (size_t at = 1; (at = bytes_find(json, at, wanted)) != NOT_FOUND; at++) {
        size_t end = at + wanted.size;
        if (json.data[at - 1] != '"' || end == json.size || json.data[end++] != '"') continue;
        while (end < json.size && json.data[end] == ' ') end++;
        if (end < json.size && json.data[end] == ':') return bytes_from(json, end + 1);
    }
    return (Bytes){0};
}

static JsonScanner scanner_inside_event(Bytes json) {
    JsonScanner scanner = json_scanner_make(json, JSON_NON_NUMERIC_NUMBERS);
    scanner.depth = 1;
    return scanner;
}

JsonValue field_value(Bytes json, const char *name) {
    JsonScanner scanner = scanner_inside_event(field_onward(json, name));
    return json_next_value(&scanner);
}

Bytes field_string(Bytes json, const char *name) {
    JsonValue value = field_value(json, name);
    return value.kind == JSON_IS_STRING ? value.text : (Bytes){0};
}

int64_t value_as_figure(JsonValue value) {
    return value.kind == JSON_IS_INTEGER || value.kind == JSON_IS_STRING ? leading_number(value.text) : UNKNOWN;
}

JsonScanner container_open(Bytes json, JsonKind kind) {
    JsonScanner scanner = scanner_inside_event(json);
    return json_next_value(&scanner).kind == kind ? scanner : (JsonScanner){scanner.end, scanner.end, .failed = true};
}
