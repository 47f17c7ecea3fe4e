#include "functions/kernel.h"

#include "text/value_text.h"

FsStatus string_reserve(const Call *call, uint64_t size_bytes, char **out, FsError *err) {
    if (size_bytes > STRING_MAX_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "The result of `%s` is longer than 2 GiB.",
                       call->function->def->name);
    return arena_try_alloc(call->arena, size_bytes, out, err);
}

FsStatus put_constant(const Call *call, Int128 value) {
    const Vector *single = vector_of_integer(call->arena, call->result->type, value);
    *call->result = *vector_constant(call->arena, single, 0, call->row_count);
    return FS_OK;
}

FsStatus put_checked_integer(const Call *call, uint32_t row, Int128 value, FsError *err) {
    if (call->function->mode == CAST_LEGACY || layout_holds(call->result->type->layout, value))
        return put_integer(call, row, value);
    return fail_if_ansi(
        call, row, err, "ARITHMETIC_OVERFLOW",
        "%s overflow in `%s`. If necessary set \"spark.sql.ansi.enabled\" to \"false\" to bypass this error.",
        type_simple_name(call->arena, call->result->type), call->function->def->name);
}

FsStatus fail_time_overflow(const Call *call, uint32_t row, FsError *err) {
    return fail_unless_try(call, row, err, "ARITHMETIC_OVERFLOW", "The result of `%s` is out of the range of \"%s\".",
                           call->function->def->name, type_sql_name(call->arena, call->result->type));
}

const char *arg_as_sql(const Call *call, uint32_t index, uint32_t row) {
    TextBuffer text = text_make(call->arena);
    value_print(&text, call->args[index], row, VALUE_AS_SQL, call->function->settings.zone);
    return text_string(&text);
}

FsStatus run_rule(const Call *call, FsError *err) { return each_row(call, call->function->rule, err); }

FsStatus pass_through(const Call *call, FsError *err) {
    *call->result = *call->args[0];
    call->result->type = call->function->result_type;
    call->result->dictionary_id = 0;
    return FS_OK;
}

FsStatus all_null(const Call *call, FsError *err) {
    *call->result = *vector_new_nulls(call->arena, call->function->result_type, call->row_count);
    return FS_OK;
}
