"""What a rank downloads in an epoch of the block shuffle."""

import pytest

from support.passes import best_of_three, check_bound
from support.program import cat, run
from support.shards import frames, noise, pieces


@pytest.mark.parametrize("resumed", [False, True], ids=["fresh", "resumed"])
@pytest.mark.parametrize(
    ("size", "group", "block", "name"),
    [
        (10_000, 8, 16, "all.tfrecord"),
        (10_000, 8, 16, "records"),
        (100_000, 2, 6, "batch-8"),
        (200, 1, 6000, "all.tfrecord"),
    ],
)
@best_of_three
def test_a_rank_downloads_its_share_once(cloud, mount, size, group, block, name, resumed):
    """Each shard is 8 times the memory."""
    payloads = noise(2**27 // size, size)
    for number, shard in enumerate(pieces(payloads, len(payloads) // 4 + 1)):
        cloud.put(str(number), frames(shard))
    run("index", "s3://b")
    rest = f"rest-of-5-after-{block}/" * resumed
    view = f"group-{group}-of-{block}-seed-1/{rest}part-1-of-4-pad"
    origins = cat("s3://b", f"{view}/origin.tsv").splitlines()[1:]
    share = [payloads[int(line.split()[1])] for line in origins]

    mounted = mount("s3://b", "--memory=4M")
    cloud.take_requests()
    path = mounted / view / name
    found = b"".join(file.read_bytes() for file in sorted(path.glob("*")) or [path])
    assert found == (b"".join(share) if name == "records" else frames(share))
    requests = cloud.take_requests()
    check_bound(sum(request.size for request in requests) / len(frames(share)), 1.15)
    check_bound(len(requests) / (len(share) / block), 2)
