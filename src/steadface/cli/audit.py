import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import steadface
from steadface.base.errors import InputError
from steadface.cli._options import MODEL_HELP, choice
from steadface.cli._output import print_tables
from steadface.cli._subcommand import subcommand


def _words(lists: list[str] | None) -> list[str]:
    return re.findall(r"[^\s,;]+", " ".join(lists or ()).lower())


def _numbers(flag: typer.CallbackParam, lists: list[str] | None) -> list[int]:
    try:
        return [int(word) for word in _words(lists)]
    except ValueError:
        typed = ",".join(lists or ())
        raise InputError(f"--{flag.name} {typed}: expected whole numbers, such as 2,4") from None


def _list(meaning: str, parse: Callable[..., list[Any]] = _words) -> Any:
    return typer.Option(metavar="LIST", help=meaning, callback=parse)


def _verdict(result: "steadface.AuditResult") -> list[str]:
    from steadface.experiments.audit.report.findings import about_baseline, regressions

    return [*map(" ".join, about_baseline(result)), *regressions(result)] if result.baseline else []


@subcommand("objects crop value_range bgr seed scheduler columns jobs device", _verdict)
def command(
    result: "steadface.AuditResult",
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="The folder for report.html, results.json and results.csv."
        ),
    ],
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL",
            help=f"{MODEL_HELP}  [default: pixels v1-like ht-l2 ht-l3]",
        ),
    ] = None,
    suite: Annotated[
        str | None,
        choice(
            "quick|paper|axes",
            "Which experiment to run. quick and paper vary everything at once, as Pinto & "
            "Cox did. axes varies one thing at a time, and finds how much of it each model "
            "tolerates.  [default: quick, or axes with --axes or --photos]",
        ),
    ] = None,
    levels: Annotated[
        list[str] | None,
        _list("For quick and paper: the levels of variation to run, from 0 (none) to 6.", _numbers),
    ] = None,
    background: Annotated[
        list[str] | None,
        _list("For quick and paper: any of the backgrounds none, noise, scrambled and natural."),
    ] = None,
    axes: Annotated[
        list[str] | None,
        _list(
            "For axes: the changes to test. Any of yaw, pitch, roll, position, scale, "
            "light-side, light-above, expression, blur, noise, resolution, occlusion, "
            "background, mask, sunglasses, jpeg, darkness and motion.  [default: all]"
        ),
    ] = None,
    faces: Annotated[
        list[str] | None,
        _list(
            "How many heads to tell apart. quick and paper take any of 2 to 8. axes takes "
            "one number, which is 100 by default.",
            _numbers,
        ),
    ] = None,
    photos: Annotated[
        Path | None,
        typer.Option(
            metavar="PEOPLE",
            help="For axes: use your own photographs instead of heads. Give a folder with a "
            "sub-folder for each person, or a table.",
        ),
    ] = None,
    same_sitting: Annotated[
        bool,
        typer.Option(
            "--same-sitting",
            help="For axes: compare the enrolled image with a changed copy of itself, instead of "
            "an image from another simulated day.",
        ),
    ] = False,
    fmr: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            help="For axes: the false match rate (FMR) that the threshold is set for.  [default: "
            "0.01]",
        ),
    ] = None,
    albedo: Annotated[
        str | None,
        choice(
            "own|equal|shared",
            "How the heads are coloured. own gives each its own skin colour, equal gives all "
            "the same one, and shared leaves only their shapes to differ.  [default: equal, "
            "or own for axes]",
        ),
    ] = None,
    align: Annotated[
        str | None,
        choice(
            "none|truth|detect",
            "truth aligns each face by the renderer's landmarks, and detect by the face "
            "detector's.  [default: truth for models that expect an aligned face, and "
            "otherwise none]",
        ),
    ] = None,
    backgrounds: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder of photographs to put behind the heads, instead of the bundled ones.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The results.json of an earlier audit. Exit with status 1 if a model is clearly "
            "worse than it was there.",
        ),
    ] = None,
) -> None:
    """Find the pose, light, blur or disguise at which a model fails, and write a report.

    The audit renders its own heads, so it needs no data and no download. It can also use other
    objects, or your photographs. If you stop it, the same command resumes.
    """
    from steadface.experiments.audit.report.findings import caveats
    from steadface.experiments.audit.report.tables import fnmr_table, summary_tables
    from steadface.experiments.gated_output import report_folder

    print_tables(filter(None, [fnmr_table(result), *summary_tables(result)]))
    for finding in caveats(result):
        print(*finding)
    print(f"Report: {report_folder(out, baseline, result.passed) / 'report.html'}")
