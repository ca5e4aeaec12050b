//! Suites that every wrong implementation of bounded size fails.

use std::str::FromStr;

use faultweave_model::Model;
use faultweave_model::suite::{Goal, Status, Suite};
use faultweave_search::Limits;

/// What a complete suite guarantees, and how it is made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How many more states than the minimised model an implementation may have.
    pub extra_states: u8,
    /// A classic method, instead of the one that needs the fewest steps.
    pub method: Option<Method>,
}

/// The classic methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every sequence of a characterising set follows every transition.
    W,
    /// As `W` for the states; a transition is followed only by what identifies its target.
    Wp,
    /// As `Wp`, with one unique input/output sequence for each state.
    Uio,
    /// One distinguishing sequence tells all states apart.
    Ds,
}

impl FromStr for Method {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Method, Self::Err> {
        match name.to_lowercase().as_str() {
            "w" => Ok(Method::W),
            "wp" => Ok(Method::Wp),
            "uio" => Ok(Method::Uio),
            "ds" => Ok(Method::Ds),
            _ => Err("expected w, wp, uio or ds"),
        }
    }
}

pub(crate) fn extend(suite: &mut Suite, _: &Model, _: &crate::Options, _: &Limits) {
    let reason = Some("no complete suite was built".into());
    suite.goals.push(Goal { id: "complete:0".into(), status: Status::Unknown, reason });
}
