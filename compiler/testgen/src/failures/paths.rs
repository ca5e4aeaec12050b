//! Ways through a mitigation, by a bounded search on the interpreter.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use faultweave_model::interp::{Config, Interpreter, Move, Outcome, Phase};
use faultweave_model::ir::*;
use faultweave_search::Doubt;
use rustc_hash::FxHashSet;

use super::{Loom, Step};

/// How many moves one search tries while it has no way at all, and for each further way.
const FIRST_BUDGET: usize = 40_000;
const FURTHER_BUDGET: usize = 4_000;

/// How many ticks one search spends in leaps.
const MAX_LEAPT: u64 = 4_000_000;

/// Which moves a search tries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The inputs that the mitigation listens to, and each wait as one leap to the next transition.
    Narrow,
    /// All inputs, and leaps.
    Leaping,
    /// All inputs, after every tick. Only this can show that there is no way.
    Exact,
}

/// Steps that a search found.
#[derive(Clone, Default)]
pub struct Path {
    /// Each with how many times it is made.
    pub steps: Vec<(Step, u64)>,
    /// The mitigation's transitions that they take.
    pub taken: BTreeSet<TransitionId>,
    /// A transition whose clock stands still during one of their ticks.
    pub paused: Option<TransitionId>,
}

/// What a search looks for.
pub struct Quest<'q> {
    pub interp: &'q Interpreter<'q>,
    pub from: &'q Config,
    /// The step that it must begin with, if there is one; further choices may follow the step's own.
    pub opening: Option<&'q Step>,
    /// A state in which the failure's fault may be injected on the way.
    pub strike_in: Option<StateId>,
    /// Where it ends.
    pub is_end: &'q dyn Fn(&Config) -> bool,
    /// If given, the way must take a transition of the mitigation besides these.
    pub beyond: Option<&'q BTreeSet<TransitionId>>,
}

/// Whether a mitigation has come to its end.
pub fn is_over(config: &Config) -> bool {
    matches!(config.phase, Phase::Over | Phase::Masked)
}

struct Node {
    parent: usize,
    /// The way from the parent.
    leg: Path,
    /// Where it leads, until the node is expanded.
    config: Option<Config>,
    /// Whether the way so far takes a transition that is asked for.
    adds: bool,
}

impl Loom<'_> {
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
            match self.find(&Quest {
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
                Err(Doubt::Budget) if !paths.is_empty() => break,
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

    /// A shortest way by the cheapest kind of search that finds one; `None` is a proof that there is none.
    pub(super) fn find(&self, quest: &Quest<'_>) -> Result<Option<Path>, Doubt> {
        for reach in [Reach::Narrow, Reach::Leaping, Reach::Exact] {
            let mut search = Search {
                loom: self,
                quest,
                reach,
                nodes: Vec::new(),
                queue: BinaryHeap::new(),
                leapt: 0,
                is_whole: true,
            };
            let found = search.run()?;
            if found.is_some() || search.is_whole {
                return Ok(found);
            }
        }
        Err(Doubt::Budget)
    }
}

struct Search<'s> {
    loom: &'s Loom<'s>,
    quest: &'s Quest<'s>,
    reach: Reach,
    nodes: Vec<Node>,
    /// The nodes to expand, nearest first.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    leapt: u64,
    /// Whether nothing was left out.
    is_whole: bool,
}

impl Search<'_> {
    fn run(&mut self) -> Result<Option<Path>, Doubt> {
        let Quest { from, opening, is_end, beyond, .. } = *self.quest;
        let mut budget = if beyond.is_some() { FURTHER_BUDGET } else { FIRST_BUDGET };
        self.nodes.push(Node {
            parent: 0,
            leg: Path::default(),
            config: Some(from.clone()),
            adds: beyond.is_none(),
        });
        match opening {
            Some((action, choices)) => _ = self.follow((0, 0), from, action, choices)?,
            None => self.queue.push(Reverse((0, 0))),
        }
        let mut seen = FxHashSet::default();
        while let Some(Reverse((length, at))) = self.queue.pop() {
            self.loom.limits.check()?;
            let (Some(config), adds) = (self.nodes[at].config.take(), self.nodes[at].adds) else { continue };
            if is_end(&config) {
                if adds {
                    return Ok(Some(self.path_to(at)));
                }
            } else if budget == 0 {
                self.is_whole = false;
            } else if seen.insert((self.essence(&config), adds)) {
                for action in self.moves(&config) {
                    let Loom { limits, position_bytes, .. } = self.loom;
                    limits.check().and(limits.allow(self.nodes.len() * position_bytes))?;
                    budget = budget.saturating_sub(self.follow((length, at), &config, &action, &[])?.max(1));
                }
            }
        }
        Ok(None)
    }

    /// `config` without what cannot matter before the mitigation ends.
    fn essence(&self, config: &Config) -> Config {
        let mut essence = config.clone();
        if config.phase != Phase::Sound {
            essence.checkpoint = None;
        }
        essence
    }

    fn moves(&mut self, config: &Config) -> Vec<Move> {
        let (interp, model) = (self.quest.interp, self.loom.model);
        let running = interp.mitigated().map(|(_, it)| it).filter(|_| config.phase == Phase::Running);
        let mut moves = Vec::new();
        if let (Some(state), Some((failure, _))) = (self.quest.strike_in, interp.mitigated()) {
            moves.extend(interp.is_in(config, state).then_some(Move::Inject(failure.fault)));
        }
        for (event, sample) in &self.loom.alphabet.inputs {
            if let Some(Mitigation { machine: Some(machine), alongside, .. }) = running {
                let hears = |&id: &TransitionId| {
                    let Transition { trigger, source, .. } = &model.transitions[id];
                    *trigger == Trigger::On(Stimulus::Event(*event))
                        && source.is_none_or(|it| interp.is_in(config, it))
                };
                if (!alongside || self.reach == Reach::Narrow)
                    && !interp.wiring.tried[*machine].iter().any(hears)
                {
                    self.is_whole &= !alongside;
                    continue;
                }
            }
            self.is_whole &= sample.is_whole;
            moves.extend(sample.items.iter().cloned());
        }
        moves.extend(
            model.channels.indices().filter(|&it| !config.channels[it].is_empty()).map(Move::Deliver),
        );
        moves.extend(interp.is_timed().then_some(Move::Tick));
        moves
    }

    /// Adds the nodes that a move leads to, and says how many.
    fn follow(
        &mut self,
        (length, parent): (u64, usize),
        from: &Config,
        action: &Move,
        fixed: &[Value],
    ) -> Result<usize, Doubt> {
        let (interp, model) = (self.quest.interp, self.loom.model);
        let is_opening = parent == 0 && self.quest.opening.is_some();
        let (quiet, leapt_to) = match action {
            Move::Tick if self.reach != Reach::Exact && !is_opening => self.leap(from)?,
            _ => (0, None),
        };
        let sample = self.loom.alphabet.outcomes(interp, leapt_to.as_ref().unwrap_or(from), action, fixed);
        self.is_whole &= sample.is_whole && quiet == 0;
        let paused = if *action == Move::Tick { paused_clock(interp, from) } else { None };
        let count = sample.items.len();
        for outcome in sample.items {
            let waited = (quiet > 0).then_some(((Move::Tick, Vec::new()), quiet));
            let steps = waited.into_iter().chain([((action.clone(), outcome.choices()), 1)]).collect();
            let own = |id: &TransitionId| model.machines[model.transitions[*id].machine].mitigation.is_some();
            let taken: BTreeSet<_> = outcome.record.taken.into_iter().filter(own).collect();
            let adds = self.nodes[parent].adds || self.quest.beyond.is_some_and(|old| !taken.is_subset(old));
            self.queue.push(Reverse((length + quiet + 1, self.nodes.len())));
            self.nodes.push(Node {
                parent,
                leg: Path { steps, taken, paused },
                config: outcome.end.ok(),
                adds,
            });
        }
        Ok(count)
    }

    /// How many ticks pass before the next in which something may happen, and where they lead.
    fn leap(&mut self, from: &Config) -> Result<(u64, Option<Config>), Doubt> {
        let interp = self.quest.interp;
        let awake = interp.machines(from).filter(|&machine| !interp.is_paused(from, machine));
        let due = awake.flat_map(|machine| clocks(interp, from, machine)).map(|(_, left)| left);
        let nearest = due.chain(from.delayed.iter().map(|letter| letter.ticks)).min().unwrap_or(1);
        if self.leapt + nearest > MAX_LEAPT {
            return Ok((0, None));
        }
        let (mut quiet, mut config) = (0, None);
        while quiet + 1 < nearest {
            self.loom.limits.check()?;
            match interp.step_with(config.as_ref().unwrap_or(from), &Move::Tick, &[]) {
                Outcome { record, end: Ok(next) } if record.taken.is_empty() && next.phase == from.phase => {
                    (quiet, config) = (quiet + 1, Some(next))
                }
                _ => break,
            }
        }
        self.leapt += quiet;
        Ok((quiet, config))
    }

    fn path_to(&self, end: usize) -> Path {
        let way: Vec<_> =
            std::iter::successors(Some(end), |&at| (at > 0).then(|| self.nodes[at].parent)).collect();
        let mut path = Path::default();
        for leg in way.into_iter().rev().map(|at| &self.nodes[at].leg) {
            path.steps.extend(leg.steps.iter().cloned());
            path.taken.extend(&leg.taken);
            path.paused = path.paused.or(leg.paused);
        }
        path
    }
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
