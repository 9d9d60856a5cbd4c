"""A maker of models, with a repository on a real web server that can misbehave."""

import re
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import cache
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import edge
from edge.runtime.config import UpdateSettings
from edge.update.device import in_words, update
from edge.update.publisher import publishing
from tests.support import simulated_takes


def as_bytes(model):
    with TemporaryDirectory() as folder:
        edge.save(model, path := Path(folder, "model.handsay"))
        return path.read_bytes()


@cache
def edition(number):
    """The simulated glove's model, with the sign for water named after this edition."""
    takes = [edge.Take(take.frames, f"water{number}") for take in simulated_takes(3, 1, ["water"])]
    return as_bytes(edge.load("sim-glove").adapt(takes, ["water"]))


@cache
def train_model():
    """A legitimate new version of the simulated glove's model: the same signs by other simulated signers."""
    return edge.train(simulated_takes(3, 2, first=10), edge.Recipe(calibrate=False))


def relabel(model, rename):
    """The model that training would give if `rename` were applied to each label."""
    postures = replace(model.postures, labels=tuple(map(rename, model.postures.labels)))
    return replace(model, labels=tuple(map(rename, model.labels)), postures=postures)


def build_version(without=(), **renames):
    return relabel(train_model().adapt([], without), lambda label: renames.get(label, label))


def edition_in_use(name="acme"):
    """Told by what the model makes of a stranger's sign."""
    return int(edge.recognize(edge.load(name), simulated_takes(1, 1, ["water"], first=77)[0]).best[5:])


@dataclass
class Maker:
    """`fault` is how the server sends models: endlessly, a byte at a time, or not at all."""

    repo: Path
    keys: Path
    url: str = ""
    fault: str = ""
    requests: list = field(default_factory=list)
    released: Event = field(default_factory=Event)

    def publishing(self, days_ago=0, days=30):
        return publishing(self.repo, self.keys, datetime.now(timezone.utc) - timedelta(days_ago), timedelta(days))

    def publish(self, model, name="acme", **when):
        """`model` is an edition's number, a file's content or a model."""
        model = model if isinstance(model, int | bytes) else as_bytes(model)
        with self.publishing(**when) as publisher:
            publisher.add(name, edition(model) if isinstance(model, int) else model)

    @property
    def first_root(self):
        return self.repo / "1.root.json"

    def update(self, *models, **options):
        """On the device. Returns what it reports, but for the renaming that tells editions apart."""
        settings = UpdateSettings(self.url or str(self.repo), str(self.first_root), models)
        report = " ".join(map(in_words, update(settings, **options)))
        return re.sub(r" It renames water\d to water\d\.", "", report)


@contextmanager
def serving(maker):
    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=maker.repo)

        def do_GET(self):
            maker.requests.append(self.path)
            fault = maker.fault if self.path.endswith(".handsay") else ""
            if fault == "held":
                maker.released.wait(60)
            if fault in ("", "held"):
                super().do_GET()
                return
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + (b"Server: " if fault == "slow header" else b"\r\n"))
                while not maker.released.is_set():
                    self.wfile.write(b"x" * {"endless": 1 << 16, "stalled": 0}.get(fault, 1))
                    time.sleep(0.01)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        maker.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield maker
        finally:
            maker.released.set()
            server.shutdown()
