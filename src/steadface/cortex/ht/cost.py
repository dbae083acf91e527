"""What a spec costs to run."""

from steadface.cortex.ht.spec import Spec, map_shapes


def estimated_seconds(spec: Spec) -> float:
    """One image on one core, from a fixed model of the processor, so that it is repeatable."""
    products = sum(
        side**2 * channels * layer.filter.n_filters * layer.filter.size**2
        for layer, (side, _, channels) in zip(spec.layers, map_shapes(spec), strict=False)
    )
    return 3e-4 + products / 2e11
