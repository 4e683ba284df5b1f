"""The files in which people name their classes, and the folders that come of them."""

import io
import json
import resource
import tarfile
import unicodedata

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, png, write, write_shard

LABEL_MAP = "# caf\xe9\nitem { id: 0 name: 'ant' }".encode("cp1252")


@pytest.fixture
def arguments(data):
    def prepare(name, text, labels=(0, 1, 2)):
        shard = write_shard(data / "a", [example({"image": png(0), "label": n}) for n in labels])
        content = text if isinstance(text, bytes) else text.encode()
        return ["--class-names", write(data / name, content), shard]

    return prepare


@pytest.fixture
def read(arguments):
    """Gives the folders, and the warnings."""

    def both(*file):
        report = info(*arguments(*file))
        return " ".join(c["folder"] for c in report["classes"]), " ".join(report["warnings"])

    return both


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.csv", "id,name\n0,oak\n1,elm\n2,red ash\n"),
        ("n.CSV", '"Name" ; "Class ID";\r"red ash";2;\r;;\roak;0.0;\relm;1;'),
        ("n.csv", "oak,0\nelm,1\nred ash,2\n"),
        ("n.csv", '0,"oak"\n1,"elm"\n2,"red,ash"\n7,yew\n-1,other\n'),
        ("n.csv", "index,mid,display_name\n0,/m/a,oak\n1,/m/b,elm\n2,/m/c,red ash\n"),
        ("n.csv", ",label,text\n0,2,red ash\n1,0,oak\n2,1,elm\n"),
        ("n.csv", ",0\n0,oak\n1,elm\n2,red ash\n"),
        ("n.csv", "Nummer;Baum\n2;red ash\n1;elm\n0;oak\n"),
        ("n.csv", "name,images\noak,70\nelm,50\nred ash,60\n"),
        ("n.csv", "id,name\nn07,oak\nn08,elm\nn09,red ash\n"),
        ("n.csv", 'class\noak\nelm\n"red,ash"\n'),
        ("n.csv", "sep=|\nid|name\n0|oak\n1|elm\n2|red ash\n"),
        ("n.csv", '# trees\nid,name\n0,oak\n# more\n1,elm\n2,"red\nash"\n'),
        ("n.tsv", "label\tname\n0\toak\n1\telm\n2\tred,ash\n"),
        ("n", "id,name\n0,oak\n1,elm\n2,red ash\n"),
        ("n.txt", "0 oak\n1 elm\n2 red ash\n"),
        ("n.txt", "id name\n2. red ash\n0. oak\n1. elm\n5. yew\n"),
        ("n.txt", "oak 0\nelm 1\nred ash 2\n"),
        ("n.txt", "elm: 1\noak: 0\nred,ash: 2\n"),
        ("n.txt", "#trees\n0:oak\n1:elm\n2:red ash\n"),
        ("n.txt", "# trees, by age\noak\n## the rest\nelm\nred ash\n"),
        ("n.json", '["oak", " elm", "red ash"]'),
        ("n", '[\n"oak",\n"elm",\n"red ash"\n]'),
        ("n.json", '{"2": "red ash", "0": "oak", "1": "elm"}'),
        ("n.json", '{"red ash": 2, "oak": 0, "elm": 1}'),
        ("n.json", '{"0": ["n00000007", "oak"], "1": ["n00000008", "elm"], "2": "red ash"}'),
        ("n.json", '{"size": [8], "id2label": {"0": "oak", "1": "elm", "2": "red ash"}}'),
        ("n.json", '{"names": ["oak", "elm", "red ash"], "nc": 3}'),
        ("n.json", '{"names": ["elm", "oak", "red ash"], "id": [1, 0, 2]}'),
        ("n.json", '[["elm", 1], ["oak", 0], ["red ash", 2]]'),
        (
            "n.json",
            json.dumps(
                {
                    "images": [{"id": 9}],
                    "categories": [
                        {"id": i, "name": name, "supercategory": "tree", "parts": [1]}
                        for i, name in [(1, "elm"), (0, "oak"), (2, "red ash")]
                    ],
                }
            ),
        ),
    ],
)
def test_what_people_keep(read, name, text):
    folders, warnings = read(name, text)
    assert (folders.split()[:3], warnings) == (["0-oak", "1-elm", "2-red_ash"], "")
    assert len(folders.split()) == 3 + ("yew" in text)


@pytest.mark.parametrize(
    ("name", "text", "labels", "folders"),
    [
        ("n.txt", "1,oak\n3,elm, wych\n4,ash\n", [1, 4], "1-oak 3-elm__wych 4-ash"),
        ("n.txt", "1 oak\n2 elm\n3 ash\n", [1, 2], "1-oak 2-elm 3-ash"),
        ("n.csv", "name\noak\nelm\n", [1, 2], "1-oak 2-elm"),
        ("n.json", '["oak", "elm"]', [1, 2], "1-oak 2-elm"),
        ("n.json", '{"1": 0, "10": 1, "2": 2}', [0, 1, 2], "0-1 1-10 2-2"),
        ("n.json", '["oak", null, "ash"]', [0, 2], "0-oak 2-ash"),
        ("n.csv", "name,id\n10,1\n20,0\n", [0, 1], "0-20 1-10"),
    ],
)
def test_ids_decide(read, name, text, labels, folders):
    assert read(name, text, labels) == (folders, "")


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "names",
    [
        ["tench, Tinca tinca", "goldfish, Carassius auratus", "shark, man-eater"],
        ["n01 tench, Tinca", "n02 goldfish", "n03 shark, white, man-eater"],
        ["0 stars", "1 star", "2 stars"],
        ["1 star", "2 stars", "3 stars"],
        ["type 0", "type 1", "type 2"],
        ["Boeing 737", "Airbus 320", "Cessna 172"],
        ["other", "1 euro", "2 pounds"],
        ["4:3", "16:9", "21:9"],
        ["[0, 2]", "[4, 6]", "(8, 12)"],
        ["text, writing", "dog, hound", "cat, feline"],
        ["<b>oak</b>", "elm", "ash"],
        ["1,5", "2,5", "2,75"],
        ["10", "0", "1"],
        ["[PAD]", "[UNK]", "[CLS]"],
        ["<s>", "</s>", "<unk>"],
        ["[", '"', "{"],
        ["#", "$", "%"],
        ["#f00", "#0f0", "#00f"],
        ["C", "C#", "#1 fan"],
        ["name", "label", "class"],
        ["Size: [large]", "Size: (small)", "other"],
        ["Size: large", "Size: small", "Colour: red"],
        ['"Red" oak', '12" elm', "'ash'"],
        ["-", "- -", "+"],
    ],
    ids=str,
)
def test_a_plain_list_keeps_its_meaning(arguments, names, first):
    labels = range(first, first + 3)
    plain = info(*arguments("n.txt", "\n".join(names), labels))
    numbered = "".join(f"item {{ id: {i} name: {json.dumps(n)} }}" for i, n in zip(labels, names))
    assert plain["classes"] == info(*arguments("map", numbered, labels))["classes"]
    assert not plain["warnings"] or (first, names[0]) == (1, "other")


@pytest.mark.parametrize(
    ("name", "text", "folders"),
    [
        ("n.csv", "0,oak, red\n1,elm, wych\n2,ash, white\n", "0-oak__red 1-elm__wych 2-ash__white"),
        ("n.txt", "0;oak, red\n1;elm\n2;label, name\n", "0-oak__red 1-elm 2-label__name"),
        ("n.yaml", "0: oak\n1: elm\n2: ash\n", "0-oak 1-elm 2-ash"),
        ("n.yaml", "oak\nelm\nash\n", "0-oak 1-elm 2-ash"),
        ("n.csv", "name\ndate\ncity\n", "0-name 1-date 2-city"),
        ("n.txt", "oak, red\nelm\nash\n", "0-oak__red 1-elm 2-ash"),
        ("n.json", LABEL_MAP, "0-ant 1 2"),
    ],
)
def test_what_only_looks_like_another_form(read, name, text, folders):
    assert read(name, text)[0] == folders


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("n.yaml", "path: .\nnames:\n  0: oak\n  1: elm\n", "markup or code"),
        ("n.yml", "nc: 2\nfirst: oak\n", "markup or code"),
        ("n", "nc: 2\nnames: ['oak', 'elm']\n", "markup or code"),
        ("n", "- oak\n- elm\n", "markup or code"),
        ("n", "{0: 'oak',\n 1: 'elm'}", "markup or code"),
        ("n", "CLASSES = [\n'oak',\n'elm']", "markup or code"),
        ("n", "[names]\n0 = oak\n", "markup or code"),
        ("n", "<labels>\n<label>oak</label>\n</labels>", "markup or code"),
        ("n", '{"name": "oak"}\n{"name": "elm"}\n', "markup or code"),
        ("n", "entry {\n id: 0\n}", "markup or code"),
        ("n", "{\\rtf1\noak}", "markup or code"),
        ("n.csv", "```csv\nid,name\n0,oak\n```", "markup or code"),
        ("n", "| id | name |\n|---|---|\n| 0 | oak |", "markup or code"),
        ("n.json", '["oak",\n"elm",\n]', "line 3 is not valid JSON"),
        ("n.json", '{"0": "oak", "0": "elm"}', "duplicate"),
        ("n.json", '{"oak": "tall", "elm": "short"}', "'tall' is no whole number"),
        ("n.json", '{"0": {"en": "oak"}}', "neither a name nor an id"),
        ("n.json", '["oak", ["elm"]]', "item 2"),
        ("n.json", "[]", "no names"),
        ("n.txt", "", "no names"),
        ("n.csv", "id,name\n0,oak\n0,elm\n", "line 3: label 0 is already 'oak'"),
        ("n.csv", "id,name\n0,oak\n1,elm\nTotal,2\n", "line 4: the id 'Total'"),
        ("n.csv", "id,name\n0,oak\n1,elm,wych\n", "line 3 has 3 columns, but line 1 has 2"),
        ("n.csv", 'id,name\n0,"oak\n1,elm\n', "line 2: a quote is not closed"),
        ("n.csv", "Trees,\n\nid,name\n0,oak\n", "line 3 looks like a header"),
        ("n.csv", "Trees\nname\noak\nelm\nash\n", "line 2 looks like a header"),
        ("n.csv", "index,id,name\n0,1,oak\n1,2,elm\n", "columns 1 and 2"),
        ("n.csv", "id,en,fr\n0,oak,chene\n1,elm,orme\n", "called name"),
        ("n.csv", "id\n0\n1\n2\n", "ids and no names"),
        ("n.csv", "a,0,oak\nb,1,elm\n", "need a header"),
        ("n.txt", "Trees\n0 oak\n1 elm\n2 ash\n", "line 1 has no label"),
    ],
)
def test_other_forms_are_refused(arguments, name, text, cause):
    message = complaint("info", *arguments(name, text))
    assert cause in message.split(f"/{name}: ")[1] and "a name on each line" in message


@pytest.mark.parametrize("text", ["orme\nchêne\n", "0,orme\n1,chêne", "item{id:1 name:'chêne'}"])
def test_no_encoding_is_guessed(arguments, text):
    message = complaint("info", *arguments("n", text.encode("cp1252")))
    assert "'ch\\xeane' is not UTF-8; save the file as UTF-8" in message


@pytest.mark.parametrize(
    ("name", "text", "labels", "words"),
    [
        ("n", "oak\nelm\nash\n", [1, 2], "could start at label 0 or at label 1"),
        ("n.json", '["oak", "elm", "ash"]', [1, 2], "--first-label"),
        ("n.csv", "Baum\noak\nelm\n", [0, 1], "one name is left over"),
        ("n", "name\noak\nelm\n", [0, 1], "one name is left over"),
        ("n", "#trees\noak\nelm\n", [0, 1], "one name is left over"),
        ("n", "#trees\noak\nelm\nash\n", [0, 1], "could be a title"),
        ("n.txt", "1 oak\n2 elm\n3 ash\n", [0, 1, 2], "labels or part of the names"),
        ("n.txt", "oak\n# of rings\nash\n", [0, 1, 2], "too few names"),
        ("n.csv", "a,oak\nb,elm\n", [0, 1], "call it .txt"),
    ],
)
def test_a_doubt_is_refused(arguments, name, text, labels, words):
    assert words in complaint("info", *arguments(name, text, labels))


def test_a_background_class_need_not_occur(read):
    assert read("n", "__background__\noak\nelm\n", [1, 2]) == ("0-__background__ 1-oak 2-elm", "")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_names_keep_their_letters(arguments, form):
    names = ["chêne vert", "松/杉", "नीम", "oak\u2013elm\u202e", "柳" * 60]
    *options, shard = arguments("n", unicodedata.normalize(form, "\n".join(names)), range(5))
    *folders, long = ls(shard, "classes", *options)
    assert folders == ["0-chêne_vert", "1-松.杉", "2-नीम", "3-oak___elm___"]
    assert long.startswith("4-" + "柳" * 37 + "~") and len(long.encode()) <= 128
    assert ls(shard, f"classes/{folders[1]}", *options) == ["00000001.png"]


@pytest.mark.parametrize(
    ("labels", "folders"),
    [
        (["chêne", "orme"], ["chêne", "orme"]),
        (["érable", "frêne"], ["0-érable", "1-frêne"]),
        (["松", "松林", "oak"], ["0-松", "1-松林", "2-oak"]),
        (["0-a", "1-é", "2-a", "é", "z"], None),
        (["1-é", "1-z", "z"], None),
        (["2-z", "é", "z"], None),
    ],
)
def test_text_labels_keep_their_ids(data, labels, folders):
    """The labels are in the order of their ids, which is that of their ASCII spellings."""
    write_shard(data / "a", [example({"image": png(0), "label": label}) for label in labels])
    listed = ls(data, "classes")
    assert listed == sorted(listed) == (folders or [f"{i}-{n}" for i, n in enumerate(labels)])
    with tarfile.open(fileobj=io.BytesIO(cat(data, "all.tar"))) as archive:
        for i, folder in enumerate(listed):
            assert archive.extractfile(f"{i:08}.cls").read() == b"%d" % i
            assert ls(data, f"classes/{folder}") == [f"{i:08}.png"]


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (range(1, 11), b"label 1 class 0, while .cls"),
        ([0, 1, 5], b"label 5 class 2"),
        ([0, 1], None),
    ],
)
def test_info_tells_of_other_class_ids(arguments, labels, words):
    text = run("info", arguments("n", "", labels)[-1]).stdout
    assert words in text if words else b"ImageFolder numbers" not in text


def test_parquet_files_share_their_class_names(data):
    def listing_time(classes):
        records = (example({"label": i % classes}) for i in range(20_000))
        shard = write_shard(data / str(classes), records)
        content = cat(shard, "batch-8-parquet/7.parquet")
        footer = content[-8 - int.from_bytes(content[-8:-4], "little") :]
        names = json.dumps(list(map(str, range(classes))), separators=(",", ":"))
        assert footer.startswith(b"\x15\x02") and f'"names":{names}}}}}}}}}'.encode() in footer
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        assert len(ls(shard, "batch-8-parquet", "-l")) == 2500
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    assert listing_time(20_000) < 5 * listing_time(2) + 0.5
