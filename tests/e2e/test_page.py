"""The HTML page, driven in Chromium as a user would."""

import pytest
from support.browser import Browser
from support.dumps import Dump
from support.lab import need
from support.page import (
    choose,
    click_row,
    colour_at,
    drag_between,
    functions,
    lane_colour,
    legend,
    listed,
    opacity_of_lane,
    painted_texts,
    selected,
    tooltip,
)
from support.profiles import SHOWN, given_hostile, given_small
from support.recordings import CHILD, CODE, MS, PID, TIME, USUAL, Event, jit_process, words
from support.scripts import given_small_bundle
from support.seeds import traced
from support.symbols import given_stacks
from test_waits import RUNNABLE, A, B, Switching


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    need("chromium")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    browser.resize(1366, 900)
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    """Runs a command, unless that is None, and opens its page."""

    def show(lab, *arguments, command="export", **options):
        require_no_faults(chromium)
        if command:
            lab.jitinject(command, *arguments, "-o", "a.html")
        chromium.open(lab / "a.html", **options)
        return chromium

    chromium.events = []
    yield show
    require_no_faults(chromium)


def require_no_faults(browser):
    errors = [log for log in browser.seen("Log.entryAdded") if log["entry"]["level"] == "error"]
    assert browser.seen("Runtime.exceptionThrown") + errors == []
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.endswith("/a.html")] == []


def test_flame_graph_zooms_and_inverts(lab, page):
    browser = page(given_small(lab))
    assert browser.text("summary") == "10 samples of cpu-clock"
    assert click_row(browser, 3, 0.1) == "cold: 2 samples, 20.00%, 20.00% cost"
    assert click_row(browser, 3, 0.9).startswith("cold:")
    assert click_row(browser, 2, 0.5) == "outer: 8 samples, 80.00%, 0.00% cost"
    assert click_row(browser, 3, 0.9).startswith("hot: 6 samples")
    browser.click("reset")
    assert click_row(browser, 1, 0.9).startswith("worker: 2 samples")
    browser.click("invert")
    assert click_row(browser, 1, 0.1) == "hot: 7 samples, 70.00%"
    assert click_row(browser, 2, 0.95) == "worker: 1 sample, 10.00%"


def test_flame_graph_by_keyboard(lab, page):
    browser = page(given_small(lab))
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


def test_flame_graph_colours_follow_the_legend_and_the_theme(lab, page):
    colours = set()
    for scheme in ("light", "dark"):
        browser = page(given_small(lab), scheme=scheme)
        for kind, row, across in [("program", 2, 0.5), ("kernel", 3, 0.89), ("other", 1, 0.5)]:
            assert colour_at(browser, row, across) == legend(browser, kind)
        colours |= {legend(browser, kind) for kind in ("program", "kernel", "other")}
    dark = colour_at(browser, 2, 0.5)
    browser.press("t")
    assert len(colours) == 6 and colour_at(browser, 2, 0.5) in colours - {dark}


def test_flame_graph_names_stay_text(lab, page):
    browser = page(given_hostile(lab))
    browser.press("ArrowDown")
    assert browser.text("name") == r"</b>;\n"
    names = []
    for key in ["ArrowDown"] + ["ArrowRight"] * (len(SHOWN) - 1):
        browser.press(key)
        names.append(browser.text("name"))
    assert names == sorted(SHOWN)
    assert sorted(functions(browser)) == sorted(SHOWN)
    browser.press("n")
    for number, name in enumerate(functions(browser)):
        browser.click("rows", down=5 + number * browser.box("rows")["height"] / len(SHOWN))
        assert browser.text("chosen") == name and list(listed(browser, "callers")) == [r"</b>;\n"]
        browser.hover("graph", (number + 0.5) / len(SHOWN), 45)
        assert tooltip(browser)[0] == sorted(SHOWN)[number]
    browser.hover("lanes", 0.5, 5)
    assert tooltip(browser)[0] == r"</b>;\n"
    assert browser.evaluate("document.title") == "perf.data: flame graph"


def test_frames_too_narrow_to_draw_leave_no_gap(lab, page):
    recording = jit_process()
    for number in range(5000):
        recording.sample(MS, CODE + number)
    browser = page(lab.given(recording), "--charge", "leaf")
    assert click_row(browser, 2, 0.5).endswith(": 5,000 samples, 100.00%, 100.00% in itself")
    browser.press("n")
    assert colour_at(browser, 2, 0.5) != colour_at(browser, 3, 0.5)
    assert click_row(browser, 2, 0.5).endswith(": 1 sample, 0.02%, 0.02% in itself")


def test_table_sorts_and_follows_the_search(lab, page):
    browser = page(given_small(lab), "--charge", "leaf")
    assert list(functions(browser).items()) == [
        ("hot", ["7", "70.0%", "80.0%"]),
        ("cold", ["2", "20.0%", "20.0%"]),
        ("[kernel]", ["1", "10.0%", "10.0%"]),
        ("outer", ["0", "0.0%", "80.0%"]),
    ]
    browser.click("sort-total")
    assert list(functions(browser))[2:] == ["cold", "[kernel]"]
    browser.click("sort-name")
    assert list(functions(browser)) == ["[kernel]", "cold", "hot", "outer"]
    browser.click("sort-name")
    assert list(functions(browser)) == ["outer", "hot", "cold", "[kernel]"]
    browser.press("/", *"app.js")
    assert list(functions(browser)) == ["outer", "hot"]


@pytest.mark.parametrize("amount", ["cost", "self"])
def test_table_agrees_with_top_on_a_real_recording(case, page, amount):
    lab = case("node20-workers")
    top = lab.top("--no-recorded-paths", "--sort", amount)["functions"]
    browser = page(lab, "--no-recorded-paths")
    if amount == "self":
        browser.press("w")
    cells = "[row.cells[3].title.split('\\n')[0], row.cells[0].textContent]"
    ours = browser.evaluate(f"[...document.getElementById('rows').rows].map((row) => {cells})")
    assert [int(count.replace(",", "")) for _, count in ours[:20]] == [
        function[amount] for function in top[:20]
    ]
    assert ours[0][0] == top[0]["name"]


def test_a_function_shows_its_callers_callees_and_lines(lab, page):
    browser = page(given_small(lab))
    choose(browser, "hot")
    assert browser.text("place").endswith("app.jsCost 8 samples, total 8 samples")
    assert listed(browser, "lines") == {"app.js:3": ["4", "50.0%"], "app.js:2": ["4", "50.0%"]}
    browser.click("whole-stacks")
    assert browser.text("place").endswith("app.jsSelf 7 samples, total 8 samples")
    assert listed(browser, "callers") == {"outer": ["6", "75.0%"], "worker": ["2", "25.0%"]}
    assert listed(browser, "callees") == {"[kernel]": ["1", "12.5%"]}
    assert listed(browser, "lines") == {"app.js:3": ["4", "57.1%"], "app.js:2": ["3", "42.9%"]}
    choose(browser, "outer", "callers")
    assert listed(browser, "callees") == {"hot": ["6", "75.0%"], "cold": ["2", "25.0%"]}
    assert listed(browser, "total-lines") == {"app.js:6": ["8", "100.0%"]}
    browser.click("close")
    assert browser.box("details")["height"] == 0


def test_recursion_counts_once_and_long_lists_go_on(lab, page):
    stacks = {("a", "b", "a", "b", "a"): 3} | {("a", f"leaf{n}"): 1 for n in range(197)}
    browser = page(lab, given_stacks(lab, stacks))
    assert functions(browser)["a"] == ["3", "1.5%", "100.0%"]
    choose(browser, "a")
    assert listed(browser, "callers") == {"jit": ["200", "100.0%"], "b": ["3", "1.5%"]}
    browser.evaluate("document.querySelector('#callees + p button').click()")
    assert len(listed(browser, "callees")) == 198
    browser.evaluate("document.getElementById('table-scroller').scrollTop = 1e6")
    browser.wait_for_paint()
    assert len(functions(browser)) == 199


def test_threads_and_ranges_select_for_everything(lab, page):
    browser = page(given_small(lab))
    assert browser.text("duration") == "over 9 ms"
    assert painted_texts(browser, "lanes") == [
        *("jit", "8", str(PID), "main"),
        *("worker", "2", str(CHILD), "main"),
    ]
    assert (
        lane_colour(browser, 0.001, 20)
        == legend(browser, "program")
        != lane_colour(browser, 0.05, 20)
    )
    browser.click("lanes", 0.05, 40)
    assert browser.text("selection") == "1 thread: 2 samples, 20.0% of all"
    assert functions(browser)["hot"] == ["2", "100.0%", "100.0%"]
    assert click_row(browser, 1, 0.1).startswith("worker: 2 samples, 100.00%")
    browser.click("lanes", 0.5, 9, control=True)
    assert browser.text("selection") == "2 threads: 10 samples, 100.0% of all"

    browser.click("reset")
    drag_between(browser, 8.5 / 9, 4.5 / 9)  # The samples at 6, 7, 8 and 9 ms.
    assert selected(browser) == "all: 4 samples, 100.00%"
    assert opacity_of_lane(browser, 0.2) < opacity_of_lane(browser, 0.7) == 255
    assert {name: row[0] for name, row in functions(browser).items()} == {
        "hot": "2",
        "cold": "2",
        "outer": "0",
    }
    browser.click("lanes", 0.5, 9)
    assert browser.text("selection").endswith(" ms: 3 samples, 30.0% of all")
    browser.click("lanes", 0.5, 9)
    assert selected(browser) == "all: 4 samples, 100.00%"
    browser.click("select-all")
    assert selected(browser) == "all: 10 samples, 100.00%"


TIERED = {
    ("Builtin:JSEntry", "JS:~hot /src/a.js:3:1"): 10,
    ("Builtin:JSEntry", "JS:*hot /src/a.js:3:1"): 20,
    ("Builtin:JSEntry", "JS:*hot /src/a.js:3:1", "Builtin:LoadIC"): 10,
    ("Builtin:JSEntry", "JS:^tiny /src/a.js:9:1"): 4,
    "Builtin:Alone": 6,
}


@pytest.mark.parametrize("flags", [[], ["--merge-tiers"]])
def test_tiers_are_shades_of_one_frame(lab, page, flags):
    browser = page(lab, given_stacks(lab, TIERED), *flags)
    assert colour_at(browser, 3, 0.2) == legend(browser, "tier0")
    assert colour_at(browser, 3, 0.5) == legend(browser, "tier3")
    browser.hover("graph", 0.5, 3 * 18 + 9)
    share = "40 samples, 80.00%, 80.00% cost"
    assert tooltip(browser) == ["hot", "/src/a.js:3", share, "Ignition 25.0%", "TurboFan 75.0%"]
    choose(browser, "hot")
    assert listed(browser, "tiers") == {"TurboFan": ["30", "75.0%"], "Ignition": ["10", "25.0%"]}


PLUMBED = {
    ("Builtin:JSEntry", "JS:~load node:internal/main:1:1", "JS:*main /a.js:1:1", *rest): count
    for rest, count in {
        ("Builtin:CallFunction", "JS:*own /a.js:5:1", "Builtin:LoadIC"): 40,
        ("JS:*parse /a.js:9:1", "Builtin:CEntry", "Builtin:JsonParse", "Builtin:Inner"): 30,
        ("JS:*keep /a.js:13:1", "Builtin:CEntry", "Builtin:MarkCompact"): 20,
        ("JS:*pad /node_modules/p/i.js:1:1",): 10,
    }.items()
}


def test_the_page_opens_on_the_program(lab, page):
    browser = page(lab, given_stacks(lab, PLUMBED))
    assert painted_texts(browser, "graph") == [
        *("all", "jit", "+ [runtime]", "main"),
        *("keep", "own", "pad", "parse"),
        *("+ [GC]", "+ Builtin:JsonParse"),
    ]
    for kind, row, across in [("tier3", 3, 0.5), ("library", 4, 0.65), ("gc", 5, 0.1)]:
        assert colour_at(browser, row, across) == legend(browser, kind)
    costs = {name: row[0] for name, row in functions(browser).items() if row[0] != "0"}
    assert costs == {"own": "40", "parse": "30", "keep": "20", "main": "10"}
    browser.press("/", *"Inner")
    assert browser.text("matched") == "Matched: 30.00%"
    assert functions(browser) == {"Builtin:Inner": ["0", "0.0%", "30.0%"]}


def test_a_click_opens_the_runtimes_frames_and_escape_folds_them(lab, page):
    browser = page(lab, given_stacks(lab, PLUMBED))
    folded = painted_texts(browser, "graph")
    click_row(browser, 5, 0.9)
    assert painted_texts(browser, "graph")[-4:] == [
        "+ [GC]",
        "Builtin:CEntry",
        "Builtin:JsonParse",
        "Builtin:Inner",
    ]
    click_row(browser, 2, 0.5)
    assert painted_texts(browser, "graph")[2:5] == ["Builtin:JSEntry", "load", "main"]
    assert functions(browser)["parse"] == ["30", "30.0%", "30.0%"]
    browser.press("Escape")
    assert painted_texts(browser, "graph") == folded
    browser.press("w")
    assert "Builtin:LoadIC" in painted_texts(browser, "graph")
    assert functions(browser)["Builtin:LoadIC"][0] == "40"


def test_folded_boxes_have_what_top_charges_for_their_causes(case, page):
    lab = case("node20-workers")
    rows = [row for row in lab.top()["functions"] if not row["name"].startswith("[")]
    browser = page(lab)
    weigh = """const weigh = (box, name) => box.opener >= 0 && box.entry.name === name ? box.weight
        : box.branches.numbers.reduce((sum, _, index) => sum + weigh(box.child(index), name), 0);"""
    for cause, name in (("compiler", "[compiler]"), ("kernel", "[kernel]")):
        drawn = browser.evaluate(f"{{ {weigh} weigh(viewer.graph.zoomed, '{name}') }}")
        assert drawn == sum(row["causes"][cause] for row in rows if row["kind"] == "jit")
        # The compiler is known by its symbols, which takes the build of node that was recorded.
        assert drawn > 0 or (cause == "compiler" and lab.top()["causes"]["compiler"] == 0)


def test_switches_for_the_runtime(lab, page):
    browser = page(lab, given_stacks(lab, TIERED))
    browser.click("symbols")
    assert functions(browser)["JS:~hot /src/a.js:3:1"] == ["10", "20.0%", "20.0%"]
    assert {"JS:*hot /src/a.js:3:1", "tiny"} < set(painted_texts(browser, "graph"))
    browser.click("symbols")
    browser.click("hide-runtime")
    assert functions(browser) == {
        "hot": ["40", "80.0%", "80.0%"],
        "[runtime]": ["6", "12.0%", "12.0%"],
        "tiny": ["4", "8.0%", "8.0%"],
    }
    assert click_row(browser, 2, 0.5) == "hot: 40 samples, 80.00%, 80.00% in itself"


def test_code_without_tiers_is_not_taken_for_the_runtimes(lab, page):
    browser = page(given_small(lab))
    browser.press("h")
    assert [(name, row[0]) for name, row in functions(browser).items()] == [
        ("hot", "8"),
        ("cold", "2"),
        ("outer", "0"),
    ]


def test_a_narrow_box_keeps_the_end_of_a_name(lab, page):
    stacks = {"v8::internal::Table<a::b>::Find": 1, "java.util.concurrent.Pool.run": 1, "a::b": 13}
    browser = page(lab, given_stacks(lab, stacks))
    assert sorted(painted_texts(browser, "graph")) == ["Find", "a::b", "all", "jit", "run"]


def test_the_fragment_keeps_the_view(lab, page):
    def state():
        return browser.evaluate("document.body.innerText")

    browser = page(given_small(lab))
    fresh = state()
    drag_between(browser, 0.3, 0.95)
    browser.click("lanes", 0.05, 9)
    browser.click("sort-name")
    browser.press("i", "h", "n", "/", *"o&#%", "Enter")
    assert click_row(browser, 1, 0.9) == "cold: 2 samples, 40.00%"
    browser.evaluate("new Promise((done) => setTimeout(done, viewer.FRAGMENT_DELAY))")
    before, fragment = state(), browser.evaluate("location.hash")
    page(lab, command=None, fragment=fragment)
    assert (
        state() == before and browser.evaluate("document.getElementById('search').value") == "o&#%"
    )
    browser.evaluate("location.hash = ''")
    browser.wait_for_paint()
    assert state() == fresh
    page(lab, command=None, fragment="#range=9-2&threads=99-x&zoom=1e9&chosen=-99999&sort=%")
    assert state() == fresh


def test_weights_and_labels(lab, page):
    recording = traced()
    for time, big, small in [(1, 4000, 1), (2, 600, 2), (3, 400, 2), (4, 0, 3)]:
        recording.sample(time * MS, CODE, raw=words(0, big, 0x0002_0018 << 32 | small, 65))
    lab.given(recording, Dump().load(10, CODE, "allocate"))
    browser = page(lab, "--weight", "big", "--unit", "bytes", "--label", "small")
    assert browser.text("summary").startswith("5,000 bytes of big in ")
    assert functions(browser) == {"allocate": ["5,000", "100.0%", "100.0%"]}
    drag_between(browser, 0.2, 1)
    assert click_row(browser, 3, 0.1) == "small=2: 1,000 bytes, 100.00%"
    assert selected(page(lab, "--weight", "0")) == "all: 0 count, 0.00%"


def test_recordings_far_apart_are_laid_end_to_end(lab, page):
    for name, start, count in [("late", 10**15, 3), ("early", MS, 5)]:
        recording = jit_process()
        for number in range(count):
            recording.sample(start + number * MS, CODE)
        lab.write(name, recording.as_file())
    browser = page(lab, "late", "early")
    assert browser.text("duration") == "over 6 ms, in 2 recordings"
    drag_between(browser, 0, 3.5 / 6)
    assert selected(browser) == "all: 4 samples, 100.00%"


def test_samples_without_times_still_have_threads(lab, page):
    recording = jit_process(events=[Event(USUAL & ~TIME)]).fork(20, CHILD)
    lab.given(recording.sample(0, CODE).sample(0, CODE).sample(0, CODE, pid=CHILD))
    browser = page(lab)
    assert (browser.text("axis"), browser.text("duration")) == ("The samples have no times.", "")
    drag_between(browser, 0.2, 0.6)
    assert browser.text("selection") == "1 thread: 2 samples, 66.7% of all"
    assert "no times" in lab.jitinject("export", "-o", "a.syscap", code=1).said


def test_thousands_of_threads_and_very_deep_stacks(lab, page):
    recording = jit_process().sample(MS, *[CODE + 8] * 8000).sample(MS, CODE)
    for pid in range(5_010_000, 5_013_000):
        recording.fork(20, pid).sample(MS + pid, CODE, pid=pid)
    browser = page(lab.given(recording, Dump().load(10, CODE, "deep")))
    assert browser.text("thread-count") == "3,001 threads"
    assert functions(browser) == {"deep": ["3,002", "100.0%", "100.0%"]}
    browser.click("lanes", 0.05, 9)
    browser.evaluate(
        "document.querySelectorAll('.scroller').forEach((each) => each.scrollTop = 1e6)"
    )
    browser.wait_for_paint()
    assert painted_texts(browser, "lanes")[-2] == "5012999"
    browser.click("graph", 0.1, browser.box("graph")["height"] - 9)
    assert selected(browser) == "deep: 1 sample, 50.00%, 50.00% cost"


def given_waits(lab):
    """Of one second, a sleeps for 0.2 s and b is preempted for the rest. Thread 7 only sleeps."""
    made = Switching().leave(1000, 0x999, pid=CHILD).resume(2000, pid=CHILD).run(2000, A)
    made.leave(1000, 0x999, A).resume(1200).leave(1200, B, A, state=RUNNABLE).resume(1990)
    return made.given_to(lab)


def test_waits_are_spread_over_time_and_clipped(lab, page):
    browser = page(given_waits(lab), "--off-cpu")
    assert browser.text("summary") == "1.99 s of off-cpu"
    assert lane_colour(browser, 0.1, 20) == legend(browser, "blocked")
    assert lane_colour(browser, 0.6, 20) == legend(browser, "preempted")
    assert lane_colour(browser, 0.6, 50) == legend(browser, "blocked")
    assert click_row(browser, 1, 0.1).startswith(f"jit/{PID}: 990 ms")
    browser.press("Escape")
    drag_between(browser, 0.1, 0.5)
    assert browser.text("selection") == "0.1 s to 0.5 s: 800 ms, 40.2% of all"
    assert {name: row[0] for name, row in functions(browser).items()} == {
        "[unknown]": "400 ms",
        "b": "300 ms",
        "a": "100 ms",
    }
    browser.hover("lanes", 0.5, 9)
    assert tooltip(browser)[2:4] == ["Blocked: 100 ms", "Preempted: 300 ms"]
    browser.press("h", "i")
    assert click_row(browser, 1, 0.1) == "[blocked]: 500 ms, 62.50%"
    assert click_row(browser, 2, 0.1) == "[runtime]: 400 ms, 50.00%"


def test_diff_of_waits_leaves_out_idle_threads_as_its_table_does(lab, page):
    made = Switching().resume(1).leave(1, 0x999, pid=CHILD).leave(600, B, A, state=RUNNABLE)
    made.resume(1000).resume(1000, pid=CHILD).given_to(lab)
    lab.write("new.data", (lab / "perf.data").read_bytes())
    browser = page(lab, "perf.data", "new.data", "--off-cpu", command="diff")
    assert selected(browser) == "all: 400 ms → 400 ms (0.0%)"
    assert click_row(browser, 3, 0.9).startswith("[preempted]: 400 ms → 400 ms")


def given_runs(lab):
    """priced triples and moves down its file, gone goes, and the base is sampled half as often."""
    steady = {("main", f"steady{number}"): 100 for number in range(4)}
    base = steady | {("main", "JS:*priced /old/a.js:3:1"): 100, ("main", "gone"): 100}
    new = {stack: 200 for stack in steady} | {("main", "JS:~priced /new/a.js:5:1"): 600}
    runs = [given_stacks(lab, base, f"base{n}", period=2 * MS) for n in range(2)]
    return [*runs, "--to", given_stacks(lab, new, "new")]


def test_diff_draws_the_change(lab, page):
    browser = page(lab, *given_runs(lab), command="diff")
    assert "went from 1.20 s (600 samples, mean of 2 runs) to 1.40 s" in browser.text("remarks")
    assert selected(browser) == "all: 1.2 s → 1.4 s (+16.7%)"
    assert list(functions(browser).items())[:2] == [
        ("priced", ["+400 ms", "600 ms", "+400 ms", "grew"]),
        ("gone", ["-200 ms", "0", "-200 ms", "went"]),
    ]
    assert colour_at(browser, 2, 0.2) == legend(browser, "grew")
    assert colour_at(browser, 2, 0.9) == legend(browser, "same")
    assert click_row(browser, 2, 0.2).startswith("priced: 200 ms → 600 ms (+200.0%), cost")
    assert listed(browser, "tiers") == {"Ignition": ["0", "600 ms"], "TurboFan": ["200 ms", "0"]}
    browser.press("Escape")
    browser.click("base-widths")
    assert colour_at(browser, 2, 0.1) == legend(browser, "shrank")
    assert {"▼ gone", "▲ priced"} < set(painted_texts(browser, "graph"))
    browser.press("i")
    assert click_row(browser, 1, 0.1) == "gone: 200 ms → 0 (-100.0%)"


def test_diff_takes_exports_and_hostile_names_and_keeps_its_gate(lab, page):
    given_hostile(lab).jitinject("export", "-o", "<b>.pb.gz")
    browser = page(lab, "<b>.pb.gz", "perf.data", command="diff")
    assert browser.text("title") == "<b>.pb.gz → perf.data"
    assert sorted(functions(browser)) == sorted(SHOWN)
    assert "too few samples" in browser.text("warnings")

    lab.jitinject("diff", *given_runs(lab), "--fail-above", "5", "-o", "a.html", code=3)
    assert functions(page(lab, command=None))["priced"][-1] == "regressed"
    lab.jitinject("top", "-o", "top.html", code=2)


def test_the_heading_has_the_program_the_date_and_the_warnings(lab, page):
    recording = jit_process().sample(MS, CODE).command("-k mono -- /a/<b> --password=x")
    recording.features[29] = words(1 << 32 | 1, 86_400 * 10**9, 0)
    browser = page(lab.given(recording))
    assert browser.text("command") == "<b>"
    assert browser.text("date").startswith("1970-01-02")
    assert f"jit-{PID}.dump was not found" in browser.text("warnings")


def test_an_inlined_function_has_its_row_and_its_text(lab, page):
    given_small_bundle(lab)
    text = (lab / "a.js.map").read_text()
    lab.write("a.js.map", text.replace("value + 1;", "value + 1; // </script><b>"))
    browser = page(lab, "--source")
    assert list(functions(browser)) == ["increment", "twice"]
    choose(browser, "increment")
    assert listed(browser, "source") == {
        "function increment(value) {": ["", "", "2"],
        "  return value + 1; // </script><b>": ["100.0%", "100.0%", "3"],
        "}": ["", "", "4"],
    }
    assert list(listed(browser, "callers")) == ["twice"]
    assert {"increment", "twice"} <= functions(
        page(lab, "perf.data", "perf.data", command="diff")
    ).keys()
