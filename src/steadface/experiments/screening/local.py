"""Trials on this machine's cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from steadface.base import runtime
from steadface.experiments.screening.runner import TrialRunner
from steadface.experiments.screening.task import ScreeningTask
from steadface.experiments.screening.trials import Candidate, Executor, Trial, litters


@contextmanager
def local_executor(task: ScreeningTask) -> Iterator[Executor]:
    """Threads suffice, since the kernels release the GIL, and they share the pictures."""
    runner = TrialRunner(task, runtime.current().device)

    def execute(candidates: Sequence[Candidate], rung: int) -> Iterator[list[Trial]]:
        futures = [pool.submit(runner.run, litter, rung) for litter in litters(candidates)]
        for future in as_completed(futures):
            yield future.result()

    with runtime.single_threaded_blas(), ThreadPoolExecutor(runtime.current().jobs) as pool:
        try:
            yield execute
        finally:
            runner.stop()
            pool.shutdown(cancel_futures=True)
