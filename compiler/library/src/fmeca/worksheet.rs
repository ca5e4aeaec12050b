//! The FMECA worksheet: what is known of each failure, and the sums and remarks that follow.

use std::sync::Arc;

use faultweave_diagnostics::wording::{counted, listed};
use faultweave_model::ir::{Failure, FailureId, FaultId, IndexVec, Model, Severity};
use faultweave_model::suite::Status;
use faultweave_safety::fmeca::{self, Assumptions, Consequences, Cost, Figures, Return, Tally};
use faultweave_search::Limits;
use faultweave_testgen as testgen;
use faultweave_testgen::failures::{Criterion, Entry, FailureInjector};

use super::Options;

const SEVERITIES: [Severity; 4] =
    [Severity::Catastrophic, Severity::Critical, Severity::Marginal, Severity::Negligible];

/// What is known of one failure.
#[derive(Clone, Debug)]
pub struct Row {
    /// Its criticality and cost.
    pub figures: Figures,
    /// Whether its fault changes an output of some behavioural test.
    pub shows: bool,
    /// The ids of its tests.
    pub tests: Vec<String>,
    /// The states in which it applies.
    pub entries: Vec<Entry>,
}

/// All that `fmeca` reports.
#[derive(Clone, Debug)]
pub struct Worksheet {
    /// The model.
    pub model: Arc<Model>,
    /// What the figures rest on.
    pub assumptions: Assumptions,
    /// The criterion whose tests the rows list.
    pub criterion: Criterion,
    /// The failures.
    pub rows: IndexVec<FailureId, Row>,
    /// Each criterion with what it tests and returns.
    pub criteria: Vec<(Criterion, Tally, Return)>,
    /// How many goals of C1 met a limit.
    pub undecided: usize,
    /// The hazards of each fault.
    pub consequences: Consequences,
}

/// The sums over the failures of one severity, or over all.
pub struct Class {
    pub name: String,
    pub failures: usize,
    /// How many of them have no cost, so that the sums are lower bounds.
    pub left_out: usize,
    pub criticality: Option<f64>,
    pub cost: Option<Cost>,
}

/// `value` to twelve digits, which drops the noise of binary arithmetic.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.11e}").parse().unwrap_or(value)
}

pub fn ends(cost: Option<Cost>) -> [Option<f64>; 2] {
    [cost.map(|it| tidy(it.min)), cost.map(|it| tidy(it.max))]
}

pub fn money(amount: f64) -> String {
    if amount > 0.0 && amount < 10.0 {
        return format!("{amount:.2}");
    }
    let digits = format!("{amount:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

pub fn dollars(cost: Option<Cost>) -> String {
    cost.map_or("-".into(), |cost| format!("{} to {}", money(cost.min), money(cost.max)))
}

impl Worksheet {
    /// Tests the failures by each criterion, and finds the hazards of each fault.
    pub fn of(model: &Arc<Model>, options: &Options, limits: &Limits) -> Worksheet {
        let Options { standard, test_hours, hourly_rate, criterion, max_faults } = *options;
        let assumptions = Assumptions { standard, test_hours, hourly_rate };
        let figures: IndexVec<FailureId, _> =
            model.failures.iter().map(|it| Figures::of(model, it, standard)).collect();
        let mut injector = FailureInjector::new(
            model,
            &testgen::Options { criteria: vec![testgen::Criterion::Failures], ..Default::default() },
            limits,
        );
        let selections = Criterion::ALL.map(|criterion| injector.select(criterion));
        let tallies = selections.each_ref().map(|selection| {
            let mut pairs: IndexVec<FailureId, _> = model.failures.iter().map(|_| 0).collect();
            selection.chosen.iter().for_each(|choice| pairs[choice.pair.0] += 1);
            Tally { pairs, tests: selection.chosen.iter().map(|choice| choice.tests.len()).sum() }
        });
        let row = |(id, &figures)| Row {
            figures,
            shows: injector.shows(id),
            tests: Vec::new(),
            entries: Vec::new(),
        };
        let mut rows: IndexVec<FailureId, _> = figures.iter_enumerated().map(row).collect();
        selections[criterion as usize]
            .chosen
            .iter()
            .for_each(|choice| rows[choice.pair.0].tests.extend(choice.tests.iter().cloned()));
        injector.entries().iter().for_each(|entry| rows[entry.failure].entries.push(entry.clone()));
        let returns = tallies
            .iter()
            .map(|tally| (tally.clone(), Return::of(tally, &tallies[0], &figures, &assumptions)));
        Worksheet {
            model: Arc::clone(model),
            assumptions,
            criterion,
            rows,
            criteria: Criterion::ALL
                .into_iter()
                .zip(returns)
                .map(|(name, (tally, gain))| (name, tally, gain))
                .collect(),
            undecided: selections[0].goals.iter().filter(|goal| goal.status == Status::Unknown).count(),
            consequences: Consequences::of(model, max_faults, limits),
        }
    }

    pub fn each(&self) -> impl Iterator<Item = (&Failure, &Row)> {
        self.model.failures.iter().zip(&self.rows)
    }

    pub fn mitigation(&self, failure: &Failure) -> Option<&str> {
        failure.mitigation.map(|id| self.model.mitigations[id].name.as_str())
    }

    pub fn standard(&self) -> String {
        format!("882{:?}", self.assumptions.standard)
    }

    fn class(&self, name: String, has: impl Fn(&Failure) -> bool) -> Class {
        let figures: Vec<_> =
            self.each().filter(|(failure, _)| has(failure)).map(|(_, row)| row.figures).collect();
        let criticality = figures.iter().filter_map(|it| it.criticality).reduce(|a, b| a + b).map(tidy);
        Class {
            name,
            failures: figures.len(),
            left_out: figures.iter().filter(|it| it.cost.is_none()).count(),
            criticality,
            cost: Cost::total(figures.iter().filter_map(|it| it.cost)),
        }
    }

    /// Each severity, then the failures that have none if there are any, then all.
    pub fn classes(&self) -> Vec<Class> {
        let named = SEVERITIES.map(|it| self.class(it.name().into(), |failure| failure.severity == Some(it)));
        let rest =
            Some(self.class("unclassified".into(), |it| it.severity.is_none())).filter(|it| it.failures > 0);
        named.into_iter().chain(rest).chain([self.class("all".into(), |_| true)]).collect()
    }

    /// The hazards that `fault` causes with others, in words.
    pub fn with_others(&self, fault: FaultId) -> Vec<String> {
        let told = self.consequences.parts[fault].with_others.iter().map(|(hazard, sets)| {
            let shown = sets.iter().take(3).map(|set| self.model.fault_names(set).join(" + "));
            let more = (sets.len() > 3).then(|| counted(sets.len() - 3, "other set"));
            format!("{hazard} with {}", Vec::from_iter(shown.chain(more)).join(" or "))
        });
        told.collect()
    }

    /// What a reviewer must look at.
    pub fn flags(&self) -> Vec<String> {
        let (model, consequences) = (&self.model, &self.consequences);
        let name = |fault: FaultId| {
            format!("`{}` ({})", model.faults[fault].name, model.place(model.faults[fault].span))
        };
        let inherent =
            consequences.inherent.iter().map(|hazard| format!("`{hazard}` is reached with no fault at all"));
        let single = consequences.unmitigated(model).into_iter().map(|fault| {
            let hazards = listed(&consequences.parts[fault].alone, "and");
            format!(
                "{} is a single point of failure with no mitigation: alone it causes {hazards}",
                name(fault)
            )
        });
        let rowless = fmeca::without_row(model)
            .into_iter()
            .map(|fault| format!("{} has no row in a failure table", name(fault)));
        inherent.chain(single).chain(rowless).collect()
    }

    /// What the figures leave out.
    pub fn warnings(&self) -> Vec<String> {
        let mut lacking = indexmap::IndexMap::<_, Vec<_>>::new();
        for (failure, Row { figures, .. }) in self.each().filter(|(_, row)| row.figures.cost.is_none()) {
            let has_band = failure.severity.is_some() || failure.cost.is_some();
            let needs = [
                ("`rate`", figures.rate.is_some()),
                ("`mission`", figures.mission.is_some()),
                ("`severity` or `cost`", has_band),
            ];
            let lacks =
                Vec::from_iter(needs.into_iter().filter(|(_, has)| !has).map(|(what, _)| what)).join(", ");
            lacking.entry(lacks).or_default().push(&failure.name);
        }
        let uncosted = lacking.into_iter().map(|(lacks, names)| {
            format!("left out of the sums of cost, for want of {lacks}: {}", listed(names, "and"))
        });
        let undecided = (self.undecided > 0).then(|| {
            format!("the pairs and returns leave out {} that met a limit; `tests --cover failures --criterion C1` lists them", counted(self.undecided, "goal"))
        });
        uncosted.chain(undecided).chain(self.consequences.caveats.iter().cloned()).collect()
    }

    pub fn assumed(&self) -> Vec<String> {
        let Assumptions { standard, test_hours, hourly_rate } = self.assumptions;
        let bands = SEVERITIES.map(|it| format!("{} {}", it.name(), dollars(Some(standard.band(it)))));
        vec![
            "Criticality is rate x mission time x ratio x loss; cost is that times the failure's band of loss.".into(),
            format!("The bands of MIL-STD-{} in dollars: {}.", self.standard(), bands.join(", ")),
            "The standard's worst band is open; its upper bound here, ten times the lower, is Faultweave's own.".into(),
            format!("A test takes {test_hours} h at ${hourly_rate} an hour."),
            "A failure's cost is spread evenly over its pairs under C1, and testing a pair avoids that share.".into(),
            "ROI is (saved + avoided - testing - missed) / (testing + missed), with all costs least and all greatest.".into(),
        ]
    }
}
