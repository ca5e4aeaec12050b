//! Long waits in which each tick does the same, replayed without going through each tick.

use std::ops::Range;

use super::*;

/// A count of ticks in a configuration, with the next value at which something could happen.
type Clock<'a> = (&'a mut u64, NextDue);

#[derive(Clone, Copy)]
enum NextDue {
    /// It counts up to this.
    Above(u64),
    /// It counts down to 0.
    Zero,
    /// It goes round with this period, for which nothing waits.
    Round(u64),
}

/// Ticks in which transitions are taken are skipped only if at least so many can be.
const WORTH_SKIPPING: u64 = 4;

/// What a tick does to the numbers of a configuration, if it changes nothing else.
struct Drift {
    /// Whether the tick takes or sends anything, and which of the clocks run.
    is_busy: bool,
    running: Vec<bool>,
    /// What is added to each scalar of each variable that changes.
    rates: Vec<(VarId, Vec<i64>)>,
    /// For how many more ticks no clock falls due, and every variable stays within its bounds.
    room: u64,
}

impl Interpreter<'_> {
    /// Lets up to `most` further ticks pass after the tick that led from `before` to `outcome`, and says how many.
    ///
    /// Each tick skipped would have had the same record, which has no outputs and no choices, and would have
    /// moved each clock and variable by the same amount.
    pub fn idle(&self, before: &Config, outcome: &mut Outcome, most: u64) -> u64 {
        let (record, Ok(after)) = (&outcome.record, &mut outcome.end) else { return 0 };
        let is_busy = *record != Record::default();
        let least = if is_busy { WORTH_SKIPPING } else { 2 };
        if most < least || !record.outputs.is_empty() || !record.choices.is_empty() {
            return 0;
        }
        let Some(drift) = self.drift(before, after, is_busy).filter(|it| it.room >= least) else { return 0 };
        let mut ticks = most.min(drift.room);
        if is_busy || !drift.rates.is_empty() {
            ticks = self.steady_ticks(after, record, &drift, ticks);
        }
        *after = self.drifted(after, &drift, ticks);
        ticks
    }

    fn drift(&self, before: &Config, after: &mut Config, is_busy: bool) -> Option<Drift> {
        let mut earlier = before.clone();
        let mut room = u64::MAX;
        let mut running = Vec::new();
        let pairs = self.clocks(&mut earlier, is_busy).into_iter().zip(self.clocks(after, is_busy));
        for ((then, _), (now, next_due)) in pairs {
            let (expected, ahead) = match next_due {
                NextDue::Above(due) => (*then + 1, due.saturating_sub(*now + 1)),
                NextDue::Zero => (then.saturating_sub(1), now.saturating_sub(1)),
                NextDue::Round(period) => ((*then + 1) % period, u64::MAX),
            };
            running.push(*now != *then);
            if *now != *then {
                (*then, room) = (expected, room.min(ahead));
            }
        }
        let mut rates = Vec::new();
        for (id, now) in after.vars.iter_enumerated().filter(|&(id, now)| *now != before.vars[id]) {
            let ((lo, hi), mut steps) = (self.model.vars[id].ty.bounds(), Vec::new());
            for (then, now) in before.vars[id].cells().into_iter().zip(now.cells()) {
                let step = now.checked_sub(then)?;
                let ahead = now.abs_diff(if now > then { hi } else { lo });
                room = room.min(ahead.checked_div(step.unsigned_abs()).unwrap_or(u64::MAX));
                steps.push(step);
            }
            rates.push((id, steps));
            earlier.vars[id] = now.clone();
        }
        (earlier == *after).then_some(Drift { is_busy, running, rates, room })
    }

    /// Where so many `ticks` of `drift` lead from `config`.
    fn drifted(&self, config: &Config, drift: &Drift, ticks: u64) -> Config {
        let mut config = config.clone();
        for ((now, next_due), _) in
            self.clocks(&mut config, drift.is_busy).into_iter().zip(&drift.running).filter(|it| *it.1)
        {
            *now = match next_due {
                NextDue::Above(_) => *now + ticks,
                NextDue::Zero => *now - ticks,
                NextDue::Round(period) => (*now + ticks % period) % period,
            };
        }
        for (id, steps) in &drift.rates {
            // The sum is within the variable's bounds, so wrapping on the way there does no harm.
            let moved = |(now, step): (i64, &i64)| now.wrapping_add(step.wrapping_mul(ticks as i64));
            let mut cells = config.vars[*id].cells().into_iter().zip(steps).map(moved);
            config.vars[*id] = self.model.vars[*id].ty.assemble(&mut || cells.next().unwrap_or_default());
        }
        config
    }

    /// How many ticks from `config`, up to `most`, all take the same [control path](super::control_path) along `drift`.
    fn steady_ticks(&self, config: &Config, record: &Record, drift: &Drift, most: u64) -> u64 {
        let control_path = |tick: u64| {
            let (outcome, control_path) = self.tick_with_control_path(self.drifted(config, drift, tick - 1));
            let fits = outcome.record == *record && outcome.end == Ok(self.drifted(config, drift, tick));
            fits.then_some(control_path)
        };
        let Some(first) = control_path(1) else { return 0 };
        let is_steady = |ticks| control_path(ticks).as_ref() == Some(&first);
        // Doubling before halving keeps a short stretch cheap.
        let (mut steady, mut broken) = (1, 2);
        while broken <= most && is_steady(broken) {
            (steady, broken) = (broken, broken.saturating_mul(2).min(most).max(broken + 1));
        }
        while broken - steady > 1 {
            let middle = steady.midpoint(broken);
            *(if is_steady(middle) { &mut steady } else { &mut broken }) = middle;
        }
        steady
    }

    /// The clocks of `config`. A tick that `is_busy` may pass through any state, and so come upon any `every`.
    fn clocks<'a>(&self, config: &'a mut Config, is_busy: bool) -> Vec<Clock<'a>> {
        let (model, wiring) = (self.model, &self.wiring);
        let phase = |&period: &u64| {
            let waits = |it: &Transition| {
                matches!(it.trigger, Trigger::Every(own) if own.ticks == period)
                    && it.source.is_none_or(|state| self.is_in(config, state))
            };
            let is_awaited = is_busy || model.transitions.iter().any(waits);
            if is_awaited { NextDue::Above(period) } else { NextDue::Round(period) }
        };
        let phases = Vec::from_iter(wiring.periods.iter().map(phase));
        let next_after = |state: StateId, now: u64| {
            let waits = wiring.tried[model.states[state].machine]
                .iter()
                .map(|&id| &model.transitions[id])
                .filter(|t| t.source == Some(state));
            waits
                .filter_map(|t| if let Trigger::After(wait) = t.trigger { Some(wait.ticks) } else { None })
                .filter(|&due| due > now)
                .min()
        };
        let mut clocks: Vec<Clock<'a>> = Vec::new();
        for (state, clock) in
            config.clocks.iter_mut_enumerated().filter(|(state, _)| wiring.longest_after[*state] > 0)
        {
            let due = if *clock > 0 { next_after(state, *clock) } else { None };
            clocks.push((clock, NextDue::Above(due.unwrap_or(0))));
        }
        let delayed = config.delayed.iter_mut().map(|message| &mut message.ticks);
        clocks.extend(config.timers.iter_mut().chain(delayed).map(|left| (left, NextDue::Zero)));
        clocks.extend(config.phases.iter_mut().zip(phases));
        for (age, &id) in config.debounces.iter_mut().zip(&wiring.debounces) {
            if let (Some(age), Trigger::Debounce(_, wait)) = (age, &model.transitions[id].trigger) {
                clocks.push((age, NextDue::Above(wait.ticks)));
            }
        }
        for (messages, channel) in config.channels.iter_mut().zip(&model.channels) {
            let deadline = NextDue::Above(channel.deadline.map_or(0, |deadline| deadline.ticks));
            clocks.extend(messages.iter_mut().map(|message| (&mut message.ticks, deadline)));
        }
        for (memory, node) in config.nodes.iter_mut().zip(&model.nodes) {
            if let Gate::Held(limit, _) | Gate::Within(limit, _) | Gate::Total(limit, _) = node.gate {
                clocks.push((&mut memory.count, NextDue::Above(limit.ticks)));
            }
        }
        clocks
    }

    /// Makes `steps` from `config`, giving the positions of each stretch of them with its last outcome.
    ///
    /// A stretch is one step, or ticks that [each do the same](Self::idle). The last step, and step number
    /// `pause`, each begin one. It ends after a step that stops.
    pub fn stretches<'a>(
        &'a self,
        config: Config,
        steps: &'a Steps,
        pause: Option<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Outcome)> + 'a {
        let (mut config, mut next) = (Some(config), 0);
        std::iter::from_fn(move || {
            let before = config.take()?;
            let ((action, choices), end) = steps.run_at(next)?;
            let first = next;
            let mut outcome = self.step_with(&before, action, choices);
            next += 1;
            if *action == Move::Tick {
                let end = end.min(steps.len() - 1).min(pause.filter(|&at| at > first).unwrap_or(end));
                next += self.idle(&before, &mut outcome, end.saturating_sub(next) as u64) as usize;
            }
            config = outcome.end.as_ref().ok().cloned();
            Some((first..next, outcome))
        })
    }
}
