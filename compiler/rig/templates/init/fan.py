"""The code under test. Change RUN_ON_MS, and `faultweave run` shows the test that notices."""

from collections.abc import Callable

RUN_ON_MS = 30_000


class Fan:
    def __init__(self, motor: Callable[[bool], None]) -> None:
        self.motor = motor
        self.is_running = False
        self.ms_left: int | None = None
        self.timer_hangs = False

    def switch_light(self, lit: bool) -> None:
        if lit:
            self.ms_left = None
            if not self.is_running:
                self.is_running = True
                self.motor(True)
        elif self.is_running and self.ms_left is None:
            self.ms_left = RUN_ON_MS

    def advance(self, ms: int) -> None:
        if self.ms_left is not None and not self.timer_hangs:
            self.ms_left -= ms
            if self.ms_left <= 0:
                self.is_running, self.ms_left = False, None
                self.motor(False)
