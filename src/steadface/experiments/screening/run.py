"""``screen``: search many HT models for the best."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from steadface.base import cluster, devices, provenance, runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError, check_choice, check_range
from steadface.base.outputs import Output
from steadface.base.storage import PathLike
from steadface.datasets.sources import Columns, Source
from steadface.experiments.screening import refinement
from steadface.experiments.screening.folder import FILES, is_outdated, open_outdated, write_files
from steadface.experiments.screening.function import check_same_function
from steadface.experiments.screening.local import local_executor
from steadface.experiments.screening.objectives import Objective, ObjectiveLike
from steadface.experiments.screening.results import WINNER_FILES, ScreenResult, summarise
from steadface.experiments.screening.space import paper_space, read_space
from steadface.experiments.screening.starts import starting_candidates
from steadface.experiments.screening.store import open_store
from steadface.experiments.screening.strategies import MAX_CANDIDATES, STRATEGIES
from steadface.experiments.screening.study import Study
from steadface.experiments.screening.task import FULL, HELD_OUT, Prepare, ScreeningTask
from steadface.experiments.screening.trials import Executor, Trial, ranked
from steadface.experiments.screening.walk import walk
from steadface.readouts.ridge import READOUT_VERSION
from steadface.representations.zoo import ModelLike
from steadface.samples import crops
from steadface.samples.crops import CropLike


def screen(
    dataset: Source,
    *,
    columns: Columns = None,
    layers: int,
    candidates: int | None = None,
    out: PathLike,
    start: ModelLike | Sequence[ModelLike] = (),
    objective: ObjectiveLike = "verify",
    strategy: str | None = None,
    refine: int = 0,
    space: PathLike | Mapping[str, Any] | None = None,
    crop: CropLike | None = None,
    align: str | None = None,
    strict: bool = False,
    seed: int = 0,
    scheduler: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> ScreenResult:
    """Score many HT models, as Pinto & Cox did, and keep the best five as spec files.

    Each score is stored in ``out`` as it arrives. The same call resumes, and one with more
    ``candidates`` ends as a fresh run of that size would.

    Parameters
    ----------
    dataset, columns
        Pictures, as :meth:`steadface.Dataset.open` takes them. To verify, only View 1 of LFW is
        used. ``"heads"`` renders heads that vary in pose, size and background.
    layers : int
        The depth of the models, from 1 to 8. The paper's have 2 or 3.
    candidates : int
        How many random models to try. Give either this or ``start``.
    out : path
        The folder for the winners, ``report.html``, ``results.json`` and ``scores.csv``.
    start : HT model, or a list of them
        Presets, spec files or models to score in full and to refine, in place of random ones.
    objective : str or callable, default "verify"
        ``"verify"`` tells pairs of one person from pairs of two. ``"classify"`` names the class of
        a picture, which is its sub-folder. ``"rdm:FILE"`` fits a CSV file of dissimilarities, whose
        rows and columns are named by picture. A function, or ``"python:MODULE:CALLABLE"``, takes
        an array of shape (pictures, values) in the order of ``dataset``, and returns a score.
        Higher is better.
    strategy : {"halving", "random", "tpe"}, optional
        ``"halving"``, the default, scores all on a few pictures and the best on more. ``"random"``,
        the default for a function, scores all in full. With ``"tpe"``, the scores so far guide
        the next candidates.
    refine : int, default 0
        Rounds of a last stage, which tries the winners' neighbours and other filter seeds. To
        verify, it ranks by the ``svm`` read-out.
    space : "wide", path or mapping, optional
        ``"wide"`` has finer steps and far more filters than the paper's search space, and
        ``refine`` walks in it from the best model. A JSON file, or its content, gives your own.
    crop : str or box, optional
        The box that the models see, the whole picture by default.
    align : {"detect", "none"}, optional
        Whether to find and align each face. By default only ``"verify"`` does.
    strict : bool, default False
        Raise at an unusable file, instead of skipping it. An RDM or a function always does.
    seed : int, default 0
        Draws the candidates, and any pairs, splits or heads.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the scoring.
    jobs, device, progress
        See :func:`steadface.settings`.

    Returns
    -------
    ScreenResult
        The ``best`` models, and the ``ranking`` of all.

    Examples
    --------
    >>> import tempfile, numpy as np, steadface
    >>> pictures = np.random.default_rng(0).random((4, 50, 50))
    >>> def sparsity(vectors):
    ...     return np.mean(vectors == 0)
    >>> with tempfile.TemporaryDirectory() as out:
    ...     found = steadface.screen(pictures, objective=sparsity, layers=1, candidates=3, out=out)
    ...     winner = steadface.load(found.best[0].spec)
    >>> bool(sparsity(winner.transform(pictures)) == found.best[0].score)
    True
    """
    goal = Objective.parse(objective)
    start = [start] if isinstance(start, str) or not isinstance(start, Sequence) else list(start)
    if bool(start) == (candidates is not None):
        raise InputError("give either a number of candidates, or models to start from")
    if start and strategy is not None:
        raise InputError("a strategy chooses among random candidates, so it does not go with start")
    if strategy is None:
        strategy = "random" if goal.function or start else "halving"
    if candidates is None:
        candidates = len(start)
    if align is None:
        align = "detect" if goal.kind == "verify" else "none"
    check_choice("strategy", strategy, STRATEGIES)
    check_choice("align", align, ("detect", "none"))
    if goal.function and strategy == "halving":
        raise InputError("a function takes all pictures, so it cannot halve; use random or tpe")
    check_range("candidates", candidates, 1, MAX_CANDIDATES)
    check_range("refine", refine, 0, refinement.MAX_ROUNDS)
    check_range("seed", seed, 0, 2**63 - 1)
    if scheduler is not None:
        cluster.check_scheduler(scheduler)
    searched = paper_space(layers) if space is None else read_space(space, layers)
    founders = starting_candidates(start, searched)
    box = crops.parse_crop("whole" if crop is None else crop)
    settings = {
        "objective": goal.kind,
        "layers": layers,
        "strategy": "start" if start else strategy,
        "space": searched.layout(),
        "crop": list(box),
        "align": align,
        "readout": READOUT_VERSION,
    }
    if start:
        settings["start"] = digest(*(founder.spec for founder in founders))
    prepare = Prepare(box, searched.input_size)
    output = Output(out, "screen", FILES)
    with runtime.settings(jobs=jobs, device=device, progress=progress), open_store(out) as store:
        if scheduler is None:
            devices.torch_device()  # Refuses a missing GPU before the pictures are read.
        store.check(settings | {"seed": seed})
        task = goal.task(dataset, columns, prepare, align, seed, strict)
        if searched.walk:
            task = task.walked()
        size = {"dataset": task.name, "candidates": candidates, "refine": refine}
        made = provenance.record(size | settings | dict(task.targets), seed, task.checksum)
        if is_outdated(store, task):
            result, trials = open_outdated(store, task, made)
        else:
            store.bind(settings | {"seed": seed, "dataset": task.checksum, **task.targets})
            with _executor(task, scheduler, store.folder) as execute:
                if goal.function:
                    check_same_function(store, execute)
                study = Study(store, execute)
                if founders:
                    study.run_trials(founders, FULL)
                else:
                    STRATEGIES[strategy](searched, seed, candidates, study.run_trials)
                best, last = ranked(study.trials), len(task.rungs) - 1
                if refine:
                    improve = walk if searched.walk else refinement.refine
                    short = FULL if goal.function else FULL - 1
                    best = improve(searched, seed, refine, best, last, study.run_trials, short)
                trials = study.trials
                result = replace(summarise(task, trials, best, made), reused=study.reused)
                if task.held_out:
                    result = _with_held_out_scores(result, best, Study(store, execute))
        paths = (str(output.folder / name) for name in WINNER_FILES)
        result = replace(result, best=[replace(one, spec=next(paths)) for one in result.best])
        with output.writing() as folder:
            write_files(folder, result, trials, searched)
    return result


def _with_held_out_scores(result: ScreenResult, best: list[Trial], study: Study) -> ScreenResult:
    tests = study.run_trials([trial.candidate for trial in best[: len(result.best)]], HELD_OUT)
    pairs = zip(result.best, tests, strict=True)
    return replace(result, best=[replace(winner, held_out=test.score) for winner, test in pairs])


def _executor(
    task: ScreeningTask, scheduler: str | None, folder: Path
) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return local_executor(task)
    from steadface.experiments.screening.cluster import cluster_executor

    return cluster_executor(task, scheduler, folder)
