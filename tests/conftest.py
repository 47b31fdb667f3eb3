import contextlib
import os
import shutil
import signal
import subprocess
import time

import pytest
from support.java import agent, classes, java  # noqa: F401  They are fixtures.
from support.lab import PERF, ROOT, Lab, need_to_record

# In CI, a test that is skipped for any other reason fails.
EXPECTED_SKIPS = (
    "only perf 7 reads what perf 7 recorded",
    "call chains cannot be deferred here",
    "kernel.perf_event_paranoid is not the usual 2",
    "perf 7 takes minutes to unwind node",
    "other projects' test files are not beside this checkout",
    "this system allows more mappings than a test can use up",
    "this node cannot build a snapshot",
)
FROM_CONDA = tuple(
    f"{name} is not installed"
    for name in (
        "samply",
        "python",
        "python3.14",
        "python3.12",
        "jdk8",
        "newest-node",
        "ruby",
        "rust",
    )
)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        lacks_conda = os.environ.get("WITHOUT_CONDA") and reason.endswith(FROM_CONDA)
        if reason not in EXPECTED_SKIPS and not lacks_conda:
            report.outcome, report.longrepr = "failed", f"CI allows no skip because {reason}"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(params=["moved", "kept"])
def either(request, tmp_path):
    """A lab for each way of treating addresses."""
    return Lab(tmp_path, ["--keep-addresses"] if request.param == "kept" else [])


def unpack(archive, folder):
    subprocess.run(["tar", "-I", "zstd --long=27", "-xf", archive, "-C", folder], check=True)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for archive in sorted((ROOT / "testdata").glob("*.tar.zst")):
        unpack(archive, folder)
    return folder


@pytest.fixture
def case(corpus, lab):
    """Copies a real recording into the lab."""

    def copy(name):
        shutil.copytree(corpus / name, lab.folder, dirs_exist_ok=True)
        return lab

    return copy


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    """Other projects' test files, which are not ours to bundle."""
    archive = ROOT.parent / "shared" / "public" / "files.tar.zst"
    if not archive.exists():
        pytest.skip("other projects' test files are not beside this checkout")
    folder = tmp_path_factory.mktemp("public")
    unpack(archive, folder)
    return folder


@pytest.fixture
def real_perf(lab):
    """Lets `jitinject record` find the perf that judges, in a folder to which mocks can be added."""
    need_to_record()
    (lab.home / "bin").mkdir()
    (lab.home / "bin/perf").symlink_to(PERF)
    lab.env["PATH"] = f"{lab.home}/bin:{lab.env['PATH']}"


@pytest.fixture
def start(lab):
    """Starts a program in a session of its own, and returns when it has made the file `ready`."""
    started = []

    def until_ready(*command):
        options = {
            "cwd": lab.folder,
            "env": lab.env,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        started.append(
            process := subprocess.Popen(command, start_new_session=True, text=True, **options)
        )
        while not (lab / "ready").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        (lab / "ready").unlink()
        return process

    yield until_ready
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
