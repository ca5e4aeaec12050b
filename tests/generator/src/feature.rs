//! The parts of the language that a spec may draw on.

use std::collections::{BTreeMap, BTreeSet};

use crate::dice::Dice;

/// A part of the language that is either used throughout a spec or left out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    /// `machine M[i: 0..1]` and `fault f[k: 0..1]`.
    Instances,
    /// Array types, also nested and as arguments.
    Arrays,
    /// Enum types.
    Enums,
    /// Signals and functions.
    Signals,
    /// `for`, `any`, `all` and `count`.
    Loops,
    /// `choose`.
    Choose,
    /// `after`, `every` and the timed gates. Without it nothing is timed.
    Time,
    /// Timers, if there is [`Feature::Time`].
    Timers,
    /// `when` transitions.
    When,
    /// `entry` and `exit`.
    EntryExit,
    /// Messages that are handled in the same step.
    Messages,
    /// Channels and their messages.
    Channels,
    /// Faults with any effects.
    Faults,
    /// Faults whose one effect is to override a signal that only a few chosen places read.
    Probes,
    /// Fault trees.
    Trees,
    /// An input `drive` that steps each variable and sends each message, which keeps a spec lively.
    Driver,
    /// Values that may not fit, divisions by zero, overflows and full channels.
    Errors,
    /// Steps that may never settle.
    Livelocks,
    /// States within states.
    NestedStates,
    /// `when .. for`, if there is [`Feature::Time`].
    Debounce,
    /// `priority` transitions.
    Priority,
    /// `ignore`, `weight`, and a fault's probability or rate: none changes a verdict.
    Annotations,
    /// Enums in the place of index ranges.
    EnumIndices,
    /// `channel .. within`, if there are [`Feature::Time`] and [`Feature::Channels`].
    Deadlines,
    /// The effect `hold`.
    Hold,
    /// The effect `corrupt`.
    Corrupt,
    /// The effect `duplicate`.
    Duplicate,
    /// The effect `delay`, if there is [`Feature::Time`].
    Delay,
    /// The effect `triggers`.
    Triggers,
    /// The gate `total`, if there is [`Feature::Time`].
    Total,
    /// `tolerates`.
    Tolerates,
    /// `response`, if there is [`Feature::Time`].
    Responses,
    /// `property`.
    Ltl,
    /// `scenario`.
    Scenarios,
    /// `sent(.. if ..)`, and properties that name trees and trace requirements.
    PropertyExpressions,
}

/// Each feature of the core language, with the percentage of specs that have it.
const CORE: &[(Feature, usize)] = &[
    (Feature::Instances, 35),
    (Feature::Arrays, 40),
    (Feature::Enums, 50),
    (Feature::Signals, 60),
    (Feature::Loops, 40),
    (Feature::Choose, 35),
    (Feature::Time, 60),
    (Feature::Timers, 45),
    (Feature::When, 55),
    (Feature::EntryExit, 50),
    (Feature::Messages, 60),
    (Feature::Channels, 30),
    (Feature::Faults, 70),
    (Feature::Probes, 35),
    (Feature::Trees, 55),
    (Feature::Driver, 70),
    (Feature::Errors, 20),
    (Feature::Livelocks, 8),
];

const ADDITIONS: &[(Feature, usize)] = &[
    (Feature::NestedStates, 45),
    (Feature::Debounce, 45),
    (Feature::Priority, 40),
    (Feature::Annotations, 30),
    (Feature::EnumIndices, 40),
    (Feature::Deadlines, 60),
    (Feature::Hold, 50),
    (Feature::Corrupt, 50),
    (Feature::Duplicate, 40),
    (Feature::Delay, 40),
    (Feature::Triggers, 40),
    (Feature::Total, 50),
    (Feature::Tolerates, 50),
    (Feature::Responses, 50),
    (Feature::Ltl, 40),
    (Feature::Scenarios, 40),
    (Feature::PropertyExpressions, 50),
];

/// How likely each feature is. The default is [`Options::core`].
#[derive(Clone, Debug)]
pub struct Options {
    percent: BTreeMap<Feature, usize>,
}

impl Options {
    /// The core language alone.
    pub fn core() -> Options {
        Options { percent: CORE.iter().copied().collect() }
    }

    /// The whole language of machines, faults, trees and properties.
    pub fn with_additions() -> Options {
        Options { percent: CORE.iter().chain(ADDITIONS).copied().collect() }
    }

    /// Turns a feature on in every spec.
    #[must_use]
    pub fn with(mut self, feature: Feature) -> Options {
        self.percent.insert(feature, 100);
        self
    }

    /// Turns a feature off in every spec.
    #[must_use]
    pub fn without(mut self, feature: Feature) -> Options {
        self.percent.insert(feature, 0);
        self
    }

    pub(crate) fn draw(&self, dice: &Dice) -> BTreeSet<Feature> {
        use Feature::{Deadlines, Debounce, Delay, Responses, Time, Timers, Total};
        let drawn = self.percent.iter().filter(|(_, chance)| dice.percent(**chance));
        let mut features: BTreeSet<Feature> = drawn.map(|(feature, _)| *feature).collect();
        if !features.contains(&Time) {
            features.retain(|it| ![Timers, Debounce, Deadlines, Delay, Total, Responses].contains(it));
        }
        features
    }
}

impl Default for Options {
    fn default() -> Options {
        Options::core()
    }
}
