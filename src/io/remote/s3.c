/* Requests are signed here because libcurl's own signing treats paths and parameters differently in each version. */
#include "io/remote/s3.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#include "io/output.h"
#include "io/remote/urls.h"
#include "io/remote/xml.h"
#include "text/binary_text.h"

enum { DAY_CHARACTERS = 8 };

static const char *digest_text(Arena *arena, const uint8_t *digest) {
    TextBuffer text = text_make(arena);
    hex_print(&text, (Bytes){(const char *)digest, SHA256_DIGEST_LENGTH}, false);
    return text_string(&text);
}

static const char *sha256_text(Arena *arena, Bytes bytes) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    return digest_text(arena, SHA256((const uint8_t *)bytes.data, bytes.size, digest));
}

/* Each text is signed with the signature of the one before. */
static const char *sign_chain(Arena *arena, Bytes key, const char *const *texts, size_t count) {
    uint8_t digests[2][SHA256_DIGEST_LENGTH];
    for (size_t i = 0; i < count; i++) {
        HMAC(EVP_sha256(), key.data, (int)key.size, (const uint8_t *)texts[i], strlen(texts[i]), digests[i % 2], NULL);
        key = (Bytes){(const char *)digests[i % 2], SHA256_DIGEST_LENGTH};
    }
    return digest_text(arena, (const uint8_t *)key.data);
}

static const char *resource_of(Arena *arena, const Bucket *bucket, const char *key) {
    TextBuffer resource = text_make(arena);
    text_puts(&resource, bucket->base);
    if (bucket->is_in_path) text_printf(&resource, "/%s", bucket->name);
    if (*key || !bucket->is_in_path) text_putc(&resource, '/');
    percent_encode(&resource, bytes_of(key), "/");
    return text_string(&resource);
}

HttpRequest s3_sign(Arena *arena, const Bucket *bucket, const char *region, const S3Request *request,
                    const char *time) {
    const Credentials *keys = &bucket->credentials;
    const char *host = bucket_host(arena, bucket, region), *parameters = request->parameters ? request->parameters : "";
    const char *resource = resource_of(arena, bucket, path_key(request->path));
    const char *body_hash = sha256_text(arena, request->http.body);
    HttpRequest http = request->http;
    http.url = arena_printf(arena, "%s://%s%s%s%s", bucket->scheme, host, resource, *parameters ? "?" : "", parameters);
    http.ca_file = bucket->ca_file;
    http.retry_limit = bucket->retry_limit;
    http.is_s3 = true;
    http.headers.capacity = 0; /* so that the request's own list is copied */

    const char *const headers[][2] = {{"host", host},
                                      {"x-amz-content-sha256", body_hash},
                                      {"x-amz-date", time},
                                      {PUT_ID_HEADER, request->put_id},
                                      {"x-amz-security-token", keys->key_id ? keys->token : NULL}};
    TextBuffer canonical = text_make(arena), names = text_make(arena);
    text_printf(&canonical, "%s\n%s\n%s\n", http.method, resource, parameters);
    for (size_t i = 0; i < FS_COUNT_OF(headers); i++) {
        if (!headers[i][1]) continue;
        text_printf(&canonical, "%s:%s\n", headers[i][0], headers[i][1]);
        text_printf(&names, "%s%s", i ? ";" : "", headers[i][0]);
        list_push(arena, &http.headers, arena_printf(arena, "%s: %s", headers[i][0], headers[i][1]));
    }
    if (!keys->key_id) return http;
    text_printf(&canonical, "\n%s\n%s", text_string(&names), body_hash);
    const char *day = arena_string(arena, (Bytes){time, DAY_CHARACTERS});
    const char *scope = arena_printf(arena, "%s/%s/s3/aws4_request", day, region);
    const char *const chain[] = {
        day, region, "s3", "aws4_request",
        arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", time, scope, sha256_text(arena, text_bytes(&canonical)))};
    Bytes secret = bytes_of(arena_printf(arena, "AWS4%s", keys->secret));
    list_push(arena, &http.headers,
              arena_printf(arena, "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                           keys->key_id, scope, text_string(&names),
                           sign_chain(arena, secret, chain, FS_COUNT_OF(chain))));
    return http;
}

FsStatus s3_send(Arena *arena, const QueryContext *query, const S3Request *request, HttpReply *out, FsError *err) {
    Bucket *bucket;
    FS_TRY(bucket_find(query, request->path, &bucket, err));
    for (bool may_move = true;; may_move = false) {
        char now[sizeof("20240131T235959Z")];
        (void)strftime(now, sizeof(now), "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
        const char *region = bucket->region;
        HttpRequest http = s3_sign(arena, bucket, region, request, now);
        FS_TRY(http_send(arena, query, &http, out, err));
        if (out->status < HTTP_MOVED || out->status > HTTP_FORBIDDEN || !may_move) return FS_OK;
        const char *named = *out->bucket_region ? out->bucket_region : xml_child(xml_parse(arena, out->body), "Region");
        if (!bucket_move(query, bucket, region, named)) return FS_OK;
    }
}

/* Some stores repeat what they were sent. */
static const char *without_secrets(const char *text, const Credentials *keys) {
    bool has_secret = keys->key_id && (strstr(text, keys->key_id) || strstr(text, keys->secret) ||
                                       (keys->token && strstr(text, keys->token)));
    return has_secret ? "" : text;
}

FsStatus s3_check(Arena *arena, const QueryContext *query, const char *path, const HttpReply *reply, FsError *err) {
    if (reply->status < HTTP_MOVED) return FS_OK;
    Bucket *bucket;
    FS_TRY(bucket_find(query, path, &bucket, err));
    XmlElementList error = xml_parse(arena, reply->body);
    const char *code = without_secrets(xml_child(error, "Code"), &bucket->credentials);
    const char *message = without_secrets(xml_child(error, "Message"), &bucket->credentials);
    const char *advice = "";
    if (reply->status == HTTP_FORBIDDEN)
        advice = bucket->credentials.key_id
                     ? " Check the credentials and what they allow."
                     : " No credentials were found, so the request was anonymous. Set AWS_ACCESS_KEY_ID and "
                       "AWS_SECRET_ACCESS_KEY, AWS_PROFILE, or fs.s3a.access.key and fs.s3a.secret.key.";
    return storage_fail(err, "S3 answered %ld%s%.80s%s.%s", reply->status, *code ? " " : "", code,
                        *message ? arena_printf(arena, " (%.500s)", message) : "", advice);
}

FsStatus s3_call(Arena *arena, const QueryContext *query, const S3Request *request, HttpReply *out, FsError *err) {
    FS_TRY(s3_send(arena, query, request, out, err));
    return s3_check(arena, query, request->path, out, err);
}

const char *s3_parameter(Arena *arena, const char *name, const char *value) {
    TextBuffer text = text_make(arena);
    text_printf(&text, "%s=", name);
    percent_encode(&text, bytes_of(value), "");
    return text_string(&text);
}

FsStatus s3_put_if(Arena *arena, const QueryContext *query, const char *path, Bytes contents, const char **etag,
                   FsError *err) {
    /* It is seen through to the end, so that the caller knows what happened. */
    S3Request put = {path, {"PUT", .body = contents, .is_owed = true}, .put_id = unique_name(arena)};
    list_push(arena, &put.http.headers, **etag ? arena_printf(arena, "If-Match: \"%s\"", *etag) : "If-None-Match: *");
    HttpReply reply;
    FS_TRY(s3_send(arena, query, &put, &reply, err));
    if (reply.status == HTTP_PRECONDITION_FAILED || (reply.status == HTTP_NOT_FOUND && **etag)) {
        /* What is in the way may be an earlier attempt of this put, whose reply was lost. */
        FS_TRY(s3_send(arena, query, &(S3Request){path, {"HEAD", .is_owed = true}}, &reply, err));
        *etag = strcmp(reply.put_id, put.put_id) == 0 ? reply.etag : NULL;
        if (reply.status == HTTP_NOT_FOUND) return FS_OK;
    } else {
        *etag = reply.etag;
    }
    return s3_check(arena, query, path, &reply, err);
}
