#include "io/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"

FsStatus spill_file_fail(const SpillFile *file, int error_number, FsError *err) {
    return fs_fail(err, "SPILL_FAILED",
                   "The query does not fit in memory, and cannot spill to %s after %llu bytes: %s. Make room there, "
                   "name another folder in spark.local.dir, or raise the memory limit.",
                   file->folder, (unsigned long long)file->size_bytes, strerrordesc_np(error_number));
}

/* /tmp is often in memory. */
static const char *choose_folder(Arena *arena, const char *setting) {
    const char *choices[] = {getenv("SPARK_LOCAL_DIRS"), setting, getenv("TMPDIR")};
    for (size_t i = 0; i < FS_COUNT_OF(choices); i++)
        if (choices[i] && *choices[i]) return arena_string(arena, (Bytes){choices[i], strcspn(choices[i], ",")});
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static void make_folders(char *path) {
    for (char *end = path; *end && (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        mkdir(path, S_IRWXU); /* a failure shows when the file is made */
    }
}

static void close_file(void *file) { close(((SpillFile *)file)->descriptor); }

FsStatus spill_file_create(Arena *arena, const char *folders, SpillFile **out, FsError *err) {
    SpillFile *file = arena_new(arena, SpillFile);
    file->folder = choose_folder(arena, folders);
    char *name = arena_printf(arena, "%s/firesteel-spill-XXXXXX", file->folder);
    make_folders(name);
    file->descriptor = open(file->folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    /* Some file systems, such as NFS, make no file without a name. */
    if (file->descriptor < 0 && (file->descriptor = mkostemp(name, O_CLOEXEC)) >= 0) unlink(name);
    if (file->descriptor < 0) return spill_file_fail(file, errno, err);
    arena_defer(arena, close_file, file);
    *out = file;
    return FS_OK;
}

FsStatus spill_file_append(SpillFile *file, Bytes bytes, uint64_t *offset, FsError *err) {
    *offset = atomic_fetch_add(&file->size_bytes, bytes.size);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = pwrite(file->descriptor, bytes.data + done, bytes.size - done, (off_t)(*offset + done));
        if (count < 0 && errno != EINTR) return spill_file_fail(file, errno, err);
        done += (size_t)FS_MAX(count, 0);
    }
    return FS_OK;
}

FsStatus spill_file_read(const SpillFile *file, uint64_t offset, void *buffer, size_t size_bytes, FsError *err) {
    if (file_read_at(&(File){.descriptor = file->descriptor}, offset, buffer, size_bytes, err) == FS_OK) return FS_OK;
    error_wrap(err, "SPILL_FAILED", "Cannot read back the rows that were spilled to %s:", file->folder);
    return FS_FAILED;
}
