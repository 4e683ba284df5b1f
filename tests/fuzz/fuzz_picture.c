/* The headers of encoded images: whatever they claim, nothing outside the value is read. */
#include "fuzz/target.h"

#include "present/image_size.h"
#include "present/media.h"
#include "present/orientation.h"

/* The image is spliced around the marks, so they have to lie inside it and in order. */
static void check_marks(RfsBytes image)
{
    RfsOrientation orientation = rfs_image_orientation(NULL, image);
    const uint8_t *done = image.data;

    g_assert_true(orientation.code >= 1 && orientation.code <= 8);
    g_assert_true((orientation.code == 1) == (orientation.mark_count == 0));
    for (unsigned i = 0; i < orientation.mark_count; i++) {
        RfsBytes place = orientation.marks[i].place;

        g_assert_true(place.size && place.data >= done);
        done = place.data + place.size;
        g_assert_true(done <= image.data + image.size);
    }
}

static void check_trailer(RfsBytes image)
{
    RfsBytes cut = rfs_image_without_trailer(NULL, image);

    g_assert_true(cut.data == image.data && cut.size <= image.size);
    g_assert_true(cut.size == image.size || memcmp(cut.data + cut.size - 2, "\xff\xd9", 2) == 0);
    g_assert_cmpuint(rfs_image_without_trailer(NULL, cut).size, ==, cut.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RfsBytes image = rfs_bytes(data, size);
    RfsMedia media = rfs_media_of(NULL, image);
    RfsImageSize found = rfs_image_size(NULL, image);

    g_assert_true(!(found.width && found.height) || rfs_media_is_image(media) ||
                  media == RFS_MEDIA_TXT);
    check_marks(image);
    check_trailer(image);
    return 0;
}
