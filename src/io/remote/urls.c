#include "io/remote/urls.h"

#include <openssl/hmac.h>
#include <search.h>
#include <stdlib.h>
#include <sys/random.h>

#include "io/remote/context.h"
#include "text/binary_text.h"
#include "text/characters.h"
#include "text/number_text.h"

#define STAND_IN "redacted-"
#define URL_PUNCTUATION "!$%&'()*+,/:;=?@"

enum { STAND_IN_BYTES = 8 };

/* Each entry is a path, and its URL after the terminator. */
static void *hidden_urls;
static pthread_mutex_t hidden_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t salt[32];

static int compare_texts(const void *a, const void *b) { return strcmp(a, b); }

static bool is_made_of(Bytes text, const char *punctuation) {
    for (size_t i = 0; i < text.size; i++)
        if (!ascii_is_letter(text.data[i]) && !ascii_is_digit(text.data[i]) &&
            !ascii_is_one_of(text.data[i], punctuation))
            return false;
    return text.size > 0;
}

void percent_encode(TextBuffer *out, Bytes text, const char *kept) {
    for (size_t i = 0; i < text.size; i++) {
        if (is_made_of(bytes_between(text, i, i + 1), "-._~") || ascii_is_one_of(text.data[i], kept))
            text_putc(out, text.data[i]);
        else
            text_printf(out, "%%%02X", (uint8_t)text.data[i]);
    }
}

static const char *after_scheme(const char *path) { return strchr(path, ':') + strlen("://"); }

Bytes path_bucket(const char *path) { return (Bytes){after_scheme(path), strcspn(after_scheme(path), "/")}; }

const char *path_key(const char *path) {
    const char *end = strchrnul(after_scheme(path), '/');
    return *end ? end + 1 : end;
}

static FsStatus resolve_s3(Arena *arena, const char *scheme, const char *text, const char **out, FsError *err) {
    Bytes bucket = path_bucket(text);
    if (!is_made_of(bucket, "-._"))
        return fs_fail(err, "INVALID_URL",
                       "An S3 path must start with a bucket's name, as in %s://bucket/key. Give keys in the settings "
                       "fs.s3a.access.key and fs.s3a.secret.key.",
                       scheme);
    const char *key;
    FS_TRY(path_resolve(arena, arena_printf(arena, "/%s", path_key(text)), &key, err));
    *out = arena_printf(arena, "%s://%.*s%s", scheme, (int)bucket.size, bucket.data, key[1] ? key : "");
    return FS_OK;
}

static void make_salt(void) {
    while (getrandom(salt, sizeof(salt), 0) != sizeof(salt)) continue;
}

static void print_stand_in(TextBuffer *out, Bytes url) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_salt);
    uint8_t digest[EVP_MAX_MD_SIZE];
    HMAC(EVP_sha256(), salt, sizeof(salt), (const uint8_t *)url.data, url.size, digest, NULL);
    text_puts(out, STAND_IN);
    hex_print(out, (Bytes){(const char *)digest, STAND_IN_BYTES}, false);
    text_putc(out, '@');
}

static FsStatus hide(const char *path, const char *url, FsError *err) {
    char *entry = malloc(strlen(path) + strlen(url) + 2), **kept = NULL;
    if (entry) {
        memcpy(stpcpy(entry, path) + 1, url, strlen(url) + 1);
        pthread_mutex_lock(&hidden_lock);
        kept = tsearch(entry, &hidden_urls, compare_texts);
        pthread_mutex_unlock(&hidden_lock);
    }
    if (!kept || *kept != entry) free(entry);
    return kept ? FS_OK : fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot keep the URL.");
}

static bool is_stand_in(const char *path) {
    Bytes authority = path_bucket(path);
    return bytes_start_with(authority, bytes_of(STAND_IN)) && memchr(authority.data, '@', authority.size);
}

static bool is_host(Bytes host) {
    size_t colon = bytes_find_last(host, bytes_of(":"));
    int64_t port;
    bool has_port = colon != NOT_FOUND && !bytes_end_with(host, bytes_of("]"));
    return is_made_of(host, "-._:[]") && (!has_port || integer_parse(bytes_from(host, colon + 1), false, &port));
}

static FsStatus resolve_http(Arena *arena, const char *scheme, const char *text, const char **out, FsError *err) {
    const char *start = after_scheme(text), *file = start + strcspn(start, "/?#");
    const char *at = memrchr(start, '@', (size_t)(file - start)), *query = file + strcspn(file, "?#");
    Bytes user = {start, at ? (size_t)(at + 1 - start) : 0};
    Bytes host = bytes_from((Bytes){start, (size_t)(file - start)}, user.size);
    if (!is_host(host)) return fs_fail(err, "INVALID_URL", "An %s:// URL must name a host.", scheme);

    TextBuffer place = text_make(arena), url = text_make(arena), path = text_make(arena);
    text_append(&place, host);
    percent_encode(&place, file < query ? (Bytes){file, (size_t)(query - file)} : bytes_of("/"), URL_PUNCTUATION);
    text_printf(&url, "%s://%.*s%s", scheme, (int)user.size, user.data, text_string(&place));
    percent_encode(&url, (Bytes){query, strcspn(query, "#")}, URL_PUNCTUATION);
    *out = text_string(&url);
    if (*query != '?' && (!at || is_stand_in(text))) return FS_OK;

    text_printf(&path, "%s://", scheme);
    print_stand_in(&path, text_bytes(&url));
    text_append(&path, text_bytes(&place));
    *out = text_string(&path);
    return hide(*out, text_string(&url), err);
}

FsStatus url_resolve(Arena *arena, Bytes scheme, const char *text, const char **out, FsError *err) {
    static const char *const schemes[] = {"s3", "s3a", "s3n", "http", "https"};
    for (size_t i = 0; i < FS_COUNT_OF(schemes); i++) {
        if (!text_is_word(scheme, schemes[i])) continue;
        if (text[scheme.size + 2] != '/')
            return fs_fail(err, "INVALID_URL", "A URL must start with %s://.", schemes[i]);
        return (schemes[i][0] == 'h' ? resolve_http : resolve_s3)(arena, schemes[i], text, out, err);
    }
    return fs_unsupported(err, "The file system `%.*s`", (int)scheme.size, scheme.data);
}

FsStatus url_reveal(const char *path, const char **out, FsError *err) {
    *out = path;
    if (!is_stand_in(path)) return FS_OK;
    pthread_mutex_lock(&hidden_lock);
    char *const *entry = tfind(path, &hidden_urls, compare_texts);
    pthread_mutex_unlock(&hidden_lock);
    if (!entry) return storage_fail(err, "A URL's user info and query are not stored. Give the whole URL again.");
    *out = *entry + strlen(path) + 1;
    return FS_OK;
}
