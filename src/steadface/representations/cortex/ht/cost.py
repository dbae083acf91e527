"""What a spec costs to run."""

from steadface.representations.cortex.ht.spec import Spec, map_shapes
from steadface.representations.cortex.ht.tuned.plan import (
    Convolution,
    choose,
    seconds,
    stored_channels,
)

_SECONDS_A_PIXEL = 5e-9  # Converting and normalising the image.


def estimated_seconds(spec: Spec) -> float:
    """One image on one core, from a fixed model of the processor, so that it is repeatable."""
    layers = sum(seconds(work, choose(work)) for work in convolutions(spec))
    return _SECONDS_A_PIXEL * spec.input_size**2 + layers


def convolutions(spec: Spec) -> list[Convolution]:
    banks = [layer.filter for layer in spec.layers]
    return [
        Convolution(side, bank.size, stored_channels(channels), stored_channels(bank.n_filters))
        for bank, (side, _, channels) in zip(banks, map_shapes(spec), strict=False)
    ]
