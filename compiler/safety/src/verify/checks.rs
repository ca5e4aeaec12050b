//! The checks that one finite run can break, or that need one to exist.

use faultweave_model::interp::{Interpreter, Stop, Trace};
use faultweave_model::ir::*;
use faultweave_search::{Answer, Assertion, Scope, Target, Unknown};

use super::obligation::{Obligation, Role};
use super::{ANY_FAULTS, Check, CheckId, Verdict, Verification, WITHOUT_FAULTS};

/// A check that is still to be decided.
struct Pending {
    check: Check,
    obligation: Obligation,
    /// Its verdict if it passes, and what to say if it fails.
    success: Verdict,
    failure: String,
}

/// The checks of a model, with the observers that they need added to it.
struct Agenda<'a, 'v> {
    run: &'a Verification<'v>,
    observed: Model,
    pending: Vec<Pending>,
}

/// The runs that inject only `faults`, in words.
fn with_only(model: &Model, faults: &[FaultId]) -> String {
    match faults {
        [] => WITHOUT_FAULTS.into(),
        _ => format!("in runs with no fault but {}", model.fault_names(faults).join(", ")),
    }
}

impl Agenda<'_, '_> {
    /// Adds a check that no run with at most `faults` faults may reach `target`.
    fn forbid(&mut self, check: Check, target: Target, faults: usize, failure: String) {
        let (bound, success) = self.run.fault_bound(faults);
        let obligation = Obligation::new(&self.observed, target, bound, Role::Forbidden);
        let check = Check { faults: self.run.covered(bound), ..check };
        self.pending.push(Pending { check, obligation, success, failure });
    }

    fn add_invariants(&mut self) {
        let model = self.run.model;
        for Invariant { claim, node } in &model.invariants {
            let (broken, condition) =
                (self.observed.observe(Gate::Not(*node)), model.quote(model.nodes[*node].span));
            let check = Check::stated(
                CheckId::Invariant,
                claim,
                claim.title.clone().unwrap_or_else(|| condition.clone()),
            );
            let faults = claim.tolerates.unwrap_or(0) as usize;
            self.forbid(
                check,
                Target::Node(broken),
                faults,
                format!("`{condition}` is false after the last step"),
            );
        }
    }

    fn add_hazards(&mut self) {
        let model = self.run.model;
        for (claim, node) in model.all_hazards() {
            let name = &claim.name;
            let check = Check::stated(CheckId::Hazard, claim, format!("{name} cannot happen"));
            self.forbid(check, Target::Node(node), 0, format!("{name} happens with no fault at all"));
            if let Some(most) = claim.tolerates {
                let check = Check::stated(CheckId::Tolerates, claim, format!("{name} cannot happen"));
                self.forbid(check, Target::Node(node), most as usize, format!("{name} happens"));
            }
        }
        for (id, Tree { claim, explains, .. }) in model.trees.iter_enumerated() {
            let Some(unforeseen) = self.observed.unforeseen(id) else { continue };
            let hazard = model
                .all_hazards()
                .find(|&(_, node)| Some(node) == *explains)
                .map_or("", |(hazard, _)| &hazard.name);
            let check = Check::stated(
                CheckId::Explains,
                claim,
                format!("{} foresees every way to {hazard}", claim.name),
            );
            let failure = format!("{hazard} happens, and the top of {} has not been true", claim.name);
            self.forbid(check, Target::Node(unforeseen), ANY_FAULTS, failure);
        }
    }

    fn add_responses(&mut self) {
        let model = self.run.model;
        for Response { claim, cause, effect, bound } in &model.responses {
            let overdue = self.observed.overdue(*cause, *effect, *bound);
            let [cause, effect] = [cause, effect].map(|&node| model.quote(model.nodes[node].span));
            let bound = model.show_ticks(bound.ticks);
            let words =
                claim.title.clone().unwrap_or_else(|| format!("when {cause} then {effect} within {bound}"));
            let failure = format!("more than {bound} passes after `{cause}` before `{effect}` is true");
            self.forbid(
                Check::stated(CheckId::Response, claim, words),
                Target::Node(overdue),
                claim.tolerates.unwrap_or(0) as usize,
                failure,
            );
        }
    }

    fn add_scenarios(&mut self) {
        let model = self.run.model;
        for scenario in &model.scenarios {
            let (claim, faults) = (&scenario.claim, model.faults_named_by(scenario));
            let check = Check::stated(
                CheckId::Scenario,
                claim,
                claim.title.clone().unwrap_or_else(|| format!("some run plays {}", claim.name)),
            );
            let failure = match faults.len() {
                0 => "no run without faults meets its conditions one after the other".into(),
                _ => format!(
                    "no run that injects only {} meets its conditions one after the other",
                    model.fault_names(&faults).join(", ")
                ),
            };
            // A bound on faults could only turn this into a false violation, so the scenario's own faults are its bound.
            let (target, bound) = (Target::Node(self.observed.played(scenario)), faults.len() as u32);
            self.pending.push(Pending {
                check: Check { faults: with_only(model, &faults), ..check },
                obligation: Obligation { target, faults, bound, role: Role::Needed },
                success: Verdict::Holds,
                failure,
            });
        }
    }

    fn add_built_in(&mut self) {
        let deadlock = Check::built_in(CheckId::Deadlock, "no run comes to a halt outside final states");
        self.forbid(deadlock, Target::Deadlock, 0, "no transition can ever be taken again".into());
        let errors = Check::built_in(CheckId::Errors, "no run ends in a run-time error");
        self.forbid(errors, Target::Error, ANY_FAULTS, "the last step ends in a run-time error".into());
    }
}

impl<'v> Verification<'v> {
    fn agenda(&self) -> Agenda<'_, 'v> {
        let mut agenda = Agenda { run: self, observed: self.model.clone(), pending: Vec::new() };
        agenda.add_invariants();
        agenda.add_hazards();
        agenda.add_responses();
        agenda.add_scenarios();
        agenda.add_built_in();
        agenda
    }

    /// The checks that one step can show to be violated, and the model with the observers that they need.
    pub(super) fn assertions(&self) -> (Model, Vec<Assertion>) {
        let Agenda { observed, mut pending, .. } = self.agenda();
        pending
            .retain(|it| it.obligation.role == Role::Forbidden && it.obligation.target != Target::Deadlock);
        let assertion = |it: Pending| Assertion {
            id: it.check.id.to_string(),
            target: it.obligation.target,
            faults: it.obligation.bound,
        };
        (observed, pending.into_iter().map(assertion).collect())
    }

    /// The checks that can have a certificate, each with its question, and the model with the observers of those.
    pub(super) fn certifiable(&self) -> (Model, Vec<(CheckId, Target, Scope)>) {
        use CheckId::{Hazard, Invariant, Response, Tolerates};
        let Agenda { observed, mut pending, .. } = self.agenda();
        pending.retain(|it| matches!(it.check.id, Invariant(_) | Hazard(_) | Tolerates(_) | Response(_)));
        let question =
            |Pending { check, obligation, .. }| (check.id, obligation.target.clone(), obligation.scope());
        (observed, pending.into_iter().map(question).collect())
    }

    /// Invariants, hazards, trees, responses, scenarios, deadlock and run-time errors, and the warnings.
    pub(super) fn check_runs(&mut self) {
        let Agenda { observed, mut pending, .. } = self.agenda();
        pending.retain(|it| self.is_open(&it.check.id));
        let obligations: Vec<_> =
            pending.iter().map(|p| p.obligation.clone()).chain(self.reachability()).collect();
        let mut answers = self.answer(&observed, &obligations).into_iter();

        for (Pending { mut check, obligation, success, failure }, answer) in
            pending.into_iter().zip(&mut answers)
        {
            check.verdict = match (answer, obligation.role) {
                (Answer::Unknown(unknown), Role::Forbidden) => Verdict::Unknown(unknown),
                (Answer::Unknown(unknown), _) => Verdict::Unknown(Unknown { depth: 0, ..unknown }),
                (Answer::Reached(trace), Role::Forbidden) => {
                    Verdict::violated(self.explain(&obligation.target, failure, &trace), Some(trace))
                }
                (Answer::Unreachable(_), Role::Forbidden) | (Answer::Reached(_), _) => success,
                (Answer::Unreachable(_), _) => Verdict::violated(failure, None),
            };
            self.record(check);
        }
        self.warn_of_unreached(answers.collect());
    }

    /// The `safe:` field of a failure.
    pub(super) fn check_safe_state(&mut self, failure: &Failure, (safe, bound): (NodeId, Duration)) {
        let model = self.model;
        let mut observed = model.clone();
        observed.faults[failure.fault].transient = false;
        let shows = observed
            .watch(failure.detected.map(Expr::node).into_iter().fold(Expr::active(failure.fault), Expr::and));
        let shown = observed.observe(Gate::Latched(shows));
        let first = observed.watch(Expr::node(shows).and(Expr::previously(shown).negated()));
        let overdue = observed.overdue(first, safe, bound);
        let ask = |node, role| Obligation {
            target: Target::Node(node),
            faults: vec![failure.fault],
            bound: 1,
            role,
        };
        let answers = self.answer(&observed, &[ask(overdue, Role::Forbidden), ask(shows, Role::Needed)]);

        let (fault, condition) = (&model.faults[failure.fault].name, model.quote(model.nodes[safe].span));
        let bound = format!(
            "{} of {fault} being {}",
            model.show_ticks(bound.ticks),
            if failure.detected.is_some() { "detected" } else { "injected" }
        );
        let verdict = match &answers[..] {
            [Answer::Reached(trace), _] => {
                Verdict::violated(format!("`{condition}` is not true within {bound}"), Some(trace.clone()))
            }
            [_, Answer::Unreachable(_)] if failure.detected.is_some() => {
                Verdict::violated(format!("no run detects {fault}"), None)
            }
            [_, Answer::Unreachable(_)] => Verdict::violated(format!("no run can inject {fault}"), None),
            [Answer::Unknown(unknown), _] | [_, Answer::Unknown(unknown)] => {
                Verdict::Unknown(Unknown { depth: 0, ..unknown.clone() })
            }
            [Answer::Unreachable(_), Answer::Reached(_)] => Verdict::Holds,
            _ => unreachable!("two questions have two answers"),
        };
        let check =
            Check::built_in(CheckId::Safe(failure.name.clone()), format!("{condition} within {bound}"));
        let faults = with_only(model, &[failure.fault]);
        self.record(Check {
            faults,
            span: Some(failure.span),
            traces: failure.traces.clone(),
            verdict,
            ..check
        });
    }

    /// `failure`, with what the run itself has to add.
    fn explain(&self, target: &Target, failure: String, trace: &Trace) -> String {
        let (model, interp) = (self.model, Interpreter::new(self.model));
        let faults = model.fault_names(&trace.faults()).join(", ");
        let end = || interp.last_outcome(trace).map(|outcome| outcome.end);
        let failure = match target {
            Target::Error if let Some(Err(Stop::Error(error))) = end() => {
                format!("{error} ({})", model.place(error.span))
            }
            Target::Deadlock if let Some(Ok(config)) = end() => {
                let states = model.behaviour().map(|(machine, _)| config.states[machine]);
                let stuck: Vec<_> = states
                    .filter(|&state| !model.is_final(state))
                    .map(|state| model.state_name(state))
                    .collect();
                format!(
                    "{failure}, and {} {} not final",
                    stuck.join(", "),
                    if stuck.len() == 1 { "is" } else { "are" }
                )
            }
            _ => failure,
        };
        if faults.is_empty() { failure } else { format!("with {faults}: {failure}") }
    }
}
