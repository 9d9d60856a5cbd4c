"""A running recognizer with its page, as a plain HTTP client reaches it."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support import PATIENCE_S, Running, wait_until


class Device:
    def __init__(self, running):
        wait_until(lambda: running.of_kind("ready") or running.process.poll() is not None)
        assert running.of_kind("ready"), running.finish()
        self.running, self.link, self.token = running, *map(running.of_kind("ready")[0].get, ("link", "token"))
        self.port = urlsplit(self.link).port

    @contextmanager
    def opened(self, path, body=None, method=None, **headers):
        """A header of None is left out."""
        headers = {
            name: value for name, value in ({"Authorization": f"Bearer {self.token}"} | headers).items() if value
        }
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as link:
            link.request(method or ("POST" if body else "GET"), path, body, headers)
            with link.getresponse() as response:
                yield response

    def status_of(self, *request, **headers):
        with self.opened(*request, **headers) as response:
            return response.status

    def ask(self, kind, **fields):
        """The last reply."""
        with self.opened("/api/ask", {"type": kind, **fields}) as response:
            return json.loads(response.read().splitlines()[-1])

    def said(self):
        return [event["text"] for event in self.running.of_kind("sign")]


@contextmanager
def device(*words):
    with Running(*words, "--json") as running:
        yield Device(running)
