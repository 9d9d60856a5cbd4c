"""Teaching, calibration and silence: the figures of docs/figures.md under "The wearer's own".

Usage: python -m tests.benchmarks.wearers [rest | unrelated | taught | streams | mixed | delay | left]...
"""

import csv
import os
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import edge
from edge.features.finder import TakeFinder
from edge.recordings.takes import REST
from edge.workflows.folds import by_group
from edge.workflows.own_models import from_nothing
from edge.workflows.repertoire import Repertoire
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner
from tests.benchmarks import datasets
from tests.benchmarks.live import edits, splice
from tests.left_hand import left_handed
from tests.support import Running, said, wait_until
from tests.wearer import Wearer, at_terminal, flex_alone, glove

REST_HOURS, REPEAT_S = 6, 4.0


def as_lesson(found, label):
    return [edge.Take(frames, name) for each in found for frames, name in ((each.sign, label), (each.rest, REST))]


def rest():
    def taught(labels, change):
        prompter = Wearer(200, change=change).prompter()
        return from_nothing([take for label in labels for take in as_lesson(prompter.takes(label, 3), label)], print)

    def whole(frames):
        return frames

    idle = SimulatedSigner(200).idle(3600 * REST_HOURS)
    for name, model, change in (
        ("sim-glove", edge.load("sim-glove"), whole),
        ("ten signs from nothing", taught(SIGNS, whole), whole),
        ("one sign from nothing, flex alone", taught(["two"], flex_alone), flex_alone),
        ("five signs from nothing, flex alone", taught(["no", "one", "two", "water", "stop"], flex_alone), flex_alone),
    ):
        print(f"| At rest | {name} | {len(said(model, change(idle))) / REST_HOURS:.1f} an hour |", flush=True)


def auslan():
    """By day; and every fifth sign."""
    takes, days = datasets.read("glove-auslan-days"), defaultdict(list)
    for take in takes:
        days[int(take.session[-1])].append(take)
    return days, sorted({take.label for take in takes})[::5]


def with_rests(takes):
    return splice(takes, (0.6, 2), (), np.random.default_rng(0)).frames


def unrelated():
    days, fifth = auslan()
    fold = datasets.folds("glove-asl")[0]
    left_out = sorted({take.label for take in fold.test})[::5]
    early, late = ([take for day in some for take in days[day]] for some in (range(1, 7), range(7, 10)))
    for name, model, takes in (
        ("glove-auslan-days", edge.train([take for take in early if take.label not in fifth]), late),
        (
            "the same, 19 signs from nothing",
            from_nothing([take for take in days[6] if take.label in fifth], print),
            late,
        ),
        ("glove-asl, strangers", edge.train([take for take in fold.train if take.label not in left_out]), fold.test),
    ):
        unknown = [take for take in takes if take.label not in model.labels]
        count, hours = len(said(model, frames := with_rests(unknown))), frames.times[-1] / 3600
        print(f"| Unknown signs | {name} | {count / hours:.0f} an hour | {count} in {len(unknown)} |", flush=True)


def word_accuracy(model, takes):
    takes = [takes[number] for number in np.random.default_rng(0).permutation(len(takes))]
    return 100 - 100 * edits([take.label for take in takes], said(model, with_rests(takes))) / len(takes)


def taught():
    days, fifth = auslan()
    base = edge.train([take for day in range(1, 7) for take in days[day] if take.label not in fifth])
    late = [take for day in range(7, 10) for take in days[day]]
    model = base.adapt([take for take in days[5] if take.label in fifth])
    new, old = ([take for take in late if (take.label in fifth) == side] for side in (True, False))
    figures = word_accuracy(model, new), word_accuracy(base, old), word_accuracy(model, old)
    print("| Onto a model | new {:.1f} | old, before {:.1f} and after {:.1f} |".format(*figures))
    labels = np.random.default_rng(0).permutation(sorted({take.label for take in late})).tolist()
    for count, draws in ((1, 10), (5, 4), (20, 2), (95, 1)):
        vocabularies = [labels[count * draw : count * (draw + 1)] for draw in range(draws)]
        figures = [
            word_accuracy(
                from_nothing([take for take in days[5] if take.label in each], print),
                [take for take in late if take.label in each],
            )
            for each in vocabularies
        ]
        print(f"| From nothing | {count} signs | {np.mean(figures):.1f} |", flush=True)


def streams():
    """One stream of each sign teaches it, and is then the test from there on. The others are other sittings."""
    lessons, tests = {}, []
    for take in datasets.read("glove-streams"):
        finder, found, frames = TakeFinder(take.frames.channels), [], take.frames
        if take.label in lessons:
            tests.append(("another stream", take.label, frames))
            continue
        for stop in range(10, len(frames), 10):
            if len(found := found + list(filter(None, [finder.push(frames[stop - 10 : stop])]))) == 3:
                lessons[take.label] = as_lesson(found, take.label)
                tests.append(("the same stream", take.label, frames[stop:]))
                break
        else:
            print(f"Found only {len(found)} takes of {take.label}")
    together = from_nothing([take for lesson in lessons.values() for take in lesson], print)
    alone = {label: from_nothing(lesson, print) for label, lesson in lessons.items()}
    for name, models in (("Each sign alone", alone), (f"All {len(lessons)}", dict.fromkeys(lessons, together))):
        totals = defaultdict(lambda: np.zeros(3, int))
        for kind, label, frames in tests:
            stream, began = models[label].stream(), frames.times[0]
            signs = [sign for sign in stream.push(frames) if sign.recognition.text]
            ends = [sign.end for sign in signs if sign.recognition.text == label]
            right = len(ends) - int((np.diff(ends) < REPEAT_S / 2).sum())
            totals[kind] += round((frames.times[-1] - began) / REPEAT_S), right, len(signs) - right
        for kind, (count, right, wrong) in totals.items():
            print(
                f"| {name} | {kind} | about {count} repetitions | {right} said | {wrong} wrong or doubled |", flush=True
            )


def mixed():
    """Two signs and a spelled word in random order, with the hands out of sight for 0.2 s between."""
    data, random = Path(os.environ["HANDSAY_DATA"]), np.random.default_rng(0)
    truth = {row["file"]: row["text"] for row in csv.DictReader((data / "clips-spelled/truth.csv").open())}
    spelled = [edge.Take(edge.read(data / "clips-spelled" / name)[0].frames, text) for name, text in truth.items()]
    alphabet, errors, totals = edge.load("asl-alphabet"), defaultdict(lambda: np.zeros(2)), np.zeros(2)
    words = [replace(take, label=take.label.lower()) for take in edge.read(data / "clips-words")]  # ALL is spelled too
    for fold in by_group(words, "signer", 3):
        signs = edge.train([take for take in fold.train if not take.frames.blank])
        order = random.permutation(len(fold.test))
        for number, word in enumerate(spelled):
            takes = [word, *(fold.test[n] for n in order[2 * number : 2 * number + 2])]
            takes = [takes[n] for n in random.permutation(3)]
            wanted = [take.label for take in takes if take is not word], word.label
            totals += 2, len(word.label)

            def count(name, heard_signs, heard_words, wanted=wanted):
                errors[name] += edits(wanted[0], heard_signs), edits(wanted[1], "".join(heard_words))

            frames = end_to_end(takes)
            stream = Repertoire({"signs": signs, "letters": alphabet}).stream()
            heard = [each.recognition.text for each in stream.push(frames) + stream.flush() if each.recognition.text]
            count("together", *([text for text in heard if (text in signs.labels) == side] for side in (True, False)))
            count("each model hears all", said(signs, frames), said(alphabet, frames))
            own = [text for take in takes if take is not word for text in said(signs, take.frames)]
            count("each is given its own clips", own, said(alphabet, word.frames))
    for name, wrong in errors.items():
        print("| {} | signs {:.1f} | letters {:.1f} | of {} |".format(name, *100 * (1 - wrong / totals), totals))


def end_to_end(takes):
    times, values = [np.zeros(1)], []
    for take in takes:
        gap = np.full((6, len(take.frames.channels)), np.nan)
        own = np.r_[
            take.frames.times - take.frames.times[0],
            take.frames.times[-1] - take.frames.times[0] + np.arange(1, 7) / 30,
        ]
        times.append(times[-1][-1] + 1 / 30 + own)
        values += [take.frames.values, gap]
    return edge.Frames(np.concatenate(times[1:]), np.concatenate(values), takes[0].frames.channels)


def delay():
    """Through the installed commands: from a sign's last take being found to the running recognizer having it."""
    for name, words in (("sim-glove", ["--model", "sim-glove"]), ("my-glove", [])):
        wearer, seconds = Wearer(3), []
        with tempfile.TemporaryDirectory() as os.environ["HANDSAY_HOME"], glove(wearer) as source:
            at_terminal(wearer, "teach", "two", "--source", source, *words)
            with Running("run", "--json", "--mute") as running:
                for sign in ("yes", "no", "help"):
                    wait_until(lambda: running.of_kind("ready"))
                    shown = []
                    at_terminal(wearer, "teach", sign, react=lambda *_, shown=shown: shown.append(time.monotonic()))
                    wait_until(lambda: running.notices()[-1].startswith("Now with"))
                    seconds.append(running.of_kind("notice")[-1]["arrived"] - shown[-1])
        print(f"| Live after | {name} | {np.median(seconds):.2f} s |", flush=True)


def left():
    def accuracy(model, takes):
        return 100 * np.mean([model.recognize(take.frames).best == take.label for take in takes])

    for name in ("glove-asl", "glove-auslan-days", "skeleton-isl", "hands-wlasl"):
        fold = datasets.folds(name)[0]
        middle = np.nanmean([np.nanmean(take.frames.values[:, ::3]) for take in fold.train]) * (name == "hands-wlasl")
        model, mirrored = edge.train(fold.train), [left_handed(take, middle=middle) for take in fold.test]
        figures = accuracy(model, fold.test), accuracy(model, mirrored), accuracy(model.mirrored(), mirrored)
        print(
            "| {} | as recorded {:.1f} | mirrored {:.1f} | with hand = left {:.1f} |".format(name, *figures), flush=True
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("rest", "unrelated", "taught", "streams", "mixed", "delay", "left"):
        globals()[part]()
