#include "tree/tfds/tfds_folder.h"

#include "base/text.h"
#include "container/frame.h"
#include "discovery/beside.h"
#include "discovery/tfds.h"
#include "storage/neighbours.h"
#include "tree/tfds/tfds_entries.h"
#include "tree/tfds/tfds_side_files.h"
#include "view/arithmetic.h"
#include "view/partition.h"
#include "view/view_shards.h"

#include <inttypes.h>

#define SHARD_SIZE (256 * RFS_MIB)
#define MAX_SHARDS 99999
#define MAX_NAME 100
#define INFO "dataset_info.json"

typedef struct {
    const char *name;
    RfsRange positions;
    uint64_t size; /* of its frames */
    uint64_t shard_count;
} Split;

/* Its view has each split's records together. Its entries are the shards and then the side files,
 * so a copy that stops early has no dataset_info.json. */
typedef struct {
    RfsFolder folder;
    const RfsEncoding *frames;
    char name[MAX_NAME + 1];
    uint64_t shard_count;
    unsigned split_count;
    Split splits[];
} DataSet;

static const DataSet *data_set_of(const RfsFolder *folder)
{
    return (const DataSet *)folder;
}

static RfsRange shard_positions(const Split *split, uint64_t index)
{
    uint64_t start = split->positions.start, count = split->positions.end - start;

    return (RfsRange){start + rfs_scale(count, index, split->shard_count),
                      start + rfs_scale(count, index + 1, split->shard_count)};
}

/* Turns the number of an entry into that of a shard of the split. */
static const Split *split_with(const DataSet *set, uint64_t *number)
{
    const Split *split = set->splits;

    for (; *number >= split->shard_count; split++)
        *number -= split->shard_count;
    return split;
}

static char *shard_name(const DataSet *set, uint64_t number)
{
    const Split *split = split_with(set, &number);

    return g_strdup_printf("%s-%s.tfrecord-%05" PRIu64 "-of-%05" PRIu64, set->name, split->name,
                           number, split->shard_count);
}

static json_t *describe_split(const Split *split)
{
    json_t *lengths = json_array();
    uint64_t count = split->positions.end - split->positions.start;

    for (uint64_t i = 0; i < split->shard_count; i++) {
        RfsRange shard = shard_positions(split, i);
        json_array_append_new(lengths, rfs_tfds_integer((int64_t)(shard.end - shard.start)));
    }
    return json_pack("{s:s,s:s,s:o,s:o}", "name", split->name, "filepathTemplate",
                     RFS_TFDS_TEMPLATE, "numBytes",
                     rfs_tfds_integer((int64_t)(split->size - RFS_FRAMING_SIZE * count)),
                     "shardLengths", lengths);
}

/* What the source says of its origin and its terms goes with the data. */
static json_t *describe_data_set(const DataSet *set)
{
    static const char *const inherited[] = {"version",  "configName", "description",
                                            "citation", "location",   "redistributionInfo"};
    g_autoptr(json_t) source = rfs_load_common_json(set->folder.view->collection, INFO);
    json_t *splits = json_array();
    json_t *info = json_pack("{s:s,s:s,s:s,s:o}", "name", set->name, "version", "1.0.0",
                             "fileFormat", "tfrecord", "splits", splits);

    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++)
        if (json_object_get(source, inherited[i]))
            json_object_set(info, inherited[i], json_object_get(source, inherited[i]));
    for (unsigned i = 0; i < set->split_count; i++)
        json_array_append_new(splits, describe_split(&set->splits[i]));
    return info;
}

static RfsBlock *make_side_files(void *data, GError **error)
{
    const DataSet *set = data;
    RfsSourcePool *pool = set->folder.view->collection->pool;
    unsigned outages = rfs_outage_count(pool);
    g_autoptr(GString) files = g_string_new(NULL);

    if (!rfs_put_tfds_side_files(files, set->folder.view, error))
        return NULL;

    g_autoptr(json_t) info = describe_data_set(set);
    if (!rfs_check_no_outage(pool, outages, error))
        return NULL;
    rfs_put_json_file(files, INFO, info);
    return rfs_block_new_copy(rfs_view_cache(set->folder.view), rfs_bytes_of_string(files), error);
}

static RfsBlock *side_files(const RfsFolder *folder, GError **error)
{
    static const RfsBlockKind kind = {make_side_files, .is_costly = true};

    return rfs_cache_get(rfs_view_cache(folder->view), (RfsCacheKey){&kind, folder->owner},
                         (void *)folder, error);
}

/* Returns false past the last. */
static bool side_file(const RfsBlock *files, uint64_t index, RfsBytes *name, RfsBytes *content)
{
    RfsParser parser = {rfs_bytes(files->data, files->size)};

    do {
        *name = rfs_take_sized(&parser);
        *content = rfs_take_sized(&parser);
    } while (index-- && name->size);
    return name->size;
}

static RfsBlock *side_file_head(const RfsFile *file, GError **error)
{
    g_autoptr(RfsBlock) files = side_files(file->folder, error);
    RfsBytes name, content;

    if (!files)
        return NULL;
    side_file(files, file->value, &name, &content);
    return rfs_head_new(file, content, error);
}

static bool list_data_set(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    const DataSet *set = data_set_of(folder);
    g_autoptr(RfsBlock) files = side_files(folder, error);
    RfsBytes side_name, content;

    for (uint64_t number = listing->from; files; number++) {
        bool is_shard = number < set->shard_count;

        if (!is_shard && !side_file(files, number - set->shard_count, &side_name, &content))
            break;

        g_autofree char *name = is_shard ? shard_name(set, number)
                                         : g_strndup((const char *)side_name.data, side_name.size);
        if (!listing->emit(listing->data, number, name, false))
            break;
    }
    return files;
}

static bool find_shard(const DataSet *set, const char *name, uint64_t *number)
{
    const char *index = g_strrstr(name, ".tfrecord-");
    uint64_t first = 0, shard;

    if (!index || !rfs_eat(&index, ".tfrecord-") || !rfs_eat_digits(&index, &shard))
        return false;
    for (unsigned i = 0; i < set->split_count; first += set->splits[i++].shard_count) {
        g_autofree char *known =
            shard < set->splits[i].shard_count ? shard_name(set, first + shard) : NULL;

        *number = first + shard;
        if (g_strcmp0(name, known) == 0)
            return true;
    }
    return false;
}

static bool find_in_data_set(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    const DataSet *set = data_set_of(folder);
    RfsBytes side_name, content;

    if (find_shard(set, name, &found->number))
        return true;

    g_autoptr(RfsBlock) files = side_files(folder, error);
    if (!files)
        return false;
    for (uint64_t i = 0; side_file(files, i, &side_name, &content); i++) {
        found->number = set->shard_count + i;
        if (rfs_bytes_equal(side_name, rfs_bytes_of_text(name)))
            return true;
    }

    g_autofree char *first = shard_name(set, 0);
    return rfs_fail(error, RFS_ERROR_PATH, "expected " INFO ", features.json or a shard such as %s",
                    first);
}

static bool open_in_data_set(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    static const RfsEncoding side_file_encoding = {.head = side_file_head};
    const DataSet *set = data_set_of(folder);

    if (number >= set->shard_count) {
        file->encoding = &side_file_encoding;
        file->value = number - set->shard_count;
        return true;
    }

    const Split *split = split_with(set, &number);
    RfsRange positions = shard_positions(split, number);
    file->encoding = set->frames;
    file->first = positions.start;
    file->end = positions.end;
    return true;
}

static bool is_word(const char *text, const char *others)
{
    g_autofree char *allowed = g_strconcat(G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, others, NULL);
    return *text && !text[strspn(text, allowed)] && strlen(text) <= MAX_NAME;
}

/* `counts` has the records of each split of the collection, and then those of none. */
static bool check_splits(const GArray *splits, const uint64_t *counts, GError **error)
{
    for (unsigned i = 0; i < splits->len; i++) {
        const char *name = g_array_index(splits, RfsSplit, i).name;

        if (counts[i] && (!is_word(name, "_-") || strcmp(name, "all") == 0))
            return rfs_fail(error, RFS_ERROR_PATH,
                            "TFDS cannot have a split named %s; rename its shards", name);
        if (counts[i] && counts[splits->len] && strcmp(name, "train") == 0)
            return rfs_fail(error, RFS_ERROR_PATH,
                            "%" PRIu64 " records have no split, and would mix with those of train; "
                            "choose splits with concat-A,B/, or rename their shards",
                            counts[splits->len]);
    }
    return true;
}

/* Fills in the positions of each split, by the numbers of rfs_collection_split_number(). Returns a
 * view that has them there, which is `view` itself if its splits are together already. */
static RfsView *group_by_split(RfsView *view, RfsRange *positions, GError **error)
{
    const RfsCollection *collection = view->collection;
    unsigned count = collection->splits->len + 1, present = 0;
    g_autofree uint64_t *below = rfs_view_count_by_shard(view, error);
    g_autofree uint64_t *counts = g_new0(uint64_t, count);
    bool are_together = view->is_ascending;

    for (unsigned i = 0; below && i < collection->shards->len; i++) {
        unsigned split = rfs_collection_split_number(collection, i);

        if (below[i] == below[i + 1])
            continue;
        present += !counts[split];
        are_together &= !counts[split] || positions[split].end == below[i];
        counts[split] += below[i + 1] - below[i];
        positions[split] = (RfsRange){below[i + 1] - counts[split], below[i + 1]};
    }
    if (!below || !check_splits(collection->splits, counts, error))
        return NULL;
    if (are_together || present == 1)
        return rfs_view_ref(view);
    for (uint64_t i = 0, start = 0; i < count; start += counts[i++])
        positions[i] = (RfsRange){start, start + counts[i]};
    return rfs_view_new_by_split(view);
}

static bool add_split(DataSet *set, const char *name, RfsRange positions, uint64_t shard_count,
                      GError **error)
{
    uint64_t count = positions.end - positions.start, size;
    g_autoptr(RfsView) slice = rfs_view_new_slice(set->folder.view, positions.start, 1, count);
    RfsFile whole = {set->folder.tree,       set->frames,          slice, 0, count,
                     .folder = &set->folder, .owner = slice->owner};

    if (!rfs_file_size(&whole, &size, error))
        return false;
    if (!shard_count)
        shard_count = MIN(rfs_divide_up(size, SHARD_SIZE), MIN(count, MAX_SHARDS));
    set->splits[set->split_count++] = (Split){name, positions, size, shard_count};
    set->shard_count += shard_count;
    return true;
}

static bool check_records(RfsView *view, GError **error)
{
    const RfsCollection *collection = view->collection;
    uint64_t count;

    if (!collection->schema || collection->schema->decoder->message ||
        rfs_has_tensor_records(collection))
        return rfs_fail(error, RFS_ERROR_PATH, "TFDS reads only Examples, and these are none");
    return rfs_view_count(view, &count, error) &&
           (count || rfs_fail(error, RFS_ERROR_PATH, "TFDS cannot read a set with no records"));
}

static bool name_after_source(DataSet *set, GError **error)
{
    const RfsCollection *collection = set->folder.view->collection;
    unsigned outages = rfs_outage_count(collection->pool);
    g_autoptr(json_t) source = rfs_load_common_json(collection, INFO);
    const char *name = rfs_json_text(source, "name", "");

    g_strlcpy(set->name, is_word(name, "_") ? name : "dataset", sizeof set->name);
    return rfs_check_no_outage(collection->pool, outages, error);
}

RfsFolder *rfs_tfds_folder_new(RfsTree *tree, RfsView *view, const char *suffix,
                               const RfsEncoding *frames, GError **error)
{
    static const RfsLayout layout = {list_data_set, find_in_data_set, open_in_data_set};
    const GArray *splits = view->collection->splits;
    g_autofree RfsRange *positions = g_new0(RfsRange, splits->len + 1);
    uint64_t shard_count = 0;

    if (*suffix && !(rfs_eat(&suffix, "-") && rfs_eat_number(&suffix, &shard_count) && !*suffix &&
                     shard_count && shard_count <= MAX_SHARDS))
        return rfs_fail_null(error, RFS_ERROR_PATH,
                             "expected tfds, or tfds-N with N from 1 to 99999");

    g_autoptr(RfsView) grouped =
        check_records(view, error) ? group_by_split(view, positions, error) : NULL;
    if (!grouped)
        return NULL;

    DataSet *set =
        rfs_folder_new(tree, grouped, &layout, sizeof *set + (splits->len + 1) * sizeof(Split));
    g_autoptr(RfsFolder) folder = &set->folder;
    set->frames = frames;
    if (!name_after_source(set, error))
        return NULL;
    for (unsigned i = 0; i <= splits->len; i++)
        if (positions[i].start < positions[i].end &&
            !add_split(set, i < splits->len ? g_array_index(splits, RfsSplit, i).name : "train",
                       positions[i], shard_count, error))
            return NULL;

    g_autoptr(RfsBlock) files = side_files(folder, error);
    return files ? g_steal_pointer(&folder) : NULL;
}

bool rfs_tfds_would_take(const RfsFolder *folder, const char *name)
{
    return folder->layout->list == list_data_set &&
           g_regex_match_simple("-\\d+-of-\\d+$|\\.labels\\.txt$|label_map\\.pbtxt$", name,
                                G_REGEX_RAW, 0);
}
