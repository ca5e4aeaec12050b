//! Long waits in which nothing happens, replayed without going through each tick.

use std::ops::Range;

use super::*;

/// A count of ticks in a configuration, with the next value at which something could happen.
type Clock<'a> = (&'a mut u64, Landmark);

#[derive(Clone, Copy)]
enum Landmark {
    /// It counts up to this.
    Above(u64),
    /// It counts down to 0.
    Zero,
}

impl Interpreter<'_> {
    /// Lets up to `most` further ticks pass after the tick that led from `before` to `outcome`, and says how many.
    ///
    /// It does so only if that tick changed nothing but clocks, and stops short of the next tick at which any
    /// of them falls due. Each tick skipped would then have done just the same.
    pub fn idle(&self, before: &Config, outcome: &mut Outcome, most: u64) -> u64 {
        let Ok(after) = &mut outcome.end else { return 0 };
        if most < 2 || outcome.record != Record::default() {
            return 0;
        }
        let (mut earlier, mut ticks, mut running) = (before.clone(), most, Vec::new());
        for ((then, _), (now, landmark)) in self.clocks(&mut earlier).into_iter().zip(self.clocks(after)) {
            let (expected, room) = match landmark {
                Landmark::Above(due) => (*then + 1, due.saturating_sub(*now + 1)),
                Landmark::Zero => (then.saturating_sub(1), now.saturating_sub(1)),
            };
            running.push(*now != *then);
            if *now != *then {
                (*then, ticks) = (expected, ticks.min(room));
            }
        }
        if earlier != *after {
            return 0;
        }
        for ((now, landmark), _) in self.clocks(after).into_iter().zip(running).filter(|(_, runs)| *runs) {
            *now = if let Landmark::Zero = landmark { *now - ticks } else { *now + ticks };
        }
        ticks
    }

    fn clocks<'a>(&self, config: &'a mut Config) -> Vec<Clock<'a>> {
        let (model, wiring) = (self.model, &self.wiring);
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
            clocks.push((clock, Landmark::Above(due.unwrap_or(0))));
        }
        let delayed = config.delayed.iter_mut().map(|letter| &mut letter.ticks);
        clocks.extend(config.timers.iter_mut().chain(delayed).map(|left| (left, Landmark::Zero)));
        clocks.extend(
            config
                .phases
                .iter_mut()
                .zip(&wiring.periods)
                .map(|(phase, &period)| (phase, Landmark::Above(period))),
        );
        for (age, &id) in config.debounces.iter_mut().zip(&wiring.debounces) {
            if let (Some(age), Trigger::Debounce(_, wait)) = (age, &model.transitions[id].trigger) {
                clocks.push((age, Landmark::Above(wait.ticks)));
            }
        }
        for (letters, channel) in config.channels.iter_mut().zip(&model.channels) {
            let deadline = Landmark::Above(channel.deadline.map_or(0, |deadline| deadline.ticks));
            clocks.extend(letters.iter_mut().map(|letter| (&mut letter.ticks, deadline)));
        }
        for (memory, node) in config.nodes.iter_mut().zip(&model.nodes) {
            if let Gate::Held(limit, _) | Gate::Within(limit, _) | Gate::Total(limit, _) = node.gate {
                clocks.push((&mut memory.count, Landmark::Above(limit.ticks)));
            }
        }
        clocks
    }

    /// Makes `steps` from `config`, giving the positions of each stretch of them with its last outcome.
    ///
    /// A stretch is one step, or ticks in which nothing happens. The last step, and step number `pause`,
    /// each begin one. It ends after a step that stops.
    pub fn stretches<'a>(
        &'a self,
        config: Config,
        steps: &'a [(Move, Vec<Value>)],
        pause: Option<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Outcome)> + 'a {
        // `wait_ends` is the end of the run of plain ticks that the next step is in, if it is in one.
        let (mut config, mut next, mut wait_ends) = (Some(config), 0, 0);
        std::iter::from_fn(move || {
            let (before, (action, choices), first) = (config.take()?, steps.get(next)?, next);
            let mut outcome = self.step_with(&before, action, choices);
            next += 1;
            if *action == Move::Tick {
                let is_plain =
                    |&at: &usize| steps[at].0 == Move::Tick && steps[at].1.is_empty() && Some(at) != pause;
                wait_ends = (wait_ends.max(next)..steps.len() - 1)
                    .find(|at| !is_plain(at))
                    .unwrap_or(steps.len() - 1);
                next += self.idle(&before, &mut outcome, wait_ends.saturating_sub(next) as u64) as usize;
            }
            config = outcome.end.as_ref().ok().cloned();
            Some((first..next, outcome))
        })
    }
}
