"""The hand tracker beside MediaPipe. Both get the same decoded pictures, in turn. Ours also finds the face."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import edge
from edge.vision.pictures import Picture, read_photo, read_video
from edge.vision.sight import Sight
from edge.workflows.hand_networks import open_networks
from tests.benchmarks import datasets
from tests.benchmarks.peers.rivals import Row, python_with

NOISE, STILL_S, RATE_HZ = 4, 10, 30


class Race:
    def __init__(self, folder, hands):
        script, pipe = Path(__file__).with_name("mediapipe_side.py"), subprocess.PIPE
        command = [python_with("mediapipe"), "-E", script, str(hands)]
        self.peer = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        self.file, self.networks, self.hands = Path(folder, "pictures.npy"), open_networks(print), hands
        Sight(edge.View(), self.networks).warm_up()

    def ours(self, pictures):
        sight, began = Sight(edge.View(), self.networks, self.hands), time.process_time()
        frames = [sight.frame(picture) for picture in pictures]
        return time.process_time() - began, [np.isfinite(each.values[0, [0, 63]]).sum() for each in frames]

    def theirs(self, pictures):
        np.save(self.file, [picture.pixels for picture in pictures])
        print(self.file, file=self.peer.stdin, flush=True)
        answer = json.loads(self.peer.stdout.readline())
        return answer["seconds"], answer["counts"]

    def run(self, name, clips):
        """Returns the row, and each clip's counts of hands, ours and theirs."""
        results = [(self.ours(clip), self.theirs(clip)) for clip in clips]
        counts = [np.concatenate([each[side][1] for each in results]) for side in (0, 1)]
        ours, peer = ({"seconds": sum(each[side][0] for each in results) / len(counts[0])} for side in (0, 1))
        found = [f"{100 * np.mean(each >= hands):.1f}" for hands in (1, 2) for each in counts]
        check = "a hand in {}% of frames, against {}".format(*found)
        check += "; two in {2}, against {3}".format(*found) * (self.hands == 2)
        row = Row(f"{name}, {len(counts[0]):,} frames", ours, {"MediaPipe": peer}, check)
        return row, [(np.array(ours[1]), np.array(theirs[1])) for ours, theirs in results]


def filmed(scenes, seed=0):
    """At 640 x 480, with a sensor's noise."""
    random = np.random.default_rng(seed)
    framed = (np.pad(cv2.resize(scene, (480, 480)), [(0, 0), (80, 80), (0, 0)], "edge") for scene in scenes)
    noisy = (np.clip(each + NOISE * random.standard_normal(each.shape, np.float32), 0, 255) for each in framed)
    return [Picture(number / RATE_HZ, pixels.astype(np.uint8)) for number, pixels in enumerate(noisy)]


def landmarks():
    data = datasets.folder()
    paths = sorted(data.glob("clips-words/*/*"))
    with tempfile.TemporaryDirectory() as folder:
        race = Race(folder, hands=1)
        yield race.run("clips-words, one hand allowed", (list(read_video(path)) for path in paths))[0]
        race.peer.communicate()
        race = Race(folder, hands=2)
        row, counts = race.run("clips-words, two allowed", (list(read_video(path)) for path in paths))
        yield row
        lags = [
            40 * (np.r_[ours[n:] >= theirs[n], True].argmax())
            for ours, theirs in counts
            for n in range(1, len(theirs) - 5)
            if theirs[n - 1] < theirs[n] <= theirs[n : n + 6].min()
        ]
        print(
            f"  {len(lags)} hands enter and stay; we follow MediaPipe by a median of {np.median(lags):.0f} ms, "
            f"and by 200 ms or less for {np.mean(np.array(lags) <= 200):.1%}",
            file=sys.stderr,
        )
        # For each number of hands, real pictures of a signer on which both sides steadily agree.
        scenes = {0: [], 1: [], 2: []}
        for path, (ours, theirs) in zip(paths, counts, strict=True):
            for hands, found in scenes.items():
                steady = np.convolve((ours == hands) & (theirs == hands), np.ones(9), "same") == 9
                if steady.any() and (not found or found[-1][0].parent != path.parent):
                    found.append((path, list(read_video(path))[steady.argmax()].pixels))
        for hands, found in scenes.items():
            films = (filmed([scene] * STILL_S * RATE_HZ) for _, scene in found[:3])
            yield race.run(f"a still scene with {hands}", films)[0]
        entering(race, [scene for _, scene in scenes[0]], sorted(data.glob("letters-massey/[BLVWY]/*"))[::12])
        race.peer.communicate()


def entering(race, scenes, cut_outs):
    """Spliced: a real hand slides into a still scene, at any moment of the detector's schedule."""
    delays = []
    for number, path in enumerate(cut_outs):
        scene, hand = cv2.resize(scenes[number % len(scenes)], (480, 480)), cv2.resize(read_photo(path), (160, 160))
        mask, wait, film = hand.max(axis=2) > 30, 20 + number, []
        for top in [480] * wait + [440, 400, 360, 320, *range(310, 250, -4)]:
            film.append(np.pad(scene, [(0, 160), (0, 0), (0, 0)]))
            film[-1][top : top + 160, 20:180][mask] = hand[mask]
        counts = np.array(race.ours(filmed([each[:480] for each in film], number))[1])
        delays.append(1e3 / RATE_HZ * np.r_[counts[wait + 3 :] > counts[wait - 1], True].argmax())
    typical, worst = np.median(delays), max(delays)
    print(f"{len(delays)} hands slide in; found whole in {typical:.0f} ms, at worst {worst:.0f}", file=sys.stderr)
