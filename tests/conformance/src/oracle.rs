//! Plain enumeration on the interpreter, with no reduction of any kind.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use faultweave_model::interp::{Config, Interpreter, Move, Stop};
use faultweave_model::ir::{FaultId, Model};
use faultweave_search::Target;
use indexmap::IndexSet;

/// A step that is possible.
pub struct Step {
    /// Its move.
    pub action: Move,
    /// The configuration that it leads to, unless it ends in an error.
    pub to: Option<usize>,
    /// Whether it meets each target.
    pub meets: Vec<bool>,
    /// Whether it takes a transition.
    pub takes: bool,
}

/// Every configuration of a model, with every fault allowed. Number 0 is the one before the start.
pub struct Oracle {
    /// The configurations; `None` is the one before the start.
    pub configs: IndexSet<Option<Config>>,
    /// The steps out of each.
    pub steps: Vec<Vec<Step>>,
    faults: usize,
}

/// A set of faults, a bit for each.
fn bit(action: &Move) -> u32 {
    if let Move::Inject(fault) = action { 1 << fault.index() } else { 0 }
}

impl Oracle {
    /// Enumerates `model`, unless that takes more than `max_steps`.
    pub fn new(model: &Model, targets: &[Target], max_steps: usize) -> Option<Oracle> {
        let (interp, moves) = (Interpreter::new(model), Vec::from_iter(model.moves()));
        let mut oracle =
            Oracle { configs: IndexSet::from([None]), steps: Vec::new(), faults: model.faults.len() };
        let mut work = 0;
        while let Some(config) = oracle.configs.get_index(oracle.steps.len()).cloned() {
            let (config, moves) =
                config.map_or((interp.blank(), &[Move::Start][..]), |config| (config, &moves));
            let mut steps = Vec::new();
            for action in moves {
                let enumerated = interp.each_outcome(&config, action, |outcome, _| {
                    work += 1 + outcome.record.taken.len() / 16;
                    let (meets, takes) = (
                        targets.iter().map(|target| target.is_met(&outcome)).collect(),
                        !outcome.record.taken.is_empty(),
                    );
                    match outcome.end {
                        Err(Stop::Impossible) => {}
                        end => steps.push(Step {
                            action: action.clone(),
                            to: end.ok().map(|end| oracle.configs.insert_full(Some(end)).0),
                            meets,
                            takes,
                        }),
                    }
                    if work > max_steps { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                enumerated.continue_value()?;
            }
            oracle.steps.push(steps);
        }
        Some(oracle)
    }

    /// The length of a shortest run whose last step is `wanted`, among those that inject only `allowed`
    /// faults and at most `most` of them.
    pub fn shortest(&self, allowed: u32, most: Option<u32>, wanted: impl Fn(&Step) -> bool) -> Option<usize> {
        let (mut seen, mut queue) = (HashSet::from([(0, 0)]), VecDeque::from([(0, 0u32, 1)]));
        while let Some((config, used, length)) = queue.pop_front() {
            for step in self.steps[config].iter().filter(|step| bit(&step.action) & !allowed == 0) {
                let used = if most.is_some() { used | bit(&step.action) } else { 0 };
                if most.is_some_and(|most| used.count_ones() > most) {
                    continue;
                }
                if wanted(step) {
                    return Some(length);
                }
                queue.extend(step.to.filter(|&to| seen.insert((to, used))).map(|to| (to, used, length + 1)));
            }
        }
        None
    }

    /// The length of a shortest run without faults into a deadlock.
    pub fn deadlock(&self, model: &Model) -> Option<usize> {
        let fault_free = |config: usize| self.steps[config].iter().filter(|step| bit(&step.action) == 0);
        let mut live = vec![false; self.steps.len()];
        while let woken @ [_, ..] = &(0..live.len())
            .filter(|&config| {
                !live[config]
                    && fault_free(config).any(|step| step.takes || step.to.is_some_and(|to| live[to]))
            })
            .collect::<Vec<_>>()[..]
        {
            woken.iter().for_each(|&config| live[config] = true);
        }
        let busy =
            |config: &Config| model.behaviour().any(|(machine, _)| !model.is_final(config.states[machine]));
        self.shortest(0, None, |step| {
            step.to.is_some_and(|to| !live[to] && self.configs[to].as_ref().is_some_and(busy))
        })
    }

    /// The minimal critical sets of a target, sorted, by trying every set of faults.
    pub fn causes(&self, target: usize) -> Vec<Vec<FaultId>> {
        let mut causes: Vec<u32> = Vec::new();
        for set in 0..1 << self.faults {
            if causes.iter().all(|cause| cause & !set != 0)
                && self.shortest(set, None, |step| step.meets[target]).is_some()
            {
                causes.push(set);
            }
        }
        let members = |set: u32| (0..self.faults).filter(|at| set >> at & 1 == 1).map(FaultId::new).collect();
        let mut causes: Vec<Vec<FaultId>> = causes.into_iter().map(members).collect();
        causes.sort();
        causes
    }
}
