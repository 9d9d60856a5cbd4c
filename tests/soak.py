"""The real command, fed simulated signing as fast as it reads, with a fault in each minute of the stream."""

import os
import time
from contextlib import ExitStack
from itertools import cycle
from threading import Thread

import numpy as np

from edge.runtime.messages import Reload
from edge.runtime.remote import ask
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import CHANNELS, SIGNS, SimulatedSigner
from tests.support import pty, vitals, wait_until
from tests.web.phone import device

LAST, FRAMES = "hello", 6000
HEADER = f"millis,{','.join(CHANNELS)}\n".encode()


def minute_of(seed):
    """Its lines without their clock. It ends with the one sign that it has nowhere else."""
    signer, signs = SimulatedSigner(100 + seed), [*np.random.default_rng(seed).permutation([*SIGNS][1:]), LAST]
    lines = as_lines(signer.idle(60)) + as_lines(signer.perform(signs).frames)
    return [line.partition(b",")[2] for line in lines.splitlines(keepends=True)[-FRAMES:]]


class Soak:
    def __init__(self, link):
        self.link, self.plug, self.millis, self.served = link, ExitStack(), 0, None
        self.random = np.random.default_rng(0)
        self.plug_in()

    def plug_in(self):
        self.port, name = self.plug.enter_context(pty())
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(name)

    def send(self, lines):
        data = b"".join(b"%d,%s" % (self.millis + 10 * number, line) for number, line in enumerate(lines))
        self.millis += 10 * len(lines)
        while data:
            data = data[os.write(self.port, data) :]

    def boot(self, rest, is_up):
        """Opening a port empties it, so the header is repeated until it is read."""
        while not is_up():
            os.write(self.port, HEADER)
            self.send(rest[:10])
            time.sleep(0.1)

    def noise(self, _):
        os.write(self.port, self.random.bytes(3000) + b"\n" + HEADER)

    def torn_lines(self, rest):
        self.send([line[:20] + b"\n" if number % 3 else line for number, line in enumerate(rest[:90])])

    def lost_sensor(self, rest):
        self.send([b"nan," + line.partition(b",")[2] for line in rest[:300]])

    def restart(self, _):
        self.millis = 0

    def replug(self, rest):
        count = len(self.served.running.of_kind("ready"))
        self.plug.close()
        self.plug_in()
        self.boot(rest, lambda: len(self.served.running.of_kind("ready")) > count)

    def reload(self, _):
        ask(Reload())

    def visitors(self, _):
        for kind in ("watch", "trace"):
            with self.served.opened("/api/ask", {"type": kind}) as replies:
                replies.readline()
        self.served.ask("say", text=f"number {self.random.integers(10**6)}")


def soak(folder, minutes, every):
    """Returns the vitals after each `every` minutes, how many signs were said, and the count of each fault."""
    glove, stream, history = Soak(folder / "glove"), [minute_of(seed) for seed in range(5)], []
    faults = (
        glove.noise,
        glove.torn_lines,
        glove.lost_sensor,
        glove.restart,
        glove.replug,
        glove.reload,
        glove.visitors,
    )
    (booting := Thread(target=glove.boot, args=(stream[0], lambda: glove.served), daemon=True)).start()
    with glove.plug, device("run", "--source", f"serial:{glove.link}", "--model", "sim-glove", "--web", "0") as served:
        glove.served, events, said = served, served.running.events, 0
        booting.join()
        for minute, fault, lines in zip(range(1, minutes + 1), cycle(faults), cycle(stream)):
            fault(lines)
            glove.send(lines)
            wait_until(lambda: any(event.get("text") == LAST for event in events))
            said, counts = said + len(served.said()), served.ask("inquiry")["standing"]["counts"]
            events.clear()
            if minute % every == 0:
                history.append(settled(served.running.process))
    return history, said, counts


def settled(process):
    """Less any client or word that is still on its way out."""
    readings = [time.sleep(0.1) or vitals(process) for _ in range(25)]
    return min(readings, key=lambda each: each.threads + each.descriptors)
