"""The published cases, the wide specs, and changes to the examples."""

import json
from pathlib import Path

from measure import ROOT, SPECS, Bench, Run, causes, expect, settings, table

MEDICINE = {"a": 9, "b": 20, "c": 57, "d": 41, "e": 27, "f": 130, "g": 81, "h": 341, "i": 805}

# Each wide spec: the checks that it violates, its causes, and the settings that widen and lengthen it.
WIDE = {
    "tests/specs/steam_boiler.weave": (
        {"invariant:OffAboveCutOut", "invariant:NeverGivesUp"},
        6,
        {"LEVEL_MAX": "65535", "PRESSURE_MAX": "1048575"},
        {"FILL_LIMIT": "200min", "FLOOD_TIME": "210min"},
    ),
    "examples/pipeline_trip/pipeline_trip.weave": (
        {"invariant:NoSmallLeak"},
        13,
        {"FULL_SCALE": "1048575"},
        {"LEAK_TIME": "300s", "BURST_TIME": "20s"},
    ),
    "bench/models/overload_relay.weave": (
        {"invariant:NeverTrips"},
        3,
        {"FULL_SCALE": "1048575"},
        {"FULL": "600000"},
    ),
    "bench/models/cold_store.weave": (
        {"invariant:AlwaysCools"},
        2,
        {"FULL_SCALE": "1048575"},
        {"UNIT": "10min"},
    ),
}


COMMANDS = (["tests", "--cover=transitions"], ["verify"], ["causes"])


def small(bench: Bench) -> str:
    names = ("gas_burner", "railroad", "launch", "seat_belt", "pressure_tank", "radio_crossing")
    rows = [[name, *(bench.faultweave(*it, SPECS / f"{name}.weave") for it in COMMANDS)] for name in names]
    return table("spec | `tests --cover transitions` | `verify` | `causes`", rows)


def together(runs: list[Run]) -> Run:
    return Run("", sum(run.seconds for run in runs), max(run.megabytes for run in runs))


def published(bench: Bench) -> str:
    spec, known = (
        SPECS / "height_control.weave",
        json.loads((SPECS / "height_control.expected.json").read_text()),
    )
    whole, variants, layouts = bench.faultweave("causes", spec), [], []
    expect(
        spec, list(map(causes, whole.json()["hazards"])), [sorted(it["causes"]) for it in known["hazards"]]
    )
    for variant in known["variants"]:
        variants.append(
            bench.faultweave("causes", spec, "--hazard", variant["hazard"], *settings(variant["set"]))
        )
        expect(variant["set"], causes(variants[-1].json()["hazards"][0]), sorted(variant["causes"]))
    for layout, count in MEDICINE.items():
        layouts.append(bench.faultweave("causes", ROOT / f"examples/medicine/layout_{layout}.weave"))
        expect(layout, len(causes(layouts[-1].json()["hazards"][0])), count)
    rows = [
        ("height control, nine causes", whole),
        (f"its {len(variants)} variants together", together(variants)),
        ("personalised medicine, layout I, 805 causes", layouts[-1]),
        ("its nine layouts together", together(layouts)),
    ]
    return table("case | `causes`", rows)


def wide(bench: Bench) -> str:
    rows = []
    for spec, (violated, count, wider, longer) in WIDE.items():
        for command in COMMANDS:
            runs = [bench.faultweave(*command, ROOT / spec, *settings(it)) for it in ({}, wider, longer)]
            for result in map(Run.json, runs):
                if "checks" in result:
                    expect(spec, {it["id"] for it in result["checks"] if it["verdict"] != "holds"}, violated)
                elif "goals" in result:
                    expect(spec, {it["status"] for it in result["goals"]}, {"covered"})
                else:
                    expect(spec, sum(len(causes(it)) for it in result["hazards"]), count)
            rows.append([Path(spec).stem, f"`{command[0]}`", *runs])
    return table("spec | command | as written | ranges x16 | timeouts x10", rows, words=2)


def changes(bench: Bench) -> str:
    additions = {"fault extra permanent": False, "machine Extra { initial final state Resting }": True}
    rows = []
    for spec in sorted(it for it in ROOT.glob("examples/*/*.weave") if it.stem == it.parent.name):
        cells = [spec.stem]
        for addition, is_same in additions.items():
            changed = bench.write("changed.weave", f"import {json.dumps(str(spec))}\n{addition}")
            run = bench.faultweave("diff", spec, changed, "--max-time=20", allowed=(0, 1, 3))
            expect(f"{spec.stem} with {addition}", run.json()["equivalent"] in (is_same, None), True)
            cells.append(f"{run.seconds:.2f} s" if run.json()["complete"] else "**unknown**")
        rows.append(cells)
    return table("example | a new fault | a machine that does nothing", rows)
