/* The life of one request: the folder it is about, when to give up on it, and its failure. */
#pragma once

#include "base/cancel.h"
#include "fs/server.h"

typedef struct {
    fuse_req_t handle;
    RfsServer *server;
    RfsDirectory *directory;
    pid_t caller;
    GError *error;
    RfsCancel cancel;
} RfsRequest;

/* Fails, with the error set, if `inode` is stale. */
bool rfs_request_begin(RfsRequest *request, fuse_req_t handle, uint64_t inode);

/* If the error is set, logs it and replies with its errno. Otherwise a reply must have been sent.
 */
void rfs_request_end(RfsRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsRequest, rfs_request_end)
