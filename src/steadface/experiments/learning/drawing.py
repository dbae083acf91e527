"""A seeded share of a collection that is too large to learn from whole."""

from contextlib import suppress
from functools import partial

from steadface.base import progress
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.runtime import parallel_map
from steadface.datasets.dataset import Dataset
from steadface.samples.samples import content_of


def draw_share(sources: list[Dataset], most: int, seed: int) -> list[Dataset]:
    """Keep ``most`` different rows of all the ``sources`` together.

    They are drawn by their content, so that no name, no order and no copy of a file changes them.
    """
    given = sum(map(len, sources))
    if given <= most:
        return sources
    progress.note(f"Taking {most:,} of the {given:,} unlabelled images at random")
    lots = []
    for data in sources:
        each = parallel_map(partial(_lot, data, seed), range(len(data)))
        lots.append(list(progress.track(each, "Drawing", len(data))))
    drawn = set(sorted(set().union(*lots))[:most])
    return [
        data.select([lot in drawn for lot in own]) for data, own in zip(sources, lots, strict=True)
    ]


def _lot(data: Dataset, seed: int, row: int) -> str:
    with suppress(InputError):
        content = content_of(data.pictures[row]) if data.vectors is None else data.vectors[row]
        return digest(seed, content)
    return ""  # It comes first, so that a file that cannot be opened is reported.
