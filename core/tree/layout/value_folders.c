/* Folders with a file for each value of one feature. A record without values leaves a gap, so an
 * entry's number is its position times the most values that a record has, plus the value's. An
 * image's caption counts as its second value. */
#include "tree/layout/layouts.h"

#include "schema/forms.h"
#include "tree/encoding/encodings.h"
#include "tree/file_names.h"
#include "view/partition.h"
#include "view/walk.h"

#define FIRST_WHOLE_FILE (RFS_NO_ENTRY - 8)
#define NO_CLASS UINT32_MAX
#define CAPTION_VALUE 1
#define LIKELY_VALUES 100

typedef struct {
    RfsFolder folder;
    RfsShowing showing;
    uint32_t class_id;
} Values;

static const Values *values_of(const RfsFolder *folder)
{
    return (const Values *)folder;
}

static const RfsShowing *showing_of(const RfsFolder *folder)
{
    return &values_of(folder)->showing;
}

/* NULL past the last. */
static const RfsWholeFile *whole_file_at(const RfsFolder *folder, uint64_t number)
{
    const RfsWholeFile *file = showing_of(folder)->whole_files;

    for (; file && file->name; file++)
        if (number-- == FIRST_WHOLE_FILE)
            return file;
    return NULL;
}

/* Looks at the files of one record after another. */
typedef struct {
    const RfsFolder *folder;
    RfsRange positions; /* of the folder's view that it shows */
    RfsView *naming;    /* the view whose positions name the files */
    bool is_uniform;    /* each record has one file, of type `media`, so none needs a look */
    RfsMedia media;
    RfsWalk walk;
    RfsColumnCursor cursor, caption_cursor;
    RfsRecord record;
    RfsFeatureCell cell;
    uint64_t named_position;
    GString *name;
} Visit;

static void clear_visit(Visit *visit)
{
    rfs_walk_clear(&visit->walk);
    rfs_column_cursor_clear(&visit->cursor);
    rfs_column_cursor_clear(&visit->caption_cursor);
    if (visit->name)
        g_string_free(visit->name, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, clear_visit)

/* A key that is declared with no bound gets all the room that the numbers of entries leave. */
static uint64_t values_per_record(const RfsFolder *folder)
{
    uint64_t most =
        showing_of(folder)->presenter ? 1 : showing_of(folder)->key->stats.max_bytes_count;

    if (most == RFS_ANY_COUNT)
        most = MIN(most, MAX(FIRST_WHOLE_FILE / MAX(folder->view->count, 1), 2));
    return MAX(most, 1);
}

static uint64_t files_per_record(const RfsFolder *folder)
{
    return showing_of(folder)->caption ? CAPTION_VALUE + 1 : values_per_record(folder);
}

static bool is_caption(const RfsFolder *folder, uint64_t value)
{
    return showing_of(folder)->caption && value == CAPTION_VALUE;
}

static bool is_class(const RfsFolder *folder)
{
    return values_of(folder)->class_id != NO_CLASS;
}

static bool positions_of(const RfsFolder *folder, RfsRange *positions, GError **error)
{
    *positions = (RfsRange){0};
    if (is_class(folder))
        return rfs_partition_bucket(folder->view, values_of(folder)->class_id, positions, error);
    if (!rfs_view_count(folder->view, &positions->end, error))
        return false;
    return positions->end <= FIRST_WHOLE_FILE / files_per_record(folder) ||
           rfs_fail(error, RFS_ERROR_LIMIT, "%s is past the limit of 2^40 values in a folder",
                    showing_of(folder)->key->name);
}

static bool begin_visit(Visit *visit, const RfsFolder *folder, GError **error)
{
    const RfsCollection *collection = folder->view->collection;
    const RfsKey *key = showing_of(folder)->key;
    bool has_no_gaps = is_class(folder) || (rfs_key_is_in_all(&key->stats, collection->count) &&
                                            !collection->damaged_count);

    visit->folder = folder;
    visit->is_uniform =
        showing_of(folder)->presenter
            ? is_class(folder) || key->typing->is_everywhere
            : has_no_gaps && rfs_key_has_one_media(collection->schema, key, &visit->media);
    visit->naming = is_class(folder) ? folder->view->parent : folder->view;
    visit->name = g_string_new(NULL);
    if (!positions_of(folder, &visit->positions, error))
        return false;
    visit->walk = rfs_walk(folder->view, visit->positions.end);
    return true;
}

/* Gives how many values the record at `position` has. A damaged one has one, which cannot be read.
 */
static bool visit_values(Visit *visit, uint64_t position, uint64_t *file_count, GError **error)
{
    const RfsFolder *folder = visit->folder;
    const RfsSchema *schema = folder->view->collection->schema;
    RfsKey *key = showing_of(folder)->key;
    RfsFormCell form;

    visit->named_position = position;
    *file_count = 1;
    if (!rfs_view_map(folder->view, visit->naming, &visit->named_position, 1, error))
        return false;
    if (visit->is_uniform)
        return true;
    if (!rfs_walk_record(&visit->walk, position, &visit->record, error))
        return false;
    if (showing_of(folder)->presenter) {
        if (!rfs_record_form(schema, key, &visit->record, &visit->cursor, &form, error))
            return false;
        *file_count = form.fit != RFS_FIT_ABSENT;
        return true;
    }
    if (!rfs_column_feature(rfs_schema_column(schema, key), &visit->record, &visit->cursor,
                            &visit->cell, error))
        return false;
    if (key->stats.max_bytes_count == RFS_ANY_COUNT &&
        visit->cell.count > values_per_record(folder))
        return rfs_fail(error, RFS_ERROR_LIMIT, "%s is past the limit of 2^40 values in a folder",
                        key->name);
    *file_count = visit->cell.kind == RFS_KIND_BYTES
                      ? MIN(visit->cell.count, values_per_record(folder))
                      : visit->cell.count || visit->record.damage;
    return true;
}

static RfsMedia media_of(const Visit *visit, uint64_t value)
{
    const RfsShowing *showing = showing_of(visit->folder);
    const RfsKey *key = showing->key;

    if (showing->text || is_caption(visit->folder, value))
        return RFS_MEDIA_TXT;
    if (showing->presenter)
        return showing->presenter->media;
    if (visit->is_uniform)
        return visit->media;
    if (visit->cell.kind == RFS_KIND_BYTES)
        return rfs_key_media(key, rfs_cell_extent(&visit->cell, (uint32_t)value).media);
    return visit->record.damage && rfs_key_has_kind(key, RFS_KIND_BYTES)
               ? rfs_key_media(key, key->stats.image_media)
               : RFS_MEDIA_TXT;
}

/* Gives how many files the record at `position` has. */
static bool visit_record(Visit *visit, uint64_t position, uint64_t *file_count, GError **error)
{
    const RfsCollection *collection = visit->folder->view->collection;
    RfsKey *caption = showing_of(visit->folder)->caption;
    RfsFeatureCell cell = {.count = 1};

    if (!visit_values(visit, position, file_count, error))
        return false;
    if (!caption || !*file_count)
        return true;
    if (media_of(visit, 0) == RFS_MEDIA_TXT) { /* it would pass for the caption */
        *file_count = 0;
        return true;
    }
    if (!rfs_key_is_in_all(&caption->stats, collection->count) &&
        (!rfs_walk_record(&visit->walk, position, &visit->record, error) ||
         !rfs_column_feature(rfs_schema_column(collection->schema, caption), &visit->record,
                             &visit->caption_cursor, &cell, error)))
        return false;
    *file_count += cell.count || visit->record.damage;
    return true;
}

static const char *name_of(Visit *visit, uint64_t value)
{
    uint64_t most = values_per_record(visit->folder);
    GString *name = g_string_truncate(visit->name, 0);

    rfs_put_decimal(name, visit->named_position, rfs_name_width(visit->naming->count));
    if (most > 1)
        rfs_put_decimal(g_string_append_c(name, '-'), value,
                        rfs_value_width(showing_of(visit->folder)->key, visit->cell.count));
    rfs_put_extension(name, media_of(visit, value));
    return name->str;
}

static bool list_whole_files(const RfsFolder *folder, const RfsListing *listing)
{
    const RfsWholeFile *whole;

    for (uint64_t i = MAX(listing->from, FIRST_WHOLE_FILE); (whole = whole_file_at(folder, i)); i++)
        if ((whole->is_listed || listing->with_unlisted) &&
            !listing->emit(listing->data, i, whole->name, false))
            break;
    return true;
}

static bool list_values(RfsFolder *folder, const RfsListing *listing, GError **error)
{
    g_auto(Visit) visit = {0};

    if (!begin_visit(&visit, folder, error))
        return false;

    uint64_t most = files_per_record(folder), value = listing->from % most, file_count;
    for (uint64_t row = listing->from / most; row < visit.positions.end - visit.positions.start;
         row++) {
        if (!visit_record(&visit, visit.positions.start + row, &file_count, error))
            return false;
        for (; value < file_count; value++)
            if (!listing->emit(listing->data, row * most + value, name_of(&visit, value), false))
                return true;
        value = 0;
    }
    return list_whole_files(folder, listing);
}

static bool open_whole_file(const RfsWholeFile *whole, RfsFile *file, GError **error)
{
    file->encoding = whole->encoding;
    return !whole->complete || whole->complete(file, error);
}

typedef struct {
    uint64_t position; /* in the view that names the files */
    uint64_t value;
    const char *extension; /* with its dot */
} FileName;

static bool parse_name(const RfsFolder *folder, const char *text, FileName *name, GError **error)
{
    bool has_value = values_per_record(folder) > 1;
    bool is_parsed = rfs_eat_digits(&text, &name->position);

    if (is_parsed && has_value)
        is_parsed = rfs_eat(&text, "-") && rfs_eat_digits(&text, &name->value);
    if (!is_parsed)
        return rfs_fail(error, RFS_ERROR_PATH, "expected POSITION%s.EXT",
                        has_value ? "-VALUE" : "");
    if (showing_of(folder)->caption && strcmp(text, ".txt") == 0)
        name->value = CAPTION_VALUE;
    name->extension = text;
    return true;
}

/* Fails unless the record at `position` has a file of that name. */
static bool check_name(Visit *visit, uint64_t position, FileName name, GError **error)
{
    const RfsShowing *showing = showing_of(visit->folder);
    uint64_t file_count;

    visit->walk.end = position + 1;
    if (!visit_record(visit, position, &file_count, error))
        return false;
    if (name.value >= file_count) {
        bool lacks_only_caption = file_count && is_caption(visit->folder, name.value);
        const RfsKey *lacking = lacks_only_caption ? showing->caption : showing->key;

        return rfs_fail(error, RFS_ERROR_PATH, "that record has no such value of %s",
                        lacking->name);
    }

    const char *expected = rfs_media_extension(media_of(visit, name.value));
    if (*name.extension != '.' || strcmp(name.extension + 1, expected) != 0)
        return rfs_fail(error, RFS_ERROR_PATH, "expected %s", name_of(visit, name.value));
    return true;
}

static bool find_numbered(RfsFolder *folder, const char *text, RfsFound *found, GError **error)
{
    g_auto(Visit) visit = {0};
    FileName name = {0, 0, ""};

    if (!parse_name(folder, text, &name, error) || !begin_visit(&visit, folder, error))
        return false;

    uint64_t position = name.position;
    if (is_class(folder) &&
        !rfs_partition_find(folder->view, visit.positions, name.position, &position, error))
        return false;
    if (position >= visit.positions.end)
        return rfs_fail(error, RFS_ERROR_PATH, "no record of this folder has that position");
    if (!check_name(&visit, position, name, error))
        return false;
    found->number = (position - visit.positions.start) * files_per_record(folder) + name.value;
    return true;
}

static bool find_value(RfsFolder *folder, const char *name, RfsFound *found, GError **error)
{
    const RfsWholeFile *whole;

    for (uint64_t i = FIRST_WHOLE_FILE; (whole = whole_file_at(folder, i)); i++) {
        RfsFile file = {folder->tree, .view = folder->view, .key = showing_of(folder)->key};
        if (strcmp(name, whole->name) != 0)
            continue;
        *found = (RfsFound){.number = i, .is_slow = true};
        return open_whole_file(whole, &file, error);
    }
    return find_numbered(folder, name, found, error);
}

void rfs_file_set_type(RfsFile *file, RfsKey *key, const RfsType *type)
{
    file->key = key;
    file->type = type;
    file->is_in_cells = type->packing == RFS_PACKING_NUMBERS && !type->has_axis &&
                        !rfs_type_has_key_dim(type) && key->stats.max_count <= RFS_CELL_VALUES;
}

static const RfsEncoding *encoding_of(const RfsShowing *showing)
{
    const RfsKey *key = showing->key;

    if (showing->encoding)
        return showing->encoding;
    if (showing->text || showing->presenter)
        return showing->text ? showing->text : &rfs_encoding_presented;
    return key->stats.max_count > RFS_CELL_VALUES && !rfs_key_has_kind(key, RFS_KIND_BYTES)
               ? &rfs_encoding_wide_numbers
               : &rfs_encoding_value;
}

static bool open_value(RfsFolder *folder, uint64_t number, RfsFile *file, GError **error)
{
    uint64_t value = number % files_per_record(folder);
    const RfsShowing *showing =
        is_caption(folder, value) ? &(RfsShowing){showing_of(folder)->caption} : showing_of(folder);
    const RfsWholeFile *whole = whole_file_at(folder, number);
    RfsRange positions;

    if (!positions_of(folder, &positions, error))
        return false;
    file->key = showing->key;
    file->presenter = showing->presenter;
    if (showing->presenter)
        rfs_file_set_type(file, showing->key, &showing->key->typing->type);
    file->is_in_cells &=
        showing->presenter == &rfs_presenter_npy; /* the rest looks at other keys */
    if (whole) {
        file->end = positions.end;
        return open_whole_file(whole, file, error);
    }
    file->encoding = encoding_of(showing);
    file->first = positions.start + number / files_per_record(folder);
    file->end = file->first + 1;
    file->value = is_caption(folder, value) ? 0 : value;
    return true;
}

static uint64_t likely_files_per_record(const RfsFolder *folder)
{
    bool is_unbounded = showing_of(folder)->key->stats.max_bytes_count == RFS_ANY_COUNT;
    return MIN(files_per_record(folder), is_unbounded ? LIKELY_VALUES : UINT64_MAX);
}

static uint64_t value_cost(const RfsFolder *folder)
{
    return rfs_divide_up(rfs_collection_frame_size(folder->view->collection),
                         likely_files_per_record(folder));
}

static uint64_t value_count(const RfsFolder *folder)
{
    RfsRange positions;
    return positions_of(folder, &positions, NULL)
               ? (positions.end - positions.start) * likely_files_per_record(folder)
               : 0;
}

static RfsFolder *new_values(RfsTree *tree, RfsView *view, RfsShowing showing, uint32_t class_id)
{
    static const RfsLayout layout = {list_values, find_value, open_value, value_cost, value_count};
    Values *values = rfs_folder_new(tree, view, &layout, sizeof *values);

    values->showing = showing;
    values->class_id = class_id;
    return &values->folder;
}

RfsFolder *rfs_values_folder_new(RfsTree *tree, RfsView *view, RfsShowing showing)
{
    return new_values(tree, view, showing, NO_CLASS);
}

RfsFolder *rfs_class_folder_new(RfsTree *tree, RfsView *by_class, uint32_t class_id)
{
    const RfsSchema *schema = by_class->collection->schema;
    return new_values(tree, by_class, (RfsShowing){schema->image, schema->picture}, class_id);
}
