#include "functions/file_facts.h"

#include "functions/families.h"
#include "functions/kernel.h"

/* For rows that come from no file. */
static FsStatus no_file_rule(const Call *call, uint32_t row, FsError *err) {
    return call->result->type->kind == TYPE_STRING ? put_borrowed(call, row, bytes_of("")) : put_long(call, row, -1);
}

FileFact function_file_fact(const BoundFunction *function) {
    return function->rule == no_file_rule ? (FileFact)function->def->variant : 0;
}

#define FACT(fact, flags) FN_PER_QUERY | FN_NEVER_FAILS | (flags), .rule = no_file_rule, .variant = fact

/* A file is one block, however many threads read it. The internal functions are the fields of `_metadata`. */
/* clang-format off */
const FunctionDef file_fact_functions[] = {
    {"input_file_name", "-> string", FACT(FILE_URI, 0), .summary = "The URI of the row's file, or an empty string."},
    {"input_file_block_start", "-> bigint", FACT(FILE_BLOCK_START, 0), .summary = "0 for a row of a file, otherwise -1."},
    {"input_file_block_length", "-> bigint", FACT(FILE_SIZE, 0), .summary = "The size of the row's file, or -1."},
    {"_file_path", "-> string", FACT(FILE_PATH, FN_INTERNAL), .summary = "The URI of the row's file."},
    {"_file_name", "-> string", FACT(FILE_NAME, FN_INTERNAL), .summary = "The last part of that URI."},
    {"_file_size", "-> bigint", FACT(FILE_SIZE, FN_INTERNAL), .summary = "The size of the row's file."},
    {"_file_modified", "-> timestamp", FACT(FILE_MODIFIED, FN_INTERNAL), .summary = "When the row's file was written."},
    {"_file_row_index", "-> bigint", FACT(FILE_ROW_INDEX, FN_INTERNAL), .summary = "The row's position in its file."},
    {"_file_partition", "-> bigint", FACT(FILE_PARTITION, FN_INTERNAL), .summary = "The number of the row's partition."},
    {0},
};
/* clang-format on */
