//! Verdicts on a model.

mod checks;
mod ids;
mod liveness;
mod obligation;
mod paths;
mod property;
mod stuck;
mod unreached;
mod unspecified;
mod vacuity;

use faultweave_model::interp::Trace;
use faultweave_model::ir::{Claim, Duration, Failure, Group, Model, NodeId, Property, RequirementId, Span};
use faultweave_search::{Doubt, Limits, Masking, Unknown, budgets, in_rounds};
pub use ids::{CheckId, WarningId};
use indexmap::IndexSet;
use rayon::prelude::*;
pub use unspecified::Unspecified;

use self::property::Approach;

/// What to check.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to add the checks that need the whole graph.
    pub liveness: bool,
    /// Whether to look for events that a machine gets in a state in which the spec says nothing of them.
    pub unspecified: bool,
    /// Whether to stop at the first violation, and leave the open checks unknown.
    pub fail_fast: bool,
    /// How many different faults a run may inject.
    pub max_faults: Option<u32>,
    /// The work to spend on each search at most.
    pub budget: Option<u64>,
}

/// Something that should be true of a model.
#[derive(Clone, Debug)]
pub struct Check {
    /// Which check it is.
    pub id: CheckId,
    /// What it claims, in the user's words or else in ours.
    pub claim: String,
    /// Which faults it covers, in words: "in runs with any one fault".
    pub faults: String,
    /// Where it is stated, if it is.
    pub span: Option<Span>,
    /// The requirements that it traces to.
    pub traces: Vec<RequirementId>,
    /// Whether it is true.
    pub verdict: Verdict,
}

/// Whether a check is true.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is proved.
    Holds,
    /// It names no number of faults, and is proved for runs with at most so many, as [`Options::max_faults`] asked.
    HoldsUpTo(u32),
    /// It is false.
    Violated(Violation),
    /// Neither is known.
    Unknown(Unknown),
}

/// How a check is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// What goes wrong, in a sentence.
    pub summary: String,
    /// A shortest run that ends with the step that shows it; none if the fault is that no run exists.
    pub trace: Option<Trace>,
    /// For an endless run, the first of the steps that repeat.
    pub loop_start: Option<usize>,
}

/// Something suspect that breaks no check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Which warning it is.
    pub id: WarningId,
    /// What is suspect.
    pub message: String,
    /// Where.
    pub span: Span,
}

/// All that verification has found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The checks: those that the spec states, then the built-in ones.
    pub checks: Vec<Check>,
    /// The warnings.
    pub warnings: Vec<Warning>,
    /// With [`Options::unspecified`], what the spec leaves unsaid.
    pub unspecified: Vec<Unspecified>,
}

impl Check {
    fn built_in(id: CheckId, claim: impl Into<String>) -> Check {
        Check {
            id,
            claim: claim.into(),
            faults: WITHOUT_FAULTS.into(),
            span: None,
            traces: Vec::new(),
            verdict: Verdict::Unknown(Doubt::Preempted.into()),
        }
    }

    /// A check of something that the spec states.
    fn stated(kind: fn(String) -> CheckId, claim: &Claim, words: String) -> Check {
        Check {
            span: Some(claim.span),
            traces: claim.traces.clone(),
            ..Check::built_in(kind(claim.name.clone()), words)
        }
    }

    /// Whether it is known to be false.
    pub fn is_violated(&self) -> bool {
        matches!(self.verdict, Verdict::Violated(_))
    }
}

impl Verdict {
    fn violated(summary: impl Into<String>, trace: Option<Trace>) -> Verdict {
        Verdict::Violated(Violation { summary: summary.into(), trace, loop_start: None })
    }
}

/// The number of faults of a check that is about all runs.
const ANY_FAULTS: usize = usize::MAX;

const WITHOUT_FAULTS: &str = "in runs without faults";

/// Some checks that are made together. The tasks take turns, so that a hard one starves no other.
#[derive(Clone, Copy)]
enum Task<'a> {
    SafeState(&'a Failure, (NodeId, Duration)),
    Property(&'a Property, Approach),
    Liveness,
    Unspecified,
    Warnings,
    Runs,
}

impl<'a> Task<'a> {
    fn all(model: &'a Model, options: &Options) -> Vec<Task<'a>> {
        let safe = model.failures.iter().filter_map(|failure| Some(Task::SafeState(failure, failure.safe?)));
        let mut properties = Vec::from_iter(&model.properties);
        properties.sort_by_key(|property| property.claim.tolerates.is_some_and(|most| most > 0));
        let asked =
            [options.liveness.then_some(Task::Liveness), options.unspecified.then_some(Task::Unspecified)];
        let both_ways =
            |property| [Approach::Graph, Approach::Watchdog].map(|way| Task::Property(property, way));
        let mut tasks = Vec::from_iter(
            safe.chain(properties.into_iter().flat_map(both_ways)).chain(asked.into_iter().flatten()),
        );
        tasks.push(Task::Warnings);
        // The last task is not broken off if the others are done, and this one is by far the largest.
        tasks.insert(if options.fail_fast { 0 } else { tasks.len() }, Task::Runs);
        tasks
    }
}

impl<'a> Verification<'a> {
    fn new(model: &'a Model, options: &'a Options, limits: &'a Limits) -> Self {
        let (report, ids) = Default::default();
        Verification {
            model,
            options,
            limits,
            masking: Masking::new(model, limits),
            budget: None,
            report,
            ids,
            needs_work: false,
        }
    }

    /// Adds a check, or what a further attempt has found of one that is unknown.
    fn record(&mut self, check: Check) {
        let (at, is_new) = self.ids.insert_full(check.id.clone());
        if is_new {
            self.report.checks.push(check);
        } else if let Verdict::Unknown(_) = self.report.checks[at].verdict {
            self.report.checks[at] = check;
        }
        self.needs_work |=
            matches!(&self.report.checks[at].verdict, Verdict::Unknown(it) if it.doubt == Doubt::Budget);
    }

    /// Whether no attempt so far has decided a check.
    fn is_open(&self, id: &CheckId) -> bool {
        self.ids
            .get_index_of(id)
            .is_none_or(|at| matches!(self.report.checks[at].verdict, Verdict::Unknown(_)))
    }

    fn attempt(&mut self, task: Task<'_>, budget: Option<u64>) -> bool {
        (self.budget, self.needs_work) = (budget, false);
        match task {
            Task::SafeState(failure, safe) => self.check_safe_state(failure, safe),
            Task::Property(property, approach) => self.check_property(property, approach),
            Task::Liveness => self.check_liveness(),
            Task::Unspecified => self.check_unspecified(),
            Task::Warnings if self.preempted().is_some() => {}
            Task::Warnings => {
                self.warn_of_vacuity();
                if !self.options.liveness {
                    self.warn_of_stuck_machines();
                }
            }
            Task::Runs => self.check_runs(),
        }
        self.needs_work
    }

    /// All that is known so far.
    fn report(&self) -> Report {
        let mut report = self.report.clone();
        report.checks.sort_by_key(|check| check.id.rank());
        report
    }

    fn warn(&mut self, warning: Warning) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }
}

/// Checks `model`. At a limit, the checks that are still open are unknown.
pub fn verify(model: &Model, options: &Options, limits: &Limits) -> Report {
    let mut run = Verification::new(model, options, limits);
    let tasks = Task::all(model, options);
    in_rounds(tasks.len(), options.budget, |at, budget| run.attempt(tasks[at], budget));
    run.report()
}

/// The same for someone who is waiting. It begins with a short search, and tells `on_news` of all that is known
/// whenever a task has had a turn. A check that is still being worked on is left out there.
pub fn verify_gradually(
    model: &Model,
    options: &Options,
    limits: &Limits,
    on_news: &mut dyn FnMut(Report),
) -> Report {
    let (mut run, mut tasks) = (Verification::new(model, options, limits), Task::all(model, options));
    tasks.sort_by_key(|task| !matches!(task, Task::Runs));
    for (round, budget) in budgets(options.budget).enumerate() {
        tasks.retain(|&task| {
            // The first search is too short to show which transitions no run takes.
            let is_open = run.attempt(task, Some(budget)) || matches!(task, Task::Runs) && round == 0;
            let mut news = run.report();
            news.checks.retain(|check| !matches!(check.verdict, Verdict::Unknown(_)));
            on_news(news);
            is_open
        });
    }
    run.report()
}

/// The bytes of an AIGER file, or why no inductive invariant was found.
pub type Certificate = Result<Vec<u8>, Unknown>;

/// For each invariant, hazard, `tolerates` and response: `None` unless it is among those that `hold`, and otherwise
/// an AIGER file with which another tool can check that.
pub fn certificates(model: &Model, hold: &[CheckId], limits: &Limits) -> Vec<(CheckId, Option<Certificate>)> {
    let (observed, questions) = Verification::new(model, &Options::default(), limits).certifiable();
    let limits = Limits { bytes: limits.bytes / rayon::current_num_threads(), ..limits.clone() };
    let certify = |(id, target, scope): (CheckId, _, _)| {
        let make = || faultweave_search::certificate(&observed, (&id.to_string(), &target), &scope, &limits);
        let certificate = hold.contains(&id).then(make);
        (id, certificate)
    };
    questions.into_par_iter().with_max_len(1).map(certify).collect()
}

/// The model as an AIGER circuit, with an output for each check that [`promela`] asserts.
pub fn aiger(model: &Model, limits: &Limits) -> Result<Vec<u8>, String> {
    let (observed, assertions) = Verification::new(model, &Options::default(), limits).assertions();
    faultweave_search::aiger(&observed, &assertions, limits)
}

/// The model in Promela, with its invariants, hazards, trees, responses and run-time errors as assertions.
pub fn promela(model: &Model, limits: &Limits) -> Result<String, String> {
    let (observed, assertions) = Verification::new(model, &Options::default(), limits).assertions();
    faultweave_search::promela(&observed, &assertions, limits)
}

/// A verification under way. Each kind of check adds its own methods.
struct Verification<'a> {
    model: &'a Model,
    options: &'a Options,
    limits: &'a Limits,
    masking: Masking<'a>,
    /// The work for each search in this round.
    budget: Option<u64>,
    report: Report,
    /// The ids of its checks, and whether one has run out of the budget.
    ids: IndexSet<CheckId>,
    needs_work: bool,
}

impl Verification<'_> {
    /// The verdict of a check that is not tried, if `--fail-fast` has had its violation.
    fn preempted(&self) -> Option<Verdict> {
        let stop = self.options.fail_fast && self.report.checks.iter().any(Check::is_violated);
        stop.then(|| Verdict::Unknown(Doubt::Preempted.into()))
    }

    /// How many faults a check that is about `wanted` of them is tried with, and what it means if it passes.
    fn fault_bound(&self, wanted: usize) -> (u32, Verdict) {
        let bound = wanted.min(self.model.faults.len()) as u32;
        match self.options.max_faults.filter(|&most| most < bound) {
            Some(most) if wanted == ANY_FAULTS => (most, Verdict::HoldsUpTo(most)),
            Some(most) => (most, Verdict::Unknown(Doubt::FewerFaults(most, wanted).into())),
            None => (bound, Verdict::Holds),
        }
    }

    /// The runs with at most so many faults, in words. A `common` group is one event, but counts as its members.
    fn covered(&self, bound: u32) -> String {
        let mut words = match bound as usize {
            0 => return WITHOUT_FAULTS.into(),
            all if all == self.model.faults.len() => return "in runs with any faults".into(),
            1 => "in runs with any one fault".into(),
            most => format!("in runs with any {most} faults"),
        };
        for Group { name, members, .. } in &self.model.groups {
            words += &match members.len() {
                count if count > bound as usize => {
                    format!(", but not the {count} of the common cause {name} together")
                }
                count => format!(", of which the common cause {name} counts as {count}"),
            };
        }
        words
    }
}
