"""The command line and the protocol that the implementations in this folder share."""

import json
import sys
from collections.abc import Callable
from typing import Any, Protocol

Request = dict[str, Any]


class Send(Protocol):
    def __call__(self, name: str, *args: int) -> None: ...


class Device(Protocol):
    def handle(self, request: Request) -> None: ...


def serve(power_on: Callable[[set[str], Send], Device], known: dict[str, str]) -> None:
    """Answers requests with the bugs that the arguments name. `--list` prints the bugs instead."""
    bugs = set(sys.argv[1:])
    if bugs == {"--list"}:
        print("\n".join(f"{name}: {about}" for name, about in known.items()))
        return
    if unknown := bugs - known.keys():
        sys.exit(f"there is no bug {min(unknown)}; --list names them")
    outputs: list[dict[str, object]] = []

    def send(name: str, *args: int) -> None:
        outputs.append({"name": name, "args": args})

    device = power_on(bugs, send)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("reset"):
            device = power_on(bugs, send)
        else:
            device.handle(request)
        print(json.dumps({"outputs": outputs}), flush=True)
        outputs.clear()
