#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/remote/upload.h"

enum { WRITE_BACK_BYTES = 8 << 20 };

struct OutputFile {
    const QueryContext *query;
    const char *path;
    bool is_finished;
    Upload *upload; /* NULL for a local file */
    size_t unsynced_bytes;
};

FsStatus output_fail(const char *action, const char *path, FsError *err) {
    return write_fail(err, "Cannot %s file:%s. %s.", action, path, strerrordesc_np(errno));
}

const char *unique_name(Arena *arena) {
    uint16_t parts[8];
    while (getrandom(parts, sizeof(parts), 0) != sizeof(parts)) continue;
    return arena_printf(arena, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", parts[0], parts[1], parts[2], parts[3] & 0xfff,
                        (parts[4] & 0x3fff) | 0x8000, parts[5], parts[6], parts[7]);
}

static FsStatus make_folders(Arena *arena, const char *path, FsError *err) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST) return FS_OK;
    if (errno != ENOENT) return output_fail("make the folder", path, err);
    FS_TRY(make_folders(arena, folder_of(arena, path), err));
    return mkdir(path, 0777) == 0 || errno == EEXIST ? FS_OK : output_fail("make the folder", path, err);
}

FsStatus folder_make(const QueryContext *query, const char *path, FsError *err) {
    if (!path_is_local(path)) return check_writable(path, err); /* a folder on S3 comes with its first file */
    Arena arena = arena_make(query->budget);
    FsStatus status = make_folders(&arena, path, err);
    arena_free(&arena);
    return status;
}

FsStatus file_move(const QueryContext *query, const char *from, const char *to, FsError *err) {
    Arena arena = arena_make(query->budget);
    FsStatus status = make_folders(&arena, folder_of(&arena, to), err);
    arena_free(&arena);
    return status == FS_OK && rename(from, to) != 0 ? output_fail("create", to, err) : status;
}

static void remove_unfinished(void *resource) {
    const OutputFile *file = resource;
    if (!file->is_finished) unlink(file->path);
}

FsStatus output_create(Arena *arena, const QueryContext *query, const char *path, OutputFile **out, FsError *err) {
    *out = arena_copy(arena, &(OutputFile){query, path}, sizeof(OutputFile));
    if (!path_is_local(path)) return upload_create(arena, query, path, &(*out)->upload, err);
    FS_TRY(make_folders(arena, folder_of(arena, path), err));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return output_fail("create", path, err);
    close(descriptor);
    arena_defer(arena, remove_unfinished, *out);
    return FS_OK;
}

static bool write_all(int descriptor, Bytes bytes) {
    while (bytes.size > 0) {
        ssize_t count = write(descriptor, bytes.data, bytes.size);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) bytes = (Bytes){bytes.data + count, bytes.size - (size_t)count};
    }
    return true;
}

FsStatus output_write(OutputFile *file, Bytes bytes, FsError *err) {
    if (bytes.size == 0) return FS_OK;
    if (file->upload) return upload_write(file->upload, bytes, err);
    int descriptor = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) return output_fail("write", file->path, err);
    FsStatus status = write_all(descriptor, bytes) ? FS_OK : output_fail("write", file->path, err);
    if ((file->unsynced_bytes += bytes.size) >= WRITE_BACK_BYTES) { /* so that the sync at the end finds little to do */
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unsynced_bytes = 0;
    }
    return close(descriptor) != 0 && status == FS_OK ? output_fail("write", file->path, err) : status;
}

FsStatus path_sync(const char *path, FsError *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return output_fail("sync", path, err);
    FsStatus status = fsync(descriptor) == 0 || errno == EINVAL ? FS_OK : output_fail("sync", path, err);
    close(descriptor);
    return status;
}

FsStatus output_finish(OutputFile *file, FileInfo *info, FsError *err) {
    if (file->upload) return upload_finish(file->upload, info, err);
    FS_TRY(path_sync(file->path, err));
    FS_TRY(file_stat(file->query, file->path, info, err));
    file->is_finished = true;
    return FS_OK;
}

static FsStatus put_by_way_of_draft(Arena *arena, const QueryContext *query, const char *path, Bytes contents,
                                    bool *was_taken, FsError *err) {
    const char *folder = folder_of(arena, path);
    const char *draft = path_join(arena, folder, arena_printf(arena, ".%s.tmp", unique_name(arena)));
    OutputFile *file;
    FS_TRY(output_create(arena, query, draft, &file, err));
    FS_TRY(output_write(file, contents, err));
    FS_TRY(path_sync(draft, err));
    bool is_placed = (was_taken ? link(draft, path) : rename(draft, path)) == 0;
    if (was_taken && (*was_taken = !is_placed && errno == EEXIST)) return FS_OK;
    return is_placed ? path_sync(folder, err) : output_fail("create", path, err);
}

FsStatus file_put(const QueryContext *query, const char *path, Bytes contents, bool *was_taken, FsError *err) {
    Arena arena = arena_make(query->budget);
    FsStatus status =
        (path_is_local(path) ? put_by_way_of_draft : remote_put)(&arena, query, path, contents, was_taken, err);
    arena_free(&arena);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

FsStatus path_remove(const QueryContext *query, const char *path, FsError *err) {
    enum { OPEN_FOLDERS = 16 };
    if (!path_is_local(path)) return remote_remove(query, path, err);
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return FS_OK;
    return output_fail("remove", path, err);
}

bool path_is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}
