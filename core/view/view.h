/* A view is a count and a map from positions to its parent's positions. The root's positions are
 * record numbers.
 *
 * Views never change and are shared between threads. Most are arithmetic. The others keep their
 * tables in the cache and build them again when needed, so a view itself is always small. */
#pragma once

#include "base/numbers.h"
#include "collection/collection.h"
#include "schema/key_set.h"

#define RFS_UNCOUNTED UINT64_MAX

typedef struct RfsView RfsView;
typedef struct RfsDictionaries RfsDictionaries;
typedef struct RfsCuts RfsCuts;

typedef struct {
    /* Replaces each position with the parent's. */
    bool (*to_parent)(RfsView *view, uint64_t *positions, size_t count, GError **error);

    /* For views that start out uncounted. */
    bool (*count)(RfsView *view, uint64_t *count, GError **error);

    /* How many times over it holds each of the parent's records, if that is the same for all. */
    uint64_t (*copies)(const RfsView *view);

    void (*clear)(RfsView *view);

    bool keeps_order; /* later positions map to later positions */
} RfsViewType;

struct RfsView {
    const RfsViewType *type;
    const RfsCollection *collection;
    RfsView *parent;
    const RfsKeySet *kept; /* NULL if it has all features */
    RfsView *grouping;     /* the group view that this goes through from front to back, or NULL */
    uint64_t batch_size;   /* if its files are batches of so many records; else 0 */
    uint64_t owner;        /* in the cache */
    _Atomic uint64_t count;
    _Atomic int references;
    uint16_t size; /* of the struct that starts with this one */
    uint8_t operator_count;
    bool is_ascending : 1; /* in record number */
    bool reads_on : 1;     /* it is one group of several, and its reader will want the next */
};

RfsView *rfs_view_new_root(const RfsCollection *collection);
RfsView *rfs_view_ref(RfsView *view);
void rfs_view_unref(RfsView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsView, rfs_view_unref)

/* Lets operators at the root refer to `view`, which is borrowed. Not thread-safe. */
void rfs_view_give_name(RfsView *root, const char *name, RfsView *view);
RfsView *rfs_view_named(const RfsView *root, const char *name);

/* That of its collection, which is not the tree's after `steps` or a window. */
static inline RfsView *rfs_view_root(const RfsView *view)
{
    while (view->parent)
        view = view->parent;
    return (RfsView *)view;
}

/* The root owns them, and all views below it share them. */
RfsDictionaries *rfs_view_dictionaries(const RfsView *view);
RfsCuts *rfs_view_cuts(const RfsView *view);

/* False for a NULL key. */
static inline bool rfs_view_shows(const RfsView *view, const RfsKey *key)
{
    return rfs_key_set_has(view->kept, key);
}

/* By its name in paths. "label" names the label, unless a key has that name. `error` may be NULL.
 */
RfsKey *rfs_view_find_key(const RfsView *view, const char *name, GError **error);

/* Whether a counted view's positions are the numbers of all records. */
static inline bool rfs_view_is_whole(const RfsView *view)
{
    return view->is_ascending && view->count == view->collection->count;
}

/* For operators: a zeroed struct of `size` that starts with an RfsView. */
void *rfs_view_derive(RfsView *parent, const RfsViewType *type, size_t size, uint64_t count);
uint64_t rfs_view_one_copy(const RfsView *view);
RfsBlock *rfs_view_table(RfsView *view, const RfsBlockKind *kind, GError **error);

static inline RfsCache *rfs_view_cache(const RfsView *view)
{
    return view->collection->context->cache;
}

/* The first call on a filter may take long. Everything below needs a counted view. */
RFS_MUST_USE bool rfs_view_count(RfsView *view, uint64_t *count, GError **error);

/* Replaces positions with those in an `ancestor`, or with record numbers if that is NULL. */
RFS_MUST_USE bool rfs_view_map(RfsView *view, const RfsView *ancestor, uint64_t *positions,
                               size_t count, GError **error);

/* For each of the ascending `bounds`, counts the view's records whose numbers are below it. */
RFS_MUST_USE bool rfs_view_rank(RfsView *view, const uint64_t *bounds, size_t count,
                                uint64_t *below, GError **error);
