//! Why a transition can never be taken.
//!
//! The transition is turned into a probe, which does nothing and fires once, and is then relieved of one
//! obstacle after another. The first probe that can fire shows which obstacle is the one that matters.

use faultweave_model::ir::*;
use faultweave_search::{Answer, Limits, Prover, Query, Scope, Target};

/// How many searches are spent on the reasons of one suite, and how much work on each.
const MAX_SEARCHES: usize = 120;
const BUDGET: u64 = 3_000_000;

/// The obstacles that a probe keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Probe {
    /// It is tried first.
    First,
    /// It is tried first, and has no guard.
    Unguarded,
}

pub struct Diagnosis<'a> {
    model: &'a Model,
    limits: &'a Limits,
    searches: usize,
}

impl<'a> Diagnosis<'a> {
    pub fn new(model: &'a Model, limits: &'a Limits) -> Self {
        Diagnosis { model, limits, searches: 0 }
    }

    /// The reason, for a transition that is proved never to be taken.
    pub fn why_never_taken(&mut self, id: TransitionId) -> String {
        let reason =
            self.diagnose(id).unwrap_or_else(|| "no run takes it, whichever faults are injected".into());
        format!("{reason} ({})", self.model.place(self.model.transitions[id].span))
    }

    fn diagnose(&mut self, id: TransitionId) -> Option<String> {
        let (model, transition) = (self.model, &self.model.transitions[id]);
        if transition.fault.is_some()
            && model.transitions.iter().filter(|other| other.id == transition.id).count() > 1
        {
            return None;
        }
        let machine = &model.machines[transition.machine].name;
        if let Some(state) = transition.source
            && !self.can_reach(model, model.entering(state).map(Target::Took))?
        {
            return Some(format!("`{machine}` never enters `{}`", model.states[state].name));
        }
        let there = transition.source.map_or(String::new(), |state| {
            format!(" while `{machine}` is in `{}`", model.states[state].name)
        });
        let there = transition
            .fault
            .map_or(there.clone(), |fault| format!("{there} with `{}` active", model.faults[fault].name));
        if self.fires(id, Probe::First)? {
            return Some(format!(
                "whenever it is enabled{there}, a transition before it is taken instead; put it first, or narrow that one"
            ));
        }
        let occasion = match &transition.trigger {
            Trigger::On(Stimulus::Event(event)) => format!("`{}` arrives", model.events[*event].name),
            Trigger::On(Stimulus::Timer(timer)) => {
                format!("the timer `{}` runs out", model.timers[*timer].name)
            }
            Trigger::When(condition) => format!("`{}` holds", model.quote(condition.span)),
            _ => format!("`{}` falls due", model.quote(transition.trigger_span)),
        };
        Some(match &transition.guard {
            Some(guard) if self.fires(id, Probe::Unguarded)? => {
                format!("its guard `{}` is false whenever {occasion}{there}", model.quote(guard.span))
            }
            _ => format!("it never happens that {occasion}{there}"),
        })
    }

    fn fires(&mut self, id: TransitionId, probe: Probe) -> Option<bool> {
        let mut model = self.model.clone();
        let Transition { machine, source, fault, .. } = model.transitions[id];
        let (initial, span) = (false.into(), Span::NONE);
        let fired = Var {
            name: String::new(),
            machine,
            ty: Type::Bool,
            overflow: Overflow::Error,
            initial,
            initial_span: span,
            span,
        };
        let fired = model.vars.push(fired);
        let mut guard = Expr::condition(ExprKind::Var(Pick::One(fired))).negated();
        // It becomes the machine's first `priority` transition. If it is a fault's, that is now part of its guard.
        source.into_iter().for_each(|state| model.states[state].transitions.retain(|&other| other != id));
        model.machines[machine].transitions.retain(|&other| other != id);
        model.machines[machine].transitions.insert(0, id);
        (model.transitions[id].priority, model.transitions[id].fault) = (true, None);
        if let Some(fault) = fault {
            model.faults[fault].effects.retain(|effect| effect.kind != EffectKind::Extra(id));
            guard = guard.and(Expr::active(fault));
        }
        let transition = &mut model.transitions[id];
        let own = transition.guard.take().filter(|_| probe != Probe::Unguarded);
        transition.guard = Some(own.into_iter().fold(guard, Expr::and));
        transition.target = None;
        transition.body = vec![Stmt {
            kind: StmtKind::Assign { var: fired, indices: Vec::new(), op: None, value: Expr::truth(true) },
            span,
        }];
        self.can_reach(&model, Some(Target::Took(vec![id])))
    }

    /// Whether some run reaches `target`, or `None` if that is too much work. No target is always reached.
    fn can_reach(&mut self, model: &Model, target: Option<Target>) -> Option<bool> {
        let Some(target) = target else { return Some(true) };
        self.searches += 1;
        if self.searches > MAX_SEARCHES {
            return None;
        }
        let prover = Prover::new(model, vec![target], Scope::all(model), self.limits);
        match prover.reach(&Query { budget: Some(BUDGET), any_run: true, ..Query::about([0]) }).remove(0) {
            Answer::Reached(_) => Some(true),
            Answer::Unreachable(_) => Some(false),
            Answer::Unknown(_) => None,
        }
    }
}
