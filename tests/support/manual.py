"""The manual's pages and their examples."""

import re
import shlex
import subprocess

from support.program import ROOT

GUIDE = ROOT / "docs/guide.md"
CHANGELOG = ROOT / "CHANGELOG.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def guide_mounts():
    """The folder and the command of each mount that the guide makes."""
    script = "".join(blocks(GUIDE, "sh"))
    return re.findall(r"^mkdir (\w+) && (recordfs mount .* \1)$", script, re.MULTILINE)


def as_on_a_terminal(command):
    """`recordfs head` prints JSON unless its output is a terminal."""
    if re.fullmatch(r"recordfs head [^|>]*", command):
        return f"TERM=dumb script -qec {shlex.quote(command)} /dev/null </dev/null"
    return command


def check_transcript(block):
    """Spacing may differ, and ... stands for anything."""
    commands = re.findall(r"^\$ (.*)", block, re.MULTILINE)
    expected = " ".join(re.sub(r"^\$ .*", "", block, flags=re.MULTILINE).split())
    result = subprocess.run(
        ["bash", "-c", "\n".join(map(as_on_a_terminal, commands))],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=False,
    )
    seen = " ".join(result.stdout.split())
    assert re.fullmatch(".*".join(map(re.escape, expected.split("..."))), seen), (
        f"{block}\n{result.stdout}"
    )
