/* Reading and rendering ahead, on a clock that the tests set. */
#include "support/unit.h"
#include "tree/render_ahead.h"

#include <stdatomic.h>

#define COUNT 8000
#define RECORD_SIZE 1000
#define READ_SIZE (128 * RFS_KIB)

static GPtrArray *payloads;
static GString *frames;
static _Atomic int64_t time_now, tick;

static int64_t read_clock(void)
{
    return atomic_fetch_add(&time_now, tick);
}

/* The clock goes on by `pace` whenever it is read. */
static RfsTree *open_shard(const char *name, uint64_t memory, int64_t pace)
{
    g_autofree char *path = g_build_filename(scratch_folder(), name, NULL);
    RfsOptions options = scratch_options();

    if (!payloads) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        g_autoptr(GString) packed = g_string_new(NULL);

        payloads = new_payloads();
        for (int i = 0; i < COUNT; i++)
            put_words(add_payload(payloads), random, RECORD_SIZE);
        frames = frames_of(payloads);
        put_deflated(packed, rfs_bytes_of_string(frames), RFS_COMPRESSION_GZIP, 1);
        scratch_file("plain", rfs_bytes_of_string(frames));
        scratch_file("packed", rfs_bytes_of_string(packed));
    }
    time_now = G_TIME_SPAN_HOUR;
    tick = pace;
    options.now = read_clock;
    options.memory = memory;
    options.prefetch = 128 * RFS_KIB;

    RfsTree *tree = open_tree(&options, path);
    tree->collection->context->cores = 2;
    return tree;
}

static RfsNode resolve(RfsTree *tree, const char *path)
{
    RfsNode node;

    assert_true(rfs_tree_resolve(tree, path, &node, NULL));
    return node;
}

static void check_record(const RfsNode *records, uint64_t client, uint64_t position)
{
    uint8_t buffer[2 * RECORD_SIZE];
    size_t size = sizeof buffer;
    RfsFile file;

    assert_true(rfs_folder_open(records->folder, position, &file, NULL));
    assert_true(rfs_file_read(&file, client, 0, buffer, &size, NULL));
    assert_true(rfs_view_map(records->folder->view, NULL, &position, 1, NULL));
    assert_true(
        rfs_bytes_equal(rfs_bytes(buffer, size), rfs_bytes_of_string(payloads->pdata[position])));
}

static int64_t counter(const RfsTree *tree, RfsCounter which)
{
    return rfs_counter_value(tree->collection->context, which);
}

/* A reader goes in order and falls silent. Then others go on from there in jumps, which would not
 * make a new reader. Returns how many of their 20 records had been prefetched. */
static int64_t hits_after_silence(int64_t silence)
{
    g_autoptr(RfsTree) tree = open_shard("plain", 256 * RFS_MIB, 0);
    g_auto(RfsNode) records = resolve(tree, "records"), others = resolve(tree, "skip-7000/records");
    uint64_t position = 0;

    for (; position < 500; position++)
        check_record(&records, 1, position);
    time_now += silence;
    for (uint64_t other = 0; other < 20; other++) /* which makes the scheduler look at the clock */
        check_record(&others, 2, other);

    int64_t before = counter(tree, RFS_COUNTER_PREFETCH_HITS);
    for (uint64_t i = 0; i < 20; i++) {
        position += 70 + i;
        check_record(&records, 3 + i, position);
    }
    return counter(tree, RFS_COUNTER_PREFETCH_HITS) - before;
}

static void a_reader_outlasts_a_pause_but_not_half_a_minute(void **state)
{
    assert_int_equal(hits_after_silence(29 * G_TIME_SPAN_SECOND), 20);
    assert_in_range(hits_after_silence(31 * G_TIME_SPAN_SECOND), 0, 2);
}

/* One thread reads for two readers, so a wait for the other can end only by the clock. */
static void readers_of_one_sweep_get_their_bytes_at_any_pace(void **state)
{
    for (int64_t pace = G_TIME_SPAN_SECOND / 10; pace < G_TIME_SPAN_MINUTE; pace *= 100) {
        g_autoptr(RfsTree) tree = open_shard("packed", 4 * RFS_MIB, pace);
        g_auto(RfsNode) first = resolve(tree, "shuffle-1/records"),
                        second = resolve(tree, "shuffle-2/records");

        for (uint64_t position = 0; position < 40; position++) {
            check_record(&first, 1, position);
            check_record(&second, 2, position);
        }
        assert_in_range(counter(tree, RFS_COUNTER_SWEEPS), 1, INT64_MAX);
    }
}

/* Reads on from `*offset` for 2 MiB. Returns whether the last read came from a stripe. */
static bool stream_on(const RfsNode *all, uint64_t client, uint64_t *offset)
{
    bool is_from_stripe = false;

    for (uint64_t end = *offset + 2 * RFS_MIB; *offset < end; *offset += READ_SIZE) {
        g_auto(RfsOutput) output = {0};

        assert_true(rfs_file_output(&all->file, NULL, client, *offset, READ_SIZE, &output, NULL));
        assert_int_equal(output.count, 1);
        assert_int_equal(output.parts[0].iov_len, READ_SIZE);
        assert_memory_equal(output.parts[0].iov_base, frames->str + *offset, READ_SIZE);
        is_from_stripe = output.blocks[0]->size >= 2 * READ_SIZE;
    }
    return is_from_stripe;
}

static void rendering_ahead_uses_only_cores_that_are_idle(void **state)
{
    g_autoptr(RfsTree) tree = open_shard("plain", 32 * RFS_MIB, 0);
    g_auto(RfsNode) first = resolve(tree, "all.tfrecord"),
                    second = resolve(tree, "take-7999/all.tfrecord");
    uint64_t first_offset = 0, second_offset = 0;

    assert_true(stream_on(&first, 1, &first_offset));
    assert_false(stream_on(&second, 2, &second_offset));
    assert_false(stream_on(&first, 1, &first_offset));
    time_now += G_TIME_SPAN_SECOND / 10;
    assert_true(stream_on(&second, 2, &second_offset));
    rfs_render_ahead_forget(&first.file);
    rfs_render_ahead_forget(&second.file);
}

static void nothing_is_rendered_ahead_for_no_client(void **state)
{
    g_autoptr(RfsTree) tree = open_shard("plain", 32 * RFS_MIB, 0);
    g_auto(RfsNode) all = resolve(tree, "all.tfrecord");

    assert_false(stream_on(&all, 0, &(uint64_t){0}));
}

RUN_TESTS(cmocka_unit_test(a_reader_outlasts_a_pause_but_not_half_a_minute),
          cmocka_unit_test(readers_of_one_sweep_get_their_bytes_at_any_pace),
          cmocka_unit_test(rendering_ahead_uses_only_cores_that_are_idle),
          cmocka_unit_test(nothing_is_rendered_ahead_for_no_client))
