/* The web page as one document. The build makes it from the files in page/. */
#pragma once

#include <jansson.h>

#include "base/text_buffer.h"

/* Its Content-Security-Policy, which admits only its own script and style. */
extern const char page_policy[];
/* A report goes between these. */
extern const char page_start[], page_end[];

/* With a report or a comparison from the doctor, the page stands alone. With NULL, it asks the server that sent it. */
void page_print(TextBuffer *out, const json_t *report);

/* Compact JSON that is safe inside a script element too. */
void page_print_json(TextBuffer *out, const json_t *value);
