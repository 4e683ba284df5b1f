#include "index/ledger.h"

#include "base/numbers.h"
#include "io/inflater.h"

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

/* Merges suspect ranges into the damage that is known, one record at a time. */
typedef struct {
    const RfsRange *range, *last_range;
    bool is_explained; /* by a damaged record that touches `range` */
    bool were_checked;
    GArray *merged;
} Merge;

static void merge_record(Merge *merge, uint64_t record, RfsRange extent, const RfsDamage *known)
{
    GArray *merged = merge->merged;
    bool is_suspect = false, is_unexplained = false;

    for (; merge->range < merge->last_range && merge->range->start <= extent.end; merge->range++) {
        RfsRange range = *merge->range;
        is_suspect |= MAX(range.start, extent.start) < MIN(range.end, extent.end);
        merge->is_explained |= known != NULL;
        if (range.end >= extent.end)
            break;
        is_unexplained |= !merge->is_explained;
        merge->is_explained = false;
    }

    RfsDamage *last = merged->len ? &g_array_index(merged, RfsDamage, merged->len - 1) : NULL;
    RfsDamage damage = {record, 1, extent.start, RFS_DAMAGE_MEMBER};
    if (known) {
        g_array_append_val(merged, *known);
    } else if (merge->were_checked) {
        damage = (RfsDamage){record, 0, extent.start, RFS_DAMAGE_TRAILER};
        g_array_append_vals(merged, &damage, is_unexplained);
    } else if (is_suspect && last && last->cause == damage.cause &&
               last->record + last->count == record) {
        last->count++;
    } else if (is_suspect) {
        g_array_append_val(merged, damage);
    }
}

bool rfs_ledger_suspect(RfsLedger *ledger, const GArray *ranges, bool were_checked, GError **error)
{
    if (!ranges->len)
        return true;

    g_autoptr(GArray) found = ledger->damage;
    g_autoptr(RfsBlock) page = NULL;
    const RfsSummary *summary = &ledger->summary;
    Merge merge = {.range = (const RfsRange *)ranges->data, .were_checked = were_checked};
    merge.last_range = merge.range + ranges->len;
    merge.merged = ledger->damage = g_array_new(false, false, sizeof(RfsDamage));

    for (uint64_t record = 0, first = 0, next_found = 0; record < summary->count; record++) {
        if (record % RFS_RECORDS_PER_PAGE == 0) {
            g_clear_pointer(&page, rfs_block_unref);
            if (!(page =
                      rfs_writer_read(ledger->writer, RFS_STREAM_RECORDS, record, &first, error)))
                return false;
        }
        const uint8_t *offsets = page->data + 8 * (record - first);
        const RfsDamage *known = NULL;
        if (next_found < found->len && g_array_index(found, RfsDamage, next_found).record == record)
            known = &g_array_index(found, RfsDamage, next_found++);
        merge_record(&merge, record, (RfsRange){rfs_load64(offsets), rfs_load64(offsets + 8)},
                     known);
    }
    if (merge.range < merge.last_range &&
        (were_checked ? !merge.is_explained : !merge.merged->len)) {
        RfsDamage at_end = {summary->count, 0, summary->size, RFS_DAMAGE_TRAILER};
        g_array_append_val(merge.merged, at_end);
    }
    return true;
}

void rfs_ledger_write_summary(RfsLedger *ledger)
{
    g_autoptr(GString) page = g_string_new(NULL);

    ledger->summary.damage = (RfsDamage *)ledger->damage->data;
    ledger->summary.damage_count = ledger->damage->len;
    rfs_put_summary(page, &ledger->summary);
    rfs_writer_add(ledger->writer, RFS_STREAM_SUMMARY, 0, rfs_bytes_of_string(page));
}
