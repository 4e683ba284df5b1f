#include "decode/message_decoder.h"

#include "decode/descriptor_set.h"
#include "decode/leaves.h"
#include "decode/message_tree.h"
#include "decode/narrowing.h"

/* `list` is the innermost list of messages that the branches are in, or NULL. */
static bool flatten_siblings(RfsExample *example, uint32_t first, uint32_t end,
                             const RfsLeafPath *list);

/* Under the current path. */
static bool flatten_content(RfsExample *example, uint32_t index, const RfsLeafPath *list)
{
    RfsBranch *branch = &example->tree->items[index];
    bool is_repeated = branch->field->is_repeated;

    if (branch->field->message)
        return flatten_siblings(example, index + 1, branch->end,
                                is_repeated ? rfs_leaves_add_element(example) : list);

    RfsLeafPath *path =
        rfs_leaves_add(example, branch->run, branch->count, is_repeated ? NULL : list);
    if (path && (list || is_repeated))
        path->marks |= RFS_MARK_REPEATED;
    branch->key.bytes = path ? path->key : (RfsBytes){0};
    return true;
}

static bool flatten_branch(RfsExample *example, uint32_t index, const RfsLeafPath *list)
{
    const RfsMessageTree *tree = example->tree;
    const RfsFieldInfo *field = tree->items[index].field;

    if (!rfs_leaves_enter(example, rfs_bytes_of_text(field->name)))
        return false;
    if (!rfs_field_is_map(field) ||
        rfs_field_kind(rfs_message_field_at(field->message, 0)->type) != RFS_KIND_BYTES)
        return flatten_content(example, index, list);

    const RfsBranch *value = rfs_entry_value(tree, index);
    return rfs_leaves_enter(example, tree->items[index].key.bytes) &&
           (!value || flatten_content(example, (uint32_t)(value - tree->items), list));
}

static bool flatten_siblings(RfsExample *example, uint32_t first, uint32_t end,
                             const RfsLeafPath *list)
{
    size_t path_size = rfs_leaves_path_size(example);

    for (uint32_t i = first; i < end; i = example->tree->items[i].end) {
        if (!flatten_branch(example, i, list))
            return false;
        rfs_leaves_leave(example, path_size);
    }
    return true;
}

void rfs_decode_message(const RfsDecoder *decoder, RfsExample *example)
{
    rfs_leaves_begin(example);
    if (!rfs_message_tree_build(example, decoder->message) ||
        !flatten_siblings(example, 0, example->tree->item_count, NULL))
        return;
    rfs_leaves_finish(example);
    example->looks = RFS_LOOKS_RIGHT;
}

RfsDecoder *rfs_message_decoder_new(RfsBytes descriptor_set, const char *name, GError **error)
{
    g_autoptr(RfsDecoder) decoder = g_new(RfsDecoder, 1);

    *decoder = (RfsDecoder){rfs_decode_message, rfs_decode_message, rfs_narrow_message,
                            .descriptors = rfs_descriptors_new()};
    if (!rfs_descriptors_parse(decoder->descriptors, descriptor_set, error) ||
        !(decoder->message = rfs_descriptors_choose(decoder->descriptors, name, error)))
        return NULL;

    g_autoptr(GString) recipe = g_string_new(NULL);
    rfs_put_sized(recipe, rfs_bytes_of_text(decoder->message->name));
    rfs_put(recipe, descriptor_set);
    if (decoder->descriptors->has_editions) /* an index without this mark ignored their features */
        rfs_put_text(recipe, "editions");
    decoder->digest = rfs_digest(rfs_bytes_of_string(recipe));
    decoder->plural = g_strdup_printf("%s messages", decoder->message->name);
    return g_steal_pointer(&decoder);
}
