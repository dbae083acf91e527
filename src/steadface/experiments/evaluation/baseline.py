"""The gate: is a model worse than in an earlier run on the same pictures?"""

from pathlib import Path

import numpy as np

from steadface.base.errors import InputError
from steadface.datasets.tables.score_columns import is_called_distance
from steadface.experiments.counterparts import counterparts
from steadface.experiments.evaluation.inputs import Inputs
from steadface.experiments.evaluation.outputs import ModelOutput
from steadface.experiments.evaluation.pairing import (
    AT_THRESHOLD,
    FAILURES,
    Attempts,
    as_difference,
    fail_alike,
)
from steadface.experiments.evaluation.results import VERSION, Evaluation, GateCheck, ModelResult
from steadface.experiments.gated_output import read_baseline
from steadface.scores import gate
from steadface.scores.intervals import MOST_CLUSTERS, Estimate
from steadface.scores.stored import restore


def read_results(path: Path) -> Evaluation:
    return read_baseline(path, Evaluation, VERSION, "the results of `evaluate`")


class EvaluationBaseline:
    """Call :meth:`match`, then :meth:`add` each model, then :meth:`check`.

    Whatever cannot be compared is refused, so it never passes.
    """

    def __init__(
        self,
        path: Path,
        fmr: float | None,
        threshold: float | None,
        across: str | None,
        gallery: str | None,
        fpir: float | None,
    ) -> None:
        """A setting that is None becomes the baseline's."""
        self._path, self._results = path, read_results(path)
        self.fmr, self.suspects = self._results.target_fmr, self._results.suspects
        self.threshold = self._results.threshold if threshold is None else threshold
        self._inherits_threshold = threshold is None and self.threshold is not None
        settings = self._results.provenance.settings
        self.across, self.gallery = (
            across or settings.get("across"),
            gallery or settings.get("gallery"),
        )
        self.fpir = settings.get("fpir") if self.gallery else None
        self._models = {model.model: model for model in self._results.models}
        self._by_person = self._results.version > 1  # Whether it weighed all people the same.
        self._people = 0
        self._matched: dict[str, ModelResult] = {}
        self._tests: dict[tuple[str, str], gate.Paired] = {}  # By model and measure.
        self._added: dict[str, tuple[ModelResult, gate.GateSummary]] = {}
        if fmr not in (None, self.fmr):
            raise InputError(
                f"{path}: was made at --fmr {self.fmr:g}, not {fmr:g}; "
                "leave --fmr out, or make a new baseline"
            )
        for name, given in ("across", across), ("gallery", gallery):
            if given and not settings.get(name):
                raise InputError(f"{path}: was made without --{name}; make a new baseline with it")
        if fpir not in (None, self.fpir):
            raise InputError(
                f"{path}: was not made with --gallery and --fpir {fpir:g}, so its searches cannot "
                "be compared at that rate; leave --fpir out, or make a new baseline with both"
            )

    def match(self, inputs: Inputs, gallery_checksum: str | None) -> None:
        """Find each model's counterpart, before the work."""
        data, identities, outputs, _ = inputs
        self._people = identities.persons
        same_data = identities.checksum == self._results.provenance.data_checksum
        if not same_data or self._results.pictures not in (None, len(data)):
            raise InputError(
                f"{self._path}: was made on other pictures, people or pairs than those of "
                f"{data.source}; run the earlier model on these for a new baseline"
            )
        if gallery_checksum != self._results.provenance.settings.get("gallery_checksum"):
            raise InputError(
                f"{self._path}: its gallery held other pictures than those with {self.gallery}; "
                "run the earlier model on these for a new baseline"
            )
        measures = ["fnmr", "eer", FAILURES] + ["frr", *AT_THRESHOLD.values()] * self._by_person
        if self.gallery:
            measures.append("fnir")
        sizes = dict.fromkeys(measures, 4 * min(identities.persons, MOST_CLUSTERS))
        for model in self._models.values():
            if {name: len(one.influence) for name, one in model.pairing.items()} != sizes:
                raise InputError(f"{self._path}: the `pairing` of {model.model} is damaged")
        earlier = {name: model.fingerprint for name, model in self._models.items()}
        names = counterparts({output.name: output.fingerprint for output in outputs}, earlier)
        for output in outputs:
            if output.name not in names:
                raise InputError(
                    f"{self._path}: cannot tell which of its models ({', '.join(earlier)}) to "
                    f"compare {output.name} with; use the same file name, or one model in each run"
                )
            self._matched[output.name] = self._models[names[output.name]]
            self._check_direction(output, self._matched[output.name])

    def add(self, new: ModelResult, attempts: Attempts) -> None:
        """Keep what the gate needs of a model, whose scores can then be freed."""
        old = self._matched[new.model]
        before = {name: restore(stored) for name, stored in old.pairing.items()}
        after = {name: restore(stored) for name, stored in new.pairing.items()}
        sign = -1 if new.distance else 1
        if not self._by_person:
            after = attempts.tested_rates(self.fmr, sign * new.threshold, by_person=False)
        measures = ["fnmr", "eer"]
        if self._by_person and not fail_alike(after[FAILURES], before[FAILURES]):
            # Giving up on hard pictures improves the other rates, and acquiring them harms those.
            acquires_more = new.failed_to_acquire < old.failed_to_acquire
            measures = ["frr"] if acquires_more else [*measures, "frr"]
        if new.failed_to_acquire > old.failed_to_acquire:
            measures.append(FAILURES)
        if self.threshold is not None:
            measures.insert(1, "fmr")
        if self.gallery:
            measures.insert(0, "fnir")
        for measure in measures:
            key = measure if self.threshold is None else AT_THRESHOLD.get(measure, measure)
            if self._by_person:
                paired = after[key], before[key]
            elif key in before:
                paired = gate.without_heavy_people(
                    (after[key], before[key]), attempts.with_failures()
                )
            else:  # Version 1 kept the rates at its threshold, but not whose errors they were.
                rate = after[key]
                if measure != "fmr":
                    rate, _ = gate.without_heavy_people((rate, rate), attempts.with_failures())
                nobody = np.zeros_like(rate.influence)
                paired = rate, Estimate(getattr(old, measure), nobody, rate.dof)
            self._tests[new.model, measure] = paired
        # No rate can be read at a threshold for scores that run the other way.
        threshold = old.threshold if old.distance == new.distance else None
        summary = gate.summarise(
            new.model, old.model, new.threshold, threshold, attempts.scores, sign
        )
        self._added[new.model] = new, summary

    def check(self) -> tuple[list[GateCheck], list[gate.GateSummary]]:
        """Make all the tests of the run, with one correction for their number."""
        losses, checks, summaries = gate.losses(self._tests), [], []
        for name, (new, summary) in self._added.items():
            old = self._matched[name]
            own = [(measure, loss) for (model, measure), loss in losses.items() if model == name]
            for measure, loss in own:
                figures = getattr(old, measure), getattr(new, measure), as_difference(loss)
                checks.append(GateCheck(name, old.model, measure, *figures, gate.fails(loss)))
            summaries.append(gate.with_largest_loss(summary, own, self._people))
        return checks, summaries

    def _check_direction(self, new: ModelOutput, old: ModelResult) -> None:
        """Scores may turn into distances, or back, only where their heading says so."""
        if new.distance == old.distance:
            return
        if self._inherits_threshold:
            raise InputError(
                f"{new.name}: its scores run the other way from those in {self._path}, so that "
                f"threshold of {self.threshold:g} does not apply; give --threshold"
            )
        headings = new.heading or "", old.heading or ""
        if self._by_person and [*map(is_called_distance, headings)] == [new.distance, old.distance]:
            return
        now, then = ("lower", "higher") if new.distance else ("higher", "lower")
        raise InputError(
            f"{new.name}: genuine pairs score {now} than impostor pairs, but in {self._path} they "
            f"scored {then}; if that is meant, make a new baseline"
        )
