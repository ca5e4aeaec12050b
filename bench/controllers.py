"""Whole controllers: how long their suites take, and what those leave open."""

from bugs import steps
from measure import ROOT, Bench, Json, Run, settings, table

SECONDS = 60

# The specs of `bench/models`, each with the settings that give it its real size.
MODELS: dict[str, Json] = {
    "high_beam": {},
    "heartbeat": {},
    "blinker": {},
    "bms": {"N": 96},
    "e2e": {"N": 32},
    "infusion": {"N": 1000},
    "triplex": {},
    "zones": {"N": 40},
    "washer": {},
    "charger": {},
}


def is_open(goal: Json) -> bool:
    return bool(goal["status"] == "unknown")


def timed(run: Run, most: int) -> str:
    return str(run) if run.seconds <= most else f"**{run}**"


def undecided(goals: list[Json], prefix: str) -> str:
    own = [goal for goal in goals if goal["id"].startswith(prefix)]
    count = sum(map(is_open, own))
    return f"{count if 100 * count <= len(own) else f'**{count}**'} of {len(own):,}"


def row(bench: Bench, name: str, *spec: str) -> list[object]:
    transitions, basic, default = (
        bench.faultweave(
            "tests", *spec, *options, f"--max-time={seconds}", "--max-memory=2000", allowed=(0, 3)
        )
        for options, seconds in [
            (["--cover=transitions"], SECONDS),
            (["--cover=basic"], SECONDS),
            ([], 2 * SECONDS),
        ]
    )
    goals = basic.json()["goals"]
    others = sum(is_open(goal) for goal in goals if not goal["id"].startswith("mutant:"))
    return [
        name,
        timed(transitions, 30),
        timed(basic, 30),
        f"**{others}**" if others else 0,
        undecided(goals, "mutant:"),
        timed(default, 60),
        f"{steps(default.json()):,}",
        undecided(default.json()["goals"], "bug:"),
    ]


def suites(bench: Bench) -> str:
    examples = [folder / f"{folder.name}.weave" for folder in sorted((ROOT / "examples").iterdir())]
    rows = [row(bench, spec.stem, str(spec)) for spec in examples if spec.exists()]
    for name, constants in MODELS.items():
        label = "".join([name, *(f", {key} = {value}" for key, value in constants.items())])
        rows.append(row(bench, label, str(ROOT / f"bench/models/{name}.weave"), *settings(constants)))
    heading = (
        "spec | `--cover transitions` | `--cover basic` | goals open | mutants undecided"
        " | default | its steps | bugs undecided"
    )
    return table(heading, rows)
