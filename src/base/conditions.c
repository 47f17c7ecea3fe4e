#include "base/conditions.h"

static const Condition conditions[] = {
    {"DATATYPE_MISMATCH", "42K09", EXCEPTION_ANALYSIS},
    {"INVALID_ATTRIBUTE_NAME_SYNTAX", "42601", EXCEPTION_ANALYSIS},
    {"NESTING_LIMIT_EXCEEDED", "54001", EXCEPTION_ANALYSIS},
    {"OPERATION_CANCELED", "HY008", EXCEPTION_SPARK},
    {"SIZE_LIMIT_EXCEEDED", "54000", EXCEPTION_SPARK},
    {"UNABLE_TO_ACQUIRE_MEMORY", "53200", EXCEPTION_SPARK},
    {"UNSUPPORTED_BY_FIRESTEEL", "0A000", EXCEPTION_UNSUPPORTED},
};

const Condition *condition_find(const char *name) {
    Bytes main_part = {name, strcspn(name, ".")};
    for (size_t i = 0; i < FS_COUNT_OF(conditions); i++)
        if (conditions[i].name[0] == name[0] && bytes_equal(bytes_of(conditions[i].name), main_part))
            return &conditions[i];
    return NULL;
}
