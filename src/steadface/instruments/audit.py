"""``audit``: where a model breaks, measured on rendered heads."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict

from steadface.base import provenance, runtime
from steadface.base.errors import InputError, check_choice
from steadface.base.formats import write_csv, write_json
from steadface.base.sharing import shareable
from steadface.base.storage import PathLike
from steadface.instruments._gate import GatedOutput, results_file
from steadface.instruments._models import (
    Models,
    as_list,
    cards_of,
    check_unseen_meshes,
    load_models,
    name_models,
)
from steadface.protocols.audit.baseline import Baseline
from steadface.protocols.audit.levels import DESIGNS, Levels
from steadface.protocols.audit.matching import Matching
from steadface.protocols.audit.results import VERSION, AuditResult
from steadface.protocols.audit.studio import ALIGNMENTS
from steadface.protocols.audit.subjects import Subject
from steadface.protocols.audit.suite import Suite
from steadface.protocols.audit.summary import Summary
from steadface.samples.crops import CropLike
from steadface.stimuli.cast import Cast
from steadface.stimuli.heads import ALBEDOS

DEFAULT_MODELS = ("pixels", "v1-like", "ht-l2", "ht-l3")
_FILES = "results.json", "results.csv", "report.html"


def audit(
    models: Models = (),
    *,
    out: PathLike | None = None,
    suite: str = "quick",
    levels: Sequence[int] = (),
    background: str | Sequence[str] = (),
    axes: str | Sequence[str] = (),
    faces: int | Sequence[int] = (),
    objects: PathLike | None = None,
    albedo: str | None = None,
    align: str | None = None,
    backgrounds: PathLike | None = None,
    baseline: PathLike | None = None,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> AuditResult:
    """Measure how well models name rendered heads as pose, size, light and background change.

    Answers are cached by model and condition, so a second run is quick and a stopped one resumes.

    Parameters
    ----------
    models : one model, several, or a mapping from the names to show to the models. By default
        ``pixels``, ``v1-like``, ``ht-l2`` and ``ht-l3``.
    out : the folder for ``report.html``, ``results.json`` and ``results.csv``. None writes nothing.
    suite : ``"quick"`` or ``"paper"``, which vary everything at once and train SVMs, or ``"axes"``,
        which varies one thing at a time and matches by the model's own similarity.
    levels, background : the levels (0 to 6) and kinds of background (``"none"``, ``"noise"``,
        ``"scrambled"``, ``"natural"``) in place of those of ``quick`` or ``paper``.
    axes : the axes to run, in place of all.
    faces : how many heads to tell apart: any of 2 to 8, or for ``axes`` one number (50).
    objects : in place of heads, ``"chairs"``, ``"paperclips"`` or a folder of meshes. Models see
        them whole and unaligned.
    albedo : ``"own"`` skin colours (the default of ``axes``), an ``"equal"`` one (that of the
        others), or ``"shared"`` paint on bald heads.
    align : ``"none"``, ``"truth"`` (the renderer's landmarks) or ``"detect"``. By default ``truth``
        for models that expect an aligned face, and ``none`` for the others.
    backgrounds : a folder of photographs, in place of the bundled few.
    baseline : an earlier ``results.json``. The result's ``passed`` is false if a model is worse;
        if the baseline lies in ``out``, such a run is saved in ``out/failed``.
    crop, value_range, bgr : as in :func:`steadface.load`.
    seed : draws the views, backgrounds and noise. The heads are always the same.
    jobs, device, progress : as in :func:`steadface.settings`.
    """
    check_choice("suite", suite, [*DESIGNS, "axes"])
    albedo = albedo or ("own" if suite == "axes" else "equal")
    check_choice("albedo", albedo, ALBEDOS)
    check_choice("align", align or "none", ALIGNMENTS)
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    if objects is not None and align not in (None, "none"):
        raise InputError(f"objects have no face, so align must be none, not {align}")
    checksum = None if objects is None else Cast(objects).checksum
    picked = map(as_list, (levels, background, axes, faces))
    with runtime.settings(jobs=jobs, device=device, progress=progress):
        named = name_models(models) or name_models(DEFAULT_MODELS)
        loaded = load_models(named.values(), crop, value_range=value_range, bgr=bgr)
        if objects is not None:
            check_unseen_meshes(loaded, Cast(objects))
        subjects = [
            Subject(name, model, align, objects is None)
            for name, model in zip(named, loaded, strict=True)
        ]
        earlier = None if baseline is None else Baseline(results_file(baseline))
        plan = _plan(suite, albedo, objects, backgrounds, seed, *picked)
        if earlier:
            earlier.check_comparable(
                suite, albedo, plan.photographs, subjects, plan.conditions, checksum
            )
        report = None if out is None else GatedOutput(out, "audit", _FILES, baseline)

        summary = Summary(plan.run(subjects), plan.conditions, seed)
        rows = [row for subject in subjects for row in summary.rows(subject, albedo)]
        tones = [head.skin_tone or 0.0 for head in plan.studio.heads]
        by_tone = subjects if (suite, albedo, objects) == ("axes", "own", None) else []
        settings = {
            "albedo": albedo,
            "size": plan.studio.size,
            **plan.settings,
            "backgrounds": None if backgrounds is None else os.fspath(backgrounds),
            "objects": None if objects is None else os.fspath(objects),
            "objects_checksum": checksum,
            "crop": crop,
            "cards": cards_of(dict(zip(named, loaded, strict=True))),
            "fingerprints": {subject.name: subject.fingerprint for subject in subjects},
        }
        result = AuditResult(
            version=VERSION,
            suite=suite,
            rows=rows,
            tolerances=[one for subject in subjects for one in summary.tolerances(subject)],
            confusions=[one for subject in subjects for one in summary.confusions(subject)],
            skin_tones=[one for subject in by_tone for one in summary.skin_tones(subject, tones)],
            baseline=earlier.compare(rows) if earlier else None,
            photographs=plan.photographs,
            provenance=provenance.record(settings, seed, plan.checksum),
        )
        if report:
            with report.writing(result.passed) as folder:
                _save(folder, shareable(result), plan)
    return result


def _plan(
    suite: str,
    albedo: str,
    objects: PathLike | None,
    folder: PathLike | None,
    seed: int,
    levels: list[int],
    kinds: list[str],
    axes: list[str],
    faces: list[int],
) -> Suite:
    if suite != "axes":
        if axes:
            raise InputError(f"the suite {suite} has no axes to pick from; use the suite axes")
        design = DESIGNS[suite]
        return Levels(
            design,
            levels=levels,
            kinds=kinds,
            faces=faces,
            albedo=albedo,
            objects=objects,
            folder=folder,
            seed=seed,
        )
    if levels or kinds or len(faces) > 1:
        raise InputError("the suite axes takes one number of faces, and no levels or background")
    count = faces[0] if faces else None
    return Matching(
        axes=axes, faces=count, albedo=albedo, objects=objects, folder=folder, seed=seed
    )


def _save(folder: Path, result: AuditResult, plan: Suite) -> None:
    from steadface.report.audit.page import write_report

    write_json(folder / "results.json", result)
    write_csv(folder / "results.csv", map(asdict, result.rows))
    examples = {condition: picture.pixels() for condition, picture in plan.examples.items()}
    write_report(folder / "report.html", result, examples, plan.studio.portraits)
