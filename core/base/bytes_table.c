#include "base/bytes_table.h"

#include <isa-l/crc.h>

static guint hash_key(const void *key)
{
    const RfsBytes *bytes = key;
    return crc32_iscsi((uint8_t *)bytes->data, (int)bytes->size, 1);
}

static gboolean equal_keys(const void *a, const void *b)
{
    return rfs_bytes_equal(*(const RfsBytes *)a, *(const RfsBytes *)b);
}

GHashTable *rfs_bytes_table_new(GDestroyNotify free_key)
{
    return g_hash_table_new_full(hash_key, equal_keys, free_key, NULL);
}

static int compare_keys(const void *a, const void *b)
{
    return rfs_bytes_compare(**(RfsBytes *const *)a, **(RfsBytes *const *)b);
}

void rfs_bytes_table_list(GHashTable *table, GPtrArray *out)
{
    unsigned count;
    g_autofree void **keys = g_hash_table_get_keys_as_array(table, &count);

    qsort(keys, count, sizeof *keys, compare_keys);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(out, keys[i]);
}
