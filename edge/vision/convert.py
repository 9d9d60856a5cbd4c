"""Layers to an ONNX model, written so that onnxruntime's fast convolutions run from end to end."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike

from edge.vision.layers import Layer, Network
from firmware_bridge.arrays import Floats

INPUT = "picture"
CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_CHANNELS_FIRST, _CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)


class Writer:
    """The model reads bytes, [1, row, column, RGB], which the network knows as `darkest` to 1."""

    def __init__(self, network: Network, darkest: float = 0.0) -> None:
        self.network = network
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names = {network.input: self.read(self.node("Transpose", INPUT, perm=_CHANNELS_FIRST), darkest)}

    def model(self) -> bytes:
        network, describe = self.network, onnx.helper.make_tensor_value_info
        for layer in network.layers:
            self.names[layer.output] = self.write(layer)
        picture = describe(INPUT, onnx.TensorProto.UINT8, network.shapes[network.input])
        outputs = [describe(self.names[n], onnx.TensorProto.FLOAT, network.shapes[n]) for n in network.outputs]
        graph = onnx.helper.make_graph(self.nodes, "network", [picture], outputs, self.constants)
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=7)
        return bytes(model.SerializeToString())

    def read(self, pixels: str, darkest: float) -> str:
        scaled = self.node(
            "Mul", self.node("Cast", pixels, to=onnx.TensorProto.FLOAT), self.constant((1 - darkest) / 255)
        )
        return self.node("Add", scaled, self.constant(darkest)) if darkest else scaled

    def write(self, layer: Layer) -> str:
        return self.apply(layer, [self.names[tensor] for tensor in layer.inputs])

    def apply(self, layer: Layer, inputs: list[str]) -> str:
        x, before, after = inputs[0], self.network.shapes[layer.inputs[0]], self.network.shapes[layer.output]
        match layer.kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                y = self.node("Conv", x, *map(self.constant, (filters(layer), layer.weights[1])), **self.window(layer))
                return self.node("Clip", y, self.constant(0), self.constant(6)) if layer.relu6 else y
            case "PRELU":
                # a·x + (1 - a)·relu(x). onnxruntime would leave its blocked layout, and return, for each real PRelu.
                slopes = layer.weights[0].reshape(-1, 1, 1, 1)
                leak = self.node("Conv", x, self.constant(slopes), group=len(slopes))
                rest = self.node("Conv", self.node("Relu", x), self.constant(1 - slopes), group=len(slopes))
                return self.node("Add", rest, leak)
            case "PAD":  # appends channels of zeros; a convolution, for the same reason
                return self.node("Conv", x, self.constant(np.eye(after[3], before[3])[:, :, None, None]))
            case "MAX_POOL_2D":
                return self.node("MaxPool", x, kernel_shape=[layer.stride] * 2, strides=[layer.stride] * 2)
            case "RESIZE_BILINEAR":
                return self.node("Resize", x, "", self.constant([1, 1, 2, 2]), mode="linear")
            case "MEAN":
                return self.node("Flatten", self.node("GlobalAveragePool", x))
            case "FULLY_CONNECTED":
                return self.node("Gemm", x, *map(self.constant, layer.weights), transB=1)
            case "RESHAPE":
                return self.node("Reshape", self.node("Transpose", x, perm=_CHANNELS_LAST), self.constant(after, int))
            case "CONCATENATION":
                return self.node("Concat", *inputs, axis=1)
        return self.node({"ADD": "Add", "RELU": "Relu", "LOGISTIC": "Sigmoid"}[layer.kind], *inputs)

    def window(self, layer: Layer) -> dict[str, Any]:
        """A convolution's attributes. TensorFlow puts the odd pixel of padding at the end."""
        before, after = self.network.shapes[layer.inputs[0]], self.network.shapes[layer.output]
        _, reads, size, _ = filters(layer).shape
        padding = max((after[1] - 1) * layer.stride + size - before[1], 0)
        pads = [padding // 2] * 2 + [padding - padding // 2] * 2
        return {"kernel_shape": [size] * 2, "strides": [layer.stride] * 2, "pads": pads, "group": before[3] // reads}

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(onnx.helper.make_node(kind, inputs, [name := f"t{len(self.nodes)}"], **attributes))
        return name

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        self.constants.append(onnx.numpy_helper.from_array(np.array(values, dtype), name := f"c{len(self.constants)}"))
        return name


def filters(layer: Layer) -> Floats:
    """A convolution's weights as [output channel, input channel, row, column]."""
    return layer.weights[0].transpose(_CHANNELS_FIRST if layer.kind == "CONV_2D" else (3, 0, 1, 2))
