#include "saved/disk_cache.h"

#include "base/files.h"
#include "base/lock.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#define NAME_SIZE (32 + 1 + 16 + sizeof ".span")
#define DISK_BLOCK 4096

/* Other processes may be storing too. So the folder is measured again each time this process has
 * stored 1/SHARES of its capacity. */
#define SHARES 32

struct RfsDiskCache {
    char *folder;
    uint64_t capacity;
    _Atomic bool is_unwritable, is_unusable;

    GMutex lock;               /* guards the rest */
    GHashTable *shards_in_use; /* the first 8 bytes of their names */
    GCond changed;
    unsigned storing_count;
    bool is_measuring, is_full;
    uint64_t allowance; /* what may be stored before the next measuring */
};

RfsDiskCache *rfs_disk_cache_new(const char *folder, uint64_t capacity)
{
    RfsDiskCache *cache = g_new(RfsDiskCache, 1);

    *cache = (RfsDiskCache){g_canonicalize_filename(folder, NULL), capacity,
                            .shards_in_use = g_hash_table_new(NULL, NULL)};
    g_mutex_init(&cache->lock);
    g_cond_init(&cache->changed);
    return cache;
}

void rfs_disk_cache_free(RfsDiskCache *cache)
{
    g_hash_table_unref(cache->shards_in_use);
    g_cond_clear(&cache->changed);
    g_mutex_clear(&cache->lock);
    g_free(cache->folder);
    g_free(cache);
}

const char *rfs_disk_cache_folder(const RfsDiskCache *cache)
{
    return cache->folder;
}

static char *path_of(const RfsDiskCache *cache, RfsSpanName name)
{
    return g_strdup_printf("%s/%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 ".span", cache->folder,
                           rfs_load64(name.shard->bytes), rfs_load64(name.shard->bytes + 8),
                           name.start);
}

int rfs_disk_cache_open(RfsDiskCache *cache, RfsSpanName name, const RfsSource *source)
{
    g_autofree char *path = path_of(cache, name);

    g_mutex_lock(&cache->lock);
    g_hash_table_add(cache->shards_in_use, GSIZE_TO_POINTER(rfs_load64(name.shard->bytes)));
    g_mutex_unlock(&cache->lock);

    int fd = cache->is_unusable ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd >= 0)
        rfs_restrict_access(fd, source->access);
    return fd;
}

void rfs_disk_cache_discard(RfsDiskCache *cache, RfsSpanName name)
{
    g_autofree char *path = path_of(cache, name);

    if (unlink(path) != 0 && errno != ENOENT && !atomic_exchange(&cache->is_unusable, true))
        g_message("%s is damaged and cannot be removed, so the cache folder is not used", path);
}

typedef struct {
    char name[NAME_SIZE];
    uint64_t size;
    time_t used_at;
} Span;

static int compare_uses(const void *a, const void *b)
{
    return rfs_compare(((const Span *)a)->used_at, ((const Span *)b)->used_at);
}

/* The span files, oldest first. Files with other names are never counted or removed. */
static GArray *list_spans(const RfsDiskCache *cache)
{
    g_autoptr(GDir) entries = g_dir_open(cache->folder, 0, NULL);
    GArray *spans = g_array_new(false, false, sizeof(Span));

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(cache->folder, name, NULL);
        struct stat status;

        if (strlen(name) + 1 != NAME_SIZE || strspn(name, "0123456789abcdef") != 32 ||
            !g_str_has_suffix(name, ".span") || lstat(path, &status) != 0)
            continue;
        Span span = {.size = rfs_round_up((uint64_t)status.st_size, DISK_BLOCK),
                     MAX(status.st_atime, status.st_mtime)};
        memcpy(span.name, name, NAME_SIZE);
        g_array_append_val(spans, span);
    }
    g_array_sort(spans, compare_uses);
    return spans;
}

static bool is_in_use(RfsDiskCache *cache, const Span *span)
{
    g_autofree char *digits = g_strndup(span->name, 16);
    RFS_LOCK(&cache->lock);

    return g_hash_table_contains(cache->shards_in_use,
                                 GSIZE_TO_POINTER(g_ascii_strtoull(digits, NULL, 16)));
}

/* Frees up to `wanted` bytes of the capacity, and returns how much of that is free. */
static uint64_t make_room(RfsDiskCache *cache, uint64_t wanted)
{
    g_autoptr(GArray) spans = list_spans(cache);
    uint64_t used = 0;

    rfs_sweep_temporaries(cache->folder);
    for (unsigned i = 0; i < spans->len; i++)
        used += g_array_index(spans, Span, i).size;
    /* Spans of shards in use are removed only if the folder is over its capacity. */
    for (int takes_any = 0; takes_any < 2; takes_any++) {
        for (unsigned i = 0; i < spans->len && used + (takes_any ? 0 : wanted) > cache->capacity;
             i++) {
            const Span *span = &g_array_index(spans, Span, i);
            g_autofree char *path = g_build_filename(cache->folder, span->name, NULL);
            if ((takes_any || !is_in_use(cache, span)) && unlink(path) == 0)
                used -= span->size;
        }
    }
    return MIN(wanted, cache->capacity - MIN(used, cache->capacity));
}

/* A store is under way until end_store(). Measuring waits until no store is under way, so that it
 * misses none. */
static bool begin_store(RfsDiskCache *cache, uint64_t size)
{
    RFS_LOCK(&cache->lock);

    while (!cache->is_full &&
           (cache->is_measuring || (cache->allowance < size && cache->storing_count)))
        g_cond_wait(&cache->changed, &cache->lock);
    if (cache->allowance < size && !cache->is_full) {
        cache->is_measuring = true;
        g_mutex_unlock(&cache->lock);
        uint64_t room = make_room(cache, MAX(size, cache->capacity / SHARES));
        g_mutex_lock(&cache->lock);
        cache->is_measuring = false;
        cache->allowance = room;
        cache->is_full = room < size;
        if (cache->is_full)
            g_message("the cache folder %s is full; a larger --cache-size would hold more of these "
                      "shards",
                      cache->folder);
        g_cond_broadcast(&cache->changed);
    }
    if (cache->allowance < size)
        return false;
    cache->allowance -= size;
    cache->storing_count++;
    return true;
}

static void end_store(RfsDiskCache *cache)
{
    RFS_LOCK(&cache->lock);

    cache->storing_count--;
    g_cond_broadcast(&cache->changed);
}

/* Returns an errno, or 0. */
static int write_span(const RfsDiskCache *cache, const char *path, RfsBytes span,
                      const RfsSource *source)
{
    g_auto(RfsTemporary) file = {0};

    if (!rfs_temporary_create(&file, cache->folder))
        return errno;
    rfs_share_like(file.fd, source);
    return rfs_write_at(file.fd, 0, span) && rfs_temporary_commit(&file, path) ? 0 : errno;
}

void rfs_disk_cache_store(RfsDiskCache *cache, RfsSpanName name, RfsBytes span,
                          const RfsSource *source)
{
    if (cache->is_unwritable || cache->is_unusable ||
        !begin_store(cache, rfs_round_up(span.size, DISK_BLOCK)))
        return;

    g_autofree char *path = path_of(cache, name);
    int failure = write_span(cache, path, span, source);
    end_store(cache);
    if (failure && !atomic_exchange(&cache->is_unwritable, true))
        g_message("cannot write to the cache folder %s: %s; nothing more is stored there",
                  cache->folder, g_strerror(failure));
}
