#include "storage/descriptor_pool.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "storage/neighbours.h"

#include <fcntl.h>
#include <unistd.h>

struct RfsSourcePool {
    RfsContext *context;
    RfsCatalogue *catalogue;
    RfsNeighbourhood neighbourhood;

    GMutex lock; /* guards the rest, and each source's idle list */
    GCond released, share_released;
    GQueue idle; /* most recently used first */
    uint64_t open_count;
    char *last_folder; /* that rfs_pool_path_access() was asked about */
    RfsPermission last_access;
};

static void free_inner_folder(void *folder)
{
    ((RfsInnerFolder *)folder)->free(folder);
}

RfsSourcePool *rfs_source_pool_new(RfsContext *context)
{
    RfsSourcePool *pool = g_new0(RfsSourcePool, 1);

    pool->context = context;
    pool->catalogue = rfs_catalogue_new(context);
    pool->neighbourhood.inner_folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_inner_folder);
    g_mutex_init(&pool->neighbourhood.lock);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->released);
    g_cond_init(&pool->share_released);
    return pool;
}

void rfs_source_pool_free(RfsSourcePool *pool)
{
    g_hash_table_unref(pool->neighbourhood.inner_folders);
    g_mutex_clear(&pool->neighbourhood.lock);
    g_clear_error(&pool->neighbourhood.last_outage);
    g_cond_clear(&pool->share_released);
    g_cond_clear(&pool->released);
    g_mutex_clear(&pool->lock);
    rfs_catalogue_free(pool->catalogue);
    g_free(pool->last_folder);
    g_free(pool);
}

RfsCatalogue *rfs_source_pool_catalogue(const RfsSourcePool *pool)
{
    return pool->catalogue;
}

RfsNeighbourhood *rfs_source_pool_neighbourhood(RfsSourcePool *pool)
{
    return &pool->neighbourhood;
}

RfsContext *rfs_source_pool_context(const RfsSourcePool *pool)
{
    return pool->context;
}

/* Call with the lock held. */
static RfsDescriptor *take_idle(RfsSourcePool *pool, RfsDescriptor *descriptor)
{
    descriptor->source->idle = g_slist_remove(descriptor->source->idle, descriptor);
    g_queue_unlink(&pool->idle, &descriptor->link);
    return descriptor;
}

void rfs_descriptor_close(RfsDescriptor *descriptor)
{
    if (descriptor->fd < 0)
        return;
    close(descriptor->fd);
    descriptor->fd = -1;
    rfs_count(descriptor->source->context, RFS_COUNTER_OPEN_FILES, -1);
}

static void discard(RfsSourcePool *pool, RfsDescriptor *descriptor)
{
    rfs_descriptor_close(descriptor);
    g_free(descriptor);

    RFS_LOCK(&pool->lock);
    pool->open_count--;
    g_cond_signal(&pool->released);
}

static RfsDescriptor *take_any_idle(RfsSource *source)
{
    RFS_LOCK(&source->pool->lock);
    return source->idle ? take_idle(source->pool, source->idle->data) : NULL;
}

void rfs_discard_descriptors(RfsSource *source)
{
    for (RfsDescriptor *descriptor; (descriptor = take_any_idle(source));)
        discard(source->pool, descriptor);
}

static bool has_its_share(const RfsSource *source)
{
    return 2 * source->lent_count >= source->context->options.max_open_files;
}

/* One of the source's own descriptors, else a new one, else that of another source, else NULL. */
static RfsDescriptor *take_for(RfsSourcePool *pool, const RfsSource *source)
{
    if (source->idle)
        return take_idle(pool, source->idle->data);
    if (pool->open_count == pool->context->options.max_open_files)
        return pool->idle.tail ? take_idle(pool, pool->idle.tail->data) : NULL;

    RfsDescriptor *descriptor = g_new(RfsDescriptor, 1);
    *descriptor = (RfsDescriptor){.fd = -1, .link.data = descriptor};
    pool->open_count++;
    return descriptor;
}

static RfsDescriptor *wait_for_one(RfsSource *source, GError **error)
{
    RfsSourcePool *pool = source->pool;
    RfsDescriptor *descriptor;
    RFS_LOCK(&pool->lock);

    while (has_its_share(source) || !(descriptor = take_for(pool, source)))
        if (!rfs_wait(has_its_share(source) ? &pool->share_released : &pool->released, &pool->lock,
                      error))
            return NULL;
    source->lent_count++;
    return descriptor;
}

RfsDescriptor *rfs_descriptor_borrow(RfsSource *source, GError **error)
{
    RfsDescriptor *descriptor = wait_for_one(source, error);

    if (descriptor && descriptor->source != source) {
        descriptor->source = source;
        rfs_descriptor_close(descriptor);
    }
    return descriptor;
}

void rfs_descriptor_release(RfsDescriptor *descriptor)
{
    RfsSource *source = descriptor->source;
    RfsSourcePool *pool = source->pool;

    if (source->context->options.lock && descriptor->fd >= 0)
        fcntl(descriptor->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});

    RFS_LOCK(&pool->lock);
    if (has_its_share(source))
        g_cond_broadcast(&pool->share_released);
    source->lent_count--;
    source->idle = g_slist_prepend(source->idle, descriptor);
    g_queue_push_head_link(&pool->idle, &descriptor->link);
    g_cond_signal(&pool->released);
}

static bool recall_access(RfsSourcePool *pool, const char *folder, RfsPermission *access)
{
    RFS_LOCK(&pool->lock);

    *access = pool->last_access;
    return g_strcmp0(folder, pool->last_folder) == 0;
}

RfsPermission rfs_pool_path_access(RfsSourcePool *pool, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    RfsPermission access;

    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return rfs_path_access(path);
    if (recall_access(pool, folder, &access))
        return access;
    access = rfs_path_access(path);

    RFS_LOCK(&pool->lock);
    g_free(pool->last_folder);
    pool->last_folder = g_steal_pointer(&folder);
    return pool->last_access = access;
}
