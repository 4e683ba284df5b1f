/* Every single flipped bit and every cut of small shards, and worse. */
#include "support/unit.h"

#include <zlib.h>

#define RECORD_COUNT 9
#define MEMBER_RECORDS 3

typedef struct {
    RfsCompression compression;
    bool lines, has_members, is_hadoops;

    GPtrArray *payloads;
    GString *file;
    size_t ends[RECORD_COUNT];                         /* of each record, in the inflated bytes */
    size_t member_ends[RECORD_COUNT / MEMBER_RECORDS]; /* in the file */
} Shard;

static void clear_shard(Shard *shard)
{
    g_ptr_array_unref(shard->payloads);
    g_string_free(shard->file, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shard, clear_shard)

/* In a plain shard, some payloads are frames themselves. */
static void write_shard(Shard *shard)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) stream = g_string_new(NULL);

    shard->payloads = new_payloads();
    shard->file = g_string_new(NULL);
    for (size_t i = 0, start = 0; i < RECORD_COUNT; i++) {
        GString *payload = add_payload(shard->payloads);
        put_words(payload, random, i == 4 ? 0 : 8 + 3 * i);
        for (int nested = 0; nested < 2 && i % 4 == 1 && !shard->compression; nested++)
            rfs_put_frame(payload, rfs_bytes_of_text("decoy"));
        if (shard->lines)
            g_string_append_printf(stream, "%s\n", payload->str);
        else
            rfs_put_frame(stream, rfs_bytes_of_string(payload));
        shard->ends[i] = stream->len;

        if (i + 1 < RECORD_COUNT && !(shard->has_members && (i + 1) % MEMBER_RECORDS == 0))
            continue;
        RfsBytes member = rfs_bytes(stream->str + start, stream->len - start);
        if (shard->compression)
            put_deflated(shard->file, member, shard->compression, 6 + shard->is_hadoops);
        else
            rfs_put(shard->file, member);
        shard->member_ends[i / MEMBER_RECORDS] = shard->file->len;
        start = stream->len;
    }
}

typedef struct {
    unsigned readable; /* a bit for each of the original records */
    uint64_t count;
    bool is_reported;
    RfsDamage first_damage;
} Outcome;

/* Checks what holds for any damage: each record is EIO or a true one, in the true order. */
static Outcome examine(const Shard *shard, const char *path)
{
    RfsOptions options = scratch_options();
    Outcome outcome = {0};

    options.format = shard->lines ? "lines" : NULL;
    options.index_dir = "/dev/null/unwritable";
    g_autoptr(RfsTree) tree = rfs_tree_open(&options, (char *[]){(char *)path, NULL}, NULL);
    if (!tree)
        return (Outcome){.is_reported = true};

    const RfsShardInfo *info = rfs_collection_shard(tree->collection, 0)->info;
    g_autoptr(GString) intact = g_string_new(NULL);
    outcome.count = info->count;
    outcome.is_reported = info->damage_count;
    outcome.first_damage = info->damage_count ? *info->damage : (RfsDamage){0};
    for (uint64_t i = 0, original = 0; i < info->count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) payload = read_record(tree, i, &error);

        assert_true(!payload == !!rfs_shard_info_damage_of(info, i));
        if (!payload) {
            assert_true(g_error_matches(error, RFS_ERROR, RFS_ERROR_DAMAGE));
            continue;
        }
        while (original < RECORD_COUNT &&
               !g_string_equal(payload, shard->payloads->pdata[original]))
            original++;
        assert_in_range(original, 0, RECORD_COUNT - 1);
        outcome.readable |= 1U << original++;
        if (shard->lines)
            g_string_append_printf(intact, "%s\n", payload->str);
        else
            rfs_put_frame(intact, rfs_bytes_of_string(payload));
    }
    g_autoptr(GString) repaired =
        read_path(tree, shard->lines ? "intact/all.txt" : "intact/all.tfrecord", NULL);
    assert_same_bytes(repaired, intact);
    return outcome;
}

static unsigned records_up_to(size_t count)
{
    return (1U << count) - 1;
}

static size_t records_within(const Shard *shard, size_t size)
{
    size_t count = 0;

    while (count < RECORD_COUNT && shard->ends[count] <= size)
        count++;
    return count;
}

/* How many records a plain decoder gets out of the first bytes of the file. */
static size_t records_before(const Shard *shard, size_t size)
{
    uint8_t output[1024];
    z_stream stream = {.next_in = (uint8_t *)shard->file->str, .avail_in = (uInt)size};

    if (!shard->compression)
        return records_within(shard, size);
    if (shard->compression == RFS_COMPRESSION_SNAPPY) {
        size_t whole = 0;
        while (whole < G_N_ELEMENTS(shard->member_ends) && shard->member_ends[whole] <= size)
            whole++;
        return whole * MEMBER_RECORDS;
    }
    stream.next_out = output;
    stream.avail_out = sizeof output;
    inflateInit2(&stream, MAX_WBITS + 32);
    while (inflate(&stream, Z_NO_FLUSH) == Z_STREAM_END)
        inflateReset(&stream);
    inflateEnd(&stream);
    return records_within(shard, sizeof output - stream.avail_out);
}

static size_t member_at(const Shard *shard, size_t offset)
{
    size_t member = 0;

    while (shard->member_ends[member] <= offset)
        member++;
    return member;
}

static void check_flip(const Shard *shard, size_t offset, Outcome outcome)
{
    size_t before = records_before(shard, offset), member = member_at(shard, offset);
    unsigned all = records_up_to(RECORD_COUNT), kept = records_up_to(before);

    assert_true(outcome.is_reported || outcome.readable == all);
    if (!shard->compression) {
        assert_int_equal(outcome.count, RECORD_COUNT);
        assert_int_equal(outcome.readable, all & ~(1U << before));
        assert_int_equal(outcome.first_damage.record, before);
        assert_int_equal(outcome.first_damage.offset, before ? shard->ends[before - 1] : 0);
        return;
    }
    /* A line is only as good as its member, and the first one after lost bytes may be a fragment.
     */
    if (shard->lines)
        kept = records_up_to(member * MEMBER_RECORDS);
    if (shard->has_members)
        kept |= all & ~records_up_to((member + 1) * MEMBER_RECORDS + shard->lines);
    assert_int_equal(outcome.readable & kept, kept);
}

static void check_cut(const Shard *shard, size_t size, Outcome outcome)
{
    size_t before = records_before(shard, size);
    bool is_clean = size == 0 || (before && !shard->compression && shard->ends[before - 1] == size);

    assert_int_equal(outcome.readable, records_up_to(before));
    if (!shard->compression)
        assert_int_equal(outcome.is_reported, !is_clean);
    else if (!outcome.is_reported) /* only a cut between members, or in a trailer, loses no known
                                      record */
        assert_true(before % (shard->has_members ? MEMBER_RECORDS : RECORD_COUNT) == 0);
}

static const char *write_variant(const char *kind, size_t number, RfsBytes content)
{
    g_autofree char *name = g_strdup_printf("%s-%zu.tfrecord", kind, number);
    return scratch_file(name, content);
}

/* All files are written first: the indexer waits a moment for one that is brand new. */
static void flip_and_cut(Shard model)
{
    g_auto(Shard) shard = model;
    g_autoptr(GPtrArray) flips = g_ptr_array_new(), cuts = g_ptr_array_new();

    write_shard(&shard);
    uint8_t *bytes = (uint8_t *)shard.file->str;
    for (size_t bit = 0; bit < 8 * shard.file->len; bit++) {
        bytes[bit / 8] ^= 1U << bit % 8;
        g_ptr_array_add(flips, (char *)write_variant("flip", bit, rfs_bytes_of_string(shard.file)));
        bytes[bit / 8] ^= 1U << bit % 8;
    }
    for (size_t size = 0; size < shard.file->len; size++)
        g_ptr_array_add(cuts, (char *)write_variant("cut", size, rfs_bytes(bytes, size)));

    for (size_t bit = 0; bit < flips->len; bit++)
        check_flip(&shard, bit / 8, examine(&shard, flips->pdata[bit]));
    for (size_t size = 0; size < cuts->len; size++)
        if (size != 1 || !shard.lines) /* one byte is just a short text file */
            check_cut(&shard, size, examine(&shard, cuts->pdata[size]));
    print_message("%u flips and %u cuts\n", flips->len, cuts->len);
}

static void in_a_plain_shard_one_flip_costs_one_record(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_NONE});
}

static void a_gzip_keeps_all_before_the_damage(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_GZIP});
}

static void a_zlib_stream_keeps_all_before_the_damage(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_ZLIB});
}

static void later_gzip_members_survive(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_GZIP, .has_members = true});
}

static void snappy_damage_costs_only_the_records_of_its_block(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_SNAPPY, .has_members = true});
    flip_and_cut((Shard){RFS_COMPRESSION_SNAPPY, .has_members = true, .is_hadoops = true});
}

static void lines_are_only_as_good_as_their_member(void **state)
{
    flip_and_cut((Shard){RFS_COMPRESSION_GZIP, .lines = true, .has_members = true});
}

static void a_header_wiped_whole_costs_one_record_even_if_it_holds_frames(void **state)
{
    for (size_t lost = 0; lost < RECORD_COUNT; lost++) {
        g_auto(Shard) shard = {RFS_COMPRESSION_NONE};
        g_autoptr(GString) packed = g_string_new(NULL);

        write_shard(&shard);
        memset(shard.file->str + (lost ? shard.ends[lost - 1] : 0), lost % 2 ? 0 : 0xa5,
               RFS_HEADER_SIZE);
        put_deflated(packed, rfs_bytes_of_string(shard.file), RFS_COMPRESSION_GZIP, 6);
        for (int i = 0; i < 2; i++) {
            Outcome outcome = examine(
                &shard, write_variant("wiped", i, rfs_bytes_of_string(i ? packed : shard.file)));
            assert_int_equal(outcome.count, RECORD_COUNT);
            assert_int_equal(outcome.readable, records_up_to(RECORD_COUNT) & ~(1U << lost));
        }
    }
}

/* Every other record is beyond repair, claims to be huge, and holds an intact header that does too.
 */
static int64_t bytes_read_for_hostile(size_t pairs)
{
    g_autoptr(GString) file = g_string_new(NULL);
    RfsOptions options = scratch_options();
    char filler[2000] = {0};

    for (size_t i = 0; i < pairs; i++) {
        rfs_put_frame(file, rfs_bytes(filler, sizeof filler));
        rfs_put64(file, RFS_MAX_RECORD_SIZE - i);
        rfs_put64(file, 0x1234);
        rfs_put64(file, pairs * sizeof filler / 2);
        rfs_put32(file, rfs_masked_crc(rfs_bytes(file->str + file->len - 8, 8)));
    }
    g_autoptr(RfsTree) tree =
        open_tree(&options, write_variant("hostile", pairs, rfs_bytes_of_string(file)));
    assert_int_equal(tree->collection->count - tree->collection->damaged_count, pairs);
    return rfs_counter_value(tree->collection->context, RFS_COUNTER_SOURCE_BYTES);
}

static void resuming_after_damage_takes_linear_work(void **state)
{
    assert_in_range(bytes_read_for_hostile(8000), 0, 3 * bytes_read_for_hostile(2000));
}

RUN_TESTS(cmocka_unit_test(in_a_plain_shard_one_flip_costs_one_record),
          cmocka_unit_test(a_gzip_keeps_all_before_the_damage),
          cmocka_unit_test(a_zlib_stream_keeps_all_before_the_damage),
          cmocka_unit_test(later_gzip_members_survive),
          cmocka_unit_test(snappy_damage_costs_only_the_records_of_its_block),
          cmocka_unit_test(lines_are_only_as_good_as_their_member),
          cmocka_unit_test(a_header_wiped_whole_costs_one_record_even_if_it_holds_frames),
          cmocka_unit_test(resuming_after_damage_takes_linear_work))
