"""The one function that opens a source, of whatever kind, for any command."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.datasets.copies import distinct
from steadface.datasets.dataset import Dataset, with_people, with_pictures
from steadface.datasets.drawing import draw_pairs
from steadface.datasets.folders import Tree, search
from steadface.datasets.layouts import recognise
from steadface.datasets.layouts.published import usual_face
from steadface.datasets.tables.reading import TABLE_SUFFIXES, read_table
from steadface.datasets.tables.table import Columns, Table
from steadface.datasets.tables.vectors import holds_vectors, read_vectors
from steadface.datasets.text import refuse_other_formats
from steadface.samples.images import IMAGE_SUFFIXES, is_image

if TYPE_CHECKING:
    import pandas as pd

Source = PathLike | Dataset | Mapping[Any, Iterable[Any]] | Iterable[Any]  # A DataFrame too.
PairList = Union[PathLike, "pd.DataFrame", None]

ALL_PAIRS, DRAWN = "all", "drawn"


def open_dataset(
    source: Source,
    columns: Columns = None,
    protocol: str | None = None,
    pairs: PairList = None,
    seed: int = 0,
    *,
    development: bool = False,
    labelled: bool = True,
    strict: bool = False,
) -> Dataset:
    """Open a source as :meth:`Dataset.open` does.

    For ``development``, LFW defaults to View 1. Unless ``labelled``, folders are only searched for
    pictures. With ``strict``, an unreadable file is refused where pairs are drawn.
    """
    if pairs is not None and protocol is not None:
        raise InputError("give a pair list or a protocol, not both")
    asked = (protocol or "").strip().lower()
    own_pairs = asked not in (ALL_PAIRS, DRAWN)
    if isinstance(source, Dataset) and _must_reopen(source, asked, pairs, development):
        source = source.source
    if columns is not None and pairs is None and not _is_table(source, labelled):
        raise InputError("--columns names the columns of a table, and this source is none")

    if not isinstance(source, str | os.PathLike):
        data = _open_in_memory(source, columns, labelled)
    elif _is_table(source, labelled):
        data = read_table(_table_file(Path(source)), columns)
        data = replace(data, source=os.fspath(source))
    elif holds_vectors(Path(source)):
        data = read_vectors(Path(source))
    elif _is_picture_file(Path(source)):
        refuse_other_formats(Path(source))
        data = Dataset([source], source=os.fspath(source))
    else:
        folder = recognise.dataset_folder(source)
        found: Dataset | Tree
        if recognise.is_pack(folder) or (labelled and own_pairs):
            found = recognise.open_layout(
                folder, protocol if own_pairs else None, _listing(pairs, columns), seed, development
            )
        else:
            found = Tree.open(folder)
        data = found if isinstance(found, Dataset) else of_tree(found, labelled)
        data = replace(data, source=os.fspath(source), folder=data.folder or folder)
        if isinstance(found, Dataset) and own_pairs:
            return data

    if pairs is not None or (own_pairs and asked and asked != _protocol_of(data)):
        raise InputError(
            f"{data.source}: has no {'protocol ' + repr(protocol) if asked else 'folder to search'}"
            f"; it takes --protocol {ALL_PAIRS} or {DRAWN}, and --pairs is for folders"
        )
    if not len(data):
        raise InputError(f"{data.source}: no pictures found")
    if data.pictures and data.pairs is None and data.face == "largest":
        data = replace(data, face=usual_face(data.pictures))
    if not own_pairs and not data.scores:
        data = replace(data, pairs=None)
    return _with_drawn_pairs(data, seed, strict) if asked == DRAWN else data


def open_pictures(source: Source, columns: Columns = None) -> Dataset:
    """Open pictures whose people need not be known."""
    return with_pictures(open_dataset(source, columns, ALL_PAIRS, labelled=False))


def open_people(source: Source, columns: Columns = None, called: str = "person") -> Dataset:
    """Open the pictures whose people are known."""
    return with_people(with_pictures(open_dataset(source, columns, ALL_PAIRS)), called=called)


def open_pairs(
    source: Source,
    protocol: str | None = None,
    pairs: PairList = None,
    seed: int = 0,
    *,
    columns: Columns = None,
    development: bool = False,
    strict: bool = False,
) -> Dataset:
    """Open pictures in pairs and folds, which are drawn if the source has none."""
    data = open_dataset(
        source, columns, protocol, pairs, seed, development=development, strict=strict
    )
    if data.pairs is None and protocol is not None:
        raise InputError(f"{data.source}: the protocol {protocol!r} is for `evaluate`")
    return _with_drawn_pairs(data, seed, strict) if data.pairs is None else with_pictures(data)


def several_sources(given: Source | Iterable[Source]) -> list[Source]:
    """List one source or many, each once. Pictures in memory make one source together."""
    if isinstance(given, Mapping) or _is_frame(given):
        return [given]
    parts = as_list(given)
    if any(map(is_image, parts)):
        return [parts]
    return list({one if isinstance(one, str | Path) else id(one): one for one in parts}.values())


def list_name(pairs: PairList) -> str | None:
    """Return what results call a list of pairs."""
    return None if pairs is None else "table" if _is_frame(pairs) else str(pairs)


def of_tree(tree: Tree, labelled: bool = True) -> Dataset:
    """The files of a tree. If ``labelled``, its sub-folders tell who is who."""
    albums = tree.people() if labelled and (tree.pattern or any(tree.places)) else {}
    person = {path: name for name, album in albums.items() for path in album}
    pictures = [*person, *(path for path in tree.files if path not in person)]
    people = [person.get(path, "") for path in pictures] if albums else None
    face = usual_face(pictures)
    return Dataset(pictures, people, source=str(tree.root), folder=tree.root, face=face)


def _listing(pairs: Any, columns: Columns) -> Path | Table | None:
    """A list of pairs is known to be a table if it is a DataFrame, or its columns are named."""
    if _is_frame(pairs):
        return Table(pairs, columns)
    if pairs is None:
        return None
    return Path(pairs) if columns is None else Table(Path(pairs), columns)


def _with_drawn_pairs(data: Dataset, seed: int, strict: bool) -> Dataset:
    data, _ = distinct(with_people(with_pictures(data), several=True), strict)
    is_table = Path(data.source).suffix.lower() in TABLE_SUFFIXES
    folder = None if is_table or data.source == Dataset.source else data.folder
    name = folder.resolve().name if folder else Path(data.source).stem
    return replace(data, pairs=draw_pairs(data.source, name, data.by_person().values(), seed))


def _must_reopen(data: Dataset, protocol: str, pairs: PairList, development: bool) -> bool:
    """Whether other pairs are wanted than those that it was opened with."""
    if data.pairs is None or not data.pairs.published:
        return False
    if development and not protocol:
        return data.pairs.protocol == "view2"  # Nothing may be chosen on it.
    return pairs is not None or protocol not in ("", ALL_PAIRS, DRAWN, _protocol_of(data))


def _protocol_of(data: Dataset) -> str:
    return "" if data.pairs is None else data.pairs.protocol.lower()


def _open_in_memory(source: Any, columns: Columns, labelled: bool) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if _is_frame(source):
        return replace(read_table(source, columns), source=Dataset.source)
    if isinstance(source, Mapping):
        albums = {name: as_list(album) for name, album in source.items()}
        people = [name for name, album in albums.items() for _ in album]
        return Dataset([picture for album in albums.values() for picture in album], people)
    parts = as_list(source)
    if len(parts) == 1 and not is_image(parts[0]):
        return open_dataset(parts[0], columns, ALL_PAIRS, labelled=labelled)
    pictures: list[Any] = []
    for part in parts:
        if is_image(part):
            pictures.append(part)
        elif _is_table(part, labelled=False) or isinstance(part, Dataset):
            pictures += open_pictures(part).pictures
        elif isinstance(part, str | os.PathLike):
            pictures += search(Path(part)) if Path(part).is_dir() else [Path(part)]
        else:
            raise InputError(f"a source is a path, a table or pictures, not {type(part).__name__}")
    once = {one if isinstance(one, Path) else id(one): one for one in pictures}
    return Dataset(list(once.values()))


def as_list(given: Any) -> list[Any]:
    """One name, number, picture or path stands for a list of it."""
    is_one = isinstance(given, str | os.PathLike) or is_image(given)
    return [given] if is_one or not isinstance(given, Iterable) else list(given)


def _is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")  # Whoever has a DataFrame has imported it.
    return pandas is not None and isinstance(source, pandas.DataFrame)


def _is_table(source: object, labelled: bool) -> bool:
    """Where people are wanted, a file of no other known kind is tried as a table."""
    if isinstance(source, list | tuple) and len(source) == 1:
        return _is_table(source[0], labelled)
    if not isinstance(source, str | os.PathLike):
        return _is_frame(source)
    path = _table_file(Path(source)) if labelled else Path(source)
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return not path.is_dir()
    return labelled and path.is_file() and suffix not in (".npz", ".zarr", ".bin", *IMAGE_SUFFIXES)


def _is_picture_file(path: Path) -> bool:
    """A file that is named is tried as a picture, whatever it is called."""
    if path.is_dir() or recognise.is_pack(path):
        return False
    return path.is_file() or path.suffix.lower() in IMAGE_SUFFIXES


def _table_file(path: Path) -> Path:
    """A folder that `benchmark` wrote stands for its scores."""
    is_benchmark = (path / "scores.csv").is_file() and (path / "roc.csv").is_file()
    return path / "scores.csv" if is_benchmark else path
