#include "ui/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <strings.h>

#include "base/common.h"

static const char *after_prefix(const char *text, const char *prefix) {
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* A site that points its own name at loopback still sends that name. The port may be a tunnel's. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    for (size_t i = 0; i < FS_COUNT_OF(names); i++) {
        const char *port = after_prefix(host, names[i]);
        if (port && (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]))) return true;
    }
    return false;
}

static bool is_same_origin(const Credentials *offered) {
    const char *origin_host = after_prefix(offered->origin, "http://"), *site = offered->fetch_site;
    return (!offered->origin || (origin_host && strcasecmp(origin_host, offered->host) == 0)) &&
           (!site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0);
}

/* Digests are of one size, so the time tells nothing of the token, not even its length. */
static bool is_token(const char *offered, const char *token) {
    unsigned char offered_digest[SHA256_DIGEST_LENGTH], digest[SHA256_DIGEST_LENGTH];
    return offered && SHA256((const unsigned char *)offered, strlen(offered), offered_digest) &&
           SHA256((const unsigned char *)token, strlen(token), digest) &&
           CRYPTO_memcmp(offered_digest, digest, sizeof(digest)) == 0;
}

Access access_check(const Credentials *offered, const char *token, bool is_for_document) {
    /* A link from elsewhere may open the document, which holds no data and cannot be framed. */
    if (!is_loopback(offered->host) || (!is_for_document && !is_same_origin(offered))) return ACCESS_FOREIGN;
    /* No cookie: a browser would send it to every port of localhost. */
    const char *offered_token = is_for_document ? offered->url_token : after_prefix(offered->authorization, "Bearer ");
    return !token || is_token(offered_token, token) ? ACCESS_GRANTED : ACCESS_NEEDS_TOKEN;
}
