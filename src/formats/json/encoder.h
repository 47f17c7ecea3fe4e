/* Writes JSON files, an object a line. */
#pragma once

#include "formats/encoder.h"

EncoderOpen json_open_encoder;
