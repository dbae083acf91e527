"""Real processes beside a test."""

import subprocess
import sys
import time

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
