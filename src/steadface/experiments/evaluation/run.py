"""``evaluate``: which model to ship, and at what threshold, on the user's own pictures."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from steadface.base import cluster, provenance, runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError, check_choice, check_range
from steadface.base.progress import note
from steadface.base.storage import PathLike
from steadface.datasets.dataset import Dataset
from steadface.datasets.sources import Columns, PairList, Source, as_list, list_name, open_dataset
from steadface.experiments.evaluation import inputs
from steadface.experiments.evaluation.assess import assess
from steadface.experiments.evaluation.baseline import EvaluationBaseline
from steadface.experiments.evaluation.columns import find_column, measure_pictures, read_columns
from steadface.experiments.evaluation.design import (
    EvaluationDesign,
    gallery_rows,
    kinds_across,
    select_across,
)
from steadface.experiments.evaluation.pairing import Attempts, compare_all
from steadface.experiments.evaluation.results import ALL_PAIRS, Evaluation, ModelResult
from steadface.experiments.gated_output import GatedOutput, results_file
from steadface.experiments.models import (
    Models,
    cards_of,
    check_device,
    load_models,
    name_models,
    sees_filled_surround,
)
from steadface.representations import zoo
from steadface.representations.base import Representation
from steadface.representations.card import Card
from steadface.samples.crops import CropLike
from steadface.scores.calibration import calibrate
from steadface.scores.operating import check_rate, choose_rate
from steadface.scores.rates import LEAST_FALSE_MATCHES

DEFAULT_MODEL = "signatures"
USUAL_FMR = 0.001
_FILES = (
    "results.json",
    "report.html",
    "summary.md",
    "groups.csv",
    "suspects.csv",
    "pictures.csv",
    "worst-pairs.csv",
)


def evaluate(
    source: Source,
    model: Models = (),
    *,
    columns: Columns = None,
    fmr: float | None = None,
    threshold: float | None = None,
    across: str | None = None,
    gallery: str | None = None,
    fpir: float | None = None,
    by: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    out: PathLike | None = None,
    no_faces: bool = False,
    protocol: str | None = None,
    pairs: PairList = None,
    align: str = "detect",
    face: str | int | None = None,
    strict: bool = False,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Find each model's threshold for a false-match rate, and what it then gets wrong.

    Every pair of pictures is scored by the model's own similarity. Intervals are over people.

    Parameters
    ----------
    source, columns
        Pictures, vectors or scores, as :meth:`steadface.Dataset.open` takes them.
    model : model, sequence or mapping, default "signatures"
        One model, several, or a mapping from the names to show to the models. With vectors, it
        names the model that made them, whose similarity is then used.
    fmr : float, optional
        The share of impostor pairs to accept. By default it is the baseline's, or else 0.001 or
        the lowest rate that the pairs support.
    threshold : float, optional
        A threshold that is in use. The rates are taken there, and a gate tests FMR and FNMR there.
    across : str, optional
        A column. Only pairs whose two pictures differ in it are scored.
    gallery : str, optional
        ``"COLUMN=VALUE"`` enrols those pictures, and searches for all the others among them.
        Models are then ranked by their FNIR, and a gate tests it too.
    fpir : float, optional
        The share of strangers' searches that may name somebody: 0.01 in a ``gallery``.
    by : str or sequence of str
        Columns to split the rates by: the source's own, or ``"face_size"``, ``"brightness"``,
        ``"sharpness"`` and ``"yaw"``, which are measured.
    baseline : path, optional
        The folder of an earlier run on the same pictures, whose ``threshold``, ``across``,
        ``gallery`` and ``fpir`` are the defaults. The result's ``passed`` is false if a model is
        worse. Such a run writes no cards, and if the baseline is ``out``, it is saved in
        ``out/failed``.
    out : path, optional
        The folder for ``report.html``, ``summary.md``, ``results.json``, tables and cards.
    no_faces : bool
        Leave all pictures out of the report.
    protocol, pairs
        As in :func:`steadface.benchmark`. The protocol ``"all"`` scores every pair of a data set
        that has pairs of its own.
    align : {"detect", "none"}
        Whether to find and align each face.
    face : "largest", "central" or int, optional
        Which face of a picture to use; a number counts from 1 at the left.
    strict : bool
        Raise at a file that is unreadable, instead of skipping it.
    crop, value_range, bgr
        As in :func:`steadface.load`, for every model.
    seed : int
        Draws the sample that stands for the easy pairs, where pairs number millions.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then align pictures and run models.
    jobs, device, progress
        As in :func:`steadface.settings`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import numpy as np, steadface
    >>> people = np.repeat(range(20), 3)
    >>> vectors = np.eye(20)[people] + np.random.default_rng(0).normal(0, 0.05, (60, 20))
    >>> data = steadface.Dataset(vectors=vectors, people=people)
    >>> model = steadface.evaluate(data, fmr=0.01, threshold=0.5).best
    >>> model.fmr, model.fnmr
    (0.0, 0.0)
    """
    check_choice("align", align, ("detect", "none"))
    check_rate(fmr)
    check_rate(fpir, "fpir")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"the threshold must be a number, not {threshold}")
    check_range("seed", seed, 0, 2**63 - 1)
    named = name_models(model)

    def load(names: Mapping[str, zoo.ModelLike]) -> dict[str, Representation]:
        loaded = load_models(names.values(), crop, value_range=value_range, bgr=bgr)
        check_device(loaded)
        return dict(zip(names, loaded, strict=True))

    with runtime.settings(jobs=jobs, device=device, progress=progress), cluster.using(scheduler):
        earlier = None
        if baseline is not None:
            earlier = EvaluationBaseline(
                results_file(baseline), fmr, threshold, across, gallery, fpir
            )
            fmr, threshold, across = earlier.fmr, earlier.threshold, earlier.across
            gallery, fpir = earlier.gallery, earlier.fpir
        card_names = _card_names(named or [DEFAULT_MODEL])
        files = [*_FILES, *card_names.values()]
        output = None if out is None else GatedOutput(out, "evaluate", files, baseline)
        listed = open_dataset(source, columns, protocol, pairs, seed, strict=strict)
        if listed.pairs is not None and (gallery is not None or fpir is not None):
            raise InputError(
                f"{listed.source}: lists pairs, but a search needs every picture or vector"
                + "; add --protocol all" * (not listed.scores)
            )
        gallery_rows(listed, gallery)  # Refuses a wrong one before the long work.
        if across is not None:
            across = find_column(listed, across)
            listed = select_across(listed, across)
        if listed.scores:
            if named:
                raise InputError(
                    f"{listed.source}: holds scores, so it takes no --model; "
                    "a list of pairs goes after --pairs, with their folder as the source"
                )
            loaded, chosen = {}, inputs.of_scores(listed)
        elif listed.vectors is not None:
            loaded = load(names) if (names := _makers(listed, named)) else {}
            name, maker = next(iter(loaded.items()), (listed.source, Representation()))
            if named and listed.made_by.get("fingerprint") not in (None, maker._fingerprint()):
                raise InputError(
                    f"{listed.source}: its vectors come from {listed.made_by['model']}, "
                    f"not from {name} as it is now"
                )
            chosen = inputs.of_vectors(listed, name, maker, earlier.suspects if earlier else None)
        else:
            loaded = load(named or {DEFAULT_MODEL: DEFAULT_MODEL})
            chosen = inputs.of_pictures(listed, loaded, align, face, strict)
        data, identities, outputs, duplicates = chosen
        if (kinds := kinds_across(data, across)) is not None:
            chosen_pairs = sorted(zip(identities.labels.tolist(), kinds.tolist(), strict=True))
            identities = identities._replace(checksum=digest(identities.checksum, chosen_pairs))
        in_gallery = gallery_rows(data, gallery)
        gallery_checksum = None if in_gallery is None else inputs.checksum_of(data, in_gallery)
        if earlier:
            earlier.match(chosen._replace(identities=identities), gallery_checksum)
        target = _target(chosen, kinds, fmr)
        if moved := fmr is None and threshold is None and target != USUAL_FMR:
            note(
                f"{data.source}: too few pairs for a false-match rate of {USUAL_FMR}; "
                f"using {target:g}"
            )
        measures = measure_pictures(data)
        design = EvaluationDesign(
            fmr=target,
            threshold=None if threshold is None else float(threshold),
            fpir=fpir,
            kinds=kinds,
            in_gallery=in_gallery,
            groupings=read_columns(data, as_list(by), measures),
            measures=measures,
        )

        assessed, cards, seconds = [], {}, []
        for answers in (one.computed(data) for one in outputs):
            scores = answers.score(data, identities.labels, kinds, target, seed)
            failed = answers.failed_pairs(data, identities, kinds)
            attempts = Attempts(scores, failed, answers.missed, identities.labels)
            assessed.append(found := assess(data, answers, attempts, design))
            if earlier:
                earlier.add(found.result, attempts)
            if output and answers.model.card.model:  # Else no file could load it again.
                taken = _alignment(data, answers.model)
                filled = sees_filled_surround(answers.model, data.samples) if data.samples else None
                cards[answers.name] = Card(
                    threshold=found.result.threshold,
                    fmr=target if threshold is None else _measured_fmr(found.result),
                    calibration=calibrate(scores, Path(data.source).resolve().name, taken, filled),
                    search=found.search,
                )
            is_timed = output and data.samples and scheduler is None
            seconds.append(answers.seconds_a_picture(data) if is_timed else None)
            del scores, attempts, answers  # Before the next model's take as much memory again.

    checks, summaries = earlier.check() if earlier else (None, [])
    passed = not any(check.worse for check in checks or ())
    if not passed:
        cards.clear()  # A card is for deploying, so a run that fails writes none.
    models = [
        replace(one.result, card=card_names[name])
        if (name := one.result.model) in cards
        else one.result
        for one in assessed
    ]
    sharpest = min(assessed, key=lambda one: one.result.eer)
    settings = {
        "by": [column.name for column in design.groupings],
        "across": across,
        "gallery": gallery,
        "gallery_checksum": gallery_checksum,
        "fpir": fpir,
        "baseline": None if baseline is None else os.fspath(baseline),
        "pairs": list_name(pairs),
        "columns": listed.roles,
        "align": align,
        "face": face,
        "cards": cards_of(loaded),
    }
    result = Evaluation(
        source=data.source,
        protocol=f"{data.pairs.name} {data.pairs.protocol}".strip() if data.pairs else ALL_PAIRS,
        pictures=None if data.scores else len(data),
        people=len(np.unique(identities.labels)) if data.people else None,
        target_fmr=target,
        threshold=design.threshold,
        fmr_moved=moved,
        models=models,
        comparisons=compare_all(models),
        passed=passed,
        baseline=checks,
        gate=summaries,
        suspects=duplicates + sharpest.suspects,
        no_face=[] if data.scores else list(compress(data.names, outputs[0].missed)),
        skipped=list(data.skipped),
        provenance=provenance.record(settings, seed, identities.checksum),
    )
    if output:
        from steadface.experiments.evaluation.report.files import write_all

        with output.writing(result.passed) as folder:
            for name, card in cards.items():
                zoo.save_card(folder / card_names[name], loaded[name], card, Path(out or ""))
            write_all(folder, result, listed, data, assessed, measures, seconds, not no_faces)
    return result


def _makers(data: Dataset, named: Mapping[str, zoo.ModelLike]) -> Mapping[str, zoo.ModelLike]:
    """The model that made the vectors, if it is known. Without one, they get the cosine."""
    maker = str(data.made_by.get("model", ""))
    if len(named) > 1:
        raise InputError(
            f"{data.source}: holds one model's vectors, so it takes at most one --model"
        )
    if not named and maker.lower().endswith(("book", "templatemodel")):
        raise InputError(
            f"{data.source}: its vectors come from {maker}, which has its own similarity; "
            "name that book with --model"
        )
    return named or ({maker: maker} if maker.lower() == DEFAULT_MODEL else {})


def _alignment(data: Dataset, model: Representation) -> str:
    """How the pictures were taken, for which a card's thresholds then hold."""
    if data.vectors is None:
        return data.samples.alignment(model.size)
    return data.made_by.get("align", "detect")


def _target(chosen: inputs.Inputs, kinds: np.ndarray | None, asked: float | None) -> float:
    data, identities, outputs, duplicates = chosen
    counts = [one.count_pairs(data, identities.labels, kinds) for one in outputs]
    genuine, impostor = np.min(counts, axis=0).tolist()
    if not genuine:
        copies = ", once duplicates are left out" * bool(duplicates)
        whose = "the same person" + " across that column" * (kinds is not None)
        raise InputError(f"{data.source}: has no pair of pictures of {whose}{copies}")
    return choose_rate(data.source, impostor, asked, USUAL_FMR)


def _measured_fmr(model: ModelResult) -> float | None:
    """Return the FMR at a given threshold, if there were false matches enough to promise it."""
    return model.fmr if LEAST_FALSE_MATCHES <= model.fmr * model.impostor < model.impostor else None


def _card_names(models: Iterable[str]) -> dict[str, str]:
    """Name each model's card: ``nets/a.onnx`` gets ``a.card.json``, and a namesake a number."""
    cards: dict[str, str] = {}
    for model in models:
        stem = re.sub(r"(?i)(\.card)?\.(json|onnx|book)$", "", re.split(r"[/\\]", model)[-1])
        stem = re.sub(r"[^\w+.-]+", "-", stem).strip(".-")[:60] or "model"
        taken = {name.casefold() for name in cards.values()}
        name, number = f"{stem}.card.json", 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}.card.json"
        cards[model] = name
    return cards
