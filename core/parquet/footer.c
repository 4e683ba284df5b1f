/* The ids of fields and the numbers of enums are those of parquet.thrift. */
#include "parquet/footer.h"

#include "syntax/json_string.h"
#include "syntax/thrift.h"

enum {
    NONE = -1
};
enum {
    INT64 = 2,
    FLOAT = 4,
    DOUBLE,
    BYTE_ARRAY
};
enum {
    OPTIONAL = 1,
    REPEATED
};
enum {
    UTF8 = 0,
    LIST = 3,
    UINT_64 = 14
};

static const int physical_types[RFS_KIND_COUNT] = {BYTE_ARRAY, BYTE_ARRAY, FLOAT,
                                                   INT64,      DOUBLE,     INT64};

typedef struct {
    RfsBytes name;
    int type, repetition, children, annotation; /* each may be NONE */
} Element;

static void put_optional(RfsThrift *thrift, unsigned id, int value)
{
    if (value != NONE)
        rfs_thrift_integer(thrift, id, RFS_THRIFT_I32, (uint64_t)value);
}

static void put_element(GString *out, Element element, uint64_t *count)
{
    RfsThrift thrift = {out};

    put_optional(&thrift, 1, element.type);
    put_optional(&thrift, 3, element.repetition);
    rfs_thrift_bytes(&thrift, 4, element.name);
    put_optional(&thrift, 5, element.children);
    put_optional(&thrift, 6, element.annotation);
    rfs_thrift_end(&thrift);
    ++*count;
}

static RfsBytes member_name(const RfsLeaf *leaf)
{
    return rfs_bytes_of_text(leaf->kind ? rfs_kind_name(leaf->kind) : "path");
}

static void put_leaf_elements(GString *out, const RfsLeaf *leaf, RfsBytes name, uint64_t *count)
{
    bool is_text = !leaf->kind || (leaf->kind == RFS_KIND_BYTES && leaf->is_text);
    int annotation = is_text ? UTF8 : leaf->kind == RFS_KIND_UINT64 ? UINT_64 : NONE;

    for (unsigned i = 0; i < leaf->depth; i++, name = rfs_bytes_of_text("element")) {
        put_element(out, (Element){name, NONE, OPTIONAL, 1, LIST}, count);
        put_element(out, (Element){rfs_bytes_of_text("list"), NONE, REPEATED, 1, NONE}, count);
    }
    put_element(out, (Element){name, physical_types[leaf->kind], OPTIONAL, NONE, annotation},
                count);
}

static RfsBytes column_name(GString *room, const RfsSchema *schema, const RfsKey *key)
{
    rfs_put_column_name(g_string_truncate(room, 0), schema, key);
    return rfs_bytes_of_string(room);
}

static void put_schema(RfsThrift *file, const RfsParquetPlan *plan)
{
    const RfsSchema *schema = plan->view->collection->schema;
    g_autoptr(GString) elements = g_string_new(NULL), root = g_string_new(NULL),
                       room = g_string_new(NULL);
    uint64_t count = 0;
    int columns = 0;

    for (size_t key = 0; key < schema->key_count; key++) {
        uint32_t first = plan->first_leaves[key], end = plan->first_leaves[key + 1];
        RfsBytes name = column_name(room, schema, &schema->keys[key]);

        columns += first < end;
        if (end - first > 1)
            put_element(elements, (Element){name, NONE, OPTIONAL, (int)(end - first), NONE},
                        &count);
        for (const RfsLeaf *leaf = plan->leaves + first; leaf < plan->leaves + end; leaf++)
            put_leaf_elements(elements, leaf, leaf->is_member ? member_name(leaf) : name, &count);
    }
    put_element(root, (Element){rfs_bytes_of_text("schema"), NONE, NONE, columns, NONE}, &count);
    rfs_thrift_list(file, 2, RFS_THRIFT_STRUCT, count);
    rfs_put(file->out, rfs_bytes_of_string(root));
    rfs_put(file->out, rfs_bytes_of_string(elements));
}

static void put_path(RfsThrift *chunk, const RfsLeaf *leaf, RfsBytes name)
{
    rfs_thrift_list(chunk, 3, RFS_THRIFT_BYTES, 1 + leaf->is_member + 2 * (uint64_t)leaf->depth);
    rfs_put_sized(chunk->out, name);
    if (leaf->is_member)
        rfs_put_sized(chunk->out, member_name(leaf));
    for (unsigned i = 0; i < leaf->depth; i++) {
        rfs_put_sized(chunk->out, rfs_bytes_of_text("list"));
        rfs_put_sized(chunk->out, rfs_bytes_of_text("element"));
    }
}

static void put_chunk(GString *out, const RfsLeaf *leaf, RfsBytes name, RfsColumnChunkSize facts,
                      uint64_t offset)
{
    RfsThrift outer = {out};

    rfs_thrift_integer(&outer, 2, RFS_THRIFT_I64,
                       0); /* an offset that is required and no longer used */

    RfsThrift chunk = rfs_thrift_struct(&outer, 3);
    put_optional(&chunk, 1, physical_types[leaf->kind]);
    rfs_thrift_list(&chunk, 2, RFS_THRIFT_I32, 2);
    rfs_thrift_element(out, RFS_PARQUET_PLAIN);
    rfs_thrift_element(out, RFS_PARQUET_RLE);
    put_path(&chunk, leaf, name);
    rfs_thrift_integer(&chunk, 4, RFS_THRIFT_I32, 0); /* not compressed */
    rfs_thrift_integer(&chunk, 5, RFS_THRIFT_I64, facts.entries);
    rfs_thrift_integer(&chunk, 6, RFS_THRIFT_I64, facts.size);
    rfs_thrift_integer(&chunk, 7, RFS_THRIFT_I64, facts.size);
    rfs_thrift_integer(&chunk, 9, RFS_THRIFT_I64, offset);
    rfs_thrift_end(&chunk);
    rfs_thrift_end(&outer);
}

static void put_group(GString *out, const RfsParquetPlan *plan, size_t group)
{
    uint64_t offsets[] = {plan->parts[false].starts[group], plan->parts[true].starts[group]};
    uint64_t size = 0;
    g_autoptr(GString) room = g_string_new(NULL);
    RfsThrift thrift = {out};

    rfs_thrift_list(&thrift, 1, RFS_THRIFT_STRUCT, plan->leaf_count);
    for (size_t i = 0; i < plan->leaf_count; i++) {
        const RfsLeaf *leaf = &plan->leaves[i];
        RfsColumnChunkSize facts = plan->chunks[group * plan->leaf_count + i];

        put_chunk(out, leaf, column_name(room, plan->view->collection->schema, leaf->key), facts,
                  offsets[leaf->is_light]);
        offsets[leaf->is_light] += facts.size;
        size += facts.size;
    }
    rfs_thrift_integer(&thrift, 2, RFS_THRIFT_I64, size);
    rfs_thrift_integer(&thrift, 3, RFS_THRIFT_I64,
                       plan->positions[group + 1] - plan->positions[group]);
    rfs_thrift_end(&thrift);
}

uint64_t rfs_parquet_group_footer_limit(const RfsParquetPlan *plan)
{
    g_autoptr(GString) chunks = g_string_new(NULL), room = g_string_new(NULL);
    const uint64_t own_fields = 32;

    for (const RfsLeaf *leaf = plan->leaves; leaf < plan->leaves + plan->leaf_count; leaf++)
        put_chunk(chunks, leaf, column_name(room, plan->view->collection->schema, leaf->key),
                  (RfsColumnChunkSize){INT32_MAX, INT32_MAX}, INT64_MAX);
    return chunks->len + own_fields;
}

static void begin_feature(GString *json, const RfsSchema *schema, const RfsKey *key,
                          const char *type)
{
    g_autoptr(GString) room = g_string_new(NULL);

    rfs_put_text(json, json->len ? "," : "");
    rfs_put_json_string(json, column_name(room, schema, key));
    g_string_append_printf(json, ":{\"_type\":\"%s\"", type);
}

static RfsBytes class_names_of(const RfsView *view)
{
    const RfsKey *label = view->collection->schema->label;
    RfsClasses *classes = view->collection->classes;

    return classes && classes->kind == RFS_KIND_INT64 && rfs_view_shows(view, label) &&
                   !label->is_list && !label->stats.is_sequence
               ? rfs_classes_name_list(classes)
               : rfs_bytes(NULL, 0);
}

static void put_hugging_face(RfsThrift *file, RfsParquetPlan *plan)
{
    const RfsSchema *schema = plan->view->collection->schema;
    g_autoptr(GString) json = g_string_new(NULL);
    const char *end = plan->class_names.size ? "}}}}" : "}}}";

    if (rfs_view_shows(plan->view, schema->image) &&
        rfs_key_is_image_column(schema, schema->image)) {
        begin_feature(json, schema, schema->image, "Image");
        rfs_put_text(json, "}");
    }
    if (plan->class_names.size) {
        begin_feature(json, schema, schema->label, "ClassLabel");
        rfs_put_text(json, ",\"names\":");
    }
    if (!json->len)
        return;

    RfsThrift pair = {file->out};
    g_string_prepend(json, "{\"info\":{\"features\":{");
    rfs_thrift_list(file, 5, RFS_THRIFT_STRUCT, 1);
    rfs_thrift_bytes(&pair, 1, rfs_bytes_of_text("huggingface"));
    rfs_thrift_field(&pair, 2, RFS_THRIFT_BYTES);
    rfs_put_varint(pair.out, json->len + plan->class_names.size + strlen(end));
    rfs_put(pair.out, rfs_bytes_of_string(json));
    plan->class_names_at = pair.out->len;
    rfs_put_text(pair.out, end);
    rfs_thrift_end(&pair);
}

void rfs_put_parquet_footer(GString *out, RfsParquetPlan *plan)
{
    RfsThrift file = {out};

    plan->class_names = class_names_of(plan->view);
    rfs_thrift_integer(&file, 1, RFS_THRIFT_I32, 1);
    put_schema(&file, plan);
    rfs_thrift_integer(&file, 3, RFS_THRIFT_I64,
                       plan->positions[plan->group_count] - plan->positions[0]);
    rfs_thrift_list(&file, 4, RFS_THRIFT_STRUCT, plan->group_count);
    for (size_t group = 0; group < plan->group_count; group++)
        put_group(out, plan, group);
    put_hugging_face(&file, plan);
    rfs_thrift_bytes(&file, 6, rfs_bytes_of_text("recordfs"));
    rfs_thrift_end(&file);
    rfs_put32(out, (uint32_t)(out->len + plan->class_names.size));
    rfs_put_text(out, RFS_PARQUET_MAGIC);
}
