"""Real JVMs with our agent: under `record`, attached, and with -agentpath."""

import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from support.java import marked_lines, records_in, symbols_in
from support.lab import JITINJECT, OUTPUT, PERF, need
from support.live import compile_c, need_root, sampled, wait_until

pytestmark = [pytest.mark.usefixtures("real_perf"), pytest.mark.unsanitized]


def costs_of(lab, *arguments):
    costs = Counter()
    for row in lab.top(OUTPUT, *arguments)["functions"]:
        costs[(row["name"], row["line"]) if arguments else row["name"]] += row["cost"]
    return costs


def assert_leaf_is_hot(lab):
    costs = costs_of(lab, "--lines")
    of_program = [spot for spot, _ in costs.most_common() if spot[0].startswith("Nested.")]
    assert of_program[0] == ("Nested.leaf", *marked_lines("Nested", "HOT"))


def files_of_ours_in(pid):
    """Its dumps, whether it has them open or mapped."""
    links = [os.path.realpath(path) for path in Path(f"/proc/{pid}/fd").iterdir()]
    return re.findall(r"\S+\.dump", "\n".join([*links, Path(f"/proc/{pid}/maps").read_text()]))


def test_the_shop_has_its_methods_and_lines(lab, java, classes):
    lab.jitinject("record", "env", "ROUNDS=120", java, "-cp", classes, "Shop")
    costs, by_line = costs_of(lab), costs_of(lab, "--lines")
    # A sample falls on the instruction after a slow one, so the next line can rival a marked one.
    for method in ("editDistance", "applyRate", "decodeOrder", "renderInvoice"):
        lines = {
            line: cost
            for (name, line), cost in by_line.items()
            if name == f"Shop.{method}" and line
        }
        marked = sum(lines.get(line, 0) for line in marked_lines("Shop", "HOT"))
        assert marked > 0.4 * sum(lines.values()), (method, lines)
    assert costs["Shop.applyRate"] > costs["Shop.priceOrder"]
    hottest = next(line for (name, line), _ in by_line.most_common() if name == "Shop.applyRate")
    shown = lab.script("-F", "ip,srcline", "-G", "--dsos", lab.image()).text
    assert f"Shop.java:{hottest}" in shown


def test_interpreted_methods_and_their_callers(lab, java, classes):
    lab.jitinject("record", java, "-Xint", "-cp", classes, "Nested", "5000")
    stacks = lab.folded(OUTPUT)
    leaves = Counter()
    for stack, count in stacks.items():
        leaves[stack.partition("Nested.main(java.lang.String[]);")[2]] += count
    in_leaf, in_outer = leaves["Nested.outer(long);Nested.leaf(long)"], leaves["Nested.outer(long)"]
    unnamed = sum(
        count for below_main, count in leaves.items() if "Interpreter" in below_main.split(";")
    )
    assert in_leaf > in_outer / 4 and unnamed < (in_leaf + in_outer) / 50


def test_classes_come_and_go_on_many_threads(lab, java, classes):
    options = [
        "-Xcheck:jni",
        "-Xbatch",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-verbose:class",
    ]
    done = lab.jitinject(
        "record", "--keep-raw", "raw", java, *options, "-cp", classes, "Churn", classes, "12"
    )
    # The launcher of JDK 8 earns a warning for this call by itself.
    warnings = re.findall(r"WARNING(?!.*from CallStaticObjectMethod).*", done.text + done.said)
    assert "\ndone\n" in done.text and not warnings
    assert re.search(r"(?i)unloading class Churn\$P000", done.text)
    (dump,) = (path.read_bytes() for path in lab.folder.glob("raw/*.dump"))
    assert records_in(dump)[1] == 0
    assert sum(bool(re.match(r"LChurn\$P\d+;run", symbol)) for symbol in symbols_in(dump)) > 100
    assert any(re.match(r"Churn\$P\d+\.mix", name) for name in sampled(lab))


def test_a_jvm_that_is_killed_while_it_compiles_has_its_names(lab, classes):
    script = f"java -Xbatch -cp {classes} Churn {classes} 9999 & until [ -e ready ]; do sleep 0.05; done; sleep 0.2; kill -9 $!; wait"
    lab.jitinject("record", "--keep-raw", "raw", "sh", "-c", script)
    assert any(name.startswith("Churn$P0") for name in sampled(lab))
    assert not list(lab.folder.glob("raw/*.map"))
    assert "dump-damaged" not in lab.findings("raw/perf.data")


def test_a_daemon_has_names_and_then_stops_writing(lab, classes):
    script = f"java -cp {classes} Nested 0 >/dev/null 2>&1 & echo $!; until [ -e ready ]; do sleep 0.05; done; sleep 0.3"
    done = lab.jitinject("record", "sh", "-c", script)
    pid = int(done.text)
    try:
        wait_until(lambda: not files_of_ours_in(pid))
    finally:
        os.kill(pid, signal.SIGKILL)
    folder = Path(re.search(r"/tmp/jitdumps-\w+", done.said)[0])
    dumps = list(folder.rglob("*.dump"))
    shutil.rmtree(folder)
    assert not dumps
    assert_leaf_is_hot(lab)


def test_no_jvm_is_given_an_option_that_it_could_refuse_or_pass_on(lab, java, classes):
    lab.write(
        "Show.java",
        'public class Show { public static void main(String[] a) { System.out.println(System.getenv("JAVA_TOOL_OPTIONS")); } }',
    )
    lab.run("javac", "-J-XX:TieredStopAtLevel=1", "--release", "8", "Show.java")
    archive = [] if "jdk8" in str(java) else ["-XX:ArchiveClassesAtExit=a.jsa", "-Xlog:disable"]
    lab.run("jar", "cf", "show.jar", "Show.class")
    done = lab.jitinject("record", java, *archive, "-cp", "show.jar", "Show")
    assert "PreserveFramePointer" in done.text and "NodeLimit" not in done.text
    assert "agent" not in done.said.split("\n")[0]


EMBEDDER = r"""
#include <dlfcn.h>
#include <jni.h>
int main(int count, char** words) {
  jint (*create)(JavaVM**, void**, void*) = dlsym(dlopen(words[1], RTLD_NOW | RTLD_LOCAL), "JNI_CreateJavaVM");
  JavaVMOption path = {words[2]};
  JavaVMInitArgs options = {JNI_VERSION_1_8, 1, &path};
  JavaVM* vm;
  JNIEnv* jni;
  create(&vm, (void**)&jni, &options);
  jclass nested = (*jni)->FindClass(jni, "Nested");
  jmethodID outer = (*jni)->GetStaticMethodID(jni, nested, "outer", "(J)J");
  for (jlong i = 0, sum = 0; i < 50000; i++) sum = (*jni)->CallStaticLongMethod(jni, nested, outer, sum);
}"""


def test_a_program_that_embeds_a_jvm(lab, classes):
    home = Path(shutil.which("javac")).resolve().parents[1]
    compile_c(lab, EMBEDDER, f"-I{home}/include", f"-I{home}/include/linux")
    lab.jitinject("record", "./app", home / "lib/server/libjvm.so", f"-Djava.class.path={classes}")
    assert_leaf_is_hot(lab)


def test_attaching_twice_leaves_nothing_behind(lab, start, java, classes):
    process = start(
        java,
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        "-cp",
        classes,
        "Nested",
        "0",
    )
    for _ in range(2):
        said = lab.jitinject("record", "-p", str(process.pid), "--duration", "300ms").said
        assert "the JVM (pid" not in said and ".dump" not in said
        wait_until(lambda: not files_of_ours_in(process.pid))
    assert_leaf_is_hot(lab)
    loaded = re.findall(r"(\S+)/libjitinject-jvmti", Path(f"/proc/{process.pid}/maps").read_text())
    assert loaded and not any(map(os.path.exists, loaded))


def test_code_from_before_attaching_is_not_given_to_the_next_inlined_method(lab, start, classes):
    options = ["-Xbatch", "-XX:+UseSerialGC", "-XX:CompileCommand=dontinline,Gap::neverInlined"]
    process = start("java", *options, "-cp", classes, "Gap")
    lab.jitinject("record", "-p", str(process.pid), "--duration", "300ms")
    costs = costs_of(lab)
    assert costs["Gap.work"] + costs["Gap.main"] > 5 * costs["Gap.note"]


def test_the_agent_stops_when_record_is_killed(lab, start, classes):
    process = start("java", "-cp", classes, "Nested", "0")
    recorder = start(JITINJECT, "record", "-p", str(process.pid), "sh", "-c", ": >ready; sleep 100")
    dump, *_ = files_of_ours_in(process.pid)
    recorder.kill()
    wait_until(lambda: not files_of_ours_in(process.pid))
    shutil.rmtree(Path(dump).parent)


def test_root_attaches_to_another_users_jvm_in_a_container(lab, start, classes):
    need_root()
    lab.folder.chmod(0o777)
    shutil.copy(classes / "Nested.class", lab.folder)
    script = "mount -t tmpfs none /tmp; mount --no-canonicalize --bind . /mnt; cd /mnt; exec setpriv --reuid=1234 --regid=1234 --clear-groups java Nested 0"
    process = start("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script)
    pid = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
    assert "DebugNonSafepoints" in lab.jitinject("record", "-p", pid, "--duration", "300ms").said
    assert costs_of(lab).most_common(1)[0][0] in ("Nested.main", "Nested.outer", "Nested.leaf")
    assert not list(Path(f"/proc/{pid}/root/tmp").glob("jitdumps-*"))


def test_without_the_agent_an_address_that_changed_hands_has_no_name(lab, start, classes):
    options = [
        "-XX:-EnableDynamicAgentLoading",
        "-XX:ReservedCodeCacheSize=3m",
        "-Xbatch",
        "-XX:TieredStopAtLevel=1",
    ]
    process = start("java", *options, "-cp", classes, "Churn", classes, "9999")
    path = Path(f"/tmp/perf-{process.pid}.map")

    def entries(file):
        rows = [line.split(" ", 2) for line in file.read_text().splitlines()]
        return {
            (int(start, 16), int(start, 16) + int(size, 16), name) for start, size, name in rows
        }

    def has_left_some_out():
        command = ["--keep-raw", "raw", "sh", "-c", f"cp {path} first; sleep 1"]
        assert (
            "does not load our agent"
            in lab.jitinject("record", "-p", str(process.pid), *command).said
        )
        both = entries(lab / "first") | entries(path)
        path.unlink()
        kept = {a for a in both if not any(a != b and a[0] < b[1] and b[0] < a[1] for b in both)}
        assert entries(lab / "raw" / path.name) == kept
        return kept != both

    wait_until(has_left_some_out)
    assert "Interpreter" in sampled(lab)


def test_without_the_agent_a_command_reuses_no_address(lab, classes):
    need_root()
    places = " ".join({"/tmp", "/var/tmp", "/dev/shm", str(lab.home)})
    script = f'for place in {places}; do mount --bind -o noexec $place $place; done; exec "$@"'
    lab.env["PATH"] = f"{Path(PERF).parent}:{os.environ['PATH']}"
    options = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:-ClassUnloading", "-cp", classes]
    # The program may lie in one of those places.
    with JITINJECT.open("rb") as program:
        record = [
            f"/proc/self/fd/{program.fileno()}",
            "record",
            "java",
            *options,
            "Churn",
            classes,
            "4",
        ]
        done = lab.run(
            "unshare", "--mount", "sh", "-c", script, "sh", *record, pass_fds=[program.fileno()]
        )
    assert "-XX:-MethodFlushing" in done.said and "Churn$P000.run" in sampled(lab)
    assert "MethodFlushing" not in lab.jitinject("record", "--dry-run", "java").text
    os.unlink(f"/tmp/perf-{lab.account(OUTPUT)['processes'][0]['pid']}.map")


def test_a_jvm_that_forbids_attaching_is_not_signalled(lab, start, classes):
    process = start("java", "-XX:+DisableAttachMechanism", "-cp", classes, "Nested", "0")
    said = lab.jitinject("record", "-p", str(process.pid), "--duration", "100ms").said
    assert "its attach mechanism is off" in said
    process.kill()
    assert process.stdout.read() == ""


def test_stock_perf_reads_the_dump(lab, agent, classes):
    options = [f"-agentpath:{agent}={lab.folder}", "-XX:+PreserveFramePointer"]
    lab.record("-g", "java", *options, "-cp", classes, "Nested", "50000")
    lab.jitinject()
    assert_leaf_is_hot(lab)
    assert lab.perf("inject", "--jit", "-i", "perf.data", "-o", "stock").said == ""
    shown = lab.script("-F", "ip,sym,srcline", "-G", data="stock").text
    ((hottest, _),) = Counter(re.findall(r"LNested;\S+\s+(\S+)", shown)).most_common(1)
    assert hottest == f"Nested.java:{marked_lines('Nested', 'HOT')[0]}"


def test_a_write_that_fails_only_turns_the_agent_off(lab, agent, classes):
    java = ["java", "-XX:-UsePerfData", "-cp", classes]
    lab.run("prlimit", "--fsize=300000", *java, f"-agentpath:{agent}=.", "Nested", "2000")
    assert [path.stat().st_size for path in lab.folder.glob("*.dump")] == [300000]
    said = lab.run(*java, f"-agentpath:{agent}=absent", "Nested", "2").said
    assert said == "jitinject's agent cannot write a jitdump in absent: No such file or directory\n"


def test_an_earlier_dump_of_the_same_pid_is_kept(lab, agent, classes):
    lab.run(
        "sh", "-c", f"echo old >jit-$$.dump; exec java -agentpath:{agent}=. -cp {classes} Nested 2"
    )
    (old,), (new,) = lab.folder.glob("*.dump"), lab.folder.glob("*/*.dump")
    assert old.read_text() == "old\n" and "Interpreter" in symbols_in(new.read_bytes())


def test_the_agent_needs_no_cpp_and_loads_under_musl(lab, agent):
    need("musl-gcc")
    symbols = lab.run("nm", "-D", agent).text
    assert "@" not in symbols and not re.search(r" [^w] (_Z|__cxa|__gxx|_Unwind)", symbols)
    source = '#include <dlfcn.h>\nint main(int n, char** words) { return !dlsym(dlopen(words[1], RTLD_NOW), "Agent_OnLoad"); }'
    compile_c(lab, source, compiler="musl-gcc")
    lab.run("./app", agent)
