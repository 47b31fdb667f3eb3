"""Makes chosen system calls of jitinject fail, or stops it at one, with strace."""

import contextlib
import os
import signal
import subprocess

from .lab import JITINJECT

ONE_THREAD = ("--threads", "1")  # so that calls come in one order


def strace(lab, *options):
    # LeakSanitizer cannot work in a process that is being traced.
    lab.env["ASAN_OPTIONS"] = "exitcode=99:detect_leaks=0"
    return ["strace", "-qqy", *options, JITINJECT]


def calls(lab, names, *arguments):
    """Runs jitinject, and gives a line for each of its calls of these names."""
    log = lab.home / "calls"
    lab.run(*strace(lab, "-o", log, "-e", f"trace={names}"), *arguments, *ONE_THREAD)
    return log.read_text().splitlines()


def failing(lab, name, when, error, *arguments):
    """Runs jitinject so that calls of this name fail. `when` is a number, or `N+`."""
    options = ["-o", "/dev/null", "-e", f"inject={name}:error={error}:when={when}"]
    return lab.run(*strace(lab, *options), *arguments, *ONE_THREAD, code=None)


@contextlib.contextmanager
def stopped_once_open(lab, path, *arguments):
    """Stops jitinject when it has first mapped and closed `path`, for the length of the block.

    Afterwards, the result has the run's `returncode` and what it `said`.
    """
    reader, writer = os.pipe()
    options = ["-f", "-o", f"/dev/fd/{writer}", "-P", path, "-e", "trace=close"]
    command = strace(lab, *options, "-e", "inject=close:signal=STOP:when=1")
    with subprocess.Popen(
        [*command, *arguments, *ONE_THREAD],
        cwd=lab.folder,
        env=lab.env,
        stderr=subprocess.PIPE,
        pass_fds=[writer],
    ) as run:
        os.close(writer)
        with open(reader) as log:
            pid = int(next(line for line in log if "stopped by SIGSTOP" in line).split()[0])
            try:
                yield run
            finally:
                os.kill(pid, signal.SIGCONT)
                run.said = run.stderr.read().decode()
                run.wait()
