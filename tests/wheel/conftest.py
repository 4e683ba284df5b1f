"""These tests run against the installed package; see tests/install/in-container."""

import pytest

import recordfs
from support.shards import example, pieces, png, write_shard


@pytest.fixture
def root(data):
    payloads = [
        example({"image": png(n), "label": n % 7, "id": n, "name": f"n°{n}"}) for n in range(1001)
    ]
    for number, some in enumerate(pieces(payloads, 300)):
        write_shard(data / f"{number}.gz", some)
    with recordfs.open(data) as view:
        yield view
