"""Views as plain lists, written from docs/paths.md and docs/shuffle.md."""

import re

MASK = 2**64 - 1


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


def groups(records, size, seed=None):
    shards = sorted({record.shard for record in records})
    shards = shards if seed is None else shuffled(shards, seed)
    result = [
        [record for shard in shards[i : i + size] for record in records if record.shard == shard]
        for i in range(0, len(shards), size)
    ]
    if seed is None:
        return result
    return [shuffled(group, mix(seed) + index + 1) for index, group in enumerate(result)]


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


def apply(records, operator, shard_count):
    """Each record has .shard, .split, .label and .damaged."""
    word, _, text = operator.partition("-")
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    count = len(records)
    return {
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
        "shard": lambda: [r for r in records if r.shard in span(text, shard_count)],
        "split": lambda: [r for r in records if r.split == text],
        "group": lambda: [r for group in groups(records, *numbers) for r in group],
        "where": lambda: [
            r for r in records if not r.damaged and (r.label in numbers) == ("-eq-" in text)
        ],
        "intact": lambda: [r for r in records if not r.damaged],
    }[word]()
