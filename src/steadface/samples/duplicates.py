"""Copies of one photograph: the same file again, or the picture resized or saved anew.

A picture's *sketch* is a perceptual hash. It holds the mean grey of each ninth of the picture,
then the signs of its lowest 21×21 cosine coefficients. The greys find the few candidates among
many pictures. The signs tell a copy from the next shot of a sitting, in which fine detail moves.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from steadface.base import cluster, progress
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.runtime import parallel_map
from steadface.samples.cache import Cache
from steadface.samples.images import InMemory, read_image, to_grey

SKETCH_BYTES = 64
SKETCH_VERSION = 1

_SIDE = 48
_FREQUENCIES = 21
_GREYS = 9
_MOST_GREY_LEVELS_APART = 3
_MOST_SIGNS_APART = 18  # Of 440. Copies seldom pass 15, and shots of one sitting start near 30.
_LEAST_DECODED_SIDE = 256
_FILES_A_BATCH = 64
_COSINES = np.cos(np.pi / _SIDE * np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5))


def sketch(pixels: np.ndarray) -> np.ndarray:
    """Compute a perceptual hash of ``SKETCH_BYTES`` bytes: nine mean greys, and DCT signs.

    Sketch a photograph, not its canvas: a copy's landmarks differ a little, which shifts the face.
    """
    grey = Image.fromarray(to_grey(pixels)).convert("F")
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC), np.float64)
    greys = small.reshape(3, _SIDE // 3, 3, _SIDE // 3).mean(axis=(1, 3))
    by_rows = np.einsum("fy,yx->fx", _COSINES, small)  # BLAS would claim tens of megabytes.
    coefficients = np.einsum("fx,gx->fg", by_rows, _COSINES).ravel()[1:]
    signs = np.packbits(coefficients > 0.1)  # Not 0, where rounding would decide for flat parts.
    return np.concatenate([greys.ravel().round().clip(0, 255).astype(np.uint8), signs])


def sketch_files(paths: Sequence[Path | InMemory]) -> np.ndarray:
    """Sketch each file. An unreadable one gets zeros, which are a copy of nothing."""
    starts = range(0, len(paths), _FILES_A_BATCH)
    parts = [paths[at : at + _FILES_A_BATCH] for at in starts]
    batches = cluster.spread(partial(parallel_map, _sketch_batch), parts, 4, reads=iter)
    sketches = np.empty((len(paths), SKETCH_BYTES), np.uint8)
    with progress.bar("Looking for copies", len(paths)) as advance:
        for start, batch in zip(starts, batches, strict=True):
            sketches[start : start + len(batch)] = batch
            advance(len(batch))
    return sketches


def copy_groups(sketches: np.ndarray) -> np.ndarray:
    """Find for each row the first picture of which it is a copy, or else itself.

    A copy stands for no further picture, so the frames of a slow movement do not chain into one.
    """
    group, taken = np.arange(len(sketches)), np.zeros(len(sketches), bool)
    for row, copies in _matches(sketches, sketches, settled=taken):
        group[copies[~taken[copies]]] = row
        taken[copies] = True
    return group


def is_known(sketches: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether each of ``sketches`` is a copy of one that is ``known``."""
    found = np.zeros(len(sketches), bool)
    for row, copies in _matches(sketches, known):
        found[row] = len(copies) > 0
    return found


def _matches(
    sketches: np.ndarray, known: np.ndarray, settled: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """Each row with its copies in ``known``, but for rows that are ``settled`` by their turn."""
    if not len(sketches) or not len(known):
        return
    rows = np.flatnonzero(known.any(axis=1))
    rows = rows[np.argsort(known[rows, 0], kind="stable")]
    greys = np.ascontiguousarray(known[rows, :_GREYS].T, np.int16)
    starts = np.searchsorted(greys[0], np.arange(257 + _MOST_GREY_LEVELS_APART))
    for row in np.flatnonzero(sketches.any(axis=1)).tolist():
        if settled is not None and settled[row]:
            continue
        own = sketches[row, :_GREYS, None].astype(np.int16)
        start = starts[max(own.item(0) - _MOST_GREY_LEVELS_APART, 0)]
        stop = starts[own.item(0) + _MOST_GREY_LEVELS_APART + 1]
        alike = np.abs(greys[:, start:stop] - own).max(axis=0) <= _MOST_GREY_LEVELS_APART
        near = rows[start:stop][alike]
        apart = np.bitwise_count(known[near, _GREYS:] ^ sketches[row, _GREYS:]).sum(axis=1)
        yield row, near[apart <= _MOST_SIGNS_APART]


def _sketch_batch(paths: Sequence[Path | InMemory]) -> np.ndarray:
    stamps = [_stamp(path) for path in paths if isinstance(path, Path)]
    if len(stamps) < len(paths):
        return np.array(list(map(_sketch_file, paths)))
    cache, key = Cache(), digest("sketches", SKETCH_VERSION, stamps)
    if (sketches := cache.get_array(key)) is None:
        sketches = np.array(list(map(_sketch_file, paths)))
        cache.put_array(key, sketches)
    return sketches


def _stamp(path: Path) -> tuple[bytes, int, int, int] | None:
    """Identify a file's version. A digest of its content would cost as much as the sketch."""
    try:
        status = path.stat()
    except OSError:
        return None
    return bytes(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _sketch_file(path: Path | InMemory) -> np.ndarray:
    if isinstance(path, Path):
        with suppress(Exception), Image.open(path, formats=["JPEG"]) as picture:
            picture.draft("L", (_LEAST_DECODED_SIDE, _LEAST_DECODED_SIDE))  # Decodes far less.
            return sketch(read_image(picture))
    with suppress(InputError):
        return sketch(read_image(path))
    return np.zeros(SKETCH_BYTES, np.uint8)
