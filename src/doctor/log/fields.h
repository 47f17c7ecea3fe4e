/* Picks fields out of an event without parsing what lies between them, which is most of a log.
 *
 * A quote inside a JSON string is escaped, so `"name":` can only be a field. The first one at any depth is taken. */
#pragma once

#include "doctor/syntax.h"
#include "text/json/scanner.h"

/* The text from the field's value to the end; empty if there is no such field. */
Bytes field_onward(Bytes json, const char *name);
/* JSON_IS_INVALID if there is no such field. */
JsonValue field_value(Bytes json, const char *name);
/* Still escaped; empty unless it is a string. */
Bytes field_string(Bytes json, const char *name);

/* Of a number, or a string of digits. UNKNOWN for anything else, or a negative number. */
int64_t value_as_figure(JsonValue value);
static inline int64_t field_figure(Bytes json, const char *name) { return value_as_figure(field_value(json, name)); }

/* Opens the array or object that the text starts with. Walking any other value finds nothing. */
JsonScanner container_open(Bytes json, JsonKind kind);
