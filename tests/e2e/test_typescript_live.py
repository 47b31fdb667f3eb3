"""The TypeScript service, built by real tools and run by real nodes, is held to its source."""

import re
import shutil

import pytest
from support.lab import ROOT, need
from support.live import release

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("real_perf")]

SOURCES = ROOT / "tests" / "programs" / "shop"
BUNDLE = "esbuild src/main.ts --bundle --platform=node --sourcemap"
BUILDS = {
    "tsc": "tsc -p . --sourceMap && echo out/main.js",
    "esbuild": f"{BUNDLE} --minify --outfile=a.js && echo a.js",
    "module with a data: URL": f"{BUNDLE}=inline --minify --format=esm '--outfile=a b.mjs' && echo a b.mjs",
    "tsc, rollup and terser": "tsc -p . --sourceMap --module es2020"
    " && rollup out/main.js -f cjs --sourcemap -o b.js"
    " && terser b.js -c -m --toplevel --source-map url=a.js.map -o a.js && echo a.js",
}
HOT = {"editDistance", "decodeOrders", "applyRate", "renderInvoice", "hasCardNumber"}


@pytest.mark.parametrize("build", BUILDS)
def test_every_function_is_where_the_source_declares_it(lab, build):
    node = release("newest-node", "node")
    for tool in re.findall(r"(?:^|&& )(\w+)", BUILDS[build]):
        need(tool)
    shutil.copytree(SOURCES, lab.folder, dirs_exist_ok=True)
    lab.env |= {"NODE_PATH": "/usr/share/nodejs", "ROUNDS": "40"}
    script = lab.run("sh", "-c", BUILDS[build]).text.splitlines()[-1]
    # node 18 gives no columns, without which a minified line says nothing.
    is_old = lab.run("node", "--version").text.startswith("v18")
    for each in [node] if is_old and build != "tsc" else [node, "node"]:
        assert "source map" not in lab.jitinject("record", "-F", "4999", each, script).said
        rows = [
            row for row in lab.top("perf.jit.data")["functions"] if str(lab.folder) in row["file"]
        ]
        assert rows[0]["name"] == "editDistance" and {row["name"] for row in rows} >= HOT
        for row in (row for row in rows if row["name"] != "(anonymous)"):
            line = (lab / row["file"]).read_text().splitlines()[row["line"] - 1]
            assert row["file"].endswith(".ts"), row
            assert re.search(rf"\b({row['name']}|constructor)\b", line), row


@pytest.mark.parametrize(
    "build",
    [
        "esbuild f.js --sourcemap --outfile=a.js",
        "esbuild f.js --sourcemap --bundle --platform=node --minify --charset=utf8 --outfile=a.js",
        "terser f.js -m --toplevel --source-map url=a.js.map -o a.js",
    ],
)
def test_every_kind_of_function_gets_its_name_and_line(lab, build):
    need(build.split()[0])
    shutil.copy(ROOT / "tests" / "programs" / "every_function.js", lab / "f.js")
    lab.run("sh", "-c", f"NODE_PATH=/usr/share/nodejs {build}")
    lab.run(
        release("newest-node", "node"), "--perf-prof", "--interpreted-frames-native-stack", "a.js"
    )
    assert "map" not in lab.jitinject("image", *lab.folder.glob("jit-*.dump"), "-o", "a.so").said
    entries = lab.run("llvm-dwarfdump", "a.so").text
    found = re.findall(
        r'AT_name\t\(".*?([a-z]+(\d+))"\)\n(?:.*\n){2}.*decl_line\t\((\d+)\)', entries
    )
    expected = set(re.findall(r"[a-z]{2,}\d+\b", (lab / "f.js").read_text()))
    # esbuild's map has no name for a private method.
    assert expected - {"private13"} <= {name for name, number, line in found if number == line}


def test_code_from_node_s_compile_cache_keeps_its_map(lab):
    need("esbuild")
    shutil.copytree(SOURCES, lab.folder, dirs_exist_ok=True)
    lab.run("sh", "-c", BUILDS["esbuild"])
    lab.env |= {"NODE_COMPILE_CACHE": str(lab.home / "cache"), "ROUNDS": "10"}
    node = release("newest-node", "node")
    for _ in range(2):
        said = lab.jitinject("record", node, "a.js").said
        assert "source map" not in said and "editDistance" in said
