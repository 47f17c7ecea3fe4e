/* What python/firesteel/cluster/executor.py calls, in a Python worker of Spark. One thread uses an executor, for one
 * task at a time. A call that fails returns false, and `firesteel_executor_output` is then the error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(default)

typedef struct FiresteelExecutor FiresteelExecutor;

/* NULL if there is no memory. It lasts as long as the process. */
FiresteelExecutor *firesteel_executor_new(unsigned thread_count, size_t memory_bytes, const char *python);

bool firesteel_executor_open_task(FiresteelExecutor *executor, const char *stage, const char *name,
                                  const char *spill_folders);
bool firesteel_executor_receive(FiresteelExecutor *executor, const char *parcel, size_t size_bytes);
bool firesteel_executor_execute(FiresteelExecutor *executor);
/* Moves on to the next output, which is empty at the end. */
bool firesteel_executor_advance(FiresteelExecutor *executor);
const char *firesteel_executor_output(const FiresteelExecutor *executor, size_t *size_bytes);
void firesteel_executor_close_task(FiresteelExecutor *executor);

#pragma GCC visibility pop
