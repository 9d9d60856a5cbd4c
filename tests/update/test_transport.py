"""Secrets in the update URL, redirects and interrupted downloads, against servers on the loopback interface."""

import json
import logging
import os
import socket
import stat
from base64 import b64encode
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import msgspec
import pytest

from edge.runtime.config import config_path, read_config
from edge.store.installed import installed, updates_folder
from edge.store.places import home
from edge.update import fetcher
from edge.update.address import mask_secrets
from tests.maker import Maker, edition
from tests.support import handsay

pytestmark = pytest.mark.usefixtures("_quick")
SECRET = "hunter2"


@pytest.fixture
def publisher(tmp_path):
    (maker := Maker(tmp_path / "www/my repo", tmp_path / "keys")).publish(1)
    return maker


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Start a server of tmp_path/www. `intercept(handler, body)` returns True if it has replied itself."""
    monkeypatch.setattr(fetcher, "RETRY_DELAYS_S", (0, 0))

    def start(intercept=lambda *_: False):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.path, self.headers["Authorization"]))
                path = tmp_path / "www" / unquote(urlsplit(self.path).path).lstrip("/")
                body = path.read_bytes() if path.is_file() else b""
                if not intercept(self, body):
                    send_reply(self, 200 if body else 404, body, f"Content-Length: {len(body)}")

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return f"127.0.0.1:{server.server_port}", requests

    with ExitStack() as stack:
        yield start


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """The host names that were looked up. Only the loopback address resolves."""
    hosts, resolve = set(), socket.getaddrinfo

    def record_lookup(host, *arguments, **options):
        hosts.add(host)
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", record_lookup)
    return hosts


def send_reply(handler, status, body=b"", *headers):
    handler.wfile.write("\r\n".join([f"HTTP/1.1 {status} X", *headers, "", ""]).encode() + body)
    return True


def assert_secret_is_hidden(*texts):
    stored = [path.read_text(errors="replace") for path in updates_folder().rglob("*.json")]
    assert not [text for text in (*texts, *stored) if SECRET in text]


def test_password_token_and_space_reach_only_the_server(publisher, serve, lookups, caplog):
    caplog.set_level(logging.DEBUG)
    server, requests = serve()
    publisher.url = f"http://ann:{SECRET}%2F@ü@{server}/my repo?token={SECRET}"
    assert publisher.update() == "Installed acme version 1."
    assert {header for _, header in requests} == {f"Basic {b64encode(f'ann:{SECRET}/@ü'.encode()).decode()}"}
    assert all(path.startswith("/my%20repo/") and path.endswith(f"?token={SECRET}") for path, _ in requests)
    assert lookups == {"127.0.0.1"}
    assert_secret_is_hidden(caplog.text)


@pytest.mark.parametrize("reply", ["HTTP/1.1 401 {0}", "{0}", "HTTP/1.1 302 X\r\nLocation: http://[{0}"])
def test_failure_does_not_quote_the_url_or_the_reply(publisher, serve, reply):
    server, _ = serve(lambda handler, _: handler.wfile.write(f"{reply.format(handler.path)}\r\n\r\n".encode()))
    publisher.url = f"http://ann:{SECRET}@{server}/{SECRET}?token={SECRET}"
    report = publisher.update()
    assert report.startswith(f"Waiting: can't get the repository's metadata from http://{server} (")
    assert_secret_is_hidden(report)


@pytest.mark.parametrize(
    "url",
    [
        "https://ann:{0}/x@127.0.0.1/repo",
        "https://ann:12/{0}@127.0.0.1/repo",
        "https://ann:12?{0}@127.0.0.1/repo",
        "https://ann:12#{0}@127.0.0.1/repo",
        "https://{0}/x@127.0.0.1/repo",
        "https://ab.invalid/{0}@updates.invalid/repo",
        "https://ann:[{0}@127.0.0.1/repo",
        "ftp://ann:{0}@127.0.0.1/repo",
        "file://ann:{0}@127.0.0.1/repo",
        "ann:{0}@127.0.0.1/repo",
        "https:/ann:{0}@127.0.0.1/repo",
        "127.0.0.1/repo?token={0}",
        "http://updates.invalid/repo?token={0}",
    ],
)
def test_malformed_or_unencrypted_url_is_refused_before_any_lookup(publisher, lookups, url):
    publisher.url = url.format(SECRET)
    report = publisher.update()
    assert report.startswith(("Refused: the update URL", "Waiting: there is no directory"))
    assert not lookups
    assert_secret_is_hidden(report, mask_secrets(publisher.url))


def test_redirect_carries_secrets_only_to_the_same_server(publisher, serve):
    mirror, mirror_requests = serve()

    def redirect(handler, _):
        path = handler.path
        moved = path.replace("/old/", "/my%20repo/").partition("?")[0]
        return send_reply(handler, 302, b"", f"Location: {moved if '/old/' in path else f'//{mirror}{path}&sig=1'}")

    server, requests = serve(redirect)
    publisher.url = f"http://ann:{SECRET}@{server}/old?token={SECRET}"
    assert publisher.update() == "Installed acme version 1."
    assert all(header and path.endswith(f"?token={SECRET}") for path, header in requests)
    assert {(urlsplit(path).query, header) for path, header in mirror_requests} == {("sig=1", None)}


def test_redirect_with_a_password_is_not_looked_up(publisher, serve, lookups):
    server, _ = serve(lambda handler, _: send_reply(handler, 302, b"", f"Location: http://a:{SECRET}@127.0.0.1/"))
    publisher.url = f"http://{server}"
    assert "redirects to a URL that has a password" in publisher.update()
    assert lookups == {"127.0.0.1"}


@pytest.mark.parametrize("suffix", [".handsay", "timestamp.json"])
@pytest.mark.parametrize("framing", ["Content-Length: {}", "Transfer-Encoding: chunked", "Connection: close"])
def test_interrupted_body_is_retried_and_then_postponed(publisher, serve, framing, suffix):
    failures_left = [5]

    def interrupt(handler, body):
        if not (handler.path.endswith(suffix) and failures_left[0]):
            return False
        failures_left[0] -= 1
        chunk_header = f"{len(body):x}\r\n".encode() * ("chunked" in framing)
        return send_reply(handler, 200, chunk_header + body[: len(body) // 2], framing.format(len(body)))

    publisher.url = f"http://{serve(interrupt)[0]}/my%20repo/"
    report = publisher.update()
    assert (report.startswith("Waiting"), "closed before the end" in report, failures_left) == (True, True, [2])
    assert publisher.update() == "Installed acme version 1."
    assert installed().current["acme"].path.read_bytes() == edition(1)


def test_commands_never_print_the_secret(publisher, serve):
    url = f"http://ann:{SECRET}@{serve(lambda handler, _: send_reply(handler, 401))[0]}/repo?token={SECRET}"
    home().mkdir()
    config_path().write_text(f'[update]\nurl = "{url}"\nroot = "{publisher.first_root}"\n')
    config_path().chmod(0o600)
    commands = [["update"], ["update", url], ["update", "--root", url], ["models"], ["doctor", "--save"]]
    results = [handsay(*command) for command in commands]
    assert [result.returncode for result in results] == [os.EX_TEMPFAIL, os.EX_TEMPFAIL, 1, 0, 0]
    assert_secret_is_hidden(*(result.stdout + result.stderr for result in results))
    assert read_config().update.url == url
    assert [stat.S_IMODE(path.stat().st_mode) for path in home().glob("handsay.toml*")] == [0o600] * 2
    publisher.url = msgspec.toml.decode(results[-1].stdout)["update"]["url"]
    assert "where handsay doctor masked its secret" in publisher.update()


def test_secret_that_an_earlier_release_stored_is_not_shown():
    updates_folder().mkdir(parents=True)
    outcome = {"at": "now", "message": f"Waiting: can't get it from http://ann:{SECRET}@host/ ('{SECRET}@host')."}
    (updates_folder() / "installed.json").write_text(json.dumps({"format": 1, "last_update": outcome}))
    assert installed().last_update.message == "It failed, at a URL with a password or a query."
