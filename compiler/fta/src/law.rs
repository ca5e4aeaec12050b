//! How likely a basic event is.

use crate::chance::Chance;

/// What is known of when an event occurs. Times are in hours, and rates per hour.
#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// Nothing is known. The text says why, and follows the event's name: `has no figure`.
    Unknown(String),
    /// It occurs with this probability, nobody says when, and stays.
    Probability(f64),
    /// With this probability it is there from the start; otherwise it never occurs.
    Initial(f64),
    /// It occurs at this constant rate, and stays.
    Rate(f64),
    /// It occurs at a constant rate, and stays hidden until a proof test finds it and it is mended at once.
    Tested {
        /// The rate.
        rate: f64,
        /// The time of the first test.
        first: f64,
        /// The time between tests.
        interval: f64,
    },
    /// Some other law gives it this probability at the end of the mission, and it may come and go before.
    AtEnd(f64),
}

impl Law {
    /// The law of an event that states no figure.
    pub fn missing() -> Law {
        Law::Unknown("has no figure".into())
    }

    /// The probability that the event is there at `time`. A test that is due just then has not been made yet.
    pub fn at(&self, time: f64) -> Option<f64> {
        self.chance(time).map(|chance| chance.yes)
    }

    /// Whether [`Law::at`] depends on the length of the mission.
    pub fn is_timed(&self) -> bool {
        matches!(self, Law::Rate(_) | Law::Tested { .. } | Law::AtEnd(_))
    }

    /// Whether the event can go away again.
    pub fn is_mended(&self) -> bool {
        matches!(self, Law::Tested { .. } | Law::AtEnd(_))
    }

    pub(crate) fn chance(&self, time: f64) -> Option<Chance> {
        Some(match *self {
            Law::Unknown(_) => return None,
            Law::Probability(yes) | Law::Initial(yes) | Law::AtEnd(yes) => Chance::of(yes),
            Law::Rate(rate) => Chance::exposed(rate * time),
            Law::Tested { rate, first, .. } if time <= first => Chance::exposed(rate * time),
            Law::Tested { rate, first, interval } => {
                // Hours are not exact in binary, and a rounding error must not move a test to before the end.
                let since = (time - first) % interval;
                Chance::exposed(rate * if since <= time * 1e-12 { interval.min(time) } else { since })
            }
        })
    }

    /// The greatest chance at any moment up to `time`, if that is known.
    pub(crate) fn peak(&self, time: f64) -> Option<Chance> {
        match *self {
            Law::Tested { rate, first, interval } => {
                Some(Chance::exposed(rate * first.min(time).max(interval.min(time - first))))
            }
            Law::AtEnd(_) => None,
            _ => self.chance(time),
        }
    }

    /// The law of a share of the event's occurrences: of its rate if it has one, else of its probability.
    pub(crate) fn share(&self, share: f64) -> Law {
        let mut law = self.clone();
        match &mut law {
            Law::Unknown(_) => {}
            Law::Probability(it) | Law::Initial(it) | Law::AtEnd(it) => *it *= share,
            Law::Rate(rate) | Law::Tested { rate, .. } => *rate *= share,
        }
        law
    }
}
