#include "fs/lookahead.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "read/tracker.h"

#define MAX_WINDOW 384
#define MAX_WAITING 64
#define MAX_PUSHED_SIZE (128 * RFS_KIB)

/* Lookups count for themselves only when no reads come with them, as in `ls -l`. */
#define LOOKUPS_WITHOUT_READS 64

typedef struct {
    RfsDirectory *directory;
    RfsAhead files;
    pid_t reader;
    bool with_data;
} Window;

typedef struct {
    uint64_t number, size;
    bool is_to_push;
    char name[47];
} Entry;

struct RfsLookahead {
    RfsServer *server;
    RfsTracker *tracker;
    GAsyncQueue *windows;
    GThread *thread;
    uint8_t *buffer;
    _Atomic bool has_lost_primer; /* its last order failed */

    GMutex lock; /* guards the rest: the listing that the primer is to get */
    const RfsDirectory *directory;
    const Entry *next, *end;
    bool is_publishing;
};

void rfs_lookahead_reply(RfsLookahead *lookahead, fuse_req_t request, uint64_t inode, size_t size)
{
    RfsServer *server = lookahead->server;
    g_autofree char *reply = g_malloc(size);
    size_t used = 0;

    g_mutex_lock(&lookahead->lock);
    const RfsDirectory *directory = lookahead->directory;
    for (; directory && rfs_directory_inode(directory) == inode && lookahead->next < lookahead->end;
         lookahead->next++) {
        const Entry *entry = lookahead->next;
        if (!lookahead->is_publishing && !entry->is_to_push)
            continue;

        struct fuse_entry_param attributes =
            rfs_file_entry(server, directory, entry->number, entry->size);
        attributes.entry_timeout = lookahead->is_publishing ? RFS_FOREVER : 0;
        size_t added =
            fuse_add_direntry_plus(request, reply + used, size - used, entry->name, &attributes, 1);
        if (added > size - used)
            break;
        used += added;
        if (lookahead->is_publishing)
            rfs_gate_publish(server->gate, directory, entry->number);
    }
    g_mutex_unlock(&lookahead->lock);
    fuse_reply_buf(request, reply, used);
}

static void set_listing(RfsLookahead *lookahead, const RfsDirectory *directory,
                        const GArray *entries, bool is_publishing)
{
    RFS_LOCK(&lookahead->lock);

    lookahead->directory = directory;
    lookahead->next = (const Entry *)entries->data;
    lookahead->end = lookahead->next + entries->len;
    lookahead->is_publishing = is_publishing;
}

static bool prime(RfsLookahead *lookahead, const Window *window, const char *path,
                  const GArray *entries, bool is_publishing)
{
    set_listing(lookahead, window->directory, entries, is_publishing);
    bool ok = rfs_primer_list(&lookahead->server->primer, path);
    set_listing(lookahead, NULL, entries, false);
    lookahead->has_lost_primer = !ok;
    return ok;
}

typedef struct {
    const RfsAhead *files;
    GArray *entries;
} Gathering;

static bool gather(void *data, uint64_t number, const char *name, bool is_folder)
{
    const Gathering *gathering = data;
    uint64_t distance = number - gathering->files->first, stride = gathering->files->stride;
    Entry entry = {.number = number};

    if (distance / stride >= gathering->files->count)
        return false;
    if (distance % stride == 0 &&
        g_strlcpy(entry.name, name, sizeof entry.name) < sizeof entry.name)
        g_array_append_val(gathering->entries, entry);
    return true;
}

/* The window's files but for the first. Any failure is left for the reader to meet. */
static GArray *entries_of(RfsLookahead *lookahead, const Window *window)
{
    RfsFolder *folder = window->directory->folder;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));

    if (!rfs_folder_list(
            folder,
            &(RfsListing){window->files.first, gather, &(Gathering){&window->files, entries}},
            NULL) ||
        entries->len < 2)
        return NULL;
    g_array_remove_index(entries, 0);
    for (unsigned i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        RfsFile file;

        if (!rfs_folder_open(folder, entry->number, &file, NULL) ||
            !rfs_file_size(&file, &entry->size, NULL))
            return NULL;
        entry->is_to_push =
            window->with_data && entry->size <= MAX_PUSHED_SIZE &&
            !rfs_gate_is_published(lookahead->server->gate, window->directory, entry->number);
    }
    return g_steal_pointer(&entries);
}

static void push(RfsLookahead *lookahead, const Window *window, const Entry *entry)
{
    RfsServer *server = lookahead->server;
    size_t size = entry->size;
    RfsFile file;

    if (!rfs_keep_going(NULL) ||
        !rfs_folder_open(window->directory->folder, entry->number, &file, NULL) ||
        !rfs_file_read(&file, (uint64_t)window->reader, 0, lookahead->buffer, &size, NULL) ||
        !rfs_gate_begin_push(server->gate, window->directory, entry->number))
        return;

    struct fuse_bufvec data = FUSE_BUFVEC_INIT(size);
    data.buf[0].mem = lookahead->buffer;
    int result = fuse_lowlevel_notify_store(server->session,
                                            rfs_entry_inode(window->directory, entry->number), 0,
                                            &data, FUSE_BUF_NO_SPLICE);
    rfs_gate_end_push(server->gate);
    rfs_count(server->context, RFS_STAT_PUSHED_FILES, result == 0);
}

static void prepare(RfsLookahead *lookahead, const Window *window)
{
    RfsServer *server = lookahead->server;
    g_autoptr(GArray) entries = entries_of(lookahead, window);
    g_autoptr(GString) path = g_string_new(server->mountpoint);
    g_autoptr(GString) names = g_string_new(NULL);
    bool are_created = false;

    if (!entries)
        return;
    rfs_put_directory_path(path, window->directory);
    for (unsigned i = 0; window->with_data && i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (!entry->is_to_push) {
            rfs_put(names, rfs_bytes(entry->name, strlen(entry->name) + 1));
            continue;
        }
        if (!are_created && !(are_created = prime(lookahead, window, path->str, entries, false)))
            return;
        push(lookahead, window, entry);
    }
    if (!prime(lookahead, window, path->str, entries, true))
        return;
    rfs_count(server->context, RFS_STAT_PRIMED_FILES, entries->len);
    if (names->len)
        rfs_primer_advise(&server->primer, path->str, rfs_bytes_of_string(names));
}

static bool is_stopping(void *server)
{
    return ((RfsServer *)server)->is_stopping;
}

static void *run(void *data)
{
    RfsLookahead *lookahead = data;
    RfsCancel cancel = {is_stopping, lookahead->server};

    rfs_cancel_set(&cancel);
    for (void *next; (next = g_async_queue_pop(lookahead->windows)) != lookahead;) {
        g_autofree Window *window = next;
        if (rfs_keep_going(NULL))
            prepare(lookahead, window);
        rfs_inodes_release(lookahead->server->inodes, window->directory, 1);
    }
    rfs_cancel_set(NULL);
    return NULL;
}

RfsLookahead *rfs_lookahead_new(RfsServer *server)
{
    RfsLookahead *lookahead = g_new0(RfsLookahead, 1);

    lookahead->server = server;
    lookahead->tracker = rfs_tracker_new();
    lookahead->windows = g_async_queue_new();
    lookahead->buffer = g_aligned_alloc(1, MAX_PUSHED_SIZE, 4096);
    g_mutex_init(&lookahead->lock);
    lookahead->thread = g_thread_new("rfs-lookahead", run, lookahead);
    return lookahead;
}

void rfs_lookahead_free(RfsLookahead *lookahead)
{
    rfs_primer_hang_up(&lookahead->server->primer);
    g_async_queue_push(lookahead->windows, lookahead);
    g_thread_join(lookahead->thread);
    g_async_queue_unref(lookahead->windows);
    rfs_tracker_free(lookahead->tracker);
    g_aligned_free(lookahead->buffer);
    g_mutex_clear(&lookahead->lock);
    g_free(lookahead);
}

static bool note(RfsLookahead *lookahead, RfsDirectory *directory, uint64_t number, pid_t reader,
                 bool with_data)
{
    RfsServer *server = lookahead->server;
    uint64_t cost = rfs_folder_file_cost(directory->folder);
    uint64_t most = cost && with_data
                        ? MIN(rfs_context_prefetch(server->context) / 2 / cost, MAX_WINDOW)
                        : MAX_WINDOW;

    if (!cost || most < 4 || reader == server->primer.pid)
        return false;

    RfsAccess access = {2 * directory->serial + with_data, (uint64_t)reader, number, number + 1,
                        number + 1};
    Window window = {directory, rfs_tracker_note(lookahead->tracker, &access, most), reader,
                     with_data};
    if (window.files.count && g_async_queue_length(lookahead->windows) < MAX_WAITING) {
        rfs_inodes_hold(server->inodes, rfs_directory_inode(directory));
        g_async_queue_push(lookahead->windows, g_memdup2(&window, sizeof window));
    }
    return window.files.was_foreseen && !lookahead->has_lost_primer;
}

void rfs_lookahead_note_lookup(RfsLookahead *lookahead, RfsDirectory *directory, uint64_t number,
                               pid_t reader)
{
    if (directory->lookups_since_read < LOOKUPS_WITHOUT_READS)
        directory->lookups_since_read++;
    else
        note(lookahead, directory, number, reader, false);
}

bool rfs_lookahead_note_read(RfsLookahead *lookahead, RfsDirectory *directory, uint64_t number,
                             pid_t reader)
{
    directory->lookups_since_read = 0;
    return note(lookahead, directory, number, reader, true);
}
