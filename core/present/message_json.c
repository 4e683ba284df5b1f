#include "present/message_json.h"

#include "decode/message_tree.h"
#include "syntax/json_string.h"

typedef struct {
    RfsSpool *spool;
    const RfsExample *example;
    const RfsBranch *branches;
    const RfsMessageStyle *style;
} Writing;

static void put_object(const Writing *writing, uint32_t first, uint32_t end);

static void put_values(const Writing *writing, const RfsBranch *branch)
{
    const RfsMessageStyle *own = writing->style;
    const RfsFieldInfo *field = branch->field;
    RfsValues values = rfs_run_values(writing->example->pager, branch->run);
    RfsJsonStyle style = {.nan_as_null = own->nan_as_null,
                          .is_text = field->type == RFS_FIELD_STRING};
    GString *out = writing->spool->text;
    const char *separator = "";

    style.is_raw = values.kind == RFS_KIND_BYTES && own->is_raw(own->data, branch->key.bytes);
    for (RfsValue value; rfs_values_next(&values, &value); separator = ",") {
        const char *name = field->enum_names ? g_hash_table_lookup(field->enum_names,
                                                                   GINT_TO_POINTER(value.integer))
                                             : NULL;
        rfs_put_text(out, separator);
        if (name)
            rfs_put_json_text(out, name);
        else if (field->type == RFS_FIELD_BOOL)
            rfs_put_text(out, value.integer ? "true" : "false");
        else
            rfs_put_json_value(writing->spool, values.pager, values.kind, value, style);
        rfs_spool_drain(writing->spool);
    }
}

static void put_content(const Writing *writing, const RfsBranch *branch)
{
    if (branch->field->message)
        put_object(writing, (uint32_t)(branch - writing->branches) + 1, branch->end);
    else
        put_values(writing, branch);
}

static void put_entry(const Writing *writing, uint32_t index)
{
    const RfsBranch *entry = &writing->branches[index];
    const RfsBranch *value = rfs_entry_value(writing->example->tree, index);
    RfsFieldType key_type = rfs_message_field_at(entry->field->message, 0)->type;
    GString *out = writing->spool->text;

    rfs_put_text(out, "\"");
    if (rfs_field_kind(key_type) == RFS_KIND_BYTES)
        rfs_put_json_characters(out, entry->key.bytes);
    else if (key_type == RFS_FIELD_BOOL)
        rfs_put_text(out, entry->key.integer ? "true" : "false");
    else
        rfs_put_number(out, rfs_field_kind(key_type), entry->key);
    rfs_put_text(out, "\":");
    if (value && !value->is_pruned)
        put_content(writing, value);
    else if (value)
        rfs_put_text(out, "null");
    else
        rfs_put_text(out, rfs_message_field_at(entry->field->message, 1)->message ? "{}" : "\"\"");
}

/* Where nothing but its value tells whether a field is set, 0 and empty are unset. */
static bool is_unset(const Writing *writing, const RfsBranch *branch)
{
    RfsValue value;

    if (!branch->field->is_implicit)
        return false;

    RfsValues values = rfs_run_values(writing->example->pager, branch->run);
    return rfs_values_next(&values, &value) &&
           !(values.kind == RFS_KIND_BYTES ? value.bytes.size : value.natural);
}

/* Returns the index after the field's last branch. */
static uint32_t put_member(const Writing *writing, uint32_t first, uint32_t end)
{
    const RfsFieldInfo *field = writing->branches[first].field;
    const char *brackets = rfs_field_is_map(field) ? "{}" : field->is_repeated ? "[]" : NULL;
    GString *out = writing->spool->text;
    uint32_t i = first;

    rfs_put_json_text(out, field->name);
    rfs_put_text(out, ":");
    for (; i < end && writing->branches[i].field == field; i = writing->branches[i].end) {
        if (writing->branches[i].is_pruned)
            continue;
        if (brackets)
            rfs_put(out, rfs_bytes(i == first ? brackets : ",", 1));
        if (rfs_field_is_map(field))
            put_entry(writing, i);
        else
            put_content(writing, &writing->branches[i]);
        rfs_spool_drain(writing->spool);
    }
    rfs_put_text(out, brackets ? brackets + 1 : "");
    return i;
}

static void put_object(const Writing *writing, uint32_t first, uint32_t end)
{
    const char *separator = "";

    rfs_put_text(writing->spool->text, "{");
    for (uint32_t i = first; i < end;) {
        if (writing->branches[i].is_pruned || is_unset(writing, &writing->branches[i])) {
            i = writing->branches[i].end;
            continue;
        }
        rfs_put_text(writing->spool->text, separator);
        i = put_member(writing, i, end);
        separator = ",";
    }
    rfs_put_text(writing->spool->text, "}");
}

void rfs_put_message_json(RfsSpool *spool, const RfsExample *example, const RfsMessageStyle *style)
{
    put_object(&(Writing){spool, example, example->tree->items, style}, 0,
               example->tree->item_count);
}
