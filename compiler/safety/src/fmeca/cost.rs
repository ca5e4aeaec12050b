//! Criticality, the cost of failure, and the return on testing.

use faultweave_model::ir::{Failure, FailureId, Figure, IndexVec, Model, Severity};

use crate::trees::MS_PER_HOUR;

/// The edition of MIL-STD-882 that gives each severity its band of loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Standard {
    #[default]
    D,
    E,
}

impl Standard {
    /// The loss in dollars. The worst band is open in the standard; ten times its lower bound stands for its upper one.
    pub fn band(self, severity: Severity) -> Cost {
        let bounds = match self {
            Standard::D => [1e7, 1e6, 2e5, 1e4, 2e3],
            Standard::E => [1e8, 1e7, 1e6, 1e5, 0.0],
        };
        Cost { min: bounds[severity as usize + 1], max: bounds[severity as usize] }
    }
}

/// A range of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Cost {
    pub min: f64,
    pub max: f64,
}

impl Cost {
    fn times(self, factor: f64) -> Cost {
        Cost { min: self.min * factor, max: self.max * factor }
    }

    /// The sum of `costs`, if there are any.
    pub fn total(costs: impl IntoIterator<Item = Cost>) -> Option<Cost> {
        costs.into_iter().reduce(|a, b| Cost { min: a.min + b.min, max: a.max + b.max })
    }
}

/// What the figures rest on, besides the tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assumptions {
    /// The bands of loss.
    pub standard: Standard,
    /// The hours that it takes to weave, set up and run one test.
    pub test_hours: f64,
    /// The dollars that an hour costs.
    pub hourly_rate: f64,
}

/// The figures of one failure. Each is `None` if something that it needs is not given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// The rate of its item, per hour.
    pub rate: Option<f64>,
    /// The mission time in hours.
    pub mission: Option<f64>,
    /// Rate × mission time × ratio × loss.
    pub criticality: Option<f64>,
    /// Criticality × the band of loss.
    pub cost: Option<Cost>,
}

/// The rate of a failure's item, per hour: its own, or what its fault's rate comes to.
pub fn item_rate(model: &Model, failure: &Failure) -> Option<f64> {
    // A fault's rate is that of the mode, with the ratio already in it.
    let ratio = failure.ratio.unwrap_or(1.0);
    let of_mode = model.faults[failure.fault].figure.and_then(Figure::rate).filter(|_| ratio > 0.0);
    failure.rate.or(of_mode.map(|rate| rate / ratio))
}

fn table_mission(model: &Model, failure: &Failure) -> Option<f64> {
    model.tables[failure.table].mission_ms.map(|ms| ms as f64 / MS_PER_HOUR)
}

/// Rate × mission time × ratio × loss, which is the same under every standard.
pub fn criticality(model: &Model, failure: &Failure) -> Option<f64> {
    let exposure = item_rate(model, failure)? * table_mission(model, failure)?;
    Some(exposure * failure.ratio.unwrap_or(1.0) * failure.loss.unwrap_or(1.0))
}

impl Figures {
    /// The figures of `failure`.
    pub fn of(model: &Model, failure: &Failure, standard: Standard) -> Figures {
        let criticality = criticality(model, failure);
        let band =
            failure.cost.map(|(min, max)| Cost { min, max }).or(failure.severity.map(|it| standard.band(it)));
        Figures {
            rate: item_rate(model, failure),
            mission: table_mission(model, failure),
            criticality,
            cost: band.zip(criticality).map(|(band, times)| band.times(times)),
        }
    }
}

/// How much a criterion tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// Its pairs of position and failure, for each failure.
    pub pairs: IndexVec<FailureId, usize>,
    /// Its tests.
    pub tests: usize,
}

/// What a criterion costs and brings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Return {
    /// The cost of its tests.
    pub testing: f64,
    /// The cost of the tests of C1 that it does without.
    pub saved: f64,
    /// The cost of failure at the pairs that it leaves out.
    pub missed: Option<Cost>,
    /// The cost of failure at the pairs that it tests.
    pub avoided: Option<Cost>,
    /// The least and the greatest return on the investment.
    pub roi: Option<(f64, f64)>,
}

impl Return {
    /// The return of the criterion that tests `chosen`, where C1 tests `all`.
    pub fn of(
        chosen: &Tally,
        all: &Tally,
        figures: &IndexVec<FailureId, Figures>,
        assumptions: &Assumptions,
    ) -> Return {
        let each = assumptions.test_hours * assumptions.hourly_rate;
        let (testing, saved) =
            (chosen.tests as f64 * each, all.tests.saturating_sub(chosen.tests) as f64 * each);
        let share =
            |id: FailureId| chosen.pairs[id] as f64 / all.pairs[id].max(chosen.pairs[id]).max(1) as f64;
        let costs = || figures.iter_enumerated().filter_map(|(id, figures)| Some((figures.cost?, share(id))));
        let missed = Cost::total(costs().map(|(cost, share)| cost.times(1.0 - share)));
        let avoided = Cost::total(costs().map(|(cost, share)| cost.times(share)));
        let at = |end: fn(Cost) -> f64| {
            let (investment, benefit) = (testing + end(missed?), saved + end(avoided?));
            (investment > 0.0).then(|| (benefit - investment) / investment)
        };
        let roi = at(|cost| cost.min).zip(at(|cost| cost.max)).map(|(a, b)| (a.min(b), a.max(b)));
        Return { testing, saved, missed, avoided, roi }
    }
}
