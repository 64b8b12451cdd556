"""The reading network as an ONNX graph. It holds no weights, since each hand brings its own."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

from copista.learner.network.reader import FEATURES, LAYERS
from copista.learner.network.strip import HEIGHT


def write_graph(path: Path) -> None:
    nodes, weights, x, inputs = [], [], "pixels", 1
    for k, layer in enumerate(LAYERS):
        weight = _absent(f"weight{k}", layer.channels, inputs, *layer.kernel)
        weights += [weight, bias := _absent(f"bias{k}", layer.channels)]
        shape = {"strides": layer.stride, "pads": layer.padding * 2, "dilations": layer.dilation}
        nodes.append(helper.make_node("Conv", [x, weight.name, bias.name], [f"sum{k}"], **shape))
        nodes.append(helper.make_node("Relu", [f"sum{k}"], [f"active{k}"]))
        if layer.residual:
            nodes.append(helper.make_node("Add", [x, f"active{k}"], [f"added{k}"]))
        x, inputs = nodes[-1].output[0], layer.channels
    strip = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 1, HEIGHT, "columns"])
    features = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, FEATURES, 1, "frames"])
    graph = helper.make_graph(nodes, "reader", [strip], [features], weights)
    opsets = [helper.make_opsetid("", 17)]
    path.write_bytes(
        helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
    )


def _absent(name: str, *shape: int) -> onnx.TensorProto:
    tensor = TensorProto(name=name, dims=shape, data_type=TensorProto.FLOAT)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="reader.npz")
    return tensor
