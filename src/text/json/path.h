/* Paths such as $.a[0]['b c']. */
#pragma once

#include "base/list.h"
#include "base/text_buffer.h"

typedef enum JsonStepKind {
    STEP_FIELD,
    STEP_INDEX,
    STEP_EVERY_ELEMENT, /* [*] */
    STEP_NOWHERE,       /* .*, which Spark takes and never matches */
} JsonStepKind;

typedef struct JsonStep {
    JsonStepKind kind;
    Bytes name;
    uint64_t index;
} JsonStep;

typedef LIST_OF(JsonStep) JsonPath;

/* A variant's path has no wildcards, and may put a name in double quotes. */
typedef enum PathSyntax { PATH_OF_JSON, PATH_OF_VARIANT } PathSyntax;

/* The path shares nothing with the text. */
FS_MUST_CHECK bool json_path_parse(Arena *arena, Bytes text, PathSyntax syntax, JsonPath *out);

/* What `get_json_object` gives, appended to the empty `out`. False if there is nothing, or the document is bad. */
FS_MUST_CHECK bool json_path_extract(TextBuffer *out, Bytes document, JsonPath path);
