/* Putting the next files of a folder into the kernel before an orderly reader gets to them, so that
 * its open, stat and read never come to us.
 *
 * For each window of files, a thread has the primer list the folder and answers with just those
 * files. Small ones are listed twice: first with no timeout, which creates their inodes without
 * publishing them, and again after their data has been pushed (see gate.h). For the others the
 * primer asks the kernel to read ahead. The first file of each window is left alone. Its request is
 * how we hear that the reader has got that far. */
#pragma once

#include "fs/server.h"

RfsLookahead *rfs_lookahead_new(RfsServer *server);

/* Call it once the server is stopping. */
void rfs_lookahead_free(RfsLookahead *lookahead);

void rfs_lookahead_note_lookup(RfsLookahead *lookahead, RfsDirectory *directory, uint64_t number,
                               pid_t reader);

/* Returns whether the look-ahead is now doing this reader's reading. */
bool rfs_lookahead_note_read(RfsLookahead *lookahead, RfsDirectory *directory, uint64_t number,
                             pid_t reader);

/* Answers the primer's READDIRPLUS. */
void rfs_lookahead_reply(RfsLookahead *lookahead, fuse_req_t request, uint64_t inode, size_t size);
