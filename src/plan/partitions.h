/* Partitions as a query can see them. The executor's morsels stand for Spark's partitions, and a PLAN_REPARTITION only
 * runs where a node above it could tell the difference. */
#pragma once

#include "plan/plan.h"

/* Whether the node's rows depend on how its input is partitioned. */
bool node_observes_partitions(const Plan *plan);

/* Whether its partitions are those of its inputs. */
bool node_keeps_partitions(const Plan *plan);

/* Whether the query itself chose the partitions that the plan's rows are in. */
bool plan_chooses_partitions(const Plan *plan);
