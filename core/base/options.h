#pragma once

#include "base/log.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* For `prefetch` and the sieve: whatever suits the storage. */
#define RFS_BY_STORAGE UINT64_MAX

#define RFS_ANY_FIRST_LABEL INT64_MIN

/* The floats that a picture shows as black and as white. */
typedef struct {
    float black, white;
} RfsShades;

/* Everything a user can set. Strings are borrowed, and lists end with NULL or are NULL. */
typedef struct {
    char *index_dir;
    uint64_t workers;
    uint64_t max_open_files;
    uint64_t memory;
    bool no_verify;
    bool strict;
    bool partial; /* take a collection that is incomplete */
    bool rebuild; /* ignore saved indexes */
    bool lazy;    /* index a declared collection's shards only as they are needed, at any size */
    bool scan;    /* index all shards at the start, at any size */
    bool opens_indexes; /* at the start, even those that a manifest describes */
    char *publish;      /* the folder that is to become a published index */

    uint64_t prefetch;
    uint64_t group_queue;
    uint64_t sieve_gap;
    uint64_t sieve_block;
    uint64_t sieve_buffer;
    char *cache_dir;
    uint64_t cache_size;
    bool lock;
    bool direct, no_direct; /* for a mount, which chooses if neither is set */

    bool anonymous;
    bool requester_pays;   /* on S3 */
    bool share;            /* what took credentials counts as readable by all */
    char *billing_project; /* on GCS; may be NULL */
    uint64_t retries;
    uint64_t timeout; /* in seconds */

    uint64_t head; /* or 0 for all records */
    char **exclude;
    char **splits; /* NAME=GLOB */
    char *format;  /* the name of a container; NULL for the usual one */
    char *proto, *message;
    char **proto_paths;
    char **types; /* KEY=TYPE */
    char **steps; /* keys or globs */
    char *audio_key;
    uint64_t sample_rate; /* or 0 */
    char *image_key;
    char *label_key;
    char *caption_key;
    char *class_names;
    int64_t first_label;   /* of names that have no numbers, or RFS_ANY_FIRST_LABEL */
    RfsShades image_range; /* zeros unless it is given */
    char **list_keys;
    bool nan_as_null;
    char **views; /* NAME=PATH */
    char **sets;  /* NAME=FILE */
    char **joins; /* FILE:KEY */

    mode_t umask; /* of the process, which cannot be read once it has threads */

    /* What the file `log` shows. The program adds its messages to it. May be NULL. */
    RfsLog *log;

    /* Every byte of a shard comes through here, so a test can fail or shorten any read. */
    ssize_t (*preadv)(int fd, const struct iovec *portions, int count, off_t offset);

    /* The clock of reading and rendering ahead, in microseconds, so that a test can set it. */
    int64_t (*now)(void);

    /* Told of long work, from any thread. `done` equals `total` when it ends. May be NULL. */
    void (*progress)(const char *activity, uint64_t done, uint64_t total);
} RfsOptions;

RfsOptions rfs_options_default(void);

static inline uint64_t rfs_option_or(uint64_t option, uint64_t by_storage)
{
    return option == RFS_BY_STORAGE ? by_storage : option;
}
