"""The experiments, by name."""

from collections.abc import Iterable
from difflib import get_close_matches

from steadface.base.errors import InputError
from steadface.papers.evidence import experiment as evidence
from steadface.papers.experiment import Experiment
from steadface.papers.liao import (
    fig_1_2,
    fig_3b,
    fig_3c,
    fig_4,
    fig_5,
    nice_classes,
    orbit_size,
    table_1,
    table_2,
)
from steadface.papers.pinto import fig_2, fig_3, fig_5_6, fig_7
from steadface.papers.pinto import fig_4 as pinto_fig_4
from steadface.papers.pinto import table_1 as pinto_table_1

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        pinto_table_1.EXPERIMENT,
        fig_2.EXPERIMENT,
        fig_3.EXPERIMENT,
        pinto_fig_4.EXPERIMENT,
        *fig_5_6.EXPERIMENTS,
        fig_7.EXPERIMENT,
        *fig_1_2.EXPERIMENTS,
        table_1.EXPERIMENT,
        table_2.EXPERIMENT,
        fig_3b.EXPERIMENT,
        fig_3c.EXPERIMENT,
        fig_4.EXPERIMENT,
        fig_5.EXPERIMENT,
        orbit_size.EXPERIMENT,
        nice_classes.EXPERIMENT,
        evidence.EXPERIMENT,
    )
}


def find_experiments(names: Iterable[str]) -> list[Experiment]:
    """In the order given, each once. ``all`` stands for all."""
    found: dict[str, Experiment] = {}
    for typed in names:
        name = typed.strip().lower()
        if name == "all":
            found |= EXPERIMENTS
        elif name in EXPERIMENTS:
            found[name] = EXPERIMENTS[name]
        else:
            close = get_close_matches(name, EXPERIMENTS, n=1)
            hint = f"did you mean {close[0]}?" if close else "`steadface reproduce` lists them"
            raise InputError(f"{typed}: no such experiment; {hint}")
    return list(found.values())
