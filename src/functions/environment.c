/* What a query can ask about its surroundings, and raising errors. */
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "functions/families.h"
#include "functions/string_kernels.h"

static FsStatus bound_text_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, bytes_of(call->function->data));
}

static FsStatus bind_user(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    struct passwd entry, *found = NULL;
    char strings[4096];
    const char *name = getenv("SPARK_USER");
    if (!name && getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &found) == 0 && found) name = found->pw_name;
    bound->data = name ? arena_string(arena, bytes_of(name)) : arena_printf(arena, "%u", geteuid());
    return FS_OK;
}

static FsStatus raise_error_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes message = vector_is_null(call->args[0], row) ? bytes_of("null") : text_at(call, 0, row);
    return fs_fail(err, "USER_RAISED_EXCEPTION", "%s", arena_string(call->arena, message));
}

/* The first argument chooses the condition. */
static FsStatus fail_store_rule(const Call *call, uint32_t row, FsError *err) {
    const char *message = arena_string(call->arena, text_at(call, 1, row));
    if (bytes_equal(text_at(call, 0, row), bytes_of("length")))
        return fs_fail(err, "EXCEED_LIMIT_LENGTH", "%s", message);
    return fs_fail(err, "CAST_OVERFLOW_IN_TABLE_INSERT", "%s", message);
}

#define USER "-> string", FN_NEVER_FAILS, .rule = bound_text_rule, .bind = bind_user
#define SCHEMA "-> string", .display = "current_schema()"

/* clang-format off */
const FunctionDef environment_functions[] = {
    {"current_user", USER, .summary = "The user who runs the engine."},
    {"session_user", USER, .summary = "The same as `current_user`."},
    {"user", USER, .summary = "The same as `current_user`."},
    {"current_catalog", "-> string", .expansion = "'spark_catalog'", .summary = "The current catalog."},
    {"current_schema", SCHEMA, .summary = "The current schema."},
    {"current_database", SCHEMA, .summary = "The same as `current_schema`."},
    {"version", "-> string", .expansion = "'" SPARK_VERSION " firesteel-" FIRESTEEL_VERSION "'",
     .summary = "The version of Spark that Firesteel follows, and then its own."},
    {"typeof", "any -> string", .summary = "The name of an expression's type."},
    {"raise_error", "string -> void", FN_SEES_NULLS | FN_ALWAYS_NULLABLE, .rule = raise_error_rule,
     .summary = "Fails with a message."},
    {"_fail_store", "string, string -> void", FN_INTERNAL | FN_ALWAYS_NULLABLE, .rule = fail_store_rule,
     .summary = "Fails for a value that does not fit the column of a table."},
    {"assert_true", "exact boolean, [string] -> void", .expansion = "if($1, NULL, raise_error($2))",
     .summary = "Fails, with a message if one is given, unless the condition is true."},
    {0},
};
/* clang-format on */
