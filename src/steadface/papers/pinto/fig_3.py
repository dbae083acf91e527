"""Fig. 3: the stimuli, and how much one unit of each variation changes their pixels."""

from statistics import fmean

import numpy as np

from steadface.experiments.audit.levels import DESIGNS, SIZE, Levels
from steadface.papers.experiment import Claim, Experiment, Measured, Values, listed
from steadface.papers.report.panels import Bars, Sheet
from steadface.papers.run import Run
from steadface.stimuli.rendering.view import View
from steadface.stimuli.variation import UNITS

_TABLE = "Pixel change for one unit, in grey levels"
_BACKDROPS = {"on mid-grey": 128, "on black": 0}


def measure(run: Run) -> Measured:
    suite = Levels(DESIGNS["paper"], faces=[8], folder=run.backgrounds, seed=run.seed)
    heads = range(2 if run.quick else len(suite.studio.heads))

    def change(name: str, grey: int) -> float:
        def pixels(head: int, units: int) -> np.ndarray:
            view = View(**{name: getattr(View, name) + units * UNITS[name]})
            backdrop = np.full((SIZE, SIZE), grey, np.uint8)
            return suite.studio.render(head, view).over(backdrop, grey=True).astype(float)

        steps = (pixels(head, sign) - pixels(head, 0) for head in heads for sign in (-1, 1))
        return fmean(np.sqrt(np.mean(step**2)) for step in steps)

    ours = {
        name: {backdrop: change(name, grey) for backdrop, grey in _BACKDROPS.items()}
        for name in UNITS
    }
    sheet: dict[str, dict[str, np.ndarray]] = {}
    for condition, picture in suite.examples.items():
        sheet.setdefault(condition.background, {})[str(condition.level)] = picture.pixels()
    panels = (
        Sheet("Examples", sheet),
        Bars("Pixel change for one unit", "Grey levels", ours, percent=False),
    )
    notes = [f"There are {len(heads)} heads. The units are {listed(UNITS, 'g')}."]
    return Measured({_TABLE: ours}, panels, notes, suite.checksum)


def check(values: Values) -> list[Claim]:
    changes = {name: cells["on mid-grey"] for name, cells in values[_TABLE].items()}
    mean = fmean(changes.values())
    return [
        Claim(
            "On mid-grey, each unit's pixel change is within 25% of the mean of all five",
            all(abs(change - mean) < 0.25 * mean for change in changes.values()),
            "Grey levels: " + listed(changes, ".1f"),
        )
    ]


EXPERIMENT: Experiment = Experiment(
    name="pinto-fig-3",
    shows="Stimuli by level and background",
    minutes=0.1,
    method="The change is the root mean square difference between the frontal image and one that "
    "is a unit away, averaged over heads and both directions. Yaw and pitch are in degrees, x and "
    "y in shares of the frame, and scale in shares of the head's size.",
    differences="The paper gives the rule of equal pixel change but no ranges. Ours were set by "
    "that rule on mid-grey, so this checks a calibration; the values on black show how much it "
    "depends on the backdrop.",
    measure=measure,
    check=check,
    formats={_TABLE: ".1f"},
)
