"""An audit against an earlier one: has any model got worse by more than the noise?"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist

import msgspec
import numpy as np

from steadface.base.errors import InputError
from steadface.base.formats import check_version
from steadface.base.storage import PathLike
from steadface.protocols.audit.results import (
    SPLITS,
    VERSION,
    AuditResult,
    Comparison,
    Condition,
    Regression,
    Row,
)
from steadface.protocols.audit.subjects import Subject
from steadface.protocols.counterparts import counterparts

FALSE_ALARMS = 0.05  # The chance that an equally good model fails anywhere at all.
_MOST_BYTES = 50_000_000


def read_results(path: PathLike) -> AuditResult:
    file = Path(path)
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise ValueError(f"larger than {_MOST_BYTES // 10**6} MB")
        content = json.loads(file.read_bytes())
        check_version(file, content, VERSION)
        return msgspec.convert(content, AuditResult)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{file}: not the results.json of an audit ({error})") from error


class Baseline:
    """Call :meth:`check_comparable`, which finds each model's counterpart, then :meth:`compare`."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.result = path, read_results(path)
        self._rows = {(row.model, row.condition): row for row in self.result.rows}
        self._old_names: dict[str, str] = {}

    def check_comparable(
        self,
        suite: str,
        albedo: str,
        photographs: int,
        subjects: Sequence[Subject],
        conditions: Sequence[Condition],
        objects: str | None = None,
    ) -> None:
        """What is not compared would always pass, so refuse it before the long run."""
        old = self.result
        albedos = {row.albedo for row in old.rows} - {albedo}
        known = old.provenance.settings.get("fingerprints") or {}
        self._old_names = counterparts(
            {subject.name: subject.fingerprint for subject in subjects},
            {name: known.get(name) for name in old.models},
        )
        unmatched = [one.name for one in subjects if one.name not in self._old_names]
        names = self._old_names.values()
        if old.suite != suite:
            cause = f"is of the suite {old.suite}, not {suite}"
        elif old.provenance.settings.get("objects_checksum") != objects:
            cause = "is of other heads or objects"
        elif albedos:
            cause = f"used the albedo {albedos.pop()}, not {albedo}"
        elif photographs and old.photographs not in (0, photographs):
            cause = f"used a pool of {old.photographs} backgrounds, not {photographs}"
        elif unmatched:
            cause = f"holds {', '.join(old.models) or 'no model'}, but not {', '.join(unmatched)}"
        elif not all(any((name, one) in self._rows for one in conditions) for name in names):
            cause = "shares no condition with this audit"
        else:
            return
        raise InputError(f"{self.path}: the baseline {cause}")

    def compare(self, rows: Sequence[Row]) -> Comparison:
        """Test each row, and each whole curve, in which many small falls add up."""
        curves: dict[tuple, list[tuple[Row, Row]]] = defaultdict(list)
        for row in rows:
            if old := self._rows.get((self._old_names[row.model], row.condition)):
                curves[row.model, row.axis, row.background, row.faces].append((old, row))
        single = [[pair] for curve in curves.values() for pair in curve]
        tests = single + [curve for curve in curves.values() if len(curve) > 1]
        deviations = NormalDist().inv_cdf(1 - FALSE_ALARMS / len(tests))  # Bonferroni's bound.
        falls = [_fall(pairs, deviations) for pairs in tests]
        return Comparison(
            compared=len(single),
            unmatched=[],
            regressions=[fall for fall in falls if fall.baseline - fall.accuracy > fall.noise],
        )


def _fall(pairs: Sequence[tuple[Row, Row]], deviations: float) -> Regression:
    """The mean change over ``pairs`` of an old and a new row, with its noise."""
    variance = sum(_variance_of_change(old, new) for old, new in pairs) / len(pairs) ** 2
    baseline, accuracy = np.mean([(old.accuracy, new.accuracy) for old, new in pairs], axis=0)
    row = pairs[0][1]
    return Regression(
        row.model,
        row.axis,
        row.level if len(pairs) == 1 else None,
        row.unit,
        row.background,
        row.faces,
        float(baseline),
        float(accuracy),
        noise=deviations * float(np.sqrt(variance)),
    )


def _variance_of_change(old: Row, new: Row) -> float:
    """That of two binomial counts with one rate, or what the splits show if that is more."""
    rate = (old.accuracy + new.accuracy) / 2
    counted = rate * (1 - rate) * (1 / old.trials + 1 / new.trials)
    return max(counted, (old.std**2 + new.std**2) / SPLITS)
