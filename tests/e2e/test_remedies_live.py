"""Each test meets a finding in a real program, follows its remedy, and sees it end."""

import os
import shutil
from pathlib import Path

import pytest
from support.lab import PERF_MAJOR, need

pytestmark = pytest.mark.unsanitized

HOT = "volatile long s; __attribute__((noinline)) void hot(void) { for (long i = 0; i < 80000000; i++) s += i; }\n"
FRAME_POINTERS = ["-O0", "-fno-omit-frame-pointer"]
DWARF = ["--call-graph", "dwarf"]


def build(lab, source, *flags, name="app", compiler="gcc"):
    lab.write("source.c", source)
    lab.run(compiler, "-O2", "source.c", *flags, "-o", name)


def findings_of(lab, *command):
    lab.record("-F", "999", "-e", "cpu-clock:u", *command)
    return lab.findings()


def top(lab, *arguments):
    stacks = lab.folded(*arguments)
    return max(stacks, key=stacks.get)


def test_cpython_needs_its_flag_and_then_dwarf(lab):
    need("python3.14")
    lab.write(
        "w.py",
        "def leaf(): return sum(i * i for i in range(9999))\ndef top(): [leaf() for _ in range(300)]\ntop()\n",
    )

    def record(*command):
        findings = findings_of(lab, *command)
        for process in lab.account()["processes"]:
            for source in process["sources"]:  # CPython writes them to /tmp.
                shutil.move(source["path"], lab / Path(source["path"]).name)
        return findings

    assert "-X perf_jit" in record("-g", "python3.14", "w.py")["jit-support-off"]["remedy"]
    findings = record("-g", "python3.14", "-X", "perf_jit", "w.py")
    assert "jit-support-off" not in findings
    assert "`--call-graph dwarf`" in findings["stacks-stop-early"]["remedy"]
    assert "stacks-stop-early" not in record(*DWARF, "python3.14", "-X", "perf_jit", "w.py")
    assert "py::top" in top(lab) and "py::leaf" in top(lab)


def test_node_needs_one_flag_for_names_and_one_for_interpreted_functions(lab):
    lab.write(
        "w.js",
        "function f(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; }\nf(1e8);\n",
    )
    assert "--perf-prof" in findings_of(lab, "-g", "node", "w.js")["jit-support-off"]["remedy"]
    findings = findings_of(lab, "-g", "node", "--perf-prof", "w.js")
    assert "jit-support-off" not in findings
    flag = findings["interpreted-frames"]["remedy"].split()[1].rstrip(".")
    assert "interpreted-frames" not in findings_of(lab, "-g", "node", "--perf-prof", flag, "w.js")


def test_stacks_stop_early_until_either_remedy_is_followed(lab):
    source = HOT + "int main() { hot(); s++; }"
    build(lab, source, "-fomit-frame-pointer")
    assert "stacks-stop-early" in findings_of(lab, "-g", "./app")
    assert "stacks-stop-early" not in findings_of(lab, *DWARF, "./app")
    build(lab, source.replace("80000000", "400000000"), *FRAME_POINTERS)
    assert "stacks-stop-early" not in findings_of(lab, "-g", "./app")


RECURSIVE = (
    HOT
    + "__attribute__((noinline)) void r(int n) { volatile char b[200]; b[0] = 0; n ? r(n - 1) : hot(); s++; }\nint main() { r(DEPTH); }"
)


@pytest.mark.parametrize(
    ("cutting", "code", "whole"),
    [("fp,16", "stacks-too-deep", "fp"), ("dwarf,4096", "dump-too-short", "dwarf,16384")],
)
def test_a_cut_stack_is_marked_until_it_is_recorded_whole(lab, cutting, code, whole):
    build(lab, RECURSIVE, "-DDEPTH=40", *FRAME_POINTERS)
    assert findings_of(lab, "--call-graph", cutting, "./app")[code]["severity"] == "warning"
    assert top(lab).startswith("app;r;") and top(lab, "--mark-cut").startswith("app;[cut];r;")
    lab.jitinject("export", "-o", "a.html")
    assert '"[cut]"' in (lab / "a.html").read_text()
    assert code not in findings_of(lab, "--call-graph", whole, "./app")
    assert "[cut]" not in top(lab, "--mark-cut") and ";main;r;" in top(lab)


def test_the_kernel_s_depth_limit_is_named(lab):
    limit = int(Path("/proc/sys/kernel/perf_event_max_stack").read_text())
    build(lab, RECURSIVE, f"-DDEPTH={2 * limit}", *FRAME_POINTERS)
    finding = findings_of(lab, "-g", "./app")["stacks-too-deep"]
    assert f"{limit} frames" in finding["message"] and "perf_event_max_stack" in finding["remedy"]
    assert top(lab, "--mark-cut").startswith("app;[cut];r;")


def test_a_stripped_program_is_named_once_its_debug_file_is_there(lab):
    build(lab, HOT + "int main() { hot(); s++; }", name="full")
    lab.run("objcopy", "--only-keep-debug", "full", lab.home / "app.debug")
    lab.run("objcopy", "--strip-all", f"--add-gnu-debuglink={lab.home}/app.debug", "full", "app")
    assert findings_of(lab, *DWARF, "./app")["file-stripped"]["severity"] == "warning"
    shutil.copy(lab.home / "app.debug", lab.folder)
    assert "/app" not in lab.findings().get("file-stripped", {"message": ""})["message"]
    assert top(lab).endswith(";main;hot")


DISPATCH = "volatile int t; void dispatch(void (*f)(void)) { f(); t++; }"


def build_with_a_library_that_only_calls(lab):
    (lab / "lib").mkdir()
    build(lab, DISPATCH, "-shared", "-fPIC", name="lib/libd.so")
    main = HOT + "void dispatch(void (*)(void)); int main() { dispatch(hot); }"
    build(lab, main, "-Llib", "-ld", f"-Wl,-rpath,{lab.folder}/lib")


def test_a_library_that_only_calls_needs_buildid_all(lab):
    build_with_a_library_that_only_calls(lab)
    findings_of(lab, *DWARF, "./app")
    (lab / "lib").rename(lab / "away")
    finding = lab.findings()["file-missing"]
    assert "libd.so" in finding["message"]
    assert "`--buildid-all`" in finding["remedy"] or PERF_MAJOR >= 7  # It records all ids.
    (lab / "away").rename(lab / "lib")
    lab.perf("record", "--no-bpf-event", "--buildid-all", "-o", "perf.data", *DWARF, "./app")
    shutil.rmtree(lab / "lib")
    assert "file-missing" not in lab.findings() and ";dispatch;hot" in top(lab)


def test_a_rebuilt_library_gives_no_wrong_name(lab):
    build_with_a_library_that_only_calls(lab)
    findings_of(lab, *DWARF, "./app")
    (lab / "lib/libd.so").rename(lab.home / "libd.so")
    build(lab, DISPATCH.replace("dispatch", "never_called"), "-shared", "-fPIC", name="lib/libd.so")
    later = (lab / "perf.data").stat().st_mtime + 60
    os.utime(lab / "lib/libd.so", (later, later))
    assert "libd.so" in lab.findings()["file-of-other-build"]["message"]
    assert "never_called" not in top(lab)
    shutil.copy(lab.home / "libd.so", lab.folder)
    assert "file-of-other-build" not in lab.findings() and ";dispatch;hot" in top(lab)


def test_a_library_from_a_memfd_is_no_jit(lab):
    build(lab, HOT, "-shared", "-fPIC", name=lab.home / "plugin")
    loader = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        int main(int, char **v) {
          int fd = memfd_create("plugin", 0);
          sendfile(fd, fileno(fopen(v[1], "r")), 0, 1 << 20);
          char path[40];
          sprintf(path, "/proc/self/fd/%d", fd);
          ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "hot"))();
        }"""
    build(lab, loader)
    findings = findings_of(lab, *DWARF, "./app", lab.home / "plugin")
    assert (
        "jit-support-off" not in findings and "named plugin" in findings["file-missing"]["remedy"]
    )
    shutil.copy(lab.home / "plugin", lab.folder)
    assert "file-missing" not in lab.findings() and top(lab).endswith(";hot")


def test_text_that_was_moved_to_anonymous_memory_keeps_its_names(lab):
    mover = r"""
        #define _GNU_SOURCE
        #include <string.h>
        #include <sys/mman.h>
        __attribute__((aligned(4096), section("moved"))) void hot(void);
        asm(".pushsection moved,\"ax\"\n.subsection 1\n.balign 4096\n.popsection");
        int main() {
          void *copy = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          mremap(memcpy(copy, hot, 4096), 4096, 4096, MREMAP_FIXED | MREMAP_MAYMOVE, hot);
          mprotect(hot, 4096, PROT_READ | PROT_EXEC);
          hot();
        }"""
    build(lab, mover + HOT)
    findings = findings_of(lab, *DWARF, "./app")
    assert "text-moved" in findings and "jit-support-off" not in findings
    assert top(lab).endswith(";main;hot")


FIBRE = """
    #include <ucontext.h>
    ucontext_t from, to;
    char stack[65536];
    void body(void) { hot(); s++; }
    int main() {
      getcontext(&to);
      to.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
      to.uc_link = &from;
      makecontext(&to, body, 0);
      swapcontext(&from, &to);
    }"""


@pytest.mark.parametrize(
    ("compiler", "source", "flags"),
    [
        ("gcc", FIBRE, []),
        ("musl-gcc", "int main() { hot(); s++; }", []),
        ("musl-gcc", "int main() { hot(); s++; }", ["-static"]),
    ],
    ids=["fibre", "musl", "static-musl"],
)
def test_a_whole_stack_is_not_said_to_stop_early(lab, compiler, source, flags):
    build(lab, HOT + source, *flags, compiler=compiler)
    lab.record("-F", "999", "-e", "cpu-clock:u", *DWARF, "./app")
    walks = lab.account()["unwinding"]
    assert walks["root"] > 0.9 * walks["stacks"]
