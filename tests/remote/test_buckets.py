"""What S3 and GCS each ask of a client."""

import gzip
import json

import pytest

from support.aws_setups import SETUPS, choice_of_recordfs
from support.cloud import Reply, failure, running_cloud
from support.network import put_program
from support.program import BUILD, cat, complaint, info, ls, run
from support.shards import example, frames, labelled_images


@pytest.fixture
def logged_in(cloud, monkeypatch):
    cloud.put("a", frames([b"x"]))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GCS_OAUTH_TOKEN"):
        monkeypatch.setenv(name, "mine")


@pytest.mark.parametrize("name", SETUPS)
def test_aws_settings(cloud, home, monkeypatch, name):
    setup = SETUPS[name]
    setup.install(home, monkeypatch, cloud.server_port)
    found = choice_of_recordfs(setup, cloud)
    assert (
        setup.expected in str(found) if isinstance(setup.expected, str) else setup.expected == found
    )


def test_a_region_in_china_has_its_own_domain(home, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "cn-north-1")
    printed = run("s3://bucket", program=BUILD / "s3_address").stdout
    assert printed == b"https://bucket.s3.cn-north-1.amazonaws.com.cn\n"


@pytest.mark.parametrize("setting", ["role_arn = a", "sso_account_id = 1"])
def test_the_cli_is_asked_for_the_same_profile_before_its_keys(cloud, home, monkeypatch, setting):
    cloud.put("a", frames([b"x"]))
    put_program(home, "aws", 'echo \'{"AccessKeyId": "\'$AWS_PROFILE\'", "SecretAccessKey": "s"}\'')
    (home / ".aws").mkdir()
    (home / ".aws/config").write_text(f"[profile chosen]\n{setting}\n")
    (home / ".aws/credentials").write_text("[chosen]\naws_access_key_id=X\naws_secret_access_key=s")
    monkeypatch.setenv("AWS_PROFILE", "other")
    monkeypatch.setenv("AWS_DEFAULT_PROFILE", "chosen")
    run("info", "s3://b")
    assert "Credential=chosen/" in cloud.requests[0].headers["authorization"]


def test_a_directory_bucket(cloud):
    assert "is a directory bucket" in complaint("info", "s3://fast--usw2-az1--x-s3/set")
    assert not cloud.requests


def want_pay_as_s3(request):
    """It says no more than that, and refuses any x-amz- header that is not signed."""
    is_signed = ";x-amz-request-payer" in request.headers.get("authorization", "")
    is_offered = request.headers.get("x-amz-request-payer") == "requester"
    return not (is_signed and is_offered) and failure(403, "AccessDenied")


def want_pay_as_gcs(request):
    project = request.headers.get("x-goog-user-project")
    return project != "my-project" and failure(
        400, "UserProjectInvalid" if project else "UserProjectMissing"
    )


@pytest.mark.parametrize(
    ("source", "server", "option"),
    [
        ("s3://b", want_pay_as_s3, "--requester-pays"),
        ("gs://b", want_pay_as_gcs, "--billing-project=my-project"),
    ],
)
def test_paying_is_a_choice(cloud, logged_in, source, server, option):
    cloud.interfere = server
    assert option.partition("=")[0] in complaint("info", source)
    assert cat(source, "records/0", option) == b"x"
    assert "leave out --anonymous" in complaint("info", source, option, "--anonymous", status=2)


def test_a_wrong_project(cloud, logged_in):
    cloud.interfere = want_pay_as_gcs
    assert "check the project" in complaint("info", "gs://b", "--billing-project=other")
    said = complaint("info", "gs://b", "--billing-project=a\nb: c", status=2)
    assert "expected the id or the number of a project" in said


@pytest.mark.parametrize("source", ["s3://b", "gs://b"])
def test_an_offer_to_pay_follows_no_redirect(cloud, logged_in, source):
    with running_cloud() as other:
        other.files = cloud.files
        cloud.interfere = lambda request: Reply(
            307, headers={"Location": other.url + request.target}
        )
        assert cat(source, "records/0", "--requester-pays", "--billing-project=p") == b"x"
    sent = {name for request in other.requests for name in request.headers}
    assert "range" in sent and not sent & {"x-amz-request-payer", "x-goog-user-project"}


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("RequestTimeTooSkewed", "this machine's clock"),
        ("InvalidObjectState", "restore it first"),
        ("AllAccessDisabled", "ask its owner"),
    ],
)
def test_advice_fits_the_code(cloud, logged_in, code, advice):
    cloud.interfere = lambda request: not request.is_listing and failure(403, code)
    said = complaint("info", "s3://b")
    assert f"HTTP 403 {code}" in said and advice in said and "credentials" not in said


def test_side_files_that_were_compressed_on_upload(cloud):
    kind = "tensorflow_datasets.core.features."
    grid = {"shape": {"dimensions": ["3", "2"]}, "dtype": "int64", "encoding": "none"}
    features = {"grid": {"pythonClassName": f"{kind}tensor_feature.Tensor", "tensor": grid}}
    root = {
        "pythonClassName": f"{kind}features_dict.FeaturesDict",
        "featuresDict": {"features": features},
    }
    cloud.put("a", frames([example({"grid": list(range(6)), "label": n}) for n in range(2)]))
    without = info("gs://b")
    texts = {"features.json": json.dumps(root).encode(), "label.labels.txt": b"daisy\nrose\n"}
    for name, text in texts.items():
        cloud.put(name, text)
    plain = info("gs://b")

    for name, text in texts.items():
        cloud.put(name, gzip.compress(text[:3]) + gzip.compress(text[3:]))
        cloud.gzip_encoded.add(name)
    assert info("gs://b")["features"] == plain["features"] != without["features"]
    assert b"(3, 2)" in cat("gs://b", "tensors/grid/0.npy")

    cloud.put("a", frames(labelled_images(range(2))))
    assert ls("gs://b", "classes") == ["0-daisy", "1-rose"]


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (gzip.compress(b"{}")[:-1], "does not inflate"),
        (gzip.compress(b" " * (2**24 + 1)), "past the limit of 16 MiB"),
    ],
    ids=["cut", "huge"],
)
def test_a_compressed_side_file_that_is_of_no_use(cloud, stored, cause):
    cloud.put("a", frames(labelled_images(range(3))))
    cloud.put("features.json", stored)
    cloud.gzip_encoded.add("features.json")
    assert cause in str(info("gs://b")["warnings"])


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (403, "AccessDenied"),
        (404, "NoSuchKey"),
        (403, "InvalidObjectState"),
        (412, "PreconditionFailed"),
    ],
)
def test_only_what_is_named_like_a_shard_must_be_readable(cloud, status, code):
    cloud.put("set/a.tfrecord", frames([b"x"]))
    cloud.put("set/notes.txt", b"withheld")
    cloud.interfere = lambda request: "/set/n" in request.path and failure(status, code)
    assert cat("s3://b/set", "records/0") == b"x"
    cloud.put("set/next.tfrecord", frames([b"y"]))
    assert "next.tfrecord" in complaint("cat", "s3://b/set", "count")
