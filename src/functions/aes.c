/* AES. A message is the initialisation vector, the ciphertext and, for GCM, the tag. */
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/number_text.h"

enum { DECRYPT, ENCRYPT };
enum { BLOCK_BYTES = 16 };

typedef struct Mode {
    const char *name, *padding;
    size_t iv_bytes, tag_bytes;
    const EVP_CIPHER *(*ciphers[3])(void); /* for keys of 16, 24 and 32 bytes */
} Mode;

static const Mode modes[] = {
    {"GCM", "NONE", 12, 16, {EVP_aes_128_gcm, EVP_aes_192_gcm, EVP_aes_256_gcm}},
    {"CBC", "PKCS", 16, 0, {EVP_aes_128_cbc, EVP_aes_192_cbc, EVP_aes_256_cbc}},
    {"ECB", "PKCS", 0, 0, {EVP_aes_128_ecb, EVP_aes_192_ecb, EVP_aes_256_ecb}},
};

static const Mode *find_mode(Bytes name, Bytes padding) {
    for (const Mode *mode = modes; mode < modes + FS_COUNT_OF(modes); mode++)
        if (text_is_word(name, mode->name) &&
            (text_is_word(padding, mode->padding) || text_is_word(padding, "DEFAULT")))
            return mode;
    return NULL;
}

typedef struct Cipher {
    EVP_CIPHER_CTX *context;
    const Mode *mode;
    Bytes key, aad;
} Cipher;

static const unsigned char *unsigned_data(Bytes bytes) { return (const unsigned char *)bytes.data; }

/* `tag` is NULL to encrypt. */
static bool run_cipher(const Cipher *cipher, const unsigned char *iv, Bytes input, const char *tag, TextBuffer *out) {
    EVP_CIPHER_CTX *context = cipher->context;
    int size = 0, last_size = 0, tag_bytes = (int)cipher->mode->tag_bytes;
    unsigned char *start = (unsigned char *)text_extend(out, input.size + BLOCK_BYTES);
    bool done = input.size < INT32_MAX - BLOCK_BYTES &&
                EVP_CipherInit_ex(context, cipher->mode->ciphers[cipher->key.size / 8 - 2](), NULL,
                                  unsigned_data(cipher->key), iv, !tag) &&
                (!cipher->aad.size ||
                 EVP_CipherUpdate(context, NULL, &size, unsigned_data(cipher->aad), (int)cipher->aad.size)) &&
                EVP_CipherUpdate(context, start, &size, unsigned_data(input), (int)input.size) &&
                (!tag || !tag_bytes || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, tag_bytes, (void *)tag)) &&
                EVP_CipherFinal_ex(context, start + size, &last_size);
    out->size = (size_t)((char *)start + size + last_size - out->data);
    return done && (tag || !tag_bytes ||
                    EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, tag_bytes, text_extend(out, (size_t)tag_bytes)));
}

static bool encrypt_message(const Cipher *cipher, Bytes given_iv, Bytes input, TextBuffer *out) {
    unsigned char iv[BLOCK_BYTES];
    bytes_write((char *)iv, given_iv);
    if (given_iv.size < cipher->mode->iv_bytes && RAND_bytes(iv, (int)cipher->mode->iv_bytes) != 1) return false;
    text_append(out, (Bytes){(const char *)iv, cipher->mode->iv_bytes});
    return run_cipher(cipher, iv, input, NULL, out);
}

static bool decrypt_message(const Cipher *cipher, Bytes message, TextBuffer *out) {
    const Mode *mode = cipher->mode;
    if (message.size < mode->iv_bytes + mode->tag_bytes) return false;
    Bytes input = bytes_between(message, mode->iv_bytes, message.size - mode->tag_bytes);
    return (input.size == 0 && !mode->tag_bytes) ||
           run_cipher(cipher, unsigned_data(message), input, input.data + input.size, out);
}

static FsStatus fail_aes(const Call *call, uint32_t row, const char *condition, const char *message, FsError *err) {
    if (call->function->mode == CAST_TRY) return put_null(call, row);
    error_set(err, condition, "%s", message);
    err->exception = EXCEPTION_RUNTIME;
    return FS_FAILED;
}

static void free_context(void *context) { EVP_CIPHER_CTX_free(context); }

static FsStatus aes_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    if (!*call->state) arena_defer(call->state_arena, free_context, *call->state = EVP_CIPHER_CTX_new());
    bool encrypts = call_variant(call) == ENCRYPT;
    Bytes input = text_at(call, 0, row), iv = encrypts ? text_or(call, 4, row, "") : bytes_of("");
    const Mode *mode = find_mode(text_or(call, 2, row, "GCM"), text_or(call, 3, row, "DEFAULT"));
    Cipher cipher = {*call->state, mode, text_at(call, 1, row), text_or(call, 4 + encrypts, row, "")};
    if (cipher.key.size != 16 && cipher.key.size != 24 && cipher.key.size != 32)
        return fail_aes(call, row, "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes.", err);
    if (!mode)
        return fail_aes(call, row, "UNSUPPORTED_FEATURE.AES_MODE",
                        "AES has the modes ECB and CBC with the padding PKCS, and GCM with NONE.", err);
    if (iv.size > 0 && !mode->iv_bytes)
        return fail_aes(call, row, "UNSUPPORTED_FEATURE.AES_MODE_IV", "ECB takes no initialisation vector.", err);
    if (iv.size > 0 && iv.size != mode->iv_bytes)
        return fail_aes(call, row, "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
                        "An initialisation vector has 16 bytes for CBC and 12 for GCM.", err);
    if (cipher.aad.size > 0 && !mode->tag_bytes)
        return fail_aes(call, row, "UNSUPPORTED_FEATURE.AES_MODE_AAD", "Only GCM takes authenticated data.", err);
    if (cipher.context && (encrypts ? encrypt_message(&cipher, iv, input, out) : decrypt_message(&cipher, input, out)))
        return FS_OK;
    return fail_aes(call, row, "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", "The key does not fit the data.", err);
}
TEXT_KERNEL(aes_kernel, aes_rule)

#define AES "binary, binary, [string=GCM], [string=DEFAULT], [binary=]"

/* clang-format off */
const FunctionDef aes_functions[] = {
    {"aes_encrypt", AES ", [binary=] -> binary", FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .kernel = aes_kernel,
     .variant = ENCRYPT, .summary = "Encrypts with AES in the mode GCM, CBC or ECB."},
    {"aes_decrypt", AES " -> binary", FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .kernel = aes_kernel,
     .variant = DECRYPT, .summary = "Decrypts what `aes_encrypt` made."},
    {"try_aes_decrypt", AES " -> binary", FN_TAKES_CONSTANTS | FN_TRY, .kernel = aes_kernel, .variant = DECRYPT,
     .summary = "As `aes_decrypt`, or null."},
    {0},
};
/* clang-format on */
