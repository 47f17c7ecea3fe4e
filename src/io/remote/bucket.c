#include "io/remote/bucket.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/remote/http.h"
#include "io/remote/urls.h"
#include "text/characters.h"
#include "text/number_text.h"

enum { MAX_RETRY_LIMIT = 100 };

typedef struct Sources {
    Arena *arena;
    const Remote *remote;
    const char *bucket, *profile;
    Bytes credentials_file, config_file;
} Sources;

/* Blank text counts as absent. */
static const char *present(Arena *arena, const char *text) {
    Bytes trimmed = text_trim(bytes_of(text ? text : ""));
    return trimmed.size ? arena_string(arena, trimmed) : NULL;
}

static const char *either(const char *first, const char *second) { return first ? first : second; }
static const char *variable(const Sources *sources, const char *name) { return present(sources->arena, getenv(name)); }

static const char *setting(const Sources *sources, const char *name) {
    Arena *arena = sources->arena;
    const char *for_bucket = arena_printf(arena, "bucket.%s.", sources->bucket), *value = NULL;
    for (int i = 0; i < 4 && !value; i++) {
        const char *key =
            arena_printf(arena, "%sfs.s3a.%s%s", i % 2 ? "spark.hadoop." : "", i < 2 ? for_bucket : "", name);
        value = present(arena, sources->remote->lookup(sources->remote->lookup_context, arena, key));
    }
    return value;
}

static bool setting_is(const Sources *sources, const char *name, const char *word) {
    return text_is_word(bytes_of(either(setting(sources, name), "")), word);
}

const char *profile_value(Arena *arena, Bytes file, const char *section, const char *key) {
    bool is_inside = false;
    for (size_t start = 0, end; start < file.size; start = end + 1) {
        end = FS_MIN(bytes_find(file, start, bytes_of("\n")), file.size);
        Bytes line = text_trim(bytes_between(file, start, end));
        size_t close = bytes_find(line, 0, bytes_of("]")), equals = bytes_find(line, 0, bytes_of("="));
        if (close != NOT_FOUND && line.data[0] == '[') {
            is_inside = bytes_equal(text_trim(bytes_between(line, 1, close)), bytes_of(section));
            if (is_inside && !key) return "";
        } else if (is_inside && key && equals != NOT_FOUND &&
                   text_is_word(text_trim(bytes_before(line, equals)), key)) {
            return present(arena, arena_string(arena, bytes_from(line, equals + 1)));
        }
    }
    return NULL;
}

static const char *from_profile(const Sources *sources, const char *key) {
    Arena *arena = sources->arena;
    const char *section = arena_printf(arena, "profile %s", sources->profile);
    const char *value = either(profile_value(arena, sources->credentials_file, sources->profile, key),
                               profile_value(arena, sources->config_file, section, key));
    if (value || strcmp(sources->profile, "default") != 0) return value;
    return profile_value(arena, sources->config_file, "default", key);
}

static FsStatus read_shared_file(const Sources *sources, const char *variable_name, const char *name, Bytes *out,
                                 FsError *err) {
    const char *home = variable(sources, "HOME"), *path = variable(sources, variable_name);
    if (!path && home) path = arena_printf(sources->arena, "%s/.aws/%s", home, name);
    if (!path || access(path, F_OK) != 0) return FS_OK;
    FS_TRY(path_resolve(sources->arena, path, &path, err));
    FileInfo info;
    if (!path_is_local(path) || file_stat(sources->remote->query, path, &info, err) != FS_OK)
        return FS_OK; /* a device */
    return file_read_all(sources->arena, sources->remote->query, path, out, err);
}

static FsStatus refuse_missing_features(const Sources *sources, FsError *err) {
    static const char *const names[] = {"assumed.role.arn", "encryption.algorithm",  "server-side-encryption-algorithm",
                                        "acl.default",      "create.storage.class",  "proxy.host",
                                        "accesspoint.arn",  "requester.pays.enabled"};
    for (size_t i = 0; i < FS_COUNT_OF(names); i++)
        if (setting(sources, names[i]) && !setting_is(sources, names[i], "false"))
            return fs_unsupported(err, "The setting fs.s3a.%s", names[i]);
    return FS_OK;
}

FsStatus refuse_storage_options(const char *path, OptionList options, FsError *err) {
    LIST_EACH (option, options)
        if (!path_is_local(path) && bytes_start_with(bytes_of(option->key), bytes_of("fs.s3a.")))
            return fs_unsupported(err, "An option, rather than a setting of the session, for %s", option->key);
    return FS_OK;
}

static FsStatus read_profile_credentials(const Sources *sources, Credentials *out, FsError *err) {
    static const char *const indirect[] = {"role_arn", "credential_process", "sso_session", "sso_start_url"};
    if (variable(sources, "AWS_PROFILE") && !from_profile(sources, NULL))
        return storage_fail(err, "The profile `%s` of AWS_PROFILE is not in the shared files.", sources->profile);
    for (size_t i = 0; i < FS_COUNT_OF(indirect); i++)
        if (from_profile(sources, indirect[i]))
            return fs_unsupported(err, "`%s` in the AWS profile `%s`", indirect[i], sources->profile);
    *out = (Credentials){from_profile(sources, "aws_access_key_id"), from_profile(sources, "aws_secret_access_key"),
                         from_profile(sources, "aws_session_token")};
    return FS_OK;
}

static bool fits_in_header(const char *text) {
    for (; text && *text; text++)
        if ((uint8_t)*text < ' ') return false;
    return true;
}

static FsStatus find_credentials(const Sources *sources, Credentials *out, FsError *err) {
    const char *providers = either(setting(sources, "aws.credentials.provider"), "");
    if (strstr(providers, "Anonymous") && !strchr(providers, ',')) return FS_OK;
    *out = (Credentials){setting(sources, "access.key"), setting(sources, "secret.key"),
                         setting(sources, "session.token")};
    if (!out->key_id && !out->secret)
        *out = (Credentials){variable(sources, "AWS_ACCESS_KEY_ID"), variable(sources, "AWS_SECRET_ACCESS_KEY"),
                             variable(sources, "AWS_SESSION_TOKEN")};
    if (!out->key_id && !out->secret) FS_TRY(read_profile_credentials(sources, out, err));
    if (!out->key_id != !out->secret)
        return storage_fail(err, "Only one of the S3 access key and the secret key is set.");
    if (!fits_in_header(out->key_id) || !fits_in_header(out->token))
        return storage_fail(err, "The S3 credentials hold a control character.");
    return FS_OK;
}

static bool is_host_label(const char *text) {
    return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static FsStatus find_endpoint(const Sources *sources, Bucket *bucket, FsError *err) {
    Arena *arena = sources->arena;
    const char *url = either(either(setting(sources, "endpoint"), variable(sources, "AWS_ENDPOINT_URL_S3")),
                             either(variable(sources, "AWS_ENDPOINT_URL"), from_profile(sources, "endpoint_url")));
    bucket->scheme = setting_is(sources, "connection.ssl.enabled", "false") ? "http" : "https";
    bucket->base = "";
    bucket->is_in_path = !is_host_label(bucket->name) || setting_is(sources, "path.style.access", "true");
    if (!url) return FS_OK;
    if (!strstr(url, "://")) url = arena_printf(arena, "%s://%s", bucket->scheme, url);
    if (strpbrk(url, "@?#") || path_resolve(arena, url, &url, err) != FS_OK || !path_is_http(url))
        return storage_fail(err, "The S3 endpoint must be a host, or a URL such as https://host:9000.");
    bucket->scheme = arena_string(arena, (Bytes){url, strcspn(url, ":")});
    const char *host = arena_string(arena, path_bucket(url));
    if (strcmp(host, "s3.amazonaws.com") == 0) return FS_OK; /* stands for any region */
    bucket->host = host;
    Bytes base = bytes_of(path_key(url) - 1);
    bucket->base = arena_string(arena, bytes_before(base, base.size - bytes_end_with(base, bytes_of("/"))));
    bool is_address = host[0] == '[' || !host[strspn(host, "0123456789.:")];
    bucket->is_in_path |= is_address || !setting_is(sources, "path.style.access", "false");
    return FS_OK;
}

const char *default_ca_file(void) {
    const char *path = either(getenv("CURL_CA_BUNDLE"), getenv("SSL_CERT_FILE"));
    return path && *path ? path : NULL;
}

static FsStatus configure(Sources *sources, Bucket *bucket, FsError *err) {
    sources->profile = either(variable(sources, "AWS_PROFILE"), "default");
    FS_TRY(read_shared_file(sources, "AWS_SHARED_CREDENTIALS_FILE", "credentials", &sources->credentials_file, err));
    FS_TRY(read_shared_file(sources, "AWS_CONFIG_FILE", "config", &sources->config_file, err));
    FS_TRY(refuse_missing_features(sources, err));
    FS_TRY(find_credentials(sources, &bucket->credentials, err));
    FS_TRY(find_endpoint(sources, bucket, err));
    const char *region = either(either(setting(sources, "endpoint.region"), variable(sources, "AWS_REGION")),
                                either(variable(sources, "AWS_DEFAULT_REGION"), from_profile(sources, "region")));
    bucket->region = either(region, "us-east-1");
    if (!is_host_label(bucket->region)) return storage_fail(err, "The S3 region must be a name such as eu-west-1.");
    bucket->ca_file =
        either(either(variable(sources, "AWS_CA_BUNDLE"), from_profile(sources, "ca_bundle")), default_ca_file());
    const char *limit_text = setting(sources, "retry.limit");
    int64_t limit = DEFAULT_RETRY_LIMIT;
    if (limit_text && (!integer_parse(bytes_of(limit_text), false, &limit) || limit < 0 || limit > MAX_RETRY_LIMIT))
        return storage_fail(err, "fs.s3a.retry.limit must be a number from 0 to %d.", MAX_RETRY_LIMIT);
    bucket->retry_limit = (uint32_t)limit;
    return FS_OK;
}

FsStatus bucket_find(const QueryContext *query, const char *path, Bucket **out, FsError *err) {
    Remote *remote = query->remote;
    FsStatus status = FS_OK;
    pthread_mutex_lock(&remote->lock);
    Bucket *bucket = remote->buckets;
    while (bucket && !bytes_equal(bytes_of(bucket->name), path_bucket(path))) bucket = bucket->next;
    if (!bucket) {
        bucket = arena_new(&remote->arena, Bucket);
        bucket->next = remote->buckets;
        bucket->name = arena_string(&remote->arena, path_bucket(path));
        status = configure(&(Sources){&remote->arena, remote, bucket->name}, bucket, err);
        if (status == FS_OK) remote->buckets = bucket;
    }
    pthread_mutex_unlock(&remote->lock);
    *out = bucket;
    return status;
}

bool bucket_move(const QueryContext *query, Bucket *bucket, const char *signed_region, const char *region) {
    if (!is_host_label(region) || strcmp(region, signed_region) == 0) return false;
    pthread_mutex_lock(&query->remote->lock);
    bucket->region = arena_string(&query->remote->arena, bytes_of(region));
    pthread_mutex_unlock(&query->remote->lock);
    return true;
}

const char *bucket_host(Arena *arena, const Bucket *bucket, const char *region) {
    const char *suffix = strncmp(region, "cn-", 3) == 0 ? ".cn" : "";
    const char *host = either(bucket->host, arena_printf(arena, "s3.%s.amazonaws.com%s", region, suffix));
    return bucket->is_in_path ? host : arena_printf(arena, "%s.%s", bucket->name, host);
}
