"""From a folder, whose layout is recognised, to its pairs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from steadface.base import downloads, progress
from steadface.base.errors import InputError
from steadface.base.storage import PathLike
from steadface.datasets import cfp, lfw, pubfig, sufr
from steadface.datasets.drawing import assign_folds, draw_pairs
from steadface.datasets.folders import Finder, People, entries, read_people, wrappers
from steadface.datasets.numbered import find_all_pairs, person_key, read_numbered
from steadface.datasets.pairs import Pair, PairSet, gather_pairs
from steadface.datasets.table import read_table


def open_pairs(
    dataset: PathLike,
    protocol: str | None = None,
    pairs: PathLike | None = None,
    seed: int = 0,
    *,
    development: bool = False,
) -> PairSet:
    """The pairs of a folder, or of ``"lfw"``, the fetched copy. Every picture in them exists.

    ``pairs`` names a list to use in place of the layout's own. ``seed`` draws the pairs of a
    plain folder of people, and the folds of a list that has none. For ``development``, LFW
    defaults to View 1.
    """
    chain = wrappers(dataset_folder(dataset))
    if pairs is not None:
        if protocol is not None:
            raise InputError(f"{pairs}: give a pair list or a protocol, not both")
        return _open_list(chain, Path(pairs), seed)
    finder, folder = Finder(), chain[-1]

    def find(name: str, places: list[Path]) -> Path | None:
        return next(filter(None, (finder.find(place, name) for place in places)), None)

    if found := find(cfp.FRONTAL_LIST, chain):
        return cfp.open_cfp(found.parent.parent, _protocol(dataset, protocol, cfp.PROTOCOLS))
    beside = [path for place in chain for path in entries(place)[:20] if path.is_dir()]
    if found := find(sufr.SPLITS, chain + beside):
        _protocol(dataset, protocol, ("splits",))
        return sufr.open_sufr(chain[0], found)
    if found := find(pubfig.LIST, chain):
        _protocol(dataset, protocol, ("full",))
        return pubfig.open_pubfig(_pubfig_pictures(folder), found)
    people = read_people(folder)
    lists = {
        view: found
        for view, name in lfw.FIRST_LISTS.items()
        if (found := find(name, chain[::-1]) or _list_in_parent(chain[0], name, people))
    }
    if lists:
        view = _protocol(dataset, protocol or ("view1" if development else None), lfw.PROTOCOLS)
        place = lists[view].parent if view in lists else folder
        return lfw.open_lfw(folder, place, people, view)
    _protocol(dataset, protocol, ("drawn",))
    return gather_pairs(folder, _name(chain), "drawn", draw_pairs(folder, people, seed), people)


def dataset_folder(dataset: PathLike) -> Path:
    """``lfw`` means the fetched copy, unless a folder of that name is at hand."""
    if str(dataset).lower() != "lfw" or Path(dataset).is_dir():
        return Path(dataset)
    if not downloads.lfw_folder().is_dir():
        raise InputError("lfw: not downloaded yet; run `steadface fetch lfw`, or name its folder")
    return downloads.lfw_folder()


def _name(chain: list[Path]) -> str:
    return chain[0].resolve().name


def _protocol(dataset: PathLike, asked: str | None, offered: tuple[str, ...]) -> str:
    """The first that is offered is the default."""
    for name in offered:
        if asked is None or asked.replace(" ", "").lower() == name.lower():
            return name
    raise InputError(f"{dataset}: has no protocol {asked!r}; its layout has {', '.join(offered)}")


def _pubfig_pictures(folder: Path) -> Path:
    """A flat folder of pictures beside the list looks like the only person's folder."""
    inner = [path for path in entries(folder) if path.is_dir()]
    return inner[0] if len(inner) == 1 else folder


def _list_in_parent(folder: Path, name: str, people: People) -> Path | None:
    """Only if it names these people, since it may belong to a neighbouring data set."""
    with suppress(InputError):
        if path := Finder().find(folder.resolve().parent, name):
            named = {person_key(end.person) for pair in read_numbered(path).pairs for end in pair}
            if len(named & set(map(person_key, people))) > min(len(named), len(people)) / 2:
                return path
    return None


def _open_list(chain: list[Path], path: Path, seed: int) -> PairSet:
    folder, pick = chain[-1], "largest"
    if table := read_table(path, [*chain, path.parent]):
        pairs, has_folds = table
        people = _people_if_consistent(folder, pairs)
    else:
        listed, people, pick = read_numbered(path), read_people(folder), "central"
        folds = listed.lfw_folds()
        pairs = find_all_pairs(listed, folds or [0] * len(listed.pairs), people, folder)
        has_folds = folds is not None and folds[-1] > 0
    if not has_folds:
        pairs = assign_folds(path, pairs, people, seed)
    _note_overlap(path, pairs)
    return replace(gather_pairs(path, _name(chain), "custom", pairs, people), pick=pick)


def _people_if_consistent(folder: Path, pairs: list[Pair]) -> People:
    """Sub-folders are taken for people only if every label agrees."""
    with suppress(InputError, KeyError):
        people = read_people(folder)
        person = {path: name for name, album in people.items() for path in album}
        if all((person[pair.first] == person[pair.second]) == pair.same for pair in pairs):
            return people
    return {}


def _note_overlap(path: Path, pairs: list[Pair]) -> None:
    placed = {(picture, pair.fold) for pair in pairs for picture in pair[:2]}
    if len(placed) > len({picture for picture, _ in placed}):
        progress.note(f"{path}: some pictures are in several folds, which may flatter a read-out")
