"""What cmake --install puts in place, or the package holds."""

import re

import pytest
from support.dumps import Dump
from support.lab import JITINJECT, OUTPUT
from support.recordings import CODE, jit_process

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def prefix(lab):
    if JITINJECT.parent.name == "bin":
        return JITINJECT.parents[1]
    lab.run("cmake", "--install", JITINJECT.parent, "--prefix", lab.home / "usr")
    return lab.home / "usr"


def flags_in_help(lab, command):
    return set(
        re.findall(
            r"^  (?:-\w, )?(--[\w-]+)", lab.jitinject(*command.split(), "--help").text, re.MULTILINE
        )
    )


def test_the_link_works_from_its_own_folder(lab, prefix):
    lab.given(jit_process().sample(20, CODE), Dump().load(10, CODE, "f"))
    lab.env["PATH"] = f"{prefix}/libexec/jitinject:{lab.env['PATH']}"
    lab.run("perf", "inject", "--jit", "-i", "perf.data", "-o", OUTPUT)
    assert (
        lab.run("perf", "script", "--no-demangle", "-F", "ip,sym", "-i", OUTPUT).text.split()[1]
        == "f"
    )
    assert lab.image() and [path.name for path in (prefix / "bin").iterdir()] == ["jitinject"]


@pytest.mark.parametrize(
    "command", ["", "record", "top", "diff", "check", "export", "image", "address"]
)
def test_the_manual_and_completions_have_every_flag(lab, prefix, command):
    flags = flags_in_help(lab, command)
    assert "--threads" in flags

    manual = lab.run("man", "--warnings", "-l", prefix / "share/man/man1/jitinject.1")
    assert manual.said == "" and flags <= set(re.findall(r"--[\w-]+", manual.text))

    bash = f'source "$0"; COMP_WORDS=(jitinject {command} --); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _jitinject; echo "${{COMPREPLY[@]}}"'
    assert (
        set(
            lab.run(
                "bash", "-c", bash, prefix / "share/bash-completion/completions/jitinject"
            ).text.split()
        )
        == flags
    )

    zsh = f'_arguments() {{ print -rl -- "$@" }}; words=(jitinject {command} --); source "$0"'
    specifications = lab.run("zsh", "-fc", zsh, prefix / "share/zsh/site-functions/_jitinject").text
    assert set(re.findall(r"^\*(--[\w-]+)", specifications, re.MULTILINE)) == flags
