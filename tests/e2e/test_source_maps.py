"""Source maps: reading them, finding them, and setting aside those that do not fit."""

import base64
import gzip
import json
import random
import re
import shutil
from urllib.parse import quote

import pytest
from support.lab import OUTPUT, need
from support.recordings import CODE, MS, jit_process
from support.scripts import (
    SCRIPT,
    SEGMENTS,
    SMALL_MAP,
    SOURCES,
    costs,
    given_code,
    given_small_bundle,
    source_map,
)

pytestmark = pytest.mark.parsing

MAPPED, MINIFIED = {"increment": 3, "twice": 1}, {"a": 3, "c": 1}
JSON = json.dumps(SMALL_MAP)


def lines(lab, *flags):
    rows = lab.top("--lines", *flags)["functions"]
    return [
        (row["file"].removeprefix(f"{lab.folder}/"), row["line"]) for row in rows if row["cost"]
    ]


def set_aside(lab, *flags):
    return lab.findings(*flags).get("source-map-set-aside", {}).get("message", "")


def test_the_recorded_bundle_has_the_shares_of_its_source(case):
    lab = case("shop")
    top = lab.top()
    found = {row["name"]: row for row in top["functions"]}
    for line in (lab / "expected.tsv").read_text().splitlines()[1:]:
        name, file, declared, percent = line.split("\t")
        assert (found[name]["file"], found[name]["line"]) == (
            f"/tmp/shop/src/{file}",
            int(declared),
        )
        assert 100 * found[name]["cost"] / top["total"] == pytest.approx(float(percent), abs=0.1)


def test_an_output_and_an_export_need_neither_bundle_nor_map(case):
    lab = case("shop")
    before = [lab.top(*flags) for flags in ([], ["--lines"])], lab.folded()
    lab.jitinject()
    lab.jitinject("export", "-o", "a.pb.gz", "--lines")
    for folder in ("dist", "src"):
        shutil.rmtree(lab / folder)
    next(lab.folder.glob("jit-*.dump")).unlink()
    for name in (OUTPUT, "a.pb.gz"):
        assert [lab.top(name, *flags) for flags in ([], ["--lines"])] == before[0]
    assert lab.folded(OUTPUT) == before[1]
    assert any(
        stack.endswith(";JS:*closestProduct /tmp/shop/src/search.ts:18:31;editDistance")
        for stack in before[1]
    )


def test_maps_can_be_turned_off_and_change_the_build_id(lab):
    given_small_bundle(lab)
    assert costs(lab.top("--no-source-maps")) == MINIFIED
    lab.jitinject("--no-source-maps")
    lab.jitinject()
    lab.write("a.js.map", JSON.replace('"increment"', '"addOne"'))
    lab.jitinject()
    assert len(list(lab.folder.glob("jitted-*.so"))) == 3


COMMENTS = {
    "none": "",
    "old mark": "\n//@ sourceMappingURL=a.js.map",
    "block": "\n/*# sourceMappingURL=a.js.map */\n",
    "same line": "//# sourceMappingURL=a.js.map",
    "CRLF": "\r\n//# sourceMappingURL=a.js.map\r\n",
    "query": "\n//# sourceMappingURL=./a%2Ejs.map?v=2#x",
    "server": "\n//# sourceMappingURL=https://example.invalid/maps/a.js.map",
    "last wins": "\n//# sourceMappingURL=data:,{}\n//# sourceMappingURL=a.js.map\n// the end\n",
}


@pytest.mark.parametrize("comment", COMMENTS)
def test_a_script_names_its_map_in_many_ways(lab, comment):
    given_small_bundle(lab).write("a.js", SCRIPT + COMMENTS[comment])
    assert costs(lab.top()) == MAPPED
    assert lines(lab) == [("lib.ts", 3), ("app.ts", 2)]


@pytest.mark.parametrize(
    "data", [";charset=utf-8;base64," + base64.b64encode(JSON.encode()).decode(), "," + quote(JSON)]
)
def test_a_map_may_be_in_a_data_url(lab, data):
    given_small_bundle(lab).write(
        "a.js", f"{SCRIPT}\n//# sourceMappingURL=data:application/json{data}"
    )
    (lab / "a.js.map").unlink()
    assert costs(lab.top()) == MAPPED


def section(column, number):
    segments = [
        (at - column, 0, *rest[:2], *[0] * len(rest[2:])) for at, _, *rest in SEGMENTS[number]
    ]
    inner = source_map([list(SOURCES)[number]], segments, names=[SMALL_MAP["names"][number]])
    return {"offset": {"line": 0, "column": column}, "map": inner}


def with_segments(segments, **fields):
    return json.dumps({**SMALL_MAP, **source_map(list(SOURCES), segments), **fields})


ALL = SEGMENTS[0] + SEGMENTS[1]
SAVED = {
    "byte order mark": ("a.js.map", "\ufeff" + JSON),
    "UTF-16": ("a.js.map", JSON.encode("utf-16")),
    "big-endian UTF-16": ("a.js.map", ("\ufeff" + JSON).encode("utf-16-be")),
    "indented with CRLF": ("a.js.map", json.dumps(SMALL_MAP, indent=2).replace("\n", "\r\n")),
    "guarded by a server": ("a.js.map", ")]}'\n" + JSON),
    "gzip": ("a.js.map.gz", gzip.compress(JSON.encode())),
    "gzip by its old name": ("a.js.map", gzip.compress(JSON.encode())),
    "upper case": ("A.JS.MAP", JSON),
    "sections": (
        "a.js.map",
        json.dumps({"version": 3, "sections": [section(0, 0), section(25, 1)]}),
    ),
    "escaped": ("a.js.map", JSON.replace("AA", "A\\u0041")),
    "sorted keys": ("a.js.map", json.dumps(SMALL_MAP, sort_keys=True)),
    "out of order": ("a.js.map", with_segments(ALL[::-1], names=SMALL_MAP["names"])),
    "without names": ("a.js.map", with_segments([segment[:4] for segment in ALL])),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_map_is_read_however_it_was_saved(lab, form):
    (given_small_bundle(lab) / "a.js.map").unlink()
    lab.write(*SAVED[form])
    assert costs(lab.top()) == MAPPED
    assert lines(lab) == [("lib.ts", 3), ("app.ts", 2)]


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())],
    ids=["plain", "UTF-16", "gzip"],
)
def test_a_script_names_its_map_however_it_was_saved(lab, save):
    (given_small_bundle(lab) / "a.js.map").rename(lab / "other.map")
    lab.write("a.js", save(SCRIPT + "\n//# sourceMappingURL=other.map\n"))
    assert costs(lab.top()) == MAPPED


@pytest.mark.parametrize(("front", "shift"), [("\ufeff", 0), ("\ufeff", 1), ("", 62)])
def test_v8_may_have_seen_more_in_the_first_line(lab, front, shift):
    given_small_bundle(lab, shift).write("a.js", front + SCRIPT)
    assert costs(lab.top()) == MAPPED


def test_columns_count_utf_16(lab):
    given_small_bundle(lab, 7).write("a.js", "/*é😀*/" + SCRIPT)
    moved = [(column + 7, *rest) for column, *rest in ALL]
    lab.write("a.js.map", with_segments(moved, names=SMALL_MAP["names"], sourcesContent=[]))
    assert costs(lab.top()) == MAPPED


@pytest.mark.parametrize(
    ("root", "source", "expected"),
    [
        ("src", "lib.ts", "src/lib.ts"),
        ("/srv/", "../lib.ts", "/lib.ts"),
        (None, "src\\my%20lib.ts", "src/my lib.ts"),
        ("", "\0helpers.js", "helpers.js"),
        ("", "file:///srv/lib.ts", "/srv/lib.ts"),
        ("", "webpack://shop/./src/lib.ts", "src/lib.ts"),
        ("https://example.invalid/", "lib.ts", "https://example.invalid/lib.ts"),
    ],
)
def test_sources_become_paths(lab, root, source, expected):
    fields = {"sourceRoot": root, "sources": [source, "app.ts"]}
    given_small_bundle(lab).write("a.js.map", json.dumps({**SMALL_MAP, **fields}))
    assert lines(lab)[0] == (expected, 3)


@pytest.mark.parametrize(
    "fields",
    [
        {"ignoreList": [0]},
        {"x_google_ignoreList": [0]},
        {"sources": ["node_modules/x/lib.ts", "app.ts"]},
        {"sources": ["webpack:///./node_modules/x/lib.ts", "app.ts"]},
    ],
)
def test_an_inlined_library_is_charged_to_the_program(lab, fields):
    given_small_bundle(lab).write("a.js.map", json.dumps({**SMALL_MAP, **fields}))
    lab.jitinject()
    lab.jitinject("export", "-o", "a.pb.gz")
    for name in ("perf.data", OUTPUT, "a.pb.gz"):
        twice, increment = lab.top(name)["functions"]
        assert (twice["name"], twice["causes"]["own"], twice["causes"]["library"]) == (
            "twice",
            1,
            3,
        )
        assert (increment["cost"], increment["self"]) == (0, 3)
    assert re.search(r"twice .* increment$", lab.jitinject("top").text, re.MULTILINE)
    assert costs(lab.top("--program", "increment")) == MAPPED


def test_a_source_may_have_a_map_of_its_own(lab):
    given_small_bundle(lab).write("a.js.map", JSON.replace("lib.ts", "lib.js"))
    inner = [[], [(0, 0, 6, 0), (9, 0, 6, 4, 0), (18, 0, 6, 8)], [(2, 0, 7, 2)]]
    lab.write("lib.js.map", json.dumps(source_map(["lib.coffee"], *inner, names=["next"])))
    assert costs(lab.top()) == {"next": 3, "twice": 1}
    assert lines(lab)[0] == ("lib.coffee", 8)


def test_maps_that_lead_in_a_circle_or_too_far_end(lab):
    given_small_bundle(lab).write("a.js.map", JSON.replace("lib.ts", "0.js"))

    def link(number, to):
        same = [[(0, 0, line, 0)] for line in range(4)]
        content = [SOURCES["lib.ts"]]
        lab.write(
            f"{number}.js.map", json.dumps(source_map([f"{to}.js"], *same, sourcesContent=content))
        )

    link(0, 0)
    assert lines(lab)[0] == ("0.js", 3) and not set_aside(lab)
    for number in range(20):
        link(number, number + 1)
    assert lines(lab)[0] == ("7.js", 3) and "limit of 8 maps" in set_aside(lab)


def nested(depth):
    inner = SMALL_MAP
    for _ in range(depth):
        inner = {"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": inner}]}
    return inner


DAMAGED = {
    "not JSON": JSON[:-20],
    "cut short": "",
    "is not JSON": "<html>Not found</html>",
    "version is not 3": {**SMALL_MAP, "version": 2},
    'no "sources"': {**SMALL_MAP, "sources": None},
    "wrong type": {**SMALL_MAP, "names": [1, 2]},
    "not listed": {**SMALL_MAP, "names": []},
    "damaged": {**SMALL_MAP, "mappings": "AA"},
    "out of range": {**SMALL_MAP, "mappings": "AADA"},
    "unlisted source": {**SMALL_MAP, "ignoreList": [2]},
    "out of order": {"version": 3, "sections": [section(25, 1), section(0, 0)]},
    "limit of 8": nested(9),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_map_is_set_aside(lab, cause):
    text = DAMAGED[cause]
    given_small_bundle(lab).write("a.js.map", text if isinstance(text, str) else json.dumps(text))
    assert costs(lab.top()) == MINIFIED
    assert cause in set_aside(lab) and cause in lab.jitinject().said
    lab.jitinject("top", "--fail-on", "source-map-set-aside", code=3)


def test_a_map_past_the_limit_is_not_read(lab):
    with (given_small_bundle(lab) / "a.js.map").open("ab") as file:
        file.truncate(513 << 20)
    assert "limit of 512 MiB" in set_aside(lab)


def test_a_map_with_another_debug_id_is_set_aside(lab):
    given_small_bundle(lab).write("a.js", f"{SCRIPT}\n//# debugId=AB-12\n")
    for debug_id, expected in (("ab-12", MAPPED), ("cd-34", MINIFIED)):
        lab.write("a.js.map", json.dumps({**SMALL_MAP, "debugId": debug_id}))
        assert costs(lab.top()) == expected


def test_a_missing_map_is_a_note(lab):
    (given_small_bundle(lab) / "a.js.map").unlink()
    assert lab.findings()["source-map-missing"]["severity"] == "note"
    assert costs(lab.top()) == MINIFIED


@pytest.mark.parametrize("kept", [["a.js", "a.js.map"], ["a.js.map"]])
@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_named_folder_has_the_files_of_another_machine(lab, kept, is_rebuilt):
    given_small_bundle(lab)
    (folder := lab.home / "kept" / "work").mkdir(parents=True)
    for name in ("a.js", "a.js.map"):
        (lab / name).rename(folder / name) if name in kept else (lab / name).unlink()
    if is_rebuilt:
        lab.write("a.js", f"var longer=1;{SCRIPT}\n//# sourceMappingURL=a.js.map")
    assert costs(lab.top()) == MINIFIED
    for named in (folder, folder.parent):
        assert costs(lab.top("--source-map-dir", named)) == MAPPED
        assert lines(lab, "--source-map-dir", named) == [("lib.ts", 3), ("app.ts", 2)]
    assert "nowhere" in lab.jitinject("top", "--source-map-dir", "nowhere", code=1).said


def test_paths_in_a_recording_or_a_script_are_not_trusted(lab):
    given_small_bundle(lab).write("a.js", SCRIPT + "\n//# sourceMappingURL=../home/b.map")
    (lab / "a.js.map").rename(lab.home / "b.map")
    assert costs(lab.top()) == MAPPED
    assert costs(lab.top("--no-recorded-paths")) == MINIFIED
    lab.jitinject("top", "--format=json", "-o", lab.home / "b.map", code=1)

    (lab.home / "b.map").rename(lab.home / "real")
    (lab.home / "b.map").symlink_to("real")
    lab.home.chmod(0o1777)
    assert "symbolic link" in set_aside(lab) and costs(lab.top("-f")) == MAPPED
    (lab.home / "b.map").unlink()
    lab.run("mkfifo", lab.home / "b.map")
    assert "not a regular file" in set_aside(lab)


EDITS = [
    "export function added{n}(x: number) {{ return x * {n}; }}\nconsole.log(added{n});\n",
    "console.log({n});\n",
    'console.log("{text}");\n',
]


@pytest.mark.parametrize("left", ["both", "new map", "new bundle", "only a new map"])
def test_a_rebuilt_bundle_never_gives_wrong_names(case, left):
    need("esbuild")
    lab, chance = case("shop"), random.Random(left)
    right, minified = costs(lab.top()), costs(lab.top("--no-source-maps"))
    old = lab.contents()
    for number, path in enumerate(sorted((lab / "src").iterdir()) * 2):
        text = path.read_text()
        edit = chance.choice(EDITS).format(n=number, text="x" * chance.randrange(30))
        path.write_text(chance.choice([edit + text, text + edit]))
        flags = ["--bundle", "--minify", "--sourcemap", "--platform=node", "--target=es2020"]
        lab.run("esbuild", "src/main.ts", *flags, "--outfile=dist/app.min.js")
        path.write_text(text)
        if stale := {"new map": "dist/app.min.js", "new bundle": "dist/app.min.js.map"}.get(left):
            lab.write(stale, old[stale])
        if left == "only a new map":
            (lab / "dist/app.min.js").unlink()
        found = costs(lab.top())
        assert found == right or (found == minified and set_aside(lab)), (path.name, edit)


def test_a_large_script_gives_the_same_answers(lab):
    given_small_bundle(lab).write("a.js", SCRIPT + "\n" + "work();\n" * 2_000_000)
    assert costs(lab.top()) == MAPPED


def test_a_source_that_was_edited_does_not_rename_a_function(lab):
    path = lab.write("a.js", "function first(){}")
    lab.write("a.js.map", json.dumps(source_map(["a.ts"], [(0, 0, 0, 0), (14, 0, 0, 14)])))
    lab.write("a.ts", "function other(){}")
    symbol = f"JS:~first {path}:1:15"
    assert costs(given_code(lab, {symbol: []}, {(symbol, 0): 1}).top()) == {"first": 1}


@pytest.mark.concurrent
def test_any_number_of_threads_gives_one_image_and_one_export(case):
    lab = case("shop")
    for threads in ("1", "8"):
        lab.jitinject("--threads", threads)
        lab.jitinject("export", "--threads", threads, "-o", f"{threads}.pb.gz")
    assert lab.image() and (lab / "1.pb.gz").read_bytes() == (lab / "8.pb.gz").read_bytes()


def test_a_perf_map_alone_gives_the_sources_functions(lab):
    given_small_bundle(lab)
    next(lab.folder.glob("jit-*.dump")).unlink()
    lab.given(jit_process().sample(MS, CODE), perf_map=f"{CODE:x} 40 JS:*c {lab / 'a.js'}:1:36\n")
    lab.jitinject()
    assert costs(lab.top()) == costs(lab.top(OUTPUT)) == {"twice": 1}


def test_a_function_from_a_code_cache_is_found_by_its_line_s_offsets(lab):
    path = lab.write("a.js", '"use strict";\n(function cached() {\n})();\n')
    lab.write("a.js.map", json.dumps(source_map(["a.ts"], [], [(0, 0, 6, 0)])))
    symbols = [f"JS:~ {path}:1:14", f"JS:~cached {path}:15:35"]
    given_code(lab, dict.fromkeys(symbols), {(symbol, 0): 1 for symbol in symbols})
    found = {(row["name"], row["file"], row["line"]) for row in lab.top()["functions"]}
    assert found == {("(anonymous)", str(lab / "a.ts"), 1), ("cached", str(lab / "a.ts"), 7)}
