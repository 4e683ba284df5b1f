#include "type_hints.h"

#include "column/record_pass.h"
#include "schema/typing.h"

#include <inttypes.h>

#define MAX_SAMPLED_RECORDS 16
#define MAX_SAMPLED_BYTES (16 * RFS_MIB)

static void put_dims(GString *hint, const RfsSchema *schema, const RfsNeighbours *neighbours)
{
    for (unsigned i = 0; i < neighbours->count; i++) {
        const RfsKey *sizes = rfs_schema_find_key(schema, neighbours->keys[i], false);
        g_string_append_printf(hint, "%s%s", i ? "," : ":", sizes ? sizes->name : "DIM");
    }
}

static char *hint_from_indexes(const RfsSchema *schema, const RfsKey *key)
{
    static const struct {
        const char *before, *after;
    } hints[RFS_RATIO_COUNT] = {
        [RFS_RATIO_2] = {"DTYPE", ", where DTYPE is float16, bfloat16, int16 or uint16"},
        [RFS_RATIO_3] = {"uint8", ",3, if these are RGB pixels"},
        [RFS_RATIO_4] = {"DTYPE", ", where DTYPE is float32, int32 or uint32"},
        [RFS_RATIO_8] = {"DTYPE", ", where DTYPE is float64, int64 or uint64"},
        [RFS_RATIO_BASE64] = {"base64:uint8", ", if it is base64"},
    };
    bool is_text = !key->stats.values.opaque;
    RfsNeighbours neighbours;

    for (RfsRatio ratio = RFS_RATIO_2; ratio < RFS_RATIO_COUNT; ratio++) {
        if ((ratio == RFS_RATIO_BASE64) != is_text || !rfs_key_may_be_raw(schema, key) ||
            !rfs_evidence_neighbours(&key->stats.evidence, key->stats.key, ratio, &neighbours))
            continue;

        GString *hint = g_string_new(NULL);
        g_string_printf(hint, "--type %s=%s", key->name, hints[ratio].before);
        put_dims(hint, schema, &neighbours);
        return g_string_free(g_string_append(hint, hints[ratio].after), false);
    }
    return NULL;
}

static char *hint_without_dims(const RfsSchema *schema, const RfsKey *key)
{
    const RfsValueStats *values = &key->stats.values;

    if (key->is_raw && values->max_size)
        return g_strdup_printf("--type %s=DTYPE:DIM,... to make up its %" PRIu64 " bytes",
                               key->name, values->max_size);
    if (values->has_binary && !values->image_types && !values->sound_types &&
        rfs_key_may_be_raw(schema, key))
        return g_strdup_printf("--type %s=DTYPE, if these are numbers", key->name);
    return NULL;
}

enum {
    FRAMES,
    HEIGHT,
    WIDTH,
    CHANNELS,
    DIM_COUNT
};

static GStrv words_of(const RfsKey *key)
{
    g_autofree char *lower = g_ascii_strdown(key->name, -1);
    return g_strsplit_set(lower, "._-", -1);
}

/* How well a name suits one dim of a tensor, or 0. It must have a word for that dim, and its other
 * words must be the tensor's, as h_HR is for data_HR. */
static unsigned suitability(const RfsKey *size, unsigned dim, const RfsKey *tensor)
{
    static const char *const dim_words[DIM_COUNT][7] = {
        {"t", "frames", "length", "len", "steps"},
        {"h", "height", "rows", "nrows"},
        {"w", "width", "cols", "columns", "ncols"},
        {"c", "channels", "channel", "depth", "bands", "d"},
    };
    g_auto(GStrv) words = words_of(size), own = words_of(tensor);
    unsigned shared = 0;
    bool names_dim = false;

    for (char **word = words; *word; word++) {
        if (g_strv_contains(dim_words[dim], *word))
            names_dim = true;
        else if (g_strv_contains((const char *const *)own, *word))
            shared++;
        else if (!g_strv_contains((const char *[]){"n", "num", NULL}, *word))
            return 0;
    }
    return names_dim ? 1 + shared : 0;
}

/* The features that may hold the sizes of a tensor, and the sets of them that all records so far
 * agree with. */
typedef struct {
    const RfsKey *tensor;
    const RfsKey *sizes[DIM_COUNT];
    int element_sizes[1 << DIM_COUNT]; /* for each set; 0 at first, and -1 if it does not fit */
} Guess;

static Guess new_guess(const RfsSchema *schema, const RfsKey *tensor)
{
    Guess guess = {tensor};
    unsigned best[DIM_COUNT] = {0};

    for (const RfsKey *key = schema->keys; key < schema->keys + schema->key_count; key++) {
        if (rfs_key_kind(key) != RFS_KIND_INT64 || key->stats.max_count != 1)
            continue;
        for (unsigned dim = 0; dim < DIM_COUNT; dim++) {
            unsigned score = suitability(key, dim, tensor);
            guess.sizes[dim] = score > best[dim] ? key : guess.sizes[dim];
            best[dim] = MAX(best[dim], score);
        }
    }
    return guess;
}

/* Of the bytes, if a set of the dims is their shape; or -1. */
static int element_size(const Guess *guess, unsigned set, const RfsExample *example, size_t bytes)
{
    RfsValue size;

    for (unsigned dim = 0; dim < DIM_COUNT; dim++) {
        if (!(set >> dim & 1))
            continue;
        if (!guess->sizes[dim] ||
            !rfs_example_first(example, guess->sizes[dim]->stats.key, RFS_KIND_INT64, &size) ||
            size.integer <= 0 || bytes % size.natural)
            return -1;
        bytes /= size.natural;
    }
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 ? (int)bytes : -1;
}

typedef struct {
    GArray *guesses;
    uint64_t records, bytes; /* so far */
} Search;

static bool try_guesses(void *data, const RfsRecord *record, const RfsExample *example)
{
    Search *search = data;

    for (unsigned i = 0; i < search->guesses->len; i++) {
        Guess *guess = &g_array_index(search->guesses, Guess, i);
        RfsValues values = rfs_key_values(guess->tensor, example);
        RfsValue value;

        if (!rfs_values_next(&values, &value))
            continue;
        for (unsigned set = 1; set < G_N_ELEMENTS(guess->element_sizes); set++) {
            int size = element_size(guess, set, example, value.bytes.size);
            int *known = &guess->element_sizes[set];
            *known = !*known || *known == size ? size : -1;
        }
    }
    search->bytes += record->size;
    return ++search->records == MAX_SAMPLED_RECORDS || search->bytes > MAX_SAMPLED_BYTES;
}

/* It takes the most dims that fit. */
static char *hint_from_guess(const Guess *guess)
{
    static const char *const dtypes[] = {
        [1] = "uint8", "float16", [4] = "float32", [8] = "float64"};
    unsigned best = 0;

    for (unsigned set = 1; set < G_N_ELEMENTS(guess->element_sizes); set++)
        if (guess->element_sizes[set] > 0 && __builtin_popcount(set) > __builtin_popcount(best))
            best = set;
    if (!best)
        return NULL;

    GString *hint = g_string_new(NULL);
    const char *separator = ":";
    g_string_printf(hint, "--type %s=%s", guess->tensor->name, dtypes[guess->element_sizes[best]]);
    for (unsigned dim = 0; dim < DIM_COUNT; dim++) {
        if (best >> dim & 1) {
            g_string_append_printf(hint, "%s%s", separator, guess->sizes[dim]->name);
            separator = ",";
        }
    }
    return g_string_free(g_string_append(hint, " or another dtype of that size"), false);
}

GPtrArray *find_type_hints(const RfsCollection *collection, size_t count, GError **error)
{
    const RfsSchema *schema = collection->schema;
    g_autoptr(GPtrArray) hints = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(Guess));

    for (const RfsKey *key = schema->keys; key < schema->keys + count; key++) {
        bool is_untyped = !key->typing && rfs_key_kind(key) == RFS_KIND_BYTES;
        char *hint = is_untyped ? hint_from_indexes(schema, key) : NULL;

        if (is_untyped && !hint && (hint = hint_without_dims(schema, key)) &&
            !collection->is_lazy) {
            Guess guess = new_guess(schema, key);
            g_array_append_val(guesses, guess);
        }
        g_ptr_array_add(hints, hint);
    }
    if (guesses->len &&
        !rfs_seek_records(collection->shards, try_guesses, &(Search){guesses}, error))
        return NULL;
    for (unsigned i = 0; i < guesses->len; i++) {
        const Guess *guess = &g_array_index(guesses, Guess, i);
        char *better = hint_from_guess(guess);
        void **hint = &hints->pdata[guess->tensor - schema->keys];

        if (better) {
            g_free(*hint);
            *hint = better;
        }
    }
    return g_steal_pointer(&hints);
}
