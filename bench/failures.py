"""Times the C3 suite of a spec of 20 machines, for failure tables of growing size.

Usage: python3 bench/failures.py [FAULTWEAVE]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MACHINES = 20
STATES = 5
SIZES = (125, 250, 500, 1000)

# A failure takes these in turn; the last is handled by the machines themselves.
MITIGATIONS = ("Spare", "Halt", "Again", "Masked", None)
COMMON = """
tick 1s
input answer(ok: bool)
output entered(unit: 0..99, stage: 0..9)
output alarm(ok: bool)
mitigation Spare then resume {
  initial state Asking {
    on answer(ok) if ok -> Over { send alarm(true) }
    on answer(ok) if !ok -> Over { send alarm(false) }
  }
  final state Over
}
mitigation Halt then stop {
  initial state Detected { after 2s -> Over { send alarm(false) } }
  final state Over
}
mitigation Again then retry 1 { initial final state Over { entry { send alarm(true) } } }
mitigation Masked then internal
"""


def spec(failures: int) -> str:
    """Rings of states. Each failure blocks one transition, and applies in every state of its ring."""
    lines = [COMMON]
    for unit in range(MACHINES):
        lines.append(f"input go{unit}\nmachine M{unit} {{")
        for stage in range(STATES):
            head, to = "initial state" if stage == 0 else "state", (stage + 1) % STATES
            lines.append(
                f"{head} S{stage} {{ t{stage}: on go{unit} -> S{to} {{ send entered({unit}, {to}) }} }}"
            )
        lines.append("}")
    rows = []
    for number in range(failures):
        unit, turn = number % MACHINES, number // MACHINES
        lines.append(f"fault f{number} permanent {{ block M{unit}.t{turn % STATES} }}")
        mitigation = MITIGATIONS[(unit + turn) % len(MITIGATIONS)]
        field = f"mitigation: {mitigation}" if mitigation else ""
        rows.append(f"failure F{number} {{ fault: f{number}; {field} }}")
    return "\n".join([*lines, "failures Table {", *rows, "}"])


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "target/release/faultweave"
    print("| failures | tests | steps | wall s | CPU s | CPU µs a step |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "table.weave"), Path(folder, "suite.json")
        for size in SIZES:
            source.write_text(spec(size))
            wall, cpu = time.monotonic(), cpu_seconds()
            command = [program, "tests", str(source), "--cover", "failures", "-o", str(result)]
            subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
            wall, cpu = time.monotonic() - wall, cpu_seconds() - cpu
            suite = json.loads(result.read_text())
            assert [goal["status"] for goal in suite["goals"]] == ["covered"] * (size * STATES)
            tests, steps = len(suite["tests"]), sum(len(test["steps"]) for test in suite["tests"])
            print(
                f"| {size} | {tests} | {steps} | {wall:.1f} | {cpu:.1f} | {cpu / steps * 1e6:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
