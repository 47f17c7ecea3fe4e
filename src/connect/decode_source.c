/* The relations that bring in rows: files, tables, and data sent by the client. */
#include <strings.h>

#include "connect/decode.h"
#include "data/arrow_reader.h"
#include "plan/fingerprint.h"

Option decode_option(Decoder *decoder, ProtoBytes name, ProtoBytes value) {
    /* For these, Spark reads an empty value as the NUL character. Scripts write either to turn the feature off. */
    static const char *const characters[] = {"quote", "escape", "comment", "charToEscapeQuoteEscaping"};
    const char *key = decode_name(decoder, name);
    for (size_t i = 0; i < FS_COUNT_OF(characters); i++)
        if (strcasecmp(key, characters[i]) == 0 && bytes_equal(from_proto(value), (Bytes){"", 1}))
            return (Option){key, ""};
    return (Option){key, decode_name(decoder, value)};
}

static FsStatus decode_files(Decoder *decoder, const Pb__Read__DataSource *source, Plan **out, FsError *err) {
    if (source->n_predicates > 0) return fs_unsupported(err, "Reading through JDBC");
    *out = plan_new(decoder->arena, PLAN_READ, NULL);
    ReadRequest *read = &(*out)->read;
    if (source->format.len > 0) read->format = decode_name(decoder, source->format);
    read->paths = decode_names(decoder, source->paths, source->n_paths);
    for (size_t i = 0; i < source->n_options; i++)
        list_push(decoder->arena, &read->options,
                  decode_option(decoder, source->options[i]->key, source->options[i]->value));
    FS_TRY(decode_schema(decoder, source->schema, &read->schema, err));
    if (read->schema && read->schema->kind != TYPE_STRUCT)
        return fs_fail(err, "INVALID_SCHEMA.NON_STRUCT_TYPE", "A reader's schema must be a struct type, but is \"%s\".",
                       type_sql_name(decoder->arena, read->schema));
    return FS_OK;
}

FsStatus decode_read(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Read *read = relation->read;
    if (read->is_streaming) return fs_unsupported(err, "Structured streaming");
    if (read->read_type_case == PB__READ__READ_TYPE_DATA_SOURCE)
        return decode_files(decoder, read->data_source, out, err);
    if (read->read_type_case != PB__READ__READ_TYPE_NAMED_TABLE) return fail_invalid_plan(err, "A read has no source.");
    *out = plan_new(decoder->arena, PLAN_TABLE, NULL);
    for (size_t i = 0; i < read->named_table->n_options; i++)
        list_push(decoder->arena, &(*out)->read.options,
                  decode_option(decoder, read->named_table->options[i]->key, read->named_table->options[i]->value));
    const char *name = decode_name(decoder, read->named_table->unparsed_identifier);
    return name_split(decoder->arena, bytes_of(name), &(*out)->names, err);
}

/* Names may repeat or need quoting, so the casts refer to the columns by names made of their positions. */
static Plan *cast_values(Arena *arena, Plan *values, const Type *wanted) {
    const Type *actual = values->values.schema;
    Field *numbered = arena_copy(arena, actual->fields, actual->field_count * sizeof(Field));
    values->values.schema = type_struct(arena, numbered, actual->field_count);
    Plan *project = plan_new(arena, PLAN_PROJECT, values);
    for (uint32_t i = 0; i < wanted->field_count; i++) {
        Expr *column = expr_new(arena, EXPR_NAME), *cast = expr_new(arena, EXPR_CAST),
             *alias = expr_new(arena, EXPR_ALIAS);
        numbered[i].name = arena_printf(arena, "_%u", i + 1);
        list_push(arena, &column->parts, numbered[i].name);
        list_push(arena, &cast->args, column);
        cast->type = wanted->fields[i].type;
        list_push(arena, &alias->args, cast);
        alias->name = wanted->fields[i].name;
        alias->metadata = wanted->fields[i].metadata;
        list_push(arena, &project->exprs, alias);
    }
    return project;
}

/* Rows from Arrow streams, under the schema in `schema_text` if there is one. */
static FsStatus decode_values(Decoder *decoder, const Bytes *streams, size_t stream_count, ProtoBytes schema_text,
                              Plan **out, FsError *err) {
    const Type *wanted;
    FS_TRY(decode_schema(decoder, schema_text, &wanted, err));
    if (wanted && wanted->kind != TYPE_STRUCT) {
        Field value = {"value", wanted, true};
        wanted = type_struct(decoder->arena, arena_copy(decoder->arena, &value, sizeof(value)), 1);
    }
    ArrowTable table = {0};
    for (size_t i = 0; i < stream_count; i++) FS_TRY(arrow_read(decoder->arena, streams[i], wanted, &table, err));
    const Type *schema = table.schema ? table.schema : wanted;
    if (!schema) return fail_invalid_plan(err, "A local relation has neither data nor a schema.");
    if (wanted && wanted->field_count != schema->field_count)
        return fail_invalid_plan(err, "The schema has %u columns, but the data has %u.", wanted->field_count,
                                 schema->field_count);

    Plan *values = plan_new(decoder->arena, PLAN_VALUES, NULL);
    values->values.schema = schema;
    for (size_t i = 0; i < stream_count; i++)
        values->values.digest = fingerprint_add(values->values.digest, streams[i]);
    LIST_EACH (batch, table.batches) list_push(decoder->arena, &values->values.batches, *batch);
    *out = !wanted || type_equal(schema, wanted) ? values : cast_values(decoder->arena, values, wanted);
    return FS_OK;
}

static FsStatus decode_local(Decoder *decoder, const Pb__LocalRelation *local, Plan **out, FsError *err) {
    Bytes stream = from_proto(local->data);
    return decode_values(decoder, &stream, stream.size > 0, local->schema, out, err);
}

FsStatus decode_local_relation(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    return decode_local(decoder, relation->local_relation, out, err);
}

static FsStatus find_cached(Decoder *decoder, ProtoBytes hash, Bytes *out, FsError *err) {
    const char *name = arena_printf(decoder->arena, CACHE_ARTIFACT_PREFIX "%.*s", PROTO_PRINTF_ARGUMENTS(hash));
    if (artifact_store_find(decoder->artifacts, bytes_of(name), out)) return FS_OK;
    return fail_invalid_plan(err, "The artifact `%s` was not uploaded to this session.", name);
}

/* Clients before 4.1 upload a whole LocalRelation message. */
FsStatus decode_cached_local_relation(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    Bytes packed;
    Pb__LocalRelation *local;
    FS_TRY(find_cached(decoder, relation->cached_local_relation->hash, &packed, err));
    Arena *scratch = arena_child(decoder->arena);
    FS_TRY(proto_unpack(scratch, &pb__local_relation__descriptor, packed, (void *)&local, err));
    FS_TRY(decode_local(decoder, local, out, err));
    arena_free(scratch);
    return FS_OK;
}

FsStatus decode_chunked_local_relation(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__ChunkedCachedLocalRelation *chunked = relation->chunked_cached_local_relation;
    Bytes schema = {0}, *streams = arena_array(decoder->arena, Bytes, chunked->n_datahashes);
    if (chunked->_schema_hash_case) FS_TRY(find_cached(decoder, chunked->schemahash, &schema, err));
    for (size_t i = 0; i < chunked->n_datahashes; i++)
        FS_TRY(find_cached(decoder, chunked->datahashes[i], &streams[i], err));
    return decode_values(decoder, streams, chunked->n_datahashes, to_proto(schema), out, err);
}
