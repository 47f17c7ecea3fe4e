/* Reads what an operator's arguments say. */
#pragma once

#include "doctor/tree.h"

/* Sets the node's keys and its facts as a shuffle, a join or a scan. Its inputs have been read. */
void node_read_arguments(Arena *arena, SparkNode *node);
/* From text that starts with one, such as "ENSURE_REQUIREMENTS". */
void shuffle_read_origin(Shuffle *shuffle, Bytes text);
/* How many rows a limit lets through, or UNKNOWN. */
int64_t limit_row_count(const SparkNode *limit);
