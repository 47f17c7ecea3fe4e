/* Local files, and the way to remote ones. Local ones are read with pread, not mapped: a mapped file that is cut short
 * kills the process. */
#include "io/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/remote/folders.h"
#include "io/remote/objects.h"
#include "io/remote/segments.h"
#include "io/remote/urls.h"

static const char *last_error(void) { return strerrordesc_np(errno); }

/* The length of the "s3a" in "s3a://bucket", or 0. */
static size_t scheme_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (length > 0 && text[length] && strchr("+-.", text[length])))
        length++;
    return text[length] == ':' && text[length + 1] == '/' ? length : 0;
}

/* Works on the text alone, as Hadoop does: `link/..` is the folder that holds the link. */
static void normalize(char *path) {
    char *end = path;
    for (const char *part = path; *part;) {
        part += strspn(part, "/");
        size_t length = strcspn(part, "/");
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            while (end > path && *--end != '/') continue;
        } else if (length > 1 || (length == 1 && part[0] != '.')) {
            *end++ = '/';
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    if (end == path) *end++ = '/';
    *end = '\0';
}

FsStatus path_resolve(Arena *arena, const char *text, const char **out, FsError *err) {
    if (!*text) return fs_fail(err, "PATH_NOT_FOUND", "Path does not exist: it is an empty string.");
    size_t scheme = scheme_length(text);
    if (scheme > 0) {
        if (scheme != 4 || strncasecmp(text, "file", 4) != 0)
            return url_resolve(arena, (Bytes){text, scheme}, text, out, err);
        text += scheme + 1;
        if (text[1] == '/' && text[2] != '/') return fs_unsupported(err, "The host name in `file:%s`", text);
    }
    char folder[PATH_MAX] = "";
    if (text[0] != '/' && !getcwd(folder, sizeof(folder)))
        return fs_fail(err, "PATH_NOT_FOUND", "Path does not exist: %s. The working folder is gone.", text);
    char *path = arena_printf(arena, "%s/%s", folder, text);
    normalize(path);
    *out = path;
    return FS_OK;
}

bool path_is_http(const char *path) {
    return strncasecmp(path, "http:/", strlen("http:/")) == 0 || strncasecmp(path, "https:/", strlen("https:/")) == 0;
}

const char *path_escaped_uri(Arena *arena, const char *path) {
    if (path_is_http(path)) return path;
    TextBuffer uri = text_make(arena);
    if (path_is_local(path)) text_puts(&uri, "file://");
    for (const char *next = path; *next; next++) {
        if ((uint8_t)*next <= ' ' || strchr("\"#%<>?[\\]^`{|}\x7F", *next))
            text_printf(&uri, "%%%02X", (unsigned)*next);
        else
            text_putc(&uri, *next);
    }
    return text_string(&uri);
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    return arena_printf(arena, "%s/%s", folder[1] ? folder : "", name);
}

const char *path_uri(Arena *arena, const char *path) { return arena_printf(arena, "%s%s", path_scheme(path), path); }

const char *folder_of(Arena *arena, const char *path) {
    size_t size = (size_t)(path_name(path) - path) - 1;
    return size && (path_is_local(path) || *path_key(path)) ? arena_string(arena, (Bytes){path, size}) : "/";
}

static FileInfo describe(const char *path, const struct stat *status) {
    uint64_t nanos = (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (FileInfo){path, (uint64_t)status->st_size, (int64_t)nanos, S_ISDIR(status->st_mode)};
}

FsStatus fail_path_missing(const char *path, FsError *err) {
    return fs_fail(err, "PATH_NOT_FOUND", "Path does not exist: %s%s.", path_scheme(path), path);
}

FsStatus fail_file_missing(FsError *err) {
    return fs_fail(err, "FAILED_READ_FILE.FILE_NOT_EXIST",
                   "File does not exist. If the files were replaced, create the DataFrame again.");
}

static FsStatus fail_to_list(const char *path, FsError *err) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return fail_path_missing(path, err);
    return read_fail(err, "Encountered error while listing file:%s. %s.", path, last_error());
}

FsStatus file_stat(const QueryContext *query, const char *path, FileInfo *out, FsError *err) {
    if (!path_is_local(path)) return remote_stat(query, path, out, err);
    struct stat status;
    if (stat(path, &status) != 0) return fail_to_list(path, err);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fs_unsupported(err, "Reading the pipe or device %s", path);
    *out = describe(path, &status);
    return FS_OK;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const FileInfo *)a)->path, ((const FileInfo *)b)->path);
}

void files_sort_by_path(FileInfoList files) {
    if (files.count > 1) qsort(files.items, files.count, sizeof(FileInfo), compare_paths);
}

static FsStatus read_entries(Arena *arena, DIR *folder, const char *path, FileInfoList *entries, FsError *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno ? fail_to_list(path, err) : FS_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        const char *entry_path = path_join(arena, path, entry->d_name);
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0) {
            if (errno != ENOENT) return fail_to_list(entry_path, err); /* else just removed, or a dangling link */
        } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
            list_push(arena, entries, describe(entry_path, &status));
        }
    }
}

FsStatus folder_list(Arena *arena, const QueryContext *query, const char *path, FileInfoList *entries, FsError *err) {
    if (!path_is_local(path)) return remote_list(arena, query, path, "", entries, err);
    DIR *folder = opendir(path);
    if (!folder) return fail_to_list(path, err);
    *entries = (FileInfoList){0};
    FsStatus status = read_entries(arena, folder, path, entries, err);
    closedir(folder);
    files_sort_by_path(*entries);
    return status;
}

static FsStatus adopt(int descriptor, const char *path, File *out, FsError *err) {
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR)) return fail_file_missing(err);
    if (descriptor < 0) return read_fail(err, "%s.", last_error());
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return read_fail(err, "It is not a regular file.");
    }
    *out = (File){describe(path, &status), descriptor, true};
    return FS_OK;
}

FsStatus file_open(const QueryContext *query, const char *path, File *out, FsError *err) {
    if (!path_is_local(path)) return remote_open(query, path, out, err);
    /* A pipe put in its place must not hang us. */
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path, out, err);
}

FsStatus file_open_again(const File *file, const char *path, File *out, FsError *err) {
    return adopt(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), path, out, err);
}

void file_close(File *file) {
    if (file->remote)
        remote_close(file->remote);
    else if (file->is_open)
        close(file->descriptor);
    *file = (File){0};
}

FsStatus file_read_at(const File *file, uint64_t offset, void *buffer, size_t size_bytes, FsError *err) {
    if (file->bytes_read) *file->bytes_read += size_bytes;
    if (file->remote) return remote_read_at(file->remote, offset, buffer, size_bytes, err);
    for (size_t done = 0; done < size_bytes;) {
        ssize_t count = pread(file->descriptor, (char *)buffer + done, size_bytes - done, (off_t)(offset + done));
        if (count == 0) return read_fail(err, "The file was cut short while it was being read.");
        if (count < 0 && errno != EINTR) return read_fail(err, "%s.", last_error());
        if (count > 0) done += (size_t)count;
    }
    return FS_OK;
}

FsStatus file_check_unchanged(const File *file, const FileInfo *expected, FsError *err) {
    struct stat status;
    if (!file->remote && fstat(file->descriptor, &status) != 0) return read_fail(err, "%s.", last_error());
    FileInfo now = file->remote ? file->info : describe(expected->path, &status); /* each remote read checks too */
    if (now.size_bytes != expected->size_bytes || now.modified_nanos != expected->modified_nanos ||
        now.version != expected->version)
        return read_fail(err, "The file changed while it was being read.");
    return FS_OK;
}

static FsStatus read_all_locally(Arena *arena, const QueryContext *query, const char *path, Bytes *out, FsError *err) {
    File file = {0};
    char *data = NULL;
    FsStatus status = file_open(query, path, &file, err);
    if (status == FS_OK) status = arena_try_alloc(arena, file.info.size_bytes, &data, err);
    if (status == FS_OK) status = file_read_at(&file, 0, data, file.info.size_bytes, err);
    *out = (Bytes){data, file.info.size_bytes};
    file_close(&file);
    return status;
}

FsStatus file_read_all(Arena *arena, const QueryContext *query, const char *path, Bytes *out, FsError *err) {
    FsStatus status = (path_is_local(path) ? read_all_locally : object_read_all)(arena, query, path, out, err);
    if (status != FS_OK) error_wrap(err, err->condition, "Cannot read %s.", path_uri(arena, path));
    return status;
}
