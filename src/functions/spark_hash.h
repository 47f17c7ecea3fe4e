/* The hashes behind `hash` and `xxhash64`, bit for bit as in Spark. */
#pragma once

#include "data/vector.h"

/* Murmur3 gives the low 32 bits. */
typedef enum SparkHash { HASH_MURMUR3, HASH_XXHASH64 } SparkHash;
enum { SPARK_HASH_SEED = 42 };

/* An int or a long is hashed as its little-endian bytes. */
uint64_t spark_hash_bytes(SparkHash algorithm, Bytes bytes, uint64_t seed);
/* A row of a flat vector. Null gives the seed. */
uint64_t spark_hash_value(SparkHash algorithm, const Vector *vector, uint32_t row, uint64_t seed);
