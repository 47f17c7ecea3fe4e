#include "udf/worker_channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { CANCEL_CHECK_MILLISECONDS = 20 };

FsStatus channel_check_wanted(const Channel *channel, FsError *err) {
    if (!channel->is_wanted || channel->is_wanted(channel->context)) return query_check_cancelled(channel->query, err);
    return fs_fail(err, "OPERATION_CANCELED", "The rows of a Python function are no longer wanted.");
}

/* Sends for POLLOUT and receives for POLLIN. */
static FsStatus transfer(const Channel *channel, short direction, void *data, size_t size, FsError *err) {
    int socket = channel->socket;
    for (char *next = data; size > 0;) {
        ssize_t moved = direction == POLLOUT ? send(socket, next, size, MSG_NOSIGNAL) : recv(socket, next, size, 0);
        if (moved > 0) {
            next += moved;
            size -= (size_t)moved;
        } else if (moved < 0 && errno == EAGAIN) {
            FS_TRY(channel_check_wanted(channel, err));
            poll(&(struct pollfd){socket, direction}, 1, CANCEL_CHECK_MILLISECONDS);
        } else {
            return fs_fail(err, "PYTHON_EXCEPTION",
                           "Python worker exited unexpectedly (crashed). The server's standard error may say why.");
        }
    }
    return FS_OK;
}

FsStatus channel_send(const Channel *channel, FrameHeader header, const Bytes *parts, size_t part_count, FsError *err) {
    for (size_t i = 0; i < part_count; i++) header.size += parts[i].size;
    FS_TRY(transfer(channel, POLLOUT, &header, sizeof(header), err));
    for (size_t i = 0; i < part_count; i++)
        FS_TRY(transfer(channel, POLLOUT, (void *)parts[i].data, parts[i].size, err));
    return FS_OK;
}

FsStatus channel_receive(const Channel *channel, Arena *arena, FrameKind *kind, Bytes *content, FsError *err) {
    FrameHeader header;
    char *data;
    FS_TRY(transfer(channel, POLLIN, &header, sizeof(header), err));
    if (header.kind < FRAME_RESULT || header.kind > FRAME_DONE)
        return fs_fail(err, "PYTHON_EXCEPTION", "A Python worker sent something that is not a reply.");
    FS_TRY(arena_try_alloc(arena, header.size, (void *)&data, err));
    *kind = (FrameKind)header.kind;
    *content = (Bytes){data, header.size};
    return transfer(channel, POLLIN, data, header.size, err);
}

bool channel_is_quiet(int socket) { return poll(&(struct pollfd){socket, POLLIN}, 1, 0) == 0; }
