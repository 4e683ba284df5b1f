/* Room for working data that may not fit in memory: a file with no name in the index folder. The
 * system removes it when it is closed, so a killed command leaves nothing behind. Thread-safe. */
#pragma once

#include "saved/saved.h"

typedef struct RfsScratch RfsScratch;

/* The file is created only once something spills. `what` names the work in errors. */
RfsScratch *rfs_scratch_new(RfsIndexFolder *index_folder, const char *what);
void rfs_scratch_free(RfsScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsScratch, rfs_scratch_free)

#define RFS_IN_MEMORY UINT64_MAX

/* Decides where `size` more bytes go: at an offset in the file, or RFS_IN_MEMORY, in which case the
 * caller holds them. Up to an eighth of the memory cap stays in memory. If the folder is full or
 * read-only, up to half does, and more than that is an error. */
RFS_MUST_USE bool rfs_scratch_place(RfsScratch *scratch, uint64_t size, uint64_t *offset,
                                    GError **error);

/* A portion of the file, and the checksum that guards it. */
typedef struct {
    uint64_t offset;
    uint32_t size, crc;
} RfsScratchPage;

RFS_MUST_USE bool rfs_scratch_write(RfsScratch *scratch, uint64_t offset, RfsBytes bytes,
                                    RfsScratchPage *page, GError **error);
RfsBlock *rfs_scratch_read(RfsScratch *scratch, RfsScratchPage page, GError **error);
