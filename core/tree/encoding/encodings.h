#pragma once

#include "discovery/split_names.h"
#include "tree/file.h"

/* raw_records.c: from the index alone. */
extern const RfsEncoding rfs_encoding_payload, rfs_encoding_frames;
extern const RfsEncoding rfs_encoding_idx, rfs_encoding_origin;
bool rfs_render_idx(const RfsItem *item, RfsSegments *out, GError **error);

/* narrowed_records.c: the first three of those after keep or drop. */
extern const RfsEncoding rfs_encoding_narrowed_payload, rfs_encoding_narrowed_frames,
    rfs_encoding_narrowed_idx;

/* Fails for a record that could hold anything, which such a view must not show. */
RFS_MUST_USE bool rfs_check_narrowable(const RfsItem *item, GError **error);

/* csv.c, and tables.c for the other two. */
extern const RfsEncoding rfs_encoding_csv, rfs_encoding_parquet, rfs_encoding_summary;

/* one_feature.c: one feature, the file's key. The wide ones are for more numbers than a cell holds.
 */
extern const RfsEncoding rfs_encoding_value, rfs_encoding_wide_numbers;

/* typed_feature.c: the file's key as tensors. One record's by the file's presenter, or all as an
 * array.
 */
extern const RfsEncoding rfs_encoding_presented;
extern const RfsEncoding rfs_encoding_stacked, rfs_encoding_joined, rfs_encoding_offsets;
extern const RfsEncoding rfs_encoding_joined_bare; /* with no header */

/* json_lines.c */
extern const RfsEncoding rfs_encoding_json, rfs_encoding_image_metadata,
    rfs_encoding_audio_metadata;
extern const RfsEncoding rfs_encoding_key_image_metadata; /* with the file's key as the image */
RFS_MUST_USE bool rfs_render_json(const RfsItem *item, RfsSegments *out, GError **error);

/* detection.c */
extern const RfsEncoding rfs_encoding_coco, rfs_encoding_yolo_labels;

/* boxed_images.c: the last is for a raw picture. */
extern const RfsEncoding rfs_encoding_coco_image, rfs_encoding_yolo_image, rfs_encoding_yolo_pixels;

/* yolo_splits.c: the file's value is the RfsSplitUse that a list is for. A collection has such a
 * list if it has shards for that use and for another. */
extern const RfsEncoding rfs_encoding_yolo_data, rfs_encoding_yolo_list;
bool rfs_has_yolo_list(const RfsCollection *collection, RfsSplitUse use);

/* webdataset.c: the raw one is for a collection with no schema. */
extern const RfsEncoding rfs_encoding_tar, rfs_encoding_raw_tar;

/* ../page/page.c: the web page whose number, from 0, is the file's value. */
extern const RfsEncoding rfs_encoding_page;

/* view_descriptions.c: a head and nothing else. */
extern const RfsEncoding rfs_encoding_readme, rfs_encoding_count, rfs_encoding_view_info;
extern const RfsEncoding rfs_encoding_root_info, rfs_encoding_stats, rfs_encoding_log;
