"""The manual says what is so."""

import re
import subprocess

import pytest

from support.manual import CHANGELOG, PAGES, blocks, check_transcript, pages_with
from support.program import BUILD, ROOT, guarded, run, shell


@pytest.mark.parametrize("page", pages_with("console"), ids=lambda page: page.name)
def test_transcripts_are_true(page, playground):
    for block in blocks(page, "console"):
        check_transcript(block)


@pytest.mark.parametrize("page", pages_with("sh"), ids=lambda page: page.name)
def test_commands_for_other_machines_parse_and_use_real_options(page):
    for block in blocks(page, "sh"):
        subprocess.run(["bash", "-n", "-c", block], check=True)
        for command, rest in re.findall(
            r"recordfs (head|mount|run|index|info|cat|export) (.*?)(?: -- .*)?$",
            block,
            re.MULTILINE,
        ):
            assert set(re.findall(r"--[a-z-]+", rest)) <= options_of(command)


def test_the_readmes_first_block_works_with_no_data(tmp_path, monkeypatch):
    """The programs are built already, so its first line, which builds them, is left out."""
    quickstart, rest = blocks(ROOT / "README.md", "sh")[0].split("\n", 1)
    assert quickstart.split()[0] == "tools/quickstart"
    monkeypatch.chdir(tmp_path)
    build = tmp_path / "build"
    build.mkdir()
    for program in ("recordfs", "recordfs-sample"):
        (build / program).symlink_to(BUILD / program)
    with guarded(build / "view"):
        output = shell(rest)
    assert "00000002.png" in output
    assert (build / "page.html").stat().st_size > 0


def options_of(command):
    return set(
        re.findall(r"^  (?:-., )?(--[a-z-]+)", run(command, "--help").stdout.decode(), re.MULTILINE)
    )


def test_the_options_in_the_manual_are_those_of_the_program():
    commands = re.findall(r"^  ([a-z]+) ", run("--help").stdout.decode(), re.MULTILINE)
    text = (ROOT / "docs/commands.md").read_text() + (ROOT / "docs/options.md").read_text()
    documented = set(re.findall(r"--[a-z][a-z-]+", text))
    assert documented - {"--version", "--now", "--all"} == set().union(
        *map(options_of, commands)
    ) - {"--options"}


def test_links_lead_somewhere():
    for page in [*PAGES, CHANGELOG]:
        for target, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.is_file(), (page, target)
            assert not anchor or anchor in anchors(path), (page, anchor)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    listed = re.findall(r"\(docs/(.*?\.md)\)", readme.read_text().partition("## Manual")[2])
    assert sorted(listed) == [page.name for page in pages]


def test_the_changelog_starts_with_this_version():
    newest = re.findall(r"^## (.*)", CHANGELOG.read_text(), re.MULTILINE)[0]
    assert run("--version").stdout.decode().split() == ["recordfs", newest]


def test_each_promise_names_a_test_that_exists():
    sources = "".join(
        path.read_text()
        for path in (ROOT / "tests").glob("*/test_*.*")
        if path.suffix in (".c", ".py")
    )
    rows = re.findall(r"^\| [A-Z`].*", (ROOT / "docs/promises.md").read_text(), re.MULTILINE)
    assert len(rows) > 20
    for row in rows:
        names = re.findall(r"`(\w+)`", row.split("|")[-2])
        assert names, row
        assert all(re.search(rf"(def test_|static void ){name}\(", sources) for name in names), row


def test_bash_completion(playground):
    def complete(*words):
        script = f"""source {ROOT}/packaging/completion/recordfs.bash; COMP_WORDS=({" ".join(words)})
            COMP_CWORD={len(words) - 1}; _recordfs recordfs {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}" """
        return shell(script).split()

    assert complete("recordfs", "in") == ["info", "index"]
    assert complete("recordfs", "mount", "--f") == ["--foreground", "--first-label", "--format"]
    assert complete("recordfs", "ls", "--format", "l") == ["lines"]
    assert (
        complete("recordfs", "cat", "sam") == complete("recordfs", "ls", "sample", "a", "b") == []
    )
    for typed, offered in {
        "s": "split-test/ split-train/ summary.json skip- step- steps/ shuffle- shard- split- sort- stratify-",
        "take-5/all.p": "take-5/all.parquet",
        "where-s": "where-shape-",
        "where-shape-p": "where-shape-prefix-",
        "keep-label,ra": "keep-label,radius",
        "drop-label/by-": "drop-label/by-image/ drop-label/by-radius/ drop-label/by-shape/",
        "by-shape/c": "by-shape/circle/ by-shape/cross/",
        "mix-train.7,t": "mix-train.7,test mix-train.7,train",
        "tensors/label/j": "tensors/label/joined.npy tensors/label/joined.bin",
    }.items():
        words = ["--memory", "=", "9M", "sample", typed]
        assert sorted(complete("recordfs", "export", *words)) == sorted(offered.split())


def test_zsh_completion(playground):
    """In a real interactive shell, which prints the line after a tab."""
    (playground / "keys.zsh").write_text(rf"""
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell 'fpath+={ROOT}/packaging/completion; autoload compinit; compinit -uD'
        for line in 'recordfs veri' 'recordfs mount --sieve-g' 'recordfs info sam' \
                'recordfs cat sample take-5/all.pa'; do
            zpty -w shell "$line"$'\t\C-a'"print -r -- RE''SULT "
            zpty -r -m shell output '*RESULT*'$'\n'
            print -r -- ${{output##*RESULT }}
        done""")
    assert shell("timeout 30 zsh -f keys.zsh").split() == [
        "recordfs",
        "verify",
        "recordfs",
        "mount",
        "--sieve-gap",
        "recordfs",
        "info",
        "sample",
        *["recordfs", "cat", "sample", "take-5/all.parquet"],
    ]
