"""Print how often ``verify`` and ``identify`` err with shipped thresholds, for the manual.

    python tools/measure_verdicts.py DATA_FOLDER [MODEL]

The folder is that of ``photo_sets.py``.
"""

import sys
from pathlib import Path

import numpy as np
from photo_sets import SETS, adapted_scores, open_set, score_set

import steadface
from steadface.experiments.matching.verdicts import DEFAULT_FAR, scale_of
from steadface.representations.base import Representation
from steadface.scores.rates import roc
from steadface.scores.table import Scores

GALLERIES = 10


def print_row(title: str, *rates: float) -> None:
    print(f"| {title} |", *(f"{rate:.1%} |" for rate in rates), flush=True)


def verify_table(model: Representation, folder: Path) -> None:
    print(
        "| Set | EER | Impostors: same, different | Genuine: same, different | Cohort: FMR, TMR |"
    )
    for name in SETS:
        photos = open_set(folder, name)
        scale, table = scale_of(model, photos), score_set(model, photos)
        alone, scores = scale.thresholds(DEFAULT_FAR), Scores.among(*table)
        rates = [roc(scores.genuine, scores.impostor).equal_error_rate()]
        for kind in scores.impostor, scores.genuine:
            rates += [np.mean(kind >= alone.same), np.mean(kind < alone.different)]
        adapted = scale.thresholds(DEFAULT_FAR, adapted=True).same
        accepted = [
            [np.mean(impostor >= adapted), np.mean(genuine >= adapted)]
            for genuine, impostor in adapted_scores(*table, scale.strangers, scale.surely_same)
        ]
        print_row(name, *rates, *np.mean(accepted, axis=0))


def identify_table(model: Representation, folder: Path) -> None:
    print("| Gallery of ORL | Strangers named | Enrolled people named rightly |")
    rng, albums = (
        np.random.default_rng(0),
        [sorted(one.glob("*.pgm")) for one in folder.glob("orl/s*")],
    )
    for people, pictures in (20, 1), (20, 5), (4, 1), (3, 1):
        rates = []
        for _ in range(GALLERIES):
            known = [sorted(albums)[at] for at in rng.permutation(len(albums))[:people]]
            paths = [album[at] for album in known for at in rng.permutation(len(album))[:pictures]]
            gallery = steadface.Dataset(paths, people=[path.parent.name for path in paths])
            asked = [path for album in albums for path in album if path not in paths]
            found = steadface.identify(asked, gallery, model=model).results
            truth = np.array([Path(one.photo).parent.name for one in found])
            named, enrolled = (
                np.array([one.person or "" for one in found]),
                np.isin(truth, gallery.people),
            )
            rates.append([np.mean(named[~enrolled] != ""), np.mean((named == truth)[enrolled])])
        print_row(f"{people} people, {pictures} each", *np.mean(rates, axis=0))


if __name__ == "__main__":
    loaded = steadface.load(sys.argv[2] if len(sys.argv) > 2 else "signatures")
    verify_table(loaded, Path(sys.argv[1]))
    identify_table(loaded, Path(sys.argv[1]))
