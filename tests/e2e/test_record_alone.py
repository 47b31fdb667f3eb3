"""Under `jitinject record`, the program runs as it would alone."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support.lab import JITINJECT, OUTPUT, need
from support.live import BRIEFLY, JAVA, assert_tidy, compile_c, mock, need_root, release, sampled

pytestmark = pytest.mark.usefixtures("real_perf")


LIST_FOLDER = "console.log(require('fs').readdirSync('.').join());"
OURS = {"LD_PRELOAD", "ASAN_OPTIONS"}


@pytest.fixture(params=["system", "newest"])
def node(request):
    return "node" if request.param == "system" else release("newest-node", "node")


@pytest.fixture
def open_folder():
    """One that any user can reach and write to."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield folder


def environment(text):
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


def test_its_environment_is_the_users_and_our_settings(lab):
    lab.env |= {"PREFIX": "/mine", "LD_PRELOAD": "libm.so.6"}
    lab.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    assert environment(lab.jitinject("record", "--runtimes", "none", "env", "-0").text) == lab.env

    seen = environment(lab.jitinject("record", "env", "-0").text)
    settings = set(
        re.findall(r"(\w+)=", lab.jitinject("record", "--dry-run", "true").text.split(" perf ")[0])
    )
    assert {name for name in seen if seen[name] != lab.env.get(name)} == settings | OURS
    first, ours = seen["LD_PRELOAD"].split(":")
    assert first == "libm.so.6" and not Path(ours).parents[1].exists()


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_it_has_the_descriptors_that_it_would_have(lab, call_graph):
    redirected = ["sh", "-c", 'exec "$@" 7</dev/null <&-', "sh"]
    listing = ["ls", "/proc/self/fd"]
    ours = lab.run(*redirected, JITINJECT, "record", "--call-graph", call_graph, *listing).text
    assert ours == lab.run(*redirected, *listing).text and "7" in ours.split()


def test_the_program_has_the_signals_and_limits_that_it_would_have(lab):
    script = (
        "ulimit -n; grep 'Sig[BI]' /proc/self/status | cut -c1-7,18-; cut -d' ' -f5 /proc/self/stat"
    )
    limited = ["sh", "-c", 'ulimit -Sn 200; trap "" PIPE USR1; exec "$@"', "sh"]
    ours = lab.run(*limited, JITINJECT, "record", "sh", "-c", script).text
    assert ours == lab.run(*limited, "sh", "-c", script).text


@pytest.mark.parametrize(
    "flags", [[], ["--call-graph", "dwarf", "-o", "a.html", "--report", "r.json"]]
)
def test_nothing_appears_in_its_folder_or_its_output(lab, node, flags):
    worker = "new (require('worker_threads').Worker)('', {eval: true}).on('exit', () => {%s})"
    done = lab.jitinject(
        "record", *flags, "--", node, "-e", worker % LIST_FOLDER, "--", "--log-level=1"
    )
    assert done.text == "\n"


def test_the_children_of_a_runtime_inherit_none_of_its_files(lab, node):
    script = "require('child_process').execSync('ls /proc/self/fd', {stdio: 'inherit'})"
    assert lab.jitinject("record", node, "-e", script).text == lab.run(node, "-e", script).text


def test_a_child_can_remove_its_own_folder(lab, node):
    lab.jitinject("record", "sh", "-c", f"mkdir a && (cd a && {node} -e 0) && rmdir a")


def test_a_folder_that_cannot_be_written(lab, node):
    done = lab.jitinject("record", "-o", lab / OUTPUT, node, "-e", BRIEFLY, cwd="/proc")
    assert done.text.strip().isdigit() and "spin" in sampled(lab)


@pytest.mark.parametrize("prefix", ["LD_PRELOAD=libm.so.6", "env -u LD_PRELOAD"])
def test_a_script_that_replaces_ld_preload(lab, prefix):
    lab.write(lab.home / "w.js", BRIEFLY + LIST_FOLDER)
    done = lab.jitinject("record", "sh", "-c", f"{prefix} node ~/w.js")
    assert done.text.split("\n")[1] == "" and "spin" in sampled(lab)


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        ("--prof", "isolate-*-v8.log"),
        ("--perf_prof", "jit-*.dump"),
        ("--log --logfile=a.log", "*a.log"),
    ],
)
def test_what_the_user_asked_v8_for_stays(lab, node, flags, left):
    lab.write(lab.home / "run.sh", f"{node} {flags} -e 0 && ls")
    done = lab.jitinject("record", "-o", lab.home / "a.data", "sh", lab.home / "run.sh")
    assert lab.files() == done.text.split() == [path.name for path in lab.folder.glob(left)] != []


def test_a_snapshot_is_built_and_loaded_without_our_flags(lab, node):
    lab.write(
        "a.js", "require('v8').startupSnapshot.setDeserializeMainFunction(() => console.log(1))"
    )
    blob = ["--snapshot-blob", "a.blob"]
    if lab.run(node, *blob, "--build-snapshot", "a.js", code=None).returncode:
        pytest.skip("this node cannot build a snapshot")
    assert lab.jitinject("record", "sh", "-c", f"{node} --snapshot-blob=a.blob").text == "1\n"
    lab.jitinject("record", node, *blob, "--build-snapshot", "a.js")
    assert lab.run(node, *blob).text == "1\n"


def test_a_failure_that_our_settings_may_have_caused_is_explained(lab):
    python = release("python", "python3.14")
    lab.write(
        "a.py",
        "import sys\nsys.setrecursionlimit(10**6)\nd = lambda n: n and 1 + d(n - 1)\nd(500000)",
    )
    done = lab.jitinject("record", python, "a.py", code=None)
    assert done.returncode != 0 and re.search("deep recursion.*--runtimes none", done.said)
    assert "recursion" not in lab.jitinject("record", "--runtimes", "none", python, "a.py").said
    assert "snapshot" not in lab.jitinject("record", "node", "-e", "process.exit(5)", code=5).said


def test_ruby_does_not_name_its_map_on_standard_output(lab):
    ruby = release("ruby", "ruby")
    source = "def spin(n) = (n -= 1 while n > 0)\n300.times { spin(100_000) }; puts $$"
    done = lab.jitinject("record", ruby, "--yjit", "-e", source)
    assert "spin" in sampled(lab)
    assert_tidy(lab, int(done.text), OUTPUT)


@pytest.mark.parametrize("way", ["named", "in a script", "first on PATH"])
def test_jdk_8_starts(lab, way):
    java = release("jdk8", "java")
    lab.write("run.sh", f"{java} -version")
    if way == "first on PATH":
        lab.env["PATH"] = f"{java.parent}:{lab.env['PATH']}"
    command = [java, "-version"] if way == "named" else ["sh", "run.sh"]
    assert 'version "1.8' in lab.jitinject("record", *command).said


@pytest.mark.unsanitized
def test_a_new_jdk_has_names_though_an_old_one_is_on_path(lab):
    need("java")
    lab.write("W.java", JAVA)
    lab.write("run.sh", f"{shutil.which('java')} W.java")
    lab.env["PATH"] = f"{release('jdk8', 'java').parent}:{lab.env['PATH']}"
    lab.jitinject("record", "sh", "run.sh")
    assert "W.spin" in sampled(lab)


@pytest.mark.parametrize("option", ["-XX:+UseG1CG", "-XX:+PrintInlining"])
def test_a_mistyped_or_locked_jvm_option_is_still_an_error(lab, option):
    need("java")
    assert option[5:] in lab.jitinject("record", "java", option, "-version", code=1).said


HELLO = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
  fclose(fopen("/dev/null", "w")); puts("hello"); fflush(stdout);
  if (count > 1) execvp(words[1], words + 1);
}"""


def assert_quiet(lab, script, expected="hello\n"):
    """Runs the script with its standard error joined to its output."""
    assert lab.jitinject("record", "sh", "-c", f"exec 2>&1; {script}").text == expected


@pytest.mark.parametrize("prefix", ["", "ASAN_OPTIONS=detect_leaks=0"])
def test_a_program_with_asan_starts(lab, prefix):
    compile_c(lab, HELLO, "-fsanitize=address", compiler="gcc")
    assert_quiet(lab, f"{prefix} ./app")


def test_a_program_of_musls_loads_the_library(lab):
    compile_c(lab, HELLO, compiler="musl-gcc")
    assert_quiet(lab, "./app ./app", "hello\nhello\n")
    compile_c(
        lab,
        HELLO.replace(
            '"/dev/null", "w"));', '"/dev/null", "w")); system("grep -c preload /proc/$PPID/maps");'
        ),
        compiler="musl-gcc",
    )
    assert int(lab.jitinject("record", "./app").text.split()[0]) > 0


def test_the_library_needs_no_version_of_any_symbol_and_no_cpp(lab):
    script = 'nm -D "$LD_PRELOAD"; readelf -d "$LD_PRELOAD" | grep NEEDED'
    text = lab.jitinject("record", "sh", "-c", script).text
    assert re.findall(r"\[(.*)\]", text) == ["libdl.so.2"]
    assert "@" not in text and not re.search(r" [^w] (_Z|__cxa|__gxx|_Unwind)", text)


def test_a_program_for_another_machine_does_not_get_the_library(lab):
    lab.write("a.s", ".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80")
    lab.run("x86_64-linux-gnu-as", "--32", "-o", "a.o", "a.s")
    lab.run("x86_64-linux-gnu-ld", "-m", "elf_i386", "-o", "app", "a.o")
    script = "strace -v -e trace=execve ./app 2>&1 | grep -c -e LD_PRELOAD -e perf-prof; true"
    assert_quiet(lab, script, "0\n")


def test_a_child_in_another_root_or_with_a_private_tmp(lab):
    need_root()
    hidden = 'mount -t tmpfs none /tmp && node -e "$0"'
    done = lab.jitinject("record", "unshare", "-m", "sh", "-c", hidden, LIST_FOLDER)
    assert done.text == "\n" and "ld.so" not in done.said and lab.files() == [OUTPUT]

    compile_c(lab, HELLO)
    for library in re.findall(r"/\S+", lab.run("ldd", "app").text):
        lab.write(library[1:], Path(library).read_bytes()).chmod(0o755)
    lab.write("dev/null", "")
    assert_quiet(lab, "chroot . /app")


def test_a_child_of_another_user_has_names_and_leaves_nothing(lab, open_folder):
    need_root()
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    done = lab.jitinject(
        "record", "-o", lab / OUTPUT, *nobody, "node", "-e", BRIEFLY, cwd=open_folder, umask=0o077
    )
    assert "spin" in sampled(lab) and "ld.so" not in done.said and not os.listdir(open_folder)
    assert_tidy(lab, done.text.strip(), OUTPUT)


def test_wasmtimes_dump_is_kept_out_of_its_folder(lab):
    need("python-with-wasmtime")
    # The package's library under the command's name, since Debian has no wasmtime.
    source = """import os, sys, wasmtime
config = wasmtime.Config()
if "--profile=jitdump" in sys.argv and "--help" not in sys.argv: config.profiler = "jitdump"
store = wasmtime.Store(wasmtime.Engine(config))
module = wasmtime.Module(store.engine, '''(module (func $spin (export "spin") (param i32)
  (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))''')
wasmtime.Instance(store, module, []).exports(store)["spin"](store, 300_000_000)
print(os.listdir())"""
    lab.write(lab.home / "w.py", source)
    mock(lab, "wasmtime", 'exec python-with-wasmtime ~/w.py "$@"')
    assert lab.jitinject("record", "wasmtime", "run", "a.wasm").text == "[]\n"
    assert any("spin" in name for name in lab.leaves())
