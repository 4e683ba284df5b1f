/* The addresses of media: the bytes themselves while the budget lasts, and then a file's path. */
#include "tree/page/page.h"

#include "tree/file_names.h"

/* So that one video does not take the room of all pictures. */
#define MAX_EMBEDDED (4 * RFS_MIB)

/* A multiple of three, so that the portions need no padding. */
#define PORTION (48 * RFS_KIB)

bool rfs_page_can_embed(const RfsPage *page, uint64_t size)
{
    return size <= MAX_EMBEDDED && 4 * rfs_divide_up(size, 3) <= page->embed_budget;
}

static void put_data_address(RfsPage *page, RfsMedia media, RfsPager *pager, RfsBytes content)
{
    const char *subtype = media == RFS_MEDIA_JPG   ? "jpeg"
                          : media == RFS_MEDIA_MP3 ? "mpeg"
                                                   : rfs_media_extension(media);

    rfs_html(page, "data:%s/%s;base64,",
             rfs_media_is_image(media)   ? "image"
             : rfs_media_is_sound(media) ? "audio"
                                         : "video",
             subtype);
    for (size_t at = 0; at < content.size; at += PORTION) {
        RfsBytes portion = rfs_bytes(content.data + at, MIN(content.size - at, PORTION));

        rfs_pager_need(pager, portion, portion.size);
        g_autofree char *text = g_base64_encode(portion.data, portion.size);
        rfs_put_text(page->out, text);
        rfs_spool_drain(page->spool);
    }
    page->embed_budget -= 4 * rfs_divide_up(content.size, 3);
}

void rfs_html_file_address(RfsPage *page, const RfsMediaFile *file)
{
    const RfsKey *key = file->key;
    uint64_t most = file->is_presented ? 1 : key->stats.max_bytes_count;

    if (key == page->schema->image || key == page->schema->audio)
        rfs_html(page, key == page->schema->image ? "images/" : "audio/");
    else if (file->is_presented)
        rfs_html(page, file->media == RFS_MEDIA_NPY ? "tensors/%s/" : "images-%s/", key->name);
    else
        rfs_html(page, "features/%s/", key->name);
    rfs_html_position(page, file->position);
    if (most > 1)
        rfs_put_decimal(g_string_append_c(page->out, '-'), file->value,
                        rfs_value_width(key, file->value + 1));
    rfs_put_extension(page->out, file->media);
}

void rfs_html_source(RfsPage *page, const RfsMediaFile *file, RfsPager *pager, RfsBytes content)
{
    rfs_html(page, " src=\"");
    if (content.size && rfs_page_can_embed(page, content.size))
        put_data_address(page, file->media == RFS_MEDIA_NPY ? RFS_MEDIA_PNG : file->media, pager,
                         content);
    else
        rfs_html_file_address(page, file);
    rfs_html(page, "\"");
}
