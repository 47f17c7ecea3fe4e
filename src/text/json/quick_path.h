/* Finds a field in a document that is spelt as programs write them, and checks the rest on the way. */
#pragma once

#include "text/json/path.h"

/* Follows the path's first `step_count` steps, which are fields with ASCII names. Sets `*out` to the offset of the
 * value there, or to NOT_FOUND if it is absent or null. False if the document is unusual or bad. The document lies in
 * an arena and is followed by a zero. */
FS_MUST_CHECK bool json_quick_find(Bytes document, JsonPath path, uint32_t step_count, size_t *out);
