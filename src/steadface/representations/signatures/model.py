"""The template model: a face is described by how it resembles other people's faces."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from steadface.base.errors import InputError
from steadface.base.outputs import claim_archive
from steadface.base.storage import PathLike
from steadface.representations.base import Description, Representation, as_image_list
from steadface.representations.signatures.book import Book, Signer
from steadface.representations.signatures.book_file import write_book
from steadface.representations.signatures.fitting import fit_templates, group_rows
from steadface.representations.signatures.recipe import Recipe, make_recipe
from steadface.samples.crops import Box
from steadface.samples.images import ImageLike


class TemplateModel(Signer):
    """Learns from groups of pictures to ignore whatever varies within a group.

    A group is an *orbit*: photographs of one person, frames of one track, or shifted copies of one
    picture. The people that the model is later shown need not be among them.

    Parameters
    ----------
    features : any representation, such as ``steadface.load("lbp")``. Another ``TemplateModel``
        makes a stack of layers; if it is not fitted, it learns from the same pictures.
    method : ``"bayes"`` (the default) whitens the variation within orbits, and weighs each axis as
        the joint Bayesian score does. ``"paper"`` follows Liao, Leibo & Poggio (NIPS 2013): PCA,
        z-scoring, responses to each template, and pooling over each orbit.
    components : principal components to keep. With ``"paper"``,
        0 leaves out PCA and z-scoring.
    min_orbit : groups with fewer pictures are left out.
    response : for ``"paper"``: ``"dot"`` (the default), ``"tanh"`` or ``"gaussian"``.
    pooling : for ``"paper"``: one or more of ``"mean"`` (the default), ``"l1"``, ``"l2"``,
        ``"l5"``, ``"max"`` and ``"cdf"``, the smooth distribution function.

    Attributes
    ----------
    book_ : what ``fit`` learned, as a representation that ``clone`` and ``fit`` leave unchanged.

    Examples
    --------
    >>> model = TemplateModel(steadface.load("lbp")).fit(faces, names)  # doctest: +SKIP
    >>> signatures = model.transform(new_faces)  # doctest: +SKIP
    >>> scores = model.similarity(signatures, signatures)  # doctest: +SKIP
    """

    _kind = "book"

    def __init__(
        self,
        features: Representation,
        *,
        method: str | None = None,
        components: int | None = None,
        min_orbit: int | None = None,
        response: str | None = None,
        pooling: str | Sequence[str] | None = None,
    ) -> None:
        self.features = features
        self.method = method
        self.components = components
        self.min_orbit = min_orbit
        self.response = response
        self.pooling = pooling

    def fit(self, images: Iterable[ImageLike] | None = None, groups: Any = None) -> Self:
        """Learn from ``images``. ``groups`` holds a label for each, such as its person's name."""
        recipe = self._recipe()  # Refuses a bad choice before the long work.
        if not isinstance(self.features, Representation):
            raise InputError("features must be a representation, such as steadface.load('lbp')")
        if images is None or groups is None:
            raise InputError("a template model learns by fit(images, groups)")
        images, groups = as_image_list(images), list(groups)
        if len(images) != len(groups):
            raise InputError(f"{len(images)} images, but {len(groups)} group labels")
        features = self.features
        if not features.__sklearn_is_fitted__():
            features = clone(features).fit(images, groups)
        grouping = group_rows(groups, range(len(groups)), recipe.min_orbit)
        self.book_ = Book(features, fit_templates(features.transform(images), grouping, recipe))
        return self

    def save(self, path: PathLike) -> None:
        """Write a ``.book`` file for :func:`steadface.load`.

        It has no calibration. :func:`steadface.learn` writes a book that has one.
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
            self.method, self.components, self.min_orbit, self.response, self.pooling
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
        return clone(self).set_params(features=self.features._with_crop(box))

    def _always_cropping(self) -> Representation:
        return self._fitted()._always_cropping()

    def _describe(self) -> Description:
        return self._fitted()._describe()

    def _fingerprint(self) -> str | None:
        return self._fitted()._fingerprint()
