/* Folders that are laid out as the tools for pictures, sound and boxes expect. */
#include "tree/layout/layouts.h"

#include "collection/picture_range.h"
#include "schema/image_role.h"
#include "tree/encoding/encodings.h"

#define METADATA "metadata.jsonl"

static RfsFolder *new_for_images(RfsTree *tree, RfsView *view, const RfsEncoding *text,
                                 const RfsWholeFile *whole_files)
{
    const RfsSchema *schema = view->collection->schema;
    return rfs_values_folder_new(tree, view,
                                 (RfsShowing){schema->image, schema->picture, text, whole_files});
}

RfsFolder *rfs_images_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsWholeFile files[] = {{METADATA, &rfs_encoding_image_metadata, true}, {0}};
    return new_for_images(tree, view, NULL, files);
}

RfsFolder *rfs_key_images_folder_new(RfsTree *tree, RfsView *view, const char *name, GError **error)
{
    static const RfsWholeFile files[] = {{METADATA, &rfs_encoding_key_image_metadata, true}, {0}};
    RfsKey *key = rfs_view_find_key(view, name, error);

    if (!key)
        return NULL;
    if (key == view->collection->schema->image)
        return rfs_images_folder_new(tree, view);
    if (!rfs_key_can_be_image(key))
        return rfs_fail_null(error, RFS_ERROR_PATH,
                             "%s must hold one bytes value a record, or have a --type such as "
                             "uint8:H,W,3; features/%s/ has its values",
                             key->name, key->name);
    if (!rfs_key_picture(key))
        return rfs_values_folder_new(tree, view, (RfsShowing){key, NULL, NULL, files});

    RfsPresenter picture = *rfs_key_picture(key);
    if (!rfs_choose_shades(view->collection, key, &picture, error))
        return NULL;
    return rfs_values_folder_new(
        tree, view, (RfsShowing){key, rfs_key_keep_picture(key, &picture), NULL, files});
}

RfsFolder *rfs_captioned_folder_new(RfsTree *tree, RfsView *view)
{
    const RfsSchema *schema = view->collection->schema;

    return rfs_values_folder_new(
        tree, view, (RfsShowing){schema->image, schema->picture, .caption = schema->caption});
}

RfsFolder *rfs_audio_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsWholeFile files[] = {{METADATA, &rfs_encoding_audio_metadata, true}, {0}};
    const RfsSchema *schema = view->collection->schema;

    return rfs_values_folder_new(tree, view,
                                 (RfsShowing){schema->audio, schema->sound, NULL, files});
}

bool rfs_view_shows_boxes(const RfsView *view)
{
    const RfsBoxes *boxes = view->collection->boxes;
    bool shows = boxes && rfs_view_shows(view, view->collection->schema->image) &&
                 rfs_view_shows(view, boxes->label);

    for (int i = 0; shows && i < RFS_EDGE_COUNT; i++)
        shows = rfs_view_shows(view, boxes->edges[i]);
    return shows;
}

/* Raw pixels have no marks to take out. */
static RfsFolder *new_boxed_images(RfsTree *tree, RfsView *view, const RfsEncoding *of_file,
                                   const RfsEncoding *of_pixels)
{
    const RfsSchema *schema = view->collection->schema;

    return rfs_values_folder_new(tree, view,
                                 (RfsShowing){schema->image, schema->picture,
                                              .encoding = schema->picture ? of_pixels : of_file});
}

static RfsFolder *new_coco_images(RfsTree *tree, RfsView *view)
{
    return new_boxed_images(tree, view, &rfs_encoding_coco_image, NULL);
}

static RfsFolder *new_yolo_images(RfsTree *tree, RfsView *view)
{
    return new_boxed_images(tree, view, &rfs_encoding_yolo_image, &rfs_encoding_yolo_pixels);
}

static RfsFolder *new_yolo_labels(RfsTree *tree, RfsView *view)
{
    return new_for_images(tree, view, &rfs_encoding_yolo_labels, NULL);
}

typedef struct {
    const char *name;
    RfsFolder *(*new_folder)(RfsTree *tree, RfsView *view);
    const RfsEncoding *encoding; /* for a file */
    RfsSplitUse use;             /* for a list of YOLO's */
} Entry;

typedef struct {
    RfsFolder folder;
    const Entry *entries;
    size_t count;
} Fixed;

static bool exists(const RfsFolder *folder, const Entry *entry)
{
    return !entry->use || rfs_has_yolo_list(folder->view->collection, entry->use);
}

static bool list_fixed(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    const Fixed *fixed = (Fixed *)folder;

    for (uint64_t i = listing->from; i < fixed->count; i++)
        if (exists(folder, &fixed->entries[i]) &&
            !listing->emit(listing->data, i, fixed->entries[i].name, fixed->entries[i].new_folder))
            break;
    return true;
}

static bool find_fixed(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    const Fixed *fixed = (Fixed *)folder;
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < fixed->count; i++) {
        const Entry *entry = &fixed->entries[i];
        if (!exists(folder, entry))
            continue;
        g_string_append_printf(names, "%s%s", i ? ", " : "", entry->name);
        if (strcmp(name, entry->name) != 0)
            continue;
        found->number = i;
        found->is_slow = rfs_encoding_has_records(entry->encoding);
        found->folder = entry->new_folder ? entry->new_folder(folder->tree, folder->view) : NULL;
        return true;
    }
    return rfs_fail(error, RFS_ERROR_PATH, "expected one of %s", names->str);
}

static bool open_fixed(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    file->encoding = ((Fixed *)folder)->entries[number].encoding;
    file->value = ((Fixed *)folder)->entries[number].use;
    return !file->encoding->render || rfs_view_count(folder->view, &file->end, error);
}

static RfsFolder *new_fixed(RfsTree *tree, RfsView *view, const Entry *entries, size_t count)
{
    static const RfsLayout layout = {list_fixed, find_fixed, open_fixed};
    Fixed *fixed = rfs_folder_new(tree, view, &layout, sizeof *fixed);

    fixed->entries = entries;
    fixed->count = count;
    return &fixed->folder;
}

RfsFolder *rfs_coco_folder_new(RfsTree *tree, RfsView *view)
{
    static const Entry entries[] = {{"images", new_coco_images},
                                    {"annotations.json", NULL, &rfs_encoding_coco}};
    return new_fixed(tree, view, entries, G_N_ELEMENTS(entries));
}

RfsFolder *rfs_yolo_folder_new(RfsTree *tree, RfsView *view)
{
    static const Entry entries[] = {
        {"images", new_yolo_images},
        {"labels", new_yolo_labels},
        {"data.yaml", NULL, &rfs_encoding_yolo_data},
        {"train.txt", NULL, &rfs_encoding_yolo_list, RFS_USE_TRAINING},
        {"val.txt", NULL, &rfs_encoding_yolo_list, RFS_USE_VALIDATION},
        {"test.txt", NULL, &rfs_encoding_yolo_list, RFS_USE_TESTING},
    };
    return new_fixed(tree, view, entries, G_N_ELEMENTS(entries));
}
