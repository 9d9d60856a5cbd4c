"""Reading a TFLite file into plain layers, as far as MediaPipe's hand and face networks need."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite

from firmware_bridge.arrays import Floats

_OPTIONS = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "MAX_POOL_2D": tflite.Pool2DOptions,
}


@dataclass(frozen=True)
class Layer:
    """Tensors go by their numbers in the file. `weights` are the layer's constant inputs, as TFLite lays them out."""

    kind: str
    inputs: tuple[int, ...]
    output: int
    weights: tuple[Floats, ...]
    stride: int
    relu6: bool


@dataclass(frozen=True)
class Network:
    """Shapes are [batch, row, column, channel] for pictures."""

    input: int
    outputs: tuple[int, ...]
    layers: tuple[Layer, ...]
    shapes: dict[int, tuple[int, ...]]


def read_network(data: bytes) -> Network:
    model = tflite.Model.GetRootAs(data)
    graph = model.Subgraphs(0)
    tensors = [graph.Tensors(number) for number in range(graph.TensorsLength())]
    shapes = {number: tuple(map(each.Shape, range(each.ShapeLength()))) for number, each in enumerate(tensors)}
    constants: dict[int, Floats] = {}
    layers: list[Layer] = []
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex())
        kind = tflite.opcode2name(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()))
        reads, output = operator.InputsAsNumpy().tolist(), operator.Outputs(0)
        if kind == "DEQUANTIZE":  # every weight is stored as float16
            halves = model.Buffers(tensors[reads[0]].Buffer()).DataAsNumpy().view("<f2")
            constants[output] = halves.astype(np.float32).reshape(shapes[reads[0]])
            continue
        # The remaining constants are integers, such as a padding, which the output's shape tells as well.
        inputs = tuple(number for number in reads if number == graph.Inputs(0) or _made_by(layers, number))
        weights = tuple(constants[number] for number in reads if number in constants)
        layers.append(Layer(kind, inputs, output, weights, *_stride_and_relu6(kind, operator)))
    return Network(graph.Inputs(0), tuple(graph.OutputsAsNumpy().tolist()), tuple(layers), shapes)


def _made_by(layers: list[Layer], tensor: int) -> bool:
    return any(layer.output == tensor for layer in layers)


def _stride_and_relu6(kind: str, operator: Any) -> tuple[int, bool]:
    if kind not in _OPTIONS:
        return 1, False
    options, table = _OPTIONS[kind](), operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options.StrideW(), options.FusedActivationFunction() == tflite.ActivationFunctionType.RELU6
