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


def rewrite(source, target, before=(), after=(), constants=None, shape=None, outputs=None):
    """A network with nodes before it, from ``new`` to ``old``, or after its ``vector``."""
    model = onnx.load(source)
    graph, helper = model.graph, onnx.helper
    names = {"old": graph.input[0].name, "vector": graph.output[0].name}

    def node(operation, inputs, output, attributes=()):
        inputs = [names.get(name, name) for name in inputs]
        return helper.make_node(operation, inputs, [names.get(output, output)], **dict(attributes))

    nodes = [*(node(*one) for one in before), *graph.node, *(node(*one) for one in after)]
    nodes = [onnx.NodeProto.FromString(one.SerializeToString()) for one in nodes]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(
        onnx.numpy_helper.from_array(v, k) for k, v in (constants or {}).items()
    )
    if before:
        graph.input[0].CopyFrom(helper.make_tensor_value_info("new", FLOAT, shape))
    if outputs:
        graph.ClearField("output")
        graph.output.extend(
            helper.make_tensor_value_info(names.get(name, name), FLOAT, None) for name in outputs
        )
    onnx.save(model, target)
    return target
