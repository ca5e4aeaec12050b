"""Whole controllers: how long their suites take, and what those leave open."""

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


def row(bench: Bench, name: str, *spec: str) -> list[object]:
    transitions, default = (
        bench.faultweave(
            "tests", *spec, *options, f"--max-time={SECONDS}", "--max-memory=2000", allowed=(0, 3)
        )
        for options in (["--cover=transitions"], [])
    )
    goals = default.json()["goals"]
    mutants = [goal for goal in goals if goal["id"].startswith("mutant:")]
    undecided = sum(map(is_open, mutants))
    others = sum(map(is_open, goals)) - undecided
    return [
        name,
        timed(transitions, 30),
        timed(default, 30),
        f"{sum(1 + len(test['steps']) for test in default.json()['tests']):,}",
        f"**{others}**" if others else 0,
        f"{len(mutants):,}",
        undecided if 100 * undecided <= len(mutants) else f"**{undecided}**",
    ]


def suites(bench: Bench) -> str:
    examples = [folder / f"{folder.name}.weave" for folder in sorted((ROOT / "examples").iterdir())]
    rows = [row(bench, spec.stem, str(spec)) for spec in examples if spec.exists()]
    for name, constants in MODELS.items():
        label = "".join([name, *(f", {key} = {value}" for key, value in constants.items())])
        rows.append(row(bench, label, str(ROOT / f"bench/models/{name}.weave"), *settings(constants)))
    heading = (
        "spec | `--cover transitions` | default suite | its steps | other goals open | mutants | undecided"
    )
    return table(heading, rows)
