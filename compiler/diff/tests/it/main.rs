//! Comparisons of two specs. They are made through the library, which words them and applies the gates.

mod changes;
mod gate;

use clap::ValueEnum;
use faultweave::diff::{Change, Gate, Options};
use faultweave::{Spec, Status};
use serde_json::{Value, json};

/// A change, and what some gates make of it.
struct Judged {
    change: Change,
    status: Status,
}

impl Judged {
    #[track_caller]
    fn expect(self, status: Status) -> Judged {
        assert_eq!(self.status, status, "\n{}", self.change);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Judged {
        assert!(self.change.to_string().contains(text), "no {text:?} in\n{}", self.change);
        self
    }

    fn json(&self) -> Value {
        json!(self.change)
    }
}

/// Compares two specs, with the gates named as for `--fail-on`.
fn diff(old: &str, new: &str, gates: &str) -> Judged {
    diff_under(old, new, gates, &Options::default())
}

fn diff_under(old: &str, new: &str, gates: &str, options: &Options) -> Judged {
    let gates = Vec::from_iter(gates.split(',').map(|name| Gate::from_str(name, false).unwrap()));
    let change = Spec::parse(new).unwrap().diff(&Spec::parse(old).unwrap(), options).unwrap();
    Judged { status: change.status(&gates), change }
}
