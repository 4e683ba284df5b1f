#include "fs/session.h"

#include "base/portable.h"
#include "base/text.h"
#include "fs/handshake.h"
#include "fs/mountpoint.h"
#include "fs/server.h"
#include "storage/own_mounts.h"

#include <signal.h>
#include <unistd.h>

#define MAX_IDLE_THREADS 128
#define UNMOUNT_POLL (200 * G_TIME_SPAN_MILLISECOND)

struct RfsSession {
    RfsServer server;
    bool is_mounted;
    GThread *unmount_poller; /* may be NULL */
};

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

/* A signal handler has no other way to find it. */
static RfsServer *_Atomic signalled_server;

static G_GNUC_PRINTF(2, 0) void forward_log(enum fuse_log_level level, const char *format,
                                            va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_message("%s", g_strchomp(message));
}

/* libfuse knows more options, which would give a mount that does not work or that `recordfs
 * unmount` does not know. */
static bool check_option(const char *option, unsigned *max_read, GError **error)
{
    static const char *const passed[] = {
        "allow_other", "allow_root", "auto_unmount", "debug",      "default_permissions",
        "fsname",      "subtype",    "nosuid",       "nodev",      "exec",
        "noexec",      "atime",      "noatime",      "sync",       "async",
        "dirsync",     "context",    "fscontext",    "defcontext", "rootcontext",
        "user",        NULL,
    };
    g_autofree char *name = g_strndup(option, strcspn(option, "="));
    const char *value = option;
    uint64_t size;

    if (!rfs_eat(&value, "max_read="))
        return g_strv_contains(passed, name) ||
               rfs_fail(error, RFS_ERROR_USAGE,
                        "-o %s: this is no option of recordfs, or of FUSE that it passes on",
                        option);
    if (!g_ascii_string_to_unsigned(value, 10, RFS_PAGE_SIZE, INT32_MAX, &size, NULL))
        return rfs_fail(error, RFS_ERROR_USAGE, "-o %s: expected a number of bytes, at least 4096",
                        option);
    *max_read = (unsigned)size;
    return true;
}

RfsSession *rfs_session_new(const char *mountpoint, const char *name, char *const *options,
                            GError **error)
{
    g_autoptr(RfsSession) session = g_new0(RfsSession, 1);
    g_autofree char *fsname = g_strconcat("fsname=", name, NULL), *list = NULL;

    session->server.mountpoint = mountpoint;
    session->server.ahead = rfs_ahead_new();
    /* Before indexing can take all the threads that the system allows. */
    if (!(session->server.watch = rfs_watch_new(error)))
        return NULL;

    fuse_opt_add_opt_escaped(&list, fsname);
    fuse_opt_add_opt(&list, RFS_MOUNT_MARK);
    if (!check_option(RFS_MOUNT_MARK, &session->server.max_read, error))
        return NULL;
    for (; *options; options++) {
        if (!check_option(*options, &session->server.max_read, error))
            return NULL;
        fuse_opt_add_opt_escaped(&list, *options);
    }
    /* Last, so that they win. Without default_permissions, allow_other would ignore modes. */
    fuse_opt_add_opt(&list, "subtype=recordfs,default_permissions,ro,nosuid,nodev");

    struct fuse_args arguments = FUSE_ARGS_INIT(3, ((char *[]){"recordfs", "-o", list, NULL}));
    fuse_set_log_func(forward_log);
    session->server.session =
        fuse_session_new(&arguments, &rfs_operations, sizeof rfs_operations, &session->server);
    fuse_opt_free_args(&arguments);
    if (!session->server.session)
        return rfs_fail_null(error, RFS_ERROR_USAGE, "FUSE refuses an option of -o");
    return g_steal_pointer(&session);
}

/* libfuse's own handler would leave long requests running, and the loop waiting for them. */
static void on_stop_signal(int number)
{
    RfsServer *server = signalled_server;

    /* On any other thread it could meet the main one taking the session apart. */
    if (gettid() != getpid()) {
        tgkill(getpid(), getpid(), number);
    } else if (server) {
        server->is_stopping = true;
        fuse_session_exit(server->session);
        alarm(1); /* wakes the loop if the signal came just before it slept */
    }
}

static bool check_not_hidden(const char *mountpoint, const char *path, GError **error)
{
    return !rfs_mountpoint_hides(mountpoint, path) ||
           rfs_fail(error, RFS_ERROR_IO,
                    "a mount on %s would hide %s, which it needs; mount elsewhere", mountpoint,
                    path);
}

bool rfs_session_mount(RfsSession *session, RfsTree *tree, GError **error)
{
    RfsServer *server = &session->server;
    const RfsCollection *collection = tree->collection;

    if (!check_not_hidden(server->mountpoint, rfs_index_folder_path(collection->index_folder),
                          error))
        return false;
    const RfsDiskCache *disk_cache = rfs_index_folder_disk_cache(collection->index_folder);
    if (disk_cache &&
        !check_not_hidden(server->mountpoint, rfs_disk_cache_folder(disk_cache), error))
        return false;
    for (size_t i = 0; i < collection->shards->len; i++) {
        const RfsSource *source = rfs_source_outermost(rfs_collection_shard(collection, i)->source);
        if (!source->object && !check_not_hidden(server->mountpoint, source->path, error))
            return false;
    }

    server->tree = tree;
    server->context = collection->context;
    server->inodes = rfs_inodes_new(tree);
    rfs_ahead_start(server->ahead, server->context, server->inodes, server->session,
                    server->mountpoint, &server->opening);

    signalled_server = server;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        struct sigaction before;
        sigaction(stop_signals[i], NULL, &before);
        if (stop_signals[i] != SIGHUP || before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stop_signals[i], &(struct sigaction){.sa_handler = on_stop_signal}, NULL);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_stop_signal}, NULL);
    signal(SIGPIPE, SIG_IGN);

    session->is_mounted = fuse_session_mount(server->session, server->mountpoint) == 0;
    return session->is_mounted || rfs_fail_to_mount(server->mountpoint, error);
}

/* gVisor does not tell a daemon that its mount is gone. */
static void *await_unmount(void *data)
{
    RfsSession *session = data;

    rfs_warn_unless_seekable(session->server.mountpoint);
    while (!session->server.is_stopping && rfs_has_recordfs_on_top(session->server.mountpoint))
        g_usleep(UNMOUNT_POLL);
    if (!session->server.is_stopping) {
        session->is_mounted = false;
        tgkill(getpid(), getpid(), SIGTERM);
    }
    return NULL;
}

bool rfs_session_run(RfsSession *session, GError **error)
{
    RfsServer *server = &session->server;
    uint64_t read_size =
        CLAMP(server->context->options.memory / 64, RFS_LEAST_REQUEST, RFS_MOST_REQUEST);
    bool can_map_direct = false;
    int result = rfs_handshake(server->session, (unsigned)(read_size / (uint64_t)getpagesize()),
                               &can_map_direct);

    rfs_open_policy_init(&server->opening, server->tree->collection, can_map_direct);
    if (server->is_bare_kernel && !rfs_mountpoint_is_handed_over(server->mountpoint))
        session->unmount_poller = g_thread_try_new("rfs-unmount", await_unmount, session, NULL);
    if (result == 0)
        result =
            rfs_fuse_loop(server->session, RFS_MAX_WAITERS + RFS_SPARE_THREADS, MAX_IDLE_THREADS);
    return result >= 0 || rfs_fail(error, RFS_ERROR_IO, "the connection to the kernel failed: %s",
                                   g_strerror(-result));
}

void rfs_session_free(RfsSession *session)
{
    RfsServer *server = &session->server;

    signalled_server = NULL;
    server->is_stopping = true;
    if (session->unmount_poller)
        g_thread_join(session->unmount_poller);
    rfs_ahead_stop(server->ahead);
    g_clear_pointer(&server->watch, rfs_watch_free);
    if (session->is_mounted)
        fuse_session_unmount(server->session);
    g_clear_pointer(&server->session, fuse_session_destroy);
    rfs_ahead_free(server->ahead);
    g_clear_pointer(&server->inodes, rfs_inodes_free);
    g_free(session);
}
