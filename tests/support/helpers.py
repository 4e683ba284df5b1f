"""The helper processes of the Python package."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy

from support.program import BUILD


def helper_of(view):
    return view._helper._process._child


def stats_of(view):
    return json.loads(view.read("stats.json"))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def script(text, *arguments):
    """The words that run some Python which has imported the package."""
    start = f"import os, pickle, sys, time\nsys.path[:0] = [{str(BUILD / 'python')!r}]\nimport recordfs\n"
    return [sys.executable, "-X", "dev", "-c", start + textwrap.dedent(text), *map(str, arguments)]


def output_of(text, *arguments, **options):
    result = subprocess.run(
        script(text, *arguments), capture_output=True, timeout=60, check=False, **options
    )
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout


def plain(value):
    """So that records can be compared. A NumPy value has its dtype and its shape, unless it is a
    scalar."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    if isinstance(value, numpy.ndarray):
        assert value.flags.writeable and value.flags.aligned
        return value.dtype.name, value.shape, value.ravel().tolist()
    return (value.dtype.name, value.item()) if isinstance(value, numpy.generic) else value


def descriptors_of(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))
