/* TLS for the server's connections, by OpenSSL. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct ssl_ctx_st TlsIdentity;
typedef struct ssl_st TlsStream;

/* Both files are PEM, and may be the same. */
FS_MUST_CHECK FsStatus tls_identity_load(const char *certificate_path, const char *key_path, TlsIdentity **out,
                                         FsError *err);
void tls_identity_free(TlsIdentity *identity);

/* NULL if there is no memory. The handshake happens within the first sends and receives. One thread uses a stream at a
 * time. */
TlsStream *tls_accept(TlsIdentity *identity, int socket);
void tls_free(TlsStream *stream);

/* As `send` and `recv` on a non-blocking socket. `tls_send` yields 0 while it waits to hear from the client, and after
 * that or EAGAIN must be given the same bytes again. `tls_receive` needs room for a record of 16 KiB. */
ssize_t tls_send(TlsStream *stream, const void *bytes, size_t size);
ssize_t tls_receive(TlsStream *stream, void *buffer, size_t room);
