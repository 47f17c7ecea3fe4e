/* The encoder of CSV, JSON and text: lines, then their encoding, then their compression. */
#pragma once

#include "formats/encoder.h"
#include "formats/text/cells.h"

/* Reads `lineSep`, `compression` and, unless the style is raw, `encoding`. `header` is a line without its end, or
 * empty. */
FS_MUST_CHECK FsStatus line_encoder_open(Arena *arena, const Type *schema, OptionList options, const LineStyle *style,
                                         Bytes header, const Encoder **out, FsError *err);
