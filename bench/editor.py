#!/usr/bin/env python3
"""Times `faultweave check`, and the language server from a keystroke to its diagnostics.

Usage: python3 bench/frontend.py [--binary PATH]
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# One heater with its faults and a tree. `#` stands for its number, and `@` for that of the one before.
UNIT = """\
const LIMIT# = 80
input temperature#(degrees: 0..120)
input reset#
output heat#(level: 0..3)
message overheat#

/// Keeps one zone warm.
controller machine Heater# {
  var last: 0..120 = 20
  var trips: 0..3 clamp = 0
  signal hot: bool = last > LIMIT# || Heater@.trips == 3

  initial state Idle {
    warm: on temperature#(degrees) if degrees < 40 && !hot -> Heating { last = degrees; send heat#(3) }
  }
  state Heating {
    on temperature#(degrees) {
      last = degrees
      if degrees > 60 { send heat#(1) } else { send heat#(2) }
    }
    trip: when hot -> Tripped { trips += 1; send heat#(0); send overheat# }
    after 30s -> Idle { send heat#(0) }
  }
  state Tripped { on reset# if trips < 3 -> Idle }
  on overheat# { last = LIMIT# }
}

fault relay# "The relay sticks" permanent { block Heater#.trip }
fault probe# "The probe reads low" transient { override Heater#.hot = false }

invariant Cool# = Heater# is Heating => Heater#.last <= 120

tree Fire# "The zone burns" {
  top = and(heating, or(too_hot, dust))
  event heating = Heater# is Heating
  event too_hot = Heater#.last > 100
  event dust external probability 1e-4
}


"""

# What is typed, a character at a time, and before which words in the middle of the spec.
TYPING = {
    "a transition": ("on reset1 if last > 50 && trips < 2 -> Idle { last = 0 }", "after 30s"),
    "a declaration": ("const SETTLING_TIME_OF_THE_PROBE = LIMIT1 * 2s", "invariant"),
    "a comment": ("// Every keystroke here leaves a spec with no error.", "after 30s"),
}


def spec(lines: int) -> str:
    count = lines // UNIT.count("\n")
    units = (UNIT.replace("#", str(n)).replace("@", str(max(n - 1, 0))) for n in range(count))
    return "tick 1s\n" + "".join(units)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_check(binary: Path, path: Path) -> tuple[float, float]:
    """The seconds that one check takes, on the clock and on the processor."""
    start, cpu = time.perf_counter(), cpu_of_children()
    subprocess.run([binary, "check", "--deny-warnings", path], check=True, capture_output=True)
    return time.perf_counter() - start, cpu_of_children() - cpu


class Editor:
    """A client of the language server, with one file open."""

    def __init__(self, binary: Path, path: Path) -> None:
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = path.as_uri(), 0
        self.send(id=1, method="initialize", params={"capabilities": {}, "rootUri": path.parent.as_uri()})
        self.receive()
        self.send(method="initialized", params={})
        document = {"uri": self.uri, "languageId": "faultweave", "version": 0, "text": path.read_text()}
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        self.await_diagnostics()

    def send(self, **message: object) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        return dict(json.loads(self.server.stdout.read(length + 2)))

    def await_diagnostics(self) -> None:
        while self.receive().get("params", {}).get("version") != self.version:
            pass

    def insert(self, line: int, column: int, text: str) -> float:
        """The seconds from an edit to the diagnostics of its result."""
        self.version += 1
        at = {"line": line, "character": column}
        params = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": at, "end": at}, "text": text}],
        }
        start = time.perf_counter()
        self.send(method="textDocument/didChange", params=params)
        self.await_diagnostics()
        return time.perf_counter() - start


def time_typing(binary: Path, path: Path, typed: str, before: str, pause: float = 0) -> list[float]:
    text = path.read_text()
    line = text.count("\n", 0, text.index(before, len(text) // 2))
    editor = Editor(binary, path)
    try:
        editor.insert(line, 0, "\n")
        times = []
        for column, character in enumerate(typed):
            time.sleep(pause)
            times.append(editor.insert(line, column, character))
        return times
    finally:
        editor.server.kill()
        editor.server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="measure this program instead of building one")
    binary: Path | None = parser.parse_args().binary
    if binary is None:
        subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "faultweave"], cwd=ROOT, check=True)
        binary = ROOT / "target/release/faultweave"

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / "spec.weave"
        print("| lines | `check` | processor time | per 1,000 lines |\n| ---: | ---: | ---: | ---: |")
        for lines in (10_000, 25_000, 50_000, 100_000):
            path.write_text(spec(lines))
            runs = [time_check(binary, path) for _ in range(5)]
            clock, cpu = (1000 * statistics.median(times) for times in zip(*runs, strict=True))
            print(f"| {lines:,} | {clock:.0f} ms | {cpu:.0f} ms | {1000 * cpu / lines:.1f} ms |")

        path.write_text(spec(10_000))
        rows = {name: time_typing(binary, path, *typing) for name, typing in TYPING.items()}
        # Each pause is long enough for a search to start, which the keystroke then cancels.
        rows["a comment, during searches"] = time_typing(binary, path, "// Searched.", "after 30s", pause=0.8)
        print("\n| typing, in 10,000 lines | keystrokes | median | slowest |\n| --- | ---: | ---: | ---: |")
        for name, times in rows.items():
            median, slowest = 1000 * statistics.median(times), 1000 * max(times)
            print(f"| {name} | {len(times)} | {median:.1f} ms | {slowest:.1f} ms |")


if __name__ == "__main__":
    main()
