"""Times the default suite of some specs, and compares its mutation score with that of `--cover transitions`.

Usage: python3 bench/mutants.py [FAULTWEAVE [SPEC..]]
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

SPECS = ("circuit_breaker", "gas_burner", "railroad", "launch", "seat_belt", "steam_boiler")
FOLDER = Path(__file__).parent.parent / "tests" / "specs"


def timed(*command: str) -> tuple[Any, float]:
    """The JSON that a command writes, and the seconds that it takes."""
    began = time.monotonic()
    done = subprocess.run([*command, "--format", "json"], capture_output=True, check=False)
    return json.loads(done.stdout), time.monotonic() - began


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "target/release/faultweave"
    print(
        "| spec | mutants | killed | survived | equivalent | excluded | undecided "
        "| killed by `transitions` | steps | `tests` | `mutate` |\n| --- " + "| ---: " * 10 + "|"
    )
    for name in sys.argv[2:] or SPECS:
        spec = str(FOLDER / f"{name}.weave")
        suite, generating = timed(program, "tests", spec)
        report, measuring = timed(program, "mutate", spec)
        weak, _ = timed(program, "mutate", spec, "--cover", "transitions")
        verdicts = Counter(mutant["verdict"] for mutant in report["mutants"])
        counts = [verdicts[it] for it in ("killed", "survived", "equivalent", "excluded", "unknown")]
        steps = sum(1 + len(test["steps"]) for test in suite["tests"] if "failure" not in test)
        cells = [name, verdicts.total(), *counts, weak["killed"], steps]
        print("|", *(f"{cell} |" for cell in cells), f"{generating:.1f} s | {measuring:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
