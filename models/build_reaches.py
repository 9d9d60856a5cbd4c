"""Rebuild edge/vision/reaches.npz, the ranges that the 8-bit landmark networks are scaled to.

python models/build_reaches.py DATA, where DATA holds the open photo sets letters-lee and digits-ankara.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from edge.vision import weights
from edge.vision.convert import Writer
from edge.vision.crops import Crop
from edge.vision.layers import read_network
from edge.vision.networks import CPU, Networks, Session
from edge.vision.photo_hands import find_hands
from edge.vision.pictures import read_photo
from edge.vision.quantize import picture_layers
from firmware_bridge.arrays import Floats, Pixels

HEADROOM, LEAST = 1.1, 0.05


def varied_crops(data: Path, networks: Networks) -> list[Pixels]:
    """Hands as a camera might show them: either hand, loosely framed, blurred, dim or bright."""
    random, crops = np.random.default_rng(0), []
    for path in sorted(data.glob("letters-lee/*/*"))[::2] + sorted(data.glob("digits-ankara/*/*"))[::20]:
        picture = read_photo(path)
        for hand in find_hands(networks, picture):
            at = Crop.around_hand(hand.points)
            loose = Crop(at.x, at.y, at.side * random.uniform(0.85, 1.3), at.angle, random.random() < 0.5)
            cut = cv2.GaussianBlur(loose.cut(picture, 224, cv2.BORDER_REPLICATE), (0, 0), random.uniform(0.1, 2.5))
            crops.append(np.clip(cut * random.uniform(0.6, 1.3), 0, 255).astype(np.uint8))
    return crops


def measure(original: bytes, crops: list[Pixels], folder: Path) -> Floats:
    network = read_network(original)
    writer = Writer(network)
    model = onnx.load_from_string(writer.model())
    del model.graph.output[:]
    names = [writer.names[layer.output] for layer in picture_layers(network)]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    onnx.save(model, folder / "probe.onnx")
    probe = Session(folder / "probe.onnx", (CPU,), threads=1)
    seen = [np.concatenate([abs(output).max(axis=(1, 2)) for output in probe(crop)]) for crop in crops]
    return np.asarray(np.maximum(HEADROOM * np.max(seen, axis=0), LEAST))


def main(data: Path) -> None:
    originals = weights.download()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for network, original in originals.items():
            (folder / f"{network}.onnx").write_bytes(Writer(read_network(original)).model())
        crops = varied_crops(data, Networks(folder))
        full, lite = (measure(originals[network], crops, folder).astype(np.float16) for network in weights.QUANTIZED)
    np.savez_compressed(weights.REACHES, hand_landmark_full=full, hand_landmark_lite=lite)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
