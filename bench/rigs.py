"""What `run` adds to a step against a trivial adapter, and how many steps a second `monitor` reads."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from measure import SPECS, Bench, Json, Run, table

RUN_STEPS = 200_000
LOG_STEPS = 1_000_000

PING = "input ping output pong machine M { initial final state S { on ping { send pong } } }"
PONG = r"""
#include <stdio.h>
int main(void) {
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        puts(line[2] == 'r' ? "{\"outputs\":[]}" : "{\"outputs\":[{\"name\":\"pong\",\"args\":[]}]}");
        fflush(stdout);
    }
}
"""

# Its configurations hardly ever come again, so each step of its log is interpreted.
METER = """
input sample(value: 0..65535)
output high(value: 0..65535)
machine Meter {
  var sum: 0..999999999 wrap = 0
  initial final state On { on sample(value) { sum += value; if value > 60000 { send high(value) } } }
}
"""

# A spec, and an endless run of it.
Log = tuple[Path, Iterator[Json]]


def best(bench: Bench, *arguments: str | Path) -> Run:
    """The quickest of three runs of a command, which must find nothing wrong."""
    return min((bench.run(bench.program, *arguments) for _ in range(3)), key=lambda run: run.seconds)


def pings(bench: Bench, steps: int) -> Run:
    bench.run("gcc", "-O2", "-o", "pong", bench.write("pong.c", PONG))
    step = {"input": "ping", "args": [], "outputs": [{"name": "pong", "args": []}]}
    tests = [{"id": f"t{n}", "start": {"outputs": []}, "steps": [step] * 99} for n in range(steps // 100)]
    suite = bench.write("suite.json", json.dumps({"format": 1, "tick_ms": 1000, "tests": tests}))
    return best(bench, "run", bench.write("ping.weave", PING), "--suite", suite, "--", "./pong")


def uses(bench: Bench, spec: Path) -> Log:
    tests = bench.faultweave("tests", spec, "--cover=usage", "--uses=20", "--use-length=1000").json()["tests"]
    return spec, itertools.cycle(
        line for it in tests for line in [{"reset": True, **it["start"]}, *it["steps"]]
    )


def meter(bench: Bench) -> Log:
    def sample(value: int) -> Json:
        return {
            "input": "sample",
            "args": [value],
            "outputs": [{"name": "high", "args": [value]}] * (value > 60000),
        }

    return bench.write("meter.weave", METER), map(
        sample, map(random.Random(0).randrange, itertools.repeat(65536))
    )


def watch(bench: Bench, log: Log, steps: int) -> Run:
    text = "".join(json.dumps(line) + "\n" for line in itertools.islice(log[1], steps))
    return best(bench, "monitor", log[0], bench.write("log.jsonl", text))


def speed(bench: Bench) -> str:
    logs = [uses(bench, SPECS / f"{name}.weave") for name in ("railroad", "gas_burner", "seat_belt")]
    times = [("`run`", pings(bench, RUN_STEPS).seconds / RUN_STEPS)]
    for log in [*logs, meter(bench)]:
        times.append((f"`monitor`, {log[0].stem}", watch(bench, log, LOG_STEPS).seconds / LOG_STEPS))
    rows = [[name, f"{seconds * 1e6:.1f} µs", f"{round(1 / seconds, -3):,.0f}"] for name, seconds in times]
    return table("command | a step | steps a second", rows)
