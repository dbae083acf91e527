"""How strongly a template responds to an input.

Liao, Leibo & Poggio, "Learning invariant representations and applications to face verification"
(NIPS 2013): a response may be any function of the dot product.
"""

from steadface.base.errors import check_choice
from steadface.representations.signatures.arrays import Array, library_of, normalised

RESPONSES = ("dot", "tanh", "gaussian")


def respond(
    inputs: Array,
    templates: Array,
    response: str = "dot",
    *,
    width: float = 1.0,
    normalise: bool = True,
) -> Array:
    """The response of each template (templates, length) to each input (..., length).

    Parameters
    ----------
    response : ``"dot"`` is x·t, ``"tanh"`` is tanh(x·t / width) and ``"gaussian"`` is
        exp(−|x − t|² / (2 width²)).
    normalise : scale inputs and templates to unit length first.

    Returns
    -------
    Responses of shape (..., templates).
    """
    check_choice("response", response, RESPONSES)
    if normalise:
        inputs, templates = normalised(inputs), normalised(templates)
    products = inputs @ templates.T
    if response == "dot":
        return products
    if response == "tanh":
        return library_of(products).tanh(products / width)
    squares = (inputs * inputs).sum(axis=-1, keepdims=True) + (templates * templates).sum(axis=-1)
    return library_of(products).exp((products - squares / 2) / width**2)
