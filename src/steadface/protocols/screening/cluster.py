"""Trials on a Dask cluster."""

import platform
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from threadpoolctl import threadpool_limits

import steadface
from steadface.base import progress, runtime
from steadface.base.digests import digest
from steadface.base.errors import InputError, SteadfaceError
from steadface.protocols.screening.exam import Exam
from steadface.protocols.screening.examiner import Examiner
from steadface.protocols.screening.trials import Candidate, Executor, Trial

_CONNECT_SECONDS = 10
_SEND_ATTEMPTS = 3


class _ExamPlugin(WorkerPlugin):
    """Carries the pictures. The scheduler keeps it, and hands it to each worker that joins."""

    def __init__(self, exam: Exam, device: str) -> None:
        self.exam = exam
        self.device = device

    def setup(self, worker: Any) -> None:
        threadpool_limits(1, user_api="blas")  # For good: other screens may share the worker.
        self.examiner = Examiner(self.exam, self.device)

    def teardown(self, worker: Any) -> None:
        self.examiner.stop()


@contextmanager
def cluster_executor(exam: Exam, address: str, folder: Path) -> Iterator[Executor]:
    """Named after the screen's folder, a resumed run's pictures replace a killed run's."""
    name = f"steadface-{digest(platform.node(), folder.resolve().as_uri())[:16]}"
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler {address}: cannot connect ({error})") from error
    with client:
        try:
            _send(client, _ExamPlugin(exam, runtime.current().device), name)
            if not client.nthreads():
                progress.note(f"Waiting for a worker: dask worker {address}")
            yield partial(_execute, client, name)
        except (CancelledError, ConnectionError) as error:
            raise SteadfaceError(
                f"scheduler {address}: the connection is lost; the same command resumes"
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(name)


def _send(client: Client, plugin: _ExamPlugin, name: str) -> None:
    for attempt in range(1, _SEND_ATTEMPTS + 1):
        try:
            client.register_plugin(plugin, name)
            return
        except ImportError as error:
            raise SteadfaceError(f"every worker needs steadface installed ({error})") from error
        except OSError:  # A worker died while it was receiving.
            if attempt == _SEND_ATTEMPTS:
                raise


def _execute(
    client: Client, name: str, candidates: Sequence[Candidate], rung: int
) -> Iterator[list[Trial]]:
    # Dask learns how long tasks take from the start of their keys.
    submit = partial(client.submit, _run_on_worker, name, steadface.__version__)
    futures = {
        submit(candidate, rung, key=f"rung{rung}-{uuid.uuid4().hex}", priority=-place): candidate
        for place, candidate in enumerate(candidates)
    }
    arrivals = as_completed(futures, loop=client.loop, with_results=True, raise_errors=False)
    for batch in arrivals.batches():
        yield [outcome for _, outcome in batch if isinstance(outcome, Trial)]
        for future, outcome in batch:
            if not isinstance(outcome, Trial):
                yield [_explain(future, futures[future], rung)]


def _explain(future: Any, candidate: Candidate, rung: int) -> Trial:
    """Dask moves a dead worker's tasks to others, and gives up on one only after several deaths."""
    try:
        return future.result()
    except KilledWorker:
        return Trial(candidate, rung, 0.0, error="each worker that ran it died", accident=True)


def _run_on_worker(name: str, version: str, candidate: Candidate, rung: int) -> Trial:
    worker = get_worker()
    if version != steadface.__version__:
        raise SteadfaceError(
            f"worker {worker.address} has steadface {steadface.__version__}, and needs {version}"
        )
    return worker.plugins[name].examiner.run(candidate, rung)
