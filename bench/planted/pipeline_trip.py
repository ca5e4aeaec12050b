"""An implementation of examples/pipeline_trip, with the model-written bugs that its arguments name."""

from adapter import Request, Send, serve

BUGS = {
    "stale_leak_timer": "the leak timer is not cancelled when the flows agree again",
    "leak_timer_resumes": "the times of separate imbalances add up",
    "leak_start_kept": "a second imbalance is timed from the start of the first",
    "inflow_restarts_timer": "each reading of the inflow restarts the leak timer",
    "trip_restarts_timer": "a trip on pressure restarts the leak timer",
    "reset_restarts_timer": "a reset restarts the leak timer",
    "reset_latched": "a reset that is refused is remembered, and acts when the demand has gone",
    "reset_clears_leak": "a reset acknowledges a leak though the flows still differ",
    "inflow_dropped_when_tripped": "an inflow that arrives during a trip is lost",
    "rearms_itself": "a trip ends by itself after a minute without a demand",
    "alarm_flag_kept": "the flag of the alarm is not cleared, so a second leak is silent",
    "third_trip_permanent": "the third trip cannot be reset",
    "votes_kept": "a transmitter's vote stands until a reset, so votes at different times add up",
    "rearm_before_acknowledge": "a reset tries the trip before the leak, so a leak needs two",
    "vote_edge_only": "only a new pressure brings a vote, so a transmitter that returns brings none",
    "outflow_cannot_suspect": "only a new inflow starts the leak timer, and a falling outflow does not",
    "trip_threshold": "the trip begins just above its pressure, not at it",
    "tolerance_rounded": "95% of the inflow is rounded down before it is compared",
    "delivered_u16": "the sum of the outflows is kept in 16 bits",
    "leak_time_u16": "the leak timer counts in a 16-bit clock without care for its wrap",
    "one_vote_trips": "one vote of the three is enough",
    "transmitter_read_twice": "the second transmitter is read in place of the third",
    "unpowered_latched": "a transmitter that has lost its power is never used again",
    "recovery_clears_drift": "a transmitter whose power returns loses its other faults too",
    "stuck_valve_stops_trip": "the second valve is not closed if the first does not close",
}

FULL_SCALE = 65535
TRIP = FULL_SCALE * 3 // 4
DRIFT = FULL_SCALE // 50
TICK_MS = 10
LEAK_MS = 30_000


class Field:
    """The transmitters and valves, with the faults that a test switches on."""

    def __init__(self, send: Send) -> None:
        self.send = send
        self.pressure = 0
        self.faults: set[str] = set()
        self.open = [True, True]

    def read(self, transmitter: int) -> int:
        if f"unpowered[{transmitter}]" in self.faults:
            return 0
        if f"stuck[{transmitter}]" in self.faults:
            return FULL_SCALE // 2
        return max(self.pressure - DRIFT, 0) if f"drifts[{transmitter}]" in self.faults else self.pressure

    def drive(self, valve: int, to_open: bool) -> bool:
        """Whether the valve is then where it should be."""
        if self.open[valve] != to_open and (to_open or f"valve_stuck[{valve}]" not in self.faults):
            self.open[valve] = to_open
            self.send("valve", valve, to_open)
        return self.open[valve] == to_open


class Protection:
    """Two latches, for a leak and for the trip, and a scan of the field after each event."""

    def __init__(self, bugs: set[str], send: Send) -> None:
        self.bugs, self.send = bugs, send
        self.field = Field(send)
        self.now = 0
        self.inflow, self.outflows = 0, [0, 0]
        self.leak_due: int | None = None
        self.leaking = self.tripped = False
        self.votes: set[int] = set()
        # Only bugs read these.
        self.leak_left = self.trips = self.calm_for = 0
        self.first_due: int | None = None
        self.wants_reset = self.has_alarmed = False

    def handle(self, request: Request) -> None:
        match request:
            case {"wait_ms": ms}:
                self.advance(ms)
            case {"input": "pressure", "args": [counts]}:
                self.field.pressure = counts
                self.vote()
            case {"input": "inflow", "args": [counts]}:
                self.on_inflow(counts)
            case {"input": "outflow", "args": [branch, counts]}:
                self.outflows[branch] = counts
                self.watch_balance(may_start="outflow_cannot_suspect" not in self.bugs)
            case {"input": "reset"}:
                self.on_reset()
            case {"inject": fault}:
                self.field.faults.add(fault)
            case {"clear": fault}:
                self.on_recovery(fault)
            case _:
                raise ValueError(f"unknown request: {request}")
        self.scan()

    def on_inflow(self, counts: int) -> None:
        if "inflow_dropped_when_tripped" in self.bugs and self.tripped:
            return
        self.inflow = counts
        self.restart_timer_if("inflow_restarts_timer")
        self.watch_balance()

    def on_reset(self) -> None:
        self.restart_timer_if("reset_restarts_timer")
        was_leaking = self.leaking
        if self.leaking and (self.balanced() or "reset_clears_leak" in self.bugs):
            self.leaking = False
            self.watch_balance()
        if "votes_kept" in self.bugs:
            self.votes.clear()
            self.vote()
        if self.demand() or ("rearm_before_acknowledge" in self.bugs and was_leaking):
            self.wants_reset = "reset_latched" in self.bugs
        elif not ("third_trip_permanent" in self.bugs and self.trips >= 3):
            self.tripped = False

    def on_recovery(self, fault: str) -> None:
        if "unpowered_latched" not in self.bugs:
            self.field.faults.discard(fault)
        if "recovery_clears_drift" in self.bugs:
            self.field.faults -= {fault.replace("unpowered", other) for other in ("drifts", "stuck")}

    def balanced(self) -> bool:
        delivered = sum(self.outflows)
        if "delivered_u16" in self.bugs:
            delivered %= 2**16
        if "tolerance_rounded" in self.bugs:
            return delivered >= 95 * self.inflow // 100
        return 100 * delivered >= 95 * self.inflow

    def watch_balance(self, may_start: bool = True) -> None:
        if self.balanced():
            if "leak_timer_resumes" in self.bugs and self.leak_due is not None:
                self.leak_left = self.leak_due - self.now
            if "stale_leak_timer" not in self.bugs:
                self.leak_due = None
        elif may_start and self.leak_due is None and not self.leaking:
            self.leak_due = self.now + (self.leak_left or LEAK_MS)
            if "leak_start_kept" in self.bugs:
                self.leak_due = self.first_due = self.first_due or self.leak_due
            if "leak_time_u16" in self.bugs and self.now % 2**16 + LEAK_MS >= 2**16:
                # The deadline wraps to a time that seems to have passed.
                self.leak_due = self.now + TICK_MS

    def restart_timer_if(self, bug: str) -> None:
        if bug in self.bugs and self.leak_due is not None:
            self.leak_due = self.now + LEAK_MS

    def advance(self, ms: int) -> None:
        self.now += ms
        self.calm_for += ms
        if self.leak_due is not None and self.now >= self.leak_due:
            self.leaking, self.leak_due, self.leak_left, self.first_due = True, None, 0, None
            if not ("alarm_flag_kept" in self.bugs and self.has_alarmed):
                self.send("leak_alarm")
            self.has_alarmed = True

    def vote(self) -> None:
        wiring = (0, 1, 1) if "transmitter_read_twice" in self.bugs else (0, 1, 2)
        least = TRIP + 1 if "trip_threshold" in self.bugs else TRIP
        high = {channel for channel, wire in enumerate(wiring) if self.field.read(wire) >= least}
        self.votes = self.votes | high if "votes_kept" in self.bugs else high

    def demand(self) -> bool:
        return self.leaking or len(self.votes) >= (1 if "one_vote_trips" in self.bugs else 2)

    def scan(self) -> None:
        if "vote_edge_only" not in self.bugs:
            self.vote()
        if self.demand():
            if not self.tripped:
                self.trips += 1
                self.restart_timer_if("trip_restarts_timer")
            self.tripped, self.calm_for = True, 0
        elif self.wants_reset or ("rearms_itself" in self.bugs and self.calm_for >= 60_000):
            self.tripped = self.wants_reset = False
        for valve in (0, 1):
            if not self.field.drive(valve, not self.tripped) and "stuck_valve_stops_trip" in self.bugs:
                break


if __name__ == "__main__":
    serve(Protection, BUGS)
