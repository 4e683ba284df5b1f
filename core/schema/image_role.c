#include "schema/image_role.h"

#include <stdatomic.h>

#define MAX_NAMED 8
#define MASK_WORDS "mask|label|seg|annot|gt|ground|trimap|semantic|instance|panoptic"

static bool could_hold_files(const RfsKey *key)
{
    return rfs_key_holds_one_bytes_value(key) && !key->is_raw;
}

static bool has_images(const RfsKey *key)
{
    return could_hold_files(key) && key->stats.images;
}

static bool holds_only_images(const RfsKey *key)
{
    return has_images(key) && key->stats.images == key->stats.filled;
}

static bool has_planes(const RfsForm *form)
{
    return form->rank == 3 && form->dims[2] != 1 && form->dims[2] != 3 && form->dims[2] != 4 &&
           (form->dims[0] == 1 || form->dims[0] == 3);
}

/* The channels' place is settled for the key, so that one record of 3 by 4 by 4 is like the rest.
 */
static bool has_picture_shape(const RfsKey *key)
{
    const RfsTyping *typing = key->typing;

    if (!typing || typing->type.has_axis || typing->type.has_steps)
        return false;

    int32_t last = typing->form.dims[2];
    return typing->form.rank == 2 ||
           (typing->form.rank == 3 && (last == 1 || last == 3 || last == 4 ||
                                       last == RFS_ANY_SIZE || has_planes(&typing->form)));
}

static bool holds_pixels(const RfsKey *key)
{
    return has_picture_shape(key) && key->typing->form.dtype == RFS_DTYPE_UINT8;
}

static bool holds_images_or_pixels(const RfsKey *key)
{
    return holds_only_images(key) || holds_pixels(key);
}

static bool can_be_picture(const RfsKey *key)
{
    return holds_pixels(key) ||
           (has_picture_shape(key) && rfs_dtypes[key->typing->form.dtype].letter == 'f');
}

bool rfs_key_can_be_image(const RfsKey *key)
{
    bool is_unseen = key->stats.is_string && !key->stats.was_counted;

    return has_images(key) || can_be_picture(key) || (is_unseen && could_hold_files(key));
}

const RfsPresenter *rfs_key_picture(const RfsKey *key)
{
    if (!can_be_picture(key))
        return NULL;
    return has_planes(&key->typing->form) ? &rfs_presenter_planar_png : &rfs_presenter_png;
}

const RfsPresenter *rfs_key_keep_picture(RfsKey *key, const RfsPresenter *picture)
{
    RfsPresenter *copy = rfs_presenter_copy(picture), *none = NULL;

    if (!atomic_compare_exchange_strong(&key->picture, &none, copy))
        g_free(copy);
    return key->picture;
}

bool rfs_may_have_image(const RfsSchema *schema)
{
    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (has_images(key) || can_be_picture(key))
            return true;
    return false;
}

bool rfs_key_holds_pictures(const RfsKey *key)
{
    return has_images(key) || holds_pixels(key);
}

/* Whether a word of the name starts with one of the `stems`. */
static bool says_any(const char *name, const char *stems)
{
    g_autofree char *pattern = g_strdup_printf("(?:^|[^a-zA-Z]|[a-z](?=[A-Z]))(?i:%s)", stems);
    return g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}

bool rfs_key_is_named_as_mask(const RfsKey *key)
{
    return says_any(key->name, MASK_WORDS);
}

/* A mask or a depth map is an image too, but not the one that people mean. */
static int likelihood_as_image(const RfsKey *key)
{
    return says_any(key->name, "image|img|rgb|photo|pic|frame|jpe?g|input") -
           2 * says_any(key->name,
                        MASK_WORDS "|depth|target|normals?(?![a-z])|disparity|flow|alpha|matte|"
                                   "heatmap|thumb");
}

static RfsKey *likeliest_image(const RfsSchema *schema, bool (*qualifies)(const RfsKey *))
{
    RfsKey *best = NULL;

    for (RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (qualifies(key) && (!best || likelihood_as_image(key) > likelihood_as_image(best)))
            best = key;
    return best;
}

static void name_other_images(const RfsSchema *schema, RfsNotes *notes)
{
    g_autoptr(GString) others = g_string_new(NULL);
    unsigned count = 0;

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++)
        if (key != schema->image && holds_images_or_pixels(key) && count++ < MAX_NAMED)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", key->name);
    if (count)
        rfs_remark(notes, "%s is the image; --image can choose %s%s", schema->image->name,
                   others->str, count > MAX_NAMED ? " and more" : "");
}

/* Whether its name says so and its values could be pixels, unlike those of image/format or of
 * image/object/bbox/xmin. */
static bool is_named_as_image(const RfsKey *key)
{
    return likelihood_as_image(key) > 0 && !says_any(key->name, "object|b?box") &&
           (key->stats.max_bytes_count ? key->stats.images || key->stats.values.has_binary
                                       : key->stats.max_count > RFS_MAX_RANK);
}

static bool is_not_mask(const RfsKey *key)
{
    return key && likelihood_as_image(key) >= 0;
}

static bool is_named_and_has_images(const RfsKey *key)
{
    return has_images(key) && is_named_as_image(key);
}

/* An encoded image goes before raw pixels, but a mask of either sort comes last. */
static RfsKey *choose_image(const RfsSchema *schema)
{
    RfsKey *usual = rfs_schema_find_first(schema, rfs_usual_image_keys, has_images);

    if (usual)
        return usual;

    RfsKey *encoded = likeliest_image(schema, holds_only_images);
    RfsKey *raw = likeliest_image(schema, holds_pixels);
    if (is_not_mask(encoded) || is_not_mask(raw))
        return is_not_mask(encoded) ? encoded : raw;

    RfsKey *mask = encoded ? encoded : raw;
    if (!mask || !likeliest_image(schema, is_named_as_image))
        return mask;
    return likeliest_image(schema, is_named_and_has_images);
}

static bool holds_frames(const RfsKey *key)
{
    return key->stats.max_count > 1 && key->stats.images && !key->is_raw;
}

static char *explain_mask(const RfsKey *mask, const RfsKey *named)
{
    return g_strdup_printf("%s is named as the image, but %s; %s is named as a mask, so only "
                           "--image makes it the image",
                           named->name,
                           holds_frames(named)     ? "holds several a record"
                           : can_be_picture(named) ? "needs --image to be shown, as floats do"
                                                   : "needs a --type such as uint8:H,W,3",
                           mask->name);
}

/* It advises --image only where that can be taken. */
static char *explain_absence(const RfsSchema *schema, RfsNotes *notes)
{
    const RfsKey *mask = likeliest_image(schema, holds_images_or_pixels);
    const RfsKey *floats = likeliest_image(schema, can_be_picture);
    const RfsKey *frames = likeliest_image(schema, holds_frames);

    if (mask) {
        char *reason = explain_mask(mask, likeliest_image(schema, is_named_as_image));
        rfs_remark(notes, "there is no images/: %s", reason);
        return reason;
    }
    if (floats)
        return g_strdup_printf("no feature holds one image a record; --image %s shows its floats "
                               "as one",
                               floats->name);
    if (frames)
        return g_strdup_printf("%s holds several images a record, as a clip does, and not one; "
                               "they are in features/%s/%s",
                               frames->name, frames->name,
                               frames->has_steps ? " and in steps/images/" : "");
    return g_strconcat("no feature holds one image a record; ",
                       likeliest_image(schema, rfs_key_can_be_image) ? "--image names one, and "
                                                                     : "",
                       "--type can make a picture of raw pixels", NULL);
}

/* Tools choose files by their extension, and say nothing of those that they pass over. */
static void check_image_types(const RfsKey *image, RfsNotes *notes)
{
    unsigned types = image->is_raw ? 0 : image->stats.values.image_types;
    g_autoptr(GString) extensions = g_string_new(NULL);

    for (RfsMedia media = 0; media < RFS_MEDIA_COUNT; media++)
        if (types & 1U << media)
            g_string_append_printf(extensions, "%s%s", extensions->len ? ";" : "",
                                   rfs_media_extension(media));
    if (types & (types - 1))
        rfs_remark(notes, "the images are of several types, so WebDataset needs \"%s\"",
                   extensions->str);
    if (types & 1U << RFS_MEDIA_GIF)
        rfs_warn(notes,
                 "%s has GIFs, which torchvision's ImageFolder leaves out unless it is given "
                 "is_valid_file",
                 image->name);
}

void rfs_settle_image(RfsSchema *schema, RfsNotes *notes)
{
    if (!schema->image && (schema->image = choose_image(schema)))
        name_other_images(schema, notes);
    if (!schema->image)
        schema->why_no_image = explain_absence(schema, notes);
    else if (rfs_key_picture(schema->image))
        schema->picture = rfs_presenter_copy(rfs_key_picture(schema->image));
    else
        check_image_types(schema->image, notes);
}
