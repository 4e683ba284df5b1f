/* Folders with an entry for each key, each class, each value, or each view named by an option. */
#include "tree/layout/layouts.h"

#include "schema/typing.h"
#include "tree/common_form.h"
#include "tree/encoding/encodings.h"
#include "tree/tree.h"
#include "view/lookup.h"
#include "view/partition.h"

static const RfsSchema *schema_of(const RfsFolder *folder)
{
    return folder->view->collection->schema;
}

typedef bool (*Qualifies)(const RfsView *view, const RfsKey *key);

/* Each key that qualifies is a file with `extension`, or a folder if that is NULL. */
static bool list_keys(const RfsFolder *folder, const RfsListing *listing, Qualifies qualifies,
                      const char *extension)
{
    const RfsSchema *schema = schema_of(folder);

    for (uint64_t i = listing->from; i < schema->key_count; i++) {
        g_autofree char *name = g_strconcat(schema->keys[i].name, extension, NULL);
        if (qualifies(folder->view, &schema->keys[i]) &&
            !listing->emit(listing->data, i, name, !extension))
            break;
    }
    return true;
}

static bool list_features(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    return list_keys(folder, listing, rfs_view_shows, NULL);
}

static bool find_feature(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    RfsKey *key = rfs_view_find_key(folder->view, name, error);

    if (!key)
        return false;
    found->number = (uint64_t)(key - schema_of(folder)->keys);
    found->folder = rfs_values_folder_new(folder->tree, folder->view, (RfsShowing){key});
    return true;
}

RfsFolder *rfs_features_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_features, find_feature};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}

static bool is_tensor(const RfsView *view, const RfsKey *key)
{
    return key->typing && rfs_view_shows(view, key);
}

static bool has_any(const RfsView *view, Qualifies qualifies)
{
    const RfsSchema *schema = view->collection->schema;

    for (size_t i = 0; schema && i < schema->key_count; i++)
        if (qualifies(view, &schema->keys[i]))
            return true;
    return false;
}

bool rfs_has_tensors(const RfsView *view)
{
    return has_any(view, is_tensor);
}

static bool list_tensors(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    return list_keys(folder, listing, is_tensor, NULL);
}

static bool find_tensors(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    static const RfsWholeFile arrays[] = {
        {"all.npy", &rfs_encoding_stacked, false, rfs_find_stacked_form},
        {"joined.npy", &rfs_encoding_joined, false, rfs_find_row_form},
        {"offsets.npy", &rfs_encoding_offsets, false, rfs_find_row_form},
        {"joined.bin", &rfs_encoding_joined_bare, false, rfs_find_row_form},
        {0},
    };
    RfsKey *key = rfs_view_find_key(folder->view, name, error);

    if (!key)
        return false;
    if (!key->typing)
        return rfs_fail(error, RFS_ERROR_PATH, "%s",
                        rfs_key_kind(key) ? "its bytes have no type; --type gives one"
                                          : "its values are not of one kind");
    found->number = (uint64_t)(key - schema_of(folder)->keys);
    found->folder = rfs_values_folder_new(folder->tree, folder->view,
                                          (RfsShowing){key, &rfs_presenter_npy, NULL, arrays});
    return true;
}

RfsFolder *rfs_tensors_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_tensors, find_tensors};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}

static bool is_known_array(const RfsView *view, const RfsKey *key)
{
    return rfs_view_shows(view, key) && rfs_known_array_length(view->collection, key);
}

/* A listing of a declared collection must read no shard, so it goes by what is declared. A key that
 * cannot be looked at is listed, so that using it tells why. */
static bool is_array(const RfsView *view, const RfsKey *key)
{
    uint32_t length;

    if (view->collection->bounds || !rfs_view_shows(view, key))
        return is_known_array(view, key);
    return !rfs_find_array_length((RfsView *)view, key, &length, NULL) || length;
}

bool rfs_has_arrays(const RfsView *view)
{
    return has_any(view, is_known_array) || has_any(view, is_array);
}

static bool list_arrays(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    return list_keys(folder, listing, is_array, ".npy");
}

static bool find_array(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    g_autofree char *stem =
        g_str_has_suffix(name, ".npy") ? g_strndup(name, strlen(name) - 4) : NULL;
    const RfsKey *key = stem ? rfs_view_find_key(folder->view, stem, NULL) : NULL;
    uint32_t length = 0;

    if (key && !rfs_find_array_length(folder->view, key, &length, error))
        return false;
    if (!length)
        return rfs_fail(error, RFS_ERROR_PATH,
                        "expected KEY.npy for a numeric feature with one length in all records");
    found->number = (uint64_t)(key - schema_of(folder)->keys);
    return true;
}

static bool open_array(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    RfsKey *key = &schema_of(folder)->keys[number];
    uint32_t length;

    if (!rfs_find_array_length(folder->view, key, &length, error))
        return false;
    rfs_file_set_type(file, key, rfs_flat_type(rfs_key_kind(key)));
    file->encoding = &rfs_encoding_stacked;
    file->form = (RfsForm){file->type->dtype, 1, {(int32_t)length}};
    return rfs_view_count(folder->view, &file->end, error);
}

RfsFolder *rfs_arrays_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_arrays, find_array, open_array};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}

static bool list_classes(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    const RfsClasses *classes = folder->view->collection->classes;

    for (uint64_t i = listing->from; i < classes->count; i++)
        if (!listing->emit(listing->data, i, classes->all[i].folder, true))
            break;
    return true;
}

static bool find_class(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    const RfsClasses *classes = folder->view->collection->classes;
    const RfsClass *class = rfs_classes_find(classes, name);

    if (!class)
        return rfs_fail(error, RFS_ERROR_PATH, "expected the name of a class, such as %s",
                        classes->all->folder);
    found->number = (uint64_t)(class - classes->all);
    found->folder = rfs_class_folder_new(folder->tree, folder->view, (uint32_t)found->number);
    return true;
}

RfsFolder *rfs_classes_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_classes, find_class};
    g_autoptr(RfsView) by_class = rfs_view_new_by_class(view); /* which all its folders share */

    return rfs_folder_new(tree, by_class, &layout, sizeof(RfsFolder));
}

static bool emit_value(void *data, uint64_t id, const char *name)
{
    const RfsListing *listing = data;
    return listing->emit(listing->data, id, name, true);
}

static bool list_lookup(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    return rfs_lookup_list(folder->view, listing->from, emit_value, (void *)listing, error);
}

static bool find_in_lookup(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    g_autoptr(RfsView) view = rfs_lookup_find(folder->view, name, &found->number, error);

    if (view)
        found->folder = rfs_view_folder_new(folder->tree, view);
    return view;
}

RfsFolder *rfs_lookup_folder_new(RfsTree *tree, RfsView *lookup)
{
    static const RfsLayout layout = {list_lookup, find_in_lookup};
    return rfs_folder_new(tree, lookup, &layout, sizeof(RfsFolder));
}

static bool list_named_views(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    const GPtrArray *names = folder->tree->view_names;

    for (uint64_t i = listing->from; i < names->len; i++)
        if (!listing->emit(listing->data, i, names->pdata[i], true))
            break;
    return true;
}

static bool find_named_view(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    unsigned index;

    if (!g_ptr_array_find_with_equal_func(folder->tree->view_names, name, g_str_equal, &index))
        return rfs_fail(error, RFS_ERROR_PATH, "expected a name given with --view");

    found->number = index;
    found->folder = rfs_folder_copy(folder->tree->view_folders->pdata[index]);
    return true;
}

RfsFolder *rfs_named_views_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_named_views, find_named_view};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}

bool rfs_folder_lists_named_views(const RfsFolder *folder)
{
    return folder->layout->list == list_named_views;
}
