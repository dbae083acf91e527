"""Pair verification on a data set of photographs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base import cluster, devices, provenance, runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError
from steadface.base.formats import write_json
from steadface.base.outputs import Output
from steadface.base.sharing import saved_names, shareable
from steadface.base.storage import PathLike
from steadface.datasets.dataset import Dataset
from steadface.datasets.faces import aligned
from steadface.datasets.pairs import Pairs
from steadface.datasets.sources import Columns, PairList, Source, list_name, open_pairs
from steadface.experiments.benchmark import published
from steadface.experiments.benchmark.blend import Blend, make_blend
from steadface.experiments.benchmark.mirror import mirror_pooled_vectors
from steadface.experiments.benchmark.results import (
    Benchmark,
    BlendMember,
    FoldResult,
    RocPoints,
    Subset,
)
from steadface.experiments.models import cards_of, check_device, check_unseen
from steadface.readouts.kernels import Member
from steadface.readouts.learning import plan_learning, score_learning
from steadface.readouts.verification import (
    SVM_READOUTS,
    check_readout,
    score_pairs,
    without_view1,
)
from steadface.representations import zoo
from steadface.representations.signatures.default_book import FEATURES
from steadface.representations.signatures.fitting import Learner
from steadface.representations.signatures.model import TemplateModel
from steadface.representations.signatures.recipe import make_recipe
from steadface.representations.zoo import ModelLike
from steadface.samples.crops import CropLike
from steadface.samples.samples import Samples
from steadface.scores import rates
from steadface.scores.table import Scores

_FILES = "results.json", "scores.csv", "roc.csv", "roc.png"
_ROC_FARS = [0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 101))]


def benchmark(
    dataset: Source,
    model: ModelLike | Sequence[ModelLike],
    *,
    columns: Columns = None,
    readout: str | None = None,
    crop: CropLike | Sequence[CropLike] | None = None,
    family: Sequence[str] | None = None,
    weight: Sequence[float] | None = None,
    mirror: bool = False,
    pairs: PairList = None,
    protocol: str | None = None,
    learn: bool = False,
    unlabelled: bool = False,
    method: str | None = None,
    components: int | None = None,
    min_orbit: int | None = None,
    response: str | None = None,
    pooling: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    align: str = "detect",
    face: str | int | None = None,
    strict: bool = False,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Benchmark:
    """Measure how well a model tells whether two photographs show the same person.

    Everything that is fitted for a test fold comes from the other folds.

    Parameters
    ----------
    dataset : path, DataFrame, Dataset or mapping
        Pictures of people, as :meth:`steadface.Dataset.open` takes them.
    model : str, path, Representation, or a sequence of them
        Anything that :func:`steadface.load` takes, or several to blend.
    columns : str or mapping, optional
        The roles of a table's columns, as in :meth:`steadface.Dataset.open`.
    readout : {"paper", "svm", "cosine", "own"}, optional
        Pinto & Cox's four comparison kernels and SVM; the same on standardised vectors; or a
        threshold on the cosine, or on the model's own similarity. Books and trained networks
        default to ``"own"``, and hand-built models to ``"svm"``.
    crop : crop or sequence of crops, optional
        As in :func:`steadface.load`, or several to blend. ``"paper"`` stands for the three of
        Pinto & Cox's journal manuscript.
    family : sequence of str, optional
        A label for each model. A family counts as one in the blend, whatever its size.
    weight : sequence of float, optional
        One for each family, in their order of appearance; without families, for each model.
    mirror : bool, default False
        Average each picture's vector with that of its mirror image.
    pairs : path or DataFrame, optional
        A pair list to use in place of the data set's own.
    protocol : str, optional
        One of the data set's, such as ``"view1"`` or ``"view2"`` for LFW.
    learn : bool, default False
        Learn a template book on the model inside each fold, from the training people.
    unlabelled : bool, default False
        Keep their names from that book, which then finds its own groups.
    method, components, min_orbit, response, pooling : optional
        That book's options, as in :class:`steadface.TemplateModel`.
    out : path, optional
        A folder for ``results.json``, ``scores.csv``, ``roc.csv`` and ``roc.png``.
    align : {"detect", "none"}, default "detect"
        Whether to find and align each face, or to take each picture as it is.
    face : {"largest", "central"} or int, optional
        Which face to take; a number counts from 1 at the left. By default the data set's.
    strict : bool, default False
        Raise at an unreadable file, instead of skipping it. A published protocol always does.
    value_range, bgr : optional
        As in :func:`steadface.load`.
    seed : int, default 0
        Draws the pairs and folds of a data set that has none of its own.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then align pictures and run models.
    jobs, device, progress : optional
        As in :func:`steadface.settings`.

    Returns
    -------
    Benchmark
        The ``accuracy`` over the test folds, with its ``sem``, and the ROC curve.

    Examples
    --------
    Twelve people, each of whose pictures is one pattern under a little noise:

    >>> import numpy as np, steadface
    >>> rng, people = np.random.default_rng(0), np.arange(36) // 3
    >>> pictures = (rng.random((12, 32, 32))[people] + rng.random((36, 32, 32))) / 2
    >>> data = steadface.Dataset(pictures, people)
    >>> steadface.benchmark(data, "pixels", readout="cosine", align="none").auc > 0.9
    True
    """
    options: dict[str, Any] = {
        "method": method,
        "components": components,
        "min_orbit": min_orbit,
        "response": response,
        "pooling": pooling,
    }
    book = _book_options(learn, options)
    if unlabelled and not learn:
        raise InputError("--unlabelled needs --learn")
    with runtime.settings(jobs=jobs, device=device, progress=progress), cluster.using(scheduler):
        output = (
            None if out is None else Output(out, "benchmark", _FILES, inputs=[list_name(pairs)])
        )
        data = open_pairs(dataset, protocol, pairs, seed, columns=columns, strict=strict)
        pair_set = _pairs_of(data)
        blend = make_blend(model, crop, family, weight, value_range=value_range, bgr=bgr)
        # An SVM on few pairs would only blur a similarity that was trained.
        trained = all(one._has_learned_similarity for one in blend.models)
        # An SVM would learn the test pictures by heart, where a threshold cannot.
        leaks = not pair_set.published and pair_set.trains_on_test_pictures()
        readout = readout or ("own" if learn or trained or leaks else "svm")
        check_readout(readout, pair_set)
        check_device(blend.models)
        if learn or readout in SVM_READOUTS:
            devices.torch_device()  # These use PyTorch's GPU, whatever the models do.
        data = data if learn and data.people else data.select(pair_set.rows())
        data = aligned(data, align, face, strict=strict, keep_missed=True)
        data, scores = _score(data, blend, mirror, readout, book, unlabelled, seed)
    photos, pair_set = data.samples, _pairs_of(data)
    settings = {
        "dataset": data.source,
        "pairs": list_name(pairs),
        "columns": data.roles,
        "fingerprints": [one._fingerprint() for one in blend.models],
        "learn": book,
        "align": align,
        "face": data.face,
        "cards": cards_of(dict(zip(blend.names, blend.models, strict=True))),
    }
    labelled_pairs = pair_set.first, pair_set.second, pair_set.same, pair_set.fold
    checksum = digest(photos.checksum, *labelled_pairs)
    # The default book's rendered heads are labelled outside data.
    from_heads = book is not None and (
        unlabelled or any(TemplateModel(one, **book)._recipe().from_heads for one in blend.models)
    )
    used = [*blend.models, zoo.load("signatures")] if from_heads else blend.models
    rules = published.lfw_rules(used, learned=learn, detected=align == "detect")
    (accuracy, sem), curve = rates.accuracy(scores), rates.roc(scores.genuine, scores.impostor)
    lowest = rates.lowest_rate(len(scores.impostor))
    fars = [far for far in _ROC_FARS if far >= lowest]
    # Only one model's own similarity means the same in `verify`.
    similar = readout == "own" or (readout == "cosine" and blend.models[0]._compares_by_cosine)
    reusable = similar and not learn and not mirror and len(blend.members()) == 1
    fresh = without_view1(pair_set, scores)
    result = Benchmark(
        dataset=pair_set.name,
        protocol=pair_set.protocol,
        lfw_rules=rules if pair_set.protocol in ("view1", "view2") else None,
        readout=readout,
        learned=learn,
        unlabelled=unlabelled,
        mirrored=mirror,
        members=[BlendMember(name, box, share) for name, box, _, share in blend.members()],
        accuracy=accuracy,
        sem=sem,
        auc=curve.area(),
        tar_at_1pct_far=curve.true_accepts_at(0.01),
        folds=len(pair_set.test_folds),
        pairs=len(scores),
        published=_published(pair_set, blend, readout, book),
        without_view1=Subset(len(fresh), *rates.accuracy(fresh)) if fresh else None,
        images=len(photos),
        no_face=int(photos.missed.sum()),
        skipped_pairs=pair_set.skipped,
        skipped=list(data.skipped),
        per_fold=_per_fold(scores, reusable),
        roc=RocPoints(fars, [curve.true_accepts_at(far) for far in fars]),
        provenance=provenance.record(settings, seed, checksum),
    )
    if output:
        with output.writing() as folder:
            saved = saved_names(data.names, data.folder)
            names = [saved[name] for name in data.names]
            _save(folder, shareable(result), names, scores, curve)
    return result


def _pairs_of(data: Dataset) -> Pairs:
    assert data.pairs is not None
    return data.pairs


def _book_options(learn: bool, options: dict[str, Any]) -> dict[str, Any] | None:
    given = {name: value for name, value in options.items() if value is not None}
    if given and not learn:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --learn")
    make_recipe(*options.values())  # Refuses a bad choice before the long work.
    return given if learn else None


def _score(
    data: Dataset,
    blend: Blend,
    mirror: bool,
    readout: str,
    book: dict[str, Any] | None,
    unlabelled: bool,
    seed: int,
) -> tuple[Dataset, Scores]:
    """The rows that were used, and the scores of their test pairs."""
    plan = None if book is None else plan_learning(data, seed)
    data = plan.data if plan else data
    photos, pair_set = data.samples, _pairs_of(data)
    for model in blend.models:
        check_unseen(model, photos)
    if plan and unlabelled:
        features = photos.vectors(zoo.load(FEATURES))
        plan = plan.without_names(Learner(features, make_recipe(from_heads=True)))
        del features
    vectors_of = mirror_pooled_vectors if mirror else Samples.vectors

    def members() -> Iterator[Member]:
        parts = blend.members()
        for number, (_, _, model, share) in enumerate(parts, 1):
            title = f"Vectors {number} of {len(parts)}" if len(parts) > 1 else "Vectors"
            scorer = model if book is None else TemplateModel(model, **book)
            yield Member(vectors_of(photos, model, title), share, scorer)

    if plan is None:
        return data, score_pairs(pair_set, members(), readout, photos.missed)
    return data, score_learning(pair_set, plan, members(), readout, photos.missed)


def _published(
    pair_set: Pairs, blend: Blend, readout: str, book: dict[str, Any] | None
) -> published.Published | None:
    task = f"{pair_set.name} {pair_set.protocol}".lower()
    if not published.is_comparable(task, len(pair_set)):
        return None
    if readout in SVM_READOUTS:
        if book is None:
            return published.for_svm(task, blend.names, blend.models, blend.boxes)
    elif len(blend.names) == 1 and not blend.boxes:
        return published.for_cosine(task, blend.names[0], signatures=book is not None)
    return None


def _per_fold(scores: Scores, reusable: bool) -> list[FoldResult]:
    return [
        FoldResult(
            fold + 1,
            len(part),
            rates.balanced_accuracy(part),
            np.asarray(part.threshold).item(0) if reusable else None,
        )
        for fold, part in scores.by_fold().items()
    ]


def _save(
    folder: Path, result: Benchmark, names: list[str], scores: Scores, curve: rates.Roc
) -> None:
    from steadface.experiments.benchmark import report as roc

    roc.write_scores(folder / "scores.csv", names, scores)
    roc.write_curve(folder / "roc.csv", curve, result.per_fold[0].threshold is not None)
    roc.draw_curve(folder / "roc.png", curve, result)
    write_json(folder / "results.json", result)
