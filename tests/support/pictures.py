"""Image files with marks of orientation. Their headers are real, and their pixels are noise."""

import struct
import zlib

from support.shards import example
from support.tensors import box_features

WIDTH, HEIGHT = 40, 20


def tiff(orientation, order="<", is_long=False, others=()):
    """Also the form of EXIF. `others` are the tags of entries that say 6 and mean something else."""
    values = {256: WIDTH, 257: HEIGHT, 274: orientation} | dict.fromkeys(others, 6)
    entries = [
        struct.pack(f"{order}HHII", tag, 4, 1, value)
        if is_long
        else struct.pack(f"{order}HHIH2x", tag, 3, 1, value)
        for tag, value in sorted(values.items())
    ]
    head = {"<": b"II", ">": b"MM"}[order] + struct.pack(f"{order}HIH", 42, 8, len(entries))
    return head + b"".join(entries) + bytes(4)


def xmp(orientation, is_element=False):
    if is_element:
        return b"<rdf:Description><tiff:Orientation>%d</tiff:Orientation>" % orientation
    return b'<rdf:Description tiff:Orientation="%d" tiff:Make="6"/>' % orientation


def segment(marker, content):
    return struct.pack(">BBH", 255, marker, len(content) + 2) + content


def jpeg(exif=None, xml=None, filler=b"", scans=1):
    """Its second segment has a thumbnail, with an end marker of its own."""
    coded = filler.replace(b"\xff", b"\xff\0") + b"\xff\xd0\x55"
    parts = [
        b"\xff\xd8" + segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0"),
        segment(0xE0, b"JFXX\0\x10\xff\xd8\xff\xd9"),
        segment(0xE1, b"Exif\0\0" + exif) if exif else b"",
        segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + xml) if xml else b"",
        segment(0xC0, struct.pack(">BHH", 8, HEIGHT, WIDTH) + b"\1\1\x11\0"),
        (segment(0xDA, b"\1\1\0\0\x3f\0") + coded) * scans,
    ]
    return b"".join(parts) + b"\xff\xd9"


def png_chunk(kind, content=b""):
    checksum = zlib.crc32(kind + content)
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)


def png_file(width, height, colour_type, *chunks):
    head = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + b"".join(chunks) + png_chunk(b"IEND")


def marked_png(exif=None, xml=None, filler=b""):
    return png_file(
        WIDTH,
        HEIGHT,
        0,
        png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xml) if xml else b"",
        png_chunk(b"IDAT", filler),
        png_chunk(b"eXIf", exif) if exif else b"",
    )


def webp(exif=None, xml=None, filler=b""):
    sides = (WIDTH - 1).to_bytes(3, "little") + (HEIGHT - 1).to_bytes(3, "little")
    chunks = {b"VP8X": b"\x0c\0\0\0" + sides, b"VP8L": b"/" + filler, b"EXIF": exif, b"XMP ": xml}
    body = b"WEBP" + b"".join(
        kind + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)
        for kind, content in chunks.items()
        if content
    )
    return b"RIFF" + struct.pack("<I", len(body)) + body


def scene(image, *boxes, **more):
    """A record for a detector. `more` are features under image/."""
    features = {f"image/{key}": value for key, value in more.items()}
    return example(features | {"image/encoded": image} | box_features(boxes))
