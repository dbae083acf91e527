"""The files that a screen leaves in its folder, and what an outdated screen still gives."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from steadface import __version__
from steadface.base import progress
from steadface.base.errors import InputError
from steadface.base.formats import write_csv, write_json
from steadface.base.provenance import Provenance
from steadface.base.sharing import shareable
from steadface.experiments.screening import results
from steadface.experiments.screening.results import WINNER_FILES, ScreenResult
from steadface.experiments.screening.space import Space
from steadface.experiments.screening.store import Store
from steadface.experiments.screening.task import ScreeningTask
from steadface.experiments.screening.trials import Trial, ranked

FILES = ["results.json", "scores.csv", "report.html", "space.json", *WINNER_FILES]


def write_files(folder: Path, result: ScreenResult, trials: Sequence[Trial], space: Space) -> None:
    from steadface.experiments.screening.report import write_report

    specs = {trial.candidate.number: trial.candidate.spec for trial in trials}
    for place, winner in enumerate(result.best, start=1):
        won = {"candidate": winner.candidate, "score": winner.score, "protocol": result.protocol}
        if winner.held_out is not None:
            won["held_out"] = winner.held_out
        labelled = replace(
            specs[winner.candidate],
            name=f"candidate {winner.candidate}",
            about=f"Number {place} of {result.finished:,} screened on {result.dataset}",
            provenance=won | msgspec.to_builtins(result.provenance),
        )
        write_json(folder / WINNER_FILES[place - 1], labelled)
    saved = shareable(result)
    write_json(folder / "space.json", space.layout())
    write_json(folder / "results.json", saved)
    write_csv(folder / "scores.csv", results.table(result, specs))
    is_drawn = "start" not in result.provenance.settings  # Only random draws show what matters.
    effects = results.effects(space, trials) if is_drawn else []
    write_report(folder / "report.html", saved, trials, effects)


def is_outdated(store: Store, task: ScreeningTask) -> bool:
    """Whether its scores come from rungs, heads or canvases that this release does not make."""
    settings, saved = store.settings(), _saved_result(store.folder)
    is_first = settings.get("first_edition", False)
    if saved is None or settings.get("dataset") in (None, task.checksum):
        return is_first
    release = saved.provenance.versions["steadface"]
    realigned = settings["align"] == "detect" and release != __version__
    return saved.dataset == task.name and (is_first or realigned or task.name == "heads")


def open_outdated(
    store: Store, task: ScreeningTask, asked: Provenance
) -> tuple[ScreenResult, list[Trial]]:
    """Its result and trials as they were stored. One that was stopped ranks the scores it has."""
    trials, result = store.trials(), _saved_result(store.folder)
    if result is None:
        held = {"candidates": len({trial.candidate.number for trial in trials}), "refine": 0}
        checksum = store.settings().get("dataset", "")
        made = replace(asked, settings=asked.settings | held, data_checksum=checksum)
        result = results.summarise(task, trials, ranked(trials), made)
    held = {name: result.provenance.settings.get(name, 0) for name in ("candidates", "refine")}
    cause = f"{store.folder}: was screened with the rungs, canvases or heads of another release"
    if any(asked.settings[name] != count for name, count in held.items()):
        raise InputError(
            f"{cause}, so it takes no new scores; open it with --candidates {held['candidates']} "
            f"--refine {held['refine']}, or choose another folder"
        )
    progress.note(f"{cause}; these are its stored results")
    standings = {one.candidate: one for one in result.ranking}
    counted = []
    for trial in trials:  # The store also holds what runs of other sizes asked for.
        standing = standings.get(trial.candidate.number)
        if standing and dict(enumerate(standing.scores)).get(trial.rung) == trial.score:
            candidate = trial.candidate._replace(parent=standing.parent)
            counted.append(Trial(candidate, trial.rung, trial.seconds, trial.score, trial.error))
    return replace(result, reused=len(counted)), counted


def _saved_result(folder: Path) -> ScreenResult | None:
    try:
        return msgspec.json.decode((folder / "results.json").read_bytes(), type=ScreenResult)
    except (OSError, msgspec.DecodeError):
        return None
