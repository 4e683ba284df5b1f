/* The records that a pass has found so far: their pages, and their damage. */
#pragma once

#include "index/saved.h"
#include "index/summary.h"

typedef struct {
    RfsSummary summary;
    RfsWriter *writer;
    GString *offsets, *checksums; /* of the page being filled */
    GArray *damage;
} RfsLedger;

void rfs_ledger_init(RfsLedger *ledger, RfsWriter *writer);
void rfs_ledger_clear(RfsLedger *ledger);

/* A record reaches to where the next one starts. */
void rfs_ledger_add(RfsLedger *ledger, uint64_t offset, uint64_t payload_size, uint32_t checksum);
void rfs_ledger_add_damaged(RfsLedger *ledger, uint64_t offset, RfsDamageCause cause);
void rfs_ledger_end(RfsLedger *ledger, uint64_t size);

void rfs_ledger_write_summary(RfsLedger *ledger);
