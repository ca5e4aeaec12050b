#!/usr/bin/env python3
"""Times SPIN, Rumur and Faultweave on the cases in models/cases.json. Exits 1 if their answers differ."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def run(row: Json, phase: str, command: list[str], **env: str) -> str:
    """Runs a command in the current directory, adds its cost to the row, and returns its stdout."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | env) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in ((0, 1) if phase == "search" else (0,)):
        sys.exit(f"{' '.join(command)}: exit status {child.returncode}\n{output}")
    for key in (phase, "total"):
        row[f"{key}_s"] = row.get(f"{key}_s", 0) + time.perf_counter() - start
        row[f"{key}_cpu_s"] = row.get(f"{key}_cpu_s", 0) + usage.ru_utime + usage.ru_stime
    row["peak_mb"] = max(row.get("peak_mb", 0), usage.ru_maxrss // 1024)
    return output


def spin(base: Path, case: Json, args: argparse.Namespace) -> Json:
    row: Json = {"tool": "spin", "states": 0, "runs": 0}
    faults = [f"{name}[{k}]" for name, count in case.get("faults", {}).items() for k in range(count)]
    shutil.copy(f"{base}.pml", "model.pml")
    run(
        row,
        "build",
        [
            "spin",
            f"-DN={case['N']}",
            f"-DBUG={args.bug:d}",
            *(["-DDCCA"] if faults else []),
            "-a",
            "model.pml",
        ],
    )
    run(row, "build", "gcc -O2 -w -DSAFETY -DNOFAIR -DNOREDUCE -DNOBOUNDCHECK -DNOCOMP -o pan pan.c".split())

    def violated(mask: int) -> bool:
        output = run(
            row, "search", ["./pan", "-n", f"-w{case['hash_bits']}", f"-m{case['depth']}"], FAULTS=str(mask)
        )
        if "assertion violated" not in output.split("(Spin Version")[0] and re.search(
            "too small|not completed", output
        ):
            sys.exit(f"SPIN's search is incomplete:\n{output}")
        row["states"] += int(float(re.findall(r"(\S+) states, stored", output)[0]))
        row["runs"] += 1
        return "errors: 0" not in output

    if not faults:
        return row | {"verdict": "violated" if violated(0) else "holds"}
    causes: list[int] = []  # DCCA: one run for each set of faults, smallest first, unless it contains a cause
    for mask in sorted(range(1 << len(faults)), key=int.bit_count):
        if all(cause & ~mask for cause in causes) and violated(mask):
            causes.append(mask)
    return row | {
        "verdict": sorted(sorted(f for k, f in enumerate(faults) if cause >> k & 1) for cause in causes)
    }


def rumur(base: Path, case: Json, args: argparse.Namespace) -> Json:
    row: Json = {"tool": "rumur"}
    text = re.sub(r"\bN: \d+;", f"N: {case['N']};", Path(f"{base}.m").read_text(), count=1)
    Path("model.m").write_text(text.replace("BUG: 0;", f"BUG: {args.bug:d};"))
    run(
        row,
        "build",
        f"rumur -q -t {args.jobs} -s {32 << case['hash_bits']} --pack-state off".split()
        + "--deadlock-detection off -o model.c model.m".split(),
    )
    # These make it up to twice as fast.
    tuning = "-finline-limit=5000 --param inline-unit-growth=1000 --param large-function-growth=2000"
    tuning += " -mcx16" if os.uname().machine == "x86_64" else ""
    run(
        row,
        "build",
        f"gcc -std=c11 -O3 -w -march=native -fwhole-program {tuning} -o model model.c -lpthread".split(),
    )
    output = run(row, "search", ["./model"])
    states = int(re.findall(r"(\d+) states, \d+ rules fired", output)[-1])
    return row | {"states": states, "verdict": "holds" if "No error found" in output else "violated"}


def faultweave(base: Path, case: Json, args: argparse.Namespace) -> Json:
    row: Json = {"tool": "faultweave"}
    options = (
        f"--set N={case['N']} --set BUG={str(args.bug).lower()} --jobs {args.jobs} --format json".split()
    )
    result = json.loads(
        run(
            row,
            "search",
            [args.faultweave, case["command"][0], f"{base}.weave", *case["command"][1:], *options],
        )
    )
    if "checks" in result:  # with BUG on, only an invariant counts as the planted violation
        verdicts = {
            c["verdict"] for c in result["checks"] if not args.bug or c["id"].startswith("invariant:")
        }
        return row | {
            "verdict": "holds"
            if verdicts == {"holds"}
            else "violated"
            if "violated" in verdicts
            else "unknown"
        }
    hazard = result["hazards"][0]
    causes = sorted(sorted(cause["faults"]) for cause in hazard["causes"])
    return row | {
        "verdict": "unknown"
        if not hazard["complete"]
        else causes
        if "faults" in case
        else "violated"
        if causes
        else "holds"
    }


def measure(name: str, case: Json, args: argparse.Namespace) -> Json:
    peers = [
        tool(args.dir / case["model"], case, args) for tool in ([spin] if "faults" in case else [spin, rumur])
    ]
    ours = [faultweave(args.dir / case["model"], case, args)] if args.faultweave else []
    agree = all(row["verdict"] == peers[0]["verdict"] for row in peers + ours)
    if peers[0]["verdict"] == "holds":  # SPIN may store one more state: the one before its set-up step
        agree = agree and peers[0]["states"] - peers[-1]["states"] in (0, 1)
    ratio = {
        key: min(peer[key] for peer in peers) / row[key]
        for row in ours
        for key in ("total_s", "search_s", "peak_mb")
    }
    if not args.json:
        for row in peers + ours:
            verdict = row["verdict"] if isinstance(row["verdict"], str) else f"{len(row['verdict'])} causes"
            print(
                f"{name:11}{case['N']:2} {row['tool']:11}"
                f"{row['total_s']:8.2f}{row['search_s']:9.2f}{row['total_cpu_s']:8.2f}"
                f"{row['peak_mb']:8}{row.get('states', ''):>10}  {verdict}{'' if agree else '  DISAGREE'}",
                flush=True,
            )
        if ratio:
            print(
                f"{'best peer / faultweave':>24} {ratio['total_s']:7.2f}x"
                f"{ratio['search_s']:8.2f}x{ratio['peak_mb']:15.2f}x"
            )
    return {
        "case": name,
        "N": case["N"],
        "agree": agree,
        "tools": peers + ours,
        "best_peer_over_faultweave": ratio,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--faultweave", metavar="PATH", type=lambda path: os.path.abspath(shutil.which(path) or path)
    )
    parser.add_argument("--model", metavar="NAME", help="one model or one case (default: all)")
    parser.add_argument("--size", choices=["small", "full"], default="full")
    parser.add_argument(
        "--dir", type=lambda path: Path(path).resolve(), default=Path(__file__).resolve().parent / "models"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="threads for Rumur and Faultweave")
    parser.add_argument("--bug", action="store_true", help="turn BUG on")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    cases = {
        name: case | case[args.size]
        for name, case in json.loads((args.dir / "cases.json").read_text()).items()
        if args.model in (None, name, case["model"])
    }
    if not cases:
        parser.error(f"no model {args.model} in {args.dir}")
    if missing := [
        tool for tool in ("spin", "rumur", "gcc", args.faultweave) if tool and not shutil.which(tool)
    ]:
        parser.error(f"not found: {', '.join(missing)}")
    if not args.json:
        print("case        N tool        total s search s   CPU s peak MB    states  verdict")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        results = [measure(name, case, args) for name, case in cases.items()]
    if args.json:
        print(json.dumps({"size": args.size, "bug": args.bug, "jobs": args.jobs, "cases": results}))
    return 0 if all(result["agree"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
