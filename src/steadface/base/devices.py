"""The PyTorch device on which ``--device cuda`` work runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from steadface.base import runtime
from steadface.base.errors import InputError, import_extra


def torch_device() -> Any | None:
    """The GPU if the settings ask for it, and None for the CPU path.

    Callers write ``devices.torch_device()``, so that tests can put PyTorch's CPU in its place.
    """
    if runtime.current().device == "cpu":
        return None
    torch = import_extra("torch", "torch", "device cuda")
    if not torch.cuda.is_available():
        raise InputError("device cuda: PyTorch finds no CUDA GPU on this machine")
    return torch.device("cuda")


def free_bytes(device: Any) -> int:
    """The memory that one batch may fill."""
    import torch

    if device.type != "cuda":
        return 1 << 28
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return int(torch.cuda.mem_get_info(device)[0] + cached) // 2


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off gradients, and TF32, whose ten-bit mantissa breaks the golden tolerances."""
    import torch

    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        with (
            torch.inference_mode(),
            torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
        ):
            yield
    finally:
        torch.set_float32_matmul_precision(before)
