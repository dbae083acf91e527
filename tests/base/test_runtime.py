import itertools
import subprocess
import sys
import threading

import pytest
from threadpoolctl import threadpool_info

import steadface
from steadface.base import progress, runtime


@pytest.mark.parametrize("jobs", [1, 3])
def test_parallel_map_keeps_order_and_reads_only_a_little_ahead(jobs):
    source = itertools.count()
    with steadface.settings(jobs=jobs):
        squares = runtime.parallel_map(lambda number: number**2, source)
        assert list(itertools.islice(squares, 20)) == [number**2 for number in range(20)]
        squares.close()
    assert next(source) <= 20 + 2 * jobs


def start_a_map_whose_second_item_waits():
    started, release, finished = (threading.Event() for _ in range(3))

    def work(number):
        if number:
            started.set()
            release.wait(5)
            finished.set()

    with steadface.settings(jobs=2):
        next(results := runtime.parallel_map(work, range(2)))
    assert started.wait(5)
    return results, release, finished


def test_a_closed_map_ends_its_running_work_but_joins_no_thread(monkeypatch):
    """The collector may close it inside ``threading``, which then holds the lock of ``join``."""
    results, release, finished = start_a_map_whose_second_item_waits()
    joined = []
    monkeypatch.setattr(threading.Thread, "join", lambda thread, *_: joined.append(thread))
    threading.Timer(0.1, release.set).start()
    results.close()
    assert finished.is_set() and not joined


def test_a_map_that_another_thread_collects_waits_for_nothing():
    results, release, finished = start_a_map_whose_second_item_waits()
    (collector := threading.Thread(target=results.close)).start()
    collector.join()
    assert not finished.is_set()
    release.set()


@pytest.mark.parametrize("jobs", [1, 2])
def test_workers_start_no_threads_of_their_own(jobs):
    def work(_):
        inner = set(runtime.parallel_map(lambda _: threading.get_ident(), range(4)))
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return inner == {threading.get_ident()} and blas <= {1}

    with steadface.settings(jobs=jobs):
        assert all(runtime.parallel_map(work, range(4)))


@pytest.mark.parametrize("jobs", [1, 2])
def test_apples_blas_is_limited_on_each_thread_and_then_freed(jobs, monkeypatch):
    class Accelerate(threading.local):
        single = 0

        def BLASGetThreading(self):
            return self.single

        def BLASSetThreading(self, single):
            self.single = single

    library = Accelerate()
    monkeypatch.setattr(runtime, "_accelerate", lambda: library)
    with steadface.settings(jobs=jobs):
        assert list(runtime.parallel_map(lambda _: library.single, range(4))) == [1] * 4
    with runtime.single_threaded_blas():
        assert library.single == 1
    assert library.single == 0


def test_the_command_limits_apples_blas_before_numpy_loads(monkeypatch):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    script = """
import os, sys
from steadface.cli._main import main
def watch(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        os._exit(40 + int(os.environ["VECLIB_MAXIMUM_THREADS"]))
sys.addaudithook(watch)
main()
"""
    assert subprocess.run([sys.executable, "-c", script, "models"]).returncode == 41


def test_settings_nest_and_come_back():
    before = runtime.current()
    with steadface.settings(jobs=5, progress=True), steadface.settings(device="cuda"):
        assert runtime.current() == runtime.Settings(5, "cuda", True)
    assert runtime.current() == before


@pytest.mark.parametrize("bad", [{"jobs": 0}, {"device": "gpu"}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(steadface.InputError, match=next(iter(bad))), steadface.settings(**bad):
        pass


def test_a_missing_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "is_available", lambda: False)
    with (
        pytest.raises(steadface.InputError, match="no CUDA GPU"),
        steadface.settings(device="cuda"),
    ):
        steadface.load("ht-l2").transform([])


def test_progress_is_silent_unless_asked_for_and_then_goes_to_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", -1)
    assert list(progress.track("ab", "[red]Work")) == ["a", "b"]
    assert capsys.readouterr() == ("", "")
    with steadface.settings(progress=True):
        list(progress.track("ab", "[red]Work"))
    out, err = capsys.readouterr()
    assert not out
    assert "[red]Work: 50%, 0:00:00 left" in err
