#include "io/remote/xml.h"

#include <expat.h>
#include <limits.h>

#include "base/text_buffer.h"

typedef struct XmlReader {
    TextBuffer text;
    uint32_t depth;
    XmlElementList elements;
} XmlReader;

static void on_start(void *context, const char *name, const char **attributes) {
    XmlReader *reader = context;
    reader->depth++;
    reader->text.size = 0;
}

static void on_text(void *context, const char *text, int size) {
    text_append(&((XmlReader *)context)->text, (Bytes){text, (size_t)size});
}

static void on_end(void *context, const char *name) {
    XmlReader *reader = context;
    Arena *arena = reader->text.arena;
    list_push(arena, &reader->elements,
              (XmlElement){arena_string(arena, bytes_of(name)), arena_string(arena, text_bytes(&reader->text)),
                           --reader->depth});
    reader->text.size = 0;
}

XmlElementList xml_parse(Arena *arena, Bytes text) {
    XmlReader reader = {text_make(arena)};
    /* S3 pads a slow reply with white space, which may not come before a declaration. */
    while (text.size > 0 && (uint8_t)text.data[0] <= ' ') text = (Bytes){text.data + 1, text.size - 1};
    XML_Parser parser = text.size <= INT_MAX ? XML_ParserCreate(NULL) : NULL;
    if (!parser) return reader.elements;
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    if (XML_Parse(parser, text.data, (int)text.size, true) != XML_STATUS_OK) reader.elements.count = 0;
    XML_ParserFree(parser);
    return reader.elements;
}

const char *xml_child(XmlElementList elements, const char *name) {
    LIST_EACH (element, elements)
        if (element->depth == 1 && strcmp(element->name, name) == 0) return element->text;
    return "";
}
