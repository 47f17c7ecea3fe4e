/* In the JSON, a block is {"steps": [...]} with "if", "then" and "else", or "return", or "skip", or "raises", or
 * nothing more. The root may say that it "catches". A step is {"call": function, "of": [operands]}. An operand is a
 * column's position, or {"type": DDL, "text": string or null}. */
#include "base/nesting.h"
#include "data/time_zone.h"
#include "plan/expr_tools.h"
#include "text/type_text.h"
#include "udf/program.h"

static FsStatus fail_malformed(const Typer *typer) {
    return fs_fail(typer->err, "INTERNAL_ERROR", "A compiled Python function is malformed.");
}

static Bytes text_of(const json_t *string) {
    return json_is_string(string) ? (Bytes){json_string_value(string), json_string_length(string)} : bytes_of("");
}

static FsStatus load_type(const Typer *typer, const json_t *owner, const Type **out) {
    return type_parse_ddl(typer->arena, bytes_of(arena_string(typer->arena, text_of(json_object_get(owner, "type")))),
                          typer->settings, out, typer->err);
}

static FsStatus load_operand(const Typer *typer, const json_t *operand, ExprList columns, const Expr **out) {
    if (json_is_integer(operand)) {
        if ((uint64_t)json_integer_value(operand) >= columns.count) return fail_malformed(typer);
        *out = columns.items[json_integer_value(operand)];
        return FS_OK;
    }
    const Type *type;
    const json_t *text = json_object_get(operand, "text");
    FS_TRY(load_type(typer, operand, &type));
    *out = typed_null(typer->arena, type);
    if (!json_is_string(text)) return FS_OK;
    Bytes kept = {arena_string(typer->arena, text_of(text)), json_string_length(text)};
    const Expr *literal = expr_literal(typer->arena, vector_of_bytes(typer->arena, &type_string, kept));
    if (type->kind != TYPE_ARRAY) return typed_cast(typer, literal, type, CAST_ANSI, out);
    ExprList args = exprs_of(typer->arena, literal);
    list_push(typer->arena, &args, typed_string(typer->arena, type_simple_name(typer->arena, type)));
    return typed_call(typer, "from_json", args, out);
}

static FsStatus load_block(const Typer *typer, const json_t *json, ExprList input, const Type *result_type,
                           Program *program, const Block **out);

static FsStatus load_loop(const Typer *typer, const json_t *json, const Expr *array, ExprList columns, Program *program,
                          Step *step, const Type **type) {
    Arena *arena = typer->arena;
    if (array->type->kind != TYPE_ARRAY) return fail_malformed(typer);
    FS_TRY(load_type(typer, json, type));
    ExprList input = exprs_concatenate(arena, columns,
                                       exprs_of(arena, expr_new_column(arena, "", array->type->fields[0].type, true)));
    const Type *element = *type;
    *type = type_array(arena, element, true);
    return load_block(typer, json_object_get(json, "body"), input, element, program, &step->loop);
}

static FsStatus load_step(const Typer *typer, const json_t *json, Program *program, Block *block) {
    Arena *arena = typer->arena;
    const json_t *operands = json_object_get(json, "of");
    ExprList args = {0};
    const Expr *expr;
    const Type *type = NULL;
    for (size_t i = 0; i < json_array_size(operands); i++) {
        FS_TRY(load_operand(typer, json_array_get(operands, i), block->columns, &expr));
        list_push(arena, &args, expr);
    }
    if (args.count == 0) return fail_malformed(typer);
    Step step = {json_is_true(json_object_get(json, "nullable"))};
    const char *name = arena_string(arena, text_of(json_object_get(json, "call")));
    expr = args.items[0];
    if (strcmp(name, "each") == 0) {
        FS_TRY(load_loop(typer, json, expr, block->columns, program, &step, &type));
    } else if (strcmp(name, "cast") == 0) {
        FS_TRY(load_type(typer, json, &type));
        FS_TRY(typed_cast(typer, expr, type, CAST_ANSI, &expr));
    } else if (strcmp(name, "field") == 0) {
        uint64_t field = (uint64_t)json_integer_value(json_object_get(json, "position"));
        if (expr->type->kind != TYPE_STRUCT || field >= expr->type->field_count) return fail_malformed(typer);
        FS_TRY(typed_field(typer, expr, (uint32_t)field, &expr));
    } else {
        FS_TRY(typed_call(typer, name, args, &expr));
    }
    list_push(arena, &block->steps, step);
    list_push(arena, &block->exprs, expr);
    list_push(arena, &block->columns, expr_new_column(arena, "", type ? type : expr->type, true));
    return FS_OK;
}

static FsStatus load_block(const Typer *typer, const json_t *json, ExprList input, const Type *result_type,
                           Program *program, const Block **out) {
    FS_TRY(nesting_check(0, typer->err));
    Block *block = arena_new(typer->arena, Block);
    *block = (Block){program->block_count++, exprs_concatenate(typer->arena, input, (ExprList){0})};
    *out = block;
    const json_t *steps = json_object_get(json, "steps"), *condition = json_object_get(json, "if"),
                 *result = json_object_get(json, "return");
    for (size_t i = 0; i < json_array_size(steps); i++)
        FS_TRY(load_step(typer, json_array_get(steps, i), program, block));
    block->end = condition                       ? END_BRANCH
                 : result                        ? END_RETURN
                 : json_object_get(json, "skip") ? END_SKIP
                                                 : END_INTERPRET;
    block->raises = json_is_true(json_object_get(json, "raises"));
    if (!condition && !result) return FS_OK;
    const Expr *last;
    FS_TRY(load_operand(typer, condition ? condition : result, block->columns, &last));
    FS_TRY(typed_coerce(typer, last, condition ? &type_boolean : type_as_nullable(typer->arena, result_type), &last));
    list_push(typer->arena, &block->exprs, last);
    for (int truth = 0; condition && truth < 2; truth++)
        FS_TRY(load_block(typer, json_object_get(json, truth ? "then" : "else"), block->columns, result_type, program,
                          &block->branches[truth]));
    return FS_OK;
}

FsStatus program_load(const Typer *typer, const json_t *root, ExprList args, const Type *result_type, Program *out) {
    /* The steps hold local times as timestamps in UTC, and want a null for a bad value. */
    Typer plain = *typer;
    plain.settings = arena_copy(typer->arena, &(SqlSettings){.size_of_null_is_null = true, .zone = time_zone_utc()},
                                sizeof(SqlSettings));
    ExprList input = {0};
    LIST_EACH (arg, args) list_push(typer->arena, &input, expr_new_column(typer->arena, "", (*arg)->type, true));
    *out = (Program){.result_type = result_type, .catches = json_is_true(json_object_get(root, "catches"))};
    return load_block(&plain, root, input, result_type, out, &out->root);
}
