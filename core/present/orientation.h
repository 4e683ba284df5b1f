/* The marks in an image file that tell readers to turn or mirror its pixels. Some readers obey them
 * and others do not, so boxes are safe only on a picture that has none. */
#pragma once

#include "decode/pager.h"

#define RFS_MAX_ORIENTATION_MARKS 8

typedef struct {
    RfsBytes place;       /* in the image */
    RfsBytes replacement; /* that asks for no change; it may be empty */
} RfsOrientationMark;

typedef struct {
    unsigned code; /* of the first mark, as in EXIF: from 1, which changes nothing, to 8 */
    unsigned mark_count;
    RfsOrientationMark marks[RFS_MAX_ORIENTATION_MARKS]; /* in order; none has the code 1 */
} RfsOrientation;

/* Finds those of EXIF and of XMP in a JPEG, PNG, WebP or TIFF. */
RfsOrientation rfs_image_orientation(RfsPager *pager, RfsBytes image);

/* A JPEG up to its end marker. Any other image is returned whole, and so is one with no end. */
RfsBytes rfs_image_without_trailer(RfsPager *pager, RfsBytes image);
