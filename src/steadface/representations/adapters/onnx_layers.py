"""The inner tensors of an ONNX graph, which ONNX Runtime hands out only as outputs."""

from collections.abc import Sequence
from typing import Any

from steadface.base.errors import InputError, import_extra
from steadface.representations.adapters.foreign import first_line

_READ_ONLY_THE_SHAPE = ("Shape", "Size")


def computed_tensors(path: str, picture: str) -> list[str]:
    """The outputs of the nodes that depend on the values of the input ``picture``, in order."""
    reached = {picture: None}
    for node in _read(path, with_weights=False).graph.node:
        has_branches = any(attribute.HasField("g") for attribute in node.attribute)
        reads = has_branches or any(name in reached for name in node.input)
        if reads and node.op_type not in _READ_ONLY_THE_SHAPE:
            reached |= dict.fromkeys(filter(None, node.output))
    return list(reached)[1:]


def ending_at(path: str, tensors: Sequence[str]) -> bytes:
    """The graph with these outputs, and without the nodes that come after them."""
    model, wanted = _read(path, with_weights=True), set(tensors)
    graph = model.graph
    last = max(at for at, node in enumerate(graph.node) if not wanted.isdisjoint(node.output))
    del graph.node[last + 1 :], graph.output[:]
    for name in tensors:
        graph.output.add(name=name)
    try:
        return model.SerializeToString()
    except Exception as error:  # Each version of protobuf has its own.
        raise InputError(f"{path}: inner layers can be read only in networks under 2 GB") from error


def _read(path: str, with_weights: bool) -> Any:
    onnx = import_extra("onnx", "onnx", f"reading the layers of {path}")
    try:
        return onnx.load(path, "protobuf", load_external_data=with_weights)
    except Exception as error:  # Protobuf and the checker each have their own.
        raise InputError(f"{path}: cannot read its layers ({first_line(error)})") from error
