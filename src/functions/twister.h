/* The Mersenne Twister, seeded as Apache Commons Math does. Spark's `shuffle` and `uuid` draw from it. */
#pragma once

#include "functions/random.h"

typedef struct Twister Twister;

/* The current morsel's generator. Uses `call->state`. */
Twister *call_twister(const Call *call);

uint32_t twister_next(Twister *twister);
/* From 0, below a positive `limit`. */
uint32_t twister_below(Twister *twister, int32_t limit);
