import concurrent.futures
import contextlib
import csv
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("support")

from support.cloud import running_cloud
from support.manual import guide_mounts
from support.network import leave_the_clouds, private_network
from support.program import BUILD, Mount, guarded, shell

sys.path.insert(0, str(BUILD / "python"))

# A job in a shell's background ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def janitor():
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        yield pool


@pytest.fixture(autouse=True)
def tidy_tmp_path(tmp_path, janitor, request):
    """Deleting files before they are written back saves time. A test that fails keeps its own."""
    failures = request.session.testsfailed
    yield
    if request.session.testsfailed == failures:
        janitor.submit(subprocess.run, ["rm", "-rf", "--one-file-system", tmp_path], cwd="/")


@pytest.fixture(autouse=True)
def index_dir(tidy_tmp_path, tmp_path, monkeypatch):
    """Each test has a default index folder of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    return tmp_path / ".cache" / "recordfs"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def mountpoint(tmp_path):
    with guarded(tmp_path / "mnt") as path:
        yield path


@pytest.fixture
def public_data():
    """A folder that every user may enter, as pytest's own are private."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture
def mount(tmp_path):
    """mount(ARGUMENT...) gives a Mount that lasts until the test ends."""
    numbers = itertools.count()

    def start(*arguments, **options):
        path = cleanup.enter_context(guarded(tmp_path / f"mnt{next(numbers)}"))
        mounted = Mount(path, arguments, **options)
        cleanup.callback(mounted.stop)
        return mounted

    with contextlib.ExitStack() as cleanup:
        yield start


@pytest.fixture
def start():
    """start(WORD...) gives a process that is killed when the test ends."""
    started = []

    def launch(*words, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen(list(map(str, words)), **quiet | options))
        return started[-1]

    yield launch
    for process in started:
        process.kill()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Any test that uses a URL needs this. It cuts the test off from all but its own servers."""
    leave_the_clouds(tmp_path / "home", monkeypatch)
    with private_network():
        yield tmp_path / "home"


@pytest.fixture
def cloud(home, monkeypatch):
    """A mock that is the endpoint of every service."""
    with running_cloud() as server:
        for name in ("AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST", "HF_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        yield server


@pytest.fixture
def corpus():
    """The rows of EXPECTED.tsv in $RECORDFS_CORPUS, a folder of other people's shards."""
    if not os.environ.get("RECORDFS_CORPUS"):
        pytest.skip("RECORDFS_CORPUS is not set")
    folder = Path(os.environ["RECORDFS_CORPUS"]).resolve()
    with open(folder / "EXPECTED.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [
        row | {"path": folder / row["path"], "folder": folder / row["path"].split("/")[0]}
        for row in rows
    ]


@pytest.fixture
def playground(tmp_path, monkeypatch):
    """Where the manual's examples run. It has the sample data and the mounts that the guide makes.
    `mnt` is also known as `build/mnt`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    shell("recordfs-sample --all . && ln -s . build")
    with contextlib.ExitStack() as mounts:
        for folder, command in guide_mounts():
            mounts.enter_context(guarded(tmp_path / folder))
            shell(command)
        yield tmp_path
