"""Where credentials come from, and where they must never go."""

import json
import os
import stat
from pathlib import Path

import pytest

from support.cloud import Reply, failure, running_cloud
from support.network import put_program
from support.program import cat, complaint, read_or_none, run
from support.shards import frames, noise

PAYLOADS = noise(100, 10_000)
SECRET = "very-secret"
KEYS = {"AWS_ACCESS_KEY_ID": "ID", "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": SECRET}
SOURCES = ["s3://b", "gs://b", "hf://datasets/me/set"]


@pytest.fixture(autouse=True)
def shard(cloud):
    cloud.put("a", frames(PAYLOADS))


@pytest.fixture
def logged_in(cloud, monkeypatch):
    for name, value in (KEYS | {"GCS_OAUTH_TOKEN": SECRET, "HF_TOKEN": SECRET}).items():
        monkeypatch.setenv(name, value)


def authorization(cloud, *arguments):
    cloud.take_requests()
    run("info", *arguments)
    return cloud.requests[0].headers.get("authorization", "")


def printing_keys(name, **more):
    keys = {"Version": 1, "AccessKeyId": name, "SecretAccessKey": SECRET} | more
    return f"echo '{json.dumps(keys)}'"


def test_each_place_for_aws_keys_wins_over_the_one_before(cloud, home, monkeypatch):
    assert authorization(cloud, "s3://b") == ""
    put_program(home, "aws", printing_keys("OF-THE-CLI"))
    assert "Credential=OF-THE-CLI/" in authorization(cloud, "s3://b")

    (home / ".aws").mkdir()
    helper = put_program(home, "my helper", printing_keys("OF-THE-PROCESS"))
    (home / ".aws/config").write_text(
        f'[default]\ns3 =\n  max_concurrent_requests = 9\n[profile work]\nregion = eu-west-3\ncredential_process = "{helper}" --now\n'
    )
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert "Credential=OF-THE-PROCESS/" in authorization(cloud, "s3://b")
    assert "/eu-west-3/s3/" in authorization(cloud, "s3://b")

    (home / ".aws/credentials").write_bytes(
        b"\xef\xbb\xbf; mine\r\n[work]\r\naws_access_key_id = OF-THE-FILE \r\naws_secret_access_key=s\r\n"
    )
    assert "Credential=OF-THE-FILE/" in authorization(cloud, "s3://b")

    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    assert "Credential=ID/" in authorization(cloud, "s3://b")
    assert cloud.requests[0].headers["x-amz-security-token"] == SECRET
    assert authorization(cloud, "--anonymous", "s3://b") == ""


def test_a_credential_process_that_fails_is_named(cloud, home):
    (home / ".aws").mkdir()
    (home / ".aws/config").write_text(f"[default]\ncredential_process = echo {SECRET}\n")
    said = complaint("info", "s3://b")
    assert "credential_process gave no keys" in said and SECRET not in said


def test_a_credential_process_may_leave_its_output_open(cloud, home):
    os.mkfifo(home / "release")
    put_program(home, "aws", f"read word <{home}/release & {printing_keys('FOUND')}")
    try:
        assert "Credential=FOUND/" in authorization(cloud, "s3://b")
    finally:
        (home / "release").write_text("\n")


def test_aws_files_in_all_the_syntax_that_they_allow(cloud, home):
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text(
        "[other]\naws_access_key_id = OTHER\n[default] # work\n# aws_access_key_id = OLD\n"
        "aws_access_key_id_old = OLD\naws_access_key_id: NEW\naws_secret_access_key = a=b\n"
    )
    assert "Credential=NEW/" in authorization(cloud, "s3://b")


@pytest.mark.parametrize(
    "source",
    [
        f"s3://ID:a/{SECRET}@b/a",
        f"s3://ID:{SECRET}@b/a",
        f"hf://me:{SECRET}@datasets/me/set",
        f"http://localhost:a/{SECRET}@{{}}/b/a",
        f"http://localhost:{SECRET}#1@{{}}/b/a",
    ],
)
def test_a_misplaced_password_is_neither_shown_nor_sent(cloud, source):
    assert SECRET not in complaint("info", source.format(cloud.url[7:]))
    assert not cloud.requests


def test_the_places_for_tokens(cloud, home, index_dir, monkeypatch):
    put_program(home, "gcloud", "echo of-gcloud")
    assert authorization(cloud, "gs://b") == "Bearer of-gcloud"
    monkeypatch.setenv("GCS_OAUTH_TOKEN", "of-the-variable\r\nX-Other: header")
    assert authorization(cloud, "gs://b") == "Bearer of-the-variable"
    assert "x-other" not in cloud.requests[0].headers

    (index_dir.parent / "huggingface").mkdir()
    (index_dir.parent / "huggingface/token").write_text("of-the-file\n")
    assert authorization(cloud, "hf://datasets/me/set") == "Bearer of-the-file"
    assert authorization(cloud, f"{cloud.url}/b/a") == ""


@pytest.mark.parametrize(("source", "program"), [("gs://b", "gcloud"), ("s3://b", "aws")])
def test_a_token_that_runs_out_is_renewed(cloud, home, mount, source, program):
    def issue(token):
        put_program(home, program, printing_keys(token) if program == "aws" else f"echo {token}")
        cloud.interfere = lambda request: (
            token not in request.headers["authorization"] and failure(401, "ExpiredToken")
        )

    issue("first")
    mounted = mount(source)
    issue("second")
    assert read_or_none(mounted / "records/50") == PAYLOADS[50]


@pytest.mark.parametrize("source", ["s3://b", "hf://datasets/me/set"])
def test_credentials_in_a_file_can_be_rotated_under_a_mount(cloud, home, index_dir, mount, source):
    files = {
        home / ".aws/credentials": "[default]\naws_access_key_id={}\naws_secret_access_key=s\n",
        index_dir.parent / "huggingface/token": "{}",
    }

    def accept(name):
        refusal = failure(403, "InvalidAccessKeyId") if source == "s3://b" else Reply(401)
        cloud.interfere = lambda request: name not in request.headers["authorization"] and refusal

    def save(name):
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.format(name))

    save("first")
    mounted = mount(source, "--prefetch=0")
    accept("second")
    assert read_or_none(mounted / "records/20") is None
    save("second")
    assert read_or_none(mounted / "records/50") == PAYLOADS[50]


def test_only_a_refused_request_waits_for_new_credentials(cloud, home, mount, start):
    cloud.put("forbidden", frames(PAYLOADS))
    put_program(home, "gcloud", "echo token")
    mounted = mount("gs://b", "--prefetch=0")
    os.mkfifo(home / "token")
    put_program(home, "gcloud", f"exec cat {home}/token")
    cloud.interfere = lambda request: request.path == "/b/forbidden" and Reply(403)
    refused = start("cat", mounted / "records/150")
    with open(home / "token", "w") as token:
        put_program(home, "gcloud", "echo token")
        token.write("token\n")
        assert start("cat", mounted / "records/50").wait(5) == 0
        assert refused.poll() is None
    assert refused.wait(30) == 1


def test_a_bucket_in_another_region_is_signed_for_anew(cloud, logged_in):
    cloud.interfere = lambda request: (
        "/ap-south-1/" not in request.headers["authorization"]
        and failure(400, "AuthorizationHeaderMalformed", x_amz_bucket_region="ap-south-1")
    )
    assert cat("s3://b", "count") == b"100\n"
    assert sum("/us-east-1/" in request.headers["authorization"] for request in cloud.requests) == 1


@pytest.mark.parametrize("source", [*SOURCES, f"http://me:{SECRET}@{{}}/b/a"])
def test_credentials_follow_no_redirect_to_another_port(cloud, logged_in, source):
    with running_cloud() as other:
        other.files = cloud.files
        cloud.interfere = lambda request: (
            not request.is_listing and Reply(307, headers={"Location": f"{other.url}/b/a"})
        )
        assert cat(source.format(cloud.url[7:]), "records/50") == PAYLOADS[50]
    assert all("authorization" in request.headers for request in cloud.requests)
    assert other.requests
    for request in other.requests:
        assert not {"authorization", "x-amz-security-token"} & set(request.headers)


@pytest.mark.parametrize(
    "source", [*SOURCES, f"http://me:{SECRET}@{{}}/b/a", f"http://{{}}/b/a?Signature={SECRET}"]
)
def test_no_secret_is_shown_or_stored(cloud, logged_in, mount, tmp_path, index_dir, source):
    source = source.format(cloud.url[7:])
    (tmp_path / "list").write_text(source)
    mounted = mount(source, f"--cache-dir={index_dir}/cache", "--prefetch=0")
    assert read_or_none(mounted / "records/0") == PAYLOADS[0]
    texts = [(mounted / name).read_text() for name in ("info.json", "origin.tsv", "README")]
    texts += [repr(run("info", source).stdout), complaint("info", source, "--exclude=a")]

    cloud.put("a", frames(noise(400, 10_000)))
    mounted = mount(source, "--prefetch=0")
    cloud.interfere = lambda request: Reply(403, f"<Code>No</Code>{request}".encode())
    assert read_or_none(mounted / "records/399") is None
    texts += [complaint("info", source), complaint("info", f"@{tmp_path}/list")]
    texts += [
        complaint("info", f"--index-dir={source}", tmp_path, status=None),
        complaint(source, status=2),
    ]
    texts += [(mounted / "log").read_text(), mounted.log(), Path("/proc/mounts").read_text()]
    texts += [repr(path.read_bytes()) for path in index_dir.rglob("*") if path.is_file()]
    assert [text for text in texts if SECRET in text] == []


@pytest.mark.parametrize(
    ("arguments", "is_open"),
    [
        (["s3://b"], False),
        (["hf://datasets/me/set"], False),
        (["{}/b/a?Signature=1"], False),
        (["s3://b", "--share"], True),
        (["s3://b", "--anonymous"], True),
        (["{}/b/a"], True),
    ],
)
def test_what_took_credentials_is_kept_from_other_users(
    cloud, logged_in, mount, index_dir, start, arguments, is_open
):
    words = [word.format(cloud.url) for word in arguments]
    mounted = mount(*words, "-o", "allow_other", f"--cache-dir={index_dir}/cache")
    assert read_or_none(mounted / "records/0") == PAYLOADS[0]
    stranger = start("cat", "records/0", user=61002, group=61002, extra_groups=[], cwd=mounted.path)
    assert (stranger.wait(30) == 0) == is_open
    saved = [path for path in index_dir.rglob("*") if path.stat().st_size > 1000 and path.is_file()]
    assert {bool(path.stat().st_mode & stat.S_IROTH) for path in saved} == {is_open}
