/* One GET or HEAD, through libcurl, on a connection that is kept for the next. It follows nothing
 * and retries nothing. Thread-safe. */
#pragma once

#include "base/context.h"

typedef struct RfsHttp RfsHttp;

RfsHttp *rfs_http_new(RfsContext *context);
void rfs_http_free(RfsHttp *http);

/* Start from zeros. */
typedef struct {
    long status;         /* 0 if there was none */
    GHashTable *headers; /* by their names in lower case */
    GString *body;       /* unless a sink took it */
    char *target;        /* where a redirect leads, once rfs_fetch() has checked that */
} RfsReply;

void rfs_reply_clear(RfsReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsReply, rfs_reply_clear)

static inline const char *rfs_reply_header(const RfsReply *reply, const char *name)
{
    return reply->headers ? g_hash_table_lookup(reply->headers, name) : NULL;
}

/* Receives the body of a successful reply. `take` is called only after `accept` returns true. */
typedef struct {
    bool (*accept)(void *data, const RfsReply *reply, uint64_t *size, GError **error);
    void (*take)(void *data, uint64_t offset, RfsBytes portion);
    void *data;
} RfsBodySink;

typedef enum {
    RFS_HTTP_ANSWERED, /* with any status */
    RFS_HTTP_FAILED,
    RFS_HTTP_MAY_RETRY,
} RfsHttpOutcome;

typedef struct {
    const char *url;
    const GPtrArray *headers; /* whole lines */
    const char *ca_bundle;    /* NULL for the system's */
    const RfsBodySink *sink;  /* may be NULL */
    bool is_head;
} RfsHttpRequest;

/* Errors do not quote the URL, which may be signed. */
RfsHttpOutcome rfs_http_send(RfsHttp *http, const RfsHttpRequest *request, RfsReply *reply,
                             GError **error);
