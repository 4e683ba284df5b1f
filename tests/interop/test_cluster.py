"""Past one process: real launchers."""

import collections
import contextlib
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

from support.network import free_port
from support.program import BUILD, RECORDFS, guarded, run, shell
from support.shards import example, noise, png, write_shard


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


def torchrun(ranks, script, *arguments):
    options = [
        f"--nproc-per-node={ranks}",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    return subprocess.run(
        ["torchrun", *options, Path(__file__).with_name(script), *map(str, arguments)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(BUILD / "python")},
        timeout=200,
        check=False,
    ).returncode


def test_torchrun_ranks_share_each_epoch(data, tmp_path):
    for shard in range(4):
        write_shard(data / f"{shard}.gz", [b"%d-%d" % (shard, i) for i in range(250)])
    with contextlib.ExitStack() as cleanup:
        for rank in range(3):
            cleanup.enter_context(guarded(tmp_path / f"rank{rank}"))
        assert torchrun(3, "rank.py", RECORDFS, data, tmp_path) == 0

    epochs = json.loads((tmp_path / "epochs.json").read_text())
    assert epochs[0][0] != epochs[1][0]
    for shares in epochs:
        assert [len(share) for share in shares] == [334] * 3
        assert set(itertools.chain(*shares)) == {
            f"{shard}-{i}" for shard in range(4) for i in range(250)
        }


def test_the_guides_job_is_killed_and_resumed_on_other_ranks(data, tmp_path):
    """It is killed a step after a checkpoint, so it has to train on that step's records again."""
    count, checkpoint = 1001, tmp_path / "checkpoint"
    records = [example({"image": png(number), "label": number}) for number in range(count)]
    write_shard(data / "a.gz", records[:700])
    write_shard(data / "b.gz", records[700:])
    checkpoint.write_text(json.dumps({"state": {"epoch": 5, "rest": ""}, "trained": []}))

    assert torchrun(3, "resuming_rank.py", data, tmp_path, 5) != 0
    assert torchrun(4, "resuming_rank.py", data, tmp_path, 3) != 0
    assert len(set(json.loads(checkpoint.read_text())["trained"])) == 32 * (3 * 4 + 4 * 2)
    assert torchrun(2, "resuming_rank.py", data, tmp_path, 0) == 0

    saved = json.loads(checkpoint.read_text())
    assert saved["state"] == {"epoch": 6, "rest": ""}
    assert set(saved["trained"]) == set(range(count))
    assert collections.Counter(collections.Counter(saved["trained"]).values()) == {1: 1000, 2: 1}
