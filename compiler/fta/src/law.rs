//! How likely a basic event is.

use crate::chance::Chance;

/// The moment that a probability is of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Moment {
    /// The worst in missions that follow one another: each event has had its longest exposure.
    #[default]
    Worst,
    /// The end of the first mission. A test that is due just then has not been made yet.
    End,
}

/// What is known of when an event occurs. Times are in hours, and rates per hour.
#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// Nothing is known. The text says why, and follows the event's name: `has no figure`.
    Unknown(String),
    /// It is drawn with this probability for each mission. Nobody says in which order such events occur.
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

/// The longest time from a proof test to the end of a mission that begins before the next, in hours. That is the
/// longer of the two where one is a multiple of the other. Otherwise some tests fall within missions, too late for
/// a fault that was there at the start.
pub fn exposure_in_any_mission(interval: f64, mission: f64) -> f64 {
    const MS_PER_HOUR: f64 = 3_600_000.0;
    let [first, second] = [interval, mission].map(|hours| (hours * MS_PER_HOUR).round() as u64);
    match num_integer::gcd(first, second) {
        common if common == first.min(second) => interval.max(mission),
        common => interval + mission - common as f64 / MS_PER_HOUR,
    }
}

impl Law {
    /// The law of an event that states no figure.
    pub fn missing() -> Law {
        Law::Unknown("has no figure".into())
    }

    /// The probability that the event is there at `time`. A test that is due just then has not been made yet.
    pub fn at(&self, time: f64) -> Option<f64> {
        self.chance(Moment::End, time).map(|chance| chance.yes)
    }

    /// Whether [`Law::at`] depends on the length of the mission.
    pub fn is_timed(&self) -> bool {
        matches!(self, Law::Rate(_) | Law::Tested { .. } | Law::AtEnd(_))
    }

    /// Whether the event can go away again.
    pub fn is_mended(&self) -> bool {
        matches!(self, Law::Tested { .. } | Law::AtEnd(_))
    }

    /// The hours between its proof tests, if it has any.
    pub(crate) fn interval(&self) -> Option<f64> {
        if let Law::Tested { interval, .. } = *self { Some(interval) } else { None }
    }

    /// For how many hours a rate has acted at that moment.
    fn exposure(&self, moment: Moment, mission: f64) -> f64 {
        match *self {
            Law::Tested { first, interval, .. } if moment == Moment::Worst => first.max(interval),
            Law::Tested { first, interval, .. } if mission > first => {
                // Hours are not exact in binary, and a rounding error must not move a test to before the end.
                let since = (mission - first) % interval;
                if since <= mission * 1e-12 { interval.min(mission) } else { since }
            }
            _ => mission,
        }
    }

    /// For how many hours a rate can have acted that makes the event true at some time of the mission.
    fn span(&self, moment: Moment, mission: f64) -> f64 {
        let exposure = self.exposure(moment, mission);
        match self.interval().filter(|_| moment == Moment::Worst) {
            Some(interval) => exposure.max(exposure_in_any_mission(interval, mission)),
            None => exposure.max(mission),
        }
    }

    fn after(&self, hours: f64) -> Option<Chance> {
        match *self {
            Law::Unknown(_) => None,
            Law::Probability(yes) | Law::Initial(yes) | Law::AtEnd(yes) => Some(Chance::of(yes)),
            Law::Rate(rate) | Law::Tested { rate, .. } => Some(Chance::exposed(rate * hours)),
        }
    }

    pub(crate) fn chance(&self, moment: Moment, mission: f64) -> Option<Chance> {
        self.after(self.exposure(moment, mission))
    }

    /// The chance that it is there at that moment, or has been earlier in the mission.
    pub(crate) fn ever(&self, moment: Moment, mission: f64) -> Option<Chance> {
        self.after(self.span(moment, mission))
    }

    /// The chance that a proof test has mended it earlier in the mission, if there has been one.
    pub(crate) fn mended(&self, moment: Moment, mission: f64) -> Option<Chance> {
        let earlier = self.span(moment, mission) - self.exposure(moment, mission);
        self.after(earlier).filter(|_| earlier > 0.0)
    }

    /// The greatest chance at any moment up to `time`, if that is known.
    pub(crate) fn peak(&self, time: f64) -> Option<Chance> {
        match *self {
            Law::Tested { rate, first, interval } => {
                Some(Chance::exposed(rate * first.min(time).max(interval.min(time - first))))
            }
            Law::AtEnd(_) => None,
            _ => self.chance(Moment::End, time),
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
