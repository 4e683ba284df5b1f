/* Sound and video. */
#include "tree/page/page.h"

#include "schema/preview.h"
#include "tensor/elements.h"

#include <math.h>

#define WAVE_BARS 72
#define WAVE_HEIGHT 20 /* on each side of the middle */
#define BATCH 1024

static bool find_peaks(const RfsTensor *tensor, double peaks[WAVE_BARS])
{
    uint64_t count = rfs_form_count(&tensor->form);
    g_auto(RfsElements) elements = {tensor};
    double values[BATCH];

    for (uint64_t bar = 0, at = 0; bar < WAVE_BARS; bar++) {
        for (uint64_t end = rfs_scale(count, bar + 1, WAVE_BARS), some; at < end; at += some) {
            some = MIN(end - at, BATCH);
            if (!rfs_elements_read(&elements, RFS_DTYPE_FLOAT64, (uint8_t *)values, some, NULL))
                return false;
            for (size_t i = 0; i < some; i++)
                if (isfinite(values[i]))
                    peaks[bar] = MAX(peaks[bar], fabs(values[i]));
        }
    }
    return true;
}

static void put_waveform(RfsPage *page, const RfsTensor *tensor)
{
    double peaks[WAVE_BARS] = {0}, loudest = 0;

    if (!rfs_page_spend(page, rfs_form_count(&tensor->form)) || !find_peaks(tensor, peaks))
        return;
    for (size_t i = 0; i < WAVE_BARS; i++)
        loudest = MAX(loudest, peaks[i]);
    rfs_html(page, "<svg viewBox=\"-1 -%d %d %d\" preserveAspectRatio=\"none\"><path d=\"",
             WAVE_HEIGHT, WAVE_BARS + 1, 2 * WAVE_HEIGHT);
    for (size_t i = 0; i < WAVE_BARS; i++) {
        double height = MAX(loudest > 0 ? WAVE_HEIGHT * (peaks[i] / loudest) : 0, 0.5);
        rfs_html(page, "M%zu %.1fV%.1f", i, -height, height);
    }
    rfs_html(page, "\"/></svg>");
}

/* Appends the file that the segments stand for. */
static void flatten(GString *out, const RfsSegments *segments, const RfsExample *example)
{
    const RfsSplice *splices = (const RfsSplice *)segments->splices->str;
    uint64_t text_at = 0;

    for (size_t i = 0; i < segments->splices->len / sizeof *splices; i++) {
        RfsBytes rest = rfs_bytes(example->payload.data + splices[i].offset, splices[i].size);

        rfs_put(out, rfs_bytes(segments->text->str + text_at, splices[i].text_at - text_at));
        text_at = splices[i].text_at;
        while (rest.size)
            rfs_put(out, rfs_pager_take(example->pager, &rest));
    }
    rfs_put(out, rfs_bytes(segments->text->str + text_at, segments->text->len - text_at));
}

/* Leaves `wav` empty if it would be too large to embed. */
static bool make_wav(const RfsPage *page, const RfsTensor *tensor, GString *wav)
{
    const RfsPresenter *presenter = page->schema->sound;
    g_auto(RfsSegments) segments = rfs_segments(RFS_SPOOL_HOLDS);
    uint64_t size;

    if (!presenter->measure(presenter, &tensor->form, &size, NULL))
        return false;
    if (!rfs_page_can_embed(page, size))
        return true;
    if (!presenter->render(presenter, tensor, &segments, NULL))
        return false;
    flatten(wav, &segments, tensor->example);
    return true;
}

static void put_player(RfsPage *page, const RfsMediaFile *file, RfsPager *pager, RfsBytes content)
{
    const char *element = file->media == RFS_MEDIA_MP4 ? "video" : "audio";
    bool is_embedded = content.size && rfs_page_can_embed(page, content.size);

    rfs_html(page, "<%s controls preload=\"%s\"", element, is_embedded ? "metadata" : "none");
    rfs_html_source(page, file, pager, content);
    rfs_html(page, "></%s>", element);
    if (file->key != page->schema->audio)
        rfs_html(page, "<figcaption>%s</figcaption>", file->key->name);
    rfs_html(page, "</figure>");
}

static bool put_samples(RfsPage *page, const RfsItem *item, const RfsKey *key)
{
    g_autoptr(GString) wav = g_string_new(NULL);
    RfsTensor tensor;

    if (!rfs_key_tensor(key, item->example, &tensor) || !make_wav(page, &tensor, wav))
        return false;
    rfs_html(page, "<figure class=\"player\">");
    put_waveform(page, &tensor);
    put_player(page, &(RfsMediaFile){key, item->position, 0, RFS_MEDIA_WAV, true}, NULL,
               rfs_bytes_of_string(wav));
    return true;
}

bool rfs_html_player(RfsPage *page, const RfsItem *item, const RfsKey *key, bool is_main)
{
    RfsValues values = rfs_key_values(key, item->example);
    RfsValue value;

    if (key == page->schema->audio && page->schema->sound)
        return put_samples(page, item, key);
    if (!rfs_values_next(&values, &value))
        return false;
    rfs_html(page, "<figure class=\"player\">");
    put_player(page,
               &(RfsMediaFile){key, item->position, 0, rfs_media_of(values.pager, value.bytes)},
               values.pager, value.bytes);
    return true;
}
