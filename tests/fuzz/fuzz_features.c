/* A features.json gives types that are within the limits, or an error. */
#include "fuzz/target.h"

#include "metadata/tfds_features.h"

static void check(void *data, const char *key, const RfsDeclaration *declaration)
{
    const RfsType *type = &declaration->type;
    unsigned free_dims = 0;

    g_assert_cmpuint(type->dim_count, <=, RFS_MAX_RANK);
    for (unsigned i = 0; i < type->dim_count; i++) {
        g_assert_cmpint(type->dims[i].size, >=, RFS_ANY_SIZE);
        free_dims += type->dims[i].size == RFS_ANY_SIZE;
    }
    g_assert_true(!declaration->has_type || (type->dtype && free_dims <= 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(json_t) root = json_loadb((const char *)data, size, 0, NULL);
    g_autoptr(GError) error = NULL;

    if (root)
        g_assert_true(rfs_tfds_parse_features(root, check, NULL, &error) == !error);
    return 0;
}
