/* S3's replies, flattened. */
#pragma once

#include "base/list.h"

typedef struct XmlElement {
    const char *name, *text;
    uint32_t depth; /* 0 for the root */
} XmlElement;

/* In the order in which they end, so the root is last. */
typedef LIST_OF(XmlElement) XmlElementList;

/* Empty unless the text is well formed. */
XmlElementList xml_parse(Arena *arena, Bytes text);
/* The text of a child of the root, or "". */
const char *xml_child(XmlElementList elements, const char *name);
