#include "view/scores.h"

#include "view/bitmap.h"
#include "view/parallel_pass.h"
#include "view/walk.h"

/* A view that has less than this share of its ancestor is not worth a table over all of that. */
#define SPARSEST 256

typedef struct {
    RfsView *view;
    RfsScorer scorer;

    /* The result goes to one of these. */
    RfsBlock *bitmap;
    RfsSorter *sorter;

    RfsView *base;        /* the nearest ascending ancestor */
    bool needs_all;       /* of the base's records */
    RfsBlock *table;      /* with a score for each of the base's positions */
    unsigned bits;        /* of each score in the table */
    RfsSorter *by_number; /* pairs of a record number and a position */
} Scoring;

/* One thread's part in it. */
typedef struct {
    const Scoring *scoring;
    RfsScoreCursors cursors;
    RfsSorterInput output;
} Worker;

static Worker new_worker(const Scoring *scoring)
{
    return (Worker){scoring, .output = {scoring->sorter}};
}

static void clear_worker(Worker *worker)
{
    rfs_cursor_clear(&worker->cursors.index);
    for (size_t i = 0; i < G_N_ELEMENTS(worker->cursors.columns); i++)
        rfs_column_cursor_clear(&worker->cursors.columns[i]);
    rfs_dictionary_cursor_clear(&worker->cursors.dictionary);
    rfs_sorter_input_clear(&worker->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, clear_worker)

static bool score_record(Worker *worker, uint64_t number, uint32_t *score, GError **error)
{
    const RfsScorer *scorer = &worker->scoring->scorer;
    return scorer->score(scorer->data, number, &worker->cursors, score, error);
}

static bool emit(Worker *worker, uint64_t position, uint32_t score, GError **error)
{
    const Scoring *scoring = worker->scoring;
    uint32_t highest = scoring->scorer.highest;

    if (scoring->bitmap)
        rfs_bitmap_set(scoring->bitmap, position, score);
    return scoring->bitmap || score == highest ||
           rfs_sorter_add_number(&worker->output, score, highest, (uint32_t)position, error);
}

static bool run_pass(Scoring *scoring, const RfsView *over, RfsRangeTask task, GError **error)
{
    return rfs_parallel_pass(over->collection->context, scoring->bitmap ? "filtering" : "sorting",
                             over->count, task, scoring, error);
}

static bool score_in_order(void *data, RfsRange range, GError **error)
{
    const Scoring *scoring = data;
    g_auto(Worker) worker = new_worker(scoring);
    g_auto(RfsWalk) walk = rfs_walk(scoring->view, range.end);
    uint32_t score;

    for (uint64_t position = range.start, number; position < range.end; position++)
        if (!rfs_walk_number(&walk, position, &number, error) ||
            !score_record(&worker, number, &score, error) || !emit(&worker, position, score, error))
            return false;
    return true;
}

static uint32_t *word_of(const Scoring *scoring, uint64_t place)
{
    return (uint32_t *)scoring->table->data + place * scoring->bits / 32;
}

static unsigned shift_of(const Scoring *scoring, uint64_t place)
{
    return place * scoring->bits % 32;
}

static uint32_t get(const Scoring *scoring, uint64_t place)
{
    return *word_of(scoring, place) >> shift_of(scoring, place) &
           UINT32_MAX >> (32 - scoring->bits);
}

static bool mark_needed(void *data, RfsRange range, GError **error)
{
    const Scoring *scoring = data;
    g_auto(RfsWalk) walk = rfs_walk(scoring->view, range.end);

    walk.ancestor = scoring->base;
    for (uint64_t position = range.start, place; position < range.end; position++) {
        if (!rfs_walk_number(&walk, position, &place, error))
            return false;
        __atomic_fetch_or(word_of(scoring, place), 1U << shift_of(scoring, place),
                          __ATOMIC_RELAXED);
    }
    return true;
}

static bool fill_table(void *data, RfsRange range, GError **error)
{
    const Scoring *scoring = data;
    g_auto(Worker) worker = new_worker(scoring);
    g_auto(RfsWalk) walk = rfs_walk(scoring->base, range.end);

    for (uint64_t place = range.start, number; place < range.end; place++) {
        uint32_t mark = get(scoring, place), score;

        if (!scoring->needs_all && !mark)
            continue;
        if (!rfs_walk_number(&walk, place, &number, error) ||
            !score_record(&worker, number, &score, error))
            return false;
        *word_of(scoring, place) ^= (mark ^ score) << shift_of(scoring, place);
    }
    return true;
}

static bool look_up(void *data, RfsRange range, GError **error)
{
    const Scoring *scoring = data;
    g_auto(Worker) worker = new_worker(scoring);
    g_auto(RfsWalk) walk = rfs_walk(scoring->view, range.end);
    uint32_t scores[G_N_ELEMENTS(walk.numbers)];

    /* A batch at a time, so that the processor can wait for many places in the table at once. */
    walk.ancestor = scoring->base;
    for (uint64_t first = range.start, place; first < range.end; first += walk.count) {
        if (!rfs_walk_number(&walk, first, &place, error))
            return false;
        for (uint64_t i = 0; i < walk.count; i++)
            scores[i] = get(scoring, walk.numbers[i]);
        for (uint64_t i = 0; i < walk.count; i++)
            if (!emit(&worker, first + i, scores[i], error))
                return false;
    }
    return true;
}

static bool score_through_table(Scoring *scoring, uint64_t size, GError **error)
{
    RfsView *view = scoring->view;
    g_autoptr(RfsBlock) table =
        rfs_block_new_table(rfs_view_cache(view), size, "scoring this view", error);

    scoring->table = table;
    return table && (scoring->needs_all || run_pass(scoring, view, mark_needed, error)) &&
           run_pass(scoring, scoring->base, fill_table, error) &&
           run_pass(scoring, view, look_up, error);
}

static bool add_numbers(void *data, RfsRange range, GError **error)
{
    const Scoring *scoring = data;
    g_auto(RfsSorterInput) input = {scoring->by_number};
    g_auto(RfsWalk) walk = rfs_walk(scoring->view, range.end);

    for (uint64_t position = range.start, number; position < range.end; position++)
        if (!rfs_walk_number(&walk, position, &number, error) ||
            !rfs_sorter_add_number(&input, number, scoring->view->collection->count,
                                   (uint32_t)position, error))
            return false;
    return true;
}

static bool score_pair(void *worker, RfsPair pair, GError **error)
{
    uint32_t score;

    return score_record(worker, rfs_pair_number(pair), &score, error) &&
           emit(worker, pair.value, score, error);
}

static bool score_through_sort(Scoring *scoring, GError **error)
{
    g_autoptr(RfsSorter) by_number = rfs_view_sorter(scoring->view);
    g_auto(Worker) worker = new_worker(scoring);

    scoring->by_number = by_number;
    return run_pass(scoring, scoring->view, add_numbers, error) &&
           rfs_sorter_drain(by_number, score_pair, &worker, error);
}

static bool holds_all_of(const RfsView *view, const RfsView *ancestor)
{
    while (view != ancestor && view->type->copies)
        view = view->parent;
    return view == ancestor;
}

static bool score_all(Scoring *scoring, GError **error)
{
    RfsView *view = scoring->view, *base = view;
    const RfsScorer *scorer = &scoring->scorer;

    while (!base->is_ascending)
        base = base->parent;
    scoring->base = base;
    scoring->needs_all = holds_all_of(view, base);
    for (scoring->bits = 1; scoring->bits < g_bit_storage(scorer->highest);)
        scoring->bits *= 2;

    RfsView *same_records = scoring->needs_all ? base : view;
    if (scorer->column &&
        !rfs_walk_prepare(same_records, 0, same_records->count, scorer->column, error))
        return false;

    uint64_t table_size = 4 * rfs_divide_up(base->count * scoring->bits, 32);
    bool is_in_order = base == view || scorer->reads_nothing;
    if (!is_in_order && view->count >= base->count / SPARSEST &&
        table_size <= view->collection->context->options.memory / 2)
        return score_through_table(scoring, table_size, error);
    if (!is_in_order && view->count <= UINT32_MAX)
        return score_through_sort(scoring, error);
    return run_pass(scoring, view, score_in_order, error);
}

RfsBlock *rfs_filter_by_score(RfsView *view, RfsScorer scorer, GError **error)
{
    g_autoptr(RfsBlock) bitmap = rfs_bitmap_new(rfs_view_cache(view), view->count, error);

    if (!bitmap || !score_all(&(Scoring){view, scorer, bitmap}, error))
        return NULL;
    rfs_bitmap_seal(bitmap);
    rfs_count(view->collection->context, RFS_COUNTER_TABLES_BUILT, 1);
    return g_steal_pointer(&bitmap);
}

RfsSorter *rfs_sort_by_score(RfsView *view, RfsScorer scorer, GError **error)
{
    g_autoptr(RfsSorter) sorter = rfs_view_sorter(view);
    uint64_t count;

    if (!rfs_view_count(view, &count, error))
        return NULL;
    if (count > UINT32_MAX)
        return rfs_fail_null(error, RFS_ERROR_MEMORY, "sorting is limited to 2^32 records");
    if (!score_all(&(Scoring){view, scorer, .sorter = sorter}, error))
        return NULL;
    rfs_count(view->collection->context, RFS_COUNTER_TABLES_BUILT, 1);
    return g_steal_pointer(&sorter);
}

RfsSorter *rfs_view_sorter(const RfsView *view)
{
    return rfs_sorter_new(view->collection->index_folder, "sorting this view");
}

static bool id_of(const void *dictionary, uint64_t number, RfsScoreCursors *cursors, uint32_t *id,
                  GError **error)
{
    return rfs_dictionary_id((RfsDictionary *)dictionary, &cursors->dictionary, number, id, error);
}

RfsScorer rfs_id_scorer(const RfsDictionary *dictionary, bool keeps_valueless)
{
    return (RfsScorer){id_of, dictionary, dictionary->count + keeps_valueless};
}
