"""What every benchmark needs: timing a command, checking its answer, and a table."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
SPECS = ROOT / "tests/specs"


@dataclass
class Run:
    """What a command printed, and what it cost."""

    out: str
    seconds: float
    megabytes: int
    status: int = 0

    def json(self) -> Json:
        return dict(json.loads(self.out))

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes} MB"


@dataclass
class Bench:
    """The program that is measured, other people's models, and an empty folder to work in."""

    program: Path
    data: Path
    scratch: Path

    def run(self, *command: str | Path, allowed: tuple[int, ...] = (0,)) -> Run:
        """Runs any command. GNU time measures its memory, since a child of ours would begin with our own."""
        began = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", *command], capture_output=True, text=True, cwd=self.scratch, check=False
        )
        seconds = time.perf_counter() - began
        if done.returncode not in allowed:
            sys.exit(f"{' '.join(map(str, command))}: exit status {done.returncode}\n{done.stderr[-2000:]}")
        return Run(done.stdout, seconds, int(done.stderr.split()[-1]) // 1024, done.returncode)

    def faultweave(self, *arguments: str | Path, allowed: tuple[int, ...] = (0, 1)) -> Run:
        """Runs the program for its JSON."""
        return self.run(self.program, arguments[0], "--format=json", *arguments[1:], allowed=allowed)

    def write(self, name: str, text: str) -> Path:
        (self.scratch / name).write_text(text)
        return self.scratch / name


def expect(what: object, found: object, known: object) -> None:
    if found != known:
        sys.exit(f"{what}: {found}, not {known}")


def settings(constants: Json) -> list[str]:
    return [f"--set={name}={value}" for name, value in constants.items()]


def causes(hazard: Json) -> list[list[str]]:
    """The causes of a hazard, which must be all."""
    expect(hazard["name"], hazard["complete"], True)
    return sorted(cause["faults"] for cause in hazard["causes"])


def table(heading: str, rows: Iterable[Iterable[object]], words: int = 1) -> str:
    """A Markdown table, whose columns are figures but for the first few."""
    names = heading.split(" | ")
    rule = ["---"] * words + ["---:"] * (len(names) - words)
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in [names, rule, *rows])
