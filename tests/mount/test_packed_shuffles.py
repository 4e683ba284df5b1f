"""Shuffles of compressed shards that do not fit in memory: sweeps, and the cache on disk."""

import os
import shutil
import stat
import subprocess

import pytest

from support import model
from support.passes import MIB, best_of_three, check_bound, passes_for
from support.program import cat, run, shell
from support.shards import frames, noise, snappy, write, write_shard

SHARDS = [noise(2000, 3000, seed) for seed in range(8)]
PAYLOADS = [payload for shard in SHARDS for payload in shard]
SHUFFLED = model.shuffled(PAYLOADS, 1)
SIZE = sum(map(len, PAYLOADS))


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    for number, payloads in enumerate(SHARDS[:-1]):
        write_shard(folder / f"{number}.gz", payloads)
    write(folder / "7.snappy", snappy(frames(SHARDS[-1])))
    return folder


def check_stream(mounted):
    assert (mounted / "shuffle-1/all.tfrecord").read_bytes() == frames(SHUFFLED)


def check_files(mounted):
    assert mounted.records("shuffle-1") == SHUFFLED


def check_ranks(mounted):
    views = [mounted / f"shuffle-1/part-{rank}-of-4/all.tfrecord" for rank in range(4)]
    outputs = [mounted.path.with_name(f"rank{rank}") for rank in range(4)]
    ranks = [subprocess.Popen(["cp", *pair]) for pair in zip(views, outputs)]
    assert [rank.wait(200) for rank in ranks] == [0] * 4
    assert b"".join(path.read_bytes() for path in outputs) == frames(SHUFFLED)


@pytest.mark.parametrize("check", [check_stream, check_files, check_ranks])
@pytest.mark.parametrize("option", ["--workers=16", "--no-direct"])
@best_of_three
def test_a_shuffle_inflates_the_shards_once_for_each_memoryful(shards, mount, check, option):
    """One by one, it would be some 300 times."""
    mounted = mount(shards, "--memory=16M", option)
    check_bound(passes_for(mounted, SIZE, lambda: check(mounted)), 25)
    assert "--cache-dir" not in mounted.log()


def test_a_glance_at_a_shuffle_sweeps_nothing_large(shards, mount):
    mounted = mount(shards, "--memory=16M")
    assert passes_for(mounted, SIZE, lambda: mounted.records("shuffle-1/take-10")) < 0.3


def test_a_slow_shuffle_says_once_what_would_help(shards):
    result = run("cat", "--memory=4M", shards, "shuffle-1/all.tfrecord")
    assert result.stdout == frames(SHUFFLED)
    assert result.stderr.count("--cache-dir DIR with --cache-size 1G") == 1


def test_with_a_cache_folder_the_shards_are_inflated_once_for_all_mounts(shards, mount, tmp_path):
    for passes in (1.05, 0):
        mounted = mount(shards, "--memory=8M", "--cache-dir", tmp_path / "cache")
        assert passes_for(mounted, SIZE, lambda mounted=mounted: check_stream(mounted)) <= passes
        assert (
            passes_for(
                mounted,
                SIZE,
                lambda mounted=mounted: shell(
                    "cat group-1-seed-1/batches/* | wc -c", cwd=mounted.path
                ),
            )
            == 0
        )


def test_damage_in_the_cache_folder_costs_only_time(data, tmp_path):
    payloads = [*SHARDS[0], *noise(2, 2_000_000, 9)]
    options = ["--memory=2M", "--cache-dir", tmp_path / "cache"]
    write_shard(data / "a.gz", payloads)
    for damage in (
        lambda content: content[:999],
        lambda content: bytes(len(content)),
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    ):
        for path, expected in [
            ("all.tfrecord", frames(payloads)),
            ("records/2001", payloads[2001]),
        ]:
            cat(data, "all.tfrecord", *options)
            for span in (tmp_path / "cache").iterdir():
                span.write_bytes(damage(span.read_bytes()))
            assert cat(data, path, *options) == expected


def test_the_cache_folder_is_bounded_private_and_not_ours_alone(
    shards, data, public_data, tmp_path
):
    shards = shutil.copytree(shards, public_data / "shards")
    shards.chmod(0o755)
    cache = tmp_path / "cache"
    other = write(cache / "notes.span", bytes(9 * MIB))
    secret = write_shard(data / "secret.gz", SHARDS[0][:1000])
    secret.chmod(0o600)

    def spans_after(source, size):
        result = run("cat", f"--cache-dir={cache}", f"--cache-size={size}M", source, "all.tfrecord")
        assert (source == shards) == ("is full" in result.stderr)
        spans = [path for path in cache.iterdir() if path != other]
        assert size * MIB / 2 < sum(path.stat().st_size for path in spans) <= size * MIB
        return [stat.S_IMODE(path.stat().st_mode) for path in spans]

    assert set(spans_after(shards, 8)) == {0o644}
    assert spans_after(secret, 8).count(0o600) >= 3
    spans_after(shards, 4)
    assert other.exists()


def test_a_cache_folder_that_cannot_be_used_is_said_and_done_without(shards):
    for options, words in [
        (["--cache-dir=/dev/null/x"], "cannot write"),
        (["--no-verify", "--cache-dir=x"], "not used"),
    ]:
        result = run("cat", *options, shards, "take-900/all.tfrecord")
        assert result.stdout == frames(PAYLOADS[:900])
        assert result.stderr.count(words) == 1
    assert not os.path.exists("x")
