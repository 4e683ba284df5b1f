"""Class names and sets, as a reader of a mount meets them."""

import os

from support.shards import example, png, write, write_shard


def test_letters_in_classes_and_the_warnings_of_a_set(data, mount):
    shard = write_shard(data / "a", [example({"image": png(i), "label": i}) for i in range(2)])
    names = write(data / "names.json", '["orme", "chêne"]'.encode())
    mounted = mount("--class-names", names, f"--set=s={write(data / 's', b'1')}", shard)
    assert (mounted / "classes/1-chêne/00000001.png").read_bytes() == png(1)
    assert sorted(os.listdir(mounted / "classes")) == ["0-orme", "1-chêne"]

    views = ["take-1", "range-0..1", "."]
    assert [mounted.count(f"{view}/where-label-in-s") for view in views] == [0, 0, 1]
    assert (mounted / "log").read_text().count("matches no record") == 1
    assert mounted.log().count("matches no record") == 1
