#include "metadata/earth_engine.h"

#include "base/text.h"
#include "discovery/beside.h"
#include "discovery/path_hints.h"
#include "remote/url.h"
#include "schema/typing.h"
#include "storage/neighbours.h"

#include <inttypes.h>

#define MAX_MIXER_SIZE (64 * RFS_KIB)

/* So many JSON files of a folder are looked at even though their names say nothing. */
#define MAX_UNRELATED 8

typedef struct {
    char *path;
    int32_t height, width;
} Mixer;

static void clear_mixer(void *mixer)
{
    g_free(((Mixer *)mixer)->path);
}

static uint64_t area_of(const Mixer *mixer)
{
    return (uint64_t)mixer->height * (uint64_t)mixer->width;
}

/* The number of values in each record, or 0 if the key cannot be a band. */
static uint64_t band_length(const RfsKey *key)
{
    const RfsKeyStats *stats = &key->stats;
    bool is_band = !key->typing && rfs_key_kind(key) > RFS_KIND_BYTES && !stats->is_sequence &&
                   stats->min_count == stats->max_count && stats->max_count > 1;

    return is_band ? stats->max_count : 0;
}

static bool is_small_file(RfsSourcePool *pool, const char *path)
{
    const RfsObject *object = rfs_is_url(path) ? rfs_find_object(pool, path) : NULL;
    struct stat status;

    if (rfs_is_url(path))
        return object && object->size <= MAX_MIXER_SIZE;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (uint64_t)status.st_size <= MAX_MIXER_SIZE;
}

static bool read_side(const json_t *number, int32_t *side)
{
    double value = json_number_value(number);
    return value >= 1 && value <= INT32_MAX && (*side = (int32_t)value) == value;
}

/* Only a file that calls itself a mixer is worth a warning when it is no JSON. */
static void try_file(RfsSourcePool *pool, const char *path, GArray *mixers, RfsNotes *notes)
{
    bool is_named = strstr(rfs_file_name(path), "mixer");
    Mixer mixer;

    if (!rfs_has_side_file(pool, path) || !is_small_file(pool, path))
        return;

    g_autofree char *text = is_named ? NULL : rfs_read_side_file(pool, path, NULL);
    g_autoptr(json_t) root = is_named ? rfs_load_json(pool, path, notes)
                             : text   ? json_loads(text, 0, NULL)
                                      : NULL;
    const json_t *sides = json_object_get(root, "patchDimensions");
    if (!sides)
        return;
    if (json_array_size(sides) == 2 && read_side(json_array_get(sides, 0), &mixer.width) &&
        read_side(json_array_get(sides, 1), &mixer.height)) {
        mixer.path = g_strdup(path);
        g_array_append_val(mixers, mixer);
    } else {
        rfs_warn(notes, "%s is ignored: patchDimensions must be a width and a height", path);
    }
}

/* An export is PREFIX-00000.tfrecord.gz with PREFIX-mixer.json, PREFIXmixer.json or PREFIX.json. */
static bool is_named_for(const char *name, const char *shard_name)
{
    size_t size =
        strlen(name) - strlen(g_str_has_suffix(name, "mixer.json") ? "mixer.json" : ".json");

    if (!size || strncmp(name, shard_name, size) != 0)
        return false;
    return !g_ascii_isalpha(shard_name[size + strspn(shard_name + size, "-_")]);
}

static GPtrArray *json_names_in(RfsSourcePool *pool, const char *folder)
{
    GPtrArray *names = rfs_names_in(pool, folder);

    for (unsigned i = names->len; i-- > 0;) {
        const char *name = names->pdata[i];
        if (*name == '.' || !g_str_has_suffix(name, ".json") ||
            g_strv_contains((const char *[]){"features.json", "dataset_info.json", NULL}, name))
            g_ptr_array_remove_index_fast(names, i);
    }
    g_ptr_array_sort(names, rfs_compare_texts);
    return names;
}

/* A folder may hold several exports. The mixers that are named for its first and last shard count,
 * or else all. */
static void search_folder(const char *folder, const RfsSource *first, const RfsSource *last,
                          GArray *mixers, RfsNotes *notes)
{
    g_autoptr(GPtrArray) names = json_names_in(first->pool, folder);
    unsigned known = mixers->len;

    for (int wants_named = 1; wants_named >= 0 && mixers->len == known; wants_named--) {
        for (unsigned i = 0, unrelated = 0; i < names->len; i++) {
            const char *name = names->pdata[i];
            bool is_named = is_named_for(name, rfs_file_name(first->path)) ||
                            is_named_for(name, rfs_file_name(last->path));
            if (is_named != wants_named ||
                (!is_named && !strstr(name, "mixer") && unrelated++ >= MAX_UNRELATED))
                continue;
            g_autofree char *path = g_build_filename(folder, name, NULL);
            try_file(first->pool, path, mixers, notes);
        }
    }
}

static GArray *find_mixers(const GPtrArray *shards, RfsNotes *notes)
{
    GArray *mixers = g_array_new(false, false, sizeof(Mixer));
    RfsShard *const *all = (RfsShard *const *)shards->pdata;

    g_array_set_clear_func(mixers, clear_mixer);
    for (unsigned first = 0, end; first < shards->len; first = end) {
        g_autofree char *folder = g_path_get_dirname(all[first]->source->path),
                        *next = g_strdup(folder);
        for (end = first + 1; end < shards->len && !rfs_enter_folder(&next, all[end]);)
            end++;
        search_folder(folder, all[first]->source, all[end - 1]->source, mixers, notes);
    }
    return mixers;
}

/* kernelSize adds the same margin on every side, and the mixer does not record it. */
static void suggest_type(const RfsKey *key, const Mixer *mixer, RfsNotes *notes)
{
    uint64_t length = band_length(key), height = mixer->height, width = mixer->width;

    while (height * width < length) {
        height += 2;
        width += 2;
    }

    bool has_margin = height * width == length;
    g_autofree char *dims =
        has_margin ? g_strdup_printf("%" PRIu64 ",%" PRIu64, height, width) : g_strdup("DIM,...");
    rfs_remark(notes,
               "%s has %" PRIu64 " values, more than the %d by %d patch of %s; %s --type %s=%s:%s, "
               "or a glob for all such bands",
               key->name, length, mixer->height, mixer->width, rfs_file_name(mixer->path),
               has_margin ? "if it was exported with a kernelSize, give" : "for its shape, give",
               key->name, rfs_dtypes[rfs_dtype_of_kind(rfs_key_kind(key))].name, dims);
}

static void shape_band(const RfsSchema *schema, RfsKey *key, const Mixer *mixer, RfsNotes *notes)
{
    RfsType type = *rfs_flat_type(rfs_key_kind(key));

    type.dim_count = 2;
    type.dims[0].size = mixer->height;
    type.dims[1].size = mixer->width;
    if (rfs_key_set_type(schema, key, type, "its mixer file", NULL))
        rfs_note_side_file(notes, mixer->path);
}

static bool agree(const GArray *mixers, RfsNotes *notes)
{
    const Mixer *first = (const Mixer *)mixers->data;

    for (const Mixer *other = first + 1; other < first + mixers->len; other++) {
        if (other->height != first->height || other->width != first->width) {
            rfs_warn(notes,
                     "%s and %s disagree about the size of a patch, so neither gives a shape",
                     first->path, other->path);
            return false;
        }
    }
    return true;
}

void rfs_apply_mixer_files(RfsSchema *schema, const GPtrArray *shards, RfsNotes *notes)
{
    RfsKey *key = schema->keys, *end = key + schema->key_count;

    while (key < end && !band_length(key))
        key++;

    g_autoptr(GArray) mixers = key < end ? find_mixers(shards, notes) : NULL;
    if (!mixers || !mixers->len || !agree(mixers, notes))
        return;

    const Mixer *mixer = (const Mixer *)mixers->data;
    for (uint64_t suggested = 0; key < end; key++) {
        uint64_t length = band_length(key);
        if (length == area_of(mixer)) {
            shape_band(schema, key, mixer, notes);
        } else if (length > area_of(mixer) && length != suggested) {
            suggest_type(key, mixer, notes);
            suggested = length;
        }
    }
}
