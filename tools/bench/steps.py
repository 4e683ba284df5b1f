"""A shuffle of the steps of episodes, each a frame of 40 KB and an action.

As a program it is tf.data's side, which has a process to itself so that its memory can be seen.
"""

import json
import re
import sys
import time
from pathlib import Path

import tensorflow as tf

import mounts
import work
from data import Data, crc32c, payloads_in, photo

SHARDS, EPISODES, STEPS = 4, 25, 300
OPTIONS = ["--steps=frame", "--steps=action", "--type=action=float32:-1,7"]


def frame(number: int) -> bytes:
    return photo(number % 50)[:40_000] + b"%d" % number


def checksum() -> int:
    return sum(crc32c(frame(number)) + number for number in range(SHARDS * EPISODES * STEPS))


def write_episodes(folder: Path) -> None:
    for shard in range(SHARDS):
        with tf.io.TFRecordWriter(str(folder / f"{shard:02}.tfrecord")) as writer:
            for episode in range(shard * EPISODES, (shard + 1) * EPISODES):
                message = tf.train.Example()
                for number in range(episode * STEPS, (episode + 1) * STEPS):
                    message.features.feature["frame"].bytes_list.value.append(frame(number))
                    message.features.feature["action"].float_list.value.extend([number] * 7)
                writer.write(message.SerializeToString())


def shards(data: Data) -> list[Path]:
    paths = sorted(data.made("episodes", write_episodes).iterdir())
    mounts.warm(paths)
    return paths


def memory_of(process: object, field: str) -> int:
    """In MiB."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) // 1024


def daemon_of(point: Path) -> str:
    """The helper process has the same command line, and far less memory."""
    found = mounts.quietly("pgrep", "-f", f"recordfs mount .*{point}$").split()
    return max(found, key=lambda process: memory_of(process, "VmHWM"))


def ours(data: Data) -> float:
    return read_shuffled(data, shards(data))


def read_shuffled(data: Data, sources: list[Path]) -> float:
    arguments = ["--index-dir", data.folder / "index", *OPTIONS, *sources]
    mounts.quietly("recordfs", "index", *arguments)
    with mounts.mounted("recordfs", "mount", *arguments) as point:
        batches = point / "steps/shuffle-7/batch-256"
        seconds = work.timed(lambda: work.read_in_pieces(batches / "*"))
        print(
            f"steps: recordfs peaked at {memory_of(daemon_of(point), 'VmHWM')} MiB", file=sys.stderr
        )
        steps = (
            tf.train.Example.FromString(payload).features.feature
            for path in batches.iterdir()
            for payload in payloads_in(path.read_bytes())
        )
        total = sum(
            crc32c(step["frame"].bytes_list.value[0]) + int(step["action"].float_list.value[6])
            for step in steps
        )
    work.check(total, checksum())
    return seconds


def theirs(data: Data) -> float:
    seconds, before, peak = json.loads(mounts.quietly(sys.executable, __file__, *shards(data)))
    print(f"steps: tf.data peaked at {peak} MiB, from {before} at its start", file=sys.stderr)
    return float(seconds)


def steps_of(record: tf.Tensor) -> tf.data.Dataset:
    spec = {
        "frame": tf.io.FixedLenSequenceFeature([], tf.string, allow_missing=True),
        "action": tf.io.FixedLenSequenceFeature([7], tf.float32, allow_missing=True),
    }
    return tf.data.Dataset.from_tensor_slices(tf.io.parse_single_example(record, spec))


def main() -> None:
    batches = tf.data.TFRecordDataset(sys.argv[1:]).flat_map(steps_of).shuffle(10_000).batch(256)
    before, start = memory_of("self", "VmRSS"), time.perf_counter()
    for _ in batches:
        pass
    print(json.dumps([time.perf_counter() - start, before, memory_of("self", "VmHWM")]))
    total = sum(
        sum(map(crc32c, batch["frame"].numpy())) + sum(map(int, batch["action"].numpy()[:, 6]))
        for batch in batches
    )
    work.check(total, checksum())


if __name__ == "__main__":
    main()
