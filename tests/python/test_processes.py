"""The helper process: who shares it, and when it ends."""

import errno
import fcntl
import gc
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

import recordfs
from recordfs import _connection
from support.declared import BLOB_FEATURES, blobs, put_huge, shard_name, write_declared
from support.helpers import descriptors_of, helper_of, is_running, output_of, script, stats_of
from support.passes import best_of_three, check_bound, size_of
from support.program import lacking, shell, unsanitized, wait_until
from support.shards import frames, noise, pieces, write_shard

PAYLOADS = noise(3000, 1000)


@pytest.fixture
def shard(data):
    return write_shard(data / "a.gz", PAYLOADS)


def take_turns(view, worker, workers, size, turn):
    """As a loader's workers do, which keep only a few batches apart."""
    records = []
    for number, first in enumerate(range(worker * size, len(view), workers * size)):
        records += map(len, view.__getitems__(range(first, min(first + size, len(view)))))
        if number < len(view) // (workers * size):
            turn.wait(30)
    assert records


def run_workers(view, method="fork", size=32):
    context = multiprocessing.get_context(method)
    turn = context.Barrier(4)
    workers = [context.Process(target=take_turns, args=(view, n, 4, size, turn)) for n in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert [worker.exitcode for worker in workers] == [0] * 4


@pytest.mark.parametrize("path", ["", "group-2-seed-1", "group-4-of-200-seed-1"])
@pytest.mark.parametrize("is_remote", [False, True], ids=["gzip", "bucket"])
@best_of_three
def test_four_workers_read_the_source_once(data, opened, cloud, is_remote, path):
    for number, payloads in enumerate(pieces(noise(4800, 10_000), 400)):
        write_shard(data / f"{number:02}{'' if is_remote else '.gz'}", payloads)
    cloud.put_folder(data)
    root = opened("s3://b" if is_remote else data, memory="32M")
    before = stats_of(root)["source_bytes"]
    run_workers(root / path)
    passes = (stats_of(root)["source_bytes"] - before) / size_of(data)
    assert passes > 0.9
    check_bound(passes, 1.3 if is_remote or "of" not in path else 1.7)


@unsanitized
def test_workers_stay_inside_one_memory(data, opened):
    for number in range(4):
        write_shard(data / f"{number}.gz", noise(500, 100_000, number))
    root = opened(data, memory="32M")
    run_workers(root / "group-8-of-10-seed-1", "spawn")
    status = Path(f"/proc/{helper_of(root).pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < (32 + 64) * 1024


def test_a_batch_takes_the_pages_of_the_one_before(data):
    program = """
        import resource
        view = recordfs.open(sys.argv[1])
        faults = []
        for _ in range(20):
            view.__getitems__(range(0, len(view), 2))
            faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
        print(faults[-1] - faults[9])
    """
    shard = write_shard(data / "a", noise(2000, 4000))
    assert int(output_of(program, shard)) < 1000  # which is one batch, of these ten


def test_forks_amid_reading_threads(shard):
    program = """
        import threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        view = recordfs.open(sys.argv[1])
        expected, ending = list(view), threading.Event()

        def read():
            while not ending.is_set():
                assert list(view) == expected

        thread = threading.Thread(target=read)
        thread.start()
        for _ in range(20):
            begun = iter(view)
            next(begun)
            if not (child := os.fork()):
                os._exit(list(begun) != expected[1:] or view[7] != expected[7] or bool(view.close()))
            assert os.waitpid(child, 0)[1] == 0 and list(begun) == expected[1:]
        ending.set()
        thread.join()
        assert view._helper._process._child.poll() is None
    """
    output_of(program, shard)


def test_a_killed_helper_is_started_again_once_for_all(shard, opened):
    view = opened(shard)
    records, copy = iter(view), pickle.loads(pickle.dumps(view))
    assert next(records) == copy[0] == PAYLOADS[0]
    helper_of(view).kill()
    helper_of(view).wait()
    assert list(records) == PAYLOADS[1:] and view[5] == copy[5] == PAYLOADS[5]
    assert copy._helper._process is None

    helper_of(view).kill()
    helper_of(view).wait()
    write_shard(shard, PAYLOADS[::-1])
    with pytest.raises(OSError, match="the data differs") as failure:
        view[0]
    assert failure.value.errno == errno.ESTALE


@pytest.mark.parametrize("options", [{}, {"lazy": True}], ids=["scanned", "lazy"])
def test_a_pickle_opens_a_copy_elsewhere_and_refuses_other_data(data, tmp_path, options):
    payloads = blobs(40, 100)
    write_declared(data, BLOB_FEATURES, train=pieces(payloads, 10))
    with recordfs.open(data, **options) as root:
        view = root / "shuffle-1"
        pickled, expected = pickle.dumps(view), f"{view!r} {view[3]['blob']}\n"
    shutil.copytree(data.rename(tmp_path / "old"), data, copy_function=shutil.copy)
    program = "view = pickle.load(sys.stdin.buffer); print(repr(view), view[3]['blob'])"
    assert output_of(program, input=pickled).decode() == expected

    write_shard(data / shard_name("train", 3, 4), payloads[:29:-1])
    with pytest.raises(OSError, match="the data differs"):
        len(pickle.loads(pickled))


def test_a_relative_source_outlasts_a_change_of_folder(shard, opened, monkeypatch):
    monkeypatch.chdir(shard.parent)
    view = opened(shard.name)
    monkeypatch.chdir("/")
    helper_of(view).kill()
    assert view[1] == PAYLOADS[1]


def test_closing_or_forgetting_ends_the_helper(shard):
    gc.collect()
    before = descriptors_of("self")
    with recordfs.open(shard) as view:
        helper = helper_of(view)
        assert len(list(view)) == 3000
    assert helper.returncode == 0
    view = recordfs.open(shard) / "take-1"
    helper = helper_of(view)
    del view
    assert helper.returncode == 0 and descriptors_of("self") == before


@pytest.fixture
def locked(data):
    """A shard whose readers, if they obey --lock, wait in the middle of it."""
    path = write_shard(data / "a", PAYLOADS)
    with open(path, "r+b") as file:
        yield (
            path,
            lambda how=fcntl.LOCK_EX: fcntl.lockf(file, how, 1, len(frames(PAYLOADS[:2000]))),
        )


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@pytest.mark.parametrize("is_indexing", [True, False], ids=["indexing", "with a child"])
def test_nothing_outlives_a_killed_parent(locked, start, index_dir, is_indexing):
    program = """
        view = recordfs.open(sys.argv[1], lock=True)
        if not os.fork():
            view[0]
            print(os.getpid(), flush=True)
        time.sleep(60)
    """
    path, lock = locked
    if is_indexing:
        lock()
    parent = start(*script(program, path), stdout=subprocess.PIPE)
    if is_indexing:
        wait_until(lambda: list(index_dir.glob(".unfinished*")))
    child = None if is_indexing else int(parent.stdout.readline())
    [helper] = set(children_of(parent.pid)) - {child}
    parent.kill()
    try:
        wait_until(lambda: not is_running(helper), 10)
    finally:
        if child:
            os.kill(child, signal.SIGKILL)
    assert not list(index_dir.glob(".unfinished*"))


def test_ctrl_c_interrupts_a_call_and_ends_its_work(locked, start):
    program = """
        view = recordfs.open(sys.argv[1], lock=True)
        print(flush=True)
        input()
        try:
            view[2000]
        except KeyboardInterrupt:
            print(len(view[0]), flush=True)
            input()
    """
    path, lock = locked
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    parent = start(*script(program, path), **pipes, bufsize=0, start_new_session=True)
    parent.stdout.readline()
    [helper] = children_of(parent.pid)

    def clients():
        return [each.read_text() for each in Path(f"/proc/{helper}/task").glob("*/comm")].count(
            "rfs-client\n"
        )

    lock()
    parent.stdin.write(b"\n")
    wait_until(lambda: "unix_stream" in Path(f"/proc/{parent.pid}/wchan").read_text())
    os.killpg(parent.pid, signal.SIGINT)
    assert int(parent.stdout.readline()) == len(PAYLOADS[0])
    wait_until(lambda: clients() == 1)


def test_a_killed_worker_harms_no_other_and_a_killed_helper_hangs_nobody(locked, opened):
    path, lock = locked
    view = opened(path, lock=True)
    lock()
    worker = multiprocessing.get_context("fork").Process(target=view.__getitem__, args=[2000])
    worker.start()
    worker.join(0.2)
    worker.kill()
    assert view[5] == PAYLOADS[5]

    threading.Timer(0.1, helper_of(view).kill).start()
    threading.Timer(0.3, lock, [fcntl.LOCK_UN]).start()
    assert view[2000] == PAYLOADS[2000]


def test_the_helper_answers_only_its_own_user_with_the_secret(shard, opened):
    if os.geteuid():
        lacking("root")
    helper = opened(shard)._helper
    program = """
        import socket
        os.setuid(int(sys.argv[1]))
        address, request = pickle.load(sys.stdin.buffer)
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(address)
            try:
                client.sendall(request)
                print(len(client.recv(1)))
            except ConnectionError:
                print(0)
    """
    for user, secret, size in [(0, helper._secret, 1), (61002, helper._secret, 0), (0, "x", 0)]:
        request = _connection.REQUEST.pack(0, len(secret), 1, 0, 0) + secret.encode()
        assert int(output_of(program, user, input=pickle.dumps((helper._address, request)))) == size


def test_another_user_at_the_address_is_told_nothing(shard, opened):
    if os.geteuid():
        lacking("root")
    view = opened(shard)
    helper_of(view).kill()
    helper_of(view).wait()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(view._helper._address)
        os.seteuid(61002)
        try:
            other.listen()
        finally:
            os.seteuid(0)
        assert view[1] == PAYLOADS[1]
        with other.accept()[0] as visitor:
            assert visitor.recv(99) == b""


def test_a_url_keeps_its_secrets(cloud, opened):
    cloud.put("a", frames(PAYLOADS))
    view = opened(f"{cloud.url}/signed/a?Signature={cloud.signature}")
    assert view[9] == PAYLOADS[9]
    shown = repr(view) + Path(f"/proc/{helper_of(view).pid}/cmdline").read_text()
    assert cloud.signature not in shown + json.dumps(view.info)


def test_a_terabyte_opens_from_its_metadata(cloud, opened):
    put_huge(cloud, 1024)
    assert len(opened("s3://b") / "group-2-seed-1/part-1-of-4") > 10**6
    assert all(request.is_listing or request.path.endswith(".json") for request in cloud.requests)


def test_a_terminal_shows_progress(locked, tmp_path):
    path, lock = locked
    lock()
    threading.Timer(1.8, lock, [fcntl.LOCK_UN]).start()
    *python, _, program = script(f"recordfs.open('{path}', lock=True)")
    (tmp_path / "open.py").write_text(program)
    command = f"{python[0]} {tmp_path}/open.py"
    assert "indexing [###" in shell(f"script -qec '{command}' /dev/null </dev/null")
