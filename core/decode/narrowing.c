#include "decode/narrowing.h"

#include "decode/message_tree.h"

static uint64_t put(const RfsPayloadSink *sink, RfsBytes portion, bool is_old)
{
    if (sink && portion.size)
        sink->put(sink->data, portion, is_old);
    return portion.size;
}

static uint64_t put_varint(const RfsPayloadSink *sink, uint64_t value)
{
    uint8_t bytes[RFS_MAX_VARINT_SIZE];
    size_t size = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return put(sink, rfs_bytes(bytes, size), false);
}

static uint64_t put_head(const RfsPayloadSink *sink, uint32_t number, uint64_t body_size)
{
    uint64_t size = put_varint(sink, RFS_TAG(number, SIZED));
    return size + put_varint(sink, body_size);
}

static bool takes_entry(RfsPager *pager, const RfsFeatureFilter *filter, RfsBytes entry,
                        bool is_sequence)
{
    RfsParser fields = {entry};
    RfsBytes key = {entry.data, 0};

    for (RfsField field = {0}; rfs_next_field(pager, &fields, &field);)
        key = field.tag == RFS_TAG(1, SIZED) ? field.body : key;
    if (!pager)
        return filter->takes(filter->data, key, is_sequence);

    g_autoptr(GString) copy = g_string_new(NULL);
    while (key.size)
        rfs_put(copy, rfs_pager_take(pager, &key));
    return filter->takes(filter->data, rfs_bytes_of_string(copy), is_sequence);
}

static uint64_t put_entries(RfsPager *pager, const RfsFeatureFilter *filter, RfsBytes map,
                            bool is_sequence, const RfsPayloadSink *sink)
{
    RfsParser entries = {map};
    RfsField field = {0};
    uint64_t size = 0;

    for (const uint8_t *start = map.data; rfs_next_field(pager, &entries, &field);
         start = entries.rest.data)
        if (field.tag == RFS_TAG(1, SIZED) ? takes_entry(pager, filter, field.body, is_sequence)
                                           : filter->takes_the_rest)
            size += put(sink, rfs_bytes(start, (size_t)(entries.rest.data - start)), true);
    return size;
}

/* Feature lists that come to nothing go altogether, which leaves a plain Example. */
uint64_t rfs_narrow_example(const RfsExample *example, const RfsFeatureFilter *filter,
                            const RfsPayloadSink *sink)
{
    RfsParser fields = {example->payload};
    RfsField field = {0};
    uint64_t size = 0;
    bool has_lists = false; /* or else a second field is an unknown one, as it was to the decoder */

    for (uint32_t i = 0; i < example->feature_count; i++)
        has_lists |= example->features[i].is_sequence;
    for (const uint8_t *start = fields.rest.data; rfs_next_field(example->pager, &fields, &field);
         start = fields.rest.data) {
        bool is_sequence = field.tag == RFS_TAG(2, SIZED) && (has_lists || !field.body.size);

        if (field.tag != RFS_TAG(1, SIZED) && !is_sequence) {
            if (filter->takes_the_rest)
                size += put(sink, rfs_bytes(start, (size_t)(fields.rest.data - start)), true);
            continue;
        }

        uint64_t body_size = put_entries(example->pager, filter, field.body, is_sequence, NULL);
        if (body_size || !is_sequence)
            size += put_head(sink, rfs_field_number(&field), body_size) + body_size;
        if (sink)
            put_entries(example->pager, filter, field.body, is_sequence, sink);
    }
    return size;
}

void rfs_narrow_entries(const RfsExample *example, const RfsFeatureFilter *filter,
                        const RfsPayloadSink *sink)
{
    RfsParser fields = {example->payload};

    for (RfsField field = {0}; rfs_next_field(example->pager, &fields, &field);)
        if (field.tag == RFS_TAG(1, SIZED))
            put_entries(example->pager, filter, field.body, false, sink);
}

void rfs_put_other_fields(const RfsExample *example, const RfsPayloadSink *sink)
{
    RfsParser fields = {example->payload};
    RfsField field = {0};

    for (const uint8_t *start = fields.rest.data; rfs_next_field(example->pager, &fields, &field);
         start = fields.rest.data)
        if (field.tag != RFS_TAG(1, SIZED))
            put(sink, rfs_bytes(start, (size_t)(fields.rest.data - start)), true);
}

enum {
    HAS_LEAF = 1,
    HAS_KEPT_LEAF = 2
};

static unsigned prune(const RfsMessageTree *tree, uint32_t first, uint32_t end, bool is_in_entry,
                      const RfsFeatureFilter *filter);

static unsigned prune_below(const RfsMessageTree *tree, uint32_t index,
                            const RfsFeatureFilter *filter)
{
    const RfsBranch *branch = &tree->items[index];

    if (branch->field->message) {
        RfsRange unknown = rfs_unknown_fields_of(tree, index + 1);
        bool keeps_unknown = filter->takes_the_rest && unknown.start < unknown.end;

        return prune(tree, index + 1, branch->end, rfs_field_is_map(branch->field), filter) |
               (keeps_unknown ? HAS_LEAF | HAS_KEPT_LEAF : 0);
    }
    if (!branch->key.bytes.data)
        return 0;
    return HAS_LEAF | (filter->takes(filter->data, branch->key.bytes, false) ? HAS_KEPT_LEAF : 0);
}

/* The elements of a list stay or go together, so that each keeps its place. An entry of a map goes
 * by itself, and never loses its key. */
static unsigned prune(const RfsMessageTree *tree, uint32_t first, uint32_t end, bool is_in_entry,
                      const RfsFeatureFilter *filter)
{
    RfsBranch *branches = tree->items;
    unsigned all = 0;

    for (uint32_t next = first; first < end;) {
        const RfsFieldInfo *field = branches[first].field;
        unsigned found = 0;

        do {
            found |= prune_below(tree, next, filter);
            next = branches[next].end;
        } while (next < end && branches[next].field == field && !rfs_field_is_map(field));

        bool stays = found ? found & HAS_KEPT_LEAF : filter->takes_the_rest;
        for (; first < next; first = branches[first].end)
            branches[first].is_pruned = !stays && !(is_in_entry && field->number == 1);
        all |= found;
    }
    return all;
}

void rfs_prune_message(const RfsExample *example, const RfsFeatureFilter *filter)
{
    prune(example->tree, 0, example->tree->item_count, false, filter);
}

static bool is_written(const RfsExample *example, const RfsBranch *branch)
{
    return (uintptr_t)branch->run.fields.data - (uintptr_t)example->payload.data <
           example->payload.size;
}

static uint64_t put_unknown_fields(const RfsMessageTree *tree, uint32_t owner,
                                   const RfsPayloadSink *sink)
{
    RfsRange unknown = rfs_unknown_fields_of(tree, owner);
    uint64_t size = 0;

    for (uint64_t i = unknown.start; i < unknown.end; i++)
        size += put(sink, tree->unknowns[i].fields, true);
    return size;
}

/* Puts the body of one message. Without a sink, it leaves the size of each message below in its
 * `count`, for the pass with one. */
static uint64_t put_branches(const RfsExample *example, uint32_t first, uint32_t end,
                             bool with_unknown, const RfsPayloadSink *sink)
{
    uint64_t size = 0;

    for (uint32_t i = first; i < end; i = example->tree->items[i].end) {
        RfsBranch *branch = &example->tree->items[i];
        uint32_t number = branch->field->number;
        bool is_group = branch->field->type == RFS_FIELD_GROUP;

        if (branch->is_pruned)
            continue;
        if (!branch->field->message) {
            size += is_written(example, branch) ? put(sink, branch->run.fields, true) : 0;
            continue;
        }
        if (!sink)
            branch->count = (uint32_t)put_branches(example, i + 1, branch->end, with_unknown, NULL);
        size += branch->count + (is_group ? put_varint(sink, RFS_TAG(number, GROUP_START))
                                          : put_head(sink, number, branch->count));
        if (sink)
            put_branches(example, i + 1, branch->end, with_unknown, sink);
        size += is_group ? put_varint(sink, RFS_TAG(number, GROUP_END)) : 0;
    }
    return size + (with_unknown ? put_unknown_fields(example->tree, first, sink) : 0);
}

uint64_t rfs_narrow_message(const RfsExample *example, const RfsFeatureFilter *filter,
                            const RfsPayloadSink *sink)
{
    rfs_prune_message(example, filter);

    uint32_t end = example->tree->item_count;
    uint64_t size = put_branches(example, 0, end, filter->takes_the_rest, NULL);
    return sink ? put_branches(example, 0, end, filter->takes_the_rest, sink) : size;
}
