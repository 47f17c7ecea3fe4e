/* Plans and their parts as bytes, for another process of the same version, which trusts them.
 *
 * One function both writes and reads each kind of thing. A struct travels as its own bytes, and the function then
 * visits its pointers. Writing changes nothing, and what is shared stays shared. */
#pragma once

#include "io/file.h"
#include "plan/column_map.h"
#include "plan/plan.h"

typedef struct Wire {
    Arena *arena;
    bool is_reading;
    TextBuffer out;
    const char *next;
    ColumnMap numbers;       /* of the objects written so far, by address */
    LIST_OF(void *) objects; /* those read so far */
    PlanList nodes;          /* in the same order at both ends */

    /* For reading a plan. */
    const QueryContext *query;
    struct PythonPool *python;
    FsStatus status; /* a failure does not stop the reading; `err` has the first */
    FsError *err;
} Wire;

Wire wire_writer(Arena *arena, FsError *err);
/* What it reads is copied to the arena. */
Wire wire_reader(Arena *arena, const char *data, FsError *err);

/* Runs a step that can fail, unless one has. */
#define WIRE_TRY(wire, call)                                  \
    do {                                                      \
        if ((wire)->status == FS_OK) (wire)->status = (call); \
    } while (0)

void wire_raw(Wire *wire, void *data, size_t size_bytes);
#define WIRE(wire, value) wire_raw(wire, &(value), sizeof(value))

/* `slot` is the address of a pointer, which may be NULL, to so many bytes. */
void wire_array(Wire *wire, const void *slot, size_t size_bytes);
/* The same for something that may be shared. Returns it if it is new, so that its pointers are yet to be visited. */
void *wire_object(Wire *wire, const void *slot, size_t size_bytes);

/* The items of a list whose count has travelled with the struct around it. */
#define WIRE_ITEMS(wire, list)                                                               \
    do {                                                                                     \
        wire_array(wire, (const void *)&(list).items, (list).count * sizeof(*(list).items)); \
        if ((wire)->is_reading) (list).capacity = 0;                                         \
    } while (0)

/* For a member that stays behind. */
#define WIRE_OMIT(wire, member) \
    if ((wire)->is_reading) memset((void *)&(member), 0, sizeof(member))

void wire_string(Wire *wire, const char **string);
void wire_bytes(Wire *wire, Bytes *bytes);
void wire_names(Wire *wire, NameList *names);
void wire_options(Wire *wire, OptionList *options);
void wire_zone(Wire *wire, const TimeZone **zone);
void wire_settings(Wire *wire, const SqlSettings **settings);
void wire_type(Wire *wire, const Type **slot);
void wire_vector(Wire *wire, const Vector **slot);
void wire_batch(Wire *wire, Batch **slot);

/* wire_plan.c. An optimised plan, whose scans are left without files. */
void wire_exprs(Wire *wire, ExprList *exprs);
void wire_plan(Wire *wire, Plan **slot);
