"""Times what `run` adds to a step against a trivial adapter, and how many steps a second `monitor` reads.

Usage: python3 bench/rigs.py [FAULTWEAVE]

It needs a C compiler.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

RUN_STEPS = 200_000
LOG_STEPS = 1_000_000
REPEATS = 3
SPECS = Path(__file__).parent.parent / "tests" / "specs"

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


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float


def cost(*command: str | Path) -> Cost:
    """The quickest of a few runs of a command, which must find nothing wrong."""
    costs = []
    for _ in range(REPEATS):
        began = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        costs.append(Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime))
    return min(costs)


def run_overhead(program: str, folder: Path) -> None:
    (folder / "ping.weave").write_text(PING)
    (folder / "pong.c").write_text(PONG)
    subprocess.run(["cc", "-O2", "-o", folder / "pong", folder / "pong.c"], check=True)
    step = {"input": "ping", "args": [], "outputs": [{"name": "pong", "args": []}]}
    tests = [{"id": f"t{n}", "start": {"outputs": []}, "steps": [step] * 99} for n in range(RUN_STEPS // 100)]
    (folder / "suite.json").write_text(json.dumps({"format": 1, "tick_ms": 1000, "tests": tests}))
    spent = cost(
        program, "run", folder / "ping.weave", "--suite", folder / "suite.json", "--", folder / "pong"
    )
    wall, processor = (seconds / RUN_STEPS * 1e6 for seconds in spent)
    print("| `run`, steps | time per step | processor time per step |\n| ---: | ---: | ---: |")
    print(f"| {RUN_STEPS:,} | {wall:.1f} µs | {processor:.1f} µs |\n", flush=True)


def uses(program: str, spec: Path) -> Iterator[dict[str, Any]]:
    """Random uses of a spec, over and over."""
    options = ["--cover", "usage", "--uses", "20", "--use-length", "1000", "--format", "json"]
    suite = json.loads(
        subprocess.run([program, "tests", spec, *options], capture_output=True, check=True).stdout
    )
    while True:
        for test in suite["tests"]:
            yield {"reset": True, **test["start"]}
            yield from test["steps"]


def samples() -> Iterator[dict[str, Any]]:
    dice = random.Random(0)
    while True:
        value = dice.randrange(65536)
        yield {
            "input": "sample",
            "args": [value],
            "outputs": [{"name": "high", "args": [value]}] * (value > 60000),
        }


def monitor_speed(program: str, folder: Path, spec: Path, lines: Iterable[dict[str, Any]]) -> None:
    log = folder / "log.jsonl"
    with log.open("w") as file:
        file.writelines(json.dumps(line) + "\n" for _, line in zip(range(LOG_STEPS), lines, strict=False))
    spent = cost(program, "monitor", spec, log)
    wall, processor = (round(LOG_STEPS / seconds, -4) for seconds in spent)
    print(f"| {spec.stem} | {wall:,.0f} | {processor:,.0f} |", flush=True)


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "target/release/faultweave"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_overhead(program, folder)
        print("| `monitor`, spec | steps a second | by processor time |\n| --- | ---: | ---: |")
        for spec in (SPECS / "railroad.weave", SPECS / "gas_burner.weave", SPECS / "seat_belt.weave"):
            monitor_speed(program, folder, spec, uses(program, spec))
        (folder / "meter.weave").write_text(METER)
        monitor_speed(program, folder, folder / "meter.weave", samples())


if __name__ == "__main__":
    main()
