/* Who may use the page. Any site that the user visits can make the browser send requests to loopback. */
#pragma once

#include <stdbool.h>

/* Each is NULL where the request lacks it. */
typedef struct Credentials {
    const char *host, *origin, *fetch_site, *authorization; /* headers */
    const char *url_token;
} Credentials;

typedef enum Access { ACCESS_GRANTED, ACCESS_NEEDS_TOKEN, ACCESS_FOREIGN } Access;

/* A NULL `token` admits any local user, but still no other site. */
Access access_check(const Credentials *offered, const char *token, bool is_for_document);
