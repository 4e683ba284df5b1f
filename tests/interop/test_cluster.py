"""Past one process: real launchers, and a real S3 server on loopback."""

import contextlib
import itertools
import json
import os
import re
import socket
import subprocess
from pathlib import Path

from support.program import RECORDFS, connection_of, guarded, run, shell, wait_until
from support.shards import frames, noise, write_shard


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_mpirun_indexes_each_shard_once(data, index_dir):
    for shard in range(10):
        write_shard(data / str(shard), noise(100, 100, shard))
    launcher = (
        "mpirun --allow-run-as-root --oversubscribe --mca plm isolated --host localhost:4 -n 4"
    )
    output = shell(f"{launcher} {RECORDFS} index --part auto {data} 2>&1")
    assert (
        sorted(re.findall(r"(\d) indexed now, (\d) already", output))
        == [("2", "0")] * 2 + [("3", "0")] * 2
    )
    assert len(os.listdir(index_dir)) == 10
    assert "0 indexed now, 10 already" in run("index", data).stderr


def test_torchrun_ranks_share_each_epoch(data, tmp_path):
    for shard in range(4):
        write_shard(data / f"{shard}.gz", [b"%d-%d" % (shard, i) for i in range(250)])
    with contextlib.ExitStack() as cleanup:
        for rank in range(3):
            cleanup.enter_context(guarded(tmp_path / f"rank{rank}"))
        launcher = (
            f"torchrun --nproc-per-node 3 --master-addr 127.0.0.1 --master-port {free_port()}"
        )
        shell(
            f"GLOO_SOCKET_IFNAME=lo {launcher} {Path(__file__).with_name('rank.py')} {RECORDFS} {data} {tmp_path}"
        )

    epochs = json.loads((tmp_path / "epochs.json").read_text())
    assert epochs[0][0] != epochs[1][0]
    for shares in epochs:
        assert [len(share) for share in shares] == [334] * 3
        assert set(itertools.chain(*shares)) == {
            f"{shard}-{i}" for shard in range(4) for i in range(250)
        }


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(*command):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def bucket_mount(port, path):
    remote = f":s3,provider=Rclone,endpoint='http://127.0.0.1:{port}',access_key_id=test,secret_access_key=test:bucket"
    with (
        guarded(path),
        running("rclone", "mount", "--config=", "--read-only", "--buffer-size=0", remote, path),
    ):
        wait_until(lambda: connection_of(path) is not None)
        yield path


def test_a_bucket_reads_right_and_is_indexed_only_once(data, mount, tmp_path):
    shards = [noise(3000, 2000, seed) for seed in range(3)]
    for name, payloads in zip(["a", "b.gz", "c"], shards, strict=True):
        write_shard(data / "bucket" / name, payloads)
    everything, port = list(itertools.chain(*shards)), free_port()

    with running(
        "rclone",
        "serve",
        "s3",
        "--config=",
        "--auth-key=test,test",
        f"--addr=127.0.0.1:{port}",
        data,
    ):
        wait_until(lambda: is_listening(port))
        with bucket_mount(port, tmp_path / "first") as bucket:
            mounted = mount(bucket)
            assert mounted.stats()["source_bytes"] > len(frames(everything))
            assert (mounted / "all.tfrecord").read_bytes() == frames(everything)
            assert sorted(mounted.records("group-2-seed-1")) == sorted(everything)
            mounted.stop()
        with bucket_mount(port, tmp_path / "second") as bucket:
            mounted = mount(bucket)
            assert mounted.records("pick-5,4000,8999") == [everything[i] for i in (5, 4000, 8999)]
            assert mounted.stats()["source_bytes"] < len(frames(shards[0])) / 3
            mounted.stop()
