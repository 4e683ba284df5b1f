"""The comparing operators give the orders of the latest release, from the dictionaries of any."""

import pytest

from support.changes import LATEST, RELEASES
from support.program import RECORDFS, run
from support.shards import example, write_shard

OPERATORS = "by-n/3 by-tags/2 sort-text sort-x-desc unique-text unique-tags stratify-n balance-n"


def record(i):
    text = f"{i * 7919 % 5003}/" * (i % 7 * 13)
    features = {
        "n": i * i % 11,
        "x": float("nan") if i % 9 == 0 else i % 100 / 7,
        "text": text[:255],
    }
    return example(features | {"tags": [i % 3, i % 5], "long": text} if i % 13 else {})


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.commit)
def test_dictionaries_of_a_release_are_used_and_orders_stay(release, data, tmp_path):
    def orders(program, folder, *options):
        paths = [
            f"{parent}/{operator}/origin.tsv"
            for parent in (".", "shuffle-1/skip-9")
            for operator in [*OPERATORS.split(), "unique-long"]
        ]
        words = ["cat", f"--index-dir={tmp_path / folder}", *options, data]
        return [run(*words, path, program=program).stdout for path in paths]

    def saved():
        return {path: path.stat().st_ino for path in (tmp_path / "old").iterdir()}

    write_shard(data / "a", map(record, range(20_000)))
    released, files = orders(release.program, "old"), saved()
    fresh = orders(RECORDFS, "new", "--memory=1M")
    assert orders(RECORDFS, "old") == fresh and saved() == files
    if release is LATEST:
        assert released == fresh == orders(release.program, "new")
