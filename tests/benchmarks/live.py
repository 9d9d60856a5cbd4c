"""The live path: word accuracy on spliced streams, and the delay from a sign's end to its text.

Usage: python -m tests.benchmarks.live

The delay is wall time through the installed command: from writing a sign's last frame to a pseudo-terminal, in real
time, to reading its event.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import edge
from firmware_bridge.simulated.signer import SIGNS, Performance, SimulatedSigner
from tests import naive
from tests.benchmarks import datasets
from tests.support import Running, play, pty, said

STREAMS, SIGNS_A_STREAM, TIMED_SIGNS = 150, 4, 40


def end_of_sign(take, held):
    """The frame at which 99% of the motion is over, since takes go on after it. A held shape ends with its take."""
    values = take.frames.values
    return len(values) if held else naive.active_span(naive.speeds(values / (values.std(axis=0) + 0.05), 1), 0)[1]


def splice(takes, glide_s, held, random):
    """Real takes joined by synthetic glides, made independently of the ones that training rehearses with."""
    rate_hz, parts, signs = round(takes[0].frames.rate_hz), [], []
    for take in takes:
        values = take.frames.values
        if parts:
            share = np.sin(np.linspace(0, np.pi / 2, round(random.uniform(*glide_s) * rate_hz)))[:, None] ** 2
            noise = np.median(abs(np.diff(values, axis=0)), axis=0) * random.normal(
                0, 0.5, (len(share), values.shape[1])
            )
            parts.append(parts[-1][-1] * (1 - share) + values[0] * share + noise)
        start = sum(map(len, parts))
        signs.append((take.label, start / rate_hz, (start + end_of_sign(take, take.label in held)) / rate_hz))
        parts.append(values)
    return Performance(edge.Frames.at_rate(np.concatenate(parts), rate_hz, takes[0].frames.channels), signs)


def edits(truth, heard):
    row = list(range(len(heard) + 1))
    for word in truth:
        above, row = row, [row[0] + 1]
        for n, other in enumerate(heard):
            row.append(min(above[n] + (word != other), above[n + 1] + 1, row[n] + 1))
    return row[-1]


def delays(model, performance):
    """Seconds, for each sign that was said rightly within a second and a half of its end."""
    with tempfile.TemporaryDirectory() as folder, pty() as (device, port):
        edge.save(model, path := Path(folder, "model.handsay"))
        with Running("run", "--model", path, "--source", f"serial:{port}", "--json", "--mute") as running:
            began = play(running, device, performance.frames)
            time.sleep(1.5)
    events = [(event["text"], event["arrived"] - began) for event in running.of_kind("sign")]
    late = [
        [(label, at - end) for text, at in events if text == label and start < at < end + 1.5]
        for label, start, end in performance.signs
    ]
    return [each[0] for each in late if each]


def report(name, model, streams, timed):
    errors = sum(edits([label for label, _, _ in each.signs], said(model, each.frames)) for each in streams)
    accuracy = 100 - 100 * errors / sum(len(each.signs) for each in streams)
    held, measured, cells = held_labels(model), delays(model, timed), []
    for kind in (False, True):
        ms = [1000 * delay for label, delay in measured if (label in held) == kind]
        cells.append(f"{np.median(ms):.0f} ({np.percentile(ms, 90):.0f}), {len(ms)} signs" if ms else "")
    print(f"| {name} | {accuracy:.1f} | {' | '.join(cells)} |", flush=True)


def held_labels(model):
    return set(np.array(model.labels)[model.gate.tempo.held])


def real(name, train, test, glide_s, random):
    model, by_wearing = edge.train(train), {}
    for take in test:
        by_wearing.setdefault((take.signer, take.session), {}).setdefault(take.label, []).append(take)

    def stream(count):
        own = list(by_wearing.values())[random.integers(len(by_wearing))]
        chosen = [own[label][random.integers(len(own[label]))] for label in random.permutation(list(own))[:count]]
        return splice(chosen, glide_s, held_labels(model), random)

    report(f"{name}, spliced", model, [stream(SIGNS_A_STREAM) for _ in range(STREAMS)], stream(TIMED_SIGNS))


def main():
    random = np.random.default_rng(0)
    print("| Data | Word accuracy, % | Moving signs, ms: median (90th percentile) | Held shapes, ms |")
    days = datasets.read("glove-auslan-days")
    later = sorted({take.session for take in days})[6:]
    train, test = ([take for take in days if (take.session in later) == side] for side in (False, True))
    real("glove-auslan-days", train, test, (0.6, 2), random)
    fold = datasets.folds("glove-asl")[0]
    real("glove-asl", fold.train, fold.test, (0.3, 0.6), random)
    streams = [
        SimulatedSigner(100 + n).perform(random.permutation(list(SIGNS))[:SIGNS_A_STREAM].tolist(), rest_s=n % 2)
        for n in range(STREAMS)
    ]
    report("simulated", edge.load("sim-glove"), streams, SimulatedSigner(99).perform([*SIGNS] * 3))


if __name__ == "__main__":
    main()
