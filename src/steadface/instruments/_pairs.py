"""The pictures of a set of pairs, opened as that set wants them."""

from collections.abc import Sequence
from pathlib import Path

from steadface.base.errors import InputError, check_choice
from steadface.datasets.pairs import PairSet
from steadface.samples.align import parse_pick
from steadface.samples.samples import Samples, open_samples


def open_paired(
    pair_set: PairSet, align: str, face: str | int | None = None, paths: Sequence[Path] = ()
) -> Samples:
    """A sample for each of the set's pictures, or of ``paths``, with or without a face."""
    check_choice("align", align, ("detect", "none"))
    pick = pair_set.pick if face is None else parse_pick(face)
    samples = open_samples(paths or pair_set.paths, align, pick, keep_missed=True)
    refuse_if_most_missed(pair_set.name, samples)
    return samples


def refuse_if_most_missed(name: object, samples: Samples) -> None:
    if (missed := samples.missed.sum()) > len(samples) / 2:
        raise InputError(
            f"{name}: no face was found in {missed:,} of {len(samples):,} pictures; "
            "if they are faces that are cropped already, add --align none"
        )
