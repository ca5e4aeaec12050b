#!/usr/bin/env python3
"""Measures Faultweave, checks each answer, and writes the tables of docs/benchmarks.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bugs
import cases
import controllers
import editor
import fault_trees
import peers
import proofs
import rigs
import scale
import suites
from measure import ROOT, Bench

PAGE = ROOT / "docs/benchmarks.md"


def machine(bench: Bench) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    commands = [
        f"{bench.program} --version",
        "spin -V",
        "rumur --version",
        "scram --version",
        "gcc --version",
    ]
    outputs = [bench.run(*command.split()).out for command in commands]
    ours, spin, rumur, scram, gcc = (re.findall(r"\d+\.\d+\.\d+", out)[0] for out in outputs)
    return (
        f"Measured on {os.cpu_count()} cores of an {processor[0].strip()} with {gigabytes:.0f} GB,\n"
        f"under Linux: Faultweave {ours}, SPIN {spin}, Rumur {rumur}, SCRAM {scram} and GCC {gcc}."
    )


# The page has a place for each, between `<!-- NAME -->` and `<!-- end -->`.
PARTS: dict[str, Callable[[Bench], str]] = {
    "machine": machine,
    "peers": peers.compare,
    "abc": proofs.beside_abc,
    "brakes": proofs.brakes,
    "fault-trees": fault_trees.compare,
    "suites": suites.sizes,
    "mutants": suites.strength,
    "bugs": bugs.caught,
    "controllers": controllers.suites,
    "scale": scale.tenfold,
    "cases": cases.small,
    "published": cases.published,
    "wide": cases.wide,
    "changes": cases.changes,
    "editor": editor.typing,
    "rigs": rigs.speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faultweave", type=Path, help="measure this program instead of building one")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the public models")
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--page", type=Path, default=PAGE, help="write the page there instead")
    args = parser.parse_args()
    names = args.only or list(PARTS)
    if {"fault-trees", "suites"} & set(names) and not args.data.is_dir():
        parser.error(f"there is no folder {args.data}; give --data, or choose other parts with --only")
    if args.faultweave is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    program = (args.faultweave or ROOT / "target/release/faultweave").resolve()
    page = PAGE.read_text()
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            text = PARTS[name](Bench(program, args.data.resolve(), Path(scratch).resolve()))
        print(f"{name}\n{text}\n", file=sys.stderr, flush=True)
        before, mark, rest = page.partition(f"<!-- {name} -->\n")
        page = f"{before}{mark}{text}\n\n{rest[rest.index('<!-- end -->') :]}"
        args.page.write_text(page)


if __name__ == "__main__":
    main()
