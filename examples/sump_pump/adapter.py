"""An adapter for sump_pump.weave --sut Control, for Python 3.10 or later.

Fill in `Implementation`. Then: faultweave run sump_pump.weave --sut Control -- python3 adapter.py
"""

import copy
import json
import sys
from typing import Any, Literal

REPLIES = sys.stdout


class Rig:
    """Takes the outputs of the implementation, and gives it the values of `choose`."""

    def __init__(self) -> None:
        self.outputs: list[dict[str, Any]] = []
        self.choices: list[Any] = []

    def choose(self) -> Any:  # noqa: ANN401
        """The next value that the test has picked for a `choose` in this step."""
        return self.choices.pop(0)

    def flush(self) -> None:
        """Sends the outputs so far. Call it yourself only under --clock real, as soon as one happens."""
        outputs, self.outputs = self.outputs, []
        REPLIES.write(json.dumps({"outputs": outputs}) + "\n")
        REPLIES.flush()

    def report(self, name: str, *args: object) -> None:
        """Notes an output, with its arguments as they are at this moment."""
        self.outputs.append({"name": name, "args": copy.deepcopy(list(args))})

    def output_pump(self, running: bool) -> None:
        """Reports the output pump(running: bool)."""
        self.report("pump", running)

    def output_siren(self, says: Literal["Quiet", "Flood"]) -> None:
        """Reports the output siren(says: Alarm)."""
        self.report("siren", says)


# ---- Fill in from here ----

START_LEVEL = 3


class Implementation:
    """The controller of the pump."""

    def __init__(self, rig: Rig, failure: str | None) -> None:
        self.rig = rig
        self.state, self.level, self.pumped_ms, self.is_stop_lost = "idle", 0, 0, False
        self.bus: list[Literal["Quiet", "Flood"]] = []

    def wait(self, ms: int) -> None:
        for _ in range(ms // 1000):
            while self.bus:
                self.rig.output_siren(self.bus.pop(0))
            self.pumped_ms += 1000
            if self.state == "pumping" and self.pumped_ms == 6000:
                self.state = "flooded"
                self.rig.output_pump(False)
                self.bus.append("Flood")

    def input_mute(self) -> None:
        if self.state == "flooded":
            self.state = "idle"
            self.bus.append("Quiet")
            self.set_sump_level(self.level)

    def set_sump_level(self, value: int) -> None:
        self.level = value
        if self.state == "idle" and value >= START_LEVEL:
            self.state, self.pumped_ms = "pumping", 0
            self.rig.output_pump(True)
        elif self.state == "pumping" and value == 0 and not self.is_stop_lost:
            self.state = "idle"
            self.rig.output_pump(False)

    def fault_stop_lost(self, active: bool) -> None:
        self.is_stop_lost = active


# ---- Fill in up to here ----


def perform(sut: Implementation, request: dict[str, Any]) -> None:
    match request:
        case {"wait_ms": ms}:
            sut.wait(ms)
        case {"input": "mute", "args": args}:
            sut.input_mute(*args)
        case {"set": "Sump.level", "value": value}:
            sut.set_sump_level(value)
        case {"inject": "stop_lost"}:
            sut.fault_stop_lost(True)
        case {"clear": "stop_lost"}:
            sut.fault_stop_lost(False)
        case _:
            sys.exit(f"unknown request, so write the adapter anew: {request}")


def main() -> None:
    sys.stdout = sys.stderr  # What the code prints must not be taken for a reply.
    rig = Rig()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        rig.choices = request.get("choices", [])
        if request.get("reset"):
            sut = Implementation(rig, request.get("failure"))
        else:
            perform(sut, request)
        rig.flush()


if __name__ == "__main__":
    main()
