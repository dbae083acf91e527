"""HT models in ONNX Runtime, OpenVINO and PyTorch, written for speed, in float32 on one thread.

All sum the channels before any window, take tenth powers by multiplication with subnormals flushed
to zero, and come in several variants. The benchmark uses the fastest variant for each spec.
"""

import os
import sys
from functools import partial
from itertools import product

import numpy as np
import torch
import torch._inductor.config
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional

from steadface.representations.cortex.ht.cascade import EPSILON, draw_filters
from steadface.representations.cortex.ht.spec import map_shapes


def onnx_variants(spec, count=1):
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    for model in _onnx_models(spec, count):
        session = onnxruntime.InferenceSession(model, options)
        yield lambda images, session=session: session.run(None, {"image": images[:, None]})[0]


def openvino_variants(spec, count=1):
    sys.modules["openvino_telemetry"] = None  # Importing OpenVINO would otherwise report its use.
    import openvino

    core = openvino.Core()
    options = {
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": "f32",  # Where it can, it defaults to bfloat16.
        "CPU_DENORMALS_OPTIMIZATION": True,
        "ENABLE_CPU_PINNING": False,
    }
    for model in _onnx_models(spec, count):
        request = core.compile_model(core.read_model(model), "CPU", options).create_infer_request()
        yield partial(_run_openvino, request)


def compiled_variants(spec, count=1):
    """``torch.compile`` with frozen weights, of the fastest layout. Each takes seconds to build."""
    torch.set_num_threads(1)
    torch.compiler.reset()
    torch._inductor.config.freezing = True
    for separable in (True, False):
        module = _torch_module(spec, separable, torch.channels_last, "cpu")
        yield partial(_run_torch, torch.compile(module, dynamic=False), "cpu")


def torch_variants(spec, count=1, device="cpu"):
    """Each takes any number of pictures."""
    torch.set_num_threads(1)
    for separable, layout in product([True, False], [torch.channels_last, torch.contiguous_format]):
        yield partial(_run_torch, _torch_module(spec, separable, layout, device), device)


def _torch_module(spec, separable, layout, device):
    """A traced graph, whose filters are constants that a compiler may fold in."""
    ops = _TorchOps(layout, device)
    return torch.fx.symbolic_trace(lambda maps: _cascade(ops, maps, spec, separable)).eval()


def _onnx_models(spec, count):
    for separable, by_convolution in product([True, False], repeat=2):
        graph = _OnnxGraph(by_convolution)
        output = _cascade(graph, "image", spec, separable)
        yield graph.finish(count, spec.input_size, output).SerializeToString()


def _run_openvino(request, images):
    try:
        return request.infer([images[:, None]], share_inputs=True)[0]
    finally:
        torch.set_flush_denormal(False)  # OpenVINO would leave it on for the others.


def _run_torch(module, device, images):
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            batch = torch.from_numpy(images).to(device).reshape(-1, 1, *images.shape[-2:])
            return module(batch).cpu().numpy()
    finally:
        torch.set_flush_denormal(False)


def _cascade(ops, maps, spec, separable):
    def mean(values, size, stride=1):
        if not separable:
            return ops.average(values, [size, size], [stride, stride])
        return ops.average(ops.average(values, [size, 1], [stride, 1]), [1, size], [1, stride])

    def normalise(maps, norm, channels):
        squares = ops.mul(mean(ops.channel_squares(maps, channels), norm.size), norm.size**2)
        centre = ops.trim(maps, norm.size // 2)
        if norm.delta:
            average = ops.mul(mean(ops.channel_sum(maps, channels), norm.size), 1 / channels)
            explained = ops.mul(ops.mul(average, average), norm.size**2 * channels)
            squares = ops.clip(ops.sub(squares, explained), 0, None)
            centre = ops.sub(centre, average)
        divisor = ops.mul(ops.add(ops.sqrt(squares), EPSILON), norm.rho)
        return ops.mul(centre, ops.gain(divisor, norm.tau + EPSILON, norm.rho))

    maps = normalise(maps, spec.input_norm, 1)
    for layer, (_, _, channels) in zip(spec.layers, map_shapes(spec), strict=False):
        pool, bounds = layer.pool, layer.activate
        # Folded into the weights, so free: it keeps tenth powers from underflowing.
        scale = 64 if pool.p == 10 else 1
        maps = ops.filter(maps, layer.filter, channels, scale)
        maps = ops.clip(maps, bounds.min, bounds.max and bounds.max * scale)
        if pool.p > 1:
            maps = ops.mul(maps, maps)
        if pool.p == 10:
            fourth = ops.mul(maps, maps)
            maps = ops.mul(ops.mul(fourth, fourth), maps)
        maps = mean(maps, pool.size, pool.stride)
        if pool.p > 1:
            maps = ops.sqrt(maps) if pool.p == 2 else ops.tenth_root(maps)
        maps = ops.mul(maps, pool.size ** (2 / pool.p) / scale)
        maps = normalise(maps, layer.norm, layer.filter.n_filters)
    return maps


def _weights(bank, channels, scale):
    return np.ascontiguousarray(draw_filters(bank, channels).transpose(0, 3, 1, 2) * scale)


class _TorchOps:
    add, sub, mul, sqrt = map(staticmethod, (torch.add, torch.sub, torch.mul, torch.sqrt))
    average = staticmethod(functional.avg_pool2d)

    def __init__(self, layout, device):
        self.layout, self.device = layout, device

    def filter(self, maps, *bank):
        weights = torch.from_numpy(_weights(*bank)).to(self.device, memory_format=self.layout)
        return functional.conv2d(maps, weights)

    def clip(self, maps, low, high):
        return maps if low is None and high is None else maps.clamp_(low, high)

    def tenth_root(self, maps):
        return maps.pow_(0.1)

    def channel_sum(self, maps, channels):
        return maps.sum(1, keepdim=True)

    def channel_squares(self, maps, channels):
        return maps.square().sum(1, keepdim=True)

    def trim(self, maps, margin):
        return maps[:, :, margin:-margin, margin:-margin]

    def gain(self, divisor, threshold, rho):
        return rho / torch.where(divisor < threshold, 1, divisor)


class _OnnxGraph:
    """Sums channels by a reduction, or by a convolution, which stays in the blocked layout."""

    def __init__(self, by_convolution):
        self.by_convolution, self.nodes, self.constants = by_convolution, [], []
        for name in ("Add", "Sub", "Mul", "Sqrt"):
            setattr(self, name.lower(), partial(self.node, name))

    def node(self, operator, *inputs, **attributes):
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def finish(self, count, side, output):
        graph = helper.make_graph(
            self.nodes,
            "ht",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, [count, 1, side, side])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def filter(self, maps, *bank):
        return self.node("Conv", maps, _weights(*bank))

    def clip(self, maps, low, high):
        if high is None:
            return maps if low is None else self.node("Relu", maps)
        return self.node("Clip", maps, -3e38 if low is None else low, high)

    def average(self, maps, kernel, strides):
        return self.node("AveragePool", maps, kernel_shape=kernel, strides=strides)

    def tenth_root(self, maps):
        """Log and Exp are vectorised, and Pow is not."""
        return self.node("Exp", self.mul(self.node("Log", maps), 0.1))

    def channel_sum(self, maps, channels):
        if channels == 1:
            return maps
        if self.by_convolution:
            return self.node("Conv", maps, np.ones((1, channels, 1, 1)))
        return self.node("ReduceSum", maps, [1])

    def channel_squares(self, maps, channels):
        return self.channel_sum(self.mul(maps, maps), channels)

    def trim(self, maps, margin):
        return self.node("Slice", maps, [margin] * 2, [-margin] * 2, [2, 3])

    def gain(self, divisor, threshold, rho):
        return self.node(
            "Div", rho, self.node("Where", self.node("Less", divisor, threshold), 1, divisor)
        )
