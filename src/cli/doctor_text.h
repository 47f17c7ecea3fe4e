/* The doctor's report for a terminal. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

/* Prints a report or a comparison on standard output, in colour if that is a terminal. */
void doctor_print_text(Arena *arena, const json_t *report);
