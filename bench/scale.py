"""Each main command on a usual input, and on one ten times as large."""

from collections.abc import Callable, Iterator

import generated
import rigs
from measure import ROOT, Bench, Run, table

SECONDS = 60


def jobs(bench: Bench) -> Iterator[tuple[str, str, int, Callable[[int], Run]]]:
    """Each command, what its input counts, the usual count, and how to run it on any count."""

    def on(make: Callable[[int], str], file: str, command: str) -> Callable[[int], Run]:
        def run(size: int) -> Run:
            bench.write(file, make(size))
            bench.write("new.weave", f'import "{file}" machine Extra {{ initial final state Resting }}')
            name, *options = command.split()
            return bench.run(
                bench.program, name, file, *options, allowed=(0, 1, 3) if "--max-time" in command else (0,)
            )

        return run

    scramble = (ROOT / "bench/models/scramble.weave").read_text()
    yield "check", "lines", 10_000, on(generated.heaters, "a.weave", "check")
    yield "fmt", "lines", 10_000, on(generated.heaters, "a.weave", "fmt")
    yield (
        "verify",
        "states",
        2_000_000,
        on(lambda n: scramble.replace("2_000_000", str(n)), "a.weave", "verify"),
    )
    for command in ("causes", "tests", "mutate", "diff new.weave", "report"):
        yield (
            command.split()[0],
            "stages",
            30,
            on(generated.sequencer, "a.weave", f"{command} --max-time {SECONDS}"),
        )
    zones = (ROOT / "bench/models/zones.weave").read_text()
    for command in ("verify", "tests --cover transitions", "tests"):
        limited = f"{command} --max-time {SECONDS}"
        yield command, "zones", 4, on(lambda n: zones.replace("N = 4", f"N = {n}"), "a.weave", limited)
        yield command, "timers", 10, on(generated.timers, "a.weave", limited)
    yield "diagram", "stages", 30, on(generated.sequencer, "a.weave", "diagram --of Line")
    yield "tests --cover failures", "failures", 50, on(generated.rings, "a.weave", "tests --cover failures")
    yield "fmeca", "failures", 50, on(generated.rings, "a.weave", "fmeca")
    yield "fta", "events", 1000, on(generated.voters, "a.dft", "fta --mission 8760h --importance")
    yield "import", "rows", 1000, on(generated.worksheet, "a.csv", "import")
    yield "run", "steps", 20_000, lambda steps: rigs.pings(bench, steps)
    yield "monitor", "steps", 100_000, lambda steps: rigs.watch(bench, rigs.meter(bench), steps)


def tenfold(bench: Bench) -> str:
    rows = []
    for command, unit, usual, run in jobs(bench):
        small, large = min((run(usual) for _ in range(3)), key=lambda it: it.seconds), run(10 * usual)
        ratio = large.seconds / small.seconds
        cells = [f"{it}{', **in part unknown**' * (it.status == 3)}" for it in (small, large)]
        rows.append(
            [
                f"`{command}`",
                f"{usual:,} {unit}",
                *cells,
                f"{ratio:.1f}" if ratio <= 15 else f"**{ratio:.0f}**",
            ]
        )
    return table("command | usual input | on that | on ten times that | times as long", rows, words=2)
