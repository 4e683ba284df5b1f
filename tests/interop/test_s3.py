"""Real S3 servers on loopback, which check signatures."""

import contextlib
import shutil
import time

import pytest

from support.declared import BLOB_FEATURES, blobs, write_declared
from support.network import free_port, serving
from support.program import cat, complaint, info, read_or_none, run, wait_until
from support.shards import frames, noise, pieces, write_shard

KEY, SECRET = "the-key", "the/secret+="
FOLDER = "a b+c=d&e%41 é日本~!'()"
PAYLOADS = noise(2100, 50)


@pytest.fixture
def port(home, data, monkeypatch):
    for number, payload in enumerate(PAYLOADS):
        write_shard(data / "bucket" / FOLDER / f"{number:04} +%", [payload])
    write_shard(data / "bucket/large", noise(3000, 4000))
    number = free_port()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{number}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    return number


def upload(data, port, status=0):
    remote = f":s3,provider=Minio,env_auth,region=eu-north-1,endpoint='http://127.0.0.1:{port}':"
    words = ["copy", "--config=", "--transfers=16", data / "bucket", f"{remote}bucket"]
    return run(*words, program="rclone", status=status)


def check_server(data, mount, monkeypatch, publish):
    assert cat(f"s3://bucket/{FOLDER}", "all.tfrecord") == frames(PAYLOADS)
    assert info(f"s3://bucket/{FOLDER}/00*")["count"] == 100
    assert cat("s3://bucket/large", "count", "--requester-pays") == b"3000\n"
    assert "HTTP 404 NoSuchBucket; check the name" in complaint("info", "s3://other")

    mounted = mount("s3://bucket/large", "--no-verify", "--prefetch=0")
    payloads = noise(3000, 4000)
    assert read_or_none(mounted / "records/2000") == payloads[2000]
    write_shard(data / "bucket/large", [payload[::-1] for payload in payloads])
    publish()
    assert read_or_none(mounted / "records/1000") in (None, payloads[1000])
    assert "has changed" in (mounted / "log").read_text()

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "the credentials were refused" in complaint("info", "s3://bucket")


@contextlib.contextmanager
def minio(data, port, tmp_path):
    with serving(
        port,
        *("minio", "server", f"--address=127.0.0.1:{port}", tmp_path / "minio"),
        MINIO_ROOT_USER=KEY,
        MINIO_ROOT_PASSWORD=SECRET,
        MINIO_SITE_REGION="eu-north-1",
        MINIO_UPDATE="off",
        MINIO_BROWSER="off",
        MINIO_CALLHOME_ENABLE="off",
    ):
        wait_until(lambda: upload(data, port, None).returncode == 0)
        yield


def test_minio_in_another_region(data, port, mount, monkeypatch, tmp_path):
    with minio(data, port, tmp_path):
        check_server(data, mount, monkeypatch, lambda: upload(data, port))
        assert "it takes credentials" in complaint("info", "--anonymous", "s3://bucket")


def test_four_fresh_nodes_download_their_shares(data, port, mount, tmp_path):
    shutil.rmtree(data / "bucket")
    payloads = blobs(64 * 20, 100_000)
    write_declared(data / "bucket", BLOB_FEATURES, train=pieces(payloads, 20))
    records = []
    with minio(data, port, tmp_path):
        for rank in range(4):
            node = mount("s3://bucket", "--memory=16M", f"--index-dir={tmp_path}/node{rank}")
            share = node.records(f"group-2-seed-1/part-{rank}-of-4")
            assert node.stats()["source_bytes"] <= 1.3 * len(frames(share))
            records += share
    assert sorted(records) == sorted(payloads)


def test_rclone_which_ignores_if_match(data, port, mount, monkeypatch):
    options = ["--config=", f"--auth-key={KEY},{SECRET}", "--dir-cache-time=1s"]
    with serving(port, "rclone", "serve", "s3", *options, f"--addr=127.0.0.1:{port}", data):
        check_server(data, mount, monkeypatch, lambda: time.sleep(1.5))
