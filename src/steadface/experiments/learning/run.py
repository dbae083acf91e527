"""Learn a template book from folders of people, videos, single pictures or renders."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from steadface.base import cluster, provenance, runtime
from steadface.base.errors import InputError, check_choice
from steadface.base.outputs import Output, claim_archive
from steadface.base.results import Result
from steadface.base.storage import PathLike
from steadface.datasets.sources import Columns, Source, several_sources
from steadface.experiments.learning.changes import CHANGES, USUAL_HEADS
from steadface.experiments.learning.lesson import Lesson
from steadface.experiments.learning.orbit_sheet import write_orbit_sheet
from steadface.experiments.learning.sources import TrainingOrbits
from steadface.experiments.learning.stored import load_maker, open_stored
from steadface.representations import zoo
from steadface.representations.signatures import whitening
from steadface.representations.signatures.book_file import write_book
from steadface.representations.signatures.default_book import HEADS
from steadface.representations.signatures.orbits import TRANSFORMATIONS, split_names
from steadface.representations.signatures.prior import fits_default_book
from steadface.representations.signatures.recipe import make_recipe
from steadface.samples.align import Pick
from steadface.samples.crops import CropLike
from steadface.samples.samples import Skipped
from steadface.stimuli.cast import Cast


class Learned(Result, frozen=True):
    """The result of :func:`steadface.learn`. Its table is one row.

    Attributes
    ----------
    out : str
        The book's path, which :func:`steadface.load` takes.
    groups, images : int
        How many people, tracks or orbits it learned from, and how many pictures they hold.
    calibrated : bool
        Whether the book has thresholds of its own.
    eer, eer_without_book : float or None
        The equal error rates of held-out groups, with the book and by its features alone. None if
        none could be held out, or if the groups were found and so may be wrong.
    found : list of list of str, or None
        The pictures and tracks in each group that was found without labels, largest first.
    not_drawn : int
        How many unlabelled images were left out at random, since at most 15,000 are used.

    Examples
    --------
    >>> import numpy as np, steadface
    >>> noise = np.random.default_rng(0).random((36, 32, 32))
    >>> data = steadface.Dataset(noise, people=np.arange(36) // 3)
    >>> steadface.learn(data, "noise.book", features="pixels", align="none")
    <Learned out='noise.book' groups=12 images=36>
    """

    out: str
    method: str
    groups: int
    images: int
    held_out: int  # Groups that served only to calibrate.
    too_small: int  # Groups that were left out, and are not counted above.
    calibrated: bool
    skipped: list[Skipped]
    eer: float | None = None
    eer_without_book: float | None = None
    found: list[list[str]] | None = None
    not_drawn: int = 0

    _headline = "out", "groups", "images"


def learn(
    sources: Source | Iterable[Source],
    out: PathLike,
    *,
    columns: Columns = None,
    unlabelled: bool = False,
    features: zoo.ModelLike | None = None,
    method: str | None = None,
    components: int | None = None,
    min_orbit: int | None = None,
    response: str | None = None,
    pooling: str | Sequence[str] | None = None,
    transform: str | Sequence[str] = (),
    heads: int | None = None,
    objects: PathLike | None = None,
    sheet: PathLike | None = None,
    align: str = "detect",
    face: Pick | None = None,
    strict: bool = False,
    crop: CropLike | None = None,
    value_range: str | tuple[float, float] | None = None,
    bgr: bool | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    jobs: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Learned:
    """Learn what varies within one person's pictures, and write the ``.book`` file ``out``.

    Given photographs of ten people or more, a fifth of them are held out to calibrate the book.

    Parameters
    ----------
    sources : source or iterable of sources
        Pictures of people, as :meth:`steadface.Dataset.open` takes them; videos, or folders of
        them, in which each track of a face is a group; vectors that :func:`steadface.embed` made;
        and ``"heads"``, to render some.
    out : path
        The ``.book`` file to write.
    columns : str or dict, optional
        The roles of a table's columns, as in :meth:`steadface.Dataset.open`.
    unlabelled : bool, default False
        Ignore who the sources say that their pictures show, and find the people. Photographs
        that name nobody, such as those of a plain folder, are always grouped so.
    features : str, path or Representation, optional
        The feature model: by default ``"multiscale-v2"``, or with a ``crop`` or without alignment
        ``"multiscale"``. A :class:`steadface.TemplateLayer` that is not fitted learns first.
        Of vectors, it is the model that made them, which you must name unless it is built in.
    method, components, min_orbit, response, pooling
        As in :class:`steadface.TemplateModel`, but a pooling must be a name.
    transform : str or sequence of str, optional
        Any of ``"shift"``, ``"rotation"`` and ``"scale"``; and for faces ``"turn"``, ``"light"``
        and the audit's axes ``"mask"``, ``"sunglasses"``, ``"blur"``, ``"noise"``,
        ``"resolution"``, ``"occlusion"``, ``"jpeg"``, ``"darkness"`` and ``"motion"``. Each picture
        then becomes a group of its own changed copies. With a change for faces and a network for
        ``features``, the book only shrinks what the change does to the network's vectors, unless
        ``method`` or ``components`` is given.
    heads : int, optional
        How many heads to render. By default as many as for ``signatures``; with an axis, 500.
    objects : {"chairs", "paperclips"} or path, optional
        Objects or a folder of meshes, each turned through a group of views. ``sources`` may then be
        empty, and ``crop`` is ``"whole"`` by default.
    sheet : path, optional
        A ``.png`` or ``.jpg`` file for a contact sheet of the groups.
    align : {"detect", "none"}, default "detect"
        ``"none"`` takes pictures as they are. Each shot of a video is then a group, whatever it
        shows.
    face : {"largest", "central"} or int, optional
        Which face to take, counted from 1 at the left. By default the data set's choice.
    strict : bool, default False
        Raise at the first unusable file, in place of skipping it.
    crop, value_range, bgr
        The feature model's input, as in :func:`steadface.load`.
    seed : int, default 0
        Governs the heads, which groups are held out, and the draw from a large collection.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then make pictures and run the model.
    jobs, device, progress
        As in :func:`steadface.settings`.

    Returns
    -------
    Learned
        The counts of ``groups`` and ``images`` used, of groups ``held_out`` among them and of
        groups ``too_small`` to use; ``out``, ``method``, ``calibrated`` and the files ``skipped``.

    Examples
    --------
    The paper's method gives one value for each orbit, here each of four clips of a turning chair:

    >>> import numpy as np, steadface
    >>> look = {"objects": "chairs", "yaw": "-40:40:20", "size": 64}
    >>> _ = steadface.render("clips", identities=4, movie=True, **look)
    >>> steadface.learn("clips", "chairs.book", features="hog", method="paper", align="none")
    <Learned out='chairs.book' groups=4 images=20>
    >>> steadface.load("chairs.book").transform([np.eye(64)]).shape
    (1, 4)
    """
    listed = several_sources(sources)
    if not listed and objects is None:
        raise InputError("give a source to learn from, or --objects")
    cast = None if objects is None else Cast(objects, "own", seed)
    if cast and crop is None:
        crop = "whole"
    transformations = _parse_transformations(transform)
    if unlabelled and transformations:
        raise InputError("--transform makes the groups, so --unlabelled has none to find")
    choices = method, components, min_orbit, response, pooling
    recipe = make_recipe(*choices)  # Refuses a bad choice before the long work.
    if any(map(callable, recipe.pooling)):
        raise InputError("a book holds no code, so it cannot store a pooling function")
    if heads is not None and not any(map(_is_heads, listed)):
        raise InputError("--heads counts rendered heads, so it needs the source heads")
    _check_suffix(out, (".book",))
    claim_archive(out, "learn", inputs=str(features).split("+"))
    if sheet is not None:
        _check_suffix(sheet := Path(sheet), (".png", ".jpg", ".jpeg"))
        sheet_output = Output(sheet.parent, "learn", {sheet.name: [sheet]})
    with runtime.settings(jobs=jobs, device=device, progress=progress), cluster.using(scheduler):
        opened = [open_stored(source, columns) for source in listed]
        if stored := [data for data in opened if data is not None]:
            if transformations or sheet is not None:
                raise InputError(
                    f"{stored[0].source}: holds vectors, but --transform and --sheet need pictures"
                )
            if len(stored) == len(listed):
                align = stored[0].made_by["align"]
            model = load_maker(stored, features, crop, value_range=value_range, bgr=bgr)
        else:
            if features is None:  # Landmarks are found only on whole, aligned faces.
                features = "multiscale-v2" if align == "detect" and crop is None else "multiscale"
            model = zoo.load(features, crop, value_range=value_range, bgr=bgr)
        recipe = make_recipe(
            *choices, rendered=all(map(_is_heads, listed)), from_heads=fits_default_book(model)
        )
        training = TrainingOrbits(align, face, strict, seed, model._wants_canvas, unlabelled)
        for source, vectors in zip(listed, opened, strict=True):
            if vectors is not None:
                training.add_vectors(vectors)
            elif _is_heads(source) and not set(transformations).isdisjoint(CHANGES):
                training.add_changed_heads(USUAL_HEADS if heads is None else heads, transformations)
            elif _is_heads(source):
                training.add_heads(HEADS if heads is None else heads, seed)
            else:
                training.add_source(source, columns, transformations)
        if cast:
            training.add_objects(cast)
        training.add_unnamed()
        training.check_usable()
        lesson = Lesson(training, model, recipe)
        if sheet is not None:
            shown = [one for one in training.orbits if one.size > 1 or not lesson.found]
            with sheet_output.writing() as folder:
                write_orbit_sheet(folder / Path(sheet).name, shown or training.orbits)
        book = lesson.book(may_mend=(method, components, min_orbit) == (None, None, None))

    usable = lesson.sizes >= recipe.min_orbit
    counts = {"groups": int(usable.sum()), "images": int(lesson.sizes[usable].sum())}
    # Only the last part of each path: a book may be shared, and its owner's folders are private.
    origin: dict[str, object] = {
        "sources": list(map(_last_part, listed)),
        "transform": transformations,
    }
    origin |= {"unlabelled": True} if lesson.found else {}
    if cast:
        origin |= {"objects": [cast.kind], "meshes": cast.digests}
    if recipe.method == "paper" and (projection := book.templates.projection):
        recipe = msgspec.structs.replace(recipe, components=projection.matrix.shape[1])
    learned = {"method": whitening.METHOD} if lesson.mended else msgspec.structs.asdict(recipe)
    settings = learned | origin | counts | {"align": align}
    book.provenance = provenance.record(settings, seed, training.checksum)
    write_book(out, book)
    eer, eer_without_book = lesson.error_rates()
    return Learned(
        os.fspath(out),
        learned["method"],
        **counts,
        held_out=len(lesson.held_out),
        too_small=int((~usable).sum()),
        calibrated=book.calibration is not None,
        skipped=training.skipped,
        eer=eer,
        eer_without_book=eer_without_book,
        found=lesson.found,
        not_drawn=training.not_drawn,
    )


def _last_part(source: Source) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else "data"


def _is_heads(source: Source) -> bool:
    return isinstance(source, str) and source.lower() == "heads"


def _parse_transformations(transform: str | Sequence[str]) -> list[str]:
    names = split_names(transform)
    for name in names:
        check_choice("transform", name, (*TRANSFORMATIONS, *CHANGES))
    return names


def _check_suffix(path: PathLike, suffixes: Sequence[str]) -> None:
    if Path(path).suffix.lower() not in suffixes or Path(path).is_dir():
        raise InputError(f"{path}: expected a file whose name ends in {' or '.join(suffixes)}")
