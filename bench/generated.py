"""Specs, trees and worksheets of any size."""

# One heater with its faults and a tree. `#` stands for its number, and `@` for that of the one before.
HEATER = """\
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

# A failure takes these in turn; the last is handled by the machines themselves.
MITIGATIONS = ("Spare", "Halt", "Again", "Masked", None)
RESPONSES = """
tick 1s
input answer(ok: bool)
output entered(unit: 0..99, stage: 0..9)
output alarm(ok: bool)
mitigation Spare then resume {
  initial state Asking {
    on answer(ok) if ok -> Over { send alarm(true) }
    on answer(ok) if !ok -> Over { send alarm(false) }
  }
  final state Over
}
mitigation Halt then stop {
  initial state Detected { after 2s -> Over { send alarm(false) } }
  final state Over
}
mitigation Again then retry 1 { initial final state Over { entry { send alarm(true) } } }
mitigation Masked then internal
"""
MACHINES, STATES = 20, 5


def heaters(lines: int) -> str:
    """Machines that each read the one before."""
    count = lines // HEATER.count("\n")
    units = (HEATER.replace("#", str(n)).replace("@", str(max(n - 1, 0))) for n in range(count))
    return "tick 1s\n" + "".join(units)


def heaters_and_parts(lines: int) -> str:
    """The same, with a component of 200 parts in the middle."""
    text = heaters(lines)
    middle = text.index("const LIMIT", len(text) // 2)
    body = HEATER.replace("#", "").replace("@", "")
    return f"{text[:middle]}component Zone {{\n{body}}}\npart zone[n: 0..199] = Zone\n{text[middle:]}"


def ring(lines: int) -> str:
    """One machine, whose states form a ring."""
    count = lines // 4
    states = (
        f"{'' if n else 'initial '}state S{n} {{\n"
        f"on go(v) if v > {n % 9} -> S{(n + 1) % count} {{ last = v; send at({n}) }}\nafter 30s -> S0\n}}\n"
        for n in range(count)
    )
    head = f"tick 1s\ninput go(v: 0..9)\noutput at(n: 0..{count})\nmachine Ring {{\nvar last: 0..9 = 0\n"
    return f"{head}{''.join(states)}}}\n"


def rings(failures: int) -> str:
    """Rings of states. Each failure blocks one transition, and applies in every state of its ring."""
    lines = [RESPONSES]
    for unit in range(MACHINES):
        lines.append(f"input go{unit}\nmachine M{unit} {{")
        for stage in range(STATES):
            head, to = "initial state" if stage == 0 else "state", (stage + 1) % STATES
            lines.append(
                f"{head} S{stage} {{ t{stage}: on go{unit} -> S{to} {{ send entered({unit}, {to}) }} }}"
            )
        lines.append("}")
    rows = []
    for number in range(failures):
        unit, turn = number % MACHINES, number // MACHINES
        lines.append(f"fault f{number} permanent {{ block M{unit}.t{turn % STATES} }}")
        mitigation = MITIGATIONS[(unit + turn) % len(MITIGATIONS)]
        field = f"mitigation: {mitigation}" if mitigation else ""
        rows.append(f"failure F{number} {{ fault: f{number}; rate: 1e-6/h; {field} }}")
    return "\n".join([*lines, "failures Table {", *rows, "}"])


def sequencer(stages: int) -> str:
    """One machine of timed stages. Every tenth can hang, which is a hazard."""
    lines = ["tick 1s input next input abort output valve(setting: 0..6) output alarm", "machine Line {"]
    for at in range(stages):
        lines.append(
            f"{'initial ' * (at == 0)}state S{at} {{"
            f" on next -> S{(at + 1) % stages} {{ send valve({at % 7}) }}"
            f" late{at}: after {2 + at % 3}s -> Halted {{ send alarm }} }}"
        )
    lines.append("state Halted { on abort -> S0 } }")
    for at in range(0, stages, 10):
        lines.append(f"fault hang{at} permanent rate 1e-6/h {{ block Line.late{at} }}")
    lines.append(f"tree Stuck {{ top = or({', '.join(f'held(5s, in{at})' for at in range(0, stages, 10))})")
    return "\n".join([*lines, *(f"event in{at} = Line is S{at}" for at in range(0, stages, 10)), "}"])


def voters(events: int) -> str:
    """A Galileo tree of votes of two out of three, in which neighbours share an event."""
    votes = range(events // 2)
    lines = ["toplevel Top;", f"Top or {' '.join(f'V{at}' for at in votes)};"]
    lines += [f"V{at} 2of3 E{2 * at} E{2 * at + 1} E{(2 * at + 2) % events};" for at in votes]
    return "\n".join(lines + [f"E{at} lambda={1 + at % 9}e-7;" for at in range(events)])


def worksheet(rows: int) -> str:
    lines = (f"Pump {at // 4},Mode {at},No flow,critical,{1 + at % 9}e-6" for at in range(rows))
    return "\n".join(["Item,Failure mode,Effect,Severity,Failure rate (per hour)", *lines])


def timers(count: int) -> str:
    """Lamps that share nothing, each with a timer of its own."""
    return f"""tick 1s
input trip(k: 0..{count - 1})
input ack(k: 0..{count - 1})
output lamp(k: 0..{count - 1}, lit: bool)
machine Lamp[i: 0..{count - 1}] {{
  initial state Off {{ on trip(k) if k == i -> On {{ send lamp(i, true) }} }}
  state On {{
    exit {{ send lamp(i, false) }}
    on ack(k) if k == i -> Off
    after 10s -> Off
  }}
}}
"""
