#include "fs/request.h"

#include <stdatomic.h>

#define LOG_BURST 50
#define LOG_INTERVAL G_TIME_SPAN_SECOND
#define TIME_WHEN_CROWDED (50 * G_TIME_SPAN_MILLISECOND)

static bool is_abandoned(void *data)
{
    const RfsRequest *request = data;

    return request->watched.is_called_off || request->server->is_stopping ||
           fuse_session_exited(request->server->session) ||
           (request->deadline && g_get_monotonic_time() > request->deadline);
}

bool rfs_request_begin(RfsRequest *request, fuse_req_t handle, uint64_t inode, bool is_read)
{
    RfsServer *server = fuse_req_userdata(handle);

    *request = (RfsRequest){
        .watched = {handle, inode, fuse_req_ctx(handle)->pid, is_read},
        .server = server,
        .directory = rfs_inodes_hold(server->inodes, inode),
        .cancel = {is_abandoned, request},
    };
    if (rfs_watch_add(server->watch, &request->watched) > RFS_MAX_WAITERS)
        request->deadline = g_get_monotonic_time() + TIME_WHEN_CROWDED;
    rfs_cancel_set(&request->cancel);
    rfs_count(server->context, RFS_COUNTER_REQUESTS, 1);
    return request->directory || rfs_fail(&request->error, RFS_ERROR_PATH, "stale inode");
}

bool rfs_request_claim(RfsRequest *request)
{
    return rfs_watch_claim(request->server->watch, &request->watched);
}

/* "/shuffle-7/records/00000003: why". */
static char *describe_failure(RfsRequest *request)
{
    GString *text = g_string_new(NULL);
    uint64_t inode = request->watched.inode;

    if (request->directory)
        rfs_put_directory_path(text, request->directory);
    rfs_put_text(text, "/");
    if (request->name)
        rfs_put_text(text, request->name);
    else if (request->directory && !rfs_inode_is_folder(inode))
        rfs_put_entry_name(text, request->directory->folder, rfs_inode_entry(inode));
    g_string_append_printf(text, ": %s", request->error->message);
    return g_string_free(text, false);
}

void rfs_request_log_refusal(RfsRequest *request)
{
    g_autofree char *message = describe_failure(request);

    rfs_log_add(request->server->context->options.log, message);
    g_clear_error(&request->error);
}

/* The kernel retries a failed read page by page, and a vanished shard fails thousands. So repeats
 * are dropped, and after a burst only one message a second goes further than the mount's own log.
 */
static void report(RfsRequest *request)
{
    RfsServer *server = request->server;
    g_autofree char *message = describe_failure(request);
    int64_t now = g_get_monotonic_time(), busy_until = MAX(server->log_busy_until, now);
    unsigned hash = g_str_hash(message);

    rfs_log_add(server->context->options.log, message);
    if (atomic_exchange(&server->last_logged, hash) == hash ||
        busy_until > now + LOG_BURST * LOG_INTERVAL)
        return;
    server->log_busy_until = busy_until + LOG_INTERVAL;
    g_message("%s", message);
}

static void reply_error(RfsRequest *request)
{
    int number = rfs_errno_of(request->error);

    if (number == ENOTCONN && request->deadline) {
        number = EAGAIN;
        g_clear_error(&request->error);
        g_set_error(&request->error, RFS_ERROR, RFS_ERROR_LIMIT,
                    "past the limit of 4,096 callers waiting at once");
    }
    if (number != ENOTCONN)
        report(request);
    if (rfs_request_claim(request))
        fuse_reply_err(request->watched.handle, number);
}

void rfs_request_end(RfsRequest *request)
{
    if (request->error)
        reply_error(request);
    rfs_cancel_set(NULL);
    g_clear_error(&request->error);
    rfs_watch_remove(request->server->watch, &request->watched);
    if (request->directory)
        rfs_inodes_release(request->server->inodes, request->directory, 1);
}
