/* Writes CSV files. */
#pragma once

#include "formats/encoder.h"

EncoderOpen csv_open_encoder;
