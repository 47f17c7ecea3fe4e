#include "ui/microhttpd.h"

#include <dlfcn.h>

#define LIBRARY "libmicrohttpd.so.12"

Microhttpd microhttpd;

static bool load(void) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) return false;
#define FIND(name) \
    if (!(microhttpd.name = (__typeof__(microhttpd.name))dlsym(library, "MHD_" #name))) return false;
    MICROHTTPD_FUNCTIONS(FIND)
#undef FIND
    return true;
}

FsStatus microhttpd_load(FsError *err) {
    if (load()) return FS_OK;
    return fs_fail(err, "INTERNAL_ERROR", "The web page needs " LIBRARY ". On Debian, install libmicrohttpd12.");
}
