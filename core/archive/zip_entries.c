#include "archive/zip_entries.h"

#include "base/limits.h"
#include "storage/read_buffer.h"

#include <zlib.h>

#define LOCAL_MAGIC "PK\3\4"
#define CENTRAL_MAGIC "PK\1\2"
#define DESCRIPTOR_MAGIC "PK\7\10"
#define END_MAGIC "PK\5\6"
#define END64_MAGIC "PK\6\6"
#define LOCATOR_MAGIC "PK\6\7"

/* The sizes of the fixed parts. */
#define MAGIC_SIZE 4
#define LOCAL_SIZE 30
#define CENTRAL_SIZE 46
#define END_SIZE 22
#define END64_SIZE 56
#define LOCATOR_SIZE 20
#define DESCRIPTOR_SIZE 16
#define DESCRIPTOR64_SIZE 24

#define USUAL_EXTRA_SIZE 256
#define ZIP64_EXTRA 1
#define MADE_ON_DOS 0

/* In the Unix mode that a directory entry may have. */
#define FILE_TYPE_BITS 0170000
#define SYMBOLIC_LINK 0120000

enum {
    IS_ENCRYPTED = 1 << 0,
    HAS_DESCRIPTOR = 1 << 3
};

static unsigned load16(const uint8_t *at)
{
    return at[0] | (unsigned)at[1] << 8;
}

static bool begins_record(RfsBytes bytes, const char *magic, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, magic, MAGIC_SIZE) == 0;
}

/* What a member's own header and its entry in the directory have in common. */
typedef struct {
    RfsEntry entry;
    uint64_t unpacked_size;
    bool has_descriptor; /* then its own header may lack the sizes, which follow the data */
    size_t name_size, extra_size;
} Header;

static Header parse_header(const uint8_t *flags)
{
    return (Header){
        .entry = {.flags = load16(flags) & IS_ENCRYPTED ? RFS_ENTRY_ENCRYPTED : 0,
                  .method = load16(flags + 2),
                  .crc = rfs_load32(flags + 8),
                  .size = rfs_load32(flags + 12)},
        .unpacked_size = rfs_load32(flags + 16),
        .has_descriptor = load16(flags) & HAS_DESCRIPTOR,
        .name_size = load16(flags + 20),
        .extra_size = load16(flags + 22),
    };
}

/* A number too large for its field is in an extra field. Returns whether there is such a field. */
static bool apply_zip64(Header *header, RfsBytes extra)
{
    uint64_t *numbers[] = {&header->unpacked_size, &header->entry.size, &header->entry.offset};

    for (RfsParser fields = {.rest = extra}; fields.rest.size >= 4;) {
        const uint8_t *head = rfs_take(&fields, 4).data;
        RfsParser field = {rfs_take(&fields, load16(head + 2))};

        if (load16(head) != ZIP64_EXTRA)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(numbers) && field.rest.size >= 8; i++)
            if (*numbers[i] == UINT32_MAX)
                *numbers[i] = rfs_load64(rfs_take(&field, 8).data);
        return true;
    }
    return false;
}

static bool add_unless_folder(RfsEntryList *list, const Header *header, RfsBytes name,
                              GError **error)
{
    uint8_t last = name.size ? name.data[name.size - 1] : 0;

    return ((last == '/' || last == '\\') && !header->unpacked_size) ||
           rfs_entry_list_add(list, header->entry, name, (RfsBytes){0}, error);
}

typedef struct {
    RfsRange range; /* empty, at 0, if none was found */
    uint64_t count;
} Directory;

/* It has to end where its closing record starts, which rules out that of a zip inside the zip. */
static Directory directory_before(uint64_t end, uint64_t start, uint64_t size, uint64_t count)
{
    return start <= end && end - start == size ? (Directory){{start, end}, count} : (Directory){0};
}

static bool read_end(RfsReadBuffer *input, RfsBytes tail, size_t at, Directory *directory,
                     GError **error)
{
    const uint8_t *end = tail.data + at;
    RfsBytes record;

    if (at < LOCATOR_SIZE || memcmp(end - LOCATOR_SIZE, LOCATOR_MAGIC, MAGIC_SIZE) != 0) {
        *directory = directory_before(input->source->size - tail.size + at, rfs_load32(end + 16),
                                      rfs_load32(end + 12), load16(end + 10));
        return true;
    }

    uint64_t offset = rfs_load64(end - LOCATOR_SIZE + 8);
    if (!rfs_read_buffer_peek(input, offset, END64_SIZE, &record, error))
        return false;
    if (begins_record(record, END64_MAGIC, END64_SIZE))
        *directory = directory_before(offset, rfs_load64(record.data + 48),
                                      rfs_load64(record.data + 40), rfs_load64(record.data + 32));
    return true;
}

/* The closing record is followed by a comment of up to 64 KiB. */
static bool find_directory(RfsReadBuffer *input, Directory *directory, GError **error)
{
    uint64_t file_size = input->source->size;
    size_t size = MIN(file_size, LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    RfsBytes tail;

    *directory = (Directory){0};
    if (!rfs_read_buffer_peek(input, file_size - size, size, &tail, error))
        return false;
    for (size_t at = size; at--;)
        if (begins_record(rfs_bytes(tail.data + at, size - at), END_MAGIC, END_SIZE))
            return read_end(input, tail, at, directory, error);
    return true;
}

static bool list_directory(RfsReadBuffer *input, Directory directory, RfsEntryList *list,
                           bool *is_sound, GError **error)
{
    uint64_t at = directory.range.start, count = 0;

    for (RfsBytes bytes; at < directory.range.end; count++) {
        if (!rfs_read_buffer_peek(input, at, CENTRAL_SIZE, &bytes, error))
            return false;
        if (!begins_record(bytes, CENTRAL_MAGIC, CENTRAL_SIZE))
            break;

        Header header = parse_header(bytes.data + 8);
        size_t size = CENTRAL_SIZE + header.name_size + header.extra_size + load16(bytes.data + 32);
        header.entry.offset = rfs_load32(bytes.data + 42);
        header.entry.flags |= bytes.data[5] == MADE_ON_DOS ? RFS_ENTRY_BACKSLASHES : 0;
        if ((load16(bytes.data + 40) & FILE_TYPE_BITS) == SYMBOLIC_LINK)
            header.entry.flags |= RFS_ENTRY_SYMBOLIC_LINK;
        if (!rfs_read_buffer_peek(input, at, size, &bytes, error))
            return false;
        if (bytes.size < size || header.name_size > RFS_MAX_MEMBER_NAME)
            break;

        RfsBytes name = rfs_bytes(bytes.data + CENTRAL_SIZE, header.name_size);
        apply_zip64(&header, rfs_bytes(name.data + name.size, header.extra_size));
        if (header.entry.method == RFS_METHOD_STORED && header.entry.size != header.unpacked_size &&
            !(header.entry.flags & RFS_ENTRY_ENCRYPTED))
            break;
        if (!add_unless_folder(list, &header, name, error))
            return false;
        at += size;
    }
    /* Some writers let the count wrap around. */
    *is_sound = at == directory.range.end && (uint16_t)count == (uint16_t)directory.count &&
                (at || input->source->size == END_SIZE);
    return true;
}

/* Finds the descriptor that gives its own distance from `start` as the member's size. Without one,
 * the member runs past the end of the file. */
static bool find_descriptor(RfsReadBuffer *input, uint64_t start, Header *header, GError **error)
{
    RfsBytes bytes;

    header->entry.size = header->unpacked_size = UINT64_MAX;
    for (uint64_t at = start;;) {
        if (!rfs_read_buffer_peek(input, at, DESCRIPTOR_SIZE, &bytes, error))
            return false;
        if (bytes.size < DESCRIPTOR_SIZE)
            return true;
        if (begins_record(bytes, DESCRIPTOR_MAGIC, DESCRIPTOR_SIZE) &&
            rfs_load32(bytes.data + 8) == (uint32_t)(at - start)) {
            header->entry.crc = rfs_load32(bytes.data + 4);
            header->entry.size = at - start;
            header->unpacked_size = at - start > 2; /* an empty folder may be deflated */
            return true;
        }

        const uint8_t *next = memmem(bytes.data + 1, bytes.size - 1, DESCRIPTOR_MAGIC, MAGIC_SIZE);
        at += next ? (size_t)(next - bytes.data) : bytes.size - MAGIC_SIZE;
    }
}

/* Adds the member at `*at` and moves past it, unless there is no whole header. */
static bool walk_member(RfsReadBuffer *input, uint64_t *at, RfsEntryList *list, GError **error)
{
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(input, *at, LOCAL_SIZE, &bytes, error))
        return false;
    if (!begins_record(bytes, LOCAL_MAGIC, LOCAL_SIZE))
        return true;

    Header header = parse_header(bytes.data + 6);
    uint64_t start = *at + LOCAL_SIZE + header.name_size + header.extra_size;
    if (!rfs_read_buffer_peek(input, *at, start - *at, &bytes, error))
        return false;
    if (bytes.size < start - *at)
        return true;

    g_autoptr(GString) name =
        g_string_new_len((const char *)bytes.data + LOCAL_SIZE, (gssize)header.name_size);
    bool is_zip64 =
        apply_zip64(&header, rfs_bytes(bytes.data + LOCAL_SIZE + name->len, header.extra_size));
    if (header.has_descriptor && !find_descriptor(input, start, &header, error))
        return false;
    if (header.entry.size > list->size - start) {
        header.entry.size = list->size - start;
        header.entry.flags |= RFS_ENTRY_CUT;
    }
    header.entry.offset = *at;
    *at = start + header.entry.size;
    if (header.has_descriptor)
        *at += is_zip64 || header.entry.size >= UINT32_MAX ? DESCRIPTOR64_SIZE : DESCRIPTOR_SIZE;
    return add_unless_folder(list, &header, rfs_bytes_of_string(name), error);
}

/* All members were seen only if the walk arrives at what is left of the directory. */
static bool walk_members(RfsReadBuffer *input, RfsEntryList *list, GError **error)
{
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(input, 0, MAGIC_SIZE, &bytes, error))
        return false;

    bool is_part = rfs_bytes_start_with(bytes, DESCRIPTOR_MAGIC);
    if (is_part && !input->source->member)
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s is a damaged zip archive, or one part of a split one (zip -s 0 joins "
                        "the parts)",
                        list->path);

    uint64_t at = is_part ? MAGIC_SIZE : 0;
    list->flags |= RFS_LIST_NO_DIRECTORY;
    g_array_set_size(list->entries, 0);
    for (uint64_t before = UINT64_MAX; at != before;) {
        before = at;
        if (!walk_member(input, &at, list, error))
            return false;
    }
    return rfs_read_buffer_peek(input, at, MAGIC_SIZE, &bytes, error) &&
           (begins_record(bytes, CENTRAL_MAGIC, MAGIC_SIZE) ||
            rfs_entry_list_add_lost(list, MIN(at, list->size), RFS_ENTRY_TAIL, error));
}

/* A link's target is its content. One flipped bit makes a file's mode that of a link, so the member
 * stays a file unless its content can be a path. */
static bool read_link(RfsSource *source, RfsEntryList *list, RfsEntry *entry, GError **error)
{
    char target[RFS_MAX_MEMBER_NAME];
    uint64_t start = 0;

    entry->flags &= ~(unsigned)RFS_ENTRY_SYMBOLIC_LINK;
    if (entry->method != RFS_METHOD_STORED || !entry->size || entry->size > sizeof target)
        return true;
    if (!rfs_zip_locate(source, entry, &start, error) ||
        (start && !rfs_source_read(source, start, (uint8_t *)target, entry->size, error)))
        return false;
    if (!start || memchr(target, 0, entry->size) || memchr(target, '\n', entry->size) ||
        crc32_z(0, (uint8_t *)target, entry->size) != entry->crc)
        return true;
    entry->flags |= RFS_ENTRY_SYMBOLIC_LINK;
    entry->link = g_string_chunk_insert_len(list->names, target, (gssize)entry->size);
    return true;
}

static bool read_links(RfsSource *source, RfsEntryList *list, GError **error)
{
    for (unsigned i = 0; i < list->entries->len; i++) {
        RfsEntry *entry = &g_array_index(list->entries, RfsEntry, i);
        if (entry->flags & RFS_ENTRY_SYMBOLIC_LINK && !read_link(source, list, entry, error))
            return false;
    }
    return true;
}

bool rfs_zip_list(RfsSource *source, RfsEntryList *list, GError **error)
{
    g_auto(RfsReadBuffer) input = {source, 4 * source->storage->cost.seek};
    Directory directory;
    bool is_sound;

    list->size = source->size;
    return find_directory(&input, &directory, error) &&
           list_directory(&input, directory, list, &is_sound, error) &&
           (is_sound ? read_links(source, list, error) : walk_members(&input, list, error));
}

static bool agrees(const Header *own, const RfsEntry *entry)
{
    bool has_size =
        !own->has_descriptor && own->entry.size != UINT32_MAX && !(entry->flags & RFS_ENTRY_CUT);

    return own->entry.method == entry->method &&
           own->entry.flags == (entry->flags & RFS_ENTRY_ENCRYPTED) &&
           (!has_size || own->entry.size == entry->size);
}

static bool are_whole_fields(RfsBytes extra)
{
    RfsParser fields = {.rest = extra};

    while (fields.rest.size >= 4)
        rfs_take(&fields, load16(rfs_take(&fields, 4).data + 2));
    return !fields.failed && !fields.rest.size;
}

/* Nothing else states the size of a header's extra fields, and a wrong one would move the member
 * into its neighbour. So if they do not add up, another header has to follow the data. */
static bool check_place(RfsReadBuffer *input, RfsRange extra, uint64_t size, bool *is_right,
                        GError **error)
{
    RfsBytes bytes;

    if (!rfs_read_buffer_peek(input, extra.start, extra.end - extra.start, &bytes, error))
        return false;
    if ((*is_right = are_whole_fields(rfs_bytes(bytes.data, extra.end - extra.start))))
        return true;
    if (!rfs_read_buffer_peek(input, extra.end + size, MAGIC_SIZE, &bytes, error))
        return false;
    *is_right = rfs_bytes_start_with(bytes, "PK");
    return true;
}

bool rfs_zip_locate(RfsSource *source, const RfsEntry *entry, uint64_t *start, GError **error)
{
    g_auto(RfsReadBuffer) input = {source, USUAL_EXTRA_SIZE};
    size_t name_size = strlen(entry->name), size = LOCAL_SIZE + name_size;
    bool is_right;
    RfsBytes bytes;

    *start = 0;
    if (!rfs_read_buffer_peek(&input, entry->offset, size, &bytes, error))
        return false;
    if (!begins_record(bytes, LOCAL_MAGIC, size))
        return true;

    Header own = parse_header(bytes.data + 6);
    RfsRange extra = {entry->offset + size, entry->offset + size + own.extra_size};
    if (own.name_size != name_size ||
        memcmp(bytes.data + LOCAL_SIZE, entry->name, name_size) != 0 || !agrees(&own, entry) ||
        extra.end > source->size || entry->size > source->size - extra.end)
        return true;
    if (!check_place(&input, extra, entry->size, &is_right, error))
        return false;
    *start = is_right ? extra.end : 0;
    return true;
}
