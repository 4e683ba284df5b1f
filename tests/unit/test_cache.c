#include "support/unit.h"

typedef struct {
    RfsCache *cache;
    _Atomic int loads;
} Loader;

static RfsBlock *load(void *data, GError **error)
{
    Loader *loader = data;

    loader->loads++;
    g_usleep(1000);
    return rfs_block_new(loader->cache, 100 * RFS_KIB, error);
}

static const RfsBlockKind kind = {load}, other_kind = {load};

static bool is_cached(RfsCache *cache, uint64_t number)
{
    g_autoptr(RfsBlock) block = rfs_cache_find(cache, (RfsCacheKey){&kind, 1, number});
    return block;
}

static bool get(void *data, size_t number, GError **error)
{
    g_autoptr(RfsBlock) block =
        rfs_cache_get(((Loader *)data)->cache, (RfsCacheKey){&kind, 1, number}, data, error);
    return block;
}

static void the_least_recently_used_goes_first_and_never_one_in_use(void **state)
{
    Loader loader = {rfs_cache_new(RFS_MIB)};
    RfsBlock *held = rfs_cache_get(loader.cache, (RfsCacheKey){&kind, 1, 0}, &loader, NULL);

    for (size_t number = 1; number < 40; number++) {
        assert_true(get(&loader, number, NULL) && get(&loader, 1, NULL));
        assert_in_range(rfs_cache_used(loader.cache), 0, RFS_MIB);
    }
    assert_int_equal(loader.loads, 40);
    assert_true(is_cached(loader.cache, 0) && is_cached(loader.cache, 39));
    assert_false(is_cached(loader.cache, 2));
    rfs_block_unref(held);

    rfs_cache_charge(loader.cache, RFS_MIB);
    assert_int_equal(rfs_cache_used(loader.cache), RFS_MIB);
    rfs_cache_free(loader.cache);
}

static void a_small_table_that_was_slow_to_build_outlasts_any_pressure(void **state)
{
    static const RfsBlockKind tables = {load, .is_costly = true};
    Loader loader = {rfs_cache_new(64 * RFS_MIB)};

    for (uint64_t is_slow = 0; is_slow <= 1; is_slow++) {
        RfsCacheKey key = {&tables, 1, is_slow};
        RfsBlock *table = rfs_cache_get(loader.cache, key, &loader, NULL);

        table->load_time = (int64_t)is_slow * G_TIME_SPAN_SECOND;
        rfs_block_unref(table);
        rfs_cache_charge(loader.cache, 100 * RFS_MIB);
        rfs_cache_charge(loader.cache, -100 * (int64_t)RFS_MIB);

        g_autoptr(RfsBlock) found = rfs_cache_find(loader.cache, key);
        assert_int_equal(found != NULL, is_slow);
    }
    rfs_cache_free(loader.cache);
}

static bool get_one_of_few(void *data, size_t index, GError **error)
{
    return get(data, index / 16, error);
}

static void threads_share_one_load(void **state)
{
    Loader loader = {rfs_cache_new(RFS_MIB)};

    run_on_threads(64, 16, get_one_of_few, &loader);
    assert_int_equal(loader.loads, 4);
    rfs_cache_free(loader.cache);
}

static void kinds_never_share_a_block(void **state)
{
    Loader loader = {rfs_cache_new(RFS_MIB)};

    assert_true(get(&loader, 7, NULL));
    assert_null(rfs_cache_find(loader.cache, (RfsCacheKey){&other_kind, 1, 7}));
    rfs_cache_free(loader.cache);
}

static void retired_blocks_do_not_fill_the_cache(void **state)
{
    Loader loader = {rfs_cache_new(256 * RFS_MIB)};

    for (uint64_t number = 0; number < 200; number++) {
        g_autoptr(RfsBlock) block =
            rfs_cache_get(loader.cache, (RfsCacheKey){&kind, 1, number}, &loader, NULL);
        rfs_block_retire(block);
    }
    assert_in_range(rfs_cache_used(loader.cache), RFS_MIB, 4 * RFS_MIB);
    assert_true(is_cached(loader.cache, 199));
    rfs_cache_free(loader.cache);
}

RUN_TESTS(cmocka_unit_test(the_least_recently_used_goes_first_and_never_one_in_use),
          cmocka_unit_test(threads_share_one_load),
          cmocka_unit_test(a_small_table_that_was_slow_to_build_outlasts_any_pressure),
          cmocka_unit_test(kinds_never_share_a_block),
          cmocka_unit_test(retired_blocks_do_not_fill_the_cache))
