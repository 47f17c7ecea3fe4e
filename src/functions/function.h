/* The function table. A family's file ends with its rows; a function is one row, one kernel and one test. */
#pragma once

#include "base/query_context.h"
#include "data/settings.h"
#include "data/vector.h"

typedef struct BoundFunction BoundFunction;
struct Interval;
struct IntervalScope;

/* How a cast, or any function, treats a bad value. */
typedef enum CastMode { CAST_LEGACY, CAST_ANSI, CAST_TRY } CastMode;

/* One run of a scalar kernel. Unless its flags say otherwise, the evaluator hands it flat arguments without nulls, and
 * deals with nulls, constants and dictionaries itself. */
typedef struct Call {
    const BoundFunction *function;
    const QueryContext *query;
    Arena *arena; /* for the result; it may borrow from the arguments */
    uint32_t row_count, arg_count;
    const Vector *const *args;

    /* A new flat vector to fill. A kernel may instead overwrite it, as with `*result = *vector_dictionary(...)`. */
    Vector *result;

    /* One slot for each thread and call site, NULL at first, and an arena that lives as long: for a compiled pattern.
     */
    void **state;
    Arena *state_arena;

    uint32_t morsel; /* numbers the piece of input that these rows come from; the same on any number of threads */

    const struct Lambdas *lambdas; /* for a function that takes them */
} Call;

typedef FsStatus Kernel(const Call *call, FsError *err);

/* Computes one row of `call->result`. It is all that most functions need; kernel.h has its helpers. */
typedef FsStatus RowRule(const Call *call, uint32_t row, FsError *err);

typedef enum FunctionFlags {
    /* The kernel gets null rows and decides their result. Otherwise any null argument gives null. */
    FN_SEES_NULLS = 1 << 0,
    /* Cheaper to run over null rows' arbitrary values than to leave them out. If that fails, the evaluator tries again
     * without them. */
    FN_CHEAP = 1 << 1,
    /* Constant arguments stay ENCODING_CONSTANT rather than being repeated. At least one argument is flat, and a call
     * on constants alone gets flat vectors of one row. */
    FN_TAKES_CONSTANTS = 1 << 2,
    /* No value makes it fail, so the optimizer may run it on rows that a filter or join would have removed.
     * Times at the edge of the timestamp range, 290,000 years away, are not counted. */
    FN_NEVER_FAILS = 1 << 3,
    /* Runs once for each row, in order, and is never folded, shared or moved. */
    FN_NONDETERMINISTIC = 1 << 4,
    /* The same for a whole query but not between queries, so it is not folded during analysis. */
    FN_PER_QUERY = 1 << 5,
    /* Spark declares the result nullable whatever the arguments are, or never nullable. Otherwise it is nullable if an
     * argument is. */
    FN_ALWAYS_NULLABLE = 1 << 6,
    FN_NEVER_NULL = 1 << 7,
    /* Gives null for a bad value unless ANSI mode is on, and is declared nullable accordingly. */
    FN_NULLABLE_UNLESS_ANSI = 1 << 8,
    /* A `try_` form: the plain function's rule under CAST_TRY. */
    FN_TRY = 1 << 9,
    /* Makes rows: its result is an array of structs, with an element for each row and a field for each column. */
    FN_GENERATOR = 1 << 10,
    /* A generator whose empty or null array gives one row of nulls. */
    FN_OUTER = 1 << 11,
    /* Spark has no function of this name: it serves an operator, a piece of syntax or the client. */
    FN_INTERNAL = 1 << 12,
    /* An aggregate that exists only over an ordered window. */
    FN_WINDOW = 1 << 20,
    /* An argument that cannot be coerced is null. */
    FN_TRIES_CASTS = 1 << 21,
} FunctionFlags;

/* One step of an aggregate over many groups. A state is `state_bytes` of zeros at first, and holds no resource outside
 * `state_arena`. */
typedef struct AggregateCall {
    const BoundFunction *function;
    Arena *arena;       /* for scratch and for output vectors, which may borrow from the states */
    Arena *state_arena; /* lives as long as the states */
    void *states;
    uint32_t row_count;        /* input rows for `update` and `merge`; states for `save` and `finish` */
    const uint32_t *groups;    /* the state of each input row; NULL: all go to state 0 */
    const Vector *const *args; /* flat, nulls included; for `merge`, the one column that `save` wrote */
    uint32_t state_count;      /* for `update`; 0 if it is not known */
} AggregateCall;

/* Rows reach `update`, and saved states reach `merge`, in input order. */
typedef struct AggregateOps {
    size_t state_bytes;
    bool takes_encoded; /* `update` gets its arguments in any encoding */
    FsStatus (*update)(const AggregateCall *call, FsError *err);
    FsStatus (*save)(const AggregateCall *call, const Vector **out, FsError *err);
    FsStatus (*merge)(const AggregateCall *call, FsError *err);
    FsStatus (*finish)(const AggregateCall *call, const Vector **out, FsError *err);
    /* For a state that does not grow: adds to it the rows of a later one. Either may have seen no row. The two may
     * then share memory, and are not updated again. */
    void (*combine)(const BoundFunction *function, void *state, const void *later);
} AggregateOps;

/* What the analyzer knows about an argument. */
typedef struct Argument {
    const Type *type;
    bool nullable;
    const Vector *constant; /* its value, if it is the same for all rows; otherwise NULL */
    bool is_literal;        /* written as a literal, which some of Spark's coercions ask */
    const char *name;       /* of the column, alias or field, if it is one */
    const char *metadata;   /* of the column or alias, or NULL */
} Argument;

/* What `function_bind` was given, so that another process can do the same. */
typedef struct FunctionOrigin {
    const char *name;
    const Argument *args;
    uint32_t arg_count;
    SqlSettings settings;
} FunctionOrigin;

typedef enum AggregatePhase { PHASE_WHOLE, PHASE_PARTIAL, PHASE_FINAL } AggregatePhase;

/* A function with its overload chosen. Immutable, and shared by all threads. */
struct BoundFunction {
    const struct FunctionDef *def;
    SqlSettings settings;
    uint32_t arg_count;
    const Type **arg_types; /* the analyzer casts each argument to this */
    const Type *result_type;
    bool nullable;
    FunctionFlags flags;
    CastMode mode; /* the session's, or CAST_TRY */
    Kernel *kernel;
    RowRule *rule; /* what the default kernel runs */
    const AggregateOps *aggregate;
    const Type *saved_type; /* of what `save` writes, where that is a type of its own: it must outlive the states */
    const struct WindowRule *window_rule; /* how it is computed over a window, if not through `aggregate` */
    bool is_percentile;                   /* `data` is as percentiles.h has it */
    /* For a function that is not in the table: what eval/ranges.h can know of its result. May be NULL. */
    struct Interval (*follow)(const BoundFunction *function, const struct IntervalScope *scope,
                              const struct Interval *args);
    const void *data;             /* whatever `bind` prepared */
    const char *display;          /* see FunctionDef */
    const FunctionOrigin *origin; /* NULL for a cast */
    const BoundFunction *whole;   /* that it is a phase of, or NULL; see aggregate_phases.h */
    AggregatePhase phase;
};

/* Whether `data` is the int64_t that its random numbers start from. */
static inline bool function_is_seeded(const BoundFunction *function) {
    return function->def && function->flags & FN_NONDETERMINISTIC && function->data;
}

/* Refines `bound`, which starts from the table row and its signature. `nullable` is worked out afterwards. */
typedef FsStatus BindFunction(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err);

/* A row without a rule or a kernel, to which the analyzer gives its meaning. */
typedef enum CallForm {
    FORM_NONE,
    /* These evaluate an argument only for the rows that need it. */
    FORM_AND,
    FORM_OR,
    FORM_CASE,
    FORM_COALESCE,
    FORM_IN,
    FORM_LIKE_LIST, /* LIKE ANY and its kin */
    FORM_TABLE,     /* stands in FROM */
    FORM_SYNTAX,    /* Spark lists it as a function, but it cannot be called */
} CallForm;

typedef struct FunctionDef {
    const char *name;      /* in lower case; rows with one name are overloads, tried in order */
    const char *signature; /* "string, int, [int] -> string"; signature.h has the grammar */
    FunctionFlags flags;
    RowRule *rule; /* one of these three, unless `bind` chooses */
    Kernel *kernel;
    const AggregateOps *aggregate;
    BindFunction *bind;
    const struct HigherOrder *higher_order; /* if it takes lambdas */
    /* In place of all those: a SQL expression in $1 to $9 that the call stands for, once the signature's casts are
     * made. */
    const char *expansion;
    CallForm form;
    const char *parameters; /* their names, if Spark takes named arguments: "str, upperChar='X'". A default is SQL */
    int variant;            /* tells apart the rows that share a rule */
    /* The default column name, with $1 to $9 for arguments, $> for each in turn and $* for all: "($1 + $2)". NULL means
     * "name($*)". */
    const char *display;
    bool is_aggregate;
    const char *summary; /* one sentence, for the docs */
} FunctionDef;

/* The first row with this name in any letter case, or NULL. */
const FunctionDef *function_find(const char *name);

/* Overloads are neighbours in one table. NULL after the last. */
static inline const FunctionDef *function_next_overload(const FunctionDef *def) {
    return def[1].name && strcmp(def[1].name, def->name) == 0 ? def + 1 : NULL;
}

typedef struct FunctionFamily {
    const char *title;
    const FunctionDef *const *tables;
} FunctionFamily;

/* Ends with an empty one. */
extern const FunctionFamily function_families[];

/* Every row of one family, or with NULL, of all. */
typedef LIST_OF(const FunctionDef *) FunctionList;
FunctionList function_list(Arena *arena, const FunctionFamily *only);

/* Fails with WRONG_NUM_ARGS unless `first` or one of its overloads takes so many arguments. */
FS_MUST_CHECK FsStatus function_check_arity(Arena *arena, const FunctionDef *first, uint32_t arg_count, FsError *err);

/* Chooses the overload and the implicit casts. Fails with Spark's condition; the caller adds the expression's text. The
 * result borrows `args`. */
FS_MUST_CHECK FsStatus function_bind(Arena *arena, const char *name, const Argument *args, uint32_t arg_count,
                                     const SqlSettings *settings, const BoundFunction **out, FsError *err);
