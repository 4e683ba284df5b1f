/* One client's socket, and the memory that is shared with it. For one thread.
 *
 * The client sends a Request and its path. It gets any messages
 * that are waiting, and then an answer or an error. Each of those is a Reply and its body. Numbers
 * are as the machine has them. tools/python/recordfs/_connection.py is the other side. */
#pragma once

#include "base/cancel.h"

#include <sys/uio.h>

typedef enum {
    VERB_HELLO,   /* comes first, with the secret as its path; see answer_hello() */
    VERB_SAMPLE,  /* rfs_sample_digest(), in JSON */
    VERB_STAT,    /* a file's size, or null for a folder */
    VERB_LIST,    /* see answer_list() */
    VERB_READ,    /* `count` bytes from `first` on, or fewer at the end of the file */
    VERB_COUNT,   /* of a view's records */
    VERB_RANGE,   /* `count` records from `first` on; see answer_records() */
    VERB_RECORDS, /* the same at `count` positions, which follow the path */
} Verb;

typedef struct {
    uint32_t verb, path_size;
    uint64_t client; /* the thread that asks; see rfs_file_read() */
    uint64_t first, count;
} Request;

/* Any other status is an error's errno. */
enum {
    REPLY_ANSWER = 0,
    REPLY_MESSAGE = -1,
};

typedef struct {
    int64_t status;
    uint64_t size;
} Reply;

typedef struct {
    int socket;
    RfsCancel cancel; /* for work that only this client waits for */
    _Atomic int64_t checked_at;
    _Atomic bool has_left;

    int memory;       /* a file, or -1 */
    GArray *mappings; /* of struct iovec. Each is twice as large as the one before, or more. */
} Channel;

/* It takes over the socket. Do not move it. */
void channel_init(Channel *channel, int socket);
void channel_clear(Channel *channel);

/* These fail only if the client has left. */
RFS_MUST_USE bool channel_receive(Channel *channel, void *target, size_t size);
RFS_MUST_USE bool channel_reply(Channel *channel, int64_t status, const struct iovec *parts,
                                int count);

/* Makes the shared memory, and sends its file with one byte. */
RFS_MUST_USE bool channel_share_memory(Channel *channel);

/* The `reserve` of an RfsBatchRequest. */
uint8_t *channel_reserve(void *channel, size_t size, GError **error);
