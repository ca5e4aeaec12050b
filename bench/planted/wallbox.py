"""An implementation of bench/models/wallbox.weave, with the model-written bugs that its arguments name."""

from typing import Any

from adapter import Request, Send, serve

BUGS = {
    "stale_retry_timer": "a card that ends the session while it is tripped does not cancel the retry",
    "stale_lock_timer": "unplugging while the bolt moves does not cancel the wait for it",
    "plug_bounce_resumes": "a bounce of the plug only pauses its debounce",
    "cooling_resumes": "a warm reading only pauses the time to cool",
    "cooling_restarts": "every cool reading restarts the time to cool",
    "refusal_restarts_wait": "an unknown card restarts the wait for a card",
    "overload_kept": "an overload's time is cleared only on leaving the state, so short ones add up",
    "early_badge_remembered": "a card shown before the plug is in counts once it is",
    "leakage_counted_when_ready": "leakage with the contactor open counts as a trip",
    "service_card_finishes": "a service card ends a session as a user's does",
    "barred_times_out": "the bar is lifted after five minutes",
    "trips_survive_unplug": "unplugging does not clear the count of trips",
    "trips_survive_service": "service takes one trip off the count, instead of clearing it",
    "second_shed_short": "the flag that ends a rest is not cleared, so a second rest ends at once",
    "retry_beats_unplug": "if the plug's debounce and the retry end together, the contactor closes briefly",
    "demand_edge_only": "a car that began to ask while the bolt moved is missed",
    "derating_entry": "from 65 degrees 18 A are allowed, not 16",
    "cable_entry": "a 20 A cable is taken for one of 25 A",
    "cool_threshold": "cooling ends below 60 degrees, not at it",
    "load_i16": "the load of the house is kept in a signed 16-bit integer",
    "celsius_i8": "the temperature is kept in a signed byte",
    "spare_rounded": "the spare current is rounded to the nearest ampere, not down",
    "meter_never_recovers": "the limit of 10 A stays until the meter's next reading",
    "later_ntc_fault_wins": "with both faults of the thermistor, the later one wins",
    "reading_lost_in_fault": "a temperature that arrives while the thermistor is faulty is lost",
}

TICK_MS = 100
SEAT_MS, UNSEAT_MS = 300, 200
OVERLOAD_MS, COOL_MS = 2000, 5000
TIMEOUT_MS = {"Waiting": 30_000, "Locking": 500, "Shed": 10_000, "Tripped": 3000}
CABLE_AMPS = {"A13": 13, "A16": 16, "A20": 20, "A32": 32}
DERATED_AMPS = [28, 25, 21, 16, 12, 8]
SUPPLY_WATTS, WATTS_PER_AMP = 34_500, 690
MIN_AMPS, BLIND_AMPS = 6, 10
HOT, COOL = 80, 60
MAX_TRIPS = 3
LIVE = {"Ready", "Charging", "Cooling", "Shed", "Tripped"}
LIGHTS = {
    "Idle": "Dark",
    "Finished": "Dark",
    "Charging": "Green",
    "Cooling": "Amber",
    "Shed": "Amber",
    "Tripped": "Red",
    "Barred": "Red",
}


class Wallbox:
    """Handlers note changes, `settle` moves the session on, and `refresh` writes the registers."""

    def __init__(self, bugs: set[str], send: Send) -> None:
        self.bugs, self.send = bugs, send
        self.state = "Idle"
        self.contact = self.seated = self.asking = False
        self.cable, self.celsius, self.watts = "A13", 20, 0
        self.faults: list[str] = []
        self.trips = 0
        self.timeout_ms = self.bounce_ms = self.overload_ms = self.cool_ms = 0
        self.registers: dict[str, Any] = {"lock": False, "contactor": False, "offer": 0, "light": "Dark"}
        # Only bugs read these.
        self.badged = self.has_rested = self.missed_demand = self.meter_stale = False

    def handle(self, request: Request) -> None:
        match request:
            case {"wait_ms": ms}:
                self.advance(ms)
            case {"input": "plug", "args": [inserted]}:
                self.contact = inserted
            case {"input": "cable", "args": [kind]}:
                self.cable = kind
            case {"input": "badge", "args": [card]}:
                self.on_badge(card)
            case {"input": "demand", "args": [wanted]}:
                self.missed_demand = wanted and not self.asking and self.state == "Locking"
                self.asking = wanted
            case {"input": "temperature", "args": [celsius]}:
                self.on_temperature(celsius)
            case {"input": "house_load", "args": [watts]}:
                self.watts = watts - 2**16 if "load_i16" in self.bugs and watts >= 2**15 else watts
                self.meter_stale = False
            case {"input": "leakage"}:
                self.on_leakage()
            case {"inject": fault}:
                self.faults.append(fault)
            case {"clear": fault}:
                self.faults.remove(fault)
                self.meter_stale |= "meter_never_recovers" in self.bugs and fault == "meter_lost"
            case _:
                raise ValueError(f"unknown request: {request}")
        self.settle()

    def enter(self, state: str) -> None:
        stale = ("stale_retry_timer" in self.bugs and (self.state, state) == ("Tripped", "Finished")) or (
            "stale_lock_timer" in self.bugs and (self.state, state) == ("Locking", "Idle")
        )
        if not stale:
            self.timeout_ms = TIMEOUT_MS.get(state, 0)
        if "second_shed_short" in self.bugs and state == "Shed" and self.has_rested:
            self.timeout_ms = TICK_MS
        if "barred_times_out" in self.bugs and state == "Barred":
            self.timeout_ms = 300_000
        self.has_rested = state in LIVE and (self.has_rested or self.state == "Shed")
        self.state, self.overload_ms, self.cool_ms = state, 0, 0

    def on_badge(self, card: str) -> None:
        if "reader_dead" in self.faults:
            return
        if self.state == "Idle":
            self.badged = "early_badge_remembered" in self.bugs and card != "Unknown"
        elif self.state == "Waiting" and card == "Unknown":
            self.send("refused")
            if "refusal_restarts_wait" in self.bugs:
                self.enter("Waiting")
        elif self.state == "Waiting":
            self.enter("Locking")
        elif self.state in LIVE and (
            card == "User" or ("service_card_finishes" in self.bugs and card == "Service")
        ):
            self.enter("Finished")
        elif self.state == "Barred" and card == "Service":
            self.trips = self.trips - 1 if "trips_survive_service" in self.bugs else 0
            self.enter("Idle")

    def on_temperature(self, celsius: int) -> None:
        if "reading_lost_in_fault" in self.bugs and {"ntc_open", "ntc_short"} & set(self.faults):
            return
        self.celsius = celsius - 256 if "celsius_i8" in self.bugs and celsius > 127 else celsius
        if "cooling_restarts" in self.bugs:
            self.cool_ms = 0

    def on_leakage(self) -> None:
        if self.state == "Charging":
            self.trips += 1
            self.enter("Barred" if self.trips >= MAX_TRIPS else "Tripped")
        elif "leakage_counted_when_ready" in self.bugs and self.state == "Ready":
            self.trips += 1

    def advance(self, ms: int) -> None:
        for _ in range(ms // TICK_MS):
            if not (
                self.timeout_ms or self.contact != self.seated or self.is_overloaded() or self.is_cooling()
            ):
                return
            self.tick()
            self.settle()

    def tick(self) -> None:
        was_seated = self.seated
        if self.contact != self.seated:
            self.bounce_ms += TICK_MS
            if self.bounce_ms >= (SEAT_MS if self.contact else UNSEAT_MS):
                self.seated, self.bounce_ms = self.contact, 0
        if self.timeout_ms:
            self.timeout_ms -= TICK_MS
            if not self.timeout_ms:
                retried = self.state == "Tripped"
                self.on_timeout()
                if "retry_beats_unplug" in self.bugs and retried and was_seated and not self.seated:
                    self.seated, self.bounce_ms = True, UNSEAT_MS
        elif self.is_overloaded():
            self.overload_ms += TICK_MS
            if self.overload_ms >= OVERLOAD_MS:
                self.enter("Shed")
        elif self.is_cooling():
            self.cool_ms += TICK_MS
            if self.cool_ms >= COOL_MS:
                self.enter("Ready")

    def on_timeout(self) -> None:
        if self.state == "Barred":
            self.trips = 0
        self.enter({"Waiting": "Finished", "Barred": "Idle"}.get(self.state, "Ready"))

    def heat(self) -> int:
        readings = [
            {"ntc_open": 70, "ntc_short": 150}[fault] for fault in self.faults if fault.startswith("ntc")
        ]
        if not readings:
            return self.celsius
        return readings[-1] if "later_ntc_fault_wins" in self.bugs else max(readings)

    def allowed(self) -> int:
        cable = 25 if "cable_entry" in self.bugs and self.cable == "A20" else CABLE_AMPS[self.cable]
        table = [28, 25, 21, 18, 12, 8] if "derating_entry" in self.bugs else DERATED_AMPS
        derated = 32 if self.heat() < 50 else table[min((self.heat() - 50) // 5, 5)]
        watts = max(SUPPLY_WATTS - self.watts, 0)
        spare = round(watts / WATTS_PER_AMP) if "spare_rounded" in self.bugs else watts // WATTS_PER_AMP
        if "meter_lost" in self.faults or self.meter_stale:
            spare = min(spare, BLIND_AMPS)
        return min(cable, derated, spare)

    def is_overloaded(self) -> bool:
        return self.state == "Charging" and self.allowed() < MIN_AMPS

    def is_cooling(self) -> bool:
        return self.state == "Cooling" and self.heat() <= (
            COOL - 1 if "cool_threshold" in self.bugs else COOL
        )

    def settle(self) -> None:
        if not self.seated and self.state not in ("Idle", "Barred"):
            if "trips_survive_unplug" not in self.bugs:
                self.trips = 0
            self.enter("Idle")
        if self.seated and self.state == "Idle":
            self.enter("Locking" if self.badged else "Waiting")
            self.badged = False
        asking = self.asking and not ("demand_edge_only" in self.bugs and self.missed_demand)
        if self.state == "Ready" and asking and self.allowed() >= MIN_AMPS and self.heat() < HOT:
            self.enter("Charging")
        if self.state == "Charging" and self.heat() >= HOT:
            self.enter("Cooling")
        if self.state == "Charging" and not self.asking:
            self.enter("Ready")
        if self.contact == self.seated and "plug_bounce_resumes" not in self.bugs:
            self.bounce_ms = 0
        if not self.is_overloaded() and "overload_kept" not in self.bugs:
            self.overload_ms = 0
        if not self.is_cooling() and "cooling_resumes" not in self.bugs:
            self.cool_ms = 0
        self.refresh()

    def refresh(self) -> None:
        charging = self.state == "Charging"
        wanted: dict[str, Any] = {
            "lock": self.state == "Locking" or self.state in LIVE,
            "contactor": charging,
            "offer": max(self.allowed(), MIN_AMPS) if charging else 0,
            "light": LIGHTS.get(self.state, "Blue"),
        }
        for name, value in wanted.items():
            if value != self.registers[name]:
                self.send(name, value)
        self.registers = wanted


if __name__ == "__main__":
    serve(Wallbox, BUGS)
