"""Steps and windows against TensorFlow's own slicing, and read by the tools that people use."""

import io
import json
import random
import subprocess
import sys
import zlib

import duckdb
import numpy
import pytest
import tensorboard_data_server
import tensorflow as tf
import torch
from PIL import Image
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter
from torchvision.io import decode_image

from support.episodes import IMAGE
from support.network import free_port
from support.program import cat, run, wait_until
from support.shards import field, varint, write, write_shard
from support.tensors import pack, parse_npy, tfds_dict, tfds_sequence, tfds_tensor, write_features

CUTS = {
    "steps": (1, 1, False),
    "window-4": (4, 1, False),
    "window-3-shift-2": (3, 2, False),
    "window-5-shift-3-pad": (5, 3, True),
}


def feature(values):
    values = numpy.asarray(values)
    if values.dtype.kind == "f":
        return tf.train.Feature(float_list={"value": values.ravel()})
    if values.dtype.kind == "i":
        return tf.train.Feature(int64_list={"value": values.ravel()})
    return tf.train.Feature(bytes_list={"value": values.ravel()})


def objects(values):
    return numpy.array(values, dtype=object)


def random_episode(generator, length):
    pixels = generator.integers(0, 256, (length, 16, 16, 3), dtype="uint8")
    row_lengths = generator.integers(0, 4, length)
    hits = generator.integers(-(2**40), 2**40, row_lengths.sum())
    return {
        "action": generator.normal(size=(length, 7)).astype("float32"),
        "depth": generator.integers(0, 2**15, (length, 2, 3), dtype="int16"),
        "force": generator.normal(size=(length, 4)),
        "image": objects([tf.io.encode_jpeg(frame).numpy() for frame in pixels]),
        "hits": tf.RaggedTensor.from_row_lengths(hits, row_lengths),
    }


def as_rlds(episode):
    features = {
        "action": episode["action"],
        "depth": objects([step.tobytes() for step in episode["depth"]]),
        "force": objects([zlib.compress(step.tobytes()) for step in episode["force"]]),
        "image": episode["image"],
        "hits/ragged_flat_values": episode["hits"].flat_values,
        "hits/ragged_row_lengths_0": episode["hits"].row_lengths(),
    }
    features = {f"steps/{key}": feature(values) for key, values in features.items()}
    return tf.train.Example(features={"feature": features})


def as_feature_lists(episode):
    tensors = {
        key: objects([tf.io.serialize_tensor(step).numpy() for step in episode[key]])
        for key in ("depth", "force")
    }
    lists = {
        f"steps/{key}": {
            "feature": [feature(objects([s]) if type(s) is bytes else s) for s in steps]
        }
        for key, steps in (episode | tensors).items()
    }
    return tf.train.SequenceExample(feature_lists={"feature_list": lists})


def write_episodes(folder, layout):
    generator = numpy.random.default_rng(5)
    episodes = [random_episode(generator, n) for n in [3, 0, 1, *generator.integers(2, 30, 7)]]
    for shard, compression in enumerate(["", "GZIP"]):
        with tf.io.TFRecordWriter(str(folder / f"arm-{shard}"), compression) as writer:
            for episode in episodes[5 * shard :][:5]:
                writer.write(layout(episode).SerializeToString())
    steps = tfds_dict(
        action=tfds_tensor("float32", 7),
        depth=tfds_tensor("int16", 2, 3, encoding="bytes"),
        force=tfds_tensor("float64", 4, encoding="zlib"),
        image=IMAGE,
        hits=tfds_sequence(tfds_tensor("int64")),
    )
    if layout is as_rlds:
        write_features(folder, steps=tfds_sequence(steps))
    return episodes


def sliced(episodes, size, shift, pads):
    """Each window's episode, its steps, and their values."""
    for number, episode in enumerate(episodes):
        steps = tf.data.Dataset.range(len(episode["action"]))
        for window in steps.window(size, shift, drop_remainder=not pads):
            indexes = list(window.as_numpy_iterator())
            padded = indexes + indexes[-1:] * (size - len(indexes))
            yield number, indexes, {key: tf.gather(v, padded) for key, v in episode.items()}


def parse_hits(record, layout, cut):
    if layout is as_rlds:
        rows = [tf.io.RaggedFeature.RowLengths("steps/hits/ragged_row_lengths_0")]
        spec = tf.io.RaggedFeature(tf.int64, "steps/hits/ragged_flat_values", rows)
        return tf.io.parse_single_example(record, {"hits": spec})["hits"].to_list()
    spec = {"steps/hits": tf.io.RaggedFeature(tf.int64)}
    if cut == "steps":
        return [tf.io.parse_single_example(record, spec)["steps/hits"].numpy().tolist()]
    return tf.io.parse_single_sequence_example(record, {}, spec)[1]["steps/hits"].to_list()


@pytest.mark.parametrize("layout", [as_rlds, as_feature_lists])
def test_steps_and_windows_are_tensorflow_s_slices(data, mount, layout):
    episodes = write_episodes(data, layout)
    mounted = mount(data)
    for cut, how in CUTS.items():
        view, expected = mounted / cut, list(sliced(episodes, *how))
        records = list(tf.data.TFRecordDataset(str(view / "all.tfrecord")).as_numpy_iterator())
        assert len(records) == len(expected) > 20

        for key in ("action", "depth", "force"):
            stacked = numpy.stack([values[key] for _, _, values in expected])
            found = numpy.load(view / f"tensors/steps.{key}/all.npy")
            assert found.dtype == stacked.dtype
            assert numpy.array_equal(found, stacked[:, 0] if cut == "steps" else stacked)
        for record, (number, indexes, values) in zip(records, expected):
            message = tf.train.SequenceExample.FromString(record)
            context, lists = message.context.feature, message.feature_lists.feature_list
            images = lists["steps/image"].feature if lists else [context["steps/image"]]
            assert [v for f in images for v in f.bytes_list.value] == list(values["image"].numpy())
            assert parse_hits(record, layout, cut) == values["hits"].to_list()
            assert context["episode_index"].int64_list.value == [number]
            assert context["step_index"].int64_list.value == indexes[:1]
            is_pad = [int(i >= len(indexes)) for i in range(how[0])]
            assert context["is_pad"].int64_list.value == (is_pad if how[2] else [])


class Windows(torch.utils.data.Dataset):
    def __init__(self, view, size):
        self.actions = sorted((view / "tensors/steps.action").glob("0*.npy"))
        self.frames = sorted((view / "steps/images").glob("*.jpg"))
        self.size = size

    def __len__(self):
        return len(self.actions)

    def __getitem__(self, i):
        frames = [decode_image(str(f)) for f in self.frames[i * self.size :][: self.size]]
        return torch.stack(frames), numpy.load(self.actions[i])


def test_pytorch_reads_shuffled_windows_of_frames_and_actions(data, mount):
    expected = list(sliced(write_episodes(data, as_rlds), 4, 1, False))
    by_action = {values["action"].numpy().tobytes(): values for _, _, values in expected}
    windows = Windows(mount(data) / "window-4/shuffle-7", 4)

    seen = []
    for frames, actions in torch.utils.data.DataLoader(windows, 8, num_workers=2):
        for clip, action in zip(frames, actions):
            seen.append(action.numpy().tobytes())
            jpegs = by_action[seen[-1]]["image"].numpy()
            originals = [decode_image(torch.tensor(list(j), dtype=torch.uint8)) for j in jpegs]
            assert torch.equal(clip, torch.stack(originals))
    assert sorted(seen) == sorted(by_action) and seen != list(by_action)


def test_ffmpeg_makes_a_video_of_an_episode(data, mount, tmp_path):
    episodes = write_episodes(data, as_rlds)
    frames, video = mount(data) / "pick-6/steps/images/%08d.jpg", tmp_path / "episode.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", frames, video], check=True)

    probe = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", video]
    (stream,) = json.loads(subprocess.check_output(probe))["streams"]
    assert (int(stream["nb_read_frames"]), stream["width"]) == (len(episodes[6]["image"]), 16)


def test_duckdb_reads_a_row_for_each_step(data, mount):
    expected = sliced(write_episodes(data, as_rlds), 1, 1, False)
    table = mount(data) / "steps/all.parquet"
    rows = duckdb.sql(f"""select episode_index, step_index, "steps/action" from '{table}'""")
    assert rows.fetchall() == [
        (number, steps[0], values["action"][0].numpy().tolist())
        for number, steps, values in expected
    ]


def test_event_files_equal_tensorboard_s_own_reading(data, mount):
    generator = numpy.random.default_rng(6)
    pictures = generator.integers(0, 256, (3, 4, 5, 3), dtype="uint8")
    with tf.summary.create_file_writer(str(data / "new")).as_default():
        for step in range(20):
            tf.summary.scalar("loss", generator.normal(), step)
        tf.summary.histogram("weights", generator.normal(size=9), 1)
        tf.summary.image("samples", pictures[:2], 2)
        tf.summary.text("note", "héllo", 3)
        tf.summary.flush()
    with SummaryWriter(data / "old/torch") as writer:
        for step in range(20):
            writer.add_scalar("loss", generator.normal(), step)
            writer.add_scalar("rate", 0.1**step, step, new_style=True, double_precision=True)
        writer.add_image("sample", pictures[2], 4, dataformats="HWC")

    expected = []
    for name in ("new", "old/torch"):
        reader = EventAccumulator(str(data / name))
        reader.Reload()
        for tag in reader.PluginTagToContent("scalars"):
            expected += [
                (name, tag, e.step, e.wall_time, float(tf.make_ndarray(e.tensor_proto)))
                for e in reader.Tensors(tag)
            ]
    steps = mount(data) / "steps"
    for name in ("all.csv", "all.parquet"):
        query = (
            f"select run, tag, step, wall_time, value from '{steps / name}' where value is not null"
        )
        assert sorted(duckdb.sql(query).fetchall()) == sorted(expected) and len(expected) == 60
    shown = [Image.open(io.BytesIO(f.read_bytes())) for f in sorted(steps.glob("images/*.png"))]
    assert numpy.array_equal(numpy.stack(shown), pictures)
    texts = duckdb.sql(f"select tag, text from '{steps}/all.csv' where text is not null")
    assert texts.fetchall() == [("note", "héllo")]


READ_SCALARS = """
import json, sys
import grpc
from tensorboard.data.proto import data_provider_pb2, data_provider_pb2_grpc
server = data_provider_pb2_grpc.TensorBoardDataProviderStub(grpc.insecure_channel(sys.argv[1]))
request = data_provider_pb2.ReadScalarsRequest(
    plugin_filter={"plugin_name": "scalars"}, downsample={"num_points": 10**6}
)
print(json.dumps([
    [run.run_name, tag.tag_name, *point]
    for run in server.ReadScalars(request, timeout=60, wait_for_ready=True).runs
    for tag in run.tags
    for point in zip(tag.data.step, tag.data.wall_time, tag.data.value)
]))
"""


@pytest.fixture
def shown_by_tensorboard(home, start, tmp_path):
    """The scalars of a folder, from the data server with which TensorBoard loads logs by default."""

    def load(folder):
        port, log = free_port(), tmp_path / "tensorboard.log"
        with open(log, "wb") as file:
            start(
                tensorboard_data_server.server_binary(),
                *("--logdir", folder, "--host=127.0.0.1", f"--port={port}", "--reload=once"),
                *("--samples-per-plugin=scalars=all", "--verbose"),
                stderr=file,
            )
        wait_until(lambda: "Finished load cycle" in log.read_text())
        client = [sys.executable, "-c", READ_SCALARS, f"127.0.0.1:{port}"]
        return sorted(map(tuple, json.loads(subprocess.check_output(client, timeout=100))))

    return load


def scalars_in(table):
    return sorted(duckdb.sql(f"select run, tag, step, wall_time, value from '{table}'").fetchall())


def log_job(folder, number, points, **style):
    """One life of a job. The names of its files sort as they were written, even within a second."""
    with SummaryWriter(folder / "new") as writer:
        for i, (tag, step, value) in enumerate(points):
            writer.add_scalar(tag, value, step, 1.7e9 + 1000 * number + i / 4, **style)
    (file,) = (folder / "new").iterdir()
    path = write(folder / f"events.out.tfevents.{1700000000 + number}.host", file.read_bytes())
    file.unlink()
    file.parent.rmdir()
    return path


def test_a_resumed_run_has_the_rows_that_tensorboard_shows(data, mount, shown_by_tensorboard):
    """The first job was killed in the middle of writing step 9."""
    killed = log_job(data / "run", 0, [("loss", step, 1.0) for step in range(10)])
    write(killed, killed.read_bytes()[:-7])
    log_job(data / "run", 1, [("loss", step, 2.0) for step in range(5, 8)])

    shown = shown_by_tensorboard(data)
    assert [(row[2], row[4]) for row in shown] == list(enumerate([1.0] * 5 + [2.0] * 3))
    assert scalars_in(mount(data) / "steps/all.csv") == shown


def random_job(generator):
    """Steps that repeat, skip and go back, with tags that only some steps and some jobs have."""
    step, tags = generator.randrange(30), generator.sample(["loss", "rate", "val/top 1"], 2)
    for _ in range(generator.randrange(40)):
        step = max(0, step + generator.choices([1, 3, 0, -1, -9], [30, 5, 2, 1, 1])[0])
        yield generator.choice(tags), step, generator.randrange(2**20) / 64


def test_random_histories_have_the_rows_that_tensorboard_shows(
    data, mount, tmp_path, shown_by_tensorboard
):
    generator, logged = random.Random(7), 0
    for i in range(40):
        folder = data / f"sweep{i % 3}/run{i}"
        for number in range(generator.randint(1, 5)):
            points = list(random_job(generator))
            log_job(folder, number, points, new_style=bool(i % 2))
            logged += len(points)

    shown = shown_by_tensorboard(data)
    assert logged / 4 < len(shown) < logged * 3 / 4
    assert scalars_in(mount(data) / "steps/all.parquet") == shown
    run("export", data, "steps/all.csv", tmp_path / "steps.csv")
    assert scalars_in(tmp_path / "steps.csv") == shown


def parse_wide(record, key, dtype):
    """From a step or a window, each of whose steps is a TensorProto."""
    spec = {key: tf.io.FixedLenFeature([], tf.string)}
    if tf.train.SequenceExample.FromString(record).feature_lists.feature_list:
        spec = {key: tf.io.FixedLenSequenceFeature([], tf.string)}
        tensors = tf.io.parse_single_sequence_example(record, {}, spec)[1][key]
    else:
        tensors = [tf.io.parse_single_example(record, spec)[key]]
    return numpy.concatenate([tf.io.parse_tensor(tensor, dtype) for tensor in tensors])


@pytest.mark.parametrize(("cut", "size"), [("steps", 1), ("window-2-shift-2", 2)])
def test_tensorflow_parses_exported_doubles_and_uint64s(data, tmp_path, cut, size):
    generator = random.Random(8)
    doubles = [1 + 2**-52, -0.0, 5e-324, 1.7e308, -numpy.inf, numpy.nan]
    doubles += [generator.gauss(0, 1) for _ in range(14)]
    naturals = [0, 2**63, 2**64 - 1, *(generator.getrandbits(64) for _ in range(17))]
    proto = b'syntax = "proto3"; message Run { repeated double time = 1; repeated uint64 id = 2; }'
    episodes = [
        field(1, pack("d", doubles[part])) + field(2, b"".join(map(varint, naturals[part])))
        for part in (slice(8), slice(8, 20))
    ]
    write_shard(data / "a", episodes)
    options = ["--proto", write(tmp_path / "run.proto", proto), "--steps=time", "--steps=id"]
    shard = tmp_path / "steps.tfrecord"
    run("export", *options, data, f"{cut}/all.tfrecord", shard)

    records = list(tf.data.TFRecordDataset(str(shard)).as_numpy_iterator())
    for key, dtype, letter, values in [
        ("time", tf.float64, "d", doubles),
        ("id", tf.uint64, "Q", naturals),
    ]:
        parsed = numpy.stack([parse_wide(record, key, dtype) for record in records])
        assert parsed.shape == (20 // size, size) and parsed.tobytes() == pack(letter, values)
        read_back = parse_npy(cat(shard, f"tensors/{key}/all.npy"))[2]
        assert pack(letter, read_back) == pack(letter, values)


def test_tensorflow_parses_the_exported_values_of_events(data, tmp_path):
    points = [("rate", step, 0.1**step) for step in range(9)]
    log_job(data / "run", 0, points, new_style=True, double_precision=True)
    run("export", data, "steps/all.tfrecord", tmp_path / "steps.tfrecord")
    records = tf.data.TFRecordDataset(str(tmp_path / "steps.tfrecord")).as_numpy_iterator()
    assert [
        [parse_wide(record, key, tf.float64).item() for key in ("wall_time", "value")]
        for record in records
    ] == [[1.7e9 + step / 4, value] for _, step, value in points]
