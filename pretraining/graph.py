"""`python -m pretraining.graph`: write the ONNX graphs of the reading network.

They hold no weights, since each hand brings its own. `Network` gives them by these names.
"""

from collections.abc import Sequence

import onnx
from onnx import TensorProto, helper

from copista.learner.network.penmanship import STROKE_LAYERS
from copista.learner.network.reader import LAYERS, Layer
from copista.learner.network.runtime import FOLDER
from copista.learner.network.strip import HEIGHT

FLOAT, UINT8 = TensorProto.FLOAT, TensorProto.UINT8


def eight_bit_graph(layers: Sequence[Layer]) -> onnx.ModelProto:
    """An activation is a byte that counts steps from 0, so rounding it is also the ReLU."""
    nodes, weights, inputs = [], [], 1
    x = ["pixels", "grey", "zero"]
    for k, layer in enumerate(layers):
        weights += [
            _absent(f"weight{k}", TensorProto.INT8, layer.channels, inputs, *layer.kernel),
            _absent(f"bias{k}", TensorProto.INT32, layer.channels),
            _absent(f"weight_step{k}", FLOAT, layer.channels),
            _absent(f"active_step{k}", FLOAT),
            helper.make_tensor(f"weight_zero{k}", TensorProto.INT8, [], [0]),
        ]
        y = [_active(k, layer), f"active_step{k}", "zero"]
        given = [*x, f"weight{k}", f"weight_step{k}", f"weight_zero{k}", *y[1:], f"bias{k}"]
        nodes.append(helper.make_node("QLinearConv", given, y[:1], **_shape(layer)))
        if layer.residual:
            weights.append(_absent(f"step{k}", FLOAT))
            given, y = [*x, *y, f"step{k}", "zero"], [f"x{k + 1}", f"step{k}", "zero"]
            nodes.append(helper.make_node("QLinearAdd", given, y[:1], domain="com.microsoft"))
        x, inputs = y, layer.channels
    nodes.append(helper.make_node("DequantizeLinear", x, ["features"]))
    return _model(nodes, weights, layers[-1])


def _active(k: int, layer: Layer) -> str:
    return f"active{k}" if layer.residual else f"x{k + 1}"


def _shape(layer: Layer) -> dict[str, Sequence[int]]:
    return {"strides": layer.stride, "pads": layer.padding * 2, "dilations": layer.dilation}


def _model(
    nodes: list[onnx.NodeProto], weights: list[onnx.TensorProto], last: Layer
) -> onnx.ModelProto:
    strip = helper.make_tensor_value_info("pixels", UINT8, [1, 1, HEIGHT, "columns"])
    shape = [1, last.channels, "rows", "frames"]
    frames = helper.make_tensor_value_info(nodes[-1].output[0], FLOAT, shape)
    grey = helper.make_tensor("grey", FLOAT, [], [1 / 255])
    weights = [*weights, grey, helper.make_tensor("zero", UINT8, [], [0])]
    graph = helper.make_graph(nodes, "reader", [strip], [frames], weights)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _absent(name: str, kind: int, *shape: int) -> onnx.TensorProto:
    tensor = TensorProto(name=name, dims=shape, data_type=kind)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="reader.npz")
    return tensor


if __name__ == "__main__":
    for name, layers in (("reader", LAYERS), ("strokes", LAYERS[:STROKE_LAYERS])):
        (FOLDER / f"{name}.onnx").write_bytes(eight_bit_graph(layers).SerializeToString())
