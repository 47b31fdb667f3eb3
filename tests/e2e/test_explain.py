"""No name is lost without a word, and each loss comes with its remedy."""

import json
import re

import pytest
from support import recordings as r
from support.dumps import Dump
from support.lab import OUTPUT, ROOT
from support.recordings import CHILD, CODE, MS, PID, Event, Recording, jit_process

DUMP = Dump().load(10, CODE, "f").load(11, CODE + 64, "g")


def two_samples(**options):
    return jit_process(**options).sample(20, CODE, CODE + 70).sample(21, CODE + 64, CODE + 5)


def test_a_flag_after_the_script_is_pointed_out(case):
    lab = case("node20-forgotten")
    before = lab.files()
    text = lab.jitinject("check").text
    assert re.search(
        r"JIT support is off in node.*\n.*--perf-prof after the script \(w\.js\)", text
    )
    assert lab.files() == before and not list(lab.home.iterdir())
    assert "warning: JIT support is off" in lab.jitinject().said


def test_a_flag_after_two_dashes_is_pointed_out(lab):
    recording = Recording().map(1, 0x400000, 4096, "/bin/node").map(2, CODE, 4096).sample(20, CODE)
    recording.command("-- node -- --perf-prof")
    assert "--perf-prof after `--`" in lab.given(recording).findings()["jit-support-off"]["remedy"]


@pytest.mark.parametrize(
    ("file", "runtime", "remedy"),
    [
        ("_libwasmtime.so", "wasmtime", "--profile=jitdump"),
        ("libnode.so.127", "node", "--perf-prof"),
        ("deno", "deno", "--v8-flags=--perf-prof"),
        ("bun", "bun", "BUN_JSC_useJITDump=1"),
        ("python3.13", "CPython", "-X perf_jit"),
        ("libjvm.so", "the JVM", "-XX:+DumpPerfMapAtExit"),
        ("libcoreclr.so", ".NET", "DOTNET_PerfMapEnabled=1"),
        ("beam.smp", "Erlang", "+JPperf true"),
        ("libjulia-codegen.so.1.12", "Julia", "ENABLE_JITPROFILING=1"),
        ("opcache.so", "PHP", "opcache.jit_debug=0x20"),
        ("dartvm", "Dart", "--generate-perf-jitdump"),
        ("libruby.so.3.4", "Ruby", "--yjit-perf"),
        ("llvmjit.so", "PostgreSQL", "jit_profiling_support=on"),
        ("qemu-aarch64", "QEMU", "-jitdump"),
        ("luajit", "LuaJIT", "LUAJIT_USE_PERFTOOLS"),
    ],
)
def test_each_runtime_gets_its_flag(lab, file, runtime, remedy):
    recording = (
        Recording().map(1, 0x400000, 4096, f"/opt/{file}").map(2, CODE, 4096).sample(20, CODE)
    )
    (process,) = lab.given(recording).account()["processes"]
    assert process["runtime"] == runtime and remedy in process["findings"][0]["remedy"]


@pytest.mark.parametrize(
    ("dump", "code", "lost"),
    [
        (None, "dump-missing", 2),
        (b"", "dump-empty", 2),
        (bytes(Dump()), "dump-empty", 2),
        (b"some other file" * 9, "dump-unreadable", 2),
        (bytes(DUMP)[:-9], "dump-cut", 1),
        (DUMP.parts[0] + bytes(99) + DUMP.parts[2], "dump-damaged", 1),
    ],
)
def test_a_bad_dump_is_named_and_stops_no_other(lab, dump, code, lost):
    lab.given(two_samples().marker(pid=CHILD).sample(30, CODE, pid=CHILD), dump)
    lab.write(f"jit-{CHILD}.dump", Dump(CHILD).load(10, CODE, "other"))
    (warning,) = lab.jitinject().said.splitlines()
    assert "warning" in warning and f"jit-{PID}.dump" in warning
    assert lab.leaves()[-1] == "other"
    assert lab.findings()[code]["samples"] == lost


def test_an_overwritten_dump_is_said_to_be(lab):
    recording = two_samples().marker(time=MS).sample(3 * MS, CODE + 128)
    lab.given(recording, Dump(time=r.T0 + MS + 5).load(2 * MS, CODE + 128, "h"))
    assert f"jit-{PID}.dump was overwritten" in lab.jitinject().said
    assert lab.findings()["dump-overwritten"]["samples"] == 2


def test_a_childs_losses_count_against_its_parents_dump(lab):
    lab.given(jit_process().fork(15, CHILD).sample(20, CODE, pid=CHILD))
    assert lab.findings()["dump-missing"]["samples"] == 1
    assert lab.account()["processes"][1]["inherits_from"] == PID


@pytest.mark.parametrize(
    ("recording", "code", "severity", "remedy"),
    [
        (two_samples(events=[Event(monotonic=False)]), "clock-mismatch", "warning", "-k mono"),
        (two_samples(events=[Event(r.USUAL & ~r.CALLCHAIN)]), "no-call-chains", "note", "-g"),
        (
            jit_process().sample(20, CODE, 0x1234),
            "stacks-stop-early",
            "note",
            "-fno-omit-frame-pointer",
        ),
        (two_samples().add(r.LOST, r.words(1, 9), 30, PID), "records-lost", "warning", "-m"),
        (
            two_samples().sample(30, CODE + 999, CODE),
            "code-not-described",
            "warning",
            "from the process's start",
        ),
    ],
)
def test_other_causes(lab, recording, code, severity, remedy):
    (finding,) = lab.given(recording, DUMP).findings().values()
    assert (finding["code"], finding["severity"]) == (code, severity) and remedy in finding[
        "remedy"
    ]
    assert (finding["message"] in lab.jitinject().said) == (severity == "warning")


def test_code_logged_too_late_points_at_grace(lab):
    lab.given(jit_process().sample(20, CODE, CODE), Dump().load(900 * MS, CODE, "f"))
    assert "--grace" in lab.findings()["loaded-too-late"]["remedy"]


def test_an_injected_file_is_known_under_any_image_name(lab):
    lab.given(two_samples(), DUMP).jitinject("--image", "code.so")
    assert list(lab.findings(OUTPUT)) == ["already-injected"]
    assert lab.account(OUTPUT)["counts"]["named_earlier"] == 2


def test_check_gives_the_whole_account(case):
    text = case("node20-no-marker").jitinject("check").text
    for part in (
        "runtime:",
        "jit-5973.dump: 2,",
        "searched: ",
        "mended: line addresses moved back by 64",
        "matched by the pid",
    ):
        assert part in text


@pytest.mark.parametrize(("least", "code"), [("50", 0), ("50.1%", 3)])
def test_min_named_fails_but_still_writes(lab, least, code):
    lab.given(two_samples().sample(30, 0x400000), Dump().load(10, CODE, "f"))
    lab.jitinject("--min-named", least, "--report", "report.json", code=code)
    assert lab.leaves()[0] == "f"
    assert json.loads((lab / "report.json").read_text())["named_percent"] == 50
    lab.jitinject("check", "--min-named", least, code=code)


def test_min_named_counts_anonymous_code_and_passes_without_any(lab):
    lab.given(Recording().map(2, CODE, 4096).sample(20, CODE)).jitinject("--min-named", "1", code=3)
    lab.given(Recording().map(2, CODE, 4096, "/bin/x").sample(20, CODE)).jitinject(
        "--min-named", "100"
    )


def fields(value, prefix=""):
    if isinstance(value, dict):
        return {prefix + key for key in value}.union(
            *(fields(v, f"{prefix}{k}.") for k, v in value.items())
        )
    return (
        set().union(*(fields(item, prefix) for item in value)) if isinstance(value, list) else set()
    )


def test_the_report_keeps_the_fields_of_format_1_and_documents_all(case):
    lab = case("format-1")
    lab.given(two_samples(events=[Event(monotonic=False)]), Dump().load(10, CODE, "f"))
    report = json.loads(lab.jitinject("--report", "-").stdout)
    assert (
        fields(report) >= fields(json.loads((lab / "report.json").read_text())) > {"counts.named"}
    )
    assert report["schema_version"] == 1 and report["output"]["images"] == [str(lab.image())]
    manual = (ROOT / "docs" / "formats.md").read_text()
    assert [name for name in fields(report) if f"`{name.split('.')[-1]}`" not in manual] == []


def test_every_finding_is_in_the_troubleshooting_page_and_known_to_fail_on(lab):
    source = "".join(path.read_text() for path in (ROOT / "lib" / "advice").glob("*.cc"))
    codes = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source))
    manual = (ROOT / "docs" / "troubleshooting.md").read_text()
    assert len(codes) > 15 and [code for code in codes if f"`{code}`" not in manual] == []
    known = lab.jitinject("check", "--fail-on", "typo", code=2).said
    assert set(re.findall(r"[a-z-]+", known.split("any of: ")[1].splitlines()[0])) >= codes


def test_names_stay_text(lab):
    hostile = b'\x1b]0;title\x07 \xc2\x9b "quoted" \xff\xfe end'
    recording = Recording().marker("/gone/\x1b[2J\n/jit-1.dump").comm("\x1b[31m").marker()
    lab.given(
        recording.map(2, CODE, 4096).sample(20, CODE).sample(21, CODE + 99),
        Dump().load(10, CODE, hostile),
    )
    shown = [lab.jitinject("-v").stderr, lab.jitinject("check").stdout]
    shown.append(lab.jitinject("address", lab.image(), "1000").stdout)
    for text in shown:
        assert (
            not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text.decode())
            and r"\x1b" in text.decode()
        )
    assert shown[2].endswith(rb'"quoted" \xff\xfe end+0x0' + b"\n")
    assert hostile in lab.run("nm", lab.image()).stdout

    lab.write("perf.data", (lab / "perf.data").read_bytes().replace(b"[31m", b'\xff\xc3"\\'))
    assert lab.account()["processes"][0]["name"] == '\x1b\ufffd\ufffd"\\'
