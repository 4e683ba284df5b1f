"""Measuring work in passes over the shards, by the counter of the bytes that were read of them."""

import concurrent.futures
import contextlib
import functools
import os

from support.program import SANITIZED, wait_until

MIB = 2**20


class OverBound(AssertionError):
    pass


def check_bound(value, bound):
    """A reader that is held up for long counts as paused, and loses what was read ahead for it. A
    sanitizer does that all the time, so with one the bound is not checked."""
    if value >= bound and not SANITIZED:
        raise OverBound(f"{value} is not below {bound}")


def best_of_three(test):
    """A busy machine holds up readers now and then, while a cliff shows every time. Only
    check_bound() gets another try, so wrong bytes fail at once."""

    @functools.wraps(test)
    def tries(*arguments, **options):
        for _ in range(2):
            with contextlib.suppress(OverBound):
                return test(*arguments, **options)
        return test(*arguments, **options)

    return tries


def check_groups_loaded(mounted, count):
    """A group is counted just after its last records can be read. It is counted again if its first
    records were evicted before the reader came to them."""
    wait_until(lambda: mounted.stats()["groups_loaded"] >= count)
    check_bound(mounted.stats()["groups_loaded"], count + 1)


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def passes_for(mounted, source_size, action):
    before = mounted.stats()["source_bytes"]
    action()
    return (mounted.stats()["source_bytes"] - before) / source_size


def side_by_side(function, items, threads=None):
    items = list(items)
    with concurrent.futures.ThreadPoolExecutor(threads or len(items)) as pool:
        return list(pool.map(function, items))


def give_notice(path, size):
    """As Arrow does for each range that it will read. The kernel then reads its first pages."""
    with open(path, "rb") as file:
        for start in range(0, os.fstat(file.fileno()).st_size, size):
            os.posix_fadvise(file.fileno(), start, size // 16, os.POSIX_FADV_WILLNEED)


def read_in_ranges(path, size, threads):
    """As Arrow and DuckDB do: each thread takes the next range of the file when it is free."""
    with open(path, "rb") as file:
        starts = range(0, os.fstat(file.fileno()).st_size, size)
        return b"".join(side_by_side(lambda at: os.pread(file.fileno(), size, at), starts, threads))
