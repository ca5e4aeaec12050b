//! Mitigation tests: behavioural tests with a failure woven in.

use faultweave_model::Model;
use faultweave_model::suite::Suite;
use faultweave_search::Limits;

use crate::Options;

/// Which pairs of position and failure are tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Criterion {
    C1,
    C2,
    #[default]
    C3,
    C4,
}

impl std::str::FromStr for Criterion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [Criterion::C1, Criterion::C2, Criterion::C3, Criterion::C4];
        all.into_iter()
            .find(|it| format!("{it:?}").eq_ignore_ascii_case(text))
            .ok_or("expected C1, C2, C3 or C4")
    }
}

/// Appends the mitigation tests and their goals.
pub(crate) fn extend(_: &mut Suite, _: &Model, _: &Options, _: &Limits) {}
