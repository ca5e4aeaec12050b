//! Ways through a mitigation.
//!
//! A search on the interpreter finds one way from the injection to the mitigation's end. Further searches each ask
//! for a way through a transition that none has taken yet. All have a budget, so a transition may be missed.

use std::collections::BTreeSet;

use faultweave_model::interp::{Config, Interpreter, Move, Phase, Record, Steps};
use faultweave_model::ir::*;
use faultweave_search::{Answer, Doubt, Route};

use super::positions::{FailureInjector, Path, Step};

/// The work of one search while there is no way at all, and for each further way.
const FIRST_BUDGET: u64 = 6_000_000;
const FURTHER_BUDGET: u64 = 400_000;

/// What a search looks for.
pub struct PathQuery<'q> {
    pub interp: &'q Interpreter<'q>,
    pub from: &'q Config,
    /// The step that it must begin with, if there is one; further choices may follow the step's own.
    pub opening: Option<&'q Step>,
    /// A state in which the failure's fault may be injected on the way.
    pub strike_in: Option<StateId>,
    /// Where it ends.
    pub is_end: &'q (dyn Fn(&Config) -> bool + Sync),
    /// If given, the way must take a transition of the mitigation besides these.
    pub beyond: Option<&'q BTreeSet<TransitionId>>,
}

/// Whether a mitigation has come to its end.
pub fn is_over(config: &Config) -> bool {
    matches!(config.phase, Phase::Over | Phase::Masked)
}

impl FailureInjector<'_> {
    /// Paths that begin with `opening` and together take each transition of the mitigation that can be taken.
    /// No path means that there is none.
    pub(super) fn paths(
        &self,
        interp: &Interpreter<'_>,
        from: &Config,
        opening: &Step,
    ) -> Result<Vec<Path>, Doubt> {
        let machine = interp.mitigated().and_then(|(_, mitigation)| mitigation.machine);
        let transitions = machine.map_or(0, |machine| interp.wiring.tried[machine].len());
        let (mut paths, mut taken) = (Vec::<Path>::new(), BTreeSet::new());
        while paths.is_empty() || taken.len() < transitions {
            let beyond = (!paths.is_empty()).then_some(&taken);
            match self.find(&PathQuery {
                interp,
                from,
                opening: Some(opening),
                strike_in: None,
                is_end: &is_over,
                beyond,
            }) {
                Ok(Some(path)) => {
                    taken.extend(&path.taken);
                    paths.push(path);
                }
                // A transition that no test takes gets a warning, whatever kept it from being found.
                Err(Doubt::Budget | Doubt::Masked(_)) if !paths.is_empty() => break,
                Err(doubt) => return Err(doubt),
                Ok(None) => break,
            }
        }
        let mut at = 0;
        while at < paths.len() && paths.len() > 1 {
            let path = paths.remove(at);
            if !path.taken.iter().all(|id| paths.iter().any(|other| other.taken.contains(id))) {
                paths.insert(at, path);
                at += 1;
            }
        }
        Ok(paths)
    }

    /// A short way; `None` is a proof that there is none. The inputs that the mitigation listens to are tried first.
    pub(super) fn find(&self, query: &PathQuery<'_>) -> Result<Option<Path>, Doubt> {
        let &PathQuery { interp, from, opening, is_end, beyond, .. } = query;
        if opening.is_none() && is_end(from) {
            return Ok(Some(Path::default()));
        }
        let faults = Vec::from_iter(interp.mitigated().map(|(failure, _)| failure.fault));
        let passes = |record: &Record| {
            beyond.is_none_or(|old| own_transitions(self.model, record).any(|it| !old.contains(&it)))
        };
        let budget = if beyond.is_some() { FURTHER_BUDGET } else { FIRST_BUDGET };
        let is_alongside = interp.mitigated().is_some_and(|(_, it)| it.alongside && it.machine.is_some());
        for is_narrow in [true, false].into_iter().skip(usize::from(!is_alongside)) {
            let allows = |config: &Config, action: &Move| query.allows(config, action, is_narrow);
            let route = Route {
                interp,
                from,
                opening,
                faults: &faults,
                allows: &allows,
                passes: &passes,
                ends: is_end,
            };
            match route.find(&self.sampler, budget, self.limits) {
                Answer::Reached(trace) => return Ok(Some(Path::along(interp, from, trace.steps))),
                Answer::Unreachable(_) if !is_narrow => return Ok(None),
                Answer::Unknown(why) if is_narrow && matches!(why.doubt, Doubt::Masked(_)) => {}
                Answer::Unknown(why)
                    if !matches!(why.doubt, Doubt::Budget | Doubt::GaveUp | Doubt::TooWide) =>
                {
                    return Err(why.doubt);
                }
                _ => {}
            }
        }
        Err(Doubt::Budget)
    }
}

impl PathQuery<'_> {
    /// Whether a way may make a move. If it `is_narrow`, a mitigation that runs is given only what it listens to.
    fn allows(&self, config: &Config, action: &Move, is_narrow: bool) -> bool {
        let (interp, model) = (self.interp, self.interp.model);
        let running = interp.mitigated().map(|(_, it)| it).filter(|_| config.phase == Phase::Running);
        match (action, running) {
            (Move::Inject(_), _) => self.strike_in.is_some_and(|state| interp.is_in(config, state)),
            (Move::Clear(_), _) => false,
            (Move::Tick, _) => interp.is_timed(),
            (Move::Input(event, _), Some(Mitigation { machine: Some(machine), alongside, .. }))
                if is_narrow || !alongside =>
            {
                interp.wiring.tried[*machine].iter().map(|&id| &model.transitions[id]).any(|it| {
                    it.trigger == Trigger::On(Stimulus::Event(*event))
                        && it.source.is_none_or(|state| interp.is_in(config, state))
                })
            }
            _ => true,
        }
    }
}

impl Path {
    fn along(interp: &Interpreter<'_>, from: &Config, steps: Steps) -> Path {
        let mut taken = BTreeSet::new();
        let mut paused = None;
        let mut before = from.clone();
        for (stretch, outcome) in interp.stretches(from.clone(), &steps, None) {
            taken.extend(own_transitions(interp.model, &outcome.record));
            paused = paused
                .or_else(|| (steps[stretch.start].0 == Move::Tick).then(|| paused_clock(interp, &before))?);
            before = outcome.end.unwrap_or(before);
        }
        Path { steps, taken, paused }
    }
}

/// The transitions of mitigations that a step takes.
fn own_transitions(model: &Model, record: &Record) -> impl Iterator<Item = TransitionId> {
    record
        .taken
        .iter()
        .copied()
        .filter(|&id| model.machines[model.transitions[id].machine].mitigation.is_some())
}

/// The timed transitions of `machine` whose clocks are running, each with the ticks until it falls due.
fn clocks<'c>(
    interp: &'c Interpreter<'c>,
    config: &'c Config,
    machine: MachineId,
) -> impl Iterator<Item = (TransitionId, u64)> {
    interp.wiring.tried[machine].iter().filter_map(move |&id| {
        let transition = &interp.model.transitions[id];
        let applies = transition.source.is_none_or(|state| interp.is_in(config, state));
        let left = match &transition.trigger {
            // A timer runs on when the state changes.
            Trigger::On(Stimulus::Timer(timer)) => config.timers[*timer],
            Trigger::After(wait) if applies => wait.ticks.saturating_sub(config.clocks[transition.source?]),
            Trigger::Every(period) if applies => {
                period.ticks - config.phases[interp.wiring.periods.binary_search(&period.ticks).ok()?]
            }
            Trigger::Debounce(_, wait) => wait.ticks - config.debounces[interp.wiring.debounce_slot(id)?]?,
            _ => 0,
        };
        (left > 0 && transition.fault.is_none()).then_some((id, left))
    })
}

/// A transition that does something, and whose clock would be running in `config` but for the mitigation.
pub fn paused_clock(interp: &Interpreter<'_>, config: &Config) -> Option<TransitionId> {
    let paused = interp.machines(config).filter(|&machine| interp.is_paused(config, machine));
    paused.flat_map(|machine| clocks(interp, config, machine)).map(|(id, _)| id).find(|&id| {
        let transition = &interp.model.transitions[id];
        transition.target.is_some() || !transition.body.is_empty()
    })
}
