"""Servers that fail, stall, lie or change."""

import dataclasses
import gzip
import itertools
import time

import pytest

from support.cloud import COMMIT, RESET, Reply, failure, running_cloud
from support.network import free_port
from support.program import cat, complaint, read_or_none, run, wait_until
from support.shards import frames, noise

PAYLOADS = noise(300, 10_000)


@pytest.fixture(autouse=True)
def shard(cloud):
    cloud.put("a", frames(PAYLOADS))


def cut_short(cloud, request):
    reply = cloud.answer(request)
    return dataclasses.replace(reply, cut_at=len(reply.body) // 2)


def end_early(cloud, request):
    """The length is that of what is sent, so only Content-Range tells."""
    reply = cloud.answer(request)
    return reply if request.is_listing else dataclasses.replace(reply, body=reply.body[:-1])


FAULTS = {
    "reset": lambda *_: RESET,
    "short": cut_short,
    "early": end_early,
    "408": lambda *_: Reply(408),
    "429": lambda *_: Reply(429),
    "500": lambda *_: failure(500, "InternalError"),
    "503": lambda *_: failure(503, "SlowDown"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_passing_faults_go_unnoticed(cloud, fault):
    turns = itertools.cycle([True, False])
    cloud.interfere = lambda request: next(turns) and FAULTS[fault](cloud, request)
    assert cat("s3://b", "all.tfrecord", "--retries=20") == frames(PAYLOADS)


def test_a_silent_server_is_asked_again(cloud):
    cloud.interfere = lambda _: len(cloud.requests) == 2 and cloud.ended.wait() and RESET
    assert cat("s3://b", "count", "--timeout=1") == b"300\n"


def test_it_waits_as_long_as_it_is_asked_to(cloud):
    times = []

    def throttle(_):
        times.append(time.monotonic())
        asks = [{"Retry-After": 1}, {"RateLimit": '"api";r=0;t=1'}]
        return len(times) <= 2 and Reply(429, headers=asks[len(times) - 1])

    cloud.interfere = throttle
    assert cat("hf://datasets/me/set", "count") == b"300\n"
    assert min(times[1] - times[0], times[2] - times[1]) >= 1


def test_a_throttled_request_of_a_shuffle_costs_no_other(cloud):
    for shard in range(4):
        cloud.put(f"set/{shard}", frames(noise(8000, 1000, shard)))
    run("index", "s3://b/set")
    cloud.take_requests()
    expected = cat("s3://b/set", "shuffle-7/all.tfrecord")
    usual = len(cloud.take_requests())

    turns = itertools.count()
    slow_down = failure(503, "SlowDown", Retry_After=1)
    cloud.interfere = lambda _: next(turns) == usual * 3 // 4 and slow_down
    assert cat("s3://b/set", "shuffle-7/all.tfrecord") == expected
    assert usual * 3 // 4 < len(cloud.requests) <= usual * 1.1 + 1


@pytest.mark.parametrize("fault", ["short", "503"])
def test_a_lasting_fault_fails_that_read_alone(cloud, mount, fault):
    cloud.put("b", frames(PAYLOADS[:9]))
    mounted = mount("s3://b", "--retries=2", "--prefetch=0")
    cloud.interfere = lambda request: request.path == "/b/b" and FAULTS[fault](cloud, request)
    assert read_or_none(mounted / "records/305") is None
    assert "(after 2 retries)" in (mounted / "log").read_text()
    assert read_or_none(mounted / "records/7") == PAYLOADS[7]
    del cloud.interfere
    assert read_or_none(mounted / "records/305") == PAYLOADS[5]


def test_a_failed_download_is_never_saved_as_damage(cloud):
    for failing in itertools.count(1):
        cloud.take_requests()
        cloud.interfere = lambda _, failing=failing: len(cloud.requests) == failing and Reply(500)
        result = run("verify", "--retries=0", "s3://b", status=None)
        if result.returncode == 0:
            break
        assert result.returncode == 1 and "HTTP 500" in result.stderr
    assert failing > 3
    assert b"300 records" in result.stdout


def test_a_stalled_object_holds_up_no_other_and_its_callers_can_be_killed(cloud, mount, start):
    cloud.put("b", frames(noise(300, 10_000, 1)))
    mounted = mount("s3://b", "--memory=8M", "--workers=2", "--max-open-files=8")
    cloud.interfere = lambda request: request.path == "/b/b" and cloud.ended.wait() and RESET
    before = mounted.stats()["requests"]
    callers = [start("cat", mounted / f"records/{300 + 2 * i}") for i in range(100)]
    callers.append(start("cat", mounted / "shard-1/shuffle-1/all.tfrecord"))
    wait_until(lambda: mounted.stats()["requests"] > before + 200)
    for view in ("shard-0", "shard-0/shuffle-1"):
        assert start("cat", mounted / view / "all.tfrecord").wait(25) == 0
    assert all(caller.poll() is None for caller in callers)
    for caller in callers:
        caller.kill()
    wait_until(lambda: all(caller.poll() is not None for caller in callers), 20)
    mounted.stop()


@pytest.mark.parametrize("honours_if_match", [True, False])
@pytest.mark.parametrize("root", ["s3://b", "hf://datasets/me/set", "{}/b/a"])
def test_a_replaced_object_never_gives_new_bytes(cloud, mount, root, honours_if_match):
    """With no checksums, and the same size, nothing but its version can tell."""
    cloud.honours_if_match = honours_if_match
    mounted = mount(root.format(cloud.url), "--no-verify")
    cloud.put("a", frames(payload[::-1] for payload in PAYLOADS))
    assert read_or_none(mounted / "records/200") is None
    assert "it has changed since it was listed" in (mounted / "log").read_text()
    assert cat(root.format(cloud.url), "records/200", "--no-verify") == PAYLOADS[200][::-1]


def test_the_hub_is_asked_again_only_when_its_signature_runs_out(cloud, mount):
    with running_cloud() as cloud.store:
        mounted = mount("hf://datasets/me/set@v1.0", "--prefetch=0")
        assert "/resolve/v1.0/a" in cloud.take_requests()[1].path
        assert read_or_none(mounted / "records/100") == PAYLOADS[100]
        assert not cloud.requests

        cloud.store.signature = "second-signature"
        assert read_or_none(mounted / "records/200") == PAYLOADS[200]
        assert [request.path for request in cloud.requests] == [
            f"/datasets/me/set/resolve/{COMMIT}/a"
        ]

        cloud.store.signature = "third-signature"
        cloud.put("a", frames(payload[::-1] for payload in PAYLOADS))
        assert read_or_none(mounted / "records/250") is None
        assert "signature" not in (mounted / "log").read_text()


def whole(cloud):
    content, etag = cloud.files["a"]
    return Reply(200, content, {"ETag": f'"{etag}"'})


@pytest.mark.parametrize("source", ["s3://b", "{}/b/a"])
def test_a_server_that_ignores_ranges_is_refused_by_name(cloud, source):
    cloud.interfere = lambda request: not request.is_listing and whole(cloud)
    assert "the server ignores ranges" in complaint("info", source.format(cloud.url))


def test_the_range_that_came_counts_and_not_the_status(cloud):
    cloud.interfere = lambda request: dataclasses.replace(cloud.answer(request), status=200)
    assert cat("s3://b", "all.tfrecord") == frames(PAYLOADS)

    def another_range(request):
        request.headers["range"] = "bytes=1-5"

    cloud.interfere = another_range
    assert "ignores ranges" in complaint("cat", "s3://b", "records/9")


def test_gcs_is_asked_for_the_bytes_as_stored(cloud):
    """It inflates an object stored with Content-Encoding: gzip, unless the request accepts that."""
    cloud.put("a", gzip.compress(frames(PAYLOADS)))
    cloud.gzip_encoded.add("a")
    assert cat("gs://b", "records/250") == PAYLOADS[250]


@pytest.mark.parametrize(
    ("source", "reply", "advice"),
    [
        (
            "s3://b",
            failure(403, "AccessDenied"),
            "HTTP 403 AccessDenied; it takes credentials: set",
        ),
        ("gs://b", Reply(401), "gcloud auth application-default login"),
        ("hf://datasets/me/set", Reply(403), "set HF_TOKEN"),
        ("s3://b", failure(301, "PermanentRedirect"), "name that in AWS_REGION"),
        (
            "s3://b",
            Reply(200, b"<html>Log in</html>"),
            "no listing of a bucket; check the endpoint",
        ),
        ("hf://datasets/me/set", Reply(200, b"{}"), "check HF_ENDPOINT"),
        ("s3://b", Reply(200, b" " * (2**25 + 1)), "past the limit of 32 MiB"),
        ("{}/b/a", Reply(302, headers={"Location": "/b/a"}), "past the limit of 5 redirects"),
        ("{}/b/a", Reply(302, headers={"Location": "file:///none"}), "not of the web"),
    ],
    ids=range(9),
)
def test_a_refusal_says_what_to_do_and_is_not_retried(cloud, source, reply, advice):
    cloud.interfere = lambda _: reply
    assert advice in complaint("info", source.format(cloud.url))
    assert len(cloud.requests) <= 6


def test_a_listing_that_never_ends_is_refused(cloud):
    page = b"<IsTruncated>true</IsTruncated><NextContinuationToken>1</NextContinuationToken>"
    cloud.interfere = lambda _: Reply(200, b"<ListBucketResult>%s</ListBucketResult>" % page)
    assert "20,000 pages" in complaint("info", "s3://b")


def test_no_server_at_all(cloud):
    url = f"http://127.0.0.1:{free_port()}/a"
    assert "connect to server (after 1 retries)" in complaint("info", "--retries=1", url)


def test_one_file_needs_no_right_to_list(cloud):
    cloud.interfere = lambda request: request.is_listing and failure(403, "AccessDenied")
    assert cat("s3://b/a", "count") == b"300\n"


def test_the_last_redirect_may_lead_to_an_ordinary_failure(cloud):
    cloud.interfere = lambda request: (
        len(request.path) < 9 and Reply(302, headers={"Location": f"{request.path}x"})
    )
    assert "HTTP 404" in complaint("info", f"{cloud.url}/b/x")


def test_urls_that_differ_in_their_query_alone_have_their_own_indexes(cloud):
    for name, payloads in {"1": [b"a"] * 2, "2": [b"b" * 18]}.items():
        cloud.files[name] = frames(payloads), "the-same-tag"
    cloud.interfere = lambda request: cloud.read(request.query["id"], request)
    assert [cat(f"{cloud.url}/get?id={name}", "count") for name in "12"] == [b"2\n", b"1\n"]
