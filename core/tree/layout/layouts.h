/* Each kind of folder in the tree. */
#pragma once

#include "tree/folder.h"

/* view_folder.c: a view's own folder. */
RfsFolder *rfs_view_folder_new(RfsTree *tree, RfsView *view);
bool rfs_folder_is_view(const RfsFolder *folder);

/* numbered_folders.c: files of so many records each, and the groups of a view. */
typedef struct {
    const RfsEncoding *encoding;
    const char *extension;
    uint64_t size;
    bool drops_short;
} RfsBatching;

RfsFolder *rfs_batches_folder_new(RfsTree *tree, RfsView *view, RfsBatching batching);
RfsFolder *rfs_groups_folder_new(RfsTree *tree, RfsView *view);

/* A file of a whole view, in a folder of values. Lists of them end with an empty one. */
typedef struct {
    const char *name;
    const RfsEncoding *encoding;
    bool is_listed;
    bool (*complete)(RfsFile *file,
                     GError **error); /* may be NULL; it fails if there is no such file */
} RfsWholeFile;

/* value_folders.c: a file for each value of one feature. */
typedef struct {
    RfsKey *key;
    const RfsPresenter *presenter; /* to have a file for each record's tensor instead */
    const RfsEncoding *text;       /* to have this in the place of each file, as .txt */
    const RfsWholeFile *whole_files;
    const RfsEncoding *encoding; /* of each file, if it is not the usual one */
    RfsKey *caption;             /* to have its text beside each file, as .txt */
} RfsShowing;

RfsFolder *rfs_values_folder_new(RfsTree *tree, RfsView *view, RfsShowing showing);

/* A class is one bucket of a view sorted by class. */
RfsFolder *rfs_class_folder_new(RfsTree *tree, RfsView *by_class, uint32_t class_id);

/* Makes `file` one of the key's tensors. */
void rfs_file_set_type(RfsFile *file, RfsKey *key, const RfsType *type);

/* media_folders.c: those for the tools of pictures, sound and boxes. */
RfsFolder *rfs_images_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_captioned_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_audio_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_coco_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_yolo_folder_new(RfsTree *tree, RfsView *view);

bool rfs_view_shows_boxes(const RfsView *view);

/* images-KEY, for the key with this name in paths. */
RfsFolder *rfs_key_images_folder_new(RfsTree *tree, RfsView *view, const char *name,
                                     GError **error);

/* catalogue_folders.c: an entry for each key, class, value, or view given as an option. */
RfsFolder *rfs_features_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_tensors_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_arrays_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_classes_folder_new(RfsTree *tree, RfsView *view);
RfsFolder *rfs_lookup_folder_new(RfsTree *tree, RfsView *lookup);
RfsFolder *rfs_named_views_folder_new(RfsTree *tree, RfsView *view);
bool rfs_has_tensors(const RfsView *view);
bool rfs_has_arrays(const RfsView *view);
bool rfs_folder_lists_named_views(const RfsFolder *folder);
