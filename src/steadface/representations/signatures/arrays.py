"""What lets the signature formulas be written once, for NumPy arrays and PyTorch tensors."""

from importlib import import_module
from typing import Any

import numpy as np

Array = Any  # A NumPy array or a PyTorch tensor.


def library_of(array: Array) -> Any:
    """``numpy`` or ``torch``: the functions that we use have the same names in both."""
    return np if isinstance(array, np.ndarray) else import_module("torch")


def like(array: Array, values: np.ndarray) -> Array:
    """``values``, in the library and on the device of ``array``."""
    if isinstance(array, np.ndarray):
        return values
    return import_module("torch").tensor(values, device=array.device)


def normalised(rows: Array) -> Array:
    """Scale each row to unit length. A row of zeros stays as it is."""
    lengths = (rows * rows).sum(axis=-1, keepdims=True) ** 0.5
    return rows / (lengths + (lengths == 0))
