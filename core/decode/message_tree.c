#include "decode/message_tree.h"

#include "decode/leaves.h"

/* One field as it came. Those of the messages that are being built form a stack. */
typedef struct RfsOccurrence {
    const RfsFieldInfo *field;
    RfsBytes bytes; /* a message's body, or else whole fields */
    RfsValue key;   /* of a map's entry */
    RfsFieldType type;
    uint32_t arrival;
} Occurrence;

static RfsKind key_kind(const RfsFieldInfo *map)
{
    return rfs_field_kind(rfs_message_field_at(map->message, 0)->type);
}

static RfsValue key_of(RfsExample *example, const RfsFieldInfo *map, RfsBytes entry)
{
    RfsValues values = rfs_run_values(
        example->pager, (RfsRun){entry, 1, rfs_message_field_at(map->message, 0)->type});
    RfsValue key = {0};

    for (RfsValue value; rfs_values_next(&values, &value);)
        key = value;
    if (values.kind == RFS_KIND_BYTES) /* no more than it takes to be refused */
        key.bytes = rfs_example_keep(
            example, rfs_bytes(key.bytes.data, MIN(key.bytes.size, RFS_MAX_NESTED_KEY + 1)));
    return key;
}

static bool has_room(RfsExample *example)
{
    const RfsMessageTree *tree = example->tree;

    return tree->item_count + tree->occurrence_count + tree->unknown_count < RFS_MAX_FIELDS ||
           rfs_example_refuse(example, RFS_TOO_MANY_FIELDS);
}

/* Neighbours in a repeated field of values make one run. */
static bool extends(const Occurrence *last, const Occurrence *next)
{
    return last->field == next->field && last->type == next->type && next->field->is_repeated &&
           !next->field->message && last->bytes.data + last->bytes.size == next->bytes.data;
}

/* A message's fields are pushed just after its branch is added, so that is the last. */
static bool add_unknown(RfsExample *example, RfsBytes field)
{
    RfsMessageTree *tree = example->tree;

    example->has_unknown_fields = true;
    if (tree->unknown_count) {
        RfsUnknownFields *last = &tree->unknowns[tree->unknown_count - 1];

        if (last->owner == tree->item_count &&
            last->fields.data + last->fields.size == field.data) {
            last->fields.size += field.size;
            return true;
        }
    }
    RFS_APPEND(tree, unknown, (RfsUnknownFields){tree->item_count, field});
    return has_room(example);
}

static bool push_fields(RfsExample *example, const RfsMessageType *type, RfsBytes body)
{
    RfsMessageTree *tree = example->tree;
    uint32_t base = tree->occurrence_count;
    RfsParser message = {body};
    RfsField wire = {0};

    for (const uint8_t *start = body.data; rfs_next_field(example->pager, &message, &wire);
         start = message.rest.data) {
        const RfsFieldInfo *field = rfs_message_field(type, rfs_field_number(&wire));
        RfsBytes whole = rfs_bytes(start, (size_t)(message.rest.data - start));

        if (!field && !add_unknown(example, whole))
            return false;
        if (!field)
            continue;
        if (!rfs_field_accepts(field->type, field->is_repeated, rfs_field_wire(&wire)))
            return rfs_example_refuse(example, "a field has another type than the message gives");

        Occurrence next = {
            .field = field,
            .bytes = field->message ? wire.body : whole,
            .key = rfs_field_is_map(field) ? key_of(example, field, wire.body)
                                           : (RfsValue){.bytes = {0}},
            .type = field->type ? field->type : rfs_field_type_of_wire(rfs_field_wire(&wire)),
            .arrival = tree->occurrence_count,
        };
        if (next.arrival > base && extends(&tree->occurrences[next.arrival - 1], &next))
            tree->occurrences[next.arrival - 1].bytes.size += next.bytes.size;
        else if (has_room(example))
            RFS_APPEND(tree, occurrence, next);
        else
            return false;
    }
    return !message.failed || rfs_example_refuse(example, RFS_NOT_PROTOBUF);
}

/* Setting a member of a oneof clears the others. So of the occurrences from `base` on, each oneof
 * keeps those after the last change of member. */
static void settle_oneofs(RfsMessageTree *tree, uint32_t base, uint32_t oneof_count)
{
    g_autofree struct {
        const RfsFieldInfo *member;
        uint32_t since;
    } *latest = g_malloc0_n(oneof_count + 1, sizeof *latest);
    uint32_t kept = base;

    for (uint32_t i = base; i < tree->occurrence_count; i++) {
        const RfsFieldInfo *field = tree->occurrences[i].field;
        if (field->oneof && latest[field->oneof].member != field) {
            latest[field->oneof].member = field;
            latest[field->oneof].since = i;
        }
    }
    for (uint32_t i = base; i < tree->occurrence_count; i++)
        if (i >= latest[tree->occurrences[i].field->oneof].since)
            tree->occurrences[kept++] = tree->occurrences[i];
    tree->occurrence_count = kept;
}

/* 0 if the later one replaces the earlier, is merged into it, or follows it in a list. */
static int compare_slots(const Occurrence *a, const Occurrence *b)
{
    if (a->field != b->field)
        return rfs_compare(a->field->number, b->field->number);
    return rfs_field_is_map(a->field) ? rfs_value_compare(key_kind(a->field), &a->key, &b->key) : 0;
}

static int compare_occurrences(const void *a, const void *b)
{
    int order = compare_slots(a, b);
    return order ? order
                 : rfs_compare(((const Occurrence *)a)->arrival, ((const Occurrence *)b)->arrival);
}

static void sort_from(RfsMessageTree *tree, uint32_t base)
{
    for (uint32_t i = base + 1; i < tree->occurrence_count; i++) {
        if (compare_slots(&tree->occurrences[i - 1], &tree->occurrences[i]) > 0) {
            qsort(tree->occurrences + base, tree->occurrence_count - base, sizeof(Occurrence),
                  compare_occurrences);
            return;
        }
    }
}

static bool add_values(RfsExample *example, const RfsFieldInfo *field, RfsRun run)
{
    RfsMessageTree *tree = example->tree;
    RfsBranch branch = {field, tree->item_count + 1, .run = run};

    if (!rfs_run_count(example->pager, &run, &branch.count))
        return rfs_example_refuse(example, RFS_NOT_PROTOBUF);
    if (branch.count)
        RFS_APPEND(tree, item, branch);
    return has_room(example);
}

static bool add_children(RfsExample *example, const RfsMessageType *type, uint32_t base,
                         unsigned depth);

/* One branch from the occurrences `first` to `end`, which are of one field. */
static bool add_branch(RfsExample *example, uint32_t first, uint32_t end, unsigned depth)
{
    RfsMessageTree *tree = example->tree;
    Occurrence last = tree->occurrences[end - 1];
    uint32_t index = tree->item_count, base = tree->occurrence_count;

    if (!last.field->message)
        return add_values(example, last.field, (RfsRun){last.bytes, last.field->number, last.type});
    if (depth == RFS_MAX_NESTING)
        return rfs_example_refuse(example, RFS_TOO_DEEP);

    RFS_APPEND(tree, item, (RfsBranch){last.field, .key = last.key});
    for (uint32_t i = rfs_field_is_map(last.field) ? end - 1 : first; i < end; i++)
        if (!push_fields(example, last.field->message, tree->occurrences[i].bytes))
            return false;
    if (!add_children(example, last.field->message, base, depth + 1))
        return false;
    tree->items[index].end = tree->item_count;
    return has_room(example);
}

/* Passes the declared fields up to `present`, or all if that is NULL. Of those that are missing,
 * the implicit numbers are zero. */
static bool add_zeros(RfsExample *example, const RfsMessageType *type, size_t *passed,
                      const RfsFieldInfo *present)
{
    while (type->has_implicit_fields && *passed < type->fields->len) {
        const RfsFieldInfo *field = rfs_message_field_at(type, (*passed)++);

        if (field == present)
            break;
        if (field->is_implicit && rfs_field_kind(field->type) != RFS_KIND_BYTES &&
            !add_values(example, field, rfs_zero_run(field->type)))
            return false;
    }
    return true;
}

/* Turns the occurrences from `base` on into branches, and takes them off the stack. */
static bool add_children(RfsExample *example, const RfsMessageType *type, uint32_t base,
                         unsigned depth)
{
    RfsMessageTree *tree = example->tree;

    if (type->oneof_count && tree->occurrence_count > base + 1)
        settle_oneofs(tree, base, type->oneof_count);
    sort_from(tree, base);

    uint32_t next = base, top = tree->occurrence_count;
    size_t passed = 0;
    while (next < top) {
        const RfsFieldInfo *field = tree->occurrences[next].field;
        bool is_list = field->is_repeated && !rfs_field_is_map(field);

        if (!add_zeros(example, type, &passed, field))
            return false;
        while (next < top && tree->occurrences[next].field == field) {
            uint32_t first = next++;
            while (!is_list && next < top &&
                   compare_slots(&tree->occurrences[first], &tree->occurrences[next]) == 0)
                next++;
            if (!add_branch(example, first, next, depth))
                return false;
        }
    }
    tree->occurrence_count = base;
    return add_zeros(example, type, &passed, NULL);
}

bool rfs_message_tree_build(RfsExample *example, const RfsMessageType *type)
{
    RfsMessageTree *tree = example->tree =
        example->tree ? example->tree : g_new0(RfsMessageTree, 1);

    tree->item_count = tree->occurrence_count = tree->unknown_count = 0;
    if (!push_fields(example, type, example->payload))
        return false;
    if (example->payload.size && !tree->occurrence_count)
        return rfs_example_refuse(example, "it has none of the message's fields");
    return add_children(example, type, 0, 0);
}

void rfs_message_tree_free(RfsMessageTree *tree)
{
    g_free(tree->items);
    g_free(tree->occurrences);
    g_free(tree->unknowns);
    g_free(tree);
}

const RfsBranch *rfs_entry_value(const RfsMessageTree *tree, uint32_t index)
{
    for (uint32_t i = index + 1; i < tree->items[index].end; i = tree->items[i].end)
        if (tree->items[i].field->number == 2)
            return &tree->items[i];
    return NULL;
}

RfsRange rfs_unknown_fields_of(const RfsMessageTree *tree, uint32_t owner)
{
    uint32_t first = 0;

    for (uint32_t high = tree->unknown_count; first < high;) {
        uint32_t middle = first + (high - first) / 2;
        if (tree->unknowns[middle].owner < owner)
            first = middle + 1;
        else
            high = middle;
    }

    uint32_t end = first;
    while (end < tree->unknown_count && tree->unknowns[end].owner == owner)
        end++;
    return (RfsRange){first, end};
}
