"""Load the hand networks once, so that a Jetson builds its TensorRT engines now. Fails if they must be fetched."""

import sys

from edge.workflows.hand_networks import are_fetched, open_networks
from firmware_bridge.errors import HandsayError


def main() -> None:
    if not are_fetched():
        sys.exit(1)
    networks = open_networks(print)
    for lite in (False, True):
        networks.palms(lite)
        networks.landmarks(lite)
    networks.faces()
    print(f"handsay: the hand networks run on {networks.provider}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except HandsayError as error:
        sys.exit(f"handsay: {error}")
