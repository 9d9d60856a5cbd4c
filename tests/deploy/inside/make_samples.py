"""Write, into a folder, simulated takes of a new sign and two models: one that lacks it, and one that shouts."""

import sys
from dataclasses import replace
from pathlib import Path

import edge
from edge.recordings.npz import pack_npz
from firmware_bridge.simulated.signer import SimulatedSigner


def takes(names, signers):
    """`names` maps each label to the simulated sign that is made for it."""
    people = {f"signer{seed}": SimulatedSigner(seed) for seed in signers}
    return [
        edge.Take(person.take(names[label]), label, who) for who, person in people.items() for label in [*names] * 4
    ]


folder = Path(sys.argv[1])
(folder / "drink.npz").write_bytes(pack_npz(takes({"drink": "water"}, [60])))
edge.save(edge.train(takes({sign: sign for sign in ("hello", "yes", "one")}, range(2))), folder / "base.handsay")
built_in = edge.load("sim-glove")
edge.save(replace(built_in, labels=tuple(map(str.upper, built_in.labels))), folder / "sim-glove.handsay")
