"""Real processes beside a test."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

# Options for a Dask worker that serves on loopback alone.
WORKER = ["--nthreads", 1, "--no-nanny", "--host", "127.0.0.1", "--no-dashboard"]
WORKER += ["--dashboard-address", "127.0.0.1:0"]


def start_python(*arguments):
    return subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def with_a_worker_killed(work, doomed, mark, start, scheduler):
    """The result of ``work``. Once ``doomed`` stalls and leaves its ``mark``, it is replaced."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            wait_until(lambda: mark.exists() or running.done())
            doomed.kill()
            start("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *WORKER)
            result = running.result(300)
            assert mark.exists()
            assert not scheduler.scheduler.worker_plugins.keys() - {"shuffle"}
        finally:
            scheduler.close()
    return result
