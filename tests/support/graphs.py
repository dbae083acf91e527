"""Tiny ONNX networks."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
FLOAT, UINT8 = onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8


def save_graph(path, shape, element=FLOAT, gain=1.0, last="Identity", **saving):
    """A network that returns its input times ``gain``, so that a test sees what went in."""
    helper = onnx.helper
    nodes = [
        helper.make_node("Cast", ["pictures"], ["values"], to=FLOAT),
        helper.make_node("Mul", ["values", "gain"], ["scaled"]),
        helper.make_node(
            last, ["scaled"], ["vectors"], **({"axis": 0} if last == "Softmax" else {})
        ),
    ]
    graph = helper.make_graph(
        nodes,
        "echo",
        [helper.make_tensor_value_info("pictures", element, shape)],
        [helper.make_tensor_value_info("vectors", FLOAT, shape)],
        [onnx.numpy_helper.from_array(np.float32([gain]), "gain")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path, **saving)
    return path
