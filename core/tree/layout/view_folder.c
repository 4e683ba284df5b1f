/* The folder of a view. */
#include "tree/layout/layouts.h"

#include "base/text.h"
#include "derived/events.h"
#include "tree/encoding/encodings.h"
#include "tree/page/page.h"
#include "tree/suggestions.h"
#include "tree/tfds/tfds_folder.h"
#include "tree/tree.h"
#include "view/grouping.h"
#include "view/lookup.h"
#include "view/operators.h"
#include "view/selection.h"

#define DEFAULT_BATCH 1024

/* Entry numbers: the rows below, then the root's splits, and far above those the editions of
 * stats.json and of the log, and the web pages. */
#define FIRST_STATS ((uint64_t)1 << 32)
#define FIRST_LOG ((uint64_t)1 << 34)
#define FIRST_PAGE ((uint64_t)1 << 38)

/* What has to hold for a row to exist. */
enum {
    AT_ROOT = 1 << 0,
    BELOW_ROOT = 1 << 1,
    MESSAGES = 1 << 2,
    FEATURES = 1 << 3,
    NO_FEATURES = 1 << 4,
    IMAGES = 1 << 5,
    CLASSES = 1 << 6,
    ARRAYS = 1 << 7,
    GROUPED = 1 << 8,
    NAMED_VIEWS = 1 << 9,
    TENSORS = 1 << 10,
    AUDIO = 1 << 11,
    BOXES = 1 << 12,
    COLUMNS = 1 << 13,
    CAPTION = 1 << 14,

    OF_FEATURES = FEATURES | IMAGES | CLASSES | ARRAYS | TENSORS | AUDIO | BOXES | CAPTION,
};

/* What to tell someone who asks for a row when one of these does not hold. */
static const struct {
    unsigned need;
    const char *reason;
} absences[] = {
    {CLASSES, "no feature is known as the label; --label names one"},
    {CAPTION, "no feature is known as the caption; --caption names one"},
    {ARRAYS, "no numeric feature has one length in all records"},
    {TENSORS, "no feature is numeric or has a type; --type gives one"},
    {AUDIO, "no feature is known as sound; --audio names one, and --sample-rate gives its rate"},
    {GROUPED, "only a group-K view has groups"},
};

static const char *extension_in(const char *name)
{
    return strchr(name, '.');
}

/* After keep or drop, a record is no longer the bytes in its shard. */
static const RfsEncoding *encoding_in(const RfsView *view, const RfsEncoding *encoding)
{
    static const RfsEncoding *const narrowed[][2] = {
        {&rfs_encoding_payload, &rfs_encoding_narrowed_payload},
        {&rfs_encoding_frames, &rfs_encoding_narrowed_frames},
        {&rfs_encoding_idx, &rfs_encoding_narrowed_idx},
    };

    for (size_t i = 0; view->kept && i < G_N_ELEMENTS(narrowed); i++)
        if (encoding == narrowed[i][0])
            return narrowed[i][1];
    return encoding;
}

static RfsFolder *new_records(RfsTree *tree, RfsView *view)
{
    return rfs_batches_folder_new(tree, view,
                                  (RfsBatching){encoding_in(view, &rfs_encoding_payload), "", 1});
}

static RfsFolder *new_batches(RfsTree *tree, RfsView *view)
{
    const char *extension = extension_in(view->collection->container->joined_name);

    return rfs_batches_folder_new(
        tree, view,
        (RfsBatching){encoding_in(view, &rfs_encoding_frames), extension, DEFAULT_BATCH});
}

static RfsFolder *new_json(RfsTree *tree, RfsView *view)
{
    return rfs_batches_folder_new(tree, view, (RfsBatching){&rfs_encoding_json, ".json", 1});
}

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): it reads best in this order */
    const char *name; /* NULL for the one that the container names */
    unsigned needs;
    const RfsEncoding *encoding; /* for a file */
    const char *suffix;          /* for all.X, the end of the name of its batch-N folders */
    RfsFolder *(*new_folder)(RfsTree *tree, RfsView *view);
    bool is_unlisted; /* though it is no file of the whole view */
} Row;

static const Row rows[] = {
    {"README", AT_ROOT, &rfs_encoding_readme},
    {"count", 0, &rfs_encoding_count},
    {"info.json", AT_ROOT, &rfs_encoding_root_info},
    {"info.json", BELOW_ROOT, &rfs_encoding_view_info},
    {"index.html", 0, &rfs_encoding_page},
    {"records", 0, .new_folder = new_records},
    {"batches", 0, .new_folder = new_batches},
    {"json", FEATURES, .new_folder = new_json},
    {"features", FEATURES, .new_folder = rfs_features_folder_new},
    {"images", IMAGES, .new_folder = rfs_images_folder_new},
    {"classes", IMAGES | CLASSES, .new_folder = rfs_classes_folder_new},
    {"arrays", ARRAYS, .new_folder = rfs_arrays_folder_new},
    {"tensors", TENSORS, .new_folder = rfs_tensors_folder_new},
    {"audio", AUDIO, .new_folder = rfs_audio_folder_new},
    {"coco", BOXES, .new_folder = rfs_coco_folder_new},
    {"yolo", BOXES, .new_folder = rfs_yolo_folder_new},
    {"groups", GROUPED, .new_folder = rfs_groups_folder_new},
    {"views", AT_ROOT | NAMED_VIEWS, .new_folder = rfs_named_views_folder_new},

    {NULL, 0, &rfs_encoding_frames, ""},
    {"all.idx", MESSAGES, &rfs_encoding_idx, "-idx"},
    {"all.jsonl", FEATURES, &rfs_encoding_json, "-jsonl"},
    {"all.tar", FEATURES, &rfs_encoding_tar, "-tar"},
    {"all.tar", MESSAGES | NO_FEATURES, &rfs_encoding_raw_tar, "-tar"},
    {"all.csv", FEATURES | COLUMNS, &rfs_encoding_csv, "-csv"},
    {"all.parquet", FEATURES | COLUMNS, &rfs_encoding_parquet, "-parquet"},
    {"summary.json", FEATURES, &rfs_encoding_summary},
    {"origin.tsv", 0, &rfs_encoding_origin},
    {"captioned", IMAGES | CAPTION, .new_folder = rfs_captioned_folder_new, .is_unlisted = true},
};

#define ROW_COUNT G_N_ELEMENTS(rows)

static const char *name_of(const Row *row, const RfsFolder *folder)
{
    return row->name ? row->name : folder->view->collection->container->joined_name;
}

/* A file of the whole view is not, or `du` and `rsync` would read every record several times more.
 */
static bool is_listed(const Row *row)
{
    return !row->is_unlisted &&
           (row->encoding == &rfs_encoding_page || !rfs_encoding_has_records(row->encoding));
}

/* Those that take a look at each key are worked out only if they are among the `needs`. */
static unsigned feature_facts(const RfsView *view, unsigned needs)
{
    const RfsSchema *schema = view->collection->schema;

    return FEATURES | (schema->key_count ? COLUMNS : 0) |
           (rfs_view_shows(view, schema->image) ? IMAGES : 0) |
           (view->collection->classes && rfs_view_shows(view, schema->label) ? CLASSES : 0) |
           (rfs_view_shows(view, schema->audio) ? AUDIO : 0) |
           (rfs_view_shows_boxes(view) ? BOXES : 0) |
           (rfs_view_shows(view, schema->caption) ? CAPTION : 0) |
           (needs & ARRAYS && rfs_has_arrays(view) ? ARRAYS : 0) |
           (needs & TENSORS && rfs_has_tensors(view) ? TENSORS : 0);
}

static unsigned unmet_needs(const Row *row, const RfsFolder *folder)
{
    const RfsCollection *collection = folder->view->collection;
    unsigned facts = (folder == folder->tree->root ? AT_ROOT : BELOW_ROOT) |
                     (collection->container->holds_messages ? MESSAGES : 0) |
                     (collection->schema ? feature_facts(folder->view, row->needs) : NO_FEATURES) |
                     (rfs_view_has_groups(folder->view) ? GROUPED : 0) |
                     (folder->tree->view_names->len ? NAMED_VIEWS : 0);

    return row->needs & ~facts;
}

static bool exists(const Row *row, const RfsFolder *folder)
{
    return !unmet_needs(row, folder);
}

static unsigned listed_split_count(const RfsFolder *folder)
{
    unsigned count = folder->view->collection->splits->len;
    return folder == folder->tree->root && count > 1 ? count : 0;
}

static char *split_entry(const RfsFolder *folder, uint64_t index)
{
    return g_strconcat("split-",
                       g_array_index(folder->view->collection->splits, RfsSplit, index).name, NULL);
}

static bool check_damage(const RfsFolder *folder, const Row *row, GError **error)
{
    return !(row->needs & CLASSES) || rfs_view_check_choosable(folder->view, error);
}

static bool list_view(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    uint64_t number = listing->from;

    for (; number < ROW_COUNT; number++) {
        const Row *row = &rows[number];
        if ((listing->with_unlisted || is_listed(row)) && exists(row, folder) &&
            check_damage(folder, row, NULL) &&
            !listing->emit(listing->data, number, name_of(row, folder), row->new_folder))
            return true;
    }
    for (; number - ROW_COUNT < listed_split_count(folder); number++) {
        g_autofree char *name = split_entry(folder, number - ROW_COUNT);
        if (!listing->emit(listing->data, number, name, true))
            break;
    }
    return true;
}

static bool find_row(RfsFolder *folder, const Row *row, RfsFound *found, GError **error)
{
    if (!check_damage(folder, row, error))
        return false;
    found->number = (uint64_t)(row - rows);
    found->is_slow = rfs_encoding_has_records(row->encoding);
    found->folder = row->new_folder ? row->new_folder(folder->tree, folder->view) : NULL;
    return true;
}

static bool find_batches(RfsFolder *folder, const char *text, RfsFound *found, GError **error)
{
    RfsBatching batching = {0};
    bool has_size = rfs_eat(&text, "-") && rfs_eat_number(&text, &batching.size) && batching.size;
    g_autoptr(GString) suffixes = g_string_new(NULL);

    batching.drops_short = rfs_eat(&text, "-drop");
    for (const Row *row = rows; row < rows + ROW_COUNT; row++) {
        if (!row->suffix || !exists(row, folder))
            continue;
        if (has_size && strcmp(text, row->suffix) == 0) {
            batching.encoding = encoding_in(folder->view, row->encoding);
            batching.extension = extension_in(name_of(row, folder));
            found->folder = rfs_batches_folder_new(folder->tree, folder->view, batching);
            return true;
        }
        if (*row->suffix)
            g_string_append_printf(suffixes, "%s%s", suffixes->len ? "|" : "[", row->suffix);
    }
    return rfs_fail(error, RFS_ERROR_PATH, "expected batch-N[-drop]%s%s with N at least 1",
                    suffixes->str, suffixes->len ? "]" : "");
}

static bool find_operator(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    g_autoptr(RfsView) view = rfs_view_apply(folder->view, name, error);

    if (!view)
        return false;
    for (unsigned i = 0; i < listed_split_count(folder); i++) {
        g_autofree char *listed = split_entry(folder, i);
        if (strcmp(name, listed) == 0)
            found->number = ROW_COUNT + i;
    }
    found->folder = (rfs_view_is_lookup(view) ? rfs_lookup_folder_new
                                              : rfs_view_folder_new)(folder->tree, view);
    return true;
}

/* Says why a row does not exist and returns false, unless there is nothing to say. */
static bool check_row(const RfsFolder *folder, const Row *row, GError **error)
{
    const RfsCollection *collection = folder->view->collection;
    const RfsSchema *schema = collection->schema;
    unsigned unmet = unmet_needs(row, folder);

    if (folder->view->kept && !(unmet & AT_ROOT) &&
        exists(row, &(RfsFolder){.tree = folder->tree, .view = rfs_view_root(folder->view)}))
        return rfs_fail(error, RFS_ERROR_PATH, "keep or drop has left out what it would show");
    if (unmet & OF_FEATURES && !collection->container->holds_messages)
        return rfs_fail(error, RFS_ERROR_PATH,
                        "a line has no features, even if it is JSON; all.txt has the lines");
    if (unmet & OF_FEATURES && !schema)
        return rfs_fail(error, RFS_ERROR_PATH, "%s", rfs_advice_on_decoding(collection));
    if (unmet & BOXES && collection->why_no_boxes)
        return rfs_fail(error, RFS_ERROR_PATH, "%s", collection->why_no_boxes);
    if (unmet & IMAGES && row->needs & CLASSES && schema->label && !schema->image)
        return rfs_fail(error, RFS_ERROR_PATH, "%s; by-%s/ has the records of each class",
                        schema->why_no_image, schema->label->name);
    if (unmet & IMAGES && !schema->image)
        return rfs_fail(error, RFS_ERROR_PATH, "%s", schema->why_no_image);
    for (size_t i = 0; i < G_N_ELEMENTS(absences); i++)
        if (unmet & absences[i].need)
            return rfs_fail(error, RFS_ERROR_PATH, "%s", absences[i].reason);
    return true;
}

static bool fail_unknown(RfsFolder *folder, const char *name, GError **error)
{
    for (const Row *row = rows; row < rows + ROW_COUNT; row++)
        if (strcmp(name, name_of(row, folder)) == 0 && !check_row(folder, row, error))
            return false;
    return rfs_fail_unknown_name(folder, name, error);
}

static bool find_in_view(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    for (const Row *row = rows; row < rows + ROW_COUNT; row++)
        if (strcmp(name, name_of(row, folder)) == 0 && exists(row, folder))
            return find_row(folder, row, found, error);
    if (folder == folder->tree->root && strcmp(name, "stats.json") == 0) {
        found->number = FIRST_STATS + folder->tree->stats_lookups++;
        found->is_live = true;
        return true;
    }
    RfsLog *log = folder->view->collection->context->options.log;
    if (folder == folder->tree->root && log && strcmp(name, "log") == 0) {
        *found = (RfsFound){.number = FIRST_LOG + rfs_log_edition(log), .is_live = true};
        return true;
    }
    if (rfs_eat(&name, "page-")) {
        bool is_page = rfs_find_page(folder->view, name, &found->number, error);
        *found = (RfsFound){.number = FIRST_PAGE + found->number, .is_slow = true};
        return is_page;
    }
    if (rfs_eat(&name, "images-"))
        return (found->folder = rfs_key_images_folder_new(folder->tree, folder->view, name, error));
    if (rfs_eat(&name, "tfds"))
        return (found->folder =
                    rfs_tfds_folder_new(folder->tree, folder->view, name,
                                        encoding_in(folder->view, &rfs_encoding_frames), error));
    if (rfs_eat(&name, "batch"))
        return find_batches(folder, name, found, error);
    return rfs_is_operator(name) ? find_operator(folder, name, found, error)
                                 : fail_unknown(folder, name, error);
}

static bool open_in_view(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    if (number >= FIRST_PAGE) {
        file->encoding = &rfs_encoding_page;
        file->value = number - FIRST_PAGE;
        return rfs_view_count(folder->view, &file->end, error);
    }
    if (number >= FIRST_LOG) {
        file->encoding = &rfs_encoding_log;
        file->value = number - FIRST_LOG;
        return true;
    }
    file->encoding =
        number < ROW_COUNT ? encoding_in(folder->view, rows[number].encoding) : &rfs_encoding_stats;
    return !rfs_encoding_has_records(file->encoding) ||
           rfs_view_count(folder->view, &file->end, error);
}

RfsFolder *rfs_view_folder_new(RfsTree *tree, RfsView *view)
{
    static const RfsLayout layout = {list_view, find_in_view, open_in_view};
    return rfs_folder_new(tree, view, &layout, sizeof(RfsFolder));
}

bool rfs_folder_is_view(const RfsFolder *folder)
{
    return folder->layout->list == list_view;
}
