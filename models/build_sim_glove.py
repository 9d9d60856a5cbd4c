"""Rebuild sim-glove.handsay: python models/build_sim_glove.py"""

from pathlib import Path

import edge
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner

SIGNERS, REPEATS = 16, 4


def main() -> None:
    signers = {f"simulated-{seed}": SimulatedSigner(seed) for seed in range(SIGNERS)}
    takes = [
        edge.Take(signer.take(label), label, name) for name, signer in signers.items() for label in [*SIGNS] * REPEATS
    ]
    edge.save(edge.train(takes), Path(__file__).with_name("sim-glove.handsay"))


if __name__ == "__main__":
    main()
