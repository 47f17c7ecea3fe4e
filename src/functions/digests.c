/* Checksums and cryptographic digests. */

/* OpenSSL's older interface keeps a digest's state on the stack; the newer one allocates for each value. */
#define OPENSSL_API_COMPAT 10101
#include <isa-l/crc.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/binary_text.h"

/* A digest is named by its size in bits. */
enum { MD5_BITS = 128, SHA1_BITS = 160 };

#define DIGEST(Context, name, input, out)                    \
    do {                                                     \
        Context context;                                     \
        name##_Init(&context);                               \
        name##_Update(&context, (input).data, (input).size); \
        name##_Final(out, &context);                         \
    } while (0)

static void digest(int bits, Bytes data, TextBuffer *out) {
    unsigned char bytes[SHA512_DIGEST_LENGTH];
    switch (bits) {
    case MD5_BITS: DIGEST(MD5_CTX, MD5, data, bytes); break;
    case SHA1_BITS: DIGEST(SHA_CTX, SHA1, data, bytes); break;
    case 224: DIGEST(SHA256_CTX, SHA224, data, bytes); break;
    case 256: DIGEST(SHA256_CTX, SHA256, data, bytes); break;
    case 384: DIGEST(SHA512_CTX, SHA384, data, bytes); break;
    default: DIGEST(SHA512_CTX, SHA512, data, bytes); break;
    }
    hex_print(out, (Bytes){(const char *)bytes, (size_t)bits / 8}, false);
}

static FsStatus digest_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    digest(call_variant(call), arg_bytes(call, 0, row), out);
    return FS_OK;
}
TEXT_KERNEL(digest_kernel, digest_rule)

static FsStatus sha2_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    int32_t bits = arg_int(call, 1, row) ? arg_int(call, 1, row) : 256;
    if (bits != 224 && bits != 256 && bits != 384 && bits != 512) return put_null(call, row);
    digest(bits, arg_bytes(call, 0, row), out);
    return FS_OK;
}
TEXT_KERNEL(sha2_kernel, sha2_rule)

static FsStatus crc32_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes data = arg_bytes(call, 0, row);
    return put_long(call, row, crc32_gzip_refl(0, (const unsigned char *)data.data, data.size));
}

#define TO_HEX "binary -> string", FN_NEVER_FAILS, .kernel = digest_kernel

/* clang-format off */
const FunctionDef digest_functions[] = {
    {"md5", TO_HEX, .variant = MD5_BITS, .summary = "The MD5 digest in hexadecimal."},
    {"sha1", TO_HEX, .variant = SHA1_BITS, .summary = "The SHA-1 digest in hexadecimal."},
    {"sha", TO_HEX, .variant = SHA1_BITS, .summary = "The same as `sha1`."},
    {"sha2", "binary, int -> string", FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .kernel = sha2_kernel,
     .summary = "The SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal."},
    {"crc32", "binary -> bigint", FN_NEVER_FAILS, .rule = crc32_rule, .summary = "The CRC-32 checksum."},
    {0},
};
/* clang-format on */
