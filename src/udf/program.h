/* A compiled Python function: a tree of blocks, in which each row follows one path. A block computes expressions as new
 * columns of a batch, and then branches on one, gives one as the result, or hands its rows to the interpreter. A row
 * for which a step gives null, or fails, goes to the interpreter too. python/firesteel/compiler writes these. */
#pragma once

#include <jansson.h>

#include "eval/evaluator.h"
#include "eval/ranges.h"
#include "eval/typed.h"

typedef enum BlockEnd { END_BRANCH, END_RETURN, END_SKIP, END_INTERPRET } BlockEnd;

typedef struct Step {
    bool may_be_null;         /* a null is Python's None */
    const struct Block *loop; /* or NULL. Maps the elements of the step's array, which are its last input column */
} Step;

typedef struct Block {
    uint32_t number;
    ExprList columns; /* the input's, then one for each step */
    ExprList exprs;   /* one for each step, then the condition or the result */
    LIST_OF(Step) steps;
    BlockEnd end;
    bool raises;                     /* of END_INTERPRET: the function is sure to raise an exception */
    const struct Block *branches[2]; /* for false and true */
} Block;

typedef struct Program {
    const Block *root;
    uint32_t block_count;
    const Type *result_type;
    bool catches; /* the function may handle an exception that a step stands for */
} Program;

FS_MUST_CHECK FsStatus program_load(const Typer *typer, const json_t *root, ExprList args, const Type *result_type,
                                    Program *out);

/* Never calls Python. */
Interval program_interval(const Program *program, const IntervalScope *scope, const Interval *args);

/* One thread's state. */
typedef struct ProgramRunner ProgramRunner;

ProgramRunner *program_runner_new(Arena *arena, const QueryContext *query, const Program *program);

/* The result, in disjoint pieces. `unsure` lists the other rows, in order. */
typedef struct Outcome {
    LIST_OF(VectorPiece) pieces;
    uint32_t *unsure, unsure_count;
} Outcome;

FS_MUST_CHECK FsStatus program_run(ProgramRunner *runner, Batch *args, Outcome *out, FsError *err);
