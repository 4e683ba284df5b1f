#include "archive/tar_entries.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"
#include "syntax/ustar.h"

#include <inttypes.h>

#define PORTION_SIZE (64 * RFS_KIB)
#define END_BLOCKS 2

/* Where GNU's old header of a sparse file, and each block after it, says that another follows. */
#define HEADER_IS_EXTENDED 482
#define BLOCK_IS_EXTENDED 504

/* What extension headers have said of the next member. */
typedef struct {
    GString *name, *link;
    uint64_t size;
    bool has_size, is_sparse;
    bool is_lost; /* one of them was damaged, so its name and size cannot be trusted */
    bool is_due;
} Pending;

typedef struct {
    RfsPeek peek;
    void *input;
    RfsEntryList *list;
    uint64_t offset;
    Pending next;
    bool is_searching; /* for a header, after a damaged one */
    unsigned zeros;    /* how many blank blocks there have just been in the place of a header */
    uint64_t stray;    /* where bytes follow the end of the archive, or 0 */
} Walk;

static void reset_pending(Pending *next)
{
    *next = (Pending){g_string_truncate(next->name, 0), g_string_truncate(next->link, 0)};
}

static RfsBytes text_of(const char *field, size_t size)
{
    return rfs_bytes(field, strnlen(field, size));
}

/* A header has dozens of bytes that are not zero, so a flipped bit or two do not make one. */
static bool is_blank(const uint8_t *block)
{
    size_t marks = 0;

    for (size_t i = 0; i < RFS_TAR_BLOCK; i++)
        marks += block[i] != 0;
    return marks < 8;
}

static void set_text(GString *text, RfsBytes value)
{
    rfs_put(g_string_truncate(text, 0), value);
}

static bool take_pax_value(Pending *next, const char *key, const char *value)
{
    next->is_sparse |= g_str_has_prefix(key, "GNU.sparse.");
    if (g_str_has_prefix(key, "GNU.sparse.name=") ||
        (g_str_has_prefix(key, "path=") && !(next->is_sparse && next->name->len)))
        g_string_assign(next->name, value);
    else if (g_str_has_prefix(key, "linkpath="))
        g_string_assign(next->link, value);
    else if (g_str_has_prefix(key, "size="))
        return next->has_size =
                   rfs_eat_digits(&value, &next->size) && !*value && next->size <= INT64_MAX / 2;
    return true;
}

/* Each record is "LENGTH KEY=VALUE\n", and a value may hold any bytes. It changes `text`. */
static bool parse_pax(Pending *next, GString *text)
{
    for (char *record = text->str, *end = record + text->len; record < end && *record;) {
        const char *key = record;
        uint64_t length;

        if (!rfs_eat_digits(&key, &length) || !rfs_eat(&key, " ") ||
            length <= (size_t)(key - record) || length > (size_t)(end - record) ||
            record[length - 1] != '\n')
            return false;
        record[length - 1] = '\0';

        const char *equals = strchr(key, '=');
        if (!equals || !take_pax_value(next, key, equals + 1))
            return false;
        record += length;
    }
    return true;
}

static bool take_extension(Walk *walk, char type, uint64_t size, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t start = walk->offset - RFS_TAR_BLOCK;
    Pending *next = &walk->next;

    if (size > RFS_MAX_SIDE_FILE)
        return rfs_fail(error, RFS_ERROR_LIMIT,
                        "%s: the extended header at byte %" PRIu64 " is past the limit of 16 MiB",
                        walk->list->path, start);
    next->is_due = true;
    for (RfsBytes portion; text->len < size;) {
        size_t wanted = MIN(size - text->len, PORTION_SIZE);

        if (!walk->peek(walk->input, walk->offset + text->len, wanted, &portion, error))
            return false;
        if (portion.size < wanted)
            return true;
        rfs_put(text, rfs_bytes(portion.data, wanted));
    }
    if (type == 'L' || type == 'K') {
        set_text(type == 'L' ? next->name : next->link, text_of(text->str, text->len));
        return true;
    }
    if (parse_pax(next, text))
        return true;
    next->is_lost = true;
    return rfs_entry_list_add_lost(walk->list, start, 0, error);
}

static bool skip_sparse_map(Walk *walk, const RfsTarHeader *header, GError **error)
{
    RfsBytes block;

    for (bool is_extended = ((const char *)header)[HEADER_IS_EXTENDED]; is_extended;
         walk->offset += RFS_TAR_BLOCK) {
        if (!walk->peek(walk->input, walk->offset, RFS_TAR_BLOCK, &block, error))
            return false;
        is_extended = block.size >= RFS_TAR_BLOCK && block.data[BLOCK_IS_EXTENDED];
    }
    return true;
}

static unsigned flags_of(char type, const Pending *next)
{
    return (type == '1' ? RFS_ENTRY_HARD_LINK : 0) | (type == '2' ? RFS_ENTRY_SYMBOLIC_LINK : 0) |
           (type == 'S' || next->is_sparse ? RFS_ENTRY_SPARSE : 0) |
           (type == 'M' ? RFS_ENTRY_CONTINUED : 0);
}

static bool add_member(Walk *walk, const RfsTarHeader *header, uint64_t size, GError **error)
{
    Pending *next = &walk->next;

    /* GNU's format has times where ustar has the prefix. */
    if (!next->name->len) {
        if (memcmp(header->magic, "ustar", sizeof header->magic) == 0 && *header->prefix)
            g_string_printf(next->name, "%.*s/", (int)sizeof header->prefix, header->prefix);
        rfs_put(next->name, text_of(header->name, sizeof header->name));
    }
    if (!next->link->len)
        set_text(next->link, text_of(header->link, sizeof header->link));

    /* These are devices, folders, pipes, GNU's lists of folders and its volume labels. */
    bool is_file = !(header->type && strchr("3456DV", header->type)) &&
                   !g_str_has_suffix(next->name->str, "/");
    RfsEntry entry = {.offset = walk->offset, .size = size, .flags = flags_of(header->type, next)};
    return !is_file || next->is_lost ||
           rfs_entry_list_add(walk->list, entry, rfs_bytes_of_string(next->name),
                              rfs_bytes_of_string(next->link), error);
}

static bool is_extension(char type)
{
    return type && strchr("xXLK", type);
}

static bool take_header(Walk *walk, const RfsTarHeader *header, uint64_t size, GError **error)
{
    walk->is_searching = false;
    walk->offset += RFS_TAR_BLOCK;
    if (is_extension(header->type)) {
        if (!take_extension(walk, header->type, size, error))
            return false;
    } else if (header->type != 'g') {
        size = walk->next.has_size ? walk->next.size : size;
        size = header->type >= '1' && header->type <= '6' ? 0 : size;
        if ((header->type == 'S' && !skip_sparse_map(walk, header, error)) ||
            !add_member(walk, header, size, error))
            return false;
        walk->is_searching = walk->next.is_lost; /* its size may have been in the extension */
        reset_pending(&walk->next);
    }
    walk->offset += rfs_round_up(size, RFS_TAR_BLOCK);
    return true;
}

static bool is_header_at(Walk *walk, uint64_t offset, bool may_be_blank, bool *is_header,
                         GError **error)
{
    RfsBytes block;
    uint64_t size;

    if (!walk->peek(walk->input, offset, RFS_TAR_BLOCK, &block, error))
        return false;
    *is_header = block.size >= RFS_TAR_BLOCK &&
                 (rfs_tar_header_is_valid((const RfsTarHeader *)block.data, &size) ||
                  (may_be_blank && is_blank(block.data)));
    return true;
}

/* If the lost member is an archive itself, a search would take its members for ours. So then the
 * damaged header's size is used, provided that it leads somewhere. */
static bool pass_damaged_header(Walk *walk, const RfsTarHeader *header, GError **error)
{
    uint64_t start = walk->offset, size;
    bool holds_archive = false, is_size_right = false;

    walk->offset += RFS_TAR_BLOCK;
    if (walk->is_searching)
        return true;
    walk->is_searching = true;
    reset_pending(&walk->next);
    walk->next.is_lost = is_extension(header->type) ||
                         g_strstr_len(header->name, sizeof header->name, "PaxHeader") ||
                         g_strstr_len(header->name, sizeof header->name, "@LongLink");
    if (rfs_tar_number(header->size, sizeof header->size, &size) &&
        (!is_header_at(walk, walk->offset, false, &holds_archive, error) ||
         (holds_archive && !is_header_at(walk, walk->offset + rfs_round_up(size, RFS_TAR_BLOCK),
                                         true, &is_size_right, error))))
        return false;
    walk->offset += is_size_right ? rfs_round_up(size, RFS_TAR_BLOCK) : 0;
    return rfs_entry_list_add_lost(walk->list, start, 0, error);
}

/* Bytes after the zeros that end an archive are no part of it. But those zeros were damage if more
 * of an archive follows: a header, or another end. */
static bool count_stray_as_lost(Walk *walk, GError **error)
{
    uint64_t start = walk->stray;

    walk->stray = 0;
    return !start || rfs_entry_list_add_lost(walk->list, start, 0, error);
}

/* `rest` is what is left, which is less than a block. */
static bool finish(Walk *walk, RfsBytes rest, GError **error)
{
    if (walk->stray)
        return walk->zeros < END_BLOCKS || count_stray_as_lost(walk, error);

    bool is_cut = walk->next.is_due || (rest.size && *rest.data && !walk->zeros);
    walk->list->flags |= walk->zeros ? 0 : RFS_LIST_UNTERMINATED;
    return !is_cut || rfs_entry_list_add_lost(walk->list, walk->offset, RFS_ENTRY_TAIL, error);
}

static bool take_block(Walk *walk, const RfsTarHeader *header, GError **error)
{
    bool is_past_end = walk->stray || (walk->zeros >= END_BLOCKS && !walk->is_searching);
    uint64_t size;

    walk->zeros = is_blank((const uint8_t *)header) ? walk->zeros + 1 : 0;
    if (!walk->zeros && rfs_tar_header_is_valid(header, &size))
        return count_stray_as_lost(walk, error) && take_header(walk, header, size, error);
    if (!walk->zeros && !is_past_end)
        return pass_damaged_header(walk, header, error);
    if (!walk->zeros && !walk->stray)
        walk->stray = walk->offset;
    walk->offset += RFS_TAR_BLOCK;
    return true;
}

bool rfs_tar_list(RfsPeek peek, void *input, RfsEntryList *list, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL), link = g_string_new(NULL);
    Walk walk = {peek, input, list, .next = {name, link}};

    list->flags |= RFS_LIST_KNOWS_END;
    for (RfsTarHeader header;;) {
        RfsBytes block;

        if (!peek(input, walk.offset, RFS_TAR_BLOCK, &block, error))
            return false;
        if (block.size < RFS_TAR_BLOCK)
            return finish(&walk, block, error);
        memcpy(&header, block.data, sizeof header);
        if (!take_block(&walk, &header, error))
            return false;
    }
}

bool rfs_tar_end_list(RfsEntryList *list, GError **error)
{
    RfsEntry *last =
        list->entries->len ? &g_array_index(list->entries, RfsEntry, list->entries->len - 1) : NULL;

    if (!last || last->offset + last->size <= list->size)
        return true;
    last->offset = MIN(last->offset, list->size);
    last->size = list->size - last->offset;
    last->flags |= RFS_ENTRY_CUT;
    return rfs_entry_list_add_lost(list, list->size, RFS_ENTRY_TAIL, error);
}
