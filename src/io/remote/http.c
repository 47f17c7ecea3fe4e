#include "io/remote/http.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "io/buffer.h"
#include "io/remote/libcurl.h"
#include "text/characters.h"
#include "text/number_text.h"

enum { CONNECT_SECONDS = 10, STALL_SECONDS = 60, MAX_REDIRECTS = 8, REFUSED_RETRY_LIMIT = 3 };
enum { FIRST_PAUSE_MILLIS = 40, MAX_DOUBLINGS = 7, MAX_RETRY_AFTER_SECONDS = 30, PAUSE_STEP_MILLIS = 10 };
enum { RECEIVE_BYTES = 256 << 10, MAX_ERROR_BYTES = 64 << 10 };

/* One attempt. */
typedef struct Exchange {
    Arena *arena;
    const QueryContext *query;
    const HttpRequest *request;
    CURL *handle;
    HttpReply *reply;
    Buffer buffer;
    bool has_failed; /* with `err`, in a callback */
    FsError *err;
} Exchange;

const char *etag_bare(Arena *arena, Bytes etag) {
    bool is_quoted = etag.size >= 2 && etag.data[0] == '"' && etag.data[etag.size - 1] == '"';
    return arena_string(arena, is_quoted ? bytes_between(etag, 1, etag.size - 1) : etag);
}

static FsStatus check_wanted(const QueryContext *query, const HttpRequest *request, FsError *err) {
    if (request->is_abandoned && *request->is_abandoned) return storage_fail(err, "The transfer was abandoned.");
    return request->is_owed ? FS_OK : query_check_cancelled(query, err);
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_put, curl_off_t put) {
    Exchange *exchange = context;
    exchange->has_failed |= check_wanted(exchange->query, exchange->request, exchange->err) != FS_OK;
    return exchange->has_failed;
}

static uint64_t number_after(const char *text, char mark) {
    const char *found = strchr(text, mark);
    return found ? strtoull(found + 1, NULL, 10) : 0;
}

static size_t on_header(char *data, size_t one, size_t size, void *context) {
    const Exchange *exchange = context;
    HttpReply *reply = exchange->reply;
    Bytes line = {data, size};
    if (bytes_start_with(line, bytes_of("HTTP/"))) { /* each redirect starts afresh */
        *reply = (HttpReply){.body.data = "", .etag = "", .bucket_region = "", .put_id = ""};
        reply->status = (long)number_after(arena_string(exchange->arena, line), ' ');
    }
    size_t colon = bytes_find(line, 0, bytes_of(":"));
    if (colon == NOT_FOUND) return size;
    Bytes name = bytes_before(line, colon);
    const char *value = arena_string(exchange->arena, text_trim(bytes_from(line, colon + 1)));
    if (text_is_word(name, "etag")) reply->etag = etag_bare(exchange->arena, bytes_of(value));
    if (text_is_word(name, "x-amz-bucket-region")) reply->bucket_region = value;
    if (text_is_word(name, PUT_ID_HEADER)) reply->put_id = value;
    if (text_is_word(name, "last-modified")) reply->modified_seconds = FS_MAX(libcurl.getdate(value, NULL), 0);
    if (text_is_word(name, "date")) reply->date_seconds = FS_MAX(libcurl.getdate(value, NULL), 0);
    if (text_is_word(name, "content-length") && reply->status == HTTP_OK)
        reply->total_bytes = strtoull(value, NULL, 10);
    if (text_is_word(name, "content-range")) {
        reply->begin = number_after(value, ' ');
        reply->total_bytes = number_after(value, '/');
    }
    return size;
}

static FsStatus keep_body(Exchange *exchange, Bytes more) {
    const HttpRequest *request = exchange->request;
    HttpReply *reply = exchange->reply;
    size_t size = reply->body.size + more.size;
    char *start = request->into;
    if (reply->status >= HTTP_MOVED && size > MAX_ERROR_BYTES) return FS_OK;
    if (!start || reply->status >= HTTP_MOVED) {
        FS_TRY(buffer_reserve(exchange->arena, &exchange->buffer, size, exchange->err));
        start = exchange->buffer.data;
    } else if (size > request->end - request->begin) {
        return storage_fail(exchange->err, "The server sent more than the range of bytes that was asked for.");
    }
    bytes_write(start + reply->body.size, more);
    reply->body = (Bytes){start, size};
    return FS_OK;
}

static size_t on_body(char *data, size_t one, size_t size, void *context) {
    Exchange *exchange = context;
    exchange->has_failed |= keep_body(exchange, (Bytes){data, size}) != FS_OK;
    return exchange->has_failed ? 0 : size;
}

static struct curl_slist *prepend(Arena *arena, const char *header, struct curl_slist *rest) {
    return arena_copy(arena, &(struct curl_slist){(char *)header, rest}, sizeof(*rest));
}

#define SET(option, value) libcurl.easy_setopt(exchange->handle, CURLOPT_##option, value)

static void set_request(const Exchange *exchange) {
    const HttpRequest *request = exchange->request;
    struct curl_slist *headers = NULL;
    LIST_EACH (header, request->headers) headers = prepend(exchange->arena, *header, headers);
    SET(URL, request->url);
    if (strcmp(request->method, "HEAD") == 0) SET(NOBODY, 1L);
    if (request->method[0] == 'P') { /* PUT or POST */
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        SET(POSTFIELDS, request->body.size ? request->body.data : "");
        headers = prepend(exchange->arena, "Content-Type: application/octet-stream", headers);
        headers = prepend(exchange->arena, "Expect:", headers);
    }
    SET(CUSTOMREQUEST, request->method);
    SET(HTTPHEADER, headers);
    if (request->end > 0)
        SET(RANGE, arena_printf(exchange->arena, "%" PRIu64 "-%" PRIu64, request->begin, request->end - 1));
}

static void set_connection(Exchange *exchange) {
    const HttpRequest *request = exchange->request;
    SET(USERAGENT, "Firesteel/" FIRESTEEL_VERSION);
    SET(NOSIGNAL, 1L);
    SET(PATH_AS_IS, (long)request->is_s3);
    SET(FOLLOWLOCATION, (long)!request->is_s3);
    SET(MAXREDIRS, (long)MAX_REDIRECTS);
    /* As a mask, which every version of libcurl takes. A redirect may not leave TLS. */
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"");
    SET(REDIR_PROTOCOLS, (long)(CURLPROTO_HTTPS | (strncmp(request->url, "http:", 5) == 0 ? CURLPROTO_HTTP : 0)));
    _Pragma("GCC diagnostic pop");
    if (request->ca_file) SET(CAINFO, request->ca_file);
    SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(LOW_SPEED_LIMIT, 1L);
    SET(LOW_SPEED_TIME, (long)STALL_SECONDS);
    SET(BUFFERSIZE, (long)RECEIVE_BYTES);
    SET(NOPROGRESS, 0L);
    SET(XFERINFOFUNCTION, on_progress);
    SET(XFERINFODATA, exchange);
    SET(HEADERFUNCTION, on_header);
    SET(HEADERDATA, exchange);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, exchange);
}

static bool body_has(const HttpReply *reply, const char *text) {
    return bytes_find(reply->body, 0, bytes_of(text)) != NOT_FOUND;
}

static bool is_passing_trouble(const HttpRequest *request, const HttpReply *reply) {
    switch (reply->status) {
    case 408:
    case 429:
    case 500:
    case 502:
    case 503:
    case 504: return true;
    case HTTP_OK: return strcmp(request->method, "POST") == 0 && body_has(reply, "<Error>");
    default:
        return request->is_s3 && reply->status >= HTTP_MOVED &&
               (body_has(reply, ">RequestTimeout<") || body_has(reply, ">ConditionalRequestConflict<"));
    }
}

static uint32_t retry_limit(const HttpRequest *request, CURLcode code, const HttpReply *reply) {
    switch (code) {
    case CURLE_OK: return is_passing_trouble(request, reply) ? request->retry_limit : 0;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT: return FS_MIN(request->retry_limit, (uint32_t)REFUSED_RETRY_LIMIT);
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return request->retry_limit;
    default: return 0;
    }
}

static FsStatus pause_before_retry(const QueryContext *query, const HttpRequest *request, uint32_t attempt,
                                   int64_t least_millis, FsError *err) {
    struct timespec now; /* its last digits are random enough to keep clients apart */
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t half = (int64_t)FIRST_PAUSE_MILLIS / 2 << FS_MIN(attempt, (uint32_t)MAX_DOUBLINGS);
    for (int64_t millis = FS_MAX(half + now.tv_nsec / 1000 % half, least_millis); millis > 0;
         millis -= PAUSE_STEP_MILLIS) {
        FS_TRY(check_wanted(query, request, err));
        usleep(PAUSE_STEP_MILLIS * 1000);
    }
    return FS_OK;
}

FsStatus http_back_off(const QueryContext *query, uint32_t attempt, FsError *err) {
    network_wait_begin(query);
    FsStatus status = pause_before_retry(query, &(HttpRequest){0}, attempt, 0, err);
    network_wait_end(query);
    return status;
}

static FsStatus perform(Exchange *exchange, FsError *err) {
    const HttpRequest *request = exchange->request;
    for (uint32_t attempt = 0;; attempt++) {
        FS_TRY(check_wanted(exchange->query, request, err));
        CURLcode code = libcurl.easy_perform(exchange->handle);
        if (exchange->has_failed) return FS_FAILED;
        if (attempt >= retry_limit(request, code, exchange->reply))
            return code == CURLE_OK ? FS_OK : storage_fail(err, "The request failed: %s.", libcurl.easy_strerror(code));
        curl_off_t seconds = 0;
        libcurl.easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &seconds);
        int64_t least_millis = seconds > 0 ? FS_MIN(seconds, MAX_RETRY_AFTER_SECONDS) * 1000 : 0;
        FS_TRY(pause_before_retry(exchange->query, request, attempt, least_millis, err));
    }
}

FsStatus http_send(Arena *arena, const QueryContext *query, const HttpRequest *request, HttpReply *out, FsError *err) {
    Exchange exchange = {arena, query, request, .reply = out, .err = err};
    *out = (HttpReply){0};
    FS_TRY(libcurl_take(&exchange.handle, err));
    set_request(&exchange);
    set_connection(&exchange);
    network_wait_begin(query);
    FsStatus status = perform(&exchange, err);
    libcurl_give_back(exchange.handle);
    network_wait_end(query);
    return status;
}
