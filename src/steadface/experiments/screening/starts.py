"""Models that a screen starts from, in place of random candidates."""

from collections.abc import Sequence

from steadface.base.errors import InputError
from steadface.experiments.screening.space import Space, parameters
from steadface.experiments.screening.trials import Candidate
from steadface.representations import zoo
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.ht.spec import parse_spec
from steadface.representations.zoo import ModelLike


def starting_candidates(models: Sequence[ModelLike], space: Space) -> list[Candidate]:
    """Their values may lie outside the space, but they must have its parameters."""
    candidates = []
    for number, given in enumerate(models):
        model = zoo.load(given)
        name = model if isinstance(given, dict) else given
        if not isinstance(model, HT):
            raise InputError(f"{name}: a screen can start only from an HT model")
        if model.crop is not None or model.layer is not None:
            raise InputError(f"{name}: start from the whole spec, and give the screen any crop")
        spec = parse_spec(model.spec)
        if (len(spec.layers), spec.input_size) != (space.layers, space.input_size):
            raise InputError(
                f"{name}: has {len(spec.layers)} layers and an input_size of {spec.input_size}, "
                f"but this screen's models have {space.layers} and {space.input_size}"
            )
        values = parameters(spec)
        if missing := space.choices.keys() - values.keys():
            raise InputError(f"{name}: has no {min(missing)}, which a screen's models need")
        candidates.append(
            Candidate(number, space.spec({key: values[key] for key in space.choices}))
        )
    return candidates
