"""A model's vectors of photographs, in memory, as a file or as a Zarr store."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from steadface.base import cluster, provenance, runtime, storage
from steadface.base.errors import InputError
from steadface.base.formats import to_json
from steadface.base.outputs import claim_archive
from steadface.base.results import Result
from steadface.base.storage import PathLike
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.sources import Columns, Source, open_pictures
from steadface.datasets.tables.store import drafting, is_store, read_store
from steadface.datasets.tables.vectors import RESERVED, holds_vectors
from steadface.experiments.models import count_seen
from steadface.operations.embed_chunks import embed_in_chunks
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.samples.align import parse_pick
from steadface.samples.cache import stack_rows
from steadface.samples.crops import CropLike
from steadface.samples.samples import Skipped

if TYPE_CHECKING:
    import pandas as pd

_FORMAT_VERSION = 1


class Embedding(Result, frozen=True, dict=True):
    """The result of :func:`steadface.embed`. Its table has a row for each picture that was used.

    Attributes
    ----------
    images : int
        How many pictures were used.
    out : str or None
        The file or store that was written.
    shape : tuple of int
        The shape of one picture's feature map, before it is flattened into a vector.
    skipped : list
        The ``path`` of each picture that was left out, and the ``reason``.

    Examples
    --------
    >>> import steadface
    >>> heads = [steadface.Head(number).render() for number in range(3)]
    >>> result = steadface.embed(heads, "pixels", align="none")
    >>> result
    <Embedding images=3 shape=(100, 100, 1)>
    >>> result.to_frame().columns.tolist()
    ['path', 'vector']
    """

    images: int
    out: str | None
    shape: tuple[int, ...]
    skipped: list[Skipped]

    _headline = "images", "shape"

    @cached_property
    def vectors(self) -> np.ndarray:
        """A float32 row for each picture that was used. If they went to a file, it is read."""
        if is_store(str(self.out)):
            return read_store(Path(str(self.out))).vectors
        with np.load(str(self.out)) as archive:
            return archive["vectors"]

    @property
    def data(self) -> Dataset:
        """The vectors with their pictures, people and columns, as ``evaluate`` takes them."""
        return replace(vars(self)["rows"], vectors=self.vectors)

    def to_frame(self) -> "pd.DataFrame":
        """Return each picture's ``path``, its person and further columns, and its ``vector``."""
        return vars(self)["rows"].to_frame().assign(vector=list(self.vectors))


def embed(
    paths: Source,
    model: zoo.ModelLike,
    out: PathLike | None = None,
    *,
    columns: Columns = None,
    layer: int | str | None = None,
    align: str = "detect",
    face: str | int | None = None,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    strict: bool = False,
    scheduler: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Embedding:
    """Find the face in each photograph, and compute a model's vector of it.

    Parameters
    ----------
    paths : path, DataFrame, Dataset or sequence of pictures
        Files, folders, arrays, or any other source that :meth:`steadface.Dataset.open` takes.
    model : str, path or Representation
        Anything that :func:`steadface.load` takes.
    out : path, optional
        An ``.npz`` file to write, a few rows at a time. It holds ``vectors``, their ``paths``,
        the ``shape`` of one feature map, the format's ``version``, the run's ``provenance`` as
        JSON text, and the ``people`` and further columns of a table. A name that ends in ``.zarr``
        gives a Zarr store of the same, which a cluster's workers write themselves, and which the
        same call resumes if it was stopped.
    columns : str or mapping, optional
        As in :meth:`steadface.Dataset.open`.
    layer : int or str, optional
        Read the model at this one of its ``layers``.
    align : {"detect", "none"}, default "detect"
        Whether to find and align each face, or to take each picture as it is.
    face : {"largest", "central"} or int, optional
        Which face to take; a number counts from 1 at the left. By default the data set's.
    crop, value_range, bgr : optional
        As in :func:`steadface.load`.
    strict : bool, default False
        Raise at a file that is unreadable or shows no face, instead of skipping it.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then align pictures and run the model.
    jobs, device, progress : optional
        As in :func:`steadface.settings`.

    Returns
    -------
    Embedding
        Its ``vectors`` have a row for each picture that was not ``skipped``, and its ``data`` is a
        :class:`steadface.Dataset` of them, which :func:`steadface.evaluate` takes.

    Examples
    --------
    >>> import steadface
    >>> heads = [steadface.Head(number).render() for number in range(3)]
    >>> steadface.embed(heads, "ht-l2", align="none").vectors.shape[0]
    3
    """
    if out is not None and not holds_vectors(Path(out)):
        raise InputError(f"{out}: the output must be an .npz file or a .zarr store")
    with runtime.settings(jobs=jobs, device=device, progress=progress), cluster.using(scheduler):
        data = open_pictures(paths, columns)
        data = data if face is None else replace(data, face=parse_pick(face))
        with drafting(Path(out)) if out and is_store(out) else nullcontext() as draft:
            if out and not draft:
                claim_archive(out, "embed")
            loaded = zoo.load(model, crop, value_range=value_range, bgr=bgr, layer=layer)
            settings = {
                "model": type(model).__name__ if isinstance(model, Representation) else str(model),
                "fingerprint": loaded._fingerprint(),
                "layer": layer,
                "align": align,
                "face": data.face,
                "columns": data.roles,
                "crop": crop,
                "card": loaded.card.summary(),
            }
            if settings["fingerprint"] is None:
                settings["source_checksum"] = loaded._fingerprint_on_card()
            data, vectors = replace(data, made_by=settings), None
            if draft:
                data, shape = embed_in_chunks(data, loaded, align, strict, draft)
            else:
                data, shape, vectors = _embed_at_once(data, loaded, align, strict, out)
    result = Embedding(len(data), None if out is None else str(Path(out)), shape, [*data.skipped])
    vars(result).update({"rows": data} if vectors is None else {"rows": data, "vectors": vectors})
    return result


def _embed_at_once(
    data: Dataset, model: Representation, align: str, strict: bool, out: PathLike | None
) -> tuple[Dataset, tuple[int, ...], np.ndarray | None]:
    """Return the rows that were used, the shape of a map, and the vectors unless they went out."""
    data = aligned(data, align, strict=strict)
    rows = data.samples.rows(model)
    first = next(rows)
    rows, shape = chain([first], rows), model._map_shape() or first.shape
    settings = {**data.made_by, "learned_from": count_seen(model, data.samples)}
    data = replace(data, made_by=settings)
    if out is None:
        return data, shape, stack_rows(rows, len(data))
    others: dict[str, Any] = {
        name: cells for name, cells in data.columns.items() if name not in RESERVED
    }
    others |= {} if data.people is None else {"people": data.people}
    others |= {
        "paths": data.names,
        "shape": shape,
        "version": _FORMAT_VERSION,
        "provenance": to_json(provenance.record(settings, 0, data.samples.checksum)).decode(),
    }
    _write_npz(Path(out), rows, (len(data), first.size), others)
    return data, shape, None


def _write_npz(
    path: Path, rows: Iterator[np.ndarray], shape: tuple[int, int], others: Mapping[str, object]
) -> None:
    """What ``np.savez`` writes, without ever holding all the rows."""
    with storage.atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        with archive.open("vectors.npy", "w", force_zip64=True) as member:
            header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(member, header)
            for row in rows:
                member.write(row.tobytes())
        for name, value in others.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.array(value), allow_pickle=False)
