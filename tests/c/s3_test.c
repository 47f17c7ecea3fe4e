/* The addresses and signatures of requests to AWS itself. Nothing is sent. */
#include <stdlib.h>

#include "io/remote/s3.h"
#include "property.h"

static const char *look_up(void *settings, Arena *arena, const char *key) {
    for (const char *const *pair = settings; *pair; pair += 2)
        if (strcmp(pair[0], key) == 0) return pair[1];
    return NULL;
}

static HttpRequest prepare(Arena *arena, const char **settings, const S3Request *request) {
    QueryContext query = {0};
    Bucket *bucket;
    FsError err;
    remote_begin(arena, &query, look_up, (void *)settings);
    assert_int_equal(bucket_find(&query, request->path, &bucket, &err), FS_OK);
    HttpRequest http = s3_sign(arena, bucket, bucket->region, request, "20130524T000000Z");
    remote_end(&query);
    return http;
}

static void addresses_follow_the_settings(void **state) {
    struct {
        const char *path, *url, *settings[5];
    } cases[] = {
        {"s3://lake/a b+c", "https://lake.s3.us-east-1.amazonaws.com/a%20b%2Bc"},
        {"s3://my.lake/a", "https://s3.us-east-1.amazonaws.com/my.lake/a"},
        {"s3://lake/a", "https://lake.s3.cn-north-1.amazonaws.com.cn/a", {"fs.s3a.endpoint.region", "cn-north-1"}},
        {"s3://lake/", "https://lake.s3.us-east-1.amazonaws.com/", {"fs.s3a.endpoint", "s3.amazonaws.com"}},
        {"s3://lake/a", "http://store:9000/base/lake/a", {"fs.s3a.endpoint", "http://store:9000/base/"}},
        {"s3://lake/a", "https://lake.store/a", {"fs.s3a.endpoint", "store", "fs.s3a.path.style.access", "false"}},
        {"s3://lake/", "http://store/lake", {"fs.s3a.endpoint", "store", "fs.s3a.connection.ssl.enabled", "false"}},
    };
    Arena arena = arena_make(NULL);
    for (size_t i = 0; i < FS_COUNT_OF(cases); i++)
        assert_string_equal(prepare(&arena, cases[i].settings, &(S3Request){cases[i].path, {"GET"}}).url, cases[i].url);
    arena_free(&arena);
}

/* The example of a listing in AWS's description of Signature Version 4. */
static void a_signature_is_that_of_the_specification(void **state) {
    Bucket bucket = {.name = "examplebucket",
                     .credentials = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"},
                     .scheme = "https",
                     .host = "s3.amazonaws.com",
                     .base = ""};
    Arena arena = arena_make(NULL);
    S3Request request = {"s3://examplebucket", {"GET"}, "max-keys=2&prefix=J"};
    NameList headers = s3_sign(&arena, &bucket, "us-east-1", &request, "20130524T000000Z").headers;
    assert_string_equal(strrchr(headers.items[headers.count - 1], '='),
                        "=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    arena_free(&arena);
}

int main(void) {
    clearenv();
    const struct CMUnitTest tests[] = {cmocka_unit_test(addresses_follow_the_settings),
                                       cmocka_unit_test(a_signature_is_that_of_the_specification)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
