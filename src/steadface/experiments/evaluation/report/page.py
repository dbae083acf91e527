"""The evaluation's page, and its summary for a pull request."""

from collections.abc import Callable, Sequence
from pathlib import Path

from steadface.base.storage import write_bytes
from steadface.base.terminal import counted
from steadface.experiments.evaluation.assess import Histogram
from steadface.experiments.evaluation.report import findings, plots, tables
from steadface.experiments.evaluation.results import ALL_PAIRS, Evaluation
from steadface.report import markdown, wording
from steadface.report.page import write_page
from steadface.report.plots import series
from steadface.scores.comparison import SPAN

MOST_SHOWN = 12  # Of each kind of suspect.


def write_report(
    path: Path,
    result: Evaluation,
    histograms: Sequence[Histogram],
    seconds: Sequence[float | None],
    thumbnail: Callable[[str, bool], str | None] | None,
) -> None:
    """``thumbnail`` gives the address of a picture's face, or of the whole. None shows no faces."""
    write_page(
        path,
        "evaluation.html",
        result=result,
        ranked=result.ranked,
        names=tables.short_names(result),
        all_pairs=result.protocol == ALL_PAIRS,
        verdicts=findings.about_baseline(result),
        findings=findings.findings(result),
        scope=findings.scope(result),
        about_group_threshold=findings.about_group_threshold,
        tables=tables,
        wording=wording,
        counted=counted,
        span=SPAN,
        colours=[series(index)["color"] for index in range(len(result.models))],
        det=plots.det_curves(result),
        histograms={
            model.model: plots.histogram(model, counts)
            for model, counts in zip(result.models, histograms, strict=True)
        },
        discards={one.model: plots.discard_curves(one) for one in result.models if one.discards},
        search_curves=plots.search_curves(result),
        seconds=seconds,
        most_shown=MOST_SHOWN,
        thumbnail=thumbnail,
    )


def write_summary(path: Path, result: Evaluation, seconds: Sequence[float | None]) -> None:
    """Write the findings and main tables as Markdown, naming no picture and no person."""
    shown = [tables.model_table(result)]
    if result.gallery:
        shown.insert(0, tables.identification_table(result))
    if result.best.similarity:
        shown.append(tables.deployment_table(result, seconds))
    parts = [
        f"### Evaluation on {markdown.escape(result.source)}",
        markdown.escape(findings.scope(result)),
        markdown.findings([*findings.about_baseline(result), *findings.findings(result)]),
        *map(markdown.table, shown),
    ]
    write_bytes(path, ("\n\n".join(parts) + "\n").encode(errors="backslashreplace"))
