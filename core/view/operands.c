#include "view/operands.h"

#include "syntax/safe_name.h"

#include <math.h>

#define MAX_NUMBER_SIZE 255

typedef struct {
    RfsValue value;
    unsigned row; /* of a set */
    uint8_t kind;
    _Atomic bool has_matched;
} Operand;

struct RfsOperands {
    GArray *by_kind[RFS_KIND_COUNT]; /* of Operand, sorted */
    GStringChunk *texts;
    RfsTextTable *set; /* or NULL */
    int column;
    bool is_of_csv;
};

static int compare(const void *first, const void *second)
{
    const Operand *a = first, *b = second;
    return rfs_value_compare(a->kind, &a->value, &b->value);
}

static bool is_nan(RfsKind kind, const RfsValue *value)
{
    return kind == RFS_KIND_FLOAT ? isnan(value->real)
                                  : kind == RFS_KIND_DOUBLE && isnan(value->precise);
}

static RfsOperands *new_operands(void)
{
    RfsOperands *operands = g_new0(RfsOperands, 1);

    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        operands->by_kind[kind] = g_array_new(false, false, sizeof(Operand));
    operands->texts = g_string_chunk_new(256);
    return operands;
}

void rfs_operands_free(RfsOperands *operands)
{
    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        g_array_unref(operands->by_kind[kind]);
    g_string_chunk_free(operands->texts);
    g_clear_pointer(&operands->set, rfs_text_table_free);
    g_free(operands);
}

static RfsOperands *sorted(RfsOperands *operands)
{
    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        g_array_sort(operands->by_kind[kind], compare);
    return operands;
}

static bool read_number(RfsKind kind, const char *text, RfsValue *value)
{
    char *end;

    if (strlen(text) > MAX_NUMBER_SIZE)
        return false;
    if (kind == RFS_KIND_INT64)
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &value->integer, NULL);
    if (kind == RFS_KIND_UINT64)
        return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &value->natural, NULL);
    if (kind == RFS_KIND_FLOAT)
        value->real = strtof(text, &end);
    else
        value->precise = strtod(text, &end);
    return end != text && !*end && !strpbrk(text, "xX( \t\n");
}

/* A column of integers turns into floats in pandas, NumPy and spreadsheets. */
static bool read_former_float(RfsKind kind, const char *text, RfsValue *value)
{
    return (kind == RFS_KIND_INT64 || kind == RFS_KIND_UINT64) &&
           rfs_read_whole_number(text, &value->integer) &&
           (kind == RFS_KIND_INT64 || value->integer >= 0);
}

/* `bytes` is what `text` spells for a key that holds bytes. */
static bool add(RfsOperands *operands, const RfsKey *key, const char *text, RfsBytes bytes,
                unsigned row, GError **error)
{
    bool is_possible = false;

    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++) {
        Operand operand = {{bytes}, row, (uint8_t)kind};
        if (rfs_key_has_kind(key, kind) &&
            (kind == RFS_KIND_BYTES || read_number(kind, text, &operand.value) ||
             (operands->set && read_former_float(kind, text, &operand.value)))) {
            g_array_append_val(operands->by_kind[kind], operand);
            is_possible = true;
        }
    }
    return is_possible ||
           rfs_fail(error, RFS_ERROR_PATH, "'%.*s' is not a value that %s can hold (%s)",
                    MAX_NUMBER_SIZE, text, key->name, rfs_kind_name(rfs_key_kind(key)));
}

static bool add_escaped(RfsOperands *operands, const RfsKey *key, const char *text, GError **error)
{
    RfsBytes bytes;

    return rfs_unspell(g_string_chunk_insert(operands->texts, text), &bytes, error) &&
           add(operands, key, text, bytes, 0, error);
}

RfsOperands *rfs_operands_parse(const RfsKey *key, const char *text, bool is_list, GError **error)
{
    g_autoptr(RfsOperands) operands = new_operands();
    bool has_comma = strchr(text, ',');
    g_auto(GStrv) portions = g_strsplit(has_comma && is_list ? text : "", ",", -1);

    /* Texts have commas of their own, so for bytes the whole is a candidate too. */
    if (!has_comma || rfs_key_has_kind(key, RFS_KIND_BYTES)) {
        if (!add_escaped(operands, key, text, error))
            return NULL;
    } else if (!is_list) {
        return rfs_fail_null(error, RFS_ERROR_PATH, "only eq and ne take a list");
    }
    for (char **portion = portions; *portion; portion++)
        if (!add_escaped(operands, key, *portion, error))
            return NULL;
    return sorted(g_steal_pointer(&operands));
}

/* A line that looks like a comment is a value too wherever it can be, but is not expected to match.
 */
static bool add_row(RfsOperands *operands, const RfsKey *key, unsigned row, GError **error)
{
    const char *text = rfs_table_cell(operands->set, row, operands->column);

    if (!text || (*text == '#' && !rfs_key_has_kind(key, RFS_KIND_BYTES)))
        return true;
    if (strlen(text) > RFS_MAX_SET_VALUE)
        return rfs_fail(error, RFS_ERROR_LIMIT, "past the limit of 64 KiB in a value");

    /* CSV files such as all.csv guard some texts with an apostrophe, which may also be their own.
     */
    bool is_guarded = operands->is_of_csv && *text == '\'' && rfs_starts_formula(text[1]) &&
                      rfs_key_has_kind(key, RFS_KIND_BYTES);
    return add(operands, key, text, rfs_bytes_of_text(text), row, error) &&
           (!is_guarded || add(operands, key, text, rfs_bytes_of_text(text + 1), row, error));
}

RfsOperands *rfs_operands_of_set(const RfsSchema *schema, const RfsKey *key, const RfsValueSet *set,
                                 GError **error)
{
    g_autoptr(RfsOperands) operands = new_operands();
    RfsTextTable *table = operands->set =
        rfs_value_set_table(set, schema, key, &operands->column, error);

    if (!table) {
        g_prefix_error(error, "%s: ", set->path);
        return NULL;
    }
    operands->is_of_csv = set->form == RFS_TEXT_CSV;
    for (unsigned row = table->has_header; row < rfs_row_count(table); row++) {
        if (!add_row(operands, key, row, error)) {
            g_prefix_error(error, "%s: %s %u: ", set->path, table->unit, rfs_row_place(table, row));
            return NULL;
        }
    }
    return sorted(g_steal_pointer(&operands));
}

static Operand *find_match(const GArray *operands, RfsKind kind, const RfsValue *value,
                           unsigned outcomes)
{
    Operand *first = (Operand *)operands->data;

    if (operands->len > 1)
        return bsearch(&(Operand){*value, .kind = (uint8_t)kind}, first, operands->len,
                       sizeof *first, compare);
    if (!operands->len || is_nan(kind, value) != is_nan(kind, &first->value))
        return NULL;

    int order = rfs_value_compare(kind, value, &first->value);
    return outcomes & (order < 0 ? RFS_LESS : order > 0 ? RFS_GREATER : RFS_EQUAL) ? first : NULL;
}

/* Portions of a paged value overlap, so that the text cannot hide in a seam. */
static bool contains(RfsPager *pager, RfsBytes value, RfsBytes text)
{
    for (size_t step = RFS_PAGER_PAGE - text.size; pager && value.size > RFS_PAGER_PAGE;
         value = rfs_bytes(value.data + step, value.size - step)) {
        rfs_pager_need(pager, value, RFS_PAGER_PAGE);
        if (memmem(value.data, RFS_PAGER_PAGE, text.data, text.size))
            return true;
    }
    rfs_pager_need(pager, value, value.size);
    return memmem(value.data, value.size, text.data, text.size);
}

static bool holds_text(const RfsOperands *operands, RfsValues values, unsigned outcomes)
{
    RfsBytes text = g_array_index(operands->by_kind[RFS_KIND_BYTES], Operand, 0).value.bytes;

    for (RfsValue value; values.kind == RFS_KIND_BYTES && rfs_values_next(&values, &value);)
        if (outcomes == RFS_INSIDE
                ? contains(values.pager, value.bytes, text)
                : rfs_bytes_equal(rfs_bytes(value.bytes.data, MIN(value.bytes.size, text.size)),
                                  text))
            return true;
    return false;
}

bool rfs_operands_match(RfsOperands *operands, RfsValues values, unsigned outcomes)
{
    bool has_matched = false;

    if (outcomes >= RFS_AT_START)
        return holds_text(operands, values, outcomes);
    for (RfsValue value; (operands->set || !has_matched) && rfs_values_next(&values, &value);) {
        Operand *match = find_match(operands->by_kind[values.kind], values.kind, &value, outcomes);
        if (match && !match->has_matched)
            match->has_matched = true;
        has_matched |= match != NULL;
    }
    return has_matched;
}

typedef enum {
    NO_VALUE,
    UNMATCHED,
    MATCHED,
} RowUse;

/* A search finds only one of a run of equal operands. */
static void note_uses(const GArray *operands, uint8_t *uses)
{
    const Operand *all = (const Operand *)operands->data;

    for (unsigned start = 0, end; start < operands->len; start = end) {
        bool has_matched = all[start].has_matched;
        for (end = start + 1; end < operands->len && !compare(&all[start], &all[end]); end++)
            has_matched |= all[end].has_matched;
        for (unsigned i = start; i < end; i++)
            uses[all[i].row] = MAX(uses[all[i].row], has_matched ? MATCHED : UNMATCHED);
    }
}

RfsSetUse rfs_operands_use(const RfsOperands *operands)
{
    g_autofree uint8_t *uses = g_malloc0(rfs_row_count(operands->set) + 1);
    RfsSetUse use = {0};

    for (RfsKind kind = RFS_KIND_BYTES; kind < RFS_KIND_COUNT; kind++)
        note_uses(operands->by_kind[kind], uses);
    for (unsigned row = 0; row < rfs_row_count(operands->set); row++) {
        const char *text = rfs_table_cell(operands->set, row, operands->column);
        bool is_unmatched = uses[row] == UNMATCHED && !rfs_is_comment(text);

        use.count += is_unmatched || uses[row] == MATCHED;
        if (is_unmatched && !use.unmatched++)
            use.example = text;
    }
    return use;
}
