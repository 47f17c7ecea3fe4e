/* Cost mode prints estimated sizes on the logical plan. This carries them over to the physical one. */
#pragma once

#include "doctor/tree.h"

void estimates_apply(Arena *arena, const SparkNode *logical, SparkNode *physical);
