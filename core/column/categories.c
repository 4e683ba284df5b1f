#include "column/categories.h"

#include "base/numbers.h"
#include "base/text.h"
#include "column/key_stats.h"

#define TEXT_KEY "image/object/class/text"
#define MAX_NAME_SIZE 255

const char *const rfs_box_label_keys[] = {"image/object/class/label", "image/object/bbox/label",
                                          "objects/label", NULL};

struct RfsCategories {
    GHashTable *all; /* a set of RfsCategory */
    bool has_too_many;
};

static void free_category(void *category)
{
    g_free(((RfsCategory *)category)->name);
    g_free(category);
}

RfsCategories *rfs_categories_new(void)
{
    RfsCategories *categories = g_new0(RfsCategories, 1);

    categories->all = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_category, NULL);
    return categories;
}

void rfs_categories_free(RfsCategories *categories)
{
    g_hash_table_unref(categories->all);
    g_free(categories);
}

/* Of several texts the least stays, so that the order of shards does not matter. */
static void add(RfsCategories *categories, int64_t label, RfsBytes text)
{
    RfsCategory *category = g_hash_table_lookup(categories->all, &label);

    if (!category) {
        if ((categories->has_too_many |= g_hash_table_size(categories->all) == RFS_MAX_CLASSES))
            return;
        category = g_new0(RfsCategory, 1);
        category->label = label;
        g_hash_table_add(categories->all, category);
    }
    if (text.size && text.size <= MAX_NAME_SIZE &&
        (!category->name || rfs_bytes_compare(text, rfs_bytes_of_text(category->name)) < 0) &&
        rfs_is_text(text)) {
        g_free(category->name);
        category->name = g_strndup((const char *)text.data, text.size);
    }
}

void rfs_categories_insert(RfsCategories *categories, int64_t label)
{
    add(categories, label, (RfsBytes){0});
}

void rfs_categories_add(RfsCategories *categories, const RfsExample *example)
{
    const RfsFeature *labels = rfs_find_first_feature(example, rfs_box_label_keys);
    const RfsFeature *texts = rfs_example_find(example, rfs_bytes_of_text(TEXT_KEY), false);

    if (!labels || labels->kind != RFS_KIND_INT64)
        return;

    bool has_texts = texts && texts->kind == RFS_KIND_BYTES && texts->count == labels->count;
    RfsValues each_label = rfs_feature_values(example, labels);
    RfsValues each_text = rfs_feature_values(example, has_texts ? texts : NULL);
    for (RfsValue label, text = {0}; rfs_values_next(&each_label, &label);) {
        rfs_values_next(&each_text, &text);
        add(categories, label.integer, text.bytes);
    }
}

static int compare_labels(const void *a, const void *b)
{
    return rfs_compare((*(RfsCategory *const *)a)->label, (*(RfsCategory *const *)b)->label);
}

GPtrArray *rfs_categories_sorted(const RfsCategories *categories)
{
    GHashTableIter each;

    if (categories->has_too_many)
        return NULL;

    GPtrArray *sorted = g_ptr_array_new();
    g_hash_table_iter_init(&each, categories->all);
    for (void *category; g_hash_table_iter_next(&each, &category, NULL);)
        g_ptr_array_add(sorted, category);
    g_ptr_array_sort(sorted, compare_labels);
    return sorted;
}

void rfs_put_categories(GString *out, const RfsCategories *categories)
{
    g_autoptr(GPtrArray) sorted = rfs_categories_sorted(categories);

    rfs_put_varint(out, categories->has_too_many);
    for (unsigned i = 0; sorted && i < sorted->len; i++) {
        const RfsCategory *category = sorted->pdata[i];
        rfs_put_varint(out, (uint64_t)category->label);
        rfs_put_sized(out, rfs_bytes_of_text(category->name ? category->name : ""));
    }
}

bool rfs_categories_merge(RfsCategories *categories, RfsBytes page)
{
    RfsParser parser = {.rest = page};

    categories->has_too_many |= rfs_take_up_to(&parser, 1);
    while (parser.rest.size) {
        int64_t label = (int64_t)rfs_take_varint(&parser);
        add(categories, label, rfs_take_sized(&parser));
    }
    return !parser.failed;
}
