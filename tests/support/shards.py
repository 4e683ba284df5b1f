"""Writing shards and Examples, with none of the code under test."""

import ctypes
import functools
import gzip
import os
import random
import struct
import time
import zlib

_crc32_iscsi = ctypes.CDLL("libisal.so.2").crc32_iscsi
_crc32_iscsi.argtypes = [ctypes.c_char_p, ctypes.c_int, ctypes.c_uint32]
_crc32_iscsi.restype = ctypes.c_uint32
_snappy_compress = ctypes.CDLL("libsnappy.so.1").snappy_compress


def crc32c(data):
    return _crc32_iscsi(bytes(data), len(data), 0xFFFFFFFF) ^ 0xFFFFFFFF


def masked_crc(data):
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@functools.lru_cache(2**16)
def header(length):
    return struct.pack("<Q", length) + masked_crc(struct.pack("<Q", length))


def frames(payloads):
    return b"".join([part for p in payloads for part in (header(len(p)), p, masked_crc(p))])


def unframe(data):
    payloads, offset = [], 0
    while offset < len(data):
        (length,) = struct.unpack_from("<Q", data, offset)
        payloads.append(data[offset + 12 : offset + 12 + length])
        offset += 16 + length
    assert frames(payloads) == data
    return payloads


def snappy_block(content):
    room = ctypes.c_size_t(64 + len(content) * 7 // 6)
    packed = ctypes.create_string_buffer(room.value)
    assert _snappy_compress(content, ctypes.c_size_t(len(content)), packed, ctypes.byref(room)) == 0
    return struct.pack(">I", room.value) + packed.raw[: room.value]


def pieces(content, size):
    return [content[i : i + size] for i in range(0, len(content), size)]


def snappy(content, block_size=2**18):
    """As TensorFlow frames it."""
    return b"".join(map(snappy_block, pieces(content, block_size)))


def hadoop_snappy(content, member_size=2**16, block_size=2**15):
    members = pieces(content, member_size)
    return b"".join(struct.pack(">I", len(m)) + snappy(m, block_size) for m in members) + bytes(4)


def level_for(content):
    """Deflate ends up storing noise as it is, but only after a slow search."""
    sample = content[len(content) // 2 : len(content) // 2 + 2**16]
    return 0 if len(content) > 2**20 and len(zlib.compress(sample, 1)) > 0.99 * len(sample) else 1


def write(path, content):
    """Compresses according to the extension, and returns the path. The file is dated an hour
    back, so that it does not look as if it were still being written."""
    compress = {".gz": gzip.compress, ".zz": zlib.compress}.get(path.suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(compress(content, level_for(content)) if compress else content)
    os.utime(path, ns=(time.time_ns() - 3600 * 10**9,) * 2)
    return path


def write_shard(path, payloads):
    return write(path, frames(payloads))


def flip(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


def noise(count, size, seed=0):
    """Distinct payloads of about this size."""
    generator = random.Random(seed)
    return [
        b"%d/%d:" % (seed, i) + generator.randbytes(generator.randint(size // 2, size * 3 // 2))
        for i in range(count)
    ]


@functools.lru_cache(2**16)
def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def feature(values):
    """None has no kind, a type gives an empty list of it, and a lone value stands for a list."""
    if values is None:
        return b""
    if isinstance(values, type):
        return field({bytes: 1, float: 2, int: 3}[values], b"")
    values = values if isinstance(values, list) else [values]
    if isinstance(values[0], int):
        return field(3, field(1, b"".join(map(varint, values))))
    if isinstance(values[0], float):
        return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
    return field(1, b"".join(field(1, as_bytes(value)) for value in values))


def entry(key, value):
    return field(1, field(1, as_bytes(key)) + field(2, value))


def example(features, feature_lists=None):
    context = field(1, b"".join(entry(key, feature(values)) for key, values in features.items()))
    if feature_lists is None:
        return context
    lists = [
        entry(key, b"".join(field(1, feature(step)) for step in steps))
        for key, steps in feature_lists.items()
    ]
    return context + field(2, b"".join(lists))


def png(number, side=4):
    """A real image, whose first pixel spells `number`."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    rows = (b"\0" + number.to_bytes(3, "big") * side) * side
    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    )


def labelled_images(numbers, classes=3):
    return [example({"image": png(i), "label": i % classes, "id": i}) for i in numbers]


def flipped(content, offset, bit=0):
    return content[:offset] + bytes([content[offset] ^ 1 << bit]) + content[offset + 1 :]
