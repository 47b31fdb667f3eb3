"""Work that has only moved is no regression, and hides none."""

import pytest
from support.gate import GATE, regressed, runs, verdicts
from support.symbols import given_stacks


def js(name, line, file="/app/w.js", column=9):
    return f"JS:*{name} {file}:{line}:{column}"


MAIN, PARSE, RENDER = js("main", 90), js("parse", 10), js("render", 50)
STEADY = {(MAIN, PARSE): 4000, (MAIN, RENDER): 2000, (MAIN, js("log", 1, "/app/log.js")): 1000}
PRICE, TAX = js("price", 20), js("tax", 30)

MOVES = {
    "renamed": ({(MAIN, PRICE): 2000}, {(MAIN, js("quote", 23)): 1940}),
    "in another file": ({(MAIN, PRICE): 2000}, {(MAIN, js("quote", 3, "/app/q.js")): 2000}),
    "with its caller": (
        {(MAIN, PRICE, TAX): 2000},
        {(MAIN, js("quote", 20), js("duty", 30)): 2000},
    ),
    "split": ({(MAIN, PRICE): 2000}, {(MAIN, js("net", 20)): 1200, (MAIN, TAX): 800}),
    "a callee split off": ({(MAIN, PRICE): 2000}, {(MAIN, PRICE): 500, (MAIN, PRICE, TAX): 1500}),
    "inlined": ({(MAIN, PRICE): 500, (MAIN, PRICE, TAX): 1500}, {(MAIN, PRICE): 2000}),
    "inlined two deep": ({(MAIN, PRICE): 500, (MAIN, PRICE, TAX): 1500}, {MAIN: 2000}),
    "inlined in place of another": (
        {MAIN: 1000, (MAIN, PRICE): 3000, (MAIN, js("tax", 1, "/app/t.js")): 20},
        {MAIN: 3000, (MAIN, PRICE): 50, (MAIN, js("tax", 1, "/app/t.js")): 970},
    ),
    "merged": ({(MAIN, PRICE): 1200, (MAIN, TAX): 800}, {(MAIN, js("gross", 20)): 2000}),
    "without files": ({(MAIN, "price"): 2000}, {(MAIN, "quote"): 2000}),
    "without callers either": ({"price": 2000}, {"net": 1200, "tax": 800}),
}
RENUMBERED = [
    ("int A.lambda$main${}(int)", "Java's lambdas"),
    ("int A${}.applyAsInt(int)", "its anonymous classes"),
    ("int jdk.proxy1.$Proxy{}.get(int)", "its proxies"),
    ("int AKt$main$f${}.invoke(int)", "Kotlin's lambdas"),
    ("int A$.$anonfun$main${}(int)", "Scala's"),
    ("java.lang.Object a.core$eval1$fn__{}.invoke(java.lang.Object)", "Clojure's"),
    ("instance void [W] W+<Work>d__{}::MoveNext()[OptimizedTier1]", "C#'s state machines"),
    ("instance int64 [W] W+<>c::<Lam>b__{}_0(int64)[OptimizedTier1]", "its lambdas"),
    ("int32 [W] W::<Main>g__Local|{}_0(int32)[OptimizedTier1]", "its local functions"),
    ("instance int32 [W] W+f@1{}::Invoke(int32)[OptimizedTier1]", "F#'s closures"),
    ("$w:'-f/1-fun-{}-'/2", "Erlang's funs"),
    ("julia_#{}_18", "Julia's closures"),
    ("w::main::{{closure#{}}}", "Rust's"),
]


def judge(lab, base, new, code=0):
    return lab.diff(*runs(lab, STEADY | base, STEADY | new), *GATE, code=code)


@pytest.mark.parametrize("how", MOVES)
def test_the_same_work_elsewhere_has_moved(lab, how):
    base, new = MOVES[how]
    assert set(verdicts(judge(lab, base, new)).values()) == {"moved"}
    assert set(verdicts(judge(lab, new, base)).values()) == {"moved"}


@pytest.mark.parametrize("how", MOVES)
def test_a_move_hides_no_other_regression(lab, how):
    base, new = MOVES[how]
    assert regressed(judge(lab, base, new | {(MAIN, RENDER): 3500}, code=3)) == ["render"]


@pytest.mark.parametrize(("form", "_"), RENUMBERED)
def test_generated_functions_may_take_each_others_numbers(lab, form, _):
    base, new = ({form.format(n): 3000, form.format(n + 1): 500} for n in (1, 2))
    assert set(verdicts(judge(lab, base, new)).values()) <= {"moved"}


def test_the_authors_own_numbers_are_part_of_a_name(lab):
    base, new = {"sha1": 3000, "sha256": 500}, {"sha1": 500, "sha256": 3000}
    assert regressed(judge(lab, base, new, code=3)) == ["sha256"]


def test_a_renamed_function_is_judged_on_the_difference(lab):
    result = judge(lab, {(MAIN, PRICE): 2000}, {(MAIN, js("quote", 20)): 2900}, code=3)
    (row,) = [row for row in result["functions"] if row["regressed"]]
    assert (row["name"], row["counterpart"]) == ("quote", "price")
    assert row["change_percent"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("base", "new", "blamed"),
    [
        ({(MAIN, PRICE): 1500}, {(MAIN, RENDER): 3500}, "render"),
        ({(MAIN, PRICE): 1500}, {(MAIN, RENDER, js("audit", 5, "/app/a.js")): 1500}, "audit"),
        ({(MAIN, PRICE): 300, (MAIN, PRICE, TAX): 3000}, {(MAIN, PRICE): 1000}, "price"),
    ],
)
def test_a_gain_does_not_pay_for_a_regression(lab, base, new, blamed):
    assert regressed(judge(lab, base, new, code=3)) == [blamed]


def test_code_is_known_by_its_bytes_in_an_export_too(lab):
    code = {"a": bytes(range(64)), "b": bytes(range(1, 65))}
    given_stacks(lab, STEADY | {"a": 3000, "b": 500}, "base", code=code)
    swapped = {"a": code["b"], "b": code["a"]}
    new = given_stacks(lab, STEADY | {"a": 500, "b": 3000}, "new", code=swapped)
    lab.jitinject("export", "base/perf.data", "-o", "base.pb.gz")
    lab.jitinject(new, "-o", "new/injected.data")
    for each in (new, "new/injected.data"):
        assert verdicts(lab.diff("base.pb.gz", each, *GATE)) == {"a": "moved", "b": "moved"}


def test_a_minifier_may_deal_its_names_out_anew(lab):
    def bundle(names, shift, costs=(3000, 200, 1000, 2000)):
        places = (js(name, 1, "/a.min.js", 100 * n + shift) for n, name in enumerate(names, 1))
        return dict(zip(places, costs, strict=True))

    assert not judge(lab, bundle("abcd", 0), bundle("bcda", 17))["regressed"]
    slower = bundle("bcda", 17, (3000, 200, 2000, 2000))
    assert regressed(judge(lab, bundle("abcd", 0), slower, code=3)) == ["d"]


def test_a_faster_machine_does_not_pay_for_a_regression(lab):
    base = STEADY | {(MAIN, PRICE): 9000, (MAIN, PRICE, TAX): 500}
    new = {stack: count * 9 // 10 for stack, count in base.items()} | {(MAIN, PRICE, TAX): 1400}
    assert regressed(lab.diff(*runs(lab, base, new), *GATE, code=3)) == ["tax"]


def test_chance_is_not_called_a_move(lab):
    base, new = ({(MAIN, PRICE): a, (MAIN, PRICE, TAX): b} for a, b in ((4, 16), (16, 4)))
    assert not verdicts(judge(lab, base, new))
