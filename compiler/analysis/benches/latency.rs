//! Times a first check, and a keystroke, on specs of several sizes: `cargo bench -p faultweave-analysis`.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use faultweave_analysis::{Database, System, analyse_text, diagnostics};

/// One heater with its faults and a tree. `#` stands for its number, and `@` for that of the one before.
const UNIT: &str = r#"const LIMIT# = 80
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


"#;

fn spec(lines: usize) -> String {
    let unit = |n: usize| UNIT.replace('#', &n.to_string()).replace('@', &n.saturating_sub(1).to_string());
    (0..lines / UNIT.lines().count()).map(unit).fold("tick 1s\n".to_owned(), |all, unit| all + &unit)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _kept = work();
    start.elapsed()
}

/// The median time from each character of `typed`, put in before the middle `before`, to the diagnostics.
fn keystroke(text: &str, before: &str, typed: &str) -> Duration {
    let files = |_: &Path| io::Result::Ok(text.to_owned());
    let mut db = Database::default();
    let file = db.open(Path::new("spec.weave"), &files);
    let system = System::new(&db, file, Vec::new());
    assert_eq!(diagnostics(&db, system), []);
    let (head, tail) =
        text.split_at(text.len() / 2 + text[text.len() / 2..].find(before).expect("it is there"));
    let time = |length| {
        let text = format!("{head}{}\n{tail}", &typed[..length]);
        timed(|| {
            db.update(file, Ok(&text), &files);
            diagnostics(&db, system).len()
        })
    };
    median((1..=typed.len()).map(time).collect())
}

/// `head`, then lines in which `#` is the line's number and `@` the one before, then `tail`.
fn repeated(lines: usize, head: &str, line: &str, tail: &str) -> String {
    let line = |n: usize| line.replace('#', &n.to_string()).replace('@', &(n - 1).to_string());
    (1..=lines).map(line).fold(head.to_owned(), |all, line| all + &line)
        + &tail.replace('#', &lines.to_string())
}

fn main() {
    println!(
        "{:<32} {:>8} {:>12} {:>10}",
        "spec, and where it is edited", "lines", "first check", "keystroke"
    );
    for lines in [10_000, 100_000] {
        let transition = "on reset1 if last > 50 && trips < 2 -> Idle { last = 0 }";
        let machine = repeated(
            lines,
            "input go\nmachine M {\n",
            "  state S@ { on go -> S# }\n",
            "  initial state S# { on go -> S0 }\n}\n",
        );
        let signals = repeated(lines, "signal s0: int = 0\n", "signal s#: int = s0 + #\n", "");
        for (name, text, before, typed) in [
            ("many machines, in one", &spec(lines), "after 30s", transition),
            ("many machines, between them", &spec(lines), "invariant", "const SETTLING_TIME = LIMIT1 * 2s"),
            ("a declaration on each line", &signals, "signal", "signal t: int = s1"),
            ("a single machine, in it", &machine, "on go", "on go if M is S1"),
        ] {
            let first = median((0..3).map(|_| timed(|| analyse_text(text))).collect());
            println!("{name:<32} {lines:>8} {first:>12.1?} {:>10.1?}", keystroke(text, before, typed));
        }
    }
}
