"""A real web server and a mock, each with a certificate of its own."""

import itertools
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cloud import RESET, running_cloud
from support.network import free_port, serving
from support.program import RECORDFS, ROOT, cat, complaint, run, shell
from support.shards import frames, noise, write_shard

PAYLOADS = noise(500, 10_000)


def make_certificate(path):
    """Its key is in the same file."""
    shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - "
        f"-subj /CN={path.stem} -addext subjectAltName=IP:127.0.0.1 2>/dev/null >{path}"
    )
    return str(path)


@pytest.fixture
def secure_cloud(home, tmp_path, monkeypatch):
    with running_cloud(make_certificate(tmp_path / "cert.pem")) as cloud:
        for name in ("AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST", "HF_ENDPOINT"):
            monkeypatch.setenv(name, cloud.url)
        cloud.put("a", frames(PAYLOADS))
        yield cloud


@pytest.fixture
def port(home, data, tmp_path):
    write_shard(data / "a b.tfrecord", PAYLOADS)
    (data / "empty.tfrecord").touch()
    make_certificate(tmp_path / "cert.pem")
    number = free_port()
    folders = "".join(
        f"{kind}_temp_path temporary;"
        for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; error_log errors; events {{}}
        http {{ {folders} access_log off; gzip on; gzip_types *;
            server {{
                listen 127.0.0.1:{number} ssl; listen 127.0.0.2:{number} ssl; root {data};
                ssl_certificate cert.pem; ssl_certificate_key cert.pem;
                location /moved {{ return 302 /a%20b.tfrecord; }}
                location /down {{ return 302 http://127.0.0.1:{number}/a; }}
            }}
        }}""")
    with serving(number, "/usr/sbin/nginx", "-p", tmp_path, "-c", tmp_path / "nginx.conf"):
        yield number


def test_a_certificate_is_checked(port, tmp_path, monkeypatch):
    assert "name that in SSL_CERT_FILE" in complaint("info", f"https://127.0.0.1:{port}/moved")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert cat(f"https://127.0.0.1:{port}/moved", "all.tfrecord") == frames(PAYLOADS)
    assert "not trusted for this name" in complaint("info", f"https://127.0.0.2:{port}/moved")


def test_files_on_the_web(port, data, tmp_path, monkeypatch, mount):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    site = f"https://127.0.0.1:{port}"
    assert "less secure" in complaint("info", f"{site}/down")
    assert "HTTP 404; check the name" in complaint("info", f"{site}/none")
    assert cat(f"{site}/a b.tfrecord", "count") == b"500\n"

    mounted = mount(f"{site}/a%20b.tfrecord", f"{site}/empty.tfrecord", "--prefetch=0")
    assert mounted.records("pick-499,3") == [PAYLOADS[499], PAYLOADS[3]]
    write_shard(data / "a b.tfrecord", PAYLOADS[1:])
    assert mounted.records("pick-200") == [None]


def test_exit_is_clean_while_threads_that_spoke_tls_are_ending(port, tmp_path, monkeypatch):
    """Several at once, so that threads end late. The address sanitizer shows what they leave."""
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    urls = [f"https://127.0.0.1:{port}/moved"] * 18
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda url: cat(url, "all.tfrecord"), urls)) == {frames(PAYLOADS)}


BUNDLES = ["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"]


@pytest.mark.parametrize(
    ("source", "own"), list(zip(["s3://b", "gs://b", "hf://datasets/me/set", "{}/b/a"], BUNDLES))
)
def test_a_services_own_variable_wins(secure_cloud, tmp_path, monkeypatch, source, own):
    source, right = source.format(secure_cloud.url), str(tmp_path / "cert.pem")
    wrong = make_certificate(tmp_path / "wrong.pem")
    for name in BUNDLES:
        monkeypatch.setenv(name, right if name == own else wrong)
    assert cat(source, "count") == b"500\n"
    for name in BUNDLES:
        monkeypatch.setenv(name, wrong if name == own else right)
    assert f"add that to {wrong}" in complaint("info", source)
    monkeypatch.setenv(own, "/none.pem")
    assert "cannot read certificates from /none.pem" in complaint("info", source)
    monkeypatch.delenv(own)
    assert cat(source, "count") == b"500\n"


def test_what_one_service_trusts_is_not_trusted_for_another(secure_cloud, home, tmp_path):
    (home / ".aws").mkdir()
    (home / ".aws/config").write_text(f"[default]\nca_bundle = {tmp_path}/cert.pem\n")
    assert cat("s3://b", "count") == b"500\n"
    assert "gs://b/: the server's certificate is not" in complaint("info", "s3://b", "gs://b")


def test_a_reset_is_retried_with_a_libcurl_that_raises_sigpipe(secure_cloud, tmp_path, monkeypatch):
    shell(f"cc -shared -fPIC -o {tmp_path}/send.so {ROOT}/tests/support/send_with_sigpipe.c")
    monkeypatch.setenv("LD_PRELOAD", f"{tmp_path}/send.so")
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    turns = itertools.cycle([False, True, False])
    secure_cloud.interfere = lambda _: next(turns) and RESET
    run("index", "--retries=20", "s3://b")
    assert cat("s3://b", "all.tfrecord", "--retries=20") == frames(PAYLOADS)


def test_a_closed_stdout_ends_cat_quietly(secure_cloud, tmp_path, monkeypatch, start):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    run("index", "s3://b")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start(RECORDFS, "cat", "s3://b", "all.tfrecord", **pipes) as process:
        assert process.stdout.read(100) == frames(PAYLOADS)[:100]
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (-signal.SIGPIPE, b"")
