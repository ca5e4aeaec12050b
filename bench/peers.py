"""SPIN, Rumur and Faultweave on the same models, which models/cases.json lists."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass, field

from measure import ROOT, Bench, Json, Run, causes, expect, table

MODELS = ROOT / "bench/models"


@dataclass
class Result:
    """The minimal sets of faults that break a model, and the commands that found them."""

    builds: list[Run] = field(default_factory=list)
    searches: list[Run] = field(default_factory=list)
    causes: list[list[str]] = field(default_factory=list)
    states: int = 0

    def seconds(self, with_builds: bool = True) -> float:
        return sum(run.seconds for run in self.searches + self.builds * with_builds)

    def __str__(self) -> str:
        return f"{self.seconds():.2f} s, {max(run.megabytes for run in self.builds + self.searches)} MB"


def spin(bench: Bench, case: Json) -> Result:
    faults = [f"{name}[{k}]" for name, count in case.get("faults", {}).items() for k in range(count)]
    shutil.copy(MODELS / f"{case['model']}.pml", bench.scratch / "model.pml")
    builds = [
        f"spin -DN={case['N']} -DBUG=0 {'-DDCCA' if faults else ''} -a model.pml",
        "gcc -O2 -w -DSAFETY -DNOFAIR -DNOREDUCE -DNOBOUNDCHECK -DNOCOMP -o pan pan.c",
    ]
    result = Result([bench.run(*command.split()) for command in builds])
    # One search for each set of faults, smallest first, unless it contains a cause.
    found: list[int] = []
    for mask in sorted(range(1 << len(faults)), key=int.bit_count):
        if all(cause & ~mask for cause in found):
            command = f"env FAULTS={mask} ./pan -n -w{case['hash_bits']} -m{case['depth']}"
            run = bench.run(*command.split(), allowed=(0, 1))
            if "assertion violated" in run.out.split("(Spin Version")[0]:
                found.append(mask)
            elif "errors: 0" not in run.out or re.search("too small|not completed", run.out):
                sys.exit(f"SPIN's search is incomplete:\n{run.out}")
            result.searches.append(run)
            result.states += int(float(re.findall(r"(\S+) states, stored", run.out)[0]))
    result.causes = sorted(sorted(it for k, it in enumerate(faults) if mask >> k & 1) for mask in found)
    return result


def rumur(bench: Bench, case: Json) -> Result:
    text = (MODELS / f"{case['model']}.m").read_text()
    bench.write("model.m", re.sub(r"\bN: \d+;", f"N: {case['N']};", text, count=1))
    # These make it up to twice as fast.
    tuning = "-finline-limit=5000 --param inline-unit-growth=1000 --param large-function-growth=2000"
    tuning += " -mcx16" if os.uname().machine == "x86_64" else ""
    builds = [
        f"rumur -q -s {32 << case['hash_bits']} --pack-state off --deadlock-detection off -o model.c model.m",
        f"gcc -std=c11 -O3 -w -march=native -fwhole-program {tuning} -o model model.c -lpthread",
    ]
    result = Result([bench.run(*command.split()) for command in builds], [bench.run("./model")])
    result.states = int(re.findall(r"(\d+) states, \d+ rules fired", result.searches[0].out)[-1])
    return result


def faultweave(bench: Bench, case: Json) -> Result:
    spec = MODELS / f"{case['model']}.weave"
    run = bench.faultweave(*case["command"], spec, f"--set=N={case['N']}", allowed=(0,))
    return Result([], [run], [it for hazard in run.json().get("hazards", []) for it in causes(hazard)])


def compare(bench: Bench) -> str:
    rows = []
    for size in ("full", "small"):
        for name, sizes in json.loads((MODELS / "cases.json").read_text()).items():
            case = sizes | sizes[size]
            peers = [tool(bench, case) for tool in ([spin] if "faults" in case else [spin, rumur])]
            ours = faultweave(bench, case)
            expect(name, [it.causes for it in peers], [ours.causes] * len(peers))
            # SPIN may store one more state: the one before its set-up step.
            expect(name, peers[0].states - peers[-1].states in (0, 1), True)
            leads = [min(it.seconds(whole) for it in peers) / ours.seconds() for whole in (True, False)]
            cells = [*peers, ""][:2] + [ours] + [f"{it:.1f}" if it >= 1 else f"**{it:.2f}**" for it in leads]
            rows.append([f"{name}, N = {case['N']}", f"{peers[-1].states:,}", *cells])
    return table("case | states | SPIN | Rumur | Faultweave | times as fast | without their compilers", rows)
