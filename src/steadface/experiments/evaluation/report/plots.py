"""The trade-off between the two errors, and the scores behind it."""

import numpy as np
from matplotlib.ticker import FixedLocator, NullLocator
from scipy.special import ndtr, ndtri

from steadface.experiments.evaluation.assess import Histogram
from steadface.experiments.evaluation.results import Evaluation, ModelResult
from steadface.report import plots
from steadface.samples.measures import UNITS

_TICKS = [*(10.0**power for power in range(-9, -1)), 0.05, 0.2, 0.5, 0.8, 0.95, 0.99]
_GENUINE, _IMPOSTOR = "#009e73", "#6b7280"


def det_curves(result: Evaluation) -> str:
    """On normal-deviate axes, where two normal distributions of scores give a straight line."""
    least = min(0.5 / max(model.genuine for model in result.models), 0.01)
    floor = max(least, min(min(model.curve.fnmr) for model in result.models), 1e-4)
    highest = max(max(model.curve.fnmr[0], model.fnmr_high) for model in result.models)
    top = float(ndtr(ndtri(np.clip(highest, 0.05, 0.995)) + 0.25))
    left = float(ndtr(ndtri(min(model.curve.fmr[0] for model in result.models)) - 0.1))
    with plots.figure(5.6, 4.0) as figure:
        axes = figure.subplots()
        axes.set_xscale("function", functions=(_deviate, ndtr))
        axes.set_yscale("function", functions=(_deviate, ndtr))
        if result.threshold is None:
            axes.axvline(result.target_fmr, **plots.REFERENCE)
        for index, model in enumerate(result.models):
            style = plots.series(index)
            axes.plot(
                model.curve.fmr,
                np.clip(model.curve.fnmr, floor / 100, 0.999),
                markevery=[],
                **style,
            )
            # Side by side, so that the bars do not hide each other.
            at = ndtr(ndtri(result.target_fmr) + 0.025 * (index - (len(result.models) - 1) / 2))
            if result.threshold is not None:
                at = np.clip(model.fmr, left, 0.6)
            low, middle, high = np.clip(
                [model.fnmr_low, model.fnmr, model.fnmr_high], floor / 2, top
            )
            axes.errorbar(at, middle, [[middle - low], [high - middle]], elinewidth=1.2, **style)
        for axis, first in (axes.xaxis, left), (axes.yaxis, floor / 2):
            # Long labels need room.
            ticks = [t for t in _TICKS if first > 1e-5 or axis is axes.yaxis or t in _TICKS[1::2]]
            axis.set(major_locator=FixedLocator(ticks), minor_locator=NullLocator())
            axis.set_major_formatter(plots.as_percent)
        axes.set(xlim=(left, 0.6), ylim=(floor / 2.2, top))
        axes.set(xlabel="Impostor pairs accepted (FMR)", ylabel="Genuine pairs rejected (FNMR)")
        return plots.figure_uri(figure)


def histogram(model: ModelResult, counts: Histogram) -> str:
    with plots.figure(4.6, 2.5) as figure:
        axes = figure.subplots()
        for shares, label, colour in (
            (counts.impostor, "Impostor", _IMPOSTOR),
            (counts.genuine, "Genuine", _GENUINE),
        ):
            axes.stairs(shares, counts.edges, fill=True, alpha=0.55, color=colour, label=label)
        axes.axvline(model.threshold, color="black", linewidth=1.2, label="Threshold")
        axes.set(
            xlabel="Distance" if model.distance else "Score", yticks=[], ylabel="Share of pairs"
        )
        figure.legend(loc="outside upper center", ncols=3, columnspacing=1.2, handlelength=1.2)
        return plots.figure_uri(figure)


def search_curves(result: Evaluation) -> str | None:
    """FNIR against FPIR, if there is a gallery."""
    curves = [model.identification.curve for model in result.models if model.identification]
    if not any(curves):
        return None
    with plots.figure(5.6, 3.4) as figure:
        axes = figure.subplots()
        for index, curve in enumerate(curves):
            style, fpir = plots.series(index), [point.fpir for point in curve]
            axes.plot(fpir, [point.fnir for point in curve], **style)
            low, high = np.array([(one.fnir_low, one.fnir_high) for one in curve]).reshape(-1, 2).T
            axes.fill_between(fpir, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.set(xscale="log", ylim=(0, None))
        axes.set(xlabel="Strangers given a name (FPIR)", ylabel="Enrolled people missed (FNIR)")
        ticks = sorted({point.fpir for curve in curves for point in curve})
        axes.xaxis.set(major_locator=FixedLocator(ticks, nbins=8), minor_locator=NullLocator())
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(plots.as_percent)
        return plots.figure_uri(figure)


def discard_curves(model: ModelResult) -> str:
    with plots.figure(5.6, 3.2) as figure:
        axes = figure.subplots()
        for curve in model.discards:
            style = plots.series(list(UNITS).index(curve.measure))
            axes.plot(curve.discarded, curve.fnmr, label=curve.measure, **style)
        axes.set(xlabel="Images discarded", ylabel="Genuine pairs rejected (FNMR)")
        axes.update_datalim([(0, 0)])  # So that the margin on top is a share of the whole axis.
        axes.autoscale_view()
        axes.set_ylim(0, None if model.fnmr else 0.01)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(plots.as_percent)
        figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2)
        return plots.figure_uri(figure)


def _deviate(rate: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(rate, 1e-15, 1 - 1e-15))
