"""Outputs that move to another machine, and runs that share a folder or a cache."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.dumps import Dump
from support.lab import JITINJECT, OUTPUT, UNKNOWN, Lab
from support.recordings import CODE, Recording, jit_process


def prepare(lab, name="f"):
    return lab.given(jit_process().sample(20, CODE), Dump().load(10, CODE, name))


def carry(lab, tmp_path, names):
    """To a place with an empty HOME, leaving nothing behind."""
    viewer = Lab(tmp_path / "elsewhere")
    for name in names:
        shutil.move(lab / name, viewer.folder)
    shutil.rmtree(lab.folder)
    shutil.rmtree(lab.home)
    return viewer


def test_the_output_and_image_are_enough_for_a_viewer(case, tmp_path):
    lab = case("wasmtime")
    lab.jitinject()
    viewer = carry(lab, tmp_path, [OUTPUT, lab.image().name])
    report = ["report", "-i", OUTPUT, "--stdio"]
    assert "hotLeaf" not in viewer.perf(*report).text
    viewer.perf("buildid-cache", "-a", viewer.image())
    assert "hotLeaf" in viewer.perf(*report).text


@pytest.mark.unsanitized
@pytest.mark.parametrize("injected", ["before", "after"])
def test_a_live_recording_travels(lab, tmp_path, injected):
    script = "function spin() { for (let i = 0, x = 0; i < 1e8; i++) x ^= i; } spin()"
    lab.record("-g", "node", "--perf-prof", "-e", script)
    if injected == "before":
        lab.jitinject()
        viewer = carry(lab, tmp_path, [OUTPUT, lab.image().name])
        viewer.perf("buildid-cache", "-a", viewer.image())
    else:
        viewer = carry(lab, tmp_path, ["perf.data", *lab.folder.glob("jit-*.dump")])
        viewer.jitinject()
    report = viewer.perf("report", "-i", OUTPUT, "--stdio").text
    assert "JS:*spin" in report or "LazyCompile:*spin" in report  # The second is node 18's.


@pytest.mark.parametrize(("options", "name"), [([], "f"), (["--no-buildid-cache"], UNKNOWN)])
def test_the_cache_serves_when_the_image_is_gone(lab, options, name):
    prepare(lab).jitinject(*options)
    lab.image().unlink()
    assert lab.leaves() == [name]


def test_the_cache_may_be_on_another_file_system(lab):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        prepare(lab).env["PERF_BUILDID_DIR"] = cache
        assert lab.jitinject().said == ""
        lab.image().unlink()
        assert (
            lab.perf(
                "--buildid-dir", cache, "script", "--no-demangle", "-F", "ip,sym", "-i", OUTPUT
            ).text.split()[1]
            == "f"
        )


def test_a_cache_that_cannot_be_written_is_only_a_warning(lab):
    assert (
        "warning: the image is not in the build-id cache"
        in prepare(lab).jitinject("--buildid-dir", "perf.data/x").said
    )
    assert lab.leaves() == ["f"]


def test_a_rerun_neither_doubles_an_image_nor_breaks_an_output(lab):
    for output in ("first", "second"):
        prepare(lab).jitinject("-o", output)
    assert [path.samefile(lab.image()) for path in lab.home.rglob("elf")] == [True]
    for name in "gh":
        prepare(lab, name).jitinject("-o", name, "--image", "code.so")
    assert [lab.leaves(name) for name in ("first", "second", "g", "h")] == [
        ["f"],
        ["f"],
        ["g"],
        ["h"],
    ]


@pytest.mark.parametrize("image", ["perf.data", OUTPUT, "."])
def test_the_image_replaces_nothing_of_ours(lab, image):
    before = prepare(lab).files()
    assert "the image" in lab.jitinject("--image", image, code=1).said
    assert lab.files() == before


def test_runs_at_once_do_not_disturb_each_other(case):
    lab = case("node20")
    runs = [
        subprocess.Popen(
            [JITINJECT, "-o", f"out{n % 6}"], cwd=lab.folder, env=lab.env, stderr=subprocess.PIPE
        )
        for n in range(8)
    ]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 8
    assert len({(lab / f"out{n}").read_bytes() for n in range(6)}) == 1
    assert not [*lab.folder.glob(".jitinject*"), *lab.home.rglob(".jitinject*")]
    lab.image().unlink()
    assert any(name.startswith("JS:") for name in lab.leaves("out0"))


def test_a_folder_that_perf_takes_for_a_map(lab):
    with tempfile.TemporaryDirectory(prefix="perf-1", dir="/tmp") as folder:
        prepare(lab).jitinject("-o", Path(folder, "out"), "--no-buildid-cache")
        assert lab.leaves(Path(folder, "out")) == ["f"]


def test_the_cache_has_the_image_when_the_pid_lives_in_another_mount_namespace(lab, monkeypatch):
    monkeypatch.setattr("support.recordings.cannot_be_alive", lambda pid: True)
    hide = f"mount -t tmpfs none {lab.folder} && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-m", "sh", "-c", hide], **pipes) as stranger:
        if not stranger.stdout.readline():
            pytest.skip("making a mount namespace needs root")
        pid = stranger.pid
        lab.given(Recording().marker(pid=pid).sample(20, CODE, pid=pid))
        lab.write(f"jit-{pid}.dump", Dump(pid).load(10, CODE, "f"))
        assert lab.names("--no-buildid-cache") == ["[unknown]"]
        lab.perf("buildid-cache", "-a", lab.image())
        assert lab.leaves() == ["f"]
