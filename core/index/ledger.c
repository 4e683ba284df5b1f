#include "index/ledger.h"

#include "base/numbers.h"

void rfs_ledger_init(RfsLedger *ledger, RfsWriter *writer)
{
    *ledger = (RfsLedger){
        .writer = writer,
        .offsets = g_string_new(NULL),
        .checksums = g_string_new(NULL),
        .damage = g_array_new(false, false, sizeof(RfsDamage)),
    };
}

void rfs_ledger_clear(RfsLedger *ledger)
{
    g_string_free(ledger->offsets, true);
    g_string_free(ledger->checksums, true);
    g_array_unref(ledger->damage);
}

static void write_page(RfsLedger *ledger, uint64_t end)
{
    uint64_t first = ledger->summary.count - ledger->checksums->len / 4;

    rfs_put64(ledger->offsets, end);
    rfs_put(ledger->offsets, rfs_bytes_of_string(ledger->checksums));
    rfs_writer_add(ledger->writer, RFS_STREAM_RECORDS, first, rfs_bytes_of_string(ledger->offsets));
    g_string_truncate(ledger->offsets, 0);
    g_string_truncate(ledger->checksums, 0);
}

void rfs_ledger_add(RfsLedger *ledger, uint64_t offset, uint64_t payload_size, uint32_t checksum)
{
    RfsSummary *summary = &ledger->summary;

    if (ledger->checksums->len / 4 == RFS_RECORDS_PER_PAGE)
        write_page(ledger, offset);
    rfs_put64(ledger->offsets, offset);
    rfs_put32(ledger->checksums, checksum);
    summary->count++;
    summary->payload_bytes += payload_size;
    summary->fingerprint = rfs_mix(summary->fingerprint ^ payload_size << 32 ^ checksum);
}

void rfs_ledger_add_damaged(RfsLedger *ledger, uint64_t offset, RfsDamageCause cause)
{
    RfsDamage damage = {ledger->summary.count, 1, offset, cause};

    g_array_append_val(ledger->damage, damage);
    rfs_ledger_add(ledger, offset, 0, 0);
}

void rfs_ledger_end(RfsLedger *ledger, uint64_t size)
{
    ledger->summary.size = size;
    if (ledger->summary.count)
        write_page(ledger, size);
}

void rfs_ledger_write_summary(RfsLedger *ledger)
{
    g_autoptr(GString) page = g_string_new(NULL);

    ledger->summary.damage = (RfsDamage *)ledger->damage->data;
    ledger->summary.damage_count = ledger->damage->len;
    rfs_put_summary(page, &ledger->summary);
    rfs_writer_add(ledger->writer, RFS_STREAM_SUMMARY, 0, rfs_bytes_of_string(page));
}
