"""A kettle's controller, and the adapter that lets `faultweave run` drive it."""

import json
import sys


class Kettle:
    """The code under test."""

    def __init__(self) -> None:
        self.degrees = 20
        self.heating = False
        self.heated_ms = 0
        self.faults: set[str] = set()

    def boiling(self) -> bool:
        return self.degrees >= 100 and "scale" not in self.faults

    def press(self) -> None:
        if not self.heating and not self.boiling():
            self.heating, self.heated_ms = True, 0

    def poll(self, elapsed_ms: int) -> None:
        self.heated_ms += elapsed_ms
        timed_out = self.heated_ms == 5000 and "no_timeout" not in self.faults
        if self.boiling() or timed_out:
            self.heating = False


def main() -> None:
    kettle = Kettle()
    for line in sys.stdin:
        request = json.loads(line)
        if "reset" in request:
            kettle = Kettle()
        was_heating = kettle.heating
        if request.get("input") == "press":
            kettle.press()
        elif request.get("input") == "temperature":
            kettle.degrees = request["args"][0]
        elif "inject" in request:
            kettle.faults.add(request["inject"])
        kettle.poll(0)
        for _ in range(request.get("wait_ms", 0) // 1000):
            kettle.poll(1000)
        changes = [kettle.heating] if kettle.heating != was_heating else []
        outputs = [{"name": "heater", "args": [powered]} for powered in changes]
        print(json.dumps({"outputs": outputs}), flush=True)


if __name__ == "__main__":
    main()
