"""What the tests of `diff` share."""

from .symbols import given_stacks

JOBS = {"parse": 5000, "price": 1000, "rank": 1500, "render": 1500}
GATE = ("--fail-above", "3")


def runs(lab, *profiles, **options):
    return [
        given_stacks(lab, each, f"run{number}", **options) for number, each in enumerate(profiles)
    ]


def regressed(result):
    return [row["name"] for row in result["functions"] if row["regressed"]]


def verdicts(result):
    return {row["name"]: row["verdict"] for row in result["functions"] if row["verdict"] != "noise"}
