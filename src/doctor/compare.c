/* What changed between two reports. */
#include "doctor/doctor.h"
#include "doctor/syntax.h"

static bool have_same(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Removes a finding like the given one, if there is one. */
static bool take_match(json_t *findings, const json_t *wanted) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (have_same(finding, wanted, "rule") && have_same(finding, wanted, "subject"))
            return json_array_remove(findings, i) == 0;
    }
    return false;
}

static void add_change(json_t *changes, const char *name, const json_t *before, const json_t *after) {
    json_int_t old = json_integer_value(json_object_get(before, name)),
               new = json_integer_value(json_object_get(after, name));
    const char *unit = text_ends(bytes_of(name), "_ms")      ? "ms"
                       : text_ends(bytes_of(name), "_bytes") ? "bytes"
                                                             : "count";
    if (old != new)
        json_array_append_new(changes,
                              json_pack("{ss ss sI sI}", "name", name, "unit", unit, "before", old, "after", new));
}

static json_t *changes_between(const json_t *before, const json_t *after) {
    json_t *changes = json_array(), *value;
    json_t *old = json_object_get(before, "totals"), *new = json_object_get(after, "totals");
    const char *name;
    json_object_foreach(old, name, value) if (json_object_get(new, name)) add_change(changes, name, old, new);
    old = json_object_get(before, "operators");
    new = json_object_get(after, "operators");
    json_object_foreach(old, name, value) add_change(changes, name, old, new);
    json_object_foreach(new, name, value) if (!json_object_get(old, name)) add_change(changes, name, old, new);
    return changes;
}

json_t *doctor_compare(json_t *before, json_t *after) {
    json_t *gone = json_copy(json_object_get(before, "findings")), *stayed = json_array(), *came = json_array();
    json_t *findings = json_object_get(after, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        json_array_append(take_match(gone, json_array_get(findings, i)) ? stayed : came, json_array_get(findings, i));
    return json_pack("{so so so so sO sO sO}", "gone", gone, "stayed", stayed, "came", came, "changes",
                     changes_between(before, after), "findings", findings, "before", before, "after", after);
}
