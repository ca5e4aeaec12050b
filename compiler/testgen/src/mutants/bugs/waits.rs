//! Timers and debounce counts that are kept, resumed or restarted where they should not be.

use faultweave_model::ir::*;
use indexmap::IndexMap;

use super::editor::{
    Editor, Memory, all, crash, duration, on_ignoring, only_if, reaction, reuses, statement,
};
use super::inputs::on;
use super::{Bugs, MAX_PARTNERS, Site, spread};

/// For how many ticks a test stays in a state without a timer, at least and at most.
const IDLE_TICKS: (u64, u64) = (10, 10_000);

/// When a clock of 16 bits that counts milliseconds goes round, and for how many waits that is tried.
const WRAP_MS: u64 = 1 << 16;
const WRAPPED_WAITS: usize = 2;

/// An `after` or a `when .. for`, with all the transitions that wait for the same.
#[derive(Clone)]
pub struct Wait {
    /// The id of the first of them.
    pub name: String,
    pub machine: MachineId,
    pub source: Option<StateId>,
    pub ticks: u64,
    /// What must hold throughout a `when .. for`.
    pub condition: Option<Expr>,
    pub transitions: Vec<TransitionId>,
}

impl Wait {
    fn trigger(&self, ticks: u64) -> Trigger {
        match &self.condition {
            Some(condition) => Trigger::Debounce(condition.clone(), duration(ticks)),
            None => Trigger::After(duration(ticks)),
        }
    }

    /// A flag that is set once it has lasted so many `ticks`, until it ends in any way. If its condition fails while
    /// the flag is set, `interrupted` runs.
    pub fn lasted(&self, editor: &mut Editor<'_>, ticks: u64, interrupted: Vec<Stmt>) -> Memory {
        let flag = editor.flag(self.machine);
        self.at(editor, ticks, flag.set(true));
        self.transitions.iter().for_each(|&id| editor.on_taking(id, [flag.set(false)]));
        self.source.into_iter().for_each(|state| editor.on_entry(state, [flag.set(false)]));
        if let Some(condition) = &self.condition {
            let trigger = Trigger::When(flag.read().and(condition.clone().negated()));
            let body = [vec![flag.set(false)], interrupted].concat();
            editor.note(reaction(self.machine, self.source, trigger, body));
        }
        flag
    }

    /// Runs `stmt` when it has lasted so many `ticks`.
    fn at(&self, editor: &mut Editor<'_>, ticks: u64, stmt: Stmt) {
        editor.note(reaction(self.machine, self.source, self.trigger(ticks), vec![stmt]));
    }

    /// Lets it end after so many `ticks` instead, while `flag` is set. Its end and each exit clear the flag.
    fn retime(&self, editor: &mut Editor<'_>, flag: &Memory, ticks: u64) {
        for &id in &self.transitions {
            editor.on_taking(id, [flag.set(false)]);
            editor.take_early(id, self.trigger(ticks), flag.read());
            editor.withhold(id, flag.read());
        }
        self.source.into_iter().for_each(|state| editor.on_exit(state, [flag.set(false)]));
    }

    /// Starts a timer with it that nothing stops. If `is_stale` is set when that runs out in `state`, the wait's
    /// last transition is taken from there.
    fn outlive(&self, editor: &mut Editor<'_>, is_stale: &Memory, state: Option<StateId>) {
        let timer = editor.timer(self.machine);
        let start = |ticks| statement(StmtKind::Start(timer, duration(ticks)));
        match (self.source, &self.condition) {
            (Some(source), None) => editor.on_entry(source, [start(self.ticks), is_stale.set(false)]),
            _ => self.at(
                editor,
                1,
                only_if(Expr::truth(true), vec![start(self.ticks - 1), is_stale.set(false)]),
            ),
        }
        let last = editor.model().transitions[self.transitions[self.transitions.len() - 1]].clone();
        let (trigger, guard) = (Trigger::On(Stimulus::Timer(timer)), Some(is_stale.read()));
        editor.act(Transition { source: state, trigger, guard, ..last });
        state.into_iter().for_each(|state| editor.on_exit(state, [is_stale.set(false)]));
    }
}

impl Bugs<'_> {
    /// The waits of `machine` that are long enough to be cut short.
    pub(super) fn waits(&self, machine: MachineId) -> Vec<Wait> {
        let mut waits = Vec::<Wait>::new();
        for (id, transition) in self.transitions(machine) {
            let (ticks, condition) = match &transition.trigger {
                Trigger::After(wait) => (wait.ticks, None),
                Trigger::Debounce(condition, wait) => (wait.ticks, Some(condition.clone())),
                _ => continue,
            };
            let (name, source) = (transition.id.clone(), transition.source);
            let is_same = |wait: &&mut Wait| {
                (wait.source, wait.ticks) == (source, ticks)
                    && wait.condition.is_none()
                    && condition.is_none()
            };
            match waits.iter_mut().find(is_same) {
                Some(wait) => wait.transitions.push(id),
                None => waits.push(Wait { name, machine, source, ticks, condition, transitions: vec![id] }),
            }
        }
        waits.retain(|wait| wait.ticks > 1);
        waits
    }

    pub(super) fn of_waits(&mut self, machine: MachineId) {
        for wait in self.waits(machine) {
            if let Some(state) = wait.source {
                spread(self.early_exits(&wait, state), MAX_PARTNERS).into_iter().for_each(|exit| {
                    self.left_early(&wait, state, exit);
                });
            }
            if wait.condition.is_some() {
                self.interrupted(&wait);
                self.restarted_by_change(&wait);
            }
            self.restarted(&wait);
        }
        self.model.machines[machine].timers.iter().for_each(|&timer| self.restarted_timer(machine, timer));
        self.spontaneous(machine);
    }

    /// The transitions that may leave `state` before `wait` is over.
    fn early_exits(&self, wait: &Wait, state: StateId) -> Vec<TransitionId> {
        let model = self.model;
        let leaves = |(id, transition): &(TransitionId, &Transition)| {
            let outer = transition.target.map(|target| model.common_parent(transition.source, target));
            let is_later = matches!(transition.trigger, Trigger::After(it) if it.ticks >= wait.ticks)
                && transition.source == wait.source;
            outer.is_some_and(|outer| outer.is_none_or(|outer| !model.is_within(outer, state)))
                && self.overlap(transition.source, wait.source)
                && !wait.transitions.contains(id)
                && !is_later
        };
        self.transitions(wait.machine).into_iter().filter(leaves).map(|(id, _)| id).collect()
    }

    fn left_early(&mut self, wait: &Wait, state: StateId, exit: TransitionId) {
        let (model, site) = (self.model, Site::Machine(wait.machine));
        let way_out = &model.transitions[exit];
        let landing = model.initial_leaf(way_out.target.unwrap_or(state));
        let (name, own) = (format!("{}:{}", wait.name, way_out.id), wait.clone());
        if !model.is_within(landing, state) {
            self.add(format_args!("stale-timer:{name}"), site, move |editor| {
                let is_stale = editor.flag(own.machine);
                own.outlive(editor, &is_stale, Some(landing));
                editor.on_taking(exit, [is_stale.write(Expr::in_state(state))]);
            });
        }
        if !self.leads(landing, state) {
            return;
        }
        // The tester cannot choose when another timer ends the wait.
        let is_timed = matches!(way_out.trigger, Trigger::After(_) | Trigger::Every(_));
        let (spent, wait) = (if is_timed { 1 } else { wait.ticks / 2 }, wait.clone());
        self.add(format_args!("resumed-timer:{name}"), site, move |editor| {
            let is_kept = editor.flag(wait.machine);
            let is_under_way = wait.lasted(editor, spent, Vec::new());
            wait.retime(editor, &is_kept, wait.ticks - spent);
            editor
                .on_taking(exit, [only_if(Expr::in_state(state), vec![is_kept.write(is_under_way.read())])]);
        });
    }

    /// The condition of a `when .. for` fails for a while, and its count or its timer goes on from where it was.
    fn interrupted(&mut self, wait: &Wait) {
        let (site, half, own) = (Site::Machine(wait.machine), wait.ticks / 2, wait.clone());
        self.add(format_args!("resumed-timer:{}", wait.name), site, move |editor| {
            let is_kept = editor.flag(own.machine);
            own.lasted(editor, half, vec![is_kept.set(true)]);
            own.retime(editor, &is_kept, own.ticks - half);
        });
        let own = wait.clone();
        self.add(format_args!("stale-timer:{}", wait.name), site, move |editor| {
            let is_stale = editor.flag(own.machine);
            own.lasted(editor, half, vec![is_stale.set(true)]);
            own.outlive(editor, &is_stale, own.source);
        });
    }

    /// A reading changes while the condition of a `when .. for` stays true, and the wait begins again.
    fn restarted_by_change(&mut self, wait: &Wait) {
        let (model, mut readings) = (self.model, IndexMap::new());
        let mut note = |expr: &Expr| match expr.kind {
            ExprKind::Var(Pick::One(var)) if self.levels.iter().any(|level| level.var == var) => {
                readings.insert(var, expr.clone());
            }
            _ => {}
        };
        wait.condition.iter().for_each(|condition| model.walk_deep(condition, &mut note));
        readings.retain(|&var, _| matches!(model.vars[var].ty, Type::Int { .. }));
        for (var, reading) in spread(readings, MAX_PARTNERS) {
            let (half, wait) = (wait.ticks / 2, wait.clone());
            let name = format!("restarted-timer:{}:{}", wait.name, model.var_name(var));
            self.add(name, Site::Machine(wait.machine), move |editor| {
                let ty = editor.model().vars[var].ty.clone();
                let (earlier, is_late) = (editor.variable(wait.machine, ty), editor.flag(wait.machine));
                wait.at(editor, half, earlier.write(reading.clone()));
                let is_under_way = wait.lasted(editor, half, vec![is_late.set(false)]);
                wait.retime(editor, &is_late, wait.ticks + half);
                let has_changed = Expr::binary(BinaryOp::Ne, earlier.read(), reading.clone());
                let trigger =
                    Trigger::When(all([is_under_way.read(), is_late.read().negated(), has_changed]));
                editor.note(reaction(wait.machine, wait.source, trigger, vec![is_late.set(true)]));
            });
        }
    }

    /// An input that should leave the wait alone comes in its middle, and the wait begins again.
    fn restarted(&mut self, wait: &Wait) {
        let arrivals = [self.harmless(wait.machine, wait.source), self.beside(wait.machine)];
        for arrival in arrivals.into_iter().flat_map(|it| spread(it, 2 * MAX_PARTNERS)) {
            let (half, wait) = (wait.ticks / 2, wait.clone());
            let site = Site::Reception(wait.machine, arrival.event);
            let stays = |(_, it): &(_, &Transition)| {
                let arguments = 0..self.model.events[arrival.event].params.len();
                it.trigger == on(arrival.event)
                    && it.target.is_none()
                    && arguments.into_iter().all(|at| !reuses(it, at.into()))
            };
            let handlers =
                Vec::from_iter(self.transitions(wait.machine).into_iter().filter(stays).map(|it| it.0));
            self.add(format!("restarted-timer:{}:{}", wait.name, arrival.name), site, move |editor| {
                let is_late = editor.flag(wait.machine);
                let is_under_way = wait.lasted(editor, half, vec![is_late.set(false)]);
                wait.retime(editor, &is_late, wait.ticks + half);
                let condition = all([is_under_way.read(), arrival.condition.clone()]);
                handlers.iter().for_each(|&id| {
                    editor.on_taking(id, [only_if(condition.clone(), vec![is_late.set(true)])])
                });
                editor.note(on_ignoring(
                    (wait.machine, wait.source),
                    arrival.event,
                    condition,
                    vec![is_late.set(true)],
                ));
            });
        }
    }

    /// The same for a timer that is started by name.
    fn restarted_timer(&mut self, machine: MachineId, timer: TimerId) {
        let (model, ticks) = (self.model, self.wiring.longest_start[timer]);
        let name = format!("{}.{}", model.machines[machine].name, model.timers[timer].name);
        for arrival in spread(self.ignorable(machine, None).into_iter().filter(|_| ticks > 1), MAX_PARTNERS) {
            let site = Site::Reception(machine, arrival.event);
            self.add(format!("restarted-timer:{name}:{}", arrival.name), site, move |editor| {
                let is_running = track(editor, machine, timer);
                let restart = statement(StmtKind::Start(timer, duration(ticks)));
                let condition = all([is_running.read(), arrival.condition.clone()]);
                editor.act(on_ignoring((machine, None), arrival.event, condition, vec![restart]));
            });
        }
    }

    /// A state that waits for nothing does something by itself, later than anything else that its machine times.
    fn spontaneous(&mut self, machine: MachineId) {
        let (model, transitions) = (self.model, self.transitions(machine));
        let ticks = |transition: &Transition| match transition.trigger {
            Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) => wait.ticks,
            Trigger::On(Stimulus::Timer(timer)) => self.wiring.longest_start[timer],
            Trigger::On(Stimulus::Event(_)) | Trigger::When(_) => 0,
        };
        let longest = transitions.iter().map(|(_, it)| ticks(it)).max().unwrap_or(0);
        let stay = duration((longest + 1).clamp(IDLE_TICKS.0, IDLE_TICKS.1));
        let longest_of_all = model.behaviour_transitions().map(|(_, it)| ticks(it)).max().unwrap_or(0);
        let long_stay = duration((2 * longest_of_all + 1).clamp(IDLE_TICKS.0, IDLE_TICKS.1));
        // Without a tick or a duration, a spec says nothing of time.
        for state in model.leaves(machine).filter(|_| model.declares_tick || longest > 0) {
            let waits = |it: &Transition| matches!(it.trigger, Trigger::After(_) | Trigger::Every(_));
            if !transitions.iter().any(|(_, it)| waits(it) && self.applies(it, state)) {
                let name = format!("spontaneous:{}", model.state_name(state));
                self.add(name, Site::Machine(machine), move |editor| {
                    editor.act(reaction(machine, Some(state), Trigger::After(stay), vec![crash()]));
                });
                let own =
                    transitions.iter().filter(|(_, it)| it.source == Some(state) && it.target.is_some());
                spread(own, MAX_PARTNERS).into_iter().for_each(|(_, it)| self.unasked(it, long_stay));
            }
        }
    }

    /// A transition that waits for an input is taken without one, once its guard has allowed it for so long a `stay`.
    fn unasked(&mut self, transition: &Transition, stay: Duration) {
        let Trigger::On(Stimulus::Event(event)) = transition.trigger else { return };
        let Transition { machine, source, guard: Some(guard), .. } = transition.clone() else { return };
        if self.is_input(event) && self.model.events[event].params.is_empty() {
            self.add(format_args!("spontaneous:{}", transition.id), Site::Machine(machine), move |editor| {
                editor.act(reaction(machine, source, Trigger::Debounce(guard.clone(), stay), vec![crash()]));
            });
        }
    }

    /// A wait that is under way when a narrow clock goes round ends there.
    pub(super) fn of_clocks(&mut self) {
        let wrap = WRAP_MS.div_ceil(self.model.tick_ms);
        let waits = self.model.behaviour().flat_map(|(machine, _)| self.waits(machine));
        let mut waits = Vec::from_iter(waits.filter(|it| 2 < it.ticks && it.ticks < wrap));
        waits.sort_by_key(|wait| std::cmp::Reverse(wait.ticks));
        for wait in waits.into_iter().take(WRAPPED_WAITS) {
            self.add(format!("wrapped-clock:{}", wait.name), Site::Machine(wait.machine), move |editor| {
                let (machine, is_started) = (wait.machine, editor.flag(wait.machine));
                // The first timer only gives the search a deadline at which to begin the wait.
                let timers =
                    [wrap - wait.ticks / 2, wrap].map(|ticks| (editor.timer(machine), duration(ticks)));
                let starts = timers.map(|(timer, ticks)| statement(StmtKind::Start(timer, ticks)));
                let start = Vec::from_iter(starts.into_iter().chain([is_started.set(true)]));
                editor.note(reaction(machine, None, Trigger::When(is_started.read().negated()), start));
                let [soon, now] = timers.map(|(timer, _)| Trigger::On(Stimulus::Timer(timer)));
                let waypoint = editor.note(reaction(machine, None, soon, vec![is_started.set(true)]));
                editor.waypoints.push(waypoint);
                let is_under_way = wait.lasted(editor, 1, Vec::new());
                wait.transitions
                    .iter()
                    .for_each(|&id| editor.take_early(id, now.clone(), is_under_way.read()));
            });
        }
    }
}

/// A flag that says whether `timer` is running.
fn track(editor: &mut Editor<'_>, machine: MachineId, timer: TimerId) -> Memory {
    let (is_running, expiry) = (editor.flag(machine), Trigger::On(Stimulus::Timer(timer)));
    editor.rewrite().edit_statements(&mut |stmt| {
        if let StmtKind::Start(own, _) | StmtKind::Stop(own) = stmt.kind
            && own == timer
        {
            let note = is_running.set(matches!(stmt.kind, StmtKind::Start(..)));
            *stmt = only_if(Expr::truth(true), vec![stmt.clone(), note]);
        }
        true
    });
    editor.note(reaction(machine, None, expiry.clone(), Vec::new()));
    for transition in editor.rewrite().transitions.iter_mut().filter(|it| it.trigger == expiry) {
        transition.body.insert(0, is_running.set(false));
    }
    is_running
}
