"""The releases, and the deliberate differences from the latest. Nothing else may differ."""

import dataclasses
import functools
import re
from fnmatch import fnmatchcase
from pathlib import Path

from support.program import ROOT, shell


@dataclasses.dataclass(frozen=True)
class Change:
    """`subjects` are the names of collections, and `keys` what is seen of them; both are globs."""

    name: str
    subjects: str
    keys: str


CHANGES = [
    Change("The root's README names hash-.", "*", "README README:size"),
    Change("The web page has another style.", "*", "*index.html *index.html:size"),
    Change(
        "The commands that info suggests start at split-train/.",
        "commands",
        "info?good*:out info?--memory?1.5*:out",
    ),
    Change("An export of a view has that page.", "commands", "export?good?take-5?out:written"),
    Change("A features.json that is in use is not skipped.", "typed", "info.json info?--json"),
    Change(
        "A view has the arrays of its own shards.",
        "corpus/imagenet-style corpus/node-pwnall corpus/scio corpus/tfx",
        "*arrays* */ */groups/000000??",
    ),
    Change("A search takes a shard or its .gz, and not both.", "corpus/nucleus", "*"),
    Change(
        "Where dataset_info.json lists the shards, that is why other files are skipped.",
        "named_pictures",
        "info.json info?--json",
    ),
    Change(
        "Where damage may hide records, choosing by value needs intact first.",
        "damaged",
        ". classes* balance-* by-* has-* sort-* unique-* where-*",
    ),
    Change(
        "A byte order mark is no part of the first line.",
        "lines",
        ":mtime info.json info?--json */00000000 */00000000:size */00000000.txt* *all.txt*"
        " *origin.tsv",
    ),
    Change(
        "In yolo/, the splits are apart, and there is no val without a split for it.",
        "typed corpus/imagenet-style",
        "*yolo *yolo/data.yaml* *yolo/train.txt* *yolo/val.txt*",
    ),
    Change(
        "In metadata.jsonl, a column has one JSON type.",
        "mixed_values",
        "*images/metadata.jsonl *images/metadata.jsonl:size",
    ),
    Change(
        "The time moves wherever a rendering may have changed.",
        "mixed_values sequences typed corpus/ml4ir",
        ":mtime",
    ),
]
ADDED_FIELDS = r'\n  "complete": (true|false),'


@dataclasses.dataclass
class Release:
    commit: str
    index_version: int

    @functools.cached_property
    def program(self):
        return Path(shell(f"tools/build-release {self.commit}", cwd=ROOT).strip()) / "recordfs"


COMMITS = (ROOT / "tests/compat/releases").read_text().split()
INDEX_VERSIONS = [1, 2, 2]
RELEASES = [Release(commit, INDEX_VERSIONS[i]) for i, commit in enumerate(COMMITS)]
LATEST = RELEASES[-1]


def without_additions(text):
    """A new field of the JSON of info or verify breaks nothing, so it is not compared."""
    return re.sub(ADDED_FIELDS, "", text)


def matches(text, globs):
    return any(fnmatchcase(text, glob) for glob in globs.split())


def differences(old, new):
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))


def assert_compatible(subject, old, new):
    """A change that no longer happens fails too, so that the list cannot outlive its reasons."""
    unexplained = differing = differences(old, new)
    for change in CHANGES:
        if matches(subject, change.subjects) and any(matches(key, change.keys) for key in old):
            explained = {key for key in differing if matches(key, change.keys)}
            assert explained, f"{subject} does not show this change: {change.name}"
            unexplained = [key for key in unexplained if key not in explained]
    assert not unexplained, "\n".join(
        f"{subject}: {key}: {old.get(key)!r:.300} became {new.get(key)!r:.300}"
        for key in unexplained[:20]
    )
