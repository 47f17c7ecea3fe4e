/* Partitions as a query can see them. The executor's morsels stand for Spark's partitions, and a PLAN_REPARTITION only
 * runs where a node above it could tell the difference. */
#pragma once

#include "plan/plan.h"

/* Whether the node's rows depend on how its input is partitioned. */
bool node_observes_partitions(const Plan *plan);

/* Whether its partitions are those of its inputs. */
bool node_keeps_partitions(const Plan *plan);

/* What Spark shuffles an aggregate or a window by, over the node's own columns. Empty if it is no such node. */
ExprList node_shuffle_keys(const Plan *plan);

/* A repartitioning by those keys, or in turn without any. `input` may be NULL. */
Plan *plan_shuffle(Arena *arena, Plan *input, ExprList keys, int32_t count);

/* Whether the query itself chose the partitions that the plan's rows are in. */
bool plan_chooses_partitions(const Plan *plan);
