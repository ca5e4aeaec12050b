"""Proofs and causes at real size: six controllers beside ABC, and the brakes of an aircraft."""

import json
import re
import subprocess
import time
from pathlib import Path

from measure import ROOT, Bench, Json, expect, settings, table

MODELS = ROOT / "bench/models"
SECONDS = 30

# The engines of ABC that can give each verdict. They race, each on a core of its own.
ENGINES = {"holds": ["pdr", "ind -F 20"], "violated": ["pdr", "bmc3"]}
SAYS = {"holds": "Property proved|Networks are equivalent", "violated": "asserted in frame"}

# How many causes of order 3 each hazard of the brakes has, by a separate brute-force program.
THIRD_ORDER = {"LossOfBraking": 518, "Asymmetric": 414, "InadvertentAll": 0, "InadvertentOne": 8096}


def synthesise(bench: Bench, name: str, size: int) -> Path:
    circuit = bench.scratch / f"{name}.aig"
    passes = [
        f"read_verilog -sv {MODELS / name}.v",
        f"chparam -set N {size} top",
        "prep -top top -flatten; techmap; dffunmap; aigmap; opt_clean",
        f"write_aiger -zinit -symbols {circuit}",
    ]
    bench.run("yosys", "-q", "-p", "; ".join(passes))
    return circuit


def race(circuit: Path, check: str, verdict: str) -> float | None:
    """The seconds until the first of ABC's engines gives the verdict, if one does in time."""
    output = int(re.findall(rb"o(\d+) %s\n" % check.encode(), circuit.read_bytes())[0])
    script = f"read {circuit}; strash; cone -s -a -O {output}; scleanup; dc2"
    began = time.perf_counter()
    running = [
        subprocess.Popen(["berkeley-abc", "-c", f"{script}; {engine}"], stdout=subprocess.PIPE, text=True)
        for engine in ENGINES[verdict]
    ]
    try:
        while running and time.perf_counter() - began < SECONDS:
            for engine in [it for it in running if it.poll() is not None]:
                running.remove(engine)
                if re.search(SAYS[verdict], engine.communicate()[0]):
                    return time.perf_counter() - began
            time.sleep(0.002)
        return None
    finally:
        for engine in running:
            engine.kill()
            engine.communicate()


def controller(bench: Bench, name: str, size: int, known: Json) -> tuple[int, float, int, float]:
    """How many checks ABC decides and in how many seconds, and then the same of Faultweave."""
    circuit = synthesise(bench, name, size)
    theirs = [race(circuit, check, it["verdict"]) for check, it in known.items()]
    options = [f"--max-time={SECONDS}", "--max-memory=4000", *settings({"N": size})]
    run = bench.faultweave("verify", MODELS / f"{name}.weave", *options, allowed=(0, 1, 3))
    verdicts = {it["id"]: it["verdict"] for it in run.json()["checks"]}
    decided = [check for check in known if verdicts[f"invariant:{check}"] != "unknown"]
    for check in decided:
        expect(f"{name}, N = {size}: {check}", verdicts[f"invariant:{check}"], known[check]["verdict"])
    seconds = sum(SECONDS if it is None else it for it in theirs)
    return sum(it is not None for it in theirs), seconds, len(decided), run.seconds


def beside_abc(bench: Bench) -> str:
    rows = {
        f"{name}, N = {size}": controller(bench, name, size, case["checks"])
        for name, case in json.loads((MODELS / "checks.json").read_text()).items()
        for size in case["sizes"]
    }
    totals = [sum(column) for column in zip(*rows.values(), strict=True)]
    cells = [
        [
            label,
            theirs,
            f"{their_time:.2f} s",
            ours,
            f"{time:.2f} s" if time < their_time else f"**{time:.2f} s**",
        ]
        for label, (theirs, their_time, ours, time) in [*rows.items(), ("all", totals)]
    ]
    return table("spec | ABC decides | in | Faultweave decides | in", cells)


def brakes(bench: Bench) -> str:
    spec, rows = MODELS / "wheel_brakes.weave", []
    lines = (MODELS / "wheel_brakes.order2.txt").read_text().splitlines()
    known = [(hazard.rstrip(":"), sorted(faults)) for hazard, *faults in map(str.split, lines)]
    for order, options in [(1, []), (2, []), (3, ["--set=SKIDS=false"])]:
        run = bench.faultweave("causes", spec, f"--max-faults={order}", *options, allowed=(0, 1, 3))
        hazards = run.json()["hazards"]
        expect(
            f"order {order}: complete up to",
            [it["complete_up_to"] for it in hazards],
            [order] * len(THIRD_ORDER),
        )
        found = [(it["name"], sorted(cause["faults"])) for it in hazards for cause in it["causes"]]
        if order < 3:
            expect(f"order {order}", sorted(found), sorted(it for it in known if len(it[1]) <= order))
        else:
            counts = {name: sum(it[0] == name and len(it[1]) == 3 for it in found) for name in THIRD_ORDER}
            expect("order 3", counts, THIRD_ORDER)
        rows.append(
            [" ".join([f"`--max-faults {order}`", *(f"`{it}`" for it in options)]), f"{len(found):,}", run]
        )
    return table("options | causes | time", rows)
