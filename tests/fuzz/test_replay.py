"""The fuzzers' seeds and past findings, through the targets themselves."""

from pathlib import Path

import pytest
from support import seeds
from support.lab import BUILD

pytestmark = pytest.mark.parsing

TARGETS = sorted({path.stem for path in Path(__file__).parent.glob("*.cc")} - {"entry", "replay"})


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    seeds.write_all(folder)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_its_target(lab, inputs, target):
    paths = sorted(map(str, (inputs / target).iterdir()))
    lab.env["FUZZ_TARGET"] = target
    done = lab.run(BUILD / "fuzz", *paths, cwd=inputs, code=None)
    assert (done.returncode, done.said) == (0, ""), done.text.splitlines()[-1]
    assert paths and done.text.splitlines() == paths
