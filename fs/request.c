#include "fs/request.h"

#include <signal.h>
#include <stdatomic.h>

#define LOG_BURST 50
#define LOG_INTERVAL G_TIME_SPAN_SECOND

/* The kernel tells us of every signal, but most callers would take EINTR for a failure. A fatal
 * signal, whichever it was, shows as a pending SIGKILL. */
static bool is_dying(pid_t thread)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread);
    g_autofree char *status = NULL;
    const char *pending =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nSigPnd:") : NULL;

    return pending &&
           g_ascii_strtoull(pending + strlen("\nSigPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
}

static bool is_abandoned(void *data)
{
    const RfsRequest *request = data;

    return request->server->is_stopping || fuse_session_exited(request->server->session) ||
           (fuse_req_interrupted(request->handle) && is_dying(request->caller));
}

bool rfs_request_begin(RfsRequest *request, fuse_req_t handle, uint64_t inode)
{
    RfsServer *server = fuse_req_userdata(handle);

    *request = (RfsRequest){
        .handle = handle,
        .server = server,
        .directory = rfs_inodes_hold(server->inodes, inode),
        .caller = fuse_req_ctx(handle)->pid,
        .cancel = {is_abandoned, request},
    };
    rfs_cancel_set(&request->cancel);
    rfs_count(server->context, RFS_STAT_REQUESTS, 1);
    return request->directory || rfs_fail(&request->error, RFS_ERROR_PATH, "stale inode");
}

static int errno_of(const GError *error)
{
    switch (error->domain == RFS_ERROR ? (RfsErrorCode)error->code : RFS_ERROR_IO) {
    case RFS_ERROR_PATH:
        return ENOENT;
    case RFS_ERROR_LIMIT:
        return EOVERFLOW;
    case RFS_ERROR_MEMORY:
        return ENOMEM;
    case RFS_ERROR_CANCELLED:
        return ENOTCONN; /* a dying caller never sees it, and any other would retry EINTR */
    default:
        return EIO;
    }
}

/* The kernel retries a failed read page by page, and a vanished shard fails thousands. So repeats
 * are dropped, and after a burst one message a second gets through. */
static void report(RfsServer *server, const char *message)
{
    int64_t now = g_get_monotonic_time(), busy_until = MAX(server->log_busy_until, now);
    unsigned hash = g_str_hash(message);

    if (atomic_exchange(&server->last_logged, hash) == hash ||
        busy_until > now + LOG_BURST * LOG_INTERVAL)
        return;
    server->log_busy_until = busy_until + LOG_INTERVAL;
    g_message("%s", message);
}

void rfs_request_end(RfsRequest *request)
{
    rfs_cancel_set(NULL);
    if (request->error) {
        int number = errno_of(request->error);
        if (number != ENOENT && number != ENOTCONN)
            report(request->server, request->error->message);
        fuse_reply_err(request->handle, number);
        g_error_free(request->error);
    }
    if (request->directory)
        rfs_inodes_release(request->server->inodes, request->directory, 1);
}
