"""The template model: a face is described by how it resembles other people's faces."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from steadface.base.errors import InputError
from steadface.base.outputs import claim_archive
from steadface.base.storage import PathLike
from steadface.representations.base import Description, Representation
from steadface.representations.signatures.book import Book, SignatureModel
from steadface.representations.signatures.book_file import write_book
from steadface.representations.signatures.fitting import fit_templates, group_rows
from steadface.representations.signatures.pooling import Pooling
from steadface.representations.signatures.prior import fits_default_book
from steadface.representations.signatures.recipe import Recipe, make_recipe
from steadface.representations.signatures.stacked import as_inputs, check_groups, fitted
from steadface.samples.crops import Box
from steadface.samples.images import ImageLike


class TemplateModel(SignatureModel):
    """Learn from groups of pictures to ignore whatever varies within a group.

    A group is an *orbit*: photographs of one person, frames of one track, or shifted copies of one
    picture. The people that the model is later shown need not be among them.

    Parameters
    ----------
    features : Representation or None
        Any model, such as ``steadface.load("lbp")``. A :class:`TemplateLayer` or another
        ``TemplateModel`` makes a stack; if it is not fitted, it learns from the same pictures.
        With None, ``fit`` and ``transform`` take ready-made vectors in place of pictures.
    method : {"bayes", "paper"}, default "bayes"
        ``"bayes"`` whitens the variation within orbits, and weighs each axis as the joint Bayesian
        score does; on ``"multiscale-v2"`` and ``-v3`` it starts from the default book.
        ``"paper"`` follows Liao, Leibo & Poggio (NIPS 2013): PCA, z-scoring, responses
        to each template, and pooling over each orbit.
    components : int, optional
        Principal components to keep. ``"bayes"`` keeps 800, or on ``"multiscale-v2"`` one for every
        seven pictures if that is more. ``"paper"`` keeps one for every five pictures, or more if
        90% of the variance needs more, up to 500. With 0 it leaves out PCA and z-scoring.
    min_orbit : int, optional
        Groups with fewer pictures are left out: 1 for ``"bayes"`` and 3 for ``"paper"``.
    response : {"dot", "tanh", "gaussian"}, optional
        For ``"paper"``; ``"dot"`` by default.
    pooling : str, callable or a sequence of them, optional
        For ``"paper"``: ``"mean"`` (the default), ``"l1"``, ``"l2"``, ``"l5"``, ``"max"``, or
        ``"cdf"``, the smooth distribution function. Lp would lose a response's sign, so with it
        each response r becomes (1 + r) / 2, and signatures are centred. A function is given one
        input's responses to one orbit, and returns one number or several. If it has an argument
        ``axis``, as ``numpy.median`` does, it is given many at once and must reduce that axis.

    Attributes
    ----------
    book_ : Representation
        What ``fit`` learned, which ``clone`` and ``fit`` leave unchanged.

    Examples
    --------
    Each of 30 people has four vectors, and what varies within a person hides who it is:

    >>> import numpy as np, steadface
    >>> rng = np.random.default_rng(0)
    >>> people = np.repeat(range(30), 4)
    >>> vectors = rng.normal(size=(30, 50))[people]
    >>> vectors[:, :3] += rng.normal(0, 10, (120, 3))
    >>> model = steadface.TemplateModel(None).fit(vectors[:100], people[:100])
    >>> signatures = model.transform(vectors[100:])
    >>> scores = model.similarity(signatures[::4], signatures[1::4])
    >>> scores.argmax(axis=1)  # Each of five new people finds their own other vector.
    array([0, 1, 2, 3, 4])

    The paper's method, with a pooling of your own, gives one value for each orbit:

    >>> model = steadface.TemplateModel(None, method="paper", pooling=np.median)
    >>> model.fit(vectors[:100], people[:100]).transform(vectors[100:]).shape
    (20, 25)
    """

    _kind = "book"

    def __init__(
        self,
        features: Representation | None,
        *,
        method: str | None = None,
        components: int | None = None,
        min_orbit: int | None = None,
        response: str | None = None,
        pooling: Pooling | Sequence[Pooling] | None = None,
    ) -> None:
        self.features = features
        self.method = method
        self.components = components
        self.min_orbit = min_orbit
        self.response = response
        self.pooling = pooling

    def fit(self, images: Iterable[ImageLike] | None = None, groups: Any = None) -> Self:
        """Learn the templates.

        Parameters
        ----------
        images : sequence
            Pictures, or an array of shape (images, length) if ``features`` is None.
        groups : sequence
            A label for each, such as its person's name or its clip.

        Returns
        -------
        TemplateModel
            Itself.
        """
        recipe = self._recipe()  # Refuses a bad choice before the long work.
        if images is None or groups is None:
            raise InputError("a template model learns by fit(images, groups)")
        inputs = as_inputs(self, images)
        groups = check_groups(groups, inputs)
        grouping = group_rows(groups, range(len(groups)), recipe.min_orbit)
        features = fitted(self._source, inputs, groups)
        self.book_ = Book(features, fit_templates(features._transform(inputs), grouping, recipe))
        return self

    def save(self, path: PathLike) -> None:
        """Write the model, with any stack beneath it, for :func:`steadface.load`.

        Parameters
        ----------
        path : path
            A ``.book`` file. It has no calibration; :func:`steadface.learn` writes one that has.
        """
        claim_archive(path, "learn")
        write_book(path, self._fitted())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "book_")

    @property
    def _compares_by_cosine(self) -> bool:
        return self.method == "paper"

    def _recipe(self) -> Recipe:
        return make_recipe(
            self.method,
            self.components,
            self.min_orbit,
            self.response,
            self.pooling,
            from_heads=fits_default_book(self._source),
        )

    def _fitted(self) -> Book:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this TemplateModel has learned nothing: call fit(images, groups)")
        return self.book_

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        return self._fitted()._transform(images)

    @property
    def layers(self) -> list[str]:  # type: ignore[override]
        return self.book_.layers if self.__sklearn_is_fitted__() else []

    def _with_layer(self, name: str) -> Representation:
        return self.book_._with_layer(name)

    def _with_crop(self, box: Box) -> Representation:
        if self.__sklearn_is_fitted__():
            return self.book_._with_crop(box)
        return clone(self).set_params(features=self._source._with_crop(box))

    def _always_cropping(self) -> Representation:
        return self._fitted()._always_cropping()

    def _describe(self) -> Description:
        return self._fitted()._describe()

    def _fingerprint(self) -> str | None:
        return self._fitted()._fingerprint()
