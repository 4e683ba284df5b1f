/* Files that describe a view rather than show its records. */
#include "tree/encoding/encodings.h"

#include "collection/info_json.h"

#include <inttypes.h>

static const char readme[] =
    "This is a recordfs mount. To see the records, open index.html in a browser.\n"
    "\n"
    "This folder is a view: a list of records, numbered from 0. An operator is a folder that\n"
    "holds a new view. Operators are not listed, so type them. They apply from left to right.\n"
    "\n"
    "  jq . json/42.json\n"
    "  ls split-train/shuffle-7/take-20/images/\n"
    "  cat where-label-eq-3/count\n"
    "  cp shuffle-7/part-0-of-8/all.tfrecord /tmp/share.tfrecord\n"
    "\n"
    "Operators\n"
    "\n"
    "  take-N  skip-N  step-N      the first N records; the rest; every Nth\n"
    "  range-A..B  pick-3,17,5..9  records by position; range-90pct.. is the last tenth\n"
    "  shuffle-SEED                a shuffle that is the same on every machine\n"
    "  part-R-of-N[-drop|-pad]     the share of rank R among N\n"
    "  rest-of-N-after-D           what is left when each of N ranks has done D records\n"
    "  repeat-N                    all records N times\n"
    "  split-NAME  shard-I         the records of a split or a shard; also shard-A..B\n"
    "  group-K[-seed-S]            K shards at a time; with a seed, a cheap shuffle\n"
    "  group-K-of-B-seed-S         the same with blocks of B records, for shards of any size\n"
    "  steps                       each step of each episode\n"
    "  window-N[-shift-S][-pad]    each run of N steps\n"
    "  where-KEY-OP-VALUE          a filter; OP is eq, ne, lt, le, gt, ge, prefix or contains\n"
    "  where-KEY-in-SET            a filter by the values of --set SET=FILE; also -notin-\n"
    "  hash-KEY-..90pct            a cut by a hash of the value, which holds when data is added\n"
    "  has-KEY  lacks-KEY          the records with or without a feature\n"
    "  by-KEY/VALUE                the records with a value; by-KEY/ lists the values\n"
    "  unique-KEY                  the first record with each value\n"
    "  sort-KEY[-desc]             the records in the order of their values\n"
    "  stratify-KEY  balance-KEY   classes spread in proportion; classes in equal numbers\n"
    "  keep-KEY,KEY  drop-KEY,KEY  the same records with fewer features\n"
    "  concat-A,B  mix-A.7,B.3     splits or --view names, joined or mixed; only at the root\n"
    "  intact                      the records that are not damaged\n"
    "\n"
    "Files in a view (some are not listed, and some need features of the right kind)\n"
    "\n"
    "  count  info.json  summary.json  origin.tsv  index.html  page-2.html\n"
    "  records/42  json/42.json  features/KEY/  batches/3.tfrecord\n"
    "  all.tfrecord  all.idx  all.jsonl  all.tar  all.csv  all.parquet\n"
    "  batch-N[-drop][-idx|-jsonl|-tar|-csv|-parquet]/  tfds/  tfds-N/\n"
    "  images/  images-KEY/  captioned/  classes/  coco/  yolo/  audio/\n"
    "  arrays/KEY.npy  tensors/KEY/{42.npy,all.npy,joined.npy,joined.bin,offsets.npy}\n"
    "\n"
    "If a path is refused or a read fails, `cat log` here says why. More: man 7 recordfs-paths\n";

static RfsBlock *readme_head(const RfsFile *file, GError **error)
{
    return rfs_head_new(file, rfs_bytes_of_text(readme), error);
}

static RfsBlock *count_between(const RfsFile *file, const char *before, const char *after,
                               GError **error)
{
    uint64_t count;

    if (!rfs_view_count(file->view, &count, error))
        return NULL;
    g_autoptr(GString) text = g_string_new(before);
    g_string_append_printf(text, "%" PRIu64 "%s", count, after);
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

static RfsBlock *count_head(const RfsFile *file, GError **error)
{
    return count_between(file, "", "\n", error);
}

static RfsBlock *view_info_head(const RfsFile *file, GError **error)
{
    return count_between(file, "{\n  \"count\": ", "\n}\n", error);
}

static RfsBlock *render_root_info(void *data, GError **error)
{
    const RfsFile *file = data;
    g_autoptr(GString) text = g_string_new(NULL);

    rfs_put_info(text, file->view->collection);
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

static RfsBlock *root_info_head(const RfsFile *file, GError **error)
{
    static const RfsBlockKind infos = {render_root_info};

    return rfs_cache_get(rfs_view_cache(file->view), rfs_file_key(file, &infos, 0), (void *)file,
                         error);
}

static RfsBlock *stats_head(const RfsFile *file, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    rfs_put_counters(text, file->view->collection->context);
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

static RfsBlock *log_head(const RfsFile *file, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!rfs_put_log(text, file->view->collection->context->options.log, file->value))
        return rfs_fail_null(error, RFS_ERROR_IO, "the log has moved on since it was opened");
    return rfs_head_new(file, rfs_bytes_of_string(text), error);
}

const RfsEncoding rfs_encoding_readme = {.head = readme_head};
const RfsEncoding rfs_encoding_count = {.head = count_head};
const RfsEncoding rfs_encoding_view_info = {.head = view_info_head};
const RfsEncoding rfs_encoding_root_info = {.head = root_info_head};
const RfsEncoding rfs_encoding_stats = {.head = stats_head};
const RfsEncoding rfs_encoding_log = {.head = log_head};
