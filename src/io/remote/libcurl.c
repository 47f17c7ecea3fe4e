#include "io/remote/libcurl.h"

#include <dlfcn.h>

#include "io/remote/context.h"

enum { MAX_IDLE_HANDLES = 64 };

Libcurl libcurl;

static bool is_loaded;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static CURL *idle_handles[MAX_IDLE_HANDLES];
static size_t idle_count;

static void load(void) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library) return;
#define FIND(name) \
    if (!(libcurl.name = (__typeof__(libcurl.name))dlsym(library, "curl_" #name))) return;
    LIBCURL_FUNCTIONS(FIND)
#undef FIND
    is_loaded = libcurl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

FsStatus libcurl_take(CURL **handle, FsError *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!is_loaded) return storage_fail(err, "Remote files need libcurl.so.4. On Debian or Ubuntu, install libcurl4.");
    pthread_mutex_lock(&idle_lock);
    *handle = idle_count > 0 ? idle_handles[--idle_count] : NULL;
    pthread_mutex_unlock(&idle_lock);
    if (!*handle) *handle = libcurl.easy_init();
    return *handle ? FS_OK : fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate a connection.");
}

void libcurl_give_back(CURL *handle) {
    libcurl.easy_reset(handle);
    pthread_mutex_lock(&idle_lock);
    bool is_kept = idle_count < MAX_IDLE_HANDLES;
    if (is_kept) idle_handles[idle_count++] = handle;
    pthread_mutex_unlock(&idle_lock);
    if (!is_kept) libcurl.easy_cleanup(handle);
}
