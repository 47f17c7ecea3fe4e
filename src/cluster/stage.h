/* What a driver and its tasks tell each other. A stage is one plan, which each of its tasks runs on a share of the
 * input. Their rows go into a Spark shuffle, as parcels. */
#pragma once

#include "cluster/wire.h"
#include "exec/router.h"
#include "formats/listing.h"
#include "formats/written.h"
#include "plan/measures.h"

/* What a task needs of the driver's session. */
typedef struct Setup {
    OptionList settings;
    NameList artifact_names;
    LIST_OF(Bytes) artifacts;
    int64_t start_micros;
    ColumnId last_column_id;
} Setup;

typedef struct Stage {
    uint32_t id, task_count;
    Plan *plan;             /* a PLAN_EXCHANGE of rows, or of a PLAN_WRITE */
    Routing routing;        /* its `count` is set */
    size_t inline_bytes;    /* a task with no more output than this also puts it in its report */
    uint32_t sample_rows;   /* of the routing's keys, for each task's report */
    bool counts_partitions; /* and yields no rows */
    const char *attempts;   /* the folder to write in */
} Stage;

/* A shuffle has a slot for each bucket, then one for each task, then one for the reports. A task puts a bucket in its
 * own slot if that has far more than its share of rows, so that the bucket can be read in parts. */
static inline uint32_t own_slot(uint32_t bucket_count, uint32_t task) { return bucket_count + task; }

/* A task's description comes among its parcels, and has this for a slot. */
#define TASK_MARK UINT32_MAX

typedef struct Numbers {
    uint32_t first, end;
} Numbers;

static inline bool numbers_hold(Numbers numbers, uint32_t number) {
    return number >= numbers.first && number < numbers.end;
}

/* Some parcels of one stage. */
typedef struct Selection {
    uint32_t stage;
    Numbers buckets;
    bool has_bucket_slots;
    Numbers own_slots; /* by task */
    uint64_t row_count;
    bool is_partitioned; /* each bucket is a morsel */
} Selection;

/* One task's part of one node. */
typedef struct Share {
    const Plan *node;
    uint32_t node_number; /* in place of it, on the way */
    bool is_sliced;
    PartitionSlice slice;
    DataFileList files;  /* of a scan */
    Selection selection; /* of an exchange */
    IndexList slots;     /* that hold the selection; for the driver alone */
    uint32_t input;      /* of a union: the only one that runs */
} Share;

typedef LIST_OF(Share) ShareList;

typedef struct Task {
    ShareList shares;
    uint32_t number;
    uint32_t first_part; /* for the names of files */
} Task;

typedef struct Amount {
    uint64_t rows, bytes;
} Amount;

static inline void amount_add(Amount *total, Amount more) {
    *total = (Amount){total->rows + more.rows, total->bytes + more.bytes};
}

/* What one task put in one bucket. */
typedef struct Delivery {
    uint32_t task, bucket;
    bool is_in_own_slot;
    Amount amount;
} Delivery;

typedef LIST_OF(Delivery) DeliveryList;

typedef struct Report {
    uint32_t task, partition_count;
    const char *executor;
    DeliveryList deliveries;
    Batch *rows;                /* all of them, in order; or NULL */
    Batch *sample;              /* or NULL */
    LIST_OF(Measures) measures; /* for each node */
    LIST_OF(Bytes) updates;     /* of accumulators */
    WrittenFileList files;
    NameList upload_paths, uploads, part_lists; /* see PendingFiles */
} Report;

void wire_setup(Wire *wire, Setup *setup);
void wire_stage(Wire *wire, Stage *stage);
void wire_task(Wire *wire, Task *task);
void wire_report(Wire *wire, Report *report);
