/* The inode table, and the gate that is keyed by its numbers. */
#include "support/unit.h"

#include "fs/ahead/gate.h"

typedef struct {
    RfsTree *tree;
    RfsInodes *inodes;
    RfsDirectory *root;
    RfsGate *gate;
} Table;

static Table open_table(void)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    RfsOptions options = scratch_options();
    Table table;

    options.memory = RFS_MIB;
    rfs_put_frame(frames, rfs_bytes_of_text("only"));
    table.tree = open_tree(&options, scratch_file("shard", rfs_bytes_of_string(frames)));
    table.inodes = rfs_inodes_new(table.tree);
    table.root = rfs_inodes_hold(table.inodes, 1);
    table.gate = rfs_gate_new(table.tree->collection->context, table.inodes);
    return table;
}

static void close_table(Table *table)
{
    rfs_gate_free(table->gate);
    rfs_inodes_free(table->inodes);
    rfs_tree_free(table->tree);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, close_table)

static RfsDirectory *look_up(const Table *table, RfsDirectory *parent, const char *name)
{
    RfsFound found;

    assert_true(rfs_folder_find(parent->folder, name, &found, NULL));
    return rfs_inodes_intern(table->inodes, parent, name, &found, NULL);
}

static bool is_known(const Table *table, uint64_t inode)
{
    RfsDirectory *directory = rfs_inodes_hold(table->inodes, inode);

    if (directory)
        rfs_inodes_release(table->inodes, directory, 1);
    return directory;
}

static uint64_t memory_of(const Table *table)
{
    return rfs_cache_used(table->tree->collection->context->cache);
}

static void a_files_number_leads_back_to_its_folder_and_entry(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *folders[] = {table.root, look_up(&table, table.root, "records")};
    const uint64_t entries[] = {0, 1, UINT32_MAX, RFS_NO_ENTRY - 1};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        assert_true(rfs_inode_is_folder(rfs_directory_inode(folders[i])));
        for (size_t j = 0; j < G_N_ELEMENTS(entries); j++) {
            uint64_t inode = rfs_entry_inode(folders[i], entries[j]);
            assert_false(rfs_inode_is_folder(inode));
            assert_int_equal(rfs_inode_entry(inode), entries[j]);
            assert_ptr_equal(rfs_inodes_hold(table.inodes, inode), folders[i]);
        }
    }
}

static void the_low_bits_of_numbers_tell_folders_apart(void **state)
{
    g_auto(Table) table = open_table();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (int i = 1; i <= 1000; i++) {
        g_autofree char *name = g_strdup_printf("take-%d", i);
        const RfsDirectory *folder = look_up(&table, table.root, name);
        g_hash_table_add(seen, GSIZE_TO_POINTER(rfs_directory_inode(folder) % 65536));
        g_hash_table_add(seen, GSIZE_TO_POINTER(rfs_entry_inode(folder, 0) % 65536));
    }
    assert_in_range(g_hash_table_size(seen), 1900, 2000);
}

static void numbers_rise_with_entries(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *records = look_up(&table, table.root, "records");

    for (uint64_t entry = 1; entry < RFS_MAX_VIEW_RECORDS; entry += entry / 3 + 1)
        assert_true(rfs_entry_inode(records, entry - 1) < rfs_entry_inode(records, entry));
}

static void a_listed_folder_shows_the_number_that_its_listing_gave(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *unlisted = look_up(&table, table.root, "take-1");
    RfsFound found;

    assert_true(rfs_folder_find(table.root->folder, "records", &found, NULL));
    assert_int_equal(rfs_inodes_intern(table.inodes, table.root, "records", &found, NULL)->st_ino,
                     rfs_entry_inode(table.root, found.number));
    assert_int_equal(unlisted->st_ino, rfs_directory_inode(unlisted));
}

static void a_folder_lasts_while_it_or_a_child_is_referred_to(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *view = look_up(&table, table.root, "take-1");
    RfsDirectory *records = look_up(&table, view, "records");
    uint64_t view_inode = rfs_directory_inode(view), records_inode = rfs_directory_inode(records);
    g_autoptr(GString) path = g_string_new("/mnt");

    rfs_put_directory_path(path, records);
    assert_string_equal(path->str, "/mnt/take-1/records");
    assert_ptr_equal(look_up(&table, table.root, "take-1"), view);
    rfs_inodes_release(table.inodes, view, 2);
    assert_true(is_known(&table, view_inode));

    rfs_inodes_release(table.inodes, records, 1);
    assert_false(is_known(&table, view_inode) || is_known(&table, records_inode));
    assert_int_not_equal(rfs_directory_inode(look_up(&table, table.root, "take-1")), view_inode);

    rfs_inodes_release(table.inodes, table.root, 1000);
    assert_true(is_known(&table, 1));
}

/* Looks up VIEW/records, forgets both, and returns who owns what is cached for the latter. */
static uint64_t visit(const Table *table, int take)
{
    g_autofree char *name = g_strdup_printf("take-%d", take);
    RfsDirectory *view = look_up(table, table->root, name);
    RfsDirectory *records = look_up(table, view, "records");
    uint64_t owner = records->folder->owner;

    rfs_inodes_release(table->inodes, view, 1);
    rfs_inodes_release(table->inodes, records, 1);
    return owner;
}

static void only_the_last_forgotten_folders_keep_what_is_cached_for_them(void **state)
{
    g_auto(Table) table = open_table();
    uint64_t first = visit(&table, 1000), memory = 0;

    assert_int_not_equal(visit(&table, 1001), first);
    assert_int_equal(visit(&table, 1000), first);
    for (int i = 0; i < 2 * RFS_FORGOTTEN_KEPT; i++) {
        visit(&table, 2000 + i);
        if (i == RFS_FORGOTTEN_KEPT)
            memory = memory_of(&table);
    }
    assert_int_equal(memory_of(&table), memory);
    assert_int_not_equal(visit(&table, 1000), first);
}

static bool can_push(const Table *table, const RfsDirectory *directory, uint64_t number)
{
    bool has_begun = rfs_gate_begin_push(table->gate, directory, number);

    assert_int_equal(has_begun, !rfs_gate_is_published(table->gate, directory, number));
    if (has_begun)
        rfs_gate_end_push(table->gate, directory, number);
    return has_begun;
}

static void the_gate_refuses_exactly_the_published_files(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *records = look_up(&table, table.root, "records");
    RfsDirectory *batches = look_up(&table, table.root, "batches");

    for (uint64_t number = 0; number < 3000; number += 7)
        rfs_gate_publish(table.gate, records, number);
    for (uint64_t number = 0; number < 3000; number++) {
        assert_int_equal(can_push(&table, records, number), number % 7 != 0);
        assert_true(can_push(&table, batches, number));
    }
}

static void out_of_memory_the_gate_errs_on_the_safe_side(void **state)
{
    g_auto(Table) table = open_table();
    RfsDirectory *records = look_up(&table, table.root, "records");
    uint64_t memory = memory_of(&table);

    for (uint64_t i = 0; i < 5000; i++) {
        rfs_gate_publish(table.gate, records, i << 20);
        assert_in_range(memory_of(&table) - memory, 0, RFS_MIB / 8);
    }
    for (uint64_t i = 0; i < 5000; i++)
        assert_false(can_push(&table, records, i << 20));
    assert_true(can_push(&table, look_up(&table, table.root, "batches"), 0));
}

typedef struct {
    const Table *table;
    _Atomic bool is_pushing;
    bool met_the_push;
} Race;

static void *publish_first(void *data)
{
    Race *race = data;

    rfs_gate_publish(race->table->gate, race->table->root, 0);
    race->met_the_push = race->is_pushing;
    return NULL;
}

static void publishing_waits_for_a_push_of_that_file_alone(void **state)
{
    g_auto(Table) table = open_table();
    Race race = {&table, true};

    assert_true(rfs_gate_begin_push(table.gate, table.root, 0));
    assert_true(rfs_gate_begin_push(table.gate, table.root, 2));
    GThread *publisher = g_thread_new("publisher", publish_first, &race);
    rfs_gate_publish(table.gate, table.root, 1);
    rfs_gate_end_push(table.gate, table.root, 2); /* another lane's push must not let it through */
    g_usleep(50000);
    race.is_pushing = false;
    rfs_gate_end_push(table.gate, table.root, 0);
    g_thread_join(publisher);
    assert_false(race.met_the_push);
    assert_false(can_push(&table, table.root, 0));
}

RUN_TESTS(cmocka_unit_test(a_files_number_leads_back_to_its_folder_and_entry),
          cmocka_unit_test(the_low_bits_of_numbers_tell_folders_apart),
          cmocka_unit_test(numbers_rise_with_entries),
          cmocka_unit_test(a_listed_folder_shows_the_number_that_its_listing_gave),
          cmocka_unit_test(a_folder_lasts_while_it_or_a_child_is_referred_to),
          cmocka_unit_test(only_the_last_forgotten_folders_keep_what_is_cached_for_them),
          cmocka_unit_test(the_gate_refuses_exactly_the_published_files),
          cmocka_unit_test(out_of_memory_the_gate_errs_on_the_safe_side),
          cmocka_unit_test(publishing_waits_for_a_push_of_that_file_alone))
