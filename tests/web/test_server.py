import json
import os
import socket
import stat
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from edge import Frames
from edge.runtime.audience import BACKLOG, Audience
from edge.runtime.plots import plot_of, plot_of_latest
from edge.store.places import home
from edge.web.guard import BURST
from edge.web.pairing import page_url, parse_address
from tests.hands import Performance
from tests.support import handsay, wait_until
from tests.wearer import Wearer, glove
from tests.web.phone import device


@pytest.fixture
def wearer():
    return Wearer(3)


@pytest.fixture
def served(wearer):
    with glove(wearer) as port, device("run", "--source", port, "--model", "sim-glove", "--mute", "--web", "0") as each:
        yield each


def test_nothing_is_read_or_changed_without_the_token_or_from_another_site(served):
    mute = ("/api/ask", {"type": "act", "action": "mute"})
    for request in (("/api/status",), mute, ("/api/takes",), ("/api/takes", b"x", "PUT"), ("/api/other",)):
        for shown in (None, "Bearer ", f"Bearer {served.token[:-1]}", f"Basic {served.token}", "Bearer é"):
            assert served.status_of(*request, Authorization=shown) == 401
    assert served.status_of(f"/api/status?token={served.token}", Authorization=None) == 401
    for headers in ({"Origin": "http://example.org"}, {"Origin": "null"}, {"Host": f"example.org:{served.port}"}):
        assert served.status_of(*mute, **headers) == 403
    with served.opened("/api/status", Host=f"localhost:{served.port}") as response:
        state = json.load(response)
    assert (state["models"], state["standing"]["muted"]) == (["sim-glove"], False)
    with served.opened("/", Authorization=None) as response:
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        assert served.token.encode() not in response.read()
    assert stat.S_IMODE((home() / "page-token").stat().st_mode) == 0o600

    for body in (b"{", {"type": "borrow"}, {"type": "export", "path": "/x.npz"}, {"type": "say", "text": "x" * 501}):
        assert served.status_of("/api/ask", body) == 400
    assert served.status_of("/api/ask", b" " * 70_000) == 413
    assert served.status_of("/api/takes", b"x", "PUT", **{"Content-Length": str(1 << 30)}) == 413
    served.ask("show", text="a\x1b[2J\nb")
    assert served.ask("inquiry")["standing"]["reply"] == "a [2J b"

    assert 429 in (served.status_of("/api/status", Authorization=None) for _ in range(20 * BURST))
    assert served.status_of("/api/status") == 200

    with served.opened("/api/ask", {"type": "watch"}) as watching:
        link = handsay("pair", "--renew").stdout.strip()
        watching.read()  # it ends
    served.link, _, old = served.link.partition("#")
    assert (link.partition("#")[0], served.status_of("/api/status") in (401, 429)) == (served.link, True)
    served.token = link.partition("#")[2]
    assert (served.token != old, served.status_of("/api/status")) == (True, 200)


def test_stalled_clients_hold_nothing_up(served, wearer):
    head = (
        f"POST /api/ask HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {served.token}\r\nContent-Length: 16\r\n"
    )
    descriptors = Path(f"/proc/{served.running.process.pid}/fd")
    with ExitStack() as stack:
        for text in [""] * 150 + [
            head,
            head + "\r\n{",
            head + '\r\n{"type":"trace"}',
            head + '\r\n{"type":"watch"}',
        ] * 12:
            link = stack.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            link.connect(("127.0.0.1", served.port))
            link.sendall(text.encode())
        with served.opened("/api/ask", {"type": "watch"}) as watching:
            wearer.sign("hello", "two", "water")
            signs = (json.loads(line)["event"] for line in watching if b'"event":"sign"' in line)
            assert [next(signs)["text"] for _ in range(3)] == ["hello", "two", "water"]
        assert len(os.listdir(descriptors)) < 150  # noqa: PTH208
    wait_until(lambda: len(os.listdir(descriptors)) < 30)  # noqa: PTH208
    assert not served.running.of_kind("fault")


def test_a_watcher_that_falls_behind_is_dropped():
    watching = (audience := Audience()).watch(Event())
    next(watching)
    for number in range(BACKLOG + 1):
        audience.show(number)
    assert list(watching) == []


def test_a_lesson_is_cancelled_when_its_client_leaves(served, wearer):
    with served.opened("/api/ask", {"type": "teach", "sign": "never"}) as lesson:
        assert any(b"countdown" in line for line in lesson)
        assert "under way" in served.ask("forget", sign="yes")["message"]
    assert served.ask("forget", sign="yes") == {"type": "done", "message": "Forgot yes."}
    wearer.sign("hello")
    wait_until(lambda: served.said() == ["hello"])


def test_the_page_is_off_by_default_and_a_bad_address_is_named():
    assert "the page is off" in handsay("pair").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = handsay("run", "--source", "sim", "--web", f"127.0.0.1:{taken.getsockname()[1]}")
    assert "Address already in use" in failed.stderr
    assert [page_url(*parse_address(each)) for each in ("81", "http://Pi.local:81/", "[::1]:81")] == [
        "http://127.0.0.1:81/",
        "http://pi.local:81/",
        "http://[::1]:81/",
    ]


def test_plots_show_a_hands_bones_and_stop_at_a_break():
    plot = plot_of(frames := Performance().shape("A").frames())
    assert (len(plot.bones), plot.bones[0][:2]) == (20, pytest.approx(frames.values[-1, :2].tolist(), abs=1e-3))
    early, late = (Frames.at_rate(np.full((5, 2), value), 100) for value in (1, 2))
    assert plot_of_latest([early, late]).traces == {"col1": [2] * 5, "col2": [2] * 5}
    assert plot_of_latest([]).traces == {}
