#include "connect/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

static int choose_http2(SSL *stream, const unsigned char **out, unsigned char *out_size, const unsigned char *offered,
                        unsigned offered_size, void *context) {
    static const unsigned char http2[] = {2, 'h', '2'};
    int found = SSL_select_next_proto((unsigned char **)out, out_size, http2, sizeof(http2), offered, offered_size);
    return found == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static FsStatus fail_to_load(TlsIdentity *identity, const char *what, const char *path, FsError *err) {
    unsigned long code = ERR_get_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    SSL_CTX_free(identity);
    return fs_fail(err, "INTERNAL_ERROR", "Cannot use %s as the %s: %s.", path, what,
                   reason ? reason : "it is not PEM");
}

FsStatus tls_identity_load(const char *certificate_path, const char *key_path, TlsIdentity **out, FsError *err) {
    TlsIdentity *identity = SSL_CTX_new(TLS_server_method());
    if (!identity || SSL_CTX_use_certificate_chain_file(identity, certificate_path) != 1)
        return fail_to_load(identity, "certificate", certificate_path, err);
    if (SSL_CTX_use_PrivateKey_file(identity, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(identity) != 1)
        return fail_to_load(identity, "certificate's key", key_path, err);
    SSL_CTX_set_min_proto_version(identity, TLS1_2_VERSION);
    SSL_CTX_set_options(identity, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(identity, SSL_MODE_ENABLE_PARTIAL_WRITE);
    SSL_CTX_set_alpn_select_cb(identity, choose_http2, NULL);
    *out = identity;
    return FS_OK;
}

void tls_identity_free(TlsIdentity *identity) { SSL_CTX_free(identity); }

TlsStream *tls_accept(TlsIdentity *identity, int socket) {
    TlsStream *stream = SSL_new(identity);
    if (!stream || SSL_set_fd(stream, socket) != 1) {
        SSL_free(stream);
        return NULL;
    }
    SSL_set_accept_state(stream);
    return stream;
}

void tls_free(TlsStream *stream) { SSL_free(stream); }

static ssize_t as_socket_result(int reason) {
    errno = reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE ? EAGAIN : EPROTO;
    return -1;
}

ssize_t tls_send(TlsStream *stream, const void *bytes, size_t size) {
    ERR_clear_error();
    int sent = SSL_write(stream, bytes, (int)size), reason = SSL_get_error(stream, sent);
    return sent > 0 ? sent : reason == SSL_ERROR_WANT_READ ? 0 : as_socket_result(reason);
}

ssize_t tls_receive(TlsStream *stream, void *buffer, size_t room) {
    ERR_clear_error();
    int size = SSL_read(stream, buffer, (int)room);
    return size > 0 ? size : as_socket_result(SSL_get_error(stream, size));
}
