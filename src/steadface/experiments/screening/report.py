"""A screen's page."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from steadface.base.storage import PathLike
from steadface.experiments.screening.results import Effect, ScreenResult, is_accuracy, score_text
from steadface.experiments.screening.space import parameters
from steadface.experiments.screening.trials import Trial
from steadface.report import plots
from steadface.report.page import write_page

_FAILURES_SHOWN = 20


def write_report(
    path: PathLike, result: ScreenResult, trials: Sequence[Trial], effects: Sequence[Effect]
) -> None:
    """``trials`` are all of the screen's, in the order in which its strategy asked for them."""
    specs = {trial.candidate.number: trial.candidate.spec for trial in trials}
    shifts = [abs(shift) for effect in effects for shift in effect.shifts.values()]
    write_page(
        path,
        "screening.html",
        result=result,
        settings=result.provenance.settings,
        winners=[parameters(specs[winner.candidate]) for winner in result.best],
        effects=effects,
        largest_shift=max(shifts, default=0) or 1,
        is_accuracy=is_accuracy(result),
        score_text=partial(score_text, result),
        failures=[standing for standing in result.ranking if standing.error][:_FAILURES_SHOWN],
        histogram=_plot(_draw_histogram, result, trials),
        progress=_plot(_draw_best_so_far, result, trials),
        costs=_plot(_draw_costs, result, trials),
    )


def _plot(
    draw: Callable[[Axes, ScreenResult, Sequence[Trial]], None],
    result: ScreenResult,
    trials: Sequence[Trial],
) -> str:
    with plots.figure(5.2, 3.6) as figure:
        axes = figure.subplots()
        draw(axes, result, trials)
        figure.legend(loc="outside upper left", ncols=2, fontsize="small")
        return plots.figure_uri(figure)


def _by_rung(result: ScreenResult, trials: Sequence[Trial]) -> list[tuple[list[int], dict]]:
    """For each rung in use: where its scored trials stand among ``trials``, and how to draw it."""
    groups = []
    for number, rung in enumerate(result.rungs):
        places = [
            place
            for place, trial in enumerate(trials)
            if trial.rung == number and trial.score is not None
        ]
        if places:
            colour = plots.COLOURS[len(result.rungs) - 1 - number]
            label = f"{rung.measure}, {rung.pictures:,} images"
            groups.append((places, {"color": colour, "label": label}))
    return groups


def _draw_histogram(axes: Axes, result: ScreenResult, trials: Sequence[Trial]) -> None:
    scores = np.array([trial.score for trial in trials], float)
    chance = [] if result.chance is None else [result.chance]
    bins = np.histogram_bin_edges([*scores[np.isfinite(scores)], *chance], 30)
    for places, style in _by_rung(result, trials):
        axes.hist(scores[places], bins.tolist(), alpha=0.75, **style)
    for score in chance:
        axes.axvline(score, label="chance", **plots.REFERENCE)
    axes.set(xlabel="Score", ylabel="Candidates")
    if is_accuracy(result):
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_best_so_far(axes: Axes, result: ScreenResult, trials: Sequence[Trial]) -> None:
    minutes = np.cumsum([trial.seconds for trial in trials]) / 60
    for places, style in _by_rung(result, trials):
        best = list(accumulate((trials[place].score or 0.0 for place in places), max))
        axes.step(minutes[places], best, where="post", marker="o", markevery=[-1], **style)
    axes.set(xlabel="Minutes of one core", ylabel="Best score so far", xlim=(0, None))
    if is_accuracy(result):
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_costs(axes: Axes, result: ScreenResult, trials: Sequence[Trial]) -> None:
    for places, style in _by_rung(result, trials):
        shown = [trials[place] for place in places]
        costs = [1000 * trial.seconds / result.rungs[trial.rung].pictures for trial in shown]
        axes.scatter(costs, [trial.score or 0.0 for trial in shown], 12, alpha=0.7, lw=0, **style)
    axes.set(xlabel="Milliseconds per image", ylabel="Score", xscale="log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    if is_accuracy(result):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
