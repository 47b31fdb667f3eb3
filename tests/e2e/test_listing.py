"""`top --source`, and that no other output has source text."""

import gzip
import json
import re
import shutil

import pytest
from support.lab import OUTPUT
from support.live import compile_c
from support.scripts import SMALL_MAP, given_code, given_small_bundle

LISTING = """75.0%  increment  lib.ts:2
             2  function increment(value) {
  75.0%      3    return value + 1;
             4  }

25.0%  twice  app.ts:1
             1  function twice(value) {
  25.0%      2    return increment(value) * 2;
             3  }
"""


def test_the_text_comes_from_the_map_for_every_kind_of_input(lab):
    given_small_bundle(lab).jitinject()
    lab.jitinject("export", "-o", "a.pb.gz")
    lab.write("lib.ts", "It has been edited since.\n" * 9)
    for words in (["--source"], ["--source", OUTPUT], ["a.pb.gz", "--source"]):
        assert lab.jitinject("top", *words).text == LISTING


def test_a_pattern_or_a_number_chooses_the_functions(lab):
    given_small_bundle(lab).write("app.ts", "A file that has the pattern's name.")
    first, second = LISTING.split("\n\n")
    assert lab.jitinject("top", "--source", "-n1").text == first + "\n"
    for words in (["--source", "app.ts"], ["--source=^tw", "perf.data"]):
        assert lab.jitinject("top", *words).text == second
    assert "has a match" in lab.jitinject("top", "--source", "nothing").said
    lab.jitinject("top", "--source", "(", code=2)
    lab.jitinject("top", "--source", "--lines", code=2)


def test_without_content_the_file_is_read_or_said_to_be_missing(lab):
    given_small_bundle(lab).write("a.js.map", json.dumps({**SMALL_MAP, "sourcesContent": []}))
    lab.write("lib.ts", "\ufeff" + SMALL_MAP["sourcesContent"][0].replace("\n", "\r\n"))
    text = lab.jitinject("top", "--source").text
    assert text.startswith(LISTING.split("\n\n")[0])
    assert re.search(r"twice  app.ts:1  \(not found.*\n  25.0%      2\n$", text)


def test_source_text_stays_text(lab):
    path = str(lab.write("a.c", "int f() {\n\t```\x1b[2J\n" + "x" * 999 + "\n}\n"))
    given_code(lab, {"f": [(2, 0, path), (3, 0, path)]}, {("f", 0): 1, ("f", 1): 1})
    markdown = lab.jitinject("top", "--source", "--format=md").text
    html = lab.run("cmark-gfm", input=markdown.encode()).text
    assert html.count("<pre>") == 1 and r"    ```\x1b[2J" in html and "x" * 300 not in html
    (function,) = lab.top("--source")["functions"]
    assert [(line["line"], line["cost"]) for line in function["source"][:3]] == [
        (1, 0),
        (2, 1),
        (3, 1),
    ]


def test_a_long_function_shows_what_is_near_its_samples(lab):
    path = str(lab.write("a.c", "int f() {\n" + "  work();\n" * 200 + "}\n"))
    given_code(lab, {"f": [(100, 0, path)]}, {("f", 0): 1})
    (function,) = lab.top("--source")["functions"]
    assert [line["line"] for line in function["source"]] == [*range(1, 5), *range(97, 104)]


@pytest.mark.unsanitized
def test_native_code_is_listed_from_its_head_to_its_end(lab):
    source = """int before;
volatile long sum;

__attribute__((noinline)) void work(void)
{
  before = 1;
  for (long i = 0; i < 100000000; i++) sum += i;
}
int main(void) { work(); }
"""
    compile_c(lab, source, "-g")
    lab.record("-e", "cpu-clock:u", "./app")
    lines = lab.top("--source", "work$")["functions"][0]["source"]
    assert [line["text"] for line in lines] == source.splitlines()[3:8]
    assert max(lines, key=lambda line: line["cost"])["line"] == 7
    shutil.move(lab.home / "a.c", lab / "a.c")
    assert "(read from a.c)" in lab.jitinject("top", "--source").text


def test_only_a_page_that_asks_has_text_and_only_of_sampled_functions(case):
    lab = case("shop")
    lab.jitinject()
    for name in ("a.html", "a.pb.gz", "a.folded"):
        lab.jitinject("export", "-o", name)
    lab.jitinject("export", "--source", "-o", "with.html")
    outputs = [lab.image(), lab / OUTPUT, lab / "a.html", lab / "a.folded"]
    written = b"".join(path.read_bytes() for path in outputs)
    assert b"let diagonal" not in written + gzip.decompress((lab / "a.pb.gz").read_bytes())
    page = (lab / "with.html").read_text()
    assert "let diagonal" in page and "export interface" not in page
    lab.jitinject("export", "--source", "-o", "a.folded", code=2)
