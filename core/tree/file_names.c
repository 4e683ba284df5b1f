#include "tree/file_names.h"

static bool find_media(const RfsExample *example, const RfsKey *key, const RfsPresenter *presenter,
                       RfsMedia *media)
{
    RfsValues values = rfs_key_values(key, example);
    RfsTensor tensor;
    RfsValue value;

    if (presenter) {
        *media = presenter->media;
        return rfs_tensor_fit(&tensor, &key->typing->type, example, rfs_key_feature(key, example),
                              NULL) != RFS_FIT_ABSENT;
    }
    if (values.kind != RFS_KIND_BYTES || !rfs_values_next(&values, &value))
        return false;
    *media = rfs_key_media(key, rfs_media_of(values.pager, value.bytes));
    return true;
}

bool rfs_put_record_file_name(GString *out, const RfsItem *item, const RfsKey *key,
                              const RfsPresenter *presenter)
{
    RfsMedia media;

    if (!find_media(item->example, key, presenter, &media))
        return false;
    rfs_put_decimal(out, item->position, rfs_name_width(item->file->view->count));
    rfs_put_extension(out, media);
    return true;
}
