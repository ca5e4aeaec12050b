"""A Faultweave adapter for pybreaker's CircuitBreaker, with time-machine as its clock."""

import argparse
import json
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

import pybreaker
import time_machine

MODES = {
    pybreaker.STATE_CLOSED: "Closed",
    pybreaker.STATE_OPEN: "Open",
    pybreaker.STATE_HALF_OPEN: "HalfOpen",
}


class Rig(pybreaker.CircuitBreakerListener):
    """A fresh breaker, and a record of all that it is seen to do."""

    def __init__(self, settings: argparse.Namespace) -> None:
        self.outputs: list[dict[str, Any]] = []
        self.breaker = pybreaker.CircuitBreaker(
            fail_max=settings.fail_max,
            success_threshold=settings.success_threshold,
            reset_timeout=settings.reset_timeout,
            exclude=[KeyError],
            listeners=[self],
        )

    def emit(self, name: str, *args: str) -> None:
        """Records an output."""
        self.outputs.append({"name": name, "args": args})

    def state_change(
        self,
        cb: pybreaker.CircuitBreaker,
        old_state: pybreaker.CircuitBreakerState | None,
        new_state: pybreaker.CircuitBreakerState,
    ) -> None:
        """Called by the breaker."""
        self.emit("changed", MODES[new_state.name])

    def call(self, outcome: str) -> None:
        """Calls, through the breaker, a function that has this outcome."""
        invoked = False

        def protected() -> None:
            nonlocal invoked
            invoked = True
            self.emit("invoked")
            if outcome == "Fails":
                raise ConnectionError
            if outcome == "Excluded":
                raise KeyError

        try:
            self.breaker.call(protected)
        except pybreaker.CircuitBreakerError:
            self.emit("reply", "Tripped" if invoked else "Rejected")
        except (ConnectionError, KeyError):
            self.emit("reply", "Raised")
        else:
            self.emit("reply", "Returned")


def main() -> None:
    """Answers each request on stdin with one line on stdout."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fail-max", type=int, default=3, help="FAIL_MAX in the spec")
    parser.add_argument("--success-threshold", type=int, default=2, help="SUCCESSES in the spec")
    parser.add_argument("--reset-timeout", type=float, default=5, help="TIMEOUT in the spec, in seconds")
    settings = parser.parse_args()

    with time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC), tick=False) as clock:
        rig = Rig(settings)
        for line in sys.stdin:
            match json.loads(line):
                case {"reset": True}:
                    rig = Rig(settings)
                case {"wait_ms": ms}:
                    clock.shift(timedelta(milliseconds=ms))
                case {"input": "call", "args": [outcome]}:
                    rig.call(outcome)
                case {"input": "force_open"}:
                    rig.breaker.open()
                case {"input": "force_close"}:
                    rig.breaker.close()
                case request:
                    sys.exit(f"unknown request: {request}")
            print(json.dumps({"outputs": rig.outputs}), flush=True)
            rig.outputs.clear()


if __name__ == "__main__":
    main()
