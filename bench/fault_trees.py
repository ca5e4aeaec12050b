"""`fta` beside SCRAM on the Aralia trees."""

import math
import re
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

from measure import Bench, expect, table

SECONDS = 20


class Question(NamedTuple):
    """How each tool is asked, and where its answer stands."""

    ours: list[str]
    field: str
    theirs: list[str]
    attribute: str
    tolerance: float


QUESTIONS = {
    # With `-l 1`, SCRAM spends next to nothing on cut sets, and its probability is still exact.
    "probability": Question(
        ["--no-cut-sets"], "probability", ["--probability", "true", "-l", "1"], "probability", 1e-5
    ),
    "number of cut sets": Question([], "cut_set_count", ["-l", "1000"], "products", 0),
}


class Answer(NamedTuple):
    figure: float
    seconds: float


def faultweave(bench: Bench, file: Path, question: Question) -> Answer | None:
    run = bench.faultweave("fta", file, *question.ours, f"--max-time={SECONDS}", allowed=(0, 3))
    figure = run.json()["trees"][0][question.field]
    return None if figure is None else Answer(figure, run.seconds)


def scram(file: Path, question: Question) -> Answer | None:
    """SCRAM goes on to write out every cut set, so it is stopped once it has given its result."""
    began, command = time.perf_counter(), ["scram", "--bdd", *question.theirs, str(file)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        timer = threading.Timer(SECONDS, child.kill)
        timer.start()
        line = next((line for line in child.stdout or [] if "<sum-of-products" in line), "")
        seconds = time.perf_counter() - began
        timer.cancel()
        child.kill()
    found = re.search(f' {question.attribute}="([^"]+)"', line)
    return Answer(float(found[1]), seconds) if found else None


def compare(bench: Bench) -> str:
    rows, notes = [], []
    for name, question in QUESTIONS.items():
        files = sorted(bench.data.glob("fta/aralia/*.xml"))
        answers = [(file.stem, scram(file, question), faultweave(bench, file, question)) for file in files]
        both = [(tree, theirs, ours) for tree, theirs, ours in answers if theirs and ours]
        for tree, theirs, ours in both:
            expect(tree, math.isclose(theirs.figure, ours.figure, rel_tol=question.tolerance), True)
        slow, fast = sum(it[1].seconds for it in both), sum(it[2].seconds for it in both)
        solved = [sum(it[side] is not None for it in answers) for side in (1, 2)]
        rows.append([name, *solved, f"{slow:.2f} s", f"{fast:.2f} s", f"{slow / fast:.1f}"])
        unsolved = [tree for tree, _, ours in answers if not ours]
        slower = [
            f"{it} ({b.seconds:.2f} s to {a.seconds:.2f} s)" for it, a, b in both if b.seconds > a.seconds
        ]
        notes.append(
            f"- For the {name}, Faultweave has no answer on: **{', '.join(unsolved) or 'none'}**."
            f" It is the slower on: **{', '.join(slower) or 'none'}**."
        )
    heading = (
        "question | SCRAM solves | Faultweave solves | where both do, SCRAM | Faultweave | times as fast"
    )
    return "\n".join([table(heading, rows), "", *notes])
