#!/usr/bin/env python3
"""Times the published cases and the wide specs, and checks each answer. Exits 1 if one is wrong."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
SPECS = ROOT / "tests/specs"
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


def measure(binary: str, command: list[str], settings: dict[str, str]) -> tuple[Json, float, int]:
    """Runs a command, and gives its JSON, its seconds and its peak megabytes."""
    options = [f"--set={name}={value}" for name, value in settings.items()]
    start = time.perf_counter()
    arguments = [binary, *command, *options, "--format=json", "--max-time=60"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=ROOT) as child:
        output = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if child.returncode not in (0, 1):
        sys.exit(f"{' '.join(arguments)}: exit status {child.returncode}")
    return json.loads(output), seconds, usage.ru_maxrss // 1024


def expect(what: str, found: object, known: object) -> None:
    if found != known:
        sys.exit(f"{what}: {found}, not {known}")


def causes(hazard: Json) -> list[list[str]]:
    return sorted(cause["faults"] for cause in hazard["causes"]) if hazard["complete"] else [["?"]]


def small(binary: str) -> None:
    print("| spec | `tests --cover transitions` | `verify` | `causes` |\n| --- | ---: | ---: | ---: |")
    for name in ("gas_burner", "railroad", "launch", "seat_belt", "pressure_tank", "radio_crossing"):
        spec = str(SPECS / f"{name}.weave")
        commands = (["tests", spec, "--cover=transitions"], ["verify", spec], ["causes", spec])
        print(
            f"| {name} |",
            " | ".join(f"{measure(binary, it, {})[1]:.2f} s" for it in commands),
            "|",
            flush=True,
        )


def published(binary: str) -> None:
    print("| case | time | peak memory |\n| --- | ---: | ---: |")
    spec, known = (
        str(SPECS / "height_control.weave"),
        json.loads((SPECS / "height_control.expected.json").read_text()),
    )
    result, seconds, megabytes = measure(binary, ["causes", spec], {})
    expect(
        "height control",
        [causes(it) for it in result["hazards"]],
        [sorted(it["causes"]) for it in known["hazards"]],
    )
    print(f"| height control, nine causes | {seconds:.2f} s | {megabytes} MB |", flush=True)
    total, peak = 0.0, 0
    for variant in known["variants"]:
        result, seconds, megabytes = measure(
            binary, ["causes", spec, "--hazard", variant["hazard"]], variant["set"]
        )
        expect(f"variant {variant['set']}", causes(result["hazards"][0]), sorted(variant["causes"]))
        total, peak = total + seconds, max(peak, megabytes)
    print(f"| its {len(known['variants'])} variants together | {total:.1f} s | {peak} MB |", flush=True)
    total, peak = 0.0, 0
    for layout, count in MEDICINE.items():
        result, seconds, megabytes = measure(
            binary, ["causes", f"examples/medicine/layout_{layout}.weave"], {}
        )
        expect(f"layout {layout}", len(causes(result["hazards"][0])), count)
        total, peak = total + seconds, max(peak, megabytes)
    print(f"| personalised medicine, layout I, 805 causes | {seconds:.2f} s | {megabytes} MB |")
    print(f"| its nine layouts together | {total:.2f} s | {peak} MB |", flush=True)


def wide(binary: str) -> None:
    print("| spec | command | as written | peak memory | ranges x16 | timeouts x10 |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for spec, (violated, count, wider, longer) in WIDE.items():
        for command in (["verify"], ["causes"], ["tests", "--cover=transitions"]):
            runs = [measure(binary, [*command, spec], settings) for settings in ({}, wider, longer)]
            for result, _, _ in runs:
                if "checks" in result:
                    expect(spec, {it["id"] for it in result["checks"] if it["verdict"] != "holds"}, violated)
                elif "goals" in result:
                    expect(spec, {it["status"] for it in result["goals"]}, {"covered"})
                else:
                    expect(spec, sum(len(causes(it)) for it in result["hazards"]), count)
            times = [f"{seconds:.2f} s" for _, seconds, _ in runs]
            cells = [Path(spec).stem, f"`{command[0]}`", times[0], f"{runs[0][2]} MB", *times[1:]]
            print("|", " | ".join(cells), "|", flush=True)


def growth(binary: str) -> None:
    print("| states | time | peak memory |\n| ---: | ---: | ---: |")
    for states in (2_000_000, 20_000_000):
        result, seconds, megabytes = measure(
            binary, ["verify", "bench/models/scramble.weave"], {"STATES": str(states)}
        )
        expect("scramble", {it["verdict"] for it in result["checks"]}, {"holds"})
        print(f"| {states:,} | {seconds:.2f} s | {megabytes} MB |", flush=True)


def changes(binary: str) -> None:
    print("| example | a new fault | a machine that does nothing |\n| --- | ---: | ---: |")
    additions = {"fault extra permanent": False, "machine Extra { initial final state Resting }": True}
    for spec in sorted(it for it in ROOT.glob("examples/*/*.weave") if it.stem == it.parent.name):
        cells = []
        for addition, is_same in additions.items():
            with tempfile.TemporaryDirectory() as folder:
                changed = Path(folder) / "changed.weave"
                changed.write_text(f"import {json.dumps(str(spec))}\n{addition}")
                arguments = [binary, "diff", str(spec), str(changed), "--format=json", "--max-time=20"]
                start = time.perf_counter()
                result = json.loads(subprocess.run(arguments, capture_output=True, check=False).stdout)
            if result["equivalent"] is not None:
                expect(f"{spec.stem} with {addition}", result["equivalent"], is_same)
            cells.append(f"{time.perf_counter() - start:.2f} s" if result["complete"] else "unknown")
        print("|", " | ".join([spec.stem, *cells]), "|", flush=True)


def main() -> None:
    parts = {"small": small, "published": published, "wide": wide, "growth": growth, "diff": changes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/faultweave"))
    parser.add_argument("--part", choices=parts, action="append", help="default: all")
    args = parser.parse_args()
    for part in args.part or parts:
        parts[part](args.binary)
        print()


if __name__ == "__main__":
    main()
