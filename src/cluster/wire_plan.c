/* What holds code or a library's state does not travel. Functions are bound again, and encoders opened again. */
#include "cluster/wire.h"
#include "formats/format.h"
#include "formats/written.h"
#include "functions/aggregate_phases.h"
#include "udf/python_function.h"

static void wire_origin(Wire *wire, const FunctionOrigin **slot) {
    wire_array(wire, (const void *)slot, sizeof(FunctionOrigin));
    FunctionOrigin *origin = (FunctionOrigin *)*slot;
    if (!origin) return;
    wire_string(wire, &origin->name);
    wire_zone(wire, &origin->settings.zone);
    wire_array(wire, (const void *)&origin->args, origin->arg_count * sizeof(Argument));
    for (uint32_t i = 0; i < origin->arg_count; i++) {
        Argument *arg = (Argument *)&origin->args[i];
        wire_type(wire, &arg->type);
        wire_vector(wire, &arg->constant);
        wire_string(wire, &arg->name);
        wire_string(wire, &arg->metadata);
    }
}

static FsStatus bind_again(Wire *wire, const BoundFunction *sent, const Type *from, const Vector *constant,
                           const BoundFunction **out) {
    const FunctionOrigin *origin = sent->origin;
    if (sent->whole) return aggregate_phase(wire->arena, sent->whole, sent->phase, out, wire->err);
    if (origin)
        return function_bind(wire->arena, origin->name, origin->args, origin->arg_count, &origin->settings, out,
                             wire->err);
    FS_TRY(
        cast_bind(wire->arena, from, sent->nullable, sent->result_type, sent->mode, &sent->settings, out, wire->err));
    if (sent->flags & FN_PER_QUERY) *out = cast_of_constant(wire->arena, *out, constant);
    return FS_OK;
}

/* `constant` is the value of its first argument, or NULL. */
static void wire_function(Wire *wire, const BoundFunction **slot, const Vector *constant) {
    BoundFunction *function = wire_object(wire, (const void *)slot, sizeof(BoundFunction));
    if (!function) return;
    const Type *from = !wire->is_reading && function->arg_count > 0 ? function->arg_types[0] : NULL;
    int64_t seed = !wire->is_reading && function_is_seeded(function) ? *(const int64_t *)function->data : 0;
    wire_function(wire, &function->whole, NULL);
    wire_origin(wire, &function->origin);
    wire_zone(wire, &function->settings.zone);
    wire_type(wire, &function->result_type);
    wire_type(wire, &from);
    WIRE(wire, seed);
    const BoundFunction *bound = NULL;
    if (wire->is_reading) WIRE_TRY(wire, bind_again(wire, function, from, constant, &bound));
    if (!bound) return;
    *function = *bound;
    if (function_is_seeded(function)) *(int64_t *)function->data = seed;
}

static void wire_python_call(Wire *wire, Expr *call) {
    PythonFunction *python = wire_object(wire, (const void *)&call->python, sizeof(PythonFunction));
    if (python) {
        wire_string(wire, &python->name);
        wire_bytes(wire, &python->command);
        wire_string(wire, &python->python_version);
        wire_type(wire, &python->result_type);
        wire_names(wire, &python->keywords);
        wire_string(wire, &python->roles);
        wire_string(wire, &python->verdict);
    }
    wire_settings(wire, &call->python_settings);
    Bytes translation = wire->is_reading ? (Bytes){0} : python_function_translation(call);
    wire_bytes(wire, &translation);
    Typer typer = {wire->arena, wire->query, call->python_settings, wire->err};
    if (wire->is_reading) WIRE_TRY(wire, python_function_restore(&typer, wire->python, translation, call));
}

static void wire_expr(Wire *wire, const Expr **slot) {
    Expr *expr = wire_object(wire, (const void *)slot, sizeof(Expr));
    if (!expr) return;
    wire_exprs(wire, &expr->args);
    wire_type(wire, &expr->type);
    wire_string(wire, &expr->name);
    wire_vector(wire, &expr->constant);
    switch (expr->kind) {
    case EXPR_LITERAL: wire_vector(wire, &expr->value); break;
    case EXPR_FIELD: wire_string(wire, &expr->field_name); break;
    case EXPR_LAMBDA: wire_names(wire, &expr->parts); break;
    case EXPR_PYTHON_UDF: wire_python_call(wire, expr); break;
    case EXPR_COLUMN:
    case EXPR_ALIAS:
    case EXPR_VARIABLE:
        wire_string(wire, &expr->qualifier);
        wire_string(wire, &expr->database);
        wire_string(wire, &expr->metadata);
        break;
    case EXPR_CAST:
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        wire_function(wire, &expr->function, expr->args.count > 0 ? expr->args.items[0]->constant : NULL);
        if (expr->kind == EXPR_WINDOW) wire_array(wire, (const void *)&expr->window, sizeof(WindowShape));
        break;
    default: break;
    }
}

void wire_exprs(Wire *wire, ExprList *exprs) {
    WIRE_ITEMS(wire, *exprs);
    LIST_EACH (expr, *exprs) wire_expr(wire, expr);
}

/* Only a layout that is guessed needs the files to be opened again. */
static void wire_source(Wire *wire, const Source **slot) {
    FileSource *source = wire_object(wire, (const void *)slot, sizeof(FileSource));
    if (!source) return;
    const char *format = wire->is_reading ? NULL : source->format->name;
    wire_string(wire, &format);
    wire_string(wire, &source->source.format_name);
    wire_string(wire, &source->source.location);
    wire_string(wire, &source->source.identity);
    wire_type(wire, &source->source.schema);
    wire_options(wire, &source->request.options);
    wire_type(wire, &source->request.schema);
    wire_zone(wire, &source->settings.zone);
    wire_type(wire, &source->data_schema);
    wire_array(wire, (const void *)&source->origins, source->source.schema->field_count * sizeof(ColumnOrigin));
    wire_type(wire, &source->partitions.schema);
    uint32_t partition_fields = source->partitions.schema->field_count;
    wire_array(wire, (const void *)&source->partitions.columns, partition_fields * sizeof(const Vector *));
    for (uint32_t i = 0; i < partition_fields; i++) wire_vector(wire, &source->partitions.columns[i]);
    if (source->request.guesses_layout) {
        WIRE_ITEMS(wire, source->files);
        LIST_EACH (file, source->files) wire_string(wire, &file->info.path);
    }
    if (!wire->is_reading) return;
    if (!source->request.guesses_layout) source->files = (DataFileList){0};
    source->source.paths = source->request.paths = (NameList){0};
    source->request.format = format;
    source->request.table = NULL;
    source->log = NULL;
    WIRE_TRY(wire, source_open_format(wire->arena, wire->query, source, wire->err));
    source->files = (DataFileList){0};
}

static void wire_write(Wire *wire, FileWrite **slot) {
    FileWrite *write = wire_object(wire, (const void *)slot, sizeof(FileWrite));
    const Type *schema = wire->is_reading ? NULL : write->encoder->schema;
    wire_type(wire, &schema);
    wire_string(wire, &write->format);
    wire_options(wire, &write->options);
    wire_settings(wire, &write->settings);
    wire_names(wire, &write->partition_names);
    if (!wire->is_reading) return;
    write->arena = wire->arena;
    write->files = (WrittenFileList){0};
    WIRE_TRY(wire, encoder_open(wire->arena, write->format, schema, write->options, write->settings, &write->encoder,
                                wire->err));
}

static void wire_batches(Wire *wire, BatchList *batches) {
    WIRE_ITEMS(wire, *batches);
    LIST_EACH (batch, *batches) wire_batch(wire, batch);
}

static void wire_details(Wire *wire, Plan *plan) {
    switch (plan->kind) {
    case PLAN_VALUES:
        wire_batches(wire, &plan->values.batches);
        WIRE_OMIT(wire, plan->values.schema);
        WIRE_OMIT(wire, plan->values.origin);
        break;
    case PLAN_SCAN:
        wire_source(wire, &plan->scan.source);
        wire_exprs(wire, &plan->scan.tested_only);
        WIRE_ITEMS(wire, plan->scan.fields);
        WIRE_OMIT(wire, plan->scan.cache);
        WIRE_OMIT(wire, plan->scan.ranges);
        break;
    case PLAN_JOIN:
        WIRE_ITEMS(wire, plan->join.null_safe);
        wire_expr(wire, &plan->join.mark);
        WIRE_OMIT(wire, plan->join.parameters);
        break;
    case PLAN_AGGREGATE:
        WIRE_OMIT(wire, plan->sets);
        WIRE_OMIT(wire, plan->written_keys);
        break;
    case PLAN_REREAD:
        wire_plan(wire, (Plan **)&plan->reread.source);
        wire_exprs(wire, &plan->reread.columns);
        break;
    case PLAN_RECURSION: WIRE_OMIT(wire, plan->recursion.self); break;
    case PLAN_SHOW: wire_zone(wire, &plan->show.zone); break;
    case PLAN_WRITE: wire_write(wire, &plan->write.files); break;
    case PLAN_EXCHANGE: wire_batches(wire, &plan->exchange.rows); break;
    default: break;
    }
}

void wire_plan(Wire *wire, Plan **slot) {
    Plan *plan = wire_object(wire, (const void *)slot, sizeof(Plan));
    if (!plan) return;
    list_push(wire->arena, &wire->nodes, plan);
    WIRE_ITEMS(wire, plan->inputs);
    LIST_EACH (input, plan->inputs) wire_plan(wire, input);
    wire_string(wire, &plan->name);
    wire_names(wire, &plan->names);
    wire_exprs(wire, &plan->output);
    wire_exprs(wire, &plan->defined);
    wire_expr(wire, &plan->condition);
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(plan, lists); i-- > 0;) wire_exprs(wire, lists[i]);
    wire_details(wire, plan);
    WIRE_OMIT(wire, plan->hidden);
    if (wire->is_reading) plan->measures = arena_new(wire->arena, Measures);
}
