"""An implementation of bench/models/high_beam.weave, with the model-written bugs that its arguments name."""

from bisect import bisect_left, bisect_right

from adapter import Request, Send, serve

BUGS = {
    "stale_hold_timer": "a second car does not cancel the hold, so the beam rises in its face",
    "hold_resumes": "a second car only pauses the hold",
    "hold_restarts": "a repeated oncoming(false) restarts the hold",
    "hold_pauses_when_off": "the hold runs down only while the beam is on",
    "lever_cancels_hold": "letting go of the lever ends the hold",
    "hold_without_car": "oncoming(false) dips the beam though there was no car",
    "speed_dropped_when_dipped": "a speed that arrives while the beam is dipped is lost",
    "pull_remembered": "after a pull, a push stays manual until the lever has been neutral",
    "rotary_on_adapts": "the beam adapts with the rotary switch at On too",
    "speed_times_out": "a speed that is a minute old is taken for a standstill",
    "held_flag_kept": "the flag that ends a hold is not cleared, so a second hold ends in its first tick",
    "third_dropout_permanent": "the camera's dropouts are never forgotten, and the third is for good",
    "glare_before_overvoltage": "glare wins over overvoltage, and moves the motor",
    "car_edge_only": "a car that came while the beam was off is missed",
    "auto_edge_only": "Auto counts only if it was chosen before the lever was pushed",
    "table_entry": "step 6 of the motor is at 1246, not 1264",
    "step_threshold": "each step of the motor begins just above its speed, not at it",
    "range_rounded": "the range is rounded to the nearest percent, not down",
    "overvoltage_threshold": "overvoltage begins at 14.5 V, not above it",
    "speed_u8": "the whole km/h of the speed are kept in 8 bits",
    "derating_wraps": "a limit below 0% wraps round in 8 bits",
    "millis_u16": "the end of the hold is compared without care for a 16-bit clock that wraps",
    "undervoltage_latched": "the beam never adapts again after an undervoltage",
    "not_ready_trusted": "a camera that is not ready counts as ready",
    "manual_beam_unprotected": "overvoltage does not dim a manual beam",
}

TICK_MS = 10
HOLD_MS = 2000
MANUAL_STEP = 7
DIPPED_RANGE = 30
LOW_DECIVOLT, HIGH_DECIVOLT = 85, 145
STEP_SPEEDS = [316, 658, 860, 1016, 1148, 1264, 1368, 1463, 1552, 1635, 1713]


class HighBeam:
    """Handlers note what has changed, and `refresh` then writes the lamp's registers that differ."""

    def __init__(self, bugs: set[str], send: Send) -> None:
        self.bugs, self.send = bugs, send
        self.now = 0
        self.rotary, self.lever = "Off", "Neutral"
        self.camera_ready = True
        self.decivolt = 120
        self.starved = False
        self.speed = 0
        self.dipped = False
        self.raise_at: int | None = None
        self.registers = {"high_on": False, "high_motor": 0, "high_range": 0}
        # Only bugs read these.
        self.hold_left = self.speed_at = self.dropouts = 0
        self.has_held = self.was_pulled = self.pushed_in_auto = False

    def handle(self, request: Request) -> None:
        match request:
            case {"wait_ms": ms}:
                self.advance(ms)
            case {"input": "rotary", "args": [position]}:
                self.rotary = position
            case {"input": "lever", "args": [position]}:
                self.on_lever(position)
            case {"input": "oncoming", "args": [True]}:
                self.on_car()
            case {"input": "oncoming", "args": [False]}:
                self.on_empty_road()
            case {"input": "camera", "args": [status]}:
                self.on_camera(status)
            case {"input": "battery", "args": [decivolt]}:
                self.on_battery(decivolt)
            case {"input": "speed", "args": [speed]}:
                self.on_speed(speed)
            case _:
                raise ValueError(f"unknown request: {request}")
        self.refresh()

    def on_lever(self, position: str) -> None:
        self.lever = position
        self.pushed_in_auto = position == "Pushed" and self.rotary == "Auto"
        if position != "Pushed":
            self.was_pulled = position == "Pulled"
        if "lever_cancels_hold" in self.bugs and position == "Neutral" and self.raise_at is not None:
            self.dipped, self.raise_at = False, None

    def on_car(self) -> None:
        if "car_edge_only" in self.bugs and self.lever == "Neutral":
            return
        self.dipped = True
        if "hold_resumes" in self.bugs and self.raise_at is not None:
            self.hold_left = self.raise_at - self.now
        if "stale_hold_timer" not in self.bugs:
            self.raise_at = None

    def on_empty_road(self) -> None:
        if "hold_without_car" in self.bugs:
            self.dipped = True
        if self.dipped and (self.raise_at is None or "hold_restarts" in self.bugs):
            is_over = "held_flag_kept" in self.bugs and self.has_held
            self.raise_at = self.now + (TICK_MS if is_over else self.hold_left or HOLD_MS)
            self.hold_left = 0
            if "millis_u16" in self.bugs and self.now % 2**16 + HOLD_MS >= 2**16:
                # The deadline wraps to a time that seems to have passed.
                self.raise_at = self.now + TICK_MS

    def on_camera(self, status: str) -> None:
        ready = status == "Ready" or ("not_ready_trusted" in self.bugs and status == "NotReady")
        self.dropouts += self.camera_ready and not ready
        self.camera_ready = ready and not ("third_dropout_permanent" in self.bugs and self.dropouts >= 3)

    def on_battery(self, decivolt: int) -> None:
        self.decivolt = decivolt
        self.starved = decivolt < LOW_DECIVOLT or ("undervoltage_latched" in self.bugs and self.starved)

    def on_speed(self, speed: int) -> None:
        if "speed_dropped_when_dipped" in self.bugs and self.dipped:
            return
        self.speed = speed % 2560 if "speed_u8" in self.bugs else speed
        self.speed_at = self.now

    def advance(self, ms: int) -> None:
        self.now += ms
        if self.raise_at is not None:
            if "hold_pauses_when_off" in self.bugs and self.lever == "Neutral":
                self.raise_at += ms
            elif self.now >= self.raise_at:
                self.dipped, self.raise_at, self.has_held = False, None, True
        if "speed_times_out" in self.bugs and self.now - self.speed_at >= 60_000:
            self.speed = 0

    def adapts(self) -> bool:
        if "pull_remembered" in self.bugs and self.was_pulled:
            return False
        if "auto_edge_only" in self.bugs and not self.pushed_in_auto:
            return False
        automatic = self.rotary == "Auto" or ("rotary_on_adapts" in self.bugs and self.rotary == "On")
        return automatic and self.lever == "Pushed" and self.camera_ready and not self.starved

    def aim(self) -> tuple[int, int]:
        """The step of the motor and the range that suit the road."""
        if self.dipped:
            return 0, DIPPED_RANGE
        speeds = STEP_SPEEDS
        if "table_entry" in self.bugs:
            speeds = [*speeds[:5], 1246, *speeds[6:]]
        search = bisect_left if "step_threshold" in self.bugs else bisect_right
        ninths = 7 * self.speed // 10 + 60
        reach = round(ninths / 9) if "range_rounded" in self.bugs else ninths // 9
        return search(speeds, self.speed), min(reach, 100)

    def refresh(self) -> None:
        lit, adapts = self.lever != "Neutral", self.adapts()
        step, reach = self.aim() if adapts else (MANUAL_STEP, 100)
        excess = self.decivolt - HIGH_DECIVOLT
        if excess > 0 or ("overvoltage_threshold" in self.bugs and excess == 0):
            if not ("glare_before_overvoltage" in self.bugs and self.dipped):
                step = MANUAL_STEP
            limit = 100 - 2 * excess
            if adapts or "manual_beam_unprotected" not in self.bugs:
                reach = min(reach, limit % 256 if "derating_wraps" in self.bugs else max(limit, 0))
        wanted = {"high_on": lit, "high_motor": step if lit else 0, "high_range": reach if lit else 0}
        for name, value in wanted.items():
            if value != self.registers[name]:
                self.send(name, value)
        self.registers = wanted


if __name__ == "__main__":
    serve(HighBeam, BUGS)
