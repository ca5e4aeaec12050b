"""How long suites are beside published ones, and how many mutants they kill."""

import csv
import re
import statistics
from pathlib import Path

from measure import SPECS, Bench, Run, table

# Each kind of suite: the models, the column with the steps to compare with, and the options.
KINDS = [
    ("graphwalker", "tour_steps", "the least possible", "transitions"),
    ("mealy", "tour_steps", "the least possible", "transitions"),
    ("mealy", "best0_steps", "the best peer", "complete"),
    ("mealy", "best1_steps", "the best peer", "complete --extra-states 1"),
]


def steps(bench: Bench, files: list[Path], options: str) -> tuple[int, Run]:
    """The steps of the suite of an imported model, a reset counting as one."""
    bench.run(bench.program, "import", *files, "-o", "model.weave")
    run = bench.run(bench.program, "tests", "model.weave", "--cover", *options.split())
    counts = re.findall(r"([\d,]+) tests?, ([\d,]+) steps?", run.out[-500:])[-1]
    return sum(int(count.replace(",", "")) for count in counts), Run("", run.seconds, run.megabytes)


def sizes(bench: Bench) -> str:
    rows = []
    for models, column, peer, options in KINDS:
        folder, ratios, runs = bench.data / models, {}, []
        with (folder / f"{models}.csv").open(newline="") as file:
            for row in filter(lambda row: row[column], csv.DictReader(file)):
                files = [folder / name for name in (row["file"], row.get("load_with")) if name]
                ours, run = steps(bench, files, options)
                ratios[files[0].stem] = ours / int(row[column])
                runs.append(run)
        longer = ", ".join(f"**{name}, {ratio:.3f}**" for name, ratio in ratios.items() if ratio > 1)
        mean, slowest = statistics.geometric_mean(ratios.values()), max(runs, key=lambda run: run.seconds)
        rows.append([f"`{options}`", f"{len(runs)} {models}", peer, f"{mean:.3f}", longer or "none", slowest])
    return table("suite | models | compared with | geometric mean | longer on | slowest", rows, words=3)


def strength(bench: Bench) -> str:
    rows = []
    for name in ("circuit_breaker", "gas_burner", "railroad", "launch", "seat_belt", "steam_boiler"):
        spec = SPECS / f"{name}.weave"
        commands = (["tests"], ["mutate"], ["mutate", "--cover=transitions"])
        suite, strong, weak = (bench.faultweave(*command, spec, allowed=(0, 1, 3)) for command in commands)
        counts = [strong.json()[it] for it in ("killed", "survived", "equivalent", "excluded", "unknown")]
        length = sum(1 + len(test["steps"]) for test in suite.json()["tests"] if "failure" not in test)
        times = [f"{run.seconds:.1f} s" for run in (suite, strong)]
        rows.append([name, *counts, weak.json()["killed"], length, *times])
    verdicts = "killed | survived | equivalent | excluded | undecided"
    return table(f"spec | {verdicts} | killed by `transitions` | steps | `tests` | `mutate`", rows)
