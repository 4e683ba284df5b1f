/* What the path of a file suggests. Paths here are absolute. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

const char *rfs_file_name(const char *path);

/* The same text for all paths in one folder whose names differ only in digits, and in endings for
 * compression. */
char *rfs_name_family(const char *path);

/* Whether the paths are the same but for their numbers, in the names of folders too. */
bool rfs_differ_only_in_numbers(const char *a, const char *b);

typedef struct {
    uint64_t index, total;
    size_t start, end; /* of the index's digits, in the path */
} RfsSetMember;

/* Reads the last -N-of-M in the file's name. */
bool rfs_parse_set_member(const char *path, RfsSetMember *member);

/* Whether this is the name of a folder that Beam or TFDS writes in before its work is done. */
bool rfs_is_temporary_folder(const char *name);

/* If the path ends the way those of unfinished copies and downloads do, the path that the file will
 * have once it is finished. Otherwise NULL. */
char *rfs_finished_path(const char *path);

/* As TensorBoard tells them. */
bool rfs_is_named_like_events(const char *path);

/* A README, a licence or the like. */
bool rfs_is_named_like_notice(const char *path);

/* The extension that is left without those for compression, with its dot. It may be empty. */
char *rfs_inner_extension(const char *name);
