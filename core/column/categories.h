/* The distinct labels of boxes, each with a text that the records give it. */
#pragma once

#include "decode/example.h"

typedef struct {
    int64_t label;
    char *name; /* may be NULL */
} RfsCategory;

/* The keys that are taken for the labels of boxes, best first. */
extern const char *const rfs_box_label_keys[];

typedef struct RfsCategories RfsCategories;

RfsCategories *rfs_categories_new(void);
void rfs_categories_free(RfsCategories *categories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsCategories, rfs_categories_free)

void rfs_categories_add(RfsCategories *categories, const RfsExample *example);
void rfs_categories_insert(RfsCategories *categories, int64_t label);
void rfs_put_categories(GString *out, const RfsCategories *categories);

/* Adds what rfs_put_categories() wrote. Fails if that is malformed. */
bool rfs_categories_merge(RfsCategories *categories, RfsBytes page);

/* Borrowed RfsCategory by label, or NULL if there were too many. */
GPtrArray *rfs_categories_sorted(const RfsCategories *categories);
