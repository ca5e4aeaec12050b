//! The adapter: turns each request into an action on the bench, and replies with what moved.

mod bench;
mod controller;

use std::io::{self, BufRead, Write};

use bench::{Actuator, Bench};
use controller::{Board, Controller, Timing};
use serde_json::{Value, json};

/// The period of the firmware's main loop.
const LOOP_MS: u32 = 10;

/// The bug that `--bug` plants: one zero too many.
const BUGGY: Timing = Timing { shut_off_ms: 10_000, ..Timing::STANDARD };

struct Rig {
    timing: Timing,
    controller: Controller,
    bench: Bench,
}

impl Rig {
    fn new(timing: Timing) -> Rig {
        Rig { timing, controller: Controller::new(timing), bench: Bench::new() }
    }

    /// Carries out a request, or gives `None` for one that it does not know.
    fn apply(&mut self, request: &Value) -> Option<()> {
        if request["reset"] == true {
            *self = Rig::new(self.timing);
        } else if let Some(ms) = request["wait_ms"].as_u64() {
            for _ in 0..ms / u64::from(LOOP_MS) {
                self.bench.now_ms = self.bench.now_ms.wrapping_add(LOOP_MS);
                self.controller.poll(&mut self.bench);
            }
        } else if let Some(input) = request["input"].as_str() {
            match (input, request["args"][0].as_bool()?) {
                ("heat", wanted) => self.bench.heat_command = Some(wanted),
                ("flame", lit) => self.bench.flame = lit,
                _ => return None,
            }
        } else if let Some(fault) = request["inject"].as_str() {
            self.set_fault(fault, true)?;
        } else {
            self.set_fault(request["clear"].as_str()?, false)?;
        }
        self.controller.poll(&mut self.bench);
        Some(())
    }

    fn set_fault(&mut self, fault: &str, active: bool) -> Option<()> {
        match fault {
            "gas_valve_stuck" => self.bench.gas_valve_stuck = active,
            "igniter_stuck" => self.bench.igniter_stuck = active,
            "false_flame" => self.bench.false_flame = active,
            "stray_spark" => self.bench.set_spark(active),
            // An external event happens outside the burner, which cannot tell.
            "Fire.short" => {}
            _ => return None,
        }
        Some(())
    }

    fn outputs(&mut self) -> Vec<Value> {
        let name = |actuator| match actuator {
            Actuator::AirValve => "air_valve",
            Actuator::GasValve => "gas_valve",
            Actuator::Igniter => "igniter",
        };
        self.bench
            .movements
            .drain(..)
            .map(|(actuator, on)| json!({"name": name(actuator), "args": [on]}))
            .collect()
    }
}

fn main() -> io::Result<()> {
    let mut rig = match std::env::args().nth(1).as_deref() {
        None => Rig::new(Timing::STANDARD),
        Some("--bug") => Rig::new(BUGGY),
        Some(_) => {
            eprintln!("usage: gas-burner [--bug]");
            std::process::exit(2)
        }
    };
    // Stdout flushes at each line end, which is what the protocol needs.
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let request = serde_json::from_str(&line?)?;
        let reply = match rig.apply(&request) {
            Some(()) => json!({"outputs": rig.outputs()}),
            None => json!({"error": format!("the bench cannot do {request}")}),
        };
        writeln!(stdout, "{reply}")?;
    }
    Ok(())
}
