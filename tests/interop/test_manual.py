"""The manual's Python examples run, and their own assertions hold."""

import subprocess
import sys

import pytest

from support.manual import blocks, pages_with


@pytest.mark.parametrize("page", pages_with("python"), ids=lambda page: page.name)
def test_python_examples(page, playground, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(playground / "hf"))
    subprocess.run(
        [sys.executable, "-c", "\n".join(blocks(page, "python"))], check=True, timeout=200
    )
