"""Compares the sizes of suites with the figures in mealy.csv and graphwalker.csv.

Usage: python3 bench/suites.py DATA [FAULTWEAVE] [COLUMN..]

DATA holds the folders `mealy` and `graphwalker`. The columns are graphwalker, tour, best0 and best1.
"""

import csv
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPTIONS = {
    "tour": ["--cover", "transitions"],
    "best0": ["--cover", "complete"],
    "best1": ["--cover", "complete", "--extra-states", "1"],
}


def rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file))


def measure(program: str, files: list[Path], options: list[str]) -> tuple[int, int, float]:
    """The steps of the suite, a reset counting as one; the goals that it covers; and the seconds it took."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "model.weave")
        subprocess.run([program, "import", *files, "-o", spec], check=True, capture_output=True)
        began = time.monotonic()
        result = subprocess.run([program, "tests", spec, *options], check=True, capture_output=True)
        seconds = time.monotonic() - began
    summary = re.search(r"([\d,]+) tests?, ([\d,]+) steps?\n +\w+ +(\d+) of", result.stdout[-500:].decode())
    assert summary, "a listing ends with its summary"
    tests, inputs, covered = (int(number.replace(",", "")) for number in summary.groups())
    return tests + inputs, covered, seconds


def graphwalker(program: str, folder: Path) -> None:
    print("| model | edges covered | coverable | steps | least possible | s |\n" + "| --- " * 6 + "|")
    for row in rows(folder / "graphwalker.csv"):
        if row["tour_steps"]:
            files = [folder / name for name in (row["file"], row["load_with"]) if name]
            steps, covered, seconds = measure(program, files, OPTIONS["tour"])
            cells = [row["file"], covered, row["coverable_edges"], steps, row["tour_steps"], f"{seconds:.1f}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def mealy(program: str, folder: Path, column: str) -> None:
    print(f"| machine | steps | {column}_steps | ratio | s |\n" + "| --- " * 5 + "|")
    ratios = []
    for row in rows(folder / "mealy.csv"):
        steps, _, seconds = measure(program, [folder / row["file"]], OPTIONS[column])
        theirs = int(row[f"{column}_steps"])
        ratios.append(steps / theirs)
        print(f"| {row['file']} | {steps} | {theirs} | {ratios[-1]:.3f} | {seconds:.1f} |", flush=True)
    print(f"\ngeometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}")


def main() -> None:
    data = Path(sys.argv[1])
    program = sys.argv[2] if len(sys.argv) > 2 else "target/release/faultweave"
    for column in sys.argv[3:] or ["graphwalker", *OPTIONS]:
        if column == "graphwalker":
            graphwalker(program, data / "graphwalker")
        else:
            mealy(program, data / "mealy", column)
        print()


if __name__ == "__main__":
    main()
