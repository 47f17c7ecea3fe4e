/* What `to_char` shares with the encoding functions. */
#pragma once

#include "functions/function.h"

/* Binds `to_char` of a binary, which is `hex`, `base64` or `decode`. */
BindFunction bind_binary_to_char;
