/* Stands between the engine and the system, by the linker's --wrap. FAULT="KIND N" spoils the Nth call of a kind, and
 * "KIND N+" each from then on. The kind `kill` ends the process before a call that changes a file. With N at 0, the
 * calls are counted, and their number is printed at the end. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/budget.h"

static char wanted_kind[16], lasting;
static long wanted_call = -1;
static atomic_long call_count;

__attribute__((constructor)) static void read_wish(void) {
    const char *wish = getenv("FAULT"), *space = wish ? strchr(wish, ' ') : NULL;
    if (!space) return;
    char *end;
    snprintf(wanted_kind, sizeof(wanted_kind), "%.*s", (int)(space - wish), wish);
    wanted_call = strtol(space, &end, 10);
    lasting = *end;
}

__attribute__((destructor)) static void print_count(void) {
    if (wanted_call == 0) fprintf(stderr, "calls: %ld\n", call_count);
}

static bool is_due(const char *kind) {
    if (strcmp(kind, wanted_kind) != 0) return false;
    long call = ++call_count;
    return call == wanted_call || (lasting && call > wanted_call);
}

static bool fails(const char *kind, int error_number, bool changes_file) {
    if (changes_file && is_due("kill")) raise(SIGKILL);
    if (!is_due(kind)) return false;
    errno = error_number;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses) */
#define WRAP(Result, name, parameters, arguments, kind, error_number, changes_file, failure) \
    Result __real_##name parameters;                                                         \
    Result __wrap_##name parameters;                                                         \
    Result __wrap_##name parameters {                                                        \
        return fails(kind, error_number, changes_file) ? failure : __real_##name arguments;  \
    }

/* clang-format off */
WRAP(void *, malloc, (size_t size), (size), "memory", ENOMEM, false, NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), "memory", ENOMEM, false, NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), "memory", ENOMEM, false, NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), "memory", ENOMEM, false, NULL)
WRAP(int, pthread_create, (pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *), void *argument),
     (thread, options, run, argument), "memory", EAGAIN, false, EAGAIN)
WRAP(bool, budget_try_charge, (MemoryBudget *budget, size_t size), (budget, size), "budget", 0, false, !budget)
WRAP(ssize_t, pread, (int file, void *out, size_t size, off_t at), (file, out, size, at), "read", EIO, false, -1)
WRAP(ssize_t, write, (int file, const void *in, size_t size), (file, in, size), "write", ENOSPC, true, -1)
WRAP(ssize_t, pwrite, (int file, const void *in, size_t size, off_t at), (file, in, size, at), "write", ENOSPC, false, -1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), "write", ENOSPC, true, -1)
WRAP(int, fsync, (int file), (file), "sync", EIO, true, -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), "rename", EIO, true, -1)
WRAP(int, renameat2, (int from_folder, const char *from, int to_folder, const char *to, unsigned flags),
     (from_folder, from, to_folder, to, flags), "rename", EIO, true, -1)
WRAP(int, link, (const char *from, const char *to), (from, to), "rename", EIO, true, -1)
WRAP(int, unlink, (const char *path), (path), "remove", EIO, true, -1)
WRAP(int, remove, (const char *path), (path), "remove", EIO, true, -1)
/* clang-format on */

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails("open", EMFILE, flags & O_CREAT) ? -1 : __real_open(path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses) */
