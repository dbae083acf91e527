"""The one table of pictures, from which every command selects its rows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from steadface.base import progress
from steadface.base.errors import InputError
from steadface.datasets.pairs import Pairs
from steadface.samples.images import InMemory, as_picture
from steadface.samples.samples import Samples, Skipped

if TYPE_CHECKING:
    import pandas as pd

    from steadface.datasets.sources import Columns, PairList, Source


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Pictures of people, with a row for each picture. Every command takes one as its source.

    Parameters
    ----------
    pictures : sequence of paths, arrays, Pillow images or renderings, optional
        An array is grey, RGB or RGBA, in uint8, uint16 or floats from 0 to 1.
    people : sequence of names or numbers, optional
        Whom each picture shows. A row with ``None`` or NaN is left out where people are needed.
    columns : mapping from names to sequences, or DataFrame, optional
        Further facts about each picture, such as a mask, by which results can be split.
    vectors : array of shape (rows, values), optional
        A model's embeddings, which :func:`steadface.evaluate` takes in place of pictures.

    Attributes
    ----------
    names : list of str
        What results call each row: its path, or else its place, as in ``"picture 0"``.
    pairs : Pairs or None
        The rows ``first`` and ``second``, the label ``same`` and the ``fold`` of each pair, where
        the source lists pairs.
    scores : mapping from names to arrays
        A score for each pair, where the source is a table of scores.
    roles : mapping from roles to headings
        Which column of a table was taken for what, as ``columns`` of :meth:`open` takes it.

    Examples
    --------
    >>> import steadface
    >>> heads = [steadface.Head(n).render(yaw=yaw) for n in (1, 2) for yaw in (0, 30)]
    >>> data = steadface.Dataset(heads, ["Ann", "Ann", "Bob", "Bob"], {"yaw": [0, 30, 0, 30]})
    >>> data
    <Dataset of 4 pictures of 2 people, with the columns yaw>
    >>> data.select([0, 2]).people
    ['Ann', 'Bob']
    """

    pictures: Any = None
    people: Any = None
    columns: Any = None
    _: KW_ONLY
    vectors: Any = None
    names: Sequence[str] = ()
    pairs: Pairs | None = None
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)
    roles: Mapping[str, str | list[str]] = field(default_factory=dict)

    source: str = "data"  # What messages and results call it.
    folder: Path | None = None  # Where it lies, and the saved names of its pictures start.
    made_by: Mapping[str, Any] = field(default_factory=dict)  # If `embed` wrote the vectors.
    face: str | int = "largest"  # Which of a picture's faces is the labelled one.
    crops: bool = False  # Whether the pictures are aligned `arcface` crops already.
    frames: Mapping[Path, list[Path]] = field(default_factory=dict)  # Where rows are videos.
    samples: Samples = field(default_factory=lambda: Samples([]))  # Once the rows are aligned.
    skipped: Sequence[Skipped] = ()  # The files that were left out on the way.

    def __post_init__(self) -> None:
        pictures = None if self.pictures is None else _as_pictures(self.pictures)
        vectors = None if self.vectors is None else as_vectors(self.source, self.vectors)
        people = None if self.people is None else _as_texts("people", self.people)
        columns = {} if self.columns is None else dict(self.columns)
        columns = {str(name): _as_texts(name, cells) for name, cells in columns.items()}
        if len(self.names):
            names = self.names
        elif pictures is not None:
            names = list(map(str, pictures))
        elif vectors is not None:
            names = numbered(people or ["vector"] * len(vectors))
        else:
            raise InputError("a Dataset needs pictures or vectors")
        given = {"pictures": pictures, "vectors": vectors, "people": people}
        for name, cells in (columns | given).items():
            if cells is not None and len(cells) != len(names):
                raise InputError(
                    f"{self.source}: has {len(names):,} rows, but `{name}` has {len(cells):,}"
                )
        vars(self).update(given, columns=columns, names=names)

    @staticmethod
    def open(
        source: "Source",
        *,
        columns: "Columns" = None,
        protocol: str | None = None,
        pairs: "PairList" = None,
        seed: int = 0,
    ) -> "Dataset":
        """Open anything that a command takes as its source.

        Parameters
        ----------
        source : path, DataFrame, mapping or sequence
            A folder of people or a pattern of folders; a published data set or a pack; a CSV file
            or DataFrame of pictures or of scores; vectors in an ``.npz`` file or a ``.zarr`` store;
            a mapping from people to their pictures; or a sequence of pictures and folders.
        columns : str or mapping, optional
            Which column of a table has which role, as in ``"person=id,same=ground_truth"``.
        protocol : str, optional
            One of a published data set's, in place of its default. ``"all"`` takes its people
            without its pairs, and ``"drawn"`` draws pairs in folds that share no person.
        pairs : path or DataFrame, optional
            A list of pairs, in place of the data set's own.
        seed : int, default 0
            Draws those pairs, and the folds of a list that has none.

        Examples
        --------
        >>> import steadface
        >>> albums = {name: [steadface.Head(n).render()] for n, name in enumerate(["Ann", "Bob"])}
        >>> steadface.Dataset.open(albums)
        <Dataset of 2 pictures of 2 people>
        """
        from steadface.datasets.sources import open_dataset  # Its readers import this class.

        return open_dataset(source, columns, protocol, pairs, seed)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        if self.scores:
            return f"<Dataset of {len(self.pairs or ()):,} pairs, with {', '.join(self.scores)}>"
        text = f"{len(self):,} {'pictures' if self.vectors is None else 'vectors'}"
        if self.people is not None:
            text += f" of {len(self.by_person()):,} people"
        if self.pairs is not None:
            text += f", in {len(self.pairs):,} pairs ({self.pairs.protocol})"
        if self.columns:
            text += f", with the columns {', '.join(self.columns)}"
        return f"<Dataset of {text}>"

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows as a DataFrame with ``path``, ``person`` and the further columns.

        Examples
        --------
        >>> import steadface
        >>> steadface.Dataset(["ann/1.jpg"], ["Ann"]).to_frame().columns.tolist()
        ['path', 'person']
        """
        import pandas as pd

        people = {} if self.people is None else {"person": self.people}
        return pd.DataFrame({**self.columns, "path": self.names, **people})[
            list(dict.fromkeys(["path", *people, *self.columns]))
        ]

    def select(self, rows: Iterable[int] | np.ndarray) -> "Dataset":
        """Return some of the rows, by their numbers or by a mask, with the pairs among them.

        Examples
        --------
        >>> import steadface
        >>> steadface.Dataset(["a.jpg", "b.jpg"]).select([False, True]).names
        ['b.jpg']
        """
        wanted = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        every = np.arange(len(self), dtype=np.int32)
        kept = every[wanted if wanted.dtype == bool else wanted.astype(int)]
        if np.array_equal(kept, every):
            return self  # Which spares a copy of the vectors.

        def take(cells: Sequence[Any] | None) -> list[Any] | None:
            return None if cells is None else [cells[row] for row in kept.tolist()]

        pairs, scores = self.pairs, self.scores
        if pairs is not None:
            new_row = np.full_like(every, -1)
            new_row[kept] = np.arange(len(kept))
            pairs = replace(pairs, first=new_row[pairs.first], second=new_row[pairs.second])
            whole = (pairs.first >= 0) & (pairs.second >= 0)
            pairs, scores = pairs[whole], {name: one[whole] for name, one in scores.items()}
        return replace(
            self,
            pictures=take(self.pictures),
            people=take(self.people),
            columns={name: take(cells) for name, cells in self.columns.items()},
            vectors=None if self.vectors is None else self.vectors[kept],
            names=take(self.names) or (),
            pairs=pairs,
            scores=scores,
            samples=self.samples.take(kept) if self.samples else self.samples,
        )

    def by_person(self) -> dict[str, list[int]]:
        """Return the numbers of each person's rows.

        Examples
        --------
        >>> import steadface
        >>> steadface.Dataset(["a.jpg", "b.jpg", "c.jpg"], ["Ann", "Bob", "Ann"]).by_person()
        {'Ann': [0, 2], 'Bob': [1]}
        """
        albums: dict[str, list[int]] = {}
        for row, person in enumerate(self.people or ()):
            if person:
                albums.setdefault(person, []).append(row)
        return albums


def with_pictures(data: Dataset) -> Dataset:
    """Refuse vectors and scores, where a command is to run a model."""
    if data.vectors is not None or data.scores:
        held = "scores" if data.scores else "vectors"
        raise InputError(f"{data.source}: holds {held}, but this command needs pictures")
    return data


def with_people(data: Dataset, *, several: bool = False, called: str = "person") -> Dataset:
    """Select the rows whose person is known. Refuse none, or one folder if ``several`` must be.

    ``called`` is the messages' word for a person, such as ``"class"``.
    """
    known = set(data.people or ()) - {""}
    if data.folder == Path(data.source) and len(known) < (2 if several else 1):
        where = f"only in {min(known)}" if known else "in no sub-folder"
        table = ", or else give a table of `path` and `person` in its place" * (called == "person")
        raise InputError(
            f"{data.source}: holds pictures, but {where}; "
            f"expected one sub-folder for each {called}{table}"
        )
    if not known:
        how = f"give each one's {called}"
        if data.roles:
            how = "name their column with --columns person=…"
        elif data.vectors is not None:
            how = "keep each person's pictures in one folder, or give the vectors their `people`"
        what = "who is who in" if called == "person" else f"the {called} of"
        raise InputError(f"{data.source}: does not tell {what} its pictures; {how}")
    if unknown := data.people.count(""):
        progress.note(f"{data.source}: leaving out {unknown:,} pictures of no known {called}")
    return data.select(np.array(data.people, bool)) if unknown else data


def pairs_of(data: Dataset) -> Pairs:
    """Return the pairs of a data set that is known to have some."""
    assert data.pairs is not None
    return data.pairs


def numbered(names: Iterable[str]) -> list[str]:
    """``Ann #1``, ``Bob #1``, ``Ann #2``."""
    counts: dict[str, int] = {}
    unique = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        unique.append(f"{name} #{counts[name]}")
    return unique


def _as_pictures(pictures: Any) -> list[Path | InMemory]:
    if isinstance(pictures, str | os.PathLike) or not isinstance(pictures, Iterable):
        raise InputError("expected a sequence of pictures; to read a source, use Dataset.open")
    if isinstance(pictures, np.ndarray) and pictures.ndim in (2, 3) and pictures.shape[-1] <= 4:
        raise InputError("expected a sequence of pictures; for one picture, pass [picture]")
    return [as_picture(picture, f"picture {row}") for row, picture in enumerate(pictures)]


def as_vectors(source: str, vectors: Any) -> np.ndarray:
    try:
        array = np.asarray(vectors)
    except ValueError:
        raise InputError(f"{source}: the rows of `vectors` differ in length") from None
    if array.ndim != 2 or array.dtype.kind not in "fiu" or array.shape[1] < 2:
        raise InputError(
            f"{source}: `vectors` must be numbers with a row for each picture, "
            f"not {array.dtype} of the shape {array.shape}"
        )
    return array.astype(np.float32, copy=False)


def _as_texts(name: str, cells: Any) -> list[str]:
    """A missing value becomes the empty text."""
    if isinstance(cells, list) and set(map(type, cells)) <= {str}:
        return cells
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise InputError(f"`{name}` must be a sequence, with a value for each row")
    import pandas as pd

    values = pd.Series(np.asarray(cells, object).ravel() if hasattr(cells, "shape") else [*cells])
    return values.astype(object).map(str).mask(values.isna(), "").tolist()
