"""A mock of a bucket, of the Hugging Face Hub and of a web server, which can be told to misbehave.

It serves `files` as the bucket `b` and as the data set `me/set`.
"""

import contextlib
import dataclasses
import gzip
import hashlib
import json
import re
import socket
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote_plus, unquote, urlencode

COMMIT = "c0ffee" * 6 + "0000"


@dataclasses.dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)
    cut_at: "int | None" = None  # the connection is closed after so many bytes of the body


RESET = Reply(0)


@dataclasses.dataclass
class Request:
    path: str
    query: dict
    headers: dict  # by their names in lower case
    port: int  # of the client
    method: str
    target: str  # the path and the query as they were sent

    @property
    def is_listing(self):
        return "list-type" in self.query or self.path.startswith("/api/")

    @property
    def size(self):
        """Of the range that it asks for, or 0."""
        first, last = map(int, self.headers.get("range", "bytes=1-0")[6:].split("-"))
        return last + 1 - first


@dataclasses.dataclass
class Repeated:
    """The content of a file that is too large to hold."""

    unit: bytes
    times: int

    def __len__(self):
        return len(self.unit) * self.times

    def __getitem__(self, part):
        start, end, _ = part.indices(len(self))
        skipped = start % len(self.unit)
        whole = self.unit * -(-(skipped + end - start) // len(self.unit))
        return memoryview(whole)[skipped : skipped + end - start]


def failure(status, code, **headers):
    return Reply(status, f"<Error><Code>{code}</Code></Error>".encode(), headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_GET(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(
            unquote(path),
            dict(parse_qsl(query)),
            headers,
            self.client_address[1],
            self.command,
            self.path,
        )
        self.server.requests.append(request)
        reply = self.server.interfere(request) or self.server.answer(request)
        self.close_connection = reply is RESET or reply.cut_at is not None
        if reply is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append(len(reply.body))
            self.wfile.write(reply.body[: reply.cut_at])

    do_HEAD = do_GET


class Cloud(ThreadingHTTPServer):
    request_queue_size = 512
    page_size = 1000
    honours_if_match = True
    revisions = ("main", "v1.0", COMMIT)
    store = None  # another Cloud, to which the Hub redirects
    signature = "first-signature"  # that a store takes

    def __init__(self, certificate=None):
        """With the path of a certificate and its key, it speaks TLS."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.files, self.requests, self.sent = {}, [], []
        self.gzip_encoded = set()  # the keys that are stored with Content-Encoding: gzip
        self.ended = threading.Event()

    def interfere(self, request):
        """A test replaces this with a function that gives a Reply, or None for the right one."""

    def put(self, key, content):
        self.files[key] = content, hashlib.sha256(content).hexdigest()

    def put_folder(self, folder, prefix=""):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}{path.relative_to(folder)}", path.read_bytes())

    def take_requests(self):
        taken, self.requests, self.sent = self.requests, [], []
        return taken

    def answer(self, request):
        path = request.target.partition("?")[0]  # in which a revision's slashes are still escaped
        if match := re.fullmatch("(/api)?/datasets/me/set/(?:tree|resolve)/([^/]+)/?(.*)", path):
            if unquote(match[2]) not in self.revisions:
                return Reply(404, headers={"X-Error-Code": "RevisionNotFound"})
            return (self.list_tree if match[1] else self.resolve)(unquote(match[3]), request)
        if request.path.startswith("/signed/"):
            if request.query.get("Signature") != self.signature:
                return failure(403, "AccessDenied")
            if request.query.get("Range") not in (None, request.headers.get("range")):
                return Reply(403, b"Auth failed: invalid range")
            return self.read(request.path.removeprefix("/signed/"), request)
        if not request.path.startswith("/b/"):
            return failure(404, "NoSuchBucket", x_error_code="RepoNotFound")
        if request.is_listing:
            return self.list_bucket(request.query)
        return self.read(request.path.removeprefix("/b/"), request)

    def page(self, prefix, is_recursive, start):
        """The keys, and where the next page starts if there is one."""
        keys = sorted(
            key
            for key in self.files
            if key.startswith(prefix) and (is_recursive or "/" not in key[len(prefix) :])
        )
        end = start + self.page_size
        return keys[start:end], end if end < len(keys) else None

    def list_bucket(self, query):
        start = int(query.get("continuation-token", "a/+=0")[4:])
        keys, end = self.page(query.get("prefix", ""), "delimiter" not in query, start)
        contents = "".join(
            f"<Contents><Key>{quote_plus(key, '/')}</Key><Size>{len(self.files[key][0])}</Size>"
            f"<ETag>&quot;{self.files[key][1]}&quot;</ETag>"
            "<LastModified>2024-01-02T03:04:05.000Z</LastModified></Contents>"
            for key in keys
        )
        more = f"<NextContinuationToken>a/+={end}</NextContinuationToken>" if end else ""
        text = (
            "<?xml version='1.0' encoding='UTF-8'?>\n<ListBucketResult xmlns='http://doc.s3.test/'>"
            f"<IsTruncated>{json.dumps(bool(end))}</IsTruncated>{more}{contents}"
            "<EncodingType>url</EncodingType></ListBucketResult>"
        )
        return Reply(200, text.encode())

    def list_tree(self, folder, request):
        prefix = f"{folder}/" if folder else ""
        if not self.page(prefix, True, 0)[0]:
            return Reply(404, headers={"X-Error-Code": "EntryNotFound"})
        is_recursive = request.query.get("recursive") == "true"
        keys, end = self.page(prefix, is_recursive, int(request.query.get("cursor", 0)))
        entries = [{"type": "directory", "path": f"{prefix}some", "size": 0, "oid": "0"}] + [
            {
                "type": "file",
                "path": key,
                "size": len(self.files[key][0]),
                "oid": "of-the-pointer",
                "lfs": {
                    "oid": self.files[key][1],
                    "size": len(self.files[key][0]),
                    "pointerSize": 130,
                },
            }
            for key in keys
        ]
        path = request.target.partition("?")[0]
        query = f"recursive={json.dumps(is_recursive)}&cursor={end}"
        link = {"Link": f'<{self.url}{path}?{query}>; rel="next"'} if end else {}
        return Reply(200, json.dumps(entries).encode(), link)

    def resolve(self, key, request):
        """The Hub signs its redirect for the range that was asked for, if there was one."""
        if not self.store or key not in self.files:
            return self.read(key, request)
        content, digest = self.files[key]
        self.store.files[digest] = content, "the-stores-own-tag"
        terms = {"Signature": self.store.signature, "Range": request.headers.get("range", "")}
        return Reply(
            302,
            headers={
                "Location": f"{self.store.url}/signed/{digest}?{urlencode(terms)}",
                "X-Repo-Commit": COMMIT,
                "X-Linked-Etag": f'"{digest}"',
                "X-Linked-Size": len(content),
            },
        )

    def read(self, key, request):
        if key not in self.files:
            return failure(404, "NoSuchKey")
        content, etag = self.files[key]
        if self.honours_if_match and request.headers.get("if-match", f'"{etag}"') != f'"{etag}"':
            return failure(412, "PreconditionFailed")
        if key in self.gzip_encoded and request.headers["accept-encoding"] != "gzip":
            return Reply(200, gzip.decompress(content))  # as GCS does, whatever the range
        if "range" not in request.headers:
            return Reply(200, content, {"ETag": f'"{etag}"'})
        first, last = map(
            int, re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers["range"]).groups()
        )
        if first >= len(content):
            return failure(416, "InvalidRange")
        body = (content if isinstance(content, Repeated) else memoryview(content))[first : last + 1]
        span = f"bytes {first}-{first + len(body) - 1}/{len(content)}"
        encoding = {"Content-Encoding": "gzip"} if key in self.gzip_encoded else {}
        return Reply(206, body, {"ETag": f'"{etag}"', "Content-Range": span} | encoding)


@contextlib.contextmanager
def running_cloud(certificate=None):
    with Cloud(certificate) as cloud:
        threading.Thread(target=cloud.serve_forever, args=[0.01]).start()
        try:
            yield cloud
        finally:
            cloud.ended.set()
            cloud.shutdown()
