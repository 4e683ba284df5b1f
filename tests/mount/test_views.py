"""Views through a mount, against the plain-list model."""

import ctypes
import dataclasses
import functools
import itertools
import os
import random
import shutil
import struct
import zlib

import pytest

from support import model
from support.archives import PACKERS, members_of
from support.program import cat, read_or_none, shell
from support.riegeli import CODECS, array_record, riegeli
from support.shards import example, flip, frames, labelled_images, png, write, write_shard

getdents64 = ctypes.CDLL(None, use_errno=True).getdents64


@dataclasses.dataclass
class Record:
    number: int
    shard: int
    split: str
    features: dict
    origin: str
    damaged: bool = False

    def __getattr__(self, key):
        return self.features.get(key)

    @functools.cached_property
    def payload(self):
        return example(self.features)

    def narrowed(self, keeps):
        return dataclasses.replace(
            self, features={k: v for k, v in self.features.items() if keeps(k)}
        )

    @property
    def step_count(self):
        return 0 if self.ticks is int else len(self.ticks)

    def cut(self, steps, is_pad):
        origin = f"{self.origin}\t{steps[0]}"
        if self.damaged:
            return dataclasses.replace(self, features={}, origin=origin)
        features = dict(sorted((self.features | {"ticks": [self.ticks[i] for i in steps]}).items()))
        features |= {"episode_index": self.number, "step_index": steps[0]}
        features |= {"is_pad": is_pad} if is_pad else {}
        return dataclasses.replace(self, features=features, origin=origin)


def write_collection(folder, sizes, generator):
    records = []
    for shard, size in enumerate(sizes):
        split = ["train", "test"][shard % 2]
        path = folder / f"{shard}-{split}{['', '', '.gz', '.zz'][shard % 4]}"
        path = path if size else folder / f"{shard}-{split}.tfrecord"
        own, offset = [], 0
        for i in range(size):
            number, label = len(records) + i, generator.randrange(3)
            filler = generator.randbytes(generator.choice([0, 10, 300, 9000]))
            features = {
                "image": png(number),
                "label": label,
                "filler": filler,
                "name": f"n{number}",
                "ticks": [7 ** (number % 20) + step for step in range((number + 2) % 5)] or int,
            }
            features |= {"score": generator.randint(-9, 9)} if number % 4 < 3 else {}
            own.append(Record(number, shard, split, features, f"{number}\t{path}\t{i}\t{offset}"))
            offset += len(own[-1].payload) + 16
        write_shard(path, [record.payload for record in own])
        if size > 50 and not path.suffix:
            own[1].damaged = True
            flip(path, len(own[0].payload) + 16 + 30)
        records += own
    return records


def random_operator(generator, count, shard_count):
    def number(least=0):
        return generator.randint(least, max(least, count + 2))

    def bound():
        return generator.choice(["", number(), f"{generator.randint(0, 100)}pct"])

    def picked():
        start, end = sorted(generator.randrange(count) for _ in range(2))
        return generator.choice([f"{start}", f"{start}..{end + 1}"])

    ranks, small, seed = (
        generator.randint(1, 4),
        generator.randint(1, 3),
        generator.getrandbits(generator.choice([3, 64])),
    )
    return generator.choice(
        [
            f"take-{number(1)}",
            f"skip-{number() // 3}",
            f"range-{bound()}..{bound()}",
            f"step-{small}",
            "pick-" + ",".join(picked() for _ in range(small)) if count else "intact",
            f"repeat-{small if count < 300 else 1}",
            f"shuffle-{seed}",
            f"shuffle-{seed}",
            f"part-{generator.randrange(ranks)}-of-{ranks}{generator.choice(['', '-drop', '-pad'])}",
            f"shard-{generator.randrange(shard_count)}{generator.choice(['', '..', f'..{ranks + 1}'])}",
            f"split-{generator.choice(['train', 'test'][:shard_count])}",
            f"group-{small}",
            f"group-{small}-seed-{seed}",
            f"group-{small}-of-{generator.choice([ranks, number(1) // 4 + 1])}-seed-{seed}",
            f"rest-of-{ranks}-after-{number() // (2 * ranks)}",
            f"where-label-{generator.choice(['eq-0,1', 'ne-1', 'eq-2'])}",
            "intact",
        ]
    )


def random_cut(generator):
    size, shift = generator.randint(1, 3), generator.choice(["", "-shift-2"])
    return generator.choice(["steps", f"window-{size}{shift}{generator.choice(['', '-pad'])}"])


def random_curation(generator, records, is_root, shard_count):
    key, sound = generator.choice(["label", "score"]), [r for r in records if not r.damaged]
    splits = generator.choices(["train", "test"][:shard_count], k=generator.randint(1, 3))
    choices = [
        *(f"{word}-{key}" for word in ("has", "lacks", "unique", "sort", "stratify", "balance")),
        f"sort-{key}-desc",
        f"hash-{key}-{generator.choice(['..60pct', '30pct..'])}",
        f"where-name-{generator.choice(['prefix-n', 'contains-'])}{generator.randint(1, 2)}",
        f"by-label/{generator.choice(sound).label}" if sound else "intact",
        f"by-name/{generator.choice(sound).name}" if sound else "intact",
        "keep-score,name,label,image,ticks",
    ]
    if records and "filler" in records[0].features:
        choices.append("drop-filler")
    if is_root:
        choices += ["concat-" + ",".join(splits)] * 3
        choices += ["mix-" + ",".join(f"{split}.{generator.randint(1, 7)}" for split in splits)] * 6
    return generator.choice(choices)


def list_in_pieces(folder, generator):
    """Each piece comes from a new descriptor, with a new buffer size, at the last offset."""
    names, offset = [], 0
    while True:
        buffer = ctypes.create_string_buffer(generator.choice([48, 100, 1000, 40000]))
        descriptor = os.open(folder, os.O_RDONLY)
        os.lseek(descriptor, offset, os.SEEK_SET)
        size = getdents64(descriptor, buffer, len(buffer))
        os.close(descriptor)
        assert size >= 0, os.strerror(ctypes.get_errno())
        if not size:
            assert names[:2] == [".", ".."]
            return names[2:]
        content = buffer.raw[:size]
        while content:
            _, offset, length = struct.unpack_from("<QqH", content)
            names.append(content[19:length].split(b"\0")[0].decode())
            content = content[length:]


def check_ranges(path, expected, generator):
    assert path.stat().st_size == len(expected)
    with open(path, "rb", buffering=0) as file:
        for _ in range(4):
            offset, size = generator.randint(0, len(expected)), generator.choice([1, 5000, 200000])
            assert os.pread(file.fileno(), size, offset) == expected[offset : offset + size]


def check_view(view, records, generator):
    count, size = len(records), generator.choice([1, 2, 7, 40])
    payloads = [record.payload for record in records]
    for position in generator.sample(range(count), min(count, 3)):
        expected = None if records[position].damaged else payloads[position]
        assert read_or_none(view / f"records/{position}") == expected
    assert not (view / f"records/{count}").exists()
    assert (view / "count").read_text() == f"{count}\n"
    assert list_in_pieces(view / "records", generator) == [f"{i:08}" for i in range(count)]
    assert (view / "origin.tsv").read_text().splitlines()[1:] == [
        f"{i}\t{r.origin}" for i, r in enumerate(records)
    ]

    if any(r.damaged and "filler" not in r.features for r in records):
        return  # the size of such a record cannot be known

    offsets = itertools.accumulate((len(payload) + 16 for payload in payloads), initial=0)
    index = "".join(f"{offset} {len(payload) + 16}\n" for offset, payload in zip(offsets, payloads))
    check_ranges(view / "all.idx", index.encode(), generator)
    assert len(os.listdir(view / f"batch-{size}-drop-idx")) == count // size
    assert list_in_pieces(view / f"batch-{size}", generator) == [
        f"{i:08}.tfrecord" for i in range(-(-count // size))
    ]
    if (view / "classes/1").exists():
        members = [f"{i:08}.png" for i, r in enumerate(records) if r.label == 1 and not r.damaged]
        assert list_in_pieces(view / "classes/1", generator) == members

    if any(record.damaged for record in records):
        assert (view / "all.tfrecord").stat().st_size == len(frames(payloads))
        return
    check_ranges(view / "all.tfrecord", frames(payloads), generator)
    if count:
        batch = generator.randrange(-(-count // size))
        check_ranges(
            view / f"batch-{size}/{batch}.tfrecord",
            frames(payloads[batch * size :][:size]),
            generator,
        )


def as_chunks(folder, records, generator):
    """Each shard becomes a file of chunks. None is damaged, since a lost record's size is lost too."""
    for path in sorted(folder.iterdir()):
        payloads = [r.payload for r in records if r.origin.split("\t")[1] == str(path)]
        style = generator.choice(list(CODECS)), generator.choice([1, 7, 99])
        path.write_bytes(generator.choice([array_record, riegeli])(payloads, *style))
    for record in records:
        record.damaged = False


def repack(folder, records, kind, generator):
    """Puts the records into another kind of source, at the same paths."""
    if kind == "chunks":
        as_chunks(folder, records, generator)
    elif kind in PACKERS:
        members = members_of(folder)
        for name, content in members.items():
            if name.endswith((".gz", ".zz")) and kind in ("tar.gz", "deflated zip"):
                members[name] = zlib.decompress(content, zlib.MAX_WBITS + 32)
        shutil.rmtree(folder)
        write(folder, PACKERS[kind](members))


@pytest.mark.parametrize(
    ("sizes", "chains", "kind"),
    [
        ([1], 40, "folder"),
        ([0, 1, 0], 40, "folder"),
        ([70, 0, 33, 1, 150, 20], 500, "folder"),
        *(([70, 0, 33, 1, 150, 20], 30, kind) for kind in ["chunks", *PACKERS]),
    ],
)
def test_random_chains_agree_with_the_model(data, mount, sizes, chains, kind):
    generator = random.Random(len(sizes) if kind == "folder" else kind)
    everything = write_collection(data, sizes, generator)
    repack(data, everything, kind, generator)
    mounted = mount(data, "--memory", "8M", "--steps=ticks")
    for _ in range(chains):
        view, records, is_cut = mounted.path, everything, False
        for _ in range(generator.randint(0, 5)):
            operator = random_operator(generator, len(records), len(sizes))
            if generator.random() < 0.4:
                operator = random_curation(generator, records, view == mounted.path, len(sizes))
            if not is_cut and len(sizes) > 3 and generator.random() < 0.15:
                operator, is_cut = random_cut(generator), True
            view /= operator
            numbers = (
                [int(word) for word in operator.split("-")[1::2]] if "group" in operator else []
            )
            grouped = model.block_groups if len(numbers) == 3 else model.groups
            groups = grouped(records, *numbers) if numbers else []
            records = model.apply(records, operator, len(sizes))
            if groups and generator.random() < 0.4:
                assert len(os.listdir(view / "groups")) == len(groups)
                index = generator.randrange(len(groups))
                view, records = view / f"groups/{index:08}", groups[index]
        print(view)
        check_view(view, records, generator)


def numbers_in(source, view):
    return [int(row.split(b"\t")[1]) for row in cat(source, f"{view}/origin.tsv").splitlines()[1:]]


@pytest.mark.parametrize(
    ("view", "numbers"),
    [
        ("take-10/shuffle-0", [1, 2, 7, 9, 5, 3, 8, 0, 6, 4]),
        ("take-10/shuffle-7", [8, 3, 7, 4, 9, 6, 2, 5, 1, 0]),
        ("shuffle-7/take-6", [104, 92, 863, 86, 836, 751]),
        ("shuffle-18446744073709551615/take-6", [602, 223, 300, 490, 566, 332]),
        ("step-125/group-2-seed-1", [750, 375, 875, 250, 125, 0, 500, 625]),
        ("group-3-seed-7/range-747..753", [957, 926, 297, 29, 125, 181]),
        ("take-11/group-2-of-3-seed-7", [4, 6, 8, 7, 3, 5, 0, 1, 10, 9, 2]),
        ("take-11/rest-of-3-after-2", [2, 5, 6, 9, 10]),
        ("repeat-68719476/shuffle-7/take-6", [573, 238, 35, 170, 479, 768]),
    ],
)
def test_shuffle_orders_never_change(data, view, numbers):
    for shard in range(4):
        write_shard(data / str(shard), [b"%d" % shard] * 250)
    assert numbers_in(data, view) == numbers


@pytest.mark.parametrize(
    ("view", "numbers"),
    [
        ("sort-k", [3, 6, 1, 2, 5, 8, 9, 0, 7, 4]),
        ("sort-k-desc", [0, 7, 1, 2, 5, 8, 9, 3, 6, 4]),
        ("unique-k", [0, 1, 3, 4]),
        ("stratify-k", [1, 0, 3, 2, 4, 5, 8, 6, 7, 9]),
        ("balance-k", [0, 1, 2, 3, 6, 7]),
        ("by-k/5", [1, 2, 5, 8, 9]),
        ("concat-test,train", [7, 8, 9, 0, 1, 2, 3, 4, 5, 6]),
        ("mix-train.7,test.3", [0, 7, 1, 2, 3, 8, 4, 5, 9, 6]),
        ("mix-test.1,train.1", [7, 0, 8, 1, 9, 2]),
    ],
)
def test_the_orders_of_curation_never_change(data, view, numbers):
    records = [
        example({"k": k} if k else {"other": 1}) for k in (9, 5, 5, -1, None, 5, -1, 9, 5, 5)
    ]
    write_shard(data / "a-train", records[:7])
    write_shard(data / "b-test", records[7:])
    assert numbers_in(data, view) == numbers


@pytest.mark.parametrize("ranks", [1, 3, 8, 40])
def test_parts_are_disjoint_and_cover_the_view(data, mount, ranks):
    payloads = [b"%d" % i for i in range(29)]
    mounted = mount(write_shard(data / "a", payloads))
    exact, dropped, padded = (
        [mounted.records(f"shuffle-1/part-{rank}-of-{ranks}{ending}") for rank in range(ranks)]
        for ending in ("", "-drop", "-pad")
    )
    assert list(itertools.chain(*exact)) == model.shuffled(payloads, 1)
    assert {len(part) for part in dropped} == {29 // ranks}
    assert {len(part) for part in padded} == {-(-29 // ranks)}
    assert set(itertools.chain(*padded)) == set(payloads)


def test_tools_that_walk_a_tree_end_and_are_right(data, mount, tmp_path):
    write_shard(data / "train", labelled_images(range(40)))
    write_shard(data / "test.gz", labelled_images(range(40, 50)))
    mounted = mount(data, "--view", "few=shuffle-1/group-1", "--view", "all=")
    shell(
        f"mkdir tar && tar -C {mounted.path} -c . | tar -C tar -x && rsync -a {mounted.path}/ rsync",
        cwd=tmp_path,
    )
    shell("chmod -R u+w tar rsync && diff -r tar rsync", cwd=tmp_path)

    copied = [path for path in (tmp_path / "tar").rglob("*") if path.is_file()]
    assert (tmp_path / "tar/split-test/classes/1/00000000.png").read_bytes() == png(40)
    assert (tmp_path / "tar/views/few/groups/00000000/count").read_text() == "10\n"
    assert len(shell(f"find {mounted.path} -type f").splitlines()) == len(copied)
    assert int(shell(f"du -sb {mounted.path}").split()[0]) == sum(
        path.stat().st_size for path in copied
    )
    inodes = shell(f"find {mounted.path} -printf '%i\\n'").split()
    assert len(set(inodes)) == len(inodes)
    for folder in (mounted.path, mounted / "features", mounted / "views/few/groups"):
        assert all(entry.inode() == entry.stat().st_ino for entry in os.scandir(folder))


@pytest.mark.parametrize(
    "view",
    [
        "",
        "shuffle-7/part-3-of-8",
        "shuffle-1/split-train",
        "shuffle-2/group-1-seed-3",
        "step-2/intact",
        "repeat-9/shard-0",
    ],
)
def test_a_views_own_folder_lists_without_a_walk(data, mount, view):
    write_shard(data / "train", labelled_images(range(300)))
    write_shard(data / "test", labelled_images(range(300, 600)))
    mounted = mount(data)
    assert "count" in shell(f"ls -l --ignore=index.html {mounted / view}/")
    assert mounted.stats()["positions_walked"] == 0


def test_the_end_of_a_shuffled_file_is_found_without_a_walk_each_time(data, mount):
    payloads = [b"%d" % i for i in range(200_000)]
    mounted = mount(write_shard(data / "a", payloads), "--prefetch", "0")
    with open(mounted / "shuffle-7/all.tfrecord", "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        before = mounted.stats()["positions_walked"]
        for back in range(1, 11):
            assert len(os.pread(file.fileno(), 100, size - back * 100_000)) == 100
        last = frames([payloads[model.permute(len(payloads), 7, len(payloads) - 1)]])
        assert os.pread(file.fileno(), 100, size - len(last)) == last
    assert mounted.stats()["positions_walked"] - before < len(payloads) / 10
