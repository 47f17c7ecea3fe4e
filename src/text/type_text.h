/* Types from text and back. */
#pragma once

#include "data/settings.h"
#include "data/type.h"
#include "text/sql_lexer.h"

/* A type, or a list of columns, at the lexer's position. */
FS_MUST_CHECK FsStatus type_parse_at(SqlLexer *lexer, const SqlSettings *settings, const Type **out, FsError *err);
FS_MUST_CHECK FsStatus type_parse_columns_at(SqlLexer *lexer, const SqlSettings *settings, const Type **out,
                                             FsError *err);

/* A SQL type ("array<int>") or a column list ("id long, name string"), which gives a struct. */
FS_MUST_CHECK FsStatus type_parse_ddl(Arena *arena, Bytes text, const SqlSettings *settings, const Type **out,
                                      FsError *err);

/* The JSON form of `DataType.json()`. */
FS_MUST_CHECK FsStatus type_parse_json(Arena *arena, Bytes text, const Type **out, FsError *err);
const char *type_to_json(Arena *arena, const Type *type);

/* Either form, as a schema given to a reader or to `createDataFrame` may be. */
FS_MUST_CHECK FsStatus type_parse(Arena *arena, Bytes text, const SqlSettings *settings, const Type **out,
                                  FsError *err);

/* "id BIGINT NOT NULL,name STRING", as `StructType.toDDL`. */
const char *type_to_ddl(Arena *arena, const Type *schema);
/* What `printSchema` prints, down to `max_depth` levels; 0 means all. */
const char *type_to_tree(Arena *arena, const Type *schema, int max_depth);

/* A field's comment is kept in its metadata. NULL if it has none. */
const char *metadata_comment(Arena *arena, const char *metadata);
const char *metadata_of_comment(Arena *arena, Bytes comment);
