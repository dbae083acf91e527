"""What ``reproduce`` returns. The fields are the keys of ``results.json``."""

import msgspec

from steadface.base.provenance import Provenance
from steadface.papers.experiment import Check, Values

VERSION = 1


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """One experiment. Values go by table, row and column. One only listed has none of ours."""

    name: str
    shows: str
    photographs: str | None  # The data sets that it needs.
    minutes: float  # About how long it takes on two cores.
    holds: bool | None = None
    quick: bool = False
    checks: list[Check] = []
    ours: Values | None = None
    errors: Values | None = None
    published: Values | None
    published_errors: Values | None
    method: str
    differences: str
    notes: list[str] = []
    figure: str | None = None  # The path of its picture.
    provenance: Provenance | None = None


class Reproduction(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    experiments: list[Outcome]
