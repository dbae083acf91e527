"""``python:MODULE:CALLABLE``: any function from pictures to vectors."""

import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from steadface.base.errors import InputError
from steadface.representations.adapters.foreign import Batch, ForeignModel, Network, first_line
from steadface.samples.crops import CropLike, parse_crop

_MAX_SIDE = 4096
_ONE_CALL_AT_A_TIME = threading.RLock()


class PythonModel(ForeignModel):
    """A callable that takes a list of uint8 pictures and returns one row for each.

    ``target`` is ``"MODULE:CALLABLE"``, where MODULE is a module's name or a ``.py`` file. The
    callable's attributes ``size``, ``grey``, ``crop`` and ``aligned`` declare its input.
    """

    _kind = "python"

    def __init__(self, target: str, crop: CropLike | None = None) -> None:
        self.target = target
        self.crop = crop

    @property
    def _name(self) -> str:
        return f"python:{self.target}"

    def _load(self) -> Network:
        function = self._find()

        def run(batch: Batch) -> Any:
            with _ONE_CALL_AT_A_TIME, self._users_code():
                return function(batch)

        crop = getattr(function, "crop", None)
        return Network(
            run,
            checksum=None,
            size=self._parse_size(getattr(function, "size", None)),
            grey=bool(getattr(function, "grey", False)),
            aligned=bool(getattr(function, "aligned", False)),
            crop=parse_crop("whole" if crop is None else crop),
            batch_size=32,
            concurrent=False,
        )

    def _find(self) -> Callable[[Batch], Any]:
        location, _, attribute = (part.strip() for part in self.target.rpartition(":"))
        if not location or not attribute:
            raise InputError(f"{self._name}: expected python:MODULE:CALLABLE")
        folder = Path.cwd()  # `python` looks here for modules, but an installed command does not.
        if location.endswith(".py"):
            file = Path(location).expanduser().resolve()
            if not file.is_file():
                raise InputError(f"{self._name}: {location}: no such file")
            folder, location = file.parent, file.stem
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        with self._users_code():
            function = attrgetter(attribute)(import_module(location))
        if not callable(function):
            raise InputError(f"{self._name}: {attribute} is not callable")
        return function

    def _parse_size(self, size: Any) -> tuple[int, int] | None:
        if size is None:
            return None
        sides = np.ravel(size)
        if (
            sides.dtype.kind not in "iu"
            or len(sides) not in (1, 2)
            or not (2 <= sides.min() <= sides.max() <= _MAX_SIDE)
        ):
            raise InputError(
                f"{self._name}: its size must be a side or (width, height), "
                f"from 2 to {_MAX_SIDE} pixels, not {size!r}"
            )
        return int(sides[0]), int(sides[-1])

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        """Keep its prints out of our JSON, and say in one line where it failed."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [
                f" ({Path(frame.filename).name}, line {frame.lineno})"
                for frame in frames
                if frame.filename != __file__ and "importlib" not in frame.filename
            ]
            raise InputError(
                f"{self._name}: {type(error).__name__}: {first_line(error)}{''.join(theirs[:1])}"
            ) from error
