#include "decode/leaves.h"

#include "base/bytes_table.h"

#define MAX_REMEMBERED_BYTES (4 * RFS_MIB)

typedef struct {
    RfsRun run;
    uint32_t feature, slot;
} Leaf;

struct RfsLeaves {
    GString *path;     /* each name after a slash */
    GHashTable *paths; /* a set of RfsLeafPath */
    size_t remembered_bytes;
    uint64_t stamp, record;

    Leaf *items;
    uint32_t item_count, item_room;
    RfsLeafPath **owners; /* of each feature */
    uint32_t owner_count, owner_room;
    uint32_t *slots; /* of each run */
    uint32_t slot_count, slot_room;
};

void rfs_leaves_begin(RfsExample *example)
{
    RfsLeaves *leaves = example->leaves;

    if (!leaves) {
        leaves = example->leaves = g_new(RfsLeaves, 1);
        *leaves = (RfsLeaves){g_string_new(NULL), rfs_bytes_table_new(g_free)};
    }
    if (leaves->remembered_bytes > MAX_REMEMBERED_BYTES) {
        g_hash_table_remove_all(leaves->paths);
        leaves->remembered_bytes = 0;
    }
    g_string_truncate(leaves->path, 0);
    leaves->record = rfs_leaves_new_stamp(example);
    leaves->item_count = leaves->owner_count = leaves->slot_count = 0;
}

void rfs_leaves_free(RfsLeaves *leaves)
{
    g_string_free(leaves->path, true);
    g_hash_table_unref(leaves->paths);
    g_free(leaves->items);
    g_free(leaves->owners);
    g_free(leaves->slots);
    g_free(leaves);
}

uint64_t rfs_leaves_new_stamp(RfsExample *example)
{
    return ++example->leaves->stamp;
}

bool rfs_example_refuse(RfsExample *example, const char *problem)
{
    example->looks = RFS_LOOKS_WRONG;
    example->problem = problem;
    example->feature_count = 0;
    return false;
}

bool rfs_leaves_enter(RfsExample *example, RfsBytes name)
{
    GString *path = example->leaves->path;

    if (path->len + name.size > RFS_MAX_NESTED_KEY)
        return rfs_example_refuse(example, "it is past the limit of 4 KiB in a feature's key");
    rfs_put(g_string_append_c(path, '/'), name);
    return true;
}

size_t rfs_leaves_path_size(const RfsExample *example)
{
    return example->leaves->path->len;
}

void rfs_leaves_leave(RfsExample *example, size_t path_size)
{
    example->leaves->path->len = path_size;
}

static RfsLeafPath *current_path(RfsLeaves *leaves)
{
    RfsBytes key = rfs_bytes(leaves->path->str + 1, leaves->path->len - 1);
    RfsLeafPath *path = g_hash_table_lookup(leaves->paths, &key);

    if (path)
        return path;
    path = g_malloc(sizeof *path + key.size);
    *path = (RfsLeafPath){rfs_bytes(memcpy(path + 1, key.data, key.size), key.size)};
    g_hash_table_add(leaves->paths, path);
    leaves->remembered_bytes += sizeof *path + key.size;
    return path;
}

const RfsLeafPath *rfs_leaves_add_element(RfsExample *example)
{
    RfsLeafPath *list = current_path(example->leaves);

    if (list->list_record != example->leaves->record) {
        list->list_record = example->leaves->record;
        list->element_count = 0;
    }
    list->element_count++;
    return list;
}

RfsLeafPath *rfs_leaves_add(RfsExample *example, RfsRun run, uint32_t count,
                            const RfsLeafPath *list)
{
    RfsLeaves *leaves = example->leaves;
    RfsKind kind = rfs_field_kind(run.type);

    if (example->feature_count > RFS_MAX_FEATURE_KEYS)
        return NULL;

    RfsLeafPath *path = current_path(leaves);
    if (path->record != leaves->record) {
        uint32_t index = path->feature = example->feature_count;
        path->record = leaves->record;
        path->list = list;
        RFS_APPEND(leaves, owner, path);
        RFS_APPEND(example, step, (RfsStep){kind});
        RFS_APPEND(example, feature,
                   (RfsFeature){path->key, .kind = kind, .first_step = index, .step_count = 1});
    }

    RfsStep *step = &example->steps[path->feature];
    if (step->kind == kind) {
        step->count += count;
        step->run_count++;
        /* Keys of maps can make two leaves meet under one path, and then neither has slots. */
        if (path->list != list)
            path->list = NULL;
        RFS_APPEND(leaves, item, (Leaf){run, path->feature, list ? list->element_count - 1 : 0});
    }
    return path;
}

/* A counting sort brings the runs of each feature together. */
void rfs_leaves_finish(RfsExample *example)
{
    RfsLeaves *leaves = example->leaves;

    for (uint32_t i = 0; i < example->feature_count; i++) {
        RfsStep *step = &example->steps[i];
        example->features[i].count = step->count;
        example->features[i].marks = leaves->owners[i]->marks;
        step->first_run = example->run_count;
        for (; step->run_count; step->run_count--) {
            RFS_APPEND(example, run, (RfsRun){0});
            RFS_APPEND(leaves, slot, 0);
        }
    }
    for (uint32_t i = 0; i < leaves->item_count; i++) {
        RfsStep *step = &example->steps[leaves->items[i].feature];
        leaves->slots[step->first_run + step->run_count] = leaves->items[i].slot;
        example->runs[step->first_run + step->run_count++] = leaves->items[i].run;
    }
    rfs_example_sort(example);
}

RfsSlots rfs_feature_slots(const RfsExample *example, const RfsFeature *feature)
{
    const RfsLeaves *leaves = example->leaves;
    const RfsLeafPath *list = leaves ? leaves->owners[feature->first_step]->list : NULL;

    if (!list || list->element_count <= feature->count)
        return (RfsSlots){0};

    const uint32_t *indexes = leaves->slots + example->steps[feature->first_step].first_run;
    for (uint32_t i = 1; i < feature->count; i++)
        if (indexes[i] <= indexes[i - 1])
            return (RfsSlots){0};
    return (RfsSlots){list->element_count, indexes};
}
