"""Functions that V8 has inlined: finding them, and what other readers see of them in the image."""

import json
import re
from collections import Counter

import pytest
from support.gate import GATE, regressed
from support.lab import OUTPUT, PERF_MAJOR
from support.scripts import costs, given_code, given_small_bundle

pytestmark = pytest.mark.parsing


def owners(lab, functions, compiled):
    """For each row of `compiled`, the function, file and line that its sample is charged to."""
    found = []
    for row in range(len(functions[compiled])):
        top = given_code(lab, functions, {(compiled, row): 1}).top("--lines")["functions"][0]
        found.append(f"{top['name']} {top['file'].split('/')[-1]}:{top['line']}")
    return found


def rows(file, *positions):
    return [(line, column, file) for line, column in positions]


def test_node_20_s_wrong_files_are_mended_by_runs_of_positions(lab):
    functions = {
        "JS:^f /a.js:1:11": rows("/a.js", (2, 3), (3, 3)),
        "JS:^other /b.js:4:1": rows("/b.js", (5, 5)),
        "JS:^g /c.js:4:9": rows("/c.js", (5, 5), (2, 3), (6, 7)),
        "JS:*f /a.js:1:11": rows("/a.js", (1, 11), (5, 5), (2, 3), (6, 7), (3, 3), (2, 3), (9, 9)),
    }
    assert owners(lab, functions, "JS:*f /a.js:1:11") == [
        *("f a.js:1", "g c.js:5", "g c.js:2", "g c.js:6"),
        *("f a.js:3", "f a.js:2", "f a.js:0"),
    ]


def test_node_26_names_each_file_one_row_late(lab):
    functions = {
        "JS:^f /a.js:1:11": rows("/a.js", (2, 3)),
        "JS:^other /b.js:4:1": rows("/b.js", (5, 5)),
        "JS:^g /c.js:4:9": rows("/c.js", (5, 5)),
        "JS:*f /a.js:1:11": [*rows("/a.js", (1, 11), (5, 5)), (2, 3, "/c.js")],
    }
    assert owners(lab, functions, "JS:*f /a.js:1:11") == ["f a.js:1", "g c.js:5", "f a.js:2"]


@pytest.mark.parametrize("has_scripts", [True, False])
def test_maglev_gives_another_script_s_offsets_as_positions_of_its_own(lab, has_scripts):
    texts = (
        "function f() {\r\n  // é😀\n  return one() + g();\n}\n",
        "\n\nfunction g() { return a + b * c }",
    )
    a, b = (
        str(lab.write(name, text * has_scripts))
        for name, text in zip(("a.js", "b.js"), texts, strict=True)
    )
    # g's offsets 17, 26 and 30 are these positions in a.js. `other` has them as positions.
    misplaced = (2, 2), (3, 2), (3, 6)
    functions = {
        f"JS:^f {a}:1:11": rows(a, (3, 10)),
        f"JS:^g {b}:3:11": rows(b, (3, 16), (3, 25), (3, 29)),
        "JS:^other /c.js:1:9": rows("/c.js", *misplaced),
        f"JS:+f {a}:1:11": rows(a, (1, 11), *misplaced, (3, 10)),
    }
    inlined = "g b.js:3" if has_scripts else "f a.js:0"
    assert owners(lab, functions, f"JS:+f {a}:1:11") == ["f a.js:1", *[inlined] * 3, "f a.js:3"]


NESTED = """function f(list) {
  const g = (x) => x + `${"}"}` + /[)}]/.test(x), y = 1;
  return list.map(g).length + h();
}
function h() { /* } */
  return 1;
}
"""


@pytest.mark.parametrize("has_script", [True, False])
def test_functions_that_never_reached_sparkplug(lab, has_script):
    path = str(lab.write("a.js", NESTED if has_script else "It has changed."))
    functions = {f"JS:~{name} {path}:{at}": [] for name, at in (("g", "2:13"), ("h", "5:11"))}
    functions[f"JS:+f {path}:1:11"] = rows(path, (1, 11), (2, 42), (2, 55), (3, 15), (6, 3))
    found = [owner.split()[0] for owner in owners(lab, functions, f"JS:+f {path}:1:11")]
    assert found == list("fgffh" if has_script else "fffff")


def test_selections_see_inlined_functions(lab):
    given_small_bundle(lab)
    assert costs(lab.top("--hide", r"lib\.ts")) == {"twice": 4}
    assert costs(lab.top("--hide", "twice")) == {"increment": 3}
    assert costs(lab.top("--ignore", "increment")) == {"twice": 1}
    assert costs(lab.top("--focus", "^increment$")) == {"increment": 3}
    assert costs(lab.top("--charge", "leaf")) == {"increment": 3, "twice": 1}
    assert lab.folded("--merge-tiers").keys() == {"jit;twice", "jit;twice;increment"}


def test_pprof_shows_the_chain(lab):
    given_small_bundle(lab).jitinject("export", "--merge-tiers", "-o", "a.pb.gz")
    listing = lab.pprof("-top", "-lines", "-sample_index=samples", "a.pb.gz")
    assert re.search(r"^ +3 .* increment \S*lib.ts:3 \(inline\)", listing, re.MULTILINE)


@pytest.mark.unsanitized
def test_all_readers_of_the_image_give_the_chain_of_top(case):
    lab = case("shop")
    lab.jitinject()
    image = lab.image()
    verdict = lab.run("llvm-dwarfdump", "--verify", image).text
    assert "No errors" in verdict and "warning" not in verdict
    ours = Counter()
    for row in lab.top("--lines")["functions"]:
        if row["file"].endswith(".ts") and row["line"]:
            ours[row["name"], row["file"], row["line"]] += row["self"]

    window = int.from_bytes(address_table(lab, image)[8:16], "little")
    text = lab.script("-F", "ip", "-G", "--dsos", image.name).text
    addresses = [hex(int(word, 16) - window) for word in text.split()]
    flags = ["--output-style=JSON", "--functions=short", f"--obj={image}"]
    answers = lab.run("llvm-symbolizer", *flags, input="\n".join(addresses).encode()).text
    chains = [json.loads(line)["Symbol"] for line in answers.splitlines()]
    theirs = Counter((leaf["FunctionName"], leaf["FileName"], leaf["Line"]) for leaf, *_ in chains)
    assert +ours == {
        key: count for key, count in theirs.items() if key[1].endswith(".ts") and key[2]
    }

    address, chain = next(
        (address, chain)
        for address, chain in zip(addresses, chains, strict=True)
        if (len(chain), chain[0]["FunctionName"], chain[0]["Line"]) == (2, "editDistance", 9)
    )
    assert chain[1]["FunctionName"] == "closestProduct" and chain[0]["Column"] > 0
    name, place, outer, _ = lab.run("addr2line", "-fi", "-e", image, address).text.splitlines()
    assert (name, place) == ("editDistance", "/tmp/shop/src/search.ts:9")
    assert outer.startswith("JS:*b ")
    said = lab.run(
        "gdb", "-batch", "-ex", f"info line *{address}", "-ex", "break editDistance", image
    ).text
    assert 'Line 9 of "/tmp/shop/src/search.ts"' in said and "Breakpoint 1" in said


def address_table(lab, image):
    lab.run("llvm-objcopy", "--dump-section=.jitinject.addresses=table", image, "/dev/null")
    return (lab / "table").read_bytes()


@pytest.mark.unsanitized
def test_perf_shows_inlined_frames_and_source_lines(lab):
    given_small_bundle(lab).jitinject()
    text = lab.perf("script", "-f", "-i", OUTPUT, "--inline", "-F", "ip,sym,srcline").text
    # perf 6 looks for inlined frames only in the stacks that it unwinds itself.
    chain = r"increment\n.*lib.ts:3.*\n.*JS:\*c " if PERF_MAJOR >= 7 else r"JS:\*c .*\n.*lib.ts:3"
    assert len(re.findall(chain, text)) == 3
    flags = ["--stdio", "--no-children", "-g", "none", "-s", "srcline"]
    report = lab.perf("report", "-f", "-i", OUTPUT, *flags).text
    assert re.findall(r"(\d+)\.00% +(\S+)", report) == [("75", "lib.ts:3"), ("25", "app.ts:2")]


@pytest.fixture
def shop(case):
    """Its exports were made without this system's node, which is not on every other."""
    lab = case("shop")
    lab.options = ["--no-recorded-paths"]
    return lab


@pytest.mark.parametrize("base", ["version-2.pb.gz", "early.data", "unmapped.pb.gz"])
@pytest.mark.parametrize("output", ["-", "a.html"])
def test_diff_compares_in_the_terms_that_all_runs_have(shop, base, output):
    shop.jitinject("export", "--no-source-maps", "-o", "unmapped.pb.gz")
    done = shop.jitinject("diff", base, "perf.data", *GATE, "-o", output)
    assert "inlined functions and source maps are left out" in done.said
    result = shop.diff(base, "perf.data", *GATE)
    assert regressed(result) == [] and {row["change"] for row in result["functions"]} == {0}


def test_an_early_export_stays_early_when_it_is_exported_again(shop):
    shop.jitinject("export", "version-2.pb.gz", "-o", "again.pb.gz")
    assert {row["change"] for row in shop.diff("again.pb.gz", "perf.data")["functions"]} == {0}


def test_a_third_version_export_opens_whole(shop):
    assert costs(shop.top("version-3.pb.gz")) == costs(shop.top("mapped.data")) == costs(shop.top())
    assert "left out" not in shop.jitinject("diff", "version-3.pb.gz", "perf.data").said
