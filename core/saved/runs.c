#include "saved/runs.h"

#include "base/cancel.h"
#include "base/limits.h"
#include "base/lock.h"
#include "saved/loser_tree.h"
#include "saved/pages.h"
#include "saved/scratch.h"

#define LEAST_FAN_IN 8
#define MOST_FAN_IN (RFS_MAX_MERGED_RUNS / 2) /* which leaves room for the runs in memory */

/* Whole pairs, in memory or else in the scratch file. */
typedef struct {
    RfsBlock *held;
    RfsScratchPage spilled;
} Page;

typedef struct {
    GArray *pages;
    uint64_t size;

    /* While it is merged. */
    unsigned next_page;
    RfsBlock *page;
    size_t next_pair;
} Run;

struct RfsRuns {
    RfsContext *context;
    RfsScratch *scratch;
    size_t page_size;
    unsigned fan_in; /* how many spilled runs are merged at once, each with a page in memory */

    GMutex lock;          /* guards the queues while runs are added */
    GQueue held, spilled; /* of Run, oldest first */
};

static void free_run(void *data)
{
    Run *run = data;

    for (unsigned i = 0; i < run->pages->len; i++)
        g_clear_pointer(&g_array_index(run->pages, Page, i).held, rfs_block_unref);
    g_clear_pointer(&run->page, rfs_block_unref);
    g_array_unref(run->pages);
    g_free(run);
}

RfsRuns *rfs_runs_new(RfsIndexFolder *index_folder, const char *what)
{
    uint64_t share = index_folder->context->options.memory / 8;
    size_t page_size = CLAMP(share / 1024, 4 * RFS_KIB, 32 * RFS_KIB);
    RfsRuns *runs = g_new(RfsRuns, 1);

    *runs = (RfsRuns){index_folder->context, rfs_scratch_new(index_folder, what), page_size,
                      (unsigned)CLAMP(share / page_size, LEAST_FAN_IN, MOST_FAN_IN)};
    g_mutex_init(&runs->lock);
    return runs;
}

void rfs_runs_free(RfsRuns *runs)
{
    g_queue_clear_full(&runs->held, free_run);
    g_queue_clear_full(&runs->spilled, free_run);
    rfs_scratch_free(runs->scratch);
    g_mutex_clear(&runs->lock);
    g_free(runs);
}

typedef struct {
    RfsRuns *runs;
    Run *run;
    uint64_t offset; /* of the next page, or RFS_IN_MEMORY */
    GString *page;
} RunWriter;

static bool write_page(RunWriter *writer, GError **error)
{
    RfsBytes bytes = rfs_bytes_of_string(writer->page);
    Page page = {0};

    if (writer->offset == RFS_IN_MEMORY) {
        if (!(page.held = rfs_block_new_copy(writer->runs->context->cache, bytes, error)))
            return false;
    } else {
        if (!rfs_scratch_write(writer->runs->scratch, writer->offset, bytes, &page.spilled, error))
            return false;
        writer->offset += bytes.size;
    }
    g_array_append_val(writer->run->pages, page);
    g_string_truncate(writer->page, 0);
    return true;
}

static bool write_pair(void *data, RfsPair pair, GError **error)
{
    RunWriter *writer = data;
    size_t size = rfs_packed_size(pair);

    if (writer->page->len + size > writer->runs->page_size && !write_page(writer, error))
        return false;
    rfs_pack_pair(rfs_extend(writer->page, size), pair);
    return true;
}

bool rfs_runs_add(RfsRuns *runs, uint64_t size, RfsRunSource give, void *source, GError **error)
{
    g_autoptr(GString) page = g_string_new(NULL);
    RunWriter writer = {runs, g_new(Run, 1), .page = page};

    *writer.run = (Run){g_array_new(false, false, sizeof(Page)), size};
    if (!rfs_scratch_place(runs->scratch, size, &writer.offset, error) ||
        !give(source, write_pair, &writer, error) || !write_page(&writer, error)) {
        free_run(writer.run);
        return false;
    }
    RFS_LOCK(&runs->lock);
    g_queue_push_tail(writer.offset == RFS_IN_MEMORY ? &runs->held : &runs->spilled, writer.run);
    return true;
}

typedef struct {
    RfsRuns *runs;
    GPtrArray *inputs; /* of Run */
    RfsProgress progress;
} Merge;

/* Gives a run that has no page its next one, unless it has ended. */
static bool turn_page(Merge *merge, Run *run, GError **error)
{
    if (run->next_page == run->pages->len)
        return true;
    if (!rfs_keep_going(error))
        return false;

    Page *page = &g_array_index(run->pages, Page, run->next_page++);
    run->page = page->held ? g_steal_pointer(&page->held)
                           : rfs_scratch_read(merge->runs->scratch, page->spilled, error);
    run->next_pair = 0;
    return run->page;
}

static RfsPair take_pair(Run *run)
{
    RfsPair pair = rfs_unpack_pair(run->page->data + run->next_pair);

    run->next_pair += rfs_packed_size(pair);
    return pair;
}

/* Replaces the least pair, which is from `run`. Its page has to last until that is done. */
static bool advance(Merge *merge, RfsLoserTree *tree, Run *run, GError **error)
{
    g_autoptr(RfsBlock) last_page = NULL;

    if (run->next_pair == run->page->size) {
        last_page = g_steal_pointer(&run->page);
        rfs_progress_advance(&merge->progress, last_page->size);
        if (!turn_page(merge, run, error))
            return false;
    }
    rfs_loser_tree_replace(tree, run->page ? (RfsPair[]){take_pair(run)} : NULL);
    return true;
}

static bool merge_inputs(void *source, RfsPairVisitor visit, void *data, GError **error)
{
    Merge *merge = source;
    Run **runs = (Run **)merge->inputs->pdata;
    g_autofree RfsPair *firsts = g_new(RfsPair, merge->inputs->len);
    RfsPair pair;

    for (size_t i = 0; i < merge->inputs->len; i++) {
        if (!turn_page(merge, runs[i], error))
            return false;
        firsts[i] = take_pair(runs[i]);
    }

    g_autoptr(RfsLoserTree) tree = rfs_loser_tree_new(firsts, merge->inputs->len);
    for (size_t i; rfs_loser_tree_least(tree, &pair, &i);)
        if (!visit(data, pair, error) || !advance(merge, tree, runs[i], error))
            return false;
    return true;
}

static void take_runs(Merge *merge, GQueue *queue, unsigned count)
{
    while (count--) {
        Run *run = g_queue_pop_head(queue);
        g_ptr_array_add(merge->inputs, run);
        merge->progress.total += run->size;
    }
}

static Merge new_merge(RfsRuns *runs)
{
    return (Merge){runs, g_ptr_array_new_with_free_func(free_run), {runs->context, "sorting"}};
}

static void clear_merge(Merge *merge)
{
    rfs_progress_end(&merge->progress);
    g_ptr_array_unref(merge->inputs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, clear_merge)

bool rfs_runs_merge(RfsRuns *runs, RfsPairVisitor visit, void *data, GError **error)
{
    /* The oldest runs are the shortest, so they are the ones to merge beforehand. */
    while (runs->spilled.length > runs->fan_in) {
        g_auto(Merge) merge = new_merge(runs);

        take_runs(&merge, &runs->spilled,
                  MIN(runs->fan_in, runs->spilled.length - runs->fan_in + 1));
        if (!rfs_runs_add(runs, merge.progress.total, merge_inputs, &merge, error))
            return false;
    }

    g_auto(Merge) merge = new_merge(runs);
    take_runs(&merge, &runs->held, runs->held.length);
    take_runs(&merge, &runs->spilled, runs->spilled.length);
    return merge_inputs(&merge, visit, data, error);
}
