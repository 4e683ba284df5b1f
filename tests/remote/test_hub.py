"""The Hugging Face Hub, which redirects to a store and limits how often it is asked."""

import json
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cloud import COMMIT, Reply, running_cloud
from support.program import RECORDFS, cat, complaint, read_or_none, run
from support.shards import frames, labelled_images, noise

ROOT = "hf://datasets/me/set"
PAYLOADS = noise(300, 10_000)


@pytest.fixture
def hub(cloud):
    cloud.put("a", frames(PAYLOADS))
    with running_cloud() as cloud.store:
        yield cloud


def take_resolves(hub):
    return sorted(request.path for request in hub.take_requests() if not request.is_listing)


def test_each_file_is_resolved_once(hub, mount):
    hub.put("b", frames(PAYLOADS))
    run("index", ROOT)
    assert take_resolves(hub) == [f"/datasets/me/set/resolve/main/{name}" for name in "ab"]

    mounted = mount(ROOT, "--prefetch=0")
    hub.interfere = lambda _: hub.ended.wait(0.1)  # so that the readers meet
    for first, signature in enumerate(["first-signature", "second-signature"]):
        hub.store.signature = signature
        numbers = range(first, 600, 13)
        with ThreadPoolExecutor(16) as pool:
            found = list(pool.map(read_or_none, [mounted / f"records/{n}" for n in numbers]))
        assert found == [PAYLOADS[n % 300] for n in numbers]
        assert len(take_resolves(hub)) == 2


def test_a_fault_of_the_store_costs_no_resolve(hub):
    hub.store.interfere = lambda _: len(hub.store.requests) == 1 and Reply(503)
    assert cat(ROOT, "records/7") == PAYLOADS[7]
    assert len(take_resolves(hub)) == 1


def test_a_store_that_keeps_refusing(hub):
    hub.store.interfere = lambda _: Reply(403)
    assert "HTTP 403" in complaint("info", ROOT)
    assert len(take_resolves(hub)) == 2


def test_a_repository_that_was_renamed(hub):
    hub.interfere = lambda request: (
        "/old/" in request.path
        and Reply(307, headers={"Location": request.target.replace("/old/", "/set/")})
    )
    assert cat("hf://datasets/me/old", "records/7") == PAYLOADS[7]
    assert len(take_resolves(hub)) == 2


def test_one_file_needs_no_listing(hub):
    hub.interfere = lambda request: request.is_listing and Reply(403)
    assert cat(f"{ROOT}/a", "records/7") == PAYLOADS[7]


@pytest.mark.parametrize("typed", ["refs/pr/3", "refs%2Fpr%2F3", "refs/convert/tf-record.v2"])
@pytest.mark.parametrize("path", ["", "/", "/train", "/train/a", "/t*/a"])
def test_revisions_with_slashes(cloud, typed, path):
    cloud.revisions = (typed.replace("%2F", "/"), COMMIT)
    cloud.put("train/a", frames(labelled_images(range(6))))
    cloud.put("train/dataset_info.json", json.dumps({"name": "flowers"}).encode())
    cloud.put("train/label.labels.txt", b"daisy\nrose\ntulip\n")
    result = run("ls", f"{ROOT}@{typed}{path}", "classes")
    assert (result.stdout.split(), result.stderr) == ([b"0-daisy", b"1-rose", b"2-tulip"], "")


@pytest.mark.parametrize(
    ("status", "quota"),
    [(500, "r=499;t=300"), (503, "r=0;t=300"), (429, "r=10;t=300"), (429, "r=499;t=300")],
)
def test_a_quota_that_is_not_the_cause_is_not_waited_for(hub, status, quota):
    """The wait would outlast the time that a command is given."""
    refusal = Reply(status, headers={"RateLimit": f'"api";{quota}'})
    hub.interfere = lambda _: len(hub.requests) == 1 and refusal
    result = run("cat", ROOT, "records/7")
    assert (result.stdout, result.stderr) == (PAYLOADS[7], "")


def test_a_long_wait_for_the_quota_is_announced(hub, start):
    hub.interfere = lambda _: Reply(429, headers={"RateLimit": '"api";r=0;t=240'})
    process = start(RECORDFS, "cat", ROOT, "count", stderr=subprocess.PIPE)
    with process.stderr as messages:
        assert select.select([messages], [], [], 60)[0]
        assert b"the next try is in 240 seconds" in messages.readline()
    assert process.poll() is None and len(hub.requests) == 1
