//! An adapter for `lamp.weave` that misbehaves as its first argument says.
//!
//! It is compiled on its own by `rustc`, so it uses nothing but `std`.

use std::io::{self, BufRead, Write};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, thread};

const SILENT: &str = r#"{"outputs":[]}"#;

fn hang() -> ! {
    // Not for ever, so that a failing test leaves nothing behind for long.
    thread::sleep(Duration::from_secs(60));
    process::exit(0)
}

fn repeat(mut stream: impl Write, text: &str) -> ! {
    let text = text.repeat(1000);
    while stream.write_all(text.as_bytes()).is_ok() {}
    hang()
}

/// Appends to a file in the folder that the second argument names.
fn note(file: &str, line: &str) {
    if let Some(folder) = env::args().nth(2) {
        let mut file =
            fs::OpenOptions::new().create(true).append(true).open(format!("{folder}/{file}")).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

/// Starts a child that inherits the pipes and outlives us.
#[allow(clippy::zombie_processes)]
fn leave_a_child() {
    // By its name and not `current_exe`, since another test may have put a new file in this one's place.
    note("pids", &Command::new(env::args().next().unwrap()).arg("mute").spawn().unwrap().id().to_string());
}

pub fn main() {
    let mode = env::args().nth(1).unwrap();
    note("pids", &process::id().to_string());
    match mode.as_str() {
        "mute" => hang(),
        "floods" => repeat(io::stdout(), &format!("{SILENT}\n")),
        "floods-blank-lines" => repeat(io::stdout(), "\n"),
        "endless-line" => repeat(io::stdout(), "xxxxxxxx"),
        "parent" | "parent-hangs" | "parent-dies" => leave_a_child(),
        "chatty" => eprint!("{}", "log line\n".repeat(100_000)),
        "windows" => print!("\u{feff}"),
        "dies-for-good" if fs::read_to_string(env::args().nth(2).unwrap() + "/requests").is_ok() => {
            process::exit(9)
        }
        _ => {}
    }
    for request in io::stdin().lock().lines() {
        let request = request.unwrap();
        note("requests", &request);
        let level = request.split_once(r#""args":["#).and_then(|(_, rest)| rest.split(']').next());
        let shine = |level: &str| format!(r#"{{"outputs":[{{"name":"shine","args":[{level}]}}]}}"#);
        // Everything goes well until level 2 is asked for.
        match (mode.as_str(), level) {
            ("windows", Some(level)) => print!("{}\r\n\r\n", shine(&format!("{level}.0"))),
            ("dies" | "parent-dies" | "dies-for-good", Some("2")) => {
                eprintln!("the bulb has \x1b[31mblown\x1b[0m");
                process::exit(7)
            }
            ("hangs" | "parent-hangs", Some("2")) => {
                note("hanging", "");
                hang()
            }
            ("says", Some("2")) => println!("{}", env::args().nth(3).unwrap()),
            ("twice", Some("2")) => println!("{0}\n{0}", shine("2")),
            (_, Some(level)) => println!("{}", shine(level)),
            ("never-dims" | "never-dims-and-leaks", None) => println!("{SILENT}"),
            (_, None) if request.contains(r#""wait_ms":1000"#) => println!("{}", shine("0")),
            (_, None) => println!("{SILENT}"),
        }
    }
    match mode.as_str() {
        "lingers" => {
            note("hanging", "");
            hang()
        }
        "last-word" => println!("{SILENT}"),
        "leaks" | "leaks-slowly" | "never-dims-and-leaks" | "aborts" => {
            thread::sleep(Duration::from_secs(if mode == "leaks-slowly" { 2 } else { 0 }));
            eprintln!("12 bytes leaked");
            if mode == "aborts" { process::abort() } else { process::exit(23) }
        }
        _ => {}
    }
}
