"""Views as plain lists, written from docs/paths.md and docs/shuffle.md."""

import collections
import functools
import itertools
import re
from fractions import Fraction

from support.shards import as_bytes, crc32c

MASK = 2**64 - 1


@functools.lru_cache(2**14)  # the rounds of one shuffle have few inputs
def mix(x):
    x = (x + 0x9E3779B97F4A7C15) & MASK
    x = ((x ^ x >> 30) * 0xBF58476D1CE4E5B9) & MASK
    x = ((x ^ x >> 27) * 0x94D049BB133111EB) & MASK
    return x ^ x >> 31


def permute(count, seed, position):
    key = mix(mix(seed) + count)
    bits = max(8, (count - 1).bit_length())
    low_bits = bits // 2
    while True:
        high, low = divmod(position, 2**low_bits)
        for turn in range(0, 12, 2):
            high ^= mix(key + (turn << 32) + low) % 2 ** (bits - low_bits)
            low ^= mix(key + (turn + 1 << 32) + high) % 2**low_bits
        position = high * 2**low_bits + low
        if position < count:
            return position


def shuffled(items, seed):
    return [items[permute(len(items), seed, i)] for i in range(len(items))]


def in_groups(units, size, seed):
    units = units if seed is None else shuffled(units, seed)
    result = [list(itertools.chain(*units[i : i + size])) for i in range(0, len(units), size)]
    if seed is None:
        return result
    return [shuffled(group, mix(seed) + index + 1) for index, group in enumerate(result)]


def groups(records, size, seed=None):
    shards = sorted({record.shard for record in records})
    return in_groups([[r for r in records if r.shard == shard] for shard in shards], size, seed)


def block_groups(records, size, block_size, seed):
    blocks = [records[i : i + block_size] for i in range(0, len(records), block_size)]
    return in_groups(blocks, size, seed)


def block_shuffled(records, size, block_size, seed):
    return list(itertools.chain(*block_groups(records, size, block_size, seed)))


def span(text, count):
    def bound(word, default):
        if word.endswith("pct"):
            return count * int(word[:-3]) // 100
        return int(word) if word else default

    start, dots, end = text.partition("..")
    return range(bound(start, 0), bound(end, count) if dots else bound(start, 0) + 1)


def part(records, rank, ranks, ending):
    count = len(records)
    start = count * rank // ranks
    ends = {
        "": count * (rank + 1) // ranks,
        "drop": start + count // ranks,
        "pad": start - -count // ranks,
    }
    return records[start : ends[ending]]


def rest(records, ranks, done):
    return [record for rank in range(ranks) for record in part(records, rank, ranks, "")[done:]]


def numbered(values):
    """How many equal values come before each."""
    counters = collections.defaultdict(itertools.count)
    return [next(counters[value]) for value in values]


def curate(records, word, text):
    key = text.split("-")[0]
    values = [None if r.damaged else getattr(r, key) for r in records]
    sizes, turns = collections.Counter(values), numbered(values)
    rarest = min((size for value, size in sizes.items() if value is not None), default=0)
    sign = -1 if text.endswith("-desc") else 1
    positions = range(len(records))
    chosen = {
        "has": lambda: [i for i in positions if values[i] is not None],
        "lacks": lambda: [i for i in positions if values[i] is None and not records[i].damaged],
        "unique": lambda: [i for i in positions if values[i] is None or not turns[i]],
        "balance": lambda: [i for i in positions if values[i] is not None and turns[i] < rarest],
        "sort": lambda: sorted(
            positions, key=lambda i: (values[i] is None, sign * (values[i] or 0))
        ),
        "stratify": lambda: sorted(
            positions, key=lambda i: Fraction(2 * turns[i] + 1, 2 * sizes[values[i]])
        ),
    }[word]()
    return [records[i] for i in chosen]


def bucket(value):
    """Of a feature's values, in any form that `example` takes, or of a payload."""
    first = value[0] if isinstance(value, list) else value
    if first is None or isinstance(first, type):
        first = b""
    return mix(crc32c(as_bytes(str(first) if isinstance(first, int) else first))) % 100


def hash_cut(records, text):
    """With no key, it takes .stored, the payload as it is in the shard."""
    key, _, buckets = text.rpartition("-")
    wanted = span(buckets, 100)
    return [r for r in records if not r.damaged and bucket(getattr(r, key or "stored")) in wanted]


def mixed(members, weights):
    ranked = sorted(
        (Fraction(2 * i + 1, 2 * weight), number, i)
        for number, (member, weight) in enumerate(zip(members, weights))
        for i in range(len(member) + 1)
    )
    present = itertools.takewhile(lambda entry: entry[2] < len(members[entry[1]]), ranked)
    return [members[number][i] for _, number, i in present]


def combine(records, word, text):
    names = [name.partition(".") for name in text.split(",")]
    members = [[r for r in records if r.split == name] for name, _, _ in names]
    if word == "concat":
        return list(itertools.chain(*members))
    return mixed(members, [int(weight) for _, _, weight in names])


def cut(records, operator):
    """Each record has .step_count, and .cut() for its steps at some indexes."""
    numbers = [int(digits) for digits in re.findall(r"\d+", operator)]
    size, shift = (*numbers, 1, 1)[:2]
    pads, result = operator.endswith("-pad"), []
    for record in records:
        if record.damaged:
            result.append(record.cut([0], None))
            continue
        last = record.step_count - 1
        for start in range(0, record.step_count - (0 if pads else size - 1), shift):
            steps = range(start, start + size)
            is_pad = [int(step > last) for step in steps] if pads else None
            result.append(record.cut([min(step, last) for step in steps], is_pad))
    return result


def by_value(records, key, value):
    return [r for r in records if not r.damaged and str(getattr(r, key)) == value]


def apply(records, operator, shard_count):
    """Each record has .shard, .split, .damaged, its features, and .narrowed() for keep and drop."""
    word, _, text = operator.partition("-")
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    count = len(records)
    if word in ("has", "lacks", "unique", "balance", "sort", "stratify"):
        return curate(records, word, text)
    if word in ("concat", "mix"):
        return combine(records, word, text)
    if word == "group" and "-of-" in text:
        return block_shuffled(records, *numbers)
    if word == "hash":
        return hash_cut(records, text)
    if word in ("steps", "window"):
        return cut(records, operator)
    if word in ("keep", "drop"):
        return [
            r.narrowed(lambda key: (key in text.split(",")) == (word == "keep")) for r in records
        ]
    if text.startswith("name-"):
        _, test, part_of_name = text.split("-")
        pattern = ("^" if test == "prefix" else "") + part_of_name
        return [r for r in records if not r.damaged and re.search(pattern, r.name)]
    return {
        "by": lambda: by_value(records, *text.split("/")),
        "take": lambda: records[: numbers[0]],
        "skip": lambda: records[numbers[0] :],
        "range": lambda: [records[i] for i in span(text, count) if i < count],
        "step": lambda: records[:: numbers[0]],
        "pick": lambda: [records[i] for item in text.split(",") for i in span(item, count)],
        "repeat": lambda: records * numbers[0],
        "shuffle": lambda: shuffled(records, numbers[0]),
        "part": lambda: part(
            records, *numbers, text.split("-")[3] if text[-1] == "p" or text[-1] == "d" else ""
        ),
        "rest": lambda: rest(records, *numbers),
        "shard": lambda: [r for r in records if r.shard in span(text, shard_count)],
        "split": lambda: [r for r in records if r.split == text],
        "group": lambda: [r for group in groups(records, *numbers) for r in group],
        "where": lambda: [
            r for r in records if not r.damaged and (r.label in numbers) == ("-eq-" in text)
        ],
        "intact": lambda: [r for r in records if not r.damaged],
    }[word]()
