/* What must not be shown. */
#pragma once

#include "base/common.h"

/* Whether the text holds a URL with user info or a query. */
static inline bool has_secret_url(const char *text) {
    const char *url = strstr(text, "://");
    return url && strpbrk(url, "@?");
}
