"""The landmark networks in 8-bit arithmetic, which halves their time on a CPU."""

from collections import defaultdict

import numpy as np

from edge.vision.convert import CONVOLUTIONS, Writer, filters
from edge.vision.layers import Layer, Network
from firmware_bridge.arrays import Floats

_SAME_STEPS = ("ADD", "MAX_POOL_2D")


def picture_layers(network: Network) -> list[Layer]:
    """The layers whose outputs are held in 8 bits."""
    return [layer for layer in network.layers if layer.kind in CONVOLUTIONS + _SAME_STEPS]


def overflow_probe() -> bytes:
    """A model that gives 1 for a white picture, and about half that if the processor's sums overflow.

    x86 processors without VNNI add pairs of products in 16 bits, which holds only 7-bit weights.
    """
    ones = np.tile(np.array([0.5, 0.5, 0], np.float32), (16, 1, 1, 1))
    layers = (
        Layer("CONV_2D", (0,), 1, (ones, np.zeros(16, np.float32)), 1, True),
        Layer("MEAN", (1,), 2, (), 1, False),
    )
    network = Network(0, (2,), layers, {0: (1, 8, 8, 3), 1: (1, 8, 8, 16), 2: (1, 16)})
    return IntegerWriter(network, np.ones(16, np.float32), weight_bits=8).model()


class IntegerWriter(Writer):
    """Every channel of every tensor gets its own step, which is folded into the weights on both sides of it.

    onnxruntime has one step for a whole tensor, and so sees steps of 1 throughout. `reaches` has the greatest size that
    each channel takes on pictures of hands, for all the picture layers end to end.
    """

    def __init__(self, network: Network, reaches: Floats, weight_bits: int) -> None:
        super().__init__(network)
        self._largest_weight = 2 ** (weight_bits - 1) - 1
        self._zeros, self._steps = {network.input: 0}, {network.input: np.full(3, 1 / 255)}
        self._extra = defaultdict(int, {network.input: 1})
        layers = picture_layers(network)
        ends = np.cumsum([network.shapes[layer.output][3] for layer in layers])
        for layer, reach in zip(layers, np.split(reaches.astype(float), ends[:-1]), strict=True):
            self._zeros[layer.output] = 0 if layer.relu6 else 128
            self._steps[layer.output] = np.minimum(reach, 6) / 255 if layer.relu6 else reach / 127
        for layer in layers + layers[::-1]:  # down each chain of sums, then back up it
            if layer.kind in _SAME_STEPS:
                tensors = (*layer.inputs, layer.output)
                self._steps |= dict.fromkeys(tensors, np.max([self._steps[n] for n in tensors], axis=0))
                self._zeros[layer.output] = max(self._zeros[n] for n in layer.inputs)

    def read(self, pixels: str, darkest: float) -> str:
        return self.node("Pad", pixels, self.constant([0, 0, 0, 0, 0, 1, 0, 0], int))

    def write(self, layer: Layer) -> str:
        if layer.kind in CONVOLUTIONS:
            return self._convolve(layer)
        if layer.kind not in (*_SAME_STEPS, "MEAN"):
            return super().write(layer)
        inputs = [self.node("DequantizeLinear", self.names[n], *self._scale(n)) for n in layer.inputs]
        if layer.kind == "MEAN":
            means = self.node("Flatten", self.node("GlobalAveragePool", *inputs))
            return self.node("Mul", means, self.constant(self._steps[layer.inputs[0]]))
        return self.node("QuantizeLinear", self.apply(layer, inputs), *self._scale(layer.output))

    def _convolve(self, layer: Layer) -> str:
        (source,), after = layer.inputs, self._steps[layer.output]
        before = self._steps[source].reshape((1, -1, 1, 1) if layer.kind == "CONV_2D" else (-1, 1, 1, 1))
        weights, bias = filters(layer) * before / after[:, None, None, None], layer.weights[1] / after
        window = self.window(layer)
        # Channels of zeros round the counts up to what the fast kernels need: 4 for the picture, else sixteens.
        extra_out = -len(bias) % 16 if layer.relu6 else 0
        if layer.kind == "CONV_2D":
            extra_in = self._extra[source]
        else:
            extra_in, window["group"] = 0, len(bias) + extra_out
        self._extra[layer.output] = extra_out
        weights, bias = np.pad(weights, [(0, extra_out), (0, extra_in), (0, 0), (0, 0)]), np.pad(bias, (0, extra_out))
        steps = np.maximum(abs(weights).max(axis=(1, 2, 3)) / self._largest_weight, abs(bias) / 2**30).clip(1e-9)
        return self.node(
            "QLinearConv",
            self.names[source],
            *self._scale(source),
            self.constant(np.rint(weights / steps[:, None, None, None]), np.int8),
            self.constant(steps),
            self.constant(np.zeros(len(steps)), np.int8),
            *self._scale(layer.output),
            self.constant(np.rint(bias / steps), np.int32),
            **window,
        )

    def _scale(self, tensor: int) -> tuple[str, str]:
        return self.constant(1), self.constant(self._zeros[tensor], np.uint8)
