"""How many of the bugs that are planted in five implementations each kind of suite catches."""

import json
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT, Bench, Json, Run, expect, table

Command = list[str | Path]

PLANTED = ROOT / "bench/planted"
EXPLORE = "--explore=10s"
THREE_AT_ONCE = ["heat_restarts_purge", "debounce_accumulates", "unlock_latched"]


@dataclass
class Subject:
    """A spec, the adapter of code that keeps to it, and an adapter for each bug."""

    spec: Path
    right: Command
    bugs: dict[str, Command]


def example(name: str) -> Path:
    return ROOT / f"examples/{name}/{name}.weave"


def in_python(bench: Bench, spec: Path, script: Path) -> Subject:
    right: Command = [sys.executable, script]
    names = [line.split(":")[0] for line in bench.run(*right, "--list").out.splitlines()]
    return Subject(spec, right, {name: [*right, name] for name in names})


def in_c(bench: Bench) -> Subject:
    spec = example("exterior_lights")
    folder = spec.parent

    def build(name: str, edits: list[list[str]]) -> Command:
        source = (folder / "lights.c").read_text()
        for old, new in edits:
            expect(f"{name}: the number of places with `{old}`", source.count(old), 1)
            source = source.replace(old, new)
        copy = bench.write(f"{name}.c", source)
        bench.run("gcc", "-std=c99", "-O1", "-I", folder, "-o", name, copy, folder / "adapter.c")
        return [bench.scratch / name]

    bugs = tomllib.loads((PLANTED / "exterior_lights.toml").read_text())
    return Subject(spec, build("right", []), {name: build(name, bug["edits"]) for name, bug in bugs.items()})


def steps(suite: Json) -> int:
    return sum(1 + len(test["steps"]) for test in suite["tests"])


def generate(bench: Bench, spec: Path, *options: str) -> Run:
    return bench.faultweave("tests", spec, *options, allowed=(0, 3))


def random_suite(bench: Bench, spec: Path, wanted: int) -> Json:
    """The first steps of a usage suite. It names no goals, so `run` does not look for those that are cut."""
    uses = generate(bench, spec, "--cover=usage", f"--uses={wanted // 20 + 1}").json()
    tests, left = [], wanted
    for test in uses["tests"]:
        if left > 0:
            kept = test["steps"][: left - 1]
            tests.append({"id": test["id"], "start": test["start"], "steps": kept})
            left -= 1 + len(kept)
    suite = {"format": uses["format"], "tick_ms": uses["tick_ms"], "tests": tests}
    expect(f"the random steps of {spec.stem}", steps(suite), wanted)
    return suite


def verdicts(bench: Bench, spec: Path, suite: Path, adapter: Command, *options: str) -> Json:
    """The results of a run, in which every test must have passed or failed."""
    results = bench.faultweave(
        "run", spec, "--suite", suite, *options, "--", *adapter, allowed=(0, 1, 3)
    ).json()
    what = f"{suite.name} against {' '.join(map(str, adapter))}"
    expect(f"{what}: errors", results["errors"], 0)
    expect(f"{what}: tests that were not run", results["not_run"], 0)
    return results


def missed(bench: Bench, subject: Subject, suite: Path, bugs: Iterable[str], *options: str) -> list[str]:
    """Those of the bugs that pass the suite, as the right code must."""

    def failures(adapter: Command) -> int:
        return int(verdicts(bench, subject.spec, suite, adapter, "--no-shrink", *options)["failed"])

    expect(f"{suite.name} against right code: failed tests", failures(subject.right), 0)
    return [name for name in bugs if not failures(subject.bugs[name])]


def score(bench: Bench, subject: Subject) -> tuple[list[object], str]:
    """A row of the table, and a line on the bugs that the default suite misses."""
    spec, total = subject.spec, len(subject.bugs)
    default = generate(bench, spec)
    suites = {
        "transitions": generate(bench, spec, "--cover=transitions").json(),
        "basic": generate(bench, spec, "--cover=basic").json(),
        "random": random_suite(bench, spec, steps(default.json())),
        "default": default.json(),
    }
    files = {kind: bench.write(f"{spec.stem}.{kind}.json", json.dumps(it)) for kind, it in suites.items()}
    misses = {kind: missed(bench, subject, file, subject.bugs) for kind, file in files.items()}
    never = missed(bench, subject, files["default"], misses["default"], EXPLORE)
    cells = [f"{total - len(misses[kind])} in {steps(suite):,}" for kind, suite in suites.items()]
    row = [spec.stem, total, *cells, total - len(never), f"{default.seconds:.1f} s"]
    names = ", ".join(f"**`{name}`**" if name in never else f"`{name}`" for name in misses["default"])
    return row, f"- On {spec.stem}, the default suite misses {names or 'none'}."


def three_at_once(bench: Bench, burner: Subject) -> str:
    """Runs the burner with three bugs, and replays each failure that is reported against each bug alone."""
    suite, saved = bench.scratch / "burner.default.json", bench.scratch / "saved.json"
    results = verdicts(bench, burner.spec, suite, [*burner.right, *THREE_AT_ONCE], f"--save-failures={saved}")
    causes = {result["cause"] for result in results["results"] if "cause" in result}
    expect("the distinct failures of three bugs at once", len(causes), 3)
    for name in THREE_AT_ONCE:
        alone = verdicts(bench, burner.spec, saved, burner.bugs[name], "--no-shrink")
        expect(f"the reported failures that {name} explains", alone["failed"], 1)
    first, second, third = (f"`{name}`" for name in THREE_AT_ONCE)
    return (
        f"With {first}, {second} and {third} in the burner at once, one `run` reports\n"
        f"{len(causes)} distinct failures, and each bug alone fails the shrunk test of one of them."
    )


def caught(bench: Bench) -> str:
    burner = in_python(bench, example("burner"), ROOT / "examples/burner/burner.py")
    subjects = [
        burner,
        in_c(bench),
        in_python(bench, ROOT / "bench/models/high_beam.weave", PLANTED / "high_beam.py"),
        in_python(bench, example("pipeline_trip"), PLANTED / "pipeline_trip.py"),
        in_python(bench, ROOT / "bench/models/wallbox.weave", PLANTED / "wallbox.py"),
    ]
    rows, lines = zip(*(score(bench, subject) for subject in subjects), strict=True)
    heading = "code | bugs | `transitions` | `basic` | random | default | with `--explore` | generated in"
    return "\n\n".join([table(heading, rows), "\n".join(lines), three_at_once(bench, burner)])
