"""Profiles with enough stacks that every pass splits them among threads."""

import random
import zlib
from collections import Counter

import pytest
from support.dumps import lettered
from support.recordings import CODE, MS, jit_process

LETTERS = "abcdefghij"


def given_chains(lab, chains):
    """Each chain is a word of LETTERS, innermost first."""
    recording = jit_process()
    for number, chain in enumerate(chains):
        recording.sample(MS + number, *(CODE + 64 * LETTERS.index(name) + 1 for name in chain))
    lab.given(recording, lettered())


@pytest.fixture
def chains(lab):
    dice = random.Random(1)
    chains = ["".join(dice.choices(LETTERS, k=dice.randint(1, 9))) for _ in range(36_000)]
    given_chains(lab, chains)
    return chains


def self_and_total(top):
    return {row["name"]: (row["self"], row["total"]) for row in top["functions"]}


@pytest.mark.concurrent
def test_each_stack_and_function_has_its_samples(lab, chains):
    stacks = Counter(";".join(["jit", *chain[::-1]]) for chain in chains)
    assert len(stacks) > 20_000
    assert lab.folded("--threads", "5") == stacks
    functions = {
        name: (sum(chain[0] == name for chain in chains), sum(name in chain for chain in chains))
        for name in LETTERS
    }
    assert self_and_total(lab.top("--threads", "5")) == functions

    # The parts of a pprof file make one gzip member, which some readers take for granted.
    lab.jitinject("export", "-o", "a.pb.gz", "--threads", "5")
    member = zlib.decompressobj(zlib.MAX_WBITS + 16)
    assert member.decompress((lab / "a.pb.gz").read_bytes())
    assert member.eof
    assert not member.unused_data
    assert self_and_total(lab.top("a.pb.gz", "--threads", "5")) == functions


@pytest.mark.concurrent
@pytest.mark.parametrize(
    "command",
    [
        "export --format pprof",
        "export --format html",
        "export --format syscap --focus a --drop-leaf 1",
        "export --format pprof --merge-tiers",
        "top --format json --lines",
        "top a.pb.gz perf.data --format json --focus a --drop-leaf 1",
        "diff a.pb.gz perf.data --format html",
    ],
)
@pytest.mark.usefixtures("chains")
def test_any_number_of_threads_gives_the_same_bytes(lab, command):
    if "a.pb.gz" in command:
        lab.jitinject("export", "-o", "a.pb.gz")
    one, many = (lab.jitinject(*command.split(), "-o", "-", "--threads", n) for n in ("1", "7"))
    assert one.stdout == many.stdout


def test_pprof_reads_a_stack_of_thousands_of_frames(lab):
    chain = "a" + "bc" * 1500 + "d"
    given_chains(lab, [chain])
    lab.jitinject("export", "-o", "a.pb.gz")
    frames = lab.pprof("-traces", "a.pb.gz").split()
    assert "".join(word for word in frames if word in set(LETTERS)) == chain
