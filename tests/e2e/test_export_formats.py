"""Each format, judged by the program that people open it with."""

import re

import pytest
from support.binaries import PROGRAMS
from support.browser import Browser
from support.dumps import Dump
from support.lab import need
from support.recordings import CODE, CONTEXT_KERNEL, CONTEXT_USER, MS, PID, T0, jit_process

LONG = "long" + "é" * 32768
# Each name, and the text that stands for it.
HOSTILE = {
    b"a;b 5": "a;b 5",
    b"line\nbreak\r\t": r"line\nbreak\r\t",
    b"</script><script>document.title='run'</script><!--": None,
    b"\"quoted\" 'twice' \\ f(int)": None,
    b"bad \xff\xfe \x1b[2J": r"bad \xff\xfe \x1b[2J",
    LONG.encode(): None,
}
SHOWN = [text or name.decode() for name, text in HOSTILE.items()]


@pytest.fixture
def hostile(lab):
    recording, dump = jit_process().comm("</b>;\n", 5), Dump()
    for number, name in enumerate(HOSTILE):
        dump.load(10, CODE + 64 * number, name)
        recording.sample(MS + number, CODE + 64 * number)
    return lab.given(recording, dump)


@pytest.fixture
def small(lab):
    """outer calls hot 6 times and cold twice; a child has hot alone once, and once a system call."""
    lab.write("app.js", "".join(f"line {number}\n" for number in range(1, 9)))
    dump = Dump().lines(CODE, (0, 2, "app.js"), (16, 3, "app.js")).load(10, CODE, "hot")
    dump.lines(CODE + 64, (0, 6, "app.js"), (8, 7, "app.js")).load(10, CODE + 64, "outer")
    recording = jit_process().fork(20, 7).comm("worker", 30, 7)
    for time, offset in enumerate([0, 0, 20, 20, 20, 20, 128, 128]):
        recording.sample((time + 1) * MS, CODE + offset, CODE + 72)
    chain = [CONTEXT_KERNEL, 0x99, CONTEXT_USER, CODE]
    recording.sample(9 * MS, CODE, pid=7).sample(10 * MS, 0x99, pid=7, mode=1, chain=chain)
    return lab.given(recording, dump.load(10, CODE + 128, "cold"))


def test_folded_names_stay_text(hostile):
    assert hostile.folded() == {rf"</b>:\n;{name}": 1 for name in ["a:b_5", *SHOWN[1:]]}


def test_pprof(small):
    small.jitinject("export", "-o", "a.pb.gz")
    top = small.pprof("-top", "-sample_index=samples", "a.pb.gz")
    rows = {row[5]: (row[0], row[3]) for row in map(str.split, top.split("cum%\n")[1].splitlines())}
    assert rows == {
        "hot": ("7", "8"),
        "cold": ("2", "2"),
        "outer": ("0", "8"),
        "[kernel]+0x99": ("1", "1"),
    }
    assert "Duration: 9ms, Total samples = 10us" in small.pprof("-top", "a.pb.gz")

    listing = small.pprof("-list", "hot|outer", "-sample_index=samples", "a.pb.gz")
    charged = re.findall(r"(\S+) +(\d+) +\d+:line (\d)", listing)
    assert charged == [("3", "4", "2"), ("4", "4", "3"), (".", "8", "6")]

    tags = small.pprof("-tags", "-sample_index=samples", "a.pb.gz")
    assert re.findall(r"(\w+): Total", tags) == ["pid", "process", "thread", "tid"]
    assert re.findall(r"\(20.00%\): (\w+)", tags) == ["7", "worker", "worker", "7"]


def test_pprof_names_stay_text(hostile):
    hostile.jitinject("export", "-o", "a.pprof")
    rows = hostile.pprof("-top", "a.pprof").split("cum%\n")[1].splitlines()
    assert sorted(row.split(None, 5)[5] for row in rows) == sorted(SHOWN)


def read_capture(lab):
    flags = lab.run("pkg-config", "--cflags", "--libs", "sysprof-capture-4", code=None).text.split()
    if not flags:
        pytest.skip("Sysprof's reader is not installed")
    lab.run("c++", "-o", "read", PROGRAMS / "read_capture.cc", *flags)
    lab.write("a.syscap", lab.jitinject("export", "--format", "syscap", "-o", "-").stdout)
    return [line.split("\t") for line in lab.run("./read", "a.syscap").stdout.decode().splitlines()]


def test_sysprof(small):
    rows = read_capture(small)
    assert rows[:3] == [
        ["times", str(T0 + MS), str(T0 + 10 * MS + 1)],
        ["process", "7", "worker"],
        ["process", str(PID), "jit"],
    ]
    assert [int(row[2]) for row in rows[3:]] == [T0 + n * MS for n in range(1, 11)]
    assert rows[3][1:2] + rows[3][3:] == [str(PID), "hot", "outer", "jit"]
    assert rows[-1][1:2] + rows[-1][3:] == ["7", "[kernel]+0x99", "hot", "worker"]


def test_sysprof_names_stay_text(hostile):
    *names, cut = [row[3] for row in read_capture(hostile) if row[0] == "sample"]
    assert names == SHOWN[:-1]
    assert cut.endswith("...") and LONG.startswith(cut[:-3]) and len(cut.encode()) > 65000


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    need("chromium")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    def show(lab, **options):
        lab.jitinject("export", "-o", "a.html")
        chromium.open(lab / "a.html", **options)
        return chromium

    yield show
    errors = [log for log in chromium.seen("Log.entryAdded") if log["entry"]["level"] == "error"]
    assert chromium.seen("Runtime.exceptionThrown") + errors == []
    requests = [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.endswith("/a.html")] == []


def selected(browser):
    return f"{browser.text('name')}: {browser.text('share')}"


def click_row(browser, row, across):
    browser.click("graph", across, 18 * row + 9)
    return selected(browser)


def colour_at(browser, row, across):
    return browser.evaluate(
        f"""(canvas => `rgb(${{canvas.getContext("2d")
          .getImageData({across} * canvas.width, {18 * row + 2}, 1, 1).data.slice(0, 3).join(", ")}})`
        )(document.getElementById("graph"))"""
    )


def legend(browser, kind):
    swatch = f"document.querySelector('#legend .{kind}')"
    return browser.evaluate(f"getComputedStyle({swatch}, '::before').backgroundColor")


def test_flame_graph_zooms_and_inverts(small, page):
    browser = page(small)
    assert browser.text("summary") == "10 samples of cpu-clock"
    assert click_row(browser, 3, 0.1) == "cold: 2 samples, 20.00%, 20.00% in itself"
    assert click_row(browser, 3, 0.9).startswith("cold:")
    assert click_row(browser, 2, 0.5) == "outer: 8 samples, 80.00%, 0.00% in itself"
    assert click_row(browser, 3, 0.9).startswith("hot: 6 samples")
    browser.click("reset")
    assert click_row(browser, 1, 0.9).startswith("worker: 2 samples")
    browser.click("invert")
    assert click_row(browser, 1, 0.1) == "hot: 7 samples, 70.00%"
    assert click_row(browser, 2, 0.95) == "worker: 1 sample, 10.00%"


def test_flame_graph_by_keyboard(small, page):
    browser = page(small)
    browser.press("ArrowDown", "ArrowDown", "ArrowDown")
    assert browser.text("name") == "hot"
    browser.press("ArrowLeft", "Enter")
    assert click_row(browser, 3, 0.9).startswith("cold:")
    browser.press("ArrowRight")
    assert selected(browser).startswith("hot:")
    assert click_row(browser, 3, 0.9).startswith("hot:")
    browser.press("Escape", "/", *"HOT")
    assert browser.text("matched") == "Matched: 80.00%"
    assert colour_at(browser, 3, 0.7) == legend(browser, "match") != colour_at(browser, 3, 0.15)
    browser.press(*"|outer", "Enter", "i", "ArrowDown")
    assert browser.text("matched") == "Matched: 100.00%"
    assert selected(browser) == "hot: 7 samples, 70.00%"
    browser.press("/", "Escape", "/", *"[kernel]+0x(")
    assert browser.text("matched") == "Matched: 0.00%"


def test_flame_graph_colours_follow_the_legend_and_the_theme(small, page):
    colours = set()
    for scheme in ("light", "dark"):
        browser = page(small, scheme=scheme)
        for kind, row, across in [("jit", 2, 0.5), ("kernel", 3, 0.89), ("other", 1, 0.5)]:
            assert colour_at(browser, row, across) == legend(browser, kind)
        colours |= {legend(browser, kind) for kind in ("jit", "native", "kernel", "other")}
    dark = colour_at(browser, 2, 0.5)
    browser.press("t")
    assert len(colours) == 8 and colour_at(browser, 2, 0.5) in colours - {dark}


def test_flame_graph_names_stay_text(hostile, page):
    browser = page(hostile)
    browser.press("ArrowDown")
    assert browser.text("name") == r"</b>;\n"
    names = []
    for key in ["ArrowDown"] + ["ArrowRight"] * (len(SHOWN) - 1):
        browser.press(key)
        names.append(browser.text("name"))
    assert names == sorted(SHOWN)
    assert browser.evaluate("document.title") == "perf.data: flame graph"


def test_frames_too_narrow_to_draw_leave_no_gap(lab, page):
    recording = jit_process()
    for number in range(5000):
        recording.sample(MS, CODE + number)
    browser = page(lab.given(recording))
    assert colour_at(browser, 2, 0.5) != colour_at(browser, 3, 0.5)
    assert click_row(browser, 2, 0.5).endswith(": 1 sample, 0.02%, 0.02% in itself")
