"""A URL gives what a local SOURCE would, for few requests."""

import gzip
import json
import os
import re
import shutil

import pytest

from support import specimens
from support.cloud import Reply
from support.passes import best_of_three, check_bound
from support.program import RECORDFS, cat, complaint, info, ls, run, shell, unsanitized, wait_until
from support.shards import example, frames, labelled_images, noise, snappy, write_shard

ROOTS = ["s3://b", "gs://b", "hf://datasets/me/set"]
AWKWARD = "a b+c=d&e%41 é日本"


@pytest.fixture
def tree(data, cloud):
    names = [
        "set/train/x-00000-of-00002.gz",
        "set/train/x-00001-of-00002.gz",
        f"set/test/{AWKWARD}.tfrecord",
        "set/test/deep/er.tfrecord",
        "set/_temporary/0.tfrecord",
        "set/.hidden.tfrecord",
        "settle.tfrecord",
    ]
    for number, name in enumerate(names):
        write_shard(data / name, [example({"n": 10 * number + i}) for i in range(3 + number)])
    (data / "set/README.md").write_text("Some words.")
    (data / "set/train/empty.tfrecord").touch()
    cloud.put_folder(data)
    cloud.put("set/train/", b"")
    cloud.page_size = 2


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize(
    "source",
    [
        "",
        "set",
        "set/",
        "set/train/x-",
        "set/*/x-*",
        "set/t{rain,est}",
        "s?t/test/*",
        "set/train/x@2.gz",
        f"set/test/{AWKWARD}.tfrecord",
    ],
)
def test_a_url_means_what_a_path_does(data, tree, root, source):
    near, far = f"{data}/{source}", f"{root}/{source}"
    expected = json.loads(json.dumps(info(near)).replace(str(data), root))
    found = info(far)
    for report in (expected, found):
        report["skipped"].sort(key=str)
    assert found == expected
    assert cat(far, "all.tfrecord") == cat(near, "all.tfrecord")


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize("name", ["run[1]", "run?", "run*", "run{1,2}", "run[!a]", "{run1}"])
def test_an_exact_name_wins_over_a_glob(data, cloud, tmp_path, root, name):
    paths = [f"{a}/{b}/{c}" for a in (name, "run1") for b in (name, "run1") for c in (name, "run1")]
    for path in paths:
        write_shard(data / path, [path.encode()])
    write_shard(data / name / "part-0", [b"by prefix"])
    cloud.put_folder(data)
    for path in paths:
        assert cat(f"{root}/{path}", "all.tfrecord") == frames([path.encode()])
    (tmp_path / "list").write_text(f"{root}/{paths[3]}")
    assert cat(f"@{tmp_path}/list", "all.tfrecord") == frames([paths[3].encode()])
    for source in (f"{name}/run1", f"{name}/run1/", f"{name}/part-"):
        assert cat(f"{root}/{source}", "all.tfrecord") == cat(f"{data}/{source}", "all.tfrecord")


def test_an_empty_folder_wins_over_a_glob(cloud):
    cloud.put("run[1]/", b"")
    cloud.put("run1/a", frames([b"of another run"]))
    assert "no " in complaint("info", "s3://b/run[1]")


def test_an_exact_name_on_the_web(cloud):
    for name in ("x@1", "x-00000-of-00001", "run[1]/{a}*", "run1/a"):
        cloud.put(name, frames([name.encode()]))
    for name in ("x@1", "run[1]/{a}*"):
        assert cat(f"{cloud.url}/b/{name}", "all.tfrecord") == frames([name.encode()])
    cloud.interfere = lambda request: "@" in request.path and Reply(503)
    assert "HTTP 503" in complaint("info", "--retries=0", f"{cloud.url}/b/x@1")


def test_lists_and_the_web(data, tree, cloud, tmp_path):
    (tmp_path / "list").write_text(
        f"gs://b/set/train/*.gz\r\ndata/settle.tfrecord\r\n{cloud.url}/b/set/test/deep/er.tfrecord\r\n"
    )
    parts = [data / "set/train", data / "settle.tfrecord", data / "set/test/deep"]
    assert cat(f"@{tmp_path}/list", "all.tfrecord") == b"".join(
        cat(part, "all.tfrecord") for part in parts
    )
    assert cat(f"{cloud.url}/b/set/train/x@2.gz", "count") == b"7\n"
    for many in ("set/test/", "set/train/*.gz"):
        assert "cannot be listed" in complaint("info", f"{cloud.url}/b/{many}")


@pytest.mark.parametrize("root", ROOTS)
def test_what_is_not_there_is_named(data, tree, root):
    assert f"{root}/none: no such file or folder" in complaint("info", f"{root}/none")
    for place in (root, data):
        assert "x-00000-of-00003.gz" in complaint("info", f"{place}/set/train/x@3.gz")
    assert "HTTP 404 NoSuchBucket; check the name" in complaint("info", f"{root}x/set")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("ftp://127.0.0.1/a", "expected a URL of s3, gs, hf, http or https"),
        ("s3://", "expected s3://BUCKET/PATH"),
        ("s3://key:secret@b/a", "s3://b/a: expected s3://BUCKET/PATH"),
        ("hf://me/set/a", "expected hf://datasets/OWNER/NAME[@REV]/PATH"),
    ],
)
def test_a_malformed_url_says_its_form(cloud, url, expected):
    assert expected in complaint("info", url)
    assert not cloud.requests


def test_side_files_give_splits_and_names(data, cloud):
    write_shard(data / "flowers-a.tfrecord-00000-of-00001", labelled_images(range(6)))
    splits = [{"name": "a", "shardLengths": ["7"]}]
    (data / "dataset_info.json").write_text(json.dumps({"name": "flowers", "splits": splits}))
    (data / "label.labels.txt").write_text("daisy\nrose\ntulip\n")
    cloud.put_folder(data)
    assert ls("gs://b", "split-a/classes", "--partial") == ["0-daisy", "1-rose", "2-tulip"]
    assert info("gs://b")["warnings"][0].replace("gs://b", str(data)) == info(data)["warnings"][0]


@pytest.mark.parametrize(
    "specimen", [specimens.spans, specimens.large_records, specimens.damaged, specimens.sequences]
)
def test_awkward_shapes_read_as_they_do_locally(data, cloud, specimen):
    specimen(data)
    cloud.put_folder(data)
    for view in ("intact", "shuffle-3/intact", "group-2-seed-1/intact", "intact/step-7"):
        assert cat("s3://b", f"{view}/all.tfrecord") == cat(data, f"{view}/all.tfrecord")


def test_every_codec_reads_at_random_in_a_mount(cloud, mount):
    shards = [noise(1500, 2000, seed) for seed in range(3)]
    for name, pack, payloads in zip("abc", [bytes, gzip.compress, snappy], shards):
        cloud.put(name, pack(frames(payloads)))
    everything = [payload for shard in shards for payload in shard]
    mounted = mount("s3://b", "--memory=8M")
    assert mounted.records("pick-4499,3,2200") == [everything[i] for i in (4499, 3, 2200)]
    assert sorted(mounted.records("shuffle-1")) == sorted(everything)


@pytest.mark.parametrize("root", ROOTS)
def test_a_second_mount_only_lists(cloud, mount, root):
    for number in range(1000):
        pack = gzip.compress if number % 2 else bytes
        cloud.put(f"{number:04}", pack(frames(labelled_images([number]))))
    cloud.put("README.md", b"Some words.")
    cloud.page_size = 400
    run("index", root)
    assert len({request.port for request in cloud.take_requests()}) < 100
    assert mount(root).count() == 1000
    assert [request.is_listing for request in cloud.requests] == [True] * 3


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_second_epoch_with_a_cache_folder_is_local(cloud, mount, tmp_path, pack):
    payloads = noise(3000, 4000)
    cloud.put("a", pack(frames(payloads)))
    for seed in range(2):
        mounted = mount("s3://b", "--memory=4M", f"--cache-dir={tmp_path}/kept")
        assert sorted(mounted.records(f"shuffle-{seed}")) == sorted(payloads)
        mounted.stop()
        assert all(request.is_listing for request in cloud.take_requests()) == (seed == 1)


@pytest.mark.parametrize("size", [1000, 20_000])
@pytest.mark.parametrize("view", ["step-1", "shuffle-7", "step-3", "group-2-seed-1"])
@best_of_three
def test_a_pass_takes_few_requests(cloud, view, size):
    for shard in range(4):
        cloud.put(str(shard), frames(noise(8_000_000 // size, size, shard)))
    run("index", "s3://b")
    cloud.take_requests()
    total = len(cat("s3://b", f"{view}/all.tfrecord")) * (3 if view == "step-3" else 1)
    is_shuffle = view == "shuffle-7"  # which starts with a few records, and their gaps
    check_bound(len(cloud.requests), 300 if is_shuffle else 50)
    check_bound(sum(cloud.sent), (2 if is_shuffle else 1.2) * total)


@unsanitized
def test_a_shuffle_of_ten_times_the_memory_stays_inside_the_cap(cloud, mount):
    for shard in range(4):
        cloud.put(str(shard), frames(noise(2000, 20_000, shard)))
    mounted = mount("s3://b", "--memory=16M")
    assert (mounted / "shuffle-1/all.tfrecord").read_bytes() == cat(
        "s3://b", "shuffle-1/all.tfrecord"
    )
    assert mounted.peak_memory() < (16 + 64) * 2**20


def test_one_shard_is_indexed_through_ranges_side_by_side(cloud):
    cloud.put("a", frames(noise(400, 100_000)))
    active, crowds = [], []

    def linger(request):
        active.append(request)
        cloud.ended.wait(0.05)
        crowds.append(len(active))
        active.pop()

    cloud.interfere = linger
    assert info("s3://b")["count"] == 400
    assert max(crowds) >= 8
    assert sum(cloud.sent) < 1.02 * len(cloud.files["a"][0])


@pytest.fixture
def ten_gigabytes(cloud):
    payloads = noise(100, 110_000)
    cloud.put("0000", frames(payloads) * 10)
    cloud.files = {f"{number:04}": cloud.files["0000"] for number in range(91)}
    return payloads


def test_head_reads_little_more_than_its_records(cloud, ten_gigabytes):
    assert run("cat", "--head=1", "s3://b", "records/0").stdout == ten_gigabytes[0]
    assert len(cloud.requests) < 10
    assert sum(cloud.sent) < 2_000_000


def test_a_long_indexing_is_announced_and_keeps_what_it_finished(
    cloud, ten_gigabytes, start, tmp_path
):
    cloud.interfere = lambda request: (
        request.path > "/b/0001" and request.size > 200_000 and cloud.ended.wait() and None
    )
    with open(tmp_path / "said", "w") as said:
        indexer = start(RECORDFS, "index", "s3://b", stderr=said)
    wait_until(lambda: sum(path.stat().st_size > 12_000 for path in tmp_path.rglob("*.rfs")) == 2)
    indexer.kill()
    assert "will download 10.2 GB" in (tmp_path / "said").read_text().replace("\xa0", " ")
    assert "--head" in (tmp_path / "said").read_text()
    assert "0 indexed now, 2 already" in run("index", "s3://b/0000", "s3://b/0001").stderr


def test_a_remote_index_folder_is_only_read(cloud, tmp_path, index_dir):
    payloads = noise(2000, 5000)
    cloud.put("data/a", frames(payloads))
    run("index", f"--index-dir={tmp_path}/made", "s3://b/data")
    cloud.put_folder(tmp_path / "made", "index/")
    cloud.put("data/b", frames(payloads[:5]))
    cloud.take_requests()

    said = run("index", "--index-dir=gs://b/index", "s3://b/data").stderr
    assert "1 indexed now, 1 already" in said
    assert "/b/data/a" not in [request.path for request in cloud.requests]
    assert cat("s3://b/data", "records/1999", "--index-dir=gs://b/index") == payloads[1999]
    assert os.listdir(index_dir)

    shutil.rmtree(index_dir)
    for key in [key for key in cloud.files if key.startswith("index/")]:
        cloud.put(key, cloud.files[key][0][:-9])
    assert "2 indexed now" in run("index", "--index-dir=gs://b/index", "s3://b/data").stderr
    assert "HTTP 404" in complaint("index", "--index-dir=gs://none/index", "s3://b/data")


def test_the_mount_counts_its_requests(cloud, mount):
    cloud.put("a", frames([b"x"]))
    assert mount("s3://b").stats()["http_requests"] == len(cloud.requests)


def test_a_machine_without_libcurl_does_all_that_is_local(cloud, data):
    write_shard(data / "a", [b"x"])
    libraries = " ".join(re.findall(r"/\S*/libcurl\S*", shell("/sbin/ldconfig --print-cache")))
    script = f"""for library in {libraries}; do mount --bind /dev/null $library; done
        {RECORDFS} cat {data} count && {RECORDFS} info s3://b"""
    result = run("--mount", "sh", "-c", script, program="unshare", status=1)
    assert result.stdout == b"1\n" and "needs libcurl; install it" in result.stderr
