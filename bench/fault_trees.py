"""Times `faultweave fta` beside SCRAM on the Aralia trees. Exits 1 if their answers differ.

DATA is a folder of Open-PSA files. Each tool is timed from its start until it has given its result.
SCRAM goes on to write out every cut set, which is not counted: it is stopped there.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

# With `-l 1`, SCRAM spends next to nothing on cut sets, and its probability is still exact.
MODES = {
    "probability": (["--no-cut-sets"], ["--probability", "true", "-l", "1"], "probability", "probability"),
    "count": ([], ["-l", "1000"], "cut_set_count", "products"),
}


@dataclass
class Result:
    """What a tool found, and the seconds that it took."""

    figure: float
    seconds: float


def faultweave(program: str, file: Path, mode: str, limit: float) -> Result | None:
    options, _, field, _ = MODES[mode]
    command = [program, "fta", str(file), *options, "--max-time", str(limit), "--format", "json"]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=False)
    seconds = time.perf_counter() - began
    if done.returncode not in (0, 3):
        sys.exit(done.stderr.decode())
    figure = json.loads(done.stdout)["trees"][0][field]
    return None if figure is None else Result(figure, seconds)


def scram(file: Path, mode: str, limit: float) -> Result | None:
    _, options, _, attribute = MODES[mode]
    began = time.perf_counter()
    with subprocess.Popen(["scram", "--bdd", *options, file], stdout=subprocess.PIPE, text=True) as child:
        timer = threading.Timer(limit, child.kill)
        timer.start()
        line = next((line for line in child.stdout or [] if "<sum-of-products" in line), "")
        seconds = time.perf_counter() - began
        timer.cancel()
        child.kill()
    found = re.search(f' {attribute}="([^"]+)"', line)
    return Result(float(found[1]), seconds) if found else None


def show(result: Result | None) -> str:
    return "no answer" if result is None else f"{result.seconds:.3f}"


def compare(program: str, files: list[Path], mode: str, limit: float) -> bool:
    """Prints the table of one mode, and tells whether the tools agree."""
    print(f"| tree | {mode} | SCRAM, s | Faultweave, s |\n| --- | ---: | ---: | ---: |")
    both: list[tuple[Result, Result]] = []
    solved = [0, 0]
    for file in files:
        theirs, ours = scram(file, mode, limit), faultweave(program, file, mode, limit)
        figure = "unknown" if ours is None else format(ours.figure, "," if mode == "count" else ".6g")
        print(f"| {file.stem} | {figure} | {show(theirs)} | {show(ours)} |", flush=True)
        solved = [count + (result is not None) for count, result in zip(solved, (theirs, ours), strict=True)]
        if theirs and ours:
            both.append((theirs, ours))
    slow, fast = (sum(pair[side].seconds for pair in both) for side in (0, 1))
    print(f"\nSCRAM solves {solved[0]} of {len(files)} and Faultweave {solved[1]}.")
    if both:
        print(f"On the {len(both)} that both solve, SCRAM takes {slow:.2f} s and Faultweave {fast:.2f} s:")
        print(f"{slow / fast:.1f} times as fast.\n")
    tolerance = 0 if mode == "count" else 1e-5
    return all(math.isclose(theirs.figure, ours.figure, rel_tol=tolerance) for theirs, ours in both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--faultweave", default="target/release/faultweave")
    parser.add_argument("--limit", type=float, default=20, help="the seconds for each tool on each tree")
    parser.add_argument("--mode", choices=list(MODES), action="append", help="both by default")
    args = parser.parse_args()
    files = sorted(args.data.glob("*.xml"))
    if not files:
        sys.exit(f"{args.data} has no .xml file")
    agreed = [compare(args.faultweave, files, mode, args.limit) for mode in args.mode or MODES]
    if not all(agreed):
        sys.exit("the answers differ")


if __name__ == "__main__":
    main()
