"""Trials on a Dask cluster."""

import pickle
import platform
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, as_completed

from steadface.base.digests import digest
from steadface.base.errors import InputError, SteadfaceError
from steadface.base.workers import WorkerPayload, connect, received, shipped
from steadface.experiments.screening.runner import TrialRunner
from steadface.experiments.screening.task import ScreeningTask
from steadface.experiments.screening.trials import Candidate, Executor, Trial, litters


class _TaskPayload(WorkerPayload):
    """The task travels as bytes of our own making, since a user's function may be to blame."""

    runner: TrialRunner | None = None

    def __init__(self, task: ScreeningTask) -> None:
        super().__init__()
        try:
            self.packed = cloudpickle.dumps(task)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"the objective cannot be sent to the workers ({error})") from error

    def setup(self, worker: Any) -> None:
        super().setup(worker)
        try:
            self.runner = TrialRunner(pickle.loads(self.packed), self.device)
        except ImportError as error:
            raise SteadfaceError(f"a worker lacks a module of the objective ({error})") from error
        self.packed = b""

    def teardown(self, worker: Any) -> None:
        if self.runner:
            self.runner.stop()


@contextmanager
def cluster_executor(task: ScreeningTask, address: str, folder: Path) -> Iterator[Executor]:
    """Named after the screen's folder, a resumed run's pictures replace a killed run's."""
    name = f"steadface-{digest(platform.node(), folder.resolve().as_uri())[:16]}"
    with connect(address) as client, shipped(client, _TaskPayload(task), name):
        yield partial(_execute, client, name)


def _execute(
    client: Client, name: str, candidates: Sequence[Candidate], rung: int
) -> Iterator[list[Trial]]:
    # Dask learns how long tasks take from the start of their keys.
    submit = partial(client.submit, _run_on_worker, name)
    futures = {
        submit(litter, rung, key=f"rung{rung}-{uuid.uuid4().hex}", priority=-place): litter
        for place, litter in enumerate(litters(candidates))
    }
    arrivals = as_completed(futures, loop=client.loop, with_results=True, raise_errors=False)
    for batch in arrivals.batches():
        yield [trial for _, outcome in batch if isinstance(outcome, list) for trial in outcome]
        for future, outcome in batch:
            if not isinstance(outcome, list):
                yield _explain(future, futures[future], rung)


def _explain(future: Any, litter: list[Candidate], rung: int) -> list[Trial]:
    """Dask moves a dead worker's tasks to others, and gives up on one only after several deaths."""
    try:
        return future.result()
    except KilledWorker:
        error = "each worker that ran it died"
        return [Trial(candidate, rung, 0.0, error=error, accident=True) for candidate in litter]


def _run_on_worker(name: str, litter: list[Candidate], rung: int) -> list[Trial]:
    return received(name).runner.run(litter, rung)
