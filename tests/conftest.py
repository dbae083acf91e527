import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.processes import start_python

from steadface.base import devices
from steadface.cli._main import main

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import ONNX Runtime before steadface does.

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_in_ci_without_a_library((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_in_ci_without_a_library((yield))


def fail_in_ci_without_a_library(report):
    """CI installs every extra, so a test that skipped there would never run anywhere."""
    if os.environ.get("CI") and report.skipped and "could not import" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]}; install '.[dev]'"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of golden vectors, real data and the detector."""
    folder = os.environ.get("STEADFACE_TEST_DATA")
    if not folder:
        reason = "STEADFACE_TEST_DATA does not name the folder of test data"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Keeps fixtures that outlive one test away from the developer's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEADFACE_HOME", str(tmp_path_factory.mktemp("session-home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STEADFACE_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def _no_timed_progress(monkeypatch):
    """What a command prints must not depend on how busy the machine is."""
    monkeypatch.setattr("steadface.base.progress._SECONDS_BETWEEN_LOG_LINES", float("inf"))


@pytest.fixture
def detector(shared, monkeypatch):
    """Stands in for the detector's download."""
    path = shared / "models" / "yunet_n_640_640.onnx"
    monkeypatch.setenv("STEADFACE_DETECTOR", str(path))
    return path


@pytest.fixture
def use_torch(monkeypatch):
    """Call it to send all later work down the GPU path: on a GPU if there is one, else the CPU."""
    torch = pytest.importorskip("torch")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return lambda: monkeypatch.setattr(devices, "torch_device", lambda: device)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Whether it ended with status 2 and a last line that holds all of ``words``."""
        message = self.err.strip().splitlines()[-1] if self.err.strip() else ""
        return self.status == 2 and not self.out and all(str(word) in message for word in words)


@pytest.fixture
def run(capfd):
    """Runs the command in this process."""

    def run_command(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run_command


@pytest.fixture(scope="session")
def lfw_people(shared):
    """Sixty people of LFW View 1's training set, with three photographs each."""
    rows = (line.split() for line in (shared / "data/lfw/peopleDevTrain.txt").open())
    names = [row[0] for row in rows if len(row) == 2 and int(row[1]) >= 3][:60]
    return {name: sorted((shared / "data/lfw" / name).iterdir())[:3] for name in names}


@pytest.fixture
def start():
    """Starts Python processes, and kills those that a test leaves."""
    started = []

    def start_one(*arguments):
        started.append(start_python(*arguments))
        return started[-1]

    yield start_one
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def scheduler():
    """A real scheduler with no worker yet. All that it serves is on loopback."""
    with pytest.importorskip("distributed").LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as made:
        yield made
