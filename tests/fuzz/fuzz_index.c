/* The index loader. The input changes bytes of a real index, whose checksums are then mostly made
 * to fit again, so that the nonsense gets through to the parsers. */
#include "fuzz/target.h"

#include "saved/pages.h"

typedef struct {
    char *name;
    GString *content;
} Index;

static void reseal(GString *file)
{
    RfsSavedHeader *header = (RfsSavedHeader *)file->str;
    uint64_t size = header->page_count * sizeof(RfsPageEntry);

    if (header->directory_offset > file->len || size > file->len - header->directory_offset)
        return;

    char *directory = file->str + header->directory_offset;
    for (char *at = directory; at < directory + size; at += sizeof(RfsPageEntry)) {
        RfsPageEntry entry;
        memcpy(&entry, at, sizeof entry);
        if (entry.offset <= file->len && entry.size <= file->len - entry.offset)
            entry.crc = rfs_crc(0, rfs_bytes(file->str + entry.offset, entry.size));
        memcpy(at, &entry, sizeof entry);
    }
    header->directory_crc = rfs_crc(0, rfs_bytes(directory, size));
}

/* Each change is a page, a place in it and a byte. Past the pages come the directory and the
 * header. */
static void apply_changes(GString *file, const GString *original, RfsParser changes)
{
    const RfsSavedHeader *header = (const RfsSavedHeader *)original->str;

    while (changes.rest.size) {
        uint64_t page = rfs_take_varint(&changes) % (header->page_count + 2);
        RfsPageEntry entry = {.size = sizeof *header};
        if (page < header->page_count)
            memcpy(&entry, original->str + header->directory_offset + page * sizeof entry,
                   sizeof entry);
        else if (page == header->page_count)
            entry = (RfsPageEntry){.offset = header->directory_offset, .size = page * sizeof entry};
        uint64_t place = entry.offset + rfs_take_varint(&changes) % MAX(entry.size, 1);
        ((uint8_t *)file->str)[place] ^= (uint8_t)rfs_take_varint(&changes);
    }
}

static void load_indexes(const RfsOptions *options, const char *folder, Index *indexes)
{
    g_autoptr(RfsTree) tree = open_tree(options, folder);

    for (size_t i = 0; i < 2; i++) {
        g_autofree char *path = rfs_saved_path(&rfs_collection_shard(tree->collection, i)->index);
        g_autofree char *content = NULL;
        gsize size;
        g_assert_true(g_file_get_contents(path, &content, &size, NULL));
        indexes[i] =
            (Index){g_strdup(path + strlen(folder)), g_string_new_len(content, (gssize)size)};
    }
}

/* A forged index may misplace records, but a record that reads is still a whole and true one. */
static void check_record(RfsTree *tree, uint64_t number)
{
    g_autoptr(GString) payload = read_record(tree, number, NULL);
    g_auto(RfsExample) example = {0};

    if (payload) {
        rfs_decode(&rfs_example_decoder, &example, rfs_bytes_of_string(payload), NULL);
        g_assert_cmpuint(example.feature_count, ==, 4);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {
        "info.json",
        "images",
        "images/3.png",
        "features/label/1101.txt",
        "classes/1",
        "intact/skip-1090/all.tfrecord",
        "where-label-eq-1/count",
        "skip-1000/arrays/label.npy",
    };
    static Index indexes[2];
    static const char *folder;
    RfsOptions options = scratch_options();

    options.workers = 1;
    if (!folder)
        load_indexes(&options, folder = example_folder(), indexes);
    for (size_t i = 0; i < 2; i++) {
        const GString *original = indexes[i].content;
        g_autoptr(GString) file = g_string_new_len(original->str, (gssize)original->len);
        if (size && data[0] % 2 == i)
            apply_changes(file, original, (RfsParser){.rest = {data + 1, size - 1}});
        if (size && data[0] < 240)
            reseal(file);
        scratch_file(indexes[i].name, rfs_bytes_of_string(file));
    }

    g_autoptr(RfsTree) tree = rfs_tree_open(&options, (char *[]){(char *)folder, NULL}, NULL);
    for (size_t i = 0; tree && i < G_N_ELEMENTS(paths); i++)
        explore(tree, paths[i]);
    for (uint64_t number = 0; tree && number < 1130; number += 185)
        check_record(tree, number);
    return 0;
}
