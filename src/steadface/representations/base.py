"""What every model is: a scikit-learn transformer from images to vectors."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, ClassVar, Literal, Self

import numpy as np

from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.postponing import postponed
from steadface.base.progress import note
from steadface.base.runtime import parallel_map
from steadface.representations.card import Card
from steadface.representations.layers import check_layer
from steadface.representations.probe import probe, probes_agree
from steadface.samples import crops, surround
from steadface.samples.crops import Box, CropLike
from steadface.samples.images import (
    ImageLike,
    check_unit_range,
    is_image,
    read_image,
    to_grey,
    to_rgb,
)

with postponed("scipy.stats", "pandas"):  # They would take a second.
    from sklearn.base import BaseEstimator, TransformerMixin, clone

Description = dict[str, Any]

OWN_KIND = "own"  # In the description of a user's subclass, which nothing can rebuild.
OWN_CROP = "own"  # As a crop: the model's own box, also of pictures that are no canvases.


class Representation(TransformerMixin, BaseEstimator):
    """A model that turns images into vectors. :func:`steadface.load` returns one.

    To write your own, subclass it and define :meth:`encode`. Set ``size``, ``grey`` and
    ``aligned`` where they differ from the defaults.

    Parameters
    ----------
    crop : str or (left, top, right, bottom), optional
        The box to cut from each picture, as in :func:`steadface.load`. By default the model cuts
        its own box from a canvas, and takes any other picture whole.

    Attributes
    ----------
    size : (width, height) or None
        The size of the model's input. None, the default, takes pictures as they come.
    grey : bool
        Whether it ignores colour. True by default.
    aligned : bool
        Whether it expects an aligned face. False by default.
    card : Card
        What was stated or found about its input and its thresholds when it was loaded.
    layers : sequence of str
        The names, from first to last, that :func:`steadface.load` takes as ``layer``.

    Examples
    --------
    >>> import numpy as np, steadface
    >>> class RowMeans(steadface.Representation):
    ...     size = (4, 3)
    ...
    ...     def encode(self, pixels):
    ...         return pixels.mean(axis=1)
    >>> RowMeans().transform([np.full((30, 40), 200, np.uint8)]).tolist()
    [[200.0, 200.0, 200.0]]
    """

    _kind: ClassVar[str] = OWN_KIND  # Its name in a stored description, and nothing more.
    _is_trained_network: ClassVar[bool] = False  # Somebody's ONNX, hf: or python: model.
    _card_sets_input: ClassVar[bool] = False  # Whether it needs a value range and channel order.
    _needs_torch_for_gpu: ClassVar[bool] = True
    _training_data: ClassVar[Literal["none", "unlabelled", "labelled"]] = "labelled"
    _own_crop: CropLike = "whole"

    size: tuple[int, int] | None = None
    crop: CropLike | None = None
    grey: bool = True
    aligned: bool = False
    card: Card = Card()
    layers: Sequence[str] = ()

    def __init__(self, crop: CropLike | None = None) -> None:
        self.crop = crop

    def fit(self, images: Any = None, groups: Any = None) -> Self:
        """Return the model as it is, so that it can be a step of a scikit-learn pipeline.

        Parameters
        ----------
        images, groups
            Ignored. Only a :class:`steadface.TemplateModel` learns from them.

        Returns
        -------
        Representation
            The model itself.

        Examples
        --------
        >>> import steadface
        >>> model = steadface.load("pixels")
        >>> model.fit() is model
        True
        """
        return self

    def transform(self, images: Iterable[ImageLike]) -> np.ndarray:
        """Compute a vector for each image, as it is given.

        No face is detected and no cache is used. :func:`steadface.embed` does both.

        Parameters
        ----------
        images : iterable of paths, Pillow images or arrays
            Arrays are grey, RGB or RGBA, and hold uint8, uint16, or floats from 0 to 1.

        Returns
        -------
        ndarray of float32, shape (images, features)

        Raises
        ------
        InputError
            If the thresholds on its card were measured on aligned faces, and an image is neither
            a canvas nor a crop of the model's ``size``.

        Examples
        --------
        >>> import numpy as np, steadface
        >>> canvases = np.zeros((2, 250, 250, 3), np.uint8)
        >>> steadface.load("hog").transform(canvases).shape
        (2, 3456)
        """
        return self._transform(self._checked_for_thresholds(as_image_list(images)))

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Score every vector of ``first`` against every vector of ``second``.

        Parameters
        ----------
        first : ndarray of shape (n, features)
        second : ndarray of shape (m, features)

        Returns
        -------
        ndarray of shape (n, m)
            Higher means more alike. It is the cosine, unless the model has a score of its own.

        Examples
        --------
        >>> import numpy as np, steadface
        >>> steadface.load("pixels").similarity(np.array([[3, 4]]), np.eye(2)).tolist()
        [[0.6, 0.8]]
        """
        return unit_rows(first) @ unit_rows(second).T

    def paired_similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Score each vector of ``first`` against the vector in the same row of ``second``.

        Parameters
        ----------
        first, second : ndarray of shape (pairs, features)

        Returns
        -------
        ndarray of shape (pairs,)
            The diagonal of :meth:`similarity`, without the cost of the rest.

        Examples
        --------
        >>> import numpy as np, steadface
        >>> first = np.array([[3, 4], [0, 2]])
        >>> steadface.load("pixels").paired_similarity(first, np.eye(2)).tolist()
        [0.6, 1.0]
        """
        return np.einsum("ij,ij->i", unit_rows(first), unit_rows(second))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """Compute the features of one picture. A subclass defines it, and many threads call it.

        Parameters
        ----------
        pixels : ndarray of uint8, shape (height, width) if grey, else (height, width, 3)
            The picture, cropped, and resized to ``size`` if the model has one.

        Returns
        -------
        ndarray
            Of any shape that is the same for all pictures. :meth:`transform` flattens it.

        Examples
        --------
        >>> import numpy as np, steadface
        >>> class Extremes(steadface.Representation):
        ...     def encode(self, pixels):
        ...         return np.array([pixels.min(), pixels.max()])
        >>> Extremes().transform([np.eye(8, dtype=np.uint8)]).tolist()
        [[0.0, 1.0]]
        """
        raise NotImplementedError

    # A built-in model may supply `_encode` instead, or `_transform` if it works on whole batches.

    def _encode(self, image: ImageLike) -> np.ndarray:
        return np.asarray(self.encode(self._input(image)), np.float32)

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        vectors = np.empty((0, 0), np.float32)
        for row, features in enumerate(parallel_map(self._encode, images)):
            if row == 0:
                vectors = np.empty((len(images), features.size), np.float32)
            vectors[row] = features.ravel()
        return vectors

    def _checked_for_thresholds(self, images: Sequence[ImageLike]) -> Sequence[ImageLike]:
        """Refuse unaligned pictures, on which thresholds from aligned faces accept strangers."""
        if self.card.calibration is None or self.card.calibration.align != "detect":
            return images
        for number, pixels in enumerate(parallel_map(read_image, images)):
            if not crops.is_aligned(pixels, self.size):
                is_file = isinstance(images[number], str | os.PathLike)
                raise InputError(
                    f"{images[number] if is_file else f'image {number}'}: is neither a canvas nor "
                    f"a crop of the model's size, but the thresholds of {self.card.model} were "
                    "measured on aligned faces; steadface.embed(pictures, model) aligns them"
                )
        return images

    def _map_shape(self) -> tuple[int, ...] | None:
        """The shape that a vector flattens, such as (rows, columns, channels), if it is one map."""
        return None

    def _at_layer(self, layer: int | str) -> "Representation":
        """The same model, read out at one of its ``layers``."""
        check_layer(name := str(layer).strip(), self.layers)
        return self._with_layer(name)

    def _with_layer(self, name: str) -> "Representation":
        return clone(self).set_params(layer=name)

    def _with_crop(self, box: Box) -> "Representation":
        """The same model, looking at another box."""
        return clone(self).set_params(crop=box)

    def _inner(self) -> Iterator["Representation"]:
        """Itself, and every model that it is built from."""
        yield self

    @property
    def _uses_trained_network(self) -> bool:
        """Whether it is somebody's trained network, or is built on one."""
        return any(one._is_trained_network for one in self._inner())

    @property
    def _wants_canvas(self) -> bool:
        """Whether it expects an aligned face, or looks at a box on one."""
        boxes = (
            crops.parse_crop(one._own_crop if one.crop in (None, OWN_CROP) else one.crop)
            for one in self._inner()
        )
        return any(one.aligned for one in self._inner()) or set(boxes) != {crops.WHOLE}

    @property
    def _has_learned_similarity(self) -> bool:
        """Whether its own similarity was trained to compare faces."""
        return self._is_trained_network

    @property
    def _compares_by_cosine(self) -> bool:
        return type(self).similarity is Representation.similarity

    def _following(self, flags: Card, card: Card | None = None) -> "Representation":
        """The same model, as ``flags`` say, and otherwise as its card says.

        A model that was only just built is given its ``card``. Any other follows its own already.
        """
        if card is None and flags == Card():
            return self
        model, followed = self._with_input(flags, card)
        if (layer := flags.over(card or Card()).layer) is not None:
            model = model._at_layer(layer)
        model = model if card else copy.copy(model)
        model.card = Card(layer=flags.layer).over(followed).without_thresholds()
        if model._suits_thresholds(card or self.card, flags):
            model.card = Card(layer=flags.layer).over(followed)
        return model

    def _suits_thresholds(self, card: Card, flags: Card) -> bool:
        """Whether it still gives the vectors on which the card's thresholds were measured."""
        if card.fingerprint:
            same = self._fingerprint_on_card() == card.fingerprint
        else:
            same = flags.over(card) == card
        if same and card.probes:
            pairs = zip_longest(self._probes() or [], card.probes, fillvalue=())
            same = all(probes_agree(found, expected) for found, expected in pairs)
        if same and card.calibration and not (card.fingerprint or self._fingerprint()):
            note(
                f"{card.model}: its card does not record the code that was calibrated, so a "
                "change would go unnoticed; run `steadface calibrate` again"
            )
        if card.has_thresholds and not same:
            note(
                f"{card.model}: it or its input has changed since its card was written, so the "
                "card's thresholds are not used"
            )
        return same

    def _fingerprint_on_card(self) -> str:
        """As ``_fingerprint``, but a Python function counts by its source."""
        return self._fingerprint() or digest([one._source_checksum() for one in self._inner()])

    def _source_checksum(self) -> str | None:
        return self._fingerprint()

    def _probes(self) -> list[list[float]] | None:
        """What a function imports and loads is in no checksum, but it shows in the vectors."""
        with suppress(InputError):  # It may insist on seeing a face.
            unknown = (one for one in self._inner() if one._fingerprint() is None)
            return [probe(one.transform) for one in unknown] or None
        return None

    def _with_input(self, flags: Card, card: Card | None) -> tuple["Representation", Card]:
        """The same model with the input that is asked for, and its card with that input."""
        if card and card.feeds:
            raise InputError(
                f"{card.model} is no .onnx network, so its card cannot say how to feed it"
            )
        crop = flags.over(card or Card()).crop
        model = self._with_crop(crops.parse_crop(crop)) if crop else self
        return model, Card(crop=flags.crop).over(card or self.card)

    def _card_beside(self) -> Card:
        """The card that lies beside its file, or an empty one."""
        return Card()

    def _fingerprint_under(self, card: Card) -> str | None:
        """Its fingerprint once ``card``, which describes it, has loaded it again."""
        return self._fingerprint_on_card()

    def _fingerprint_in_book(self) -> str | None:
        """What a book records to recognise its feature model, on any machine."""
        return self._fingerprint()

    def _always_cropping(self) -> "Representation":
        """The same model, taking a picture of any size for a canvas."""
        box = crops.parse_crop(self._own_crop)
        if self.crop is not None or (box == crops.WHOLE and not self.aligned):
            return self
        return clone(self).set_params(crop=OWN_CROP)

    def _describe(self) -> Description:
        """Plain data from which the zoo can rebuild the model."""
        return {"kind": self._kind, **self.get_params(deep=False)}

    def _fingerprint(self) -> str | None:
        """Changes whenever the vectors would. None keeps them out of the cache."""
        is_users = type(self).encode is not Representation.encode  # Its code may change unseen.
        return None if is_users else digest(self._describe())

    # What a model may use.

    def _box(self, pixels: np.ndarray) -> Box:
        """The model's own crop is a box on the canvas. Any other picture is cropped already."""
        if self.crop is not None and str(self.crop) != OWN_CROP:
            return crops.parse_crop(self.crop)
        own = crops.parse_crop(self._own_crop)
        if pixels.shape[1::-1] == self.size or own == crops.WHOLE:
            return crops.WHOLE
        return own if self.crop or crops.is_surely_canvas(pixels, own, "whole") else crops.WHOLE

    def _read(self, image: ImageLike) -> np.ndarray:
        """Read a picture. Only our own hand-built features see noise where a canvas is bare."""
        is_built_in = not self._is_trained_network and self._kind != OWN_KIND
        return (surround.filled_in if is_built_in else surround.on_black)(read_image(image))

    def _input(self, image: ImageLike) -> np.ndarray:
        pixels = self._read(image)
        pixels = crops.cut(pixels, self._box(pixels), self.size)
        return to_grey(pixels) if self.grey else to_rgb(pixels)

    def _grey_input(self, image: ImageLike) -> np.ndarray:
        """Float32 grey in 0..1, of the input's size. Square inputs keep a crop's proportions."""
        assert self.size is not None
        width, height = self.size
        if (
            isinstance(image, np.ndarray)
            and image.dtype.kind == "f"
            and image.shape == (height, width)
            and self._box(image) == crops.WHOLE
        ):
            check_unit_range(image, "array")
            return np.ascontiguousarray(image, np.float32)
        pixels = self._read(image)
        if width == height:
            grey = crops.cut_to_square(to_grey(pixels), self._box(pixels), width)
        else:
            grey = crops.cut(to_grey(pixels), self._box(pixels), self.size)
        return grey / np.float32(255)


def as_image_list(images: Iterable[ImageLike]) -> Sequence[ImageLike]:
    """Refuse one image in place of many, which would be read letter by letter or row by row."""
    is_one = is_image(images) or isinstance(images, str | os.PathLike)
    if is_one or not isinstance(images, Iterable):
        raise InputError("expected a sequence of images; for one image, pass [image]")
    return images if isinstance(images, Sequence) else list(images)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to unit length. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
