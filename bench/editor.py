"""The language server, from a keystroke to its diagnostics."""

import json
import statistics
import subprocess
import time
from pathlib import Path

import generated
from measure import Bench, Json, table

# What is typed, a character at a time, and before which words in the middle of the spec, or in its component.
TYPING = {
    "a transition": ("on reset1 if last > 50 && trips < 2 -> Idle { last = 0 }", "after 30s"),
    "a declaration": ("const SETTLING_TIME_OF_THE_PROBE = LIMIT1 * 2s", "invariant"),
    "a comment": ("// Every keystroke here leaves a spec with no error.", "after 30s"),
}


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

    def receive(self) -> Json:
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
    start = text.index("component") if "component" in text else len(text) // 2
    line = text.count("\n", 0, text.index(before, start))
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


def typing(bench: Bench) -> str:
    path = bench.write("spec.weave", generated.heaters(10_000))
    times = {name: time_typing(bench.program, path, *typed) for name, typed in TYPING.items()}
    # Each pause is long enough for a search to start, which the keystroke then cancels.
    times["a comment, during searches"] = time_typing(
        bench.program, path, "// Searched.", "after 30s", pause=0.8
    )
    path = bench.write("spec.weave", generated.heaters_and_parts(10_000))
    typed = "on reset if last > 50 && trips < 2 -> Idle { last = 0 }"
    times["a transition, in a component with 200 parts"] = time_typing(
        bench.program, path, typed, "after 30s"
    )
    path = bench.write("spec.weave", generated.ring(5_000))
    typed = "on go(v) if last > 5 && v < 2 -> S1 { last = 0 }"
    times["a transition, in one machine of 5,000 lines"] = time_typing(
        bench.program, path, typed, "after 30s"
    )
    rows = [
        [name, len(it), f"{1000 * statistics.median(it):.1f} ms", f"{1000 * max(it):.1f} ms"]
        for name, it in times.items()
    ]
    return table("typing | keystrokes | median | slowest", rows)
