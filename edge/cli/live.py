"""`run`, `demo`, `say` and `pair`."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.cli import options as shared
from edge.cli.options import Json, note
from firmware_bridge.errors import InputError

if TYPE_CHECKING:
    from edge.outputs.events import Output
    from edge.runtime.session import Page

Mute = Annotated[bool, Option("--mute", help="Show signs without saying them.")]
VoiceName = Annotated[str, Option(metavar="NAME", help="One of `espeak-ng --voices`. [default: English or Mandarin]")]
AudioDevice = Annotated[str, Option(metavar="NAME", help="An ALSA device; `aplay -L` lists them.")]

DEMO = ("hello", "help", "please", "two", "water", "thanks")


def run(
    source: shared.Sources = None,
    config: shared.ConfigFile = None,
    model: shared.Models = None,
    wearer: shared.Wearer = "",
    json: Json = False,
    mute: Mute = False,
    web: Annotated[str, Option(metavar="HOST:PORT", help="Serve the page for a phone, as at 0.0.0.0:8080.")] = "",
    preview: Annotated[bool, Option("--preview", help="Hold the text until a sign that does speak.")] = False,
    voice: VoiceName = "",
    audio_device: AudioDevice = "",
    baud: shared.Baud = None,
    rotate: shared.Rotate = None,
    mirrored: shared.Mirrored = None,
    one_hand: Annotated[bool, Option("--one-hand", help="Track the first hand seen, and seek no other.")] = False,
    words: shared.Words = None,
    columns: shared.Columns = "",
    rate: shared.Rate = None,
) -> None:
    """Recognize signs as they are made, and say them."""
    stop, hangup = _stop_on_signals(), threading.Event()
    if not any(map(os.isatty, (0, 1, 2))):  # from a terminal, it means that the terminal has gone
        signal.signal(signal.SIGHUP, lambda *_: hangup.set())
    from edge.runtime.setup import Wishes
    from edge.runtime.supervisor import Supervisor

    options = {
        "model": tuple(model or ()),
        "mute": mute,
        "web": web,
        "one_hand": one_hand,
        "preview": preview,
        "voice": voice,
        "audio_device": audio_device,
        "words": str(words or ""),
    }
    wishes = Wishes(shared.hookup(source, baud, columns, rate, rotate, mirrored), config, wearer, options)
    Supervisor(wishes, lambda settings: _screen(json, settings.log_text), _open_page, note, hangup).run(
        stop, _leaving_on_signals(stop)
    )


def demo(
    address: Annotated[str, Argument(metavar="[HOST:PORT]", help="Where to serve. [default: 127.0.0.1:8080]")] = "",
    web: Annotated[bool, Option("--web", help="Serve the page too, and go on until Ctrl-C.")] = False,
    json: Json = False,
    mute: Mute = False,
    voice: VoiceName = "",
    audio_device: AudioDevice = "default",
) -> None:
    """Hear a simulated signer, read through a real serial port."""
    stop = _stop_on_signals()
    note(f"A simulated signer in a simulated glove will sign: {' '.join(DEMO)}")
    from edge.runtime.demo import Pupil
    from edge.runtime.session import Session
    from edge.runtime.setup import Wishes
    from edge.runtime.sources import STRANGER
    from firmware_bridge.simulated.pty_glove import SimulatedGlove
    from firmware_bridge.simulated.signer import SimulatedSigner

    signer = SimulatedSigner(STRANGER)
    note(
        f"They are new to the model: hand size {signer.hand_size:.0%}, speed {signer.speed:.0%}, "
        f"sensor noise {signer.noise:.0%} of the usual."
    )
    options = {"mute": mute, "voice": voice, "audio_device": audio_device}
    plan = partial(Wishes(shared.hookup(["sim"], None, "", None), None, "", options).plan, patient=False)
    with TemporaryDirectory(prefix="handsay-demo-") as scratch:
        os.environ["HANDSAY_HOME"] = scratch  # nothing of the wearer's is used, and nothing taught here is kept
        if web or address:
            with closing(_open_page(address or "8080", False)) as page:
                pupil = Pupil(signer, DEMO, _screen(json))
                Session(plan(note), SimulatedGlove(pupil.perform()), pupil, plan, page=page).run(stop)
        else:
            performances = [signer.perform(DEMO[:3], rest_s=0.3).frames, signer.perform(DEMO[3:], rest_s=0).frames]
            Session(plan(note), SimulatedGlove(performances), _screen(json)).run(stop)


def pair(
    renew: Annotated[bool, Option("--renew", help="Make a new token, which shuts out every paired phone.")] = False,
    config: shared.ConfigFile = None,
) -> None:
    """Show the link and the QR code that open the page on a phone."""
    from rich.console import Console

    from edge.outputs.qr import print_link
    from edge.runtime.config import read_config
    from edge.runtime.remote import Remote
    from edge.web import pairing

    if renew:
        pairing.token(renew=True)
        note("Every phone must be paired again.")
    running, address = Remote.find(), read_config(config).web
    if url := (running and running.state.page) or (address and pairing.page_url(*pairing.parse_address(address))):
        print_link(Console(), f"{url}#{pairing.token()}")
    elif not renew:
        raise InputError("the page is off; use handsay run --web 0.0.0.0:8080, or set web in the configuration")


def say(
    text: Annotated[list[str], Argument(help="The words.")],
    voice: VoiceName = "",
    audio_device: AudioDevice = "",
    config: shared.ConfigFile = None,
) -> None:
    """Say something aloud, to try a voice or a loudspeaker."""
    from edge.outputs.speech import Voice, say_once
    from edge.runtime.config import read_config

    settings = read_config(config)
    say_once(" ".join(text), Voice(voice or settings.voice, audio_device or settings.audio_device))


def _open_page(address: str, patient: bool) -> "Page":
    from edge.web.server import PageServer

    return PageServer(address, patient)


def _screen(json: bool, log_text: bool = False) -> "Output":
    from edge.outputs.journal import Journal, is_journal
    from edge.outputs.json_lines import JsonLines

    if json or is_journal():
        return JsonLines() if json else Journal(log_text)
    from edge.outputs.terminal import Terminal  # Rich is slow to import

    return Terminal()


def _stop_on_signals() -> threading.Event:
    """Called before the slow imports, so that even an early Ctrl-C ends cleanly."""
    stop = threading.Event()
    _on_signals(stop.set)
    return stop


@contextmanager
def _leaving_on_signals(stop: threading.Event) -> Iterator[None]:
    _on_signals(sys.exit)
    if stop.is_set():
        sys.exit()
    yield
    _on_signals(stop.set)


def _on_signals(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())
