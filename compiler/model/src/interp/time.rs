//! The tick.

use super::machines::Offer;
use super::step::{Step, require};
use super::*;

impl Step<'_, '_> {
    pub fn tick(&mut self) -> Result<(), Stop> {
        let model = self.model;
        for (channel, messages) in model.channels.iter().zip(&mut self.config.channels) {
            if let Some(deadline) = channel.deadline {
                require(messages.iter().all(|message| message.ticks < deadline.ticks))?;
                messages.iter_mut().for_each(|message| message.ticks += 1);
            }
        }
        self.ticked = true;
        for (phase, period) in self.config.phases.iter_mut().zip(&self.interp.wiring.periods) {
            *phase = (*phase + 1) % period;
        }
        self.config.delayed.iter_mut().for_each(|message| message.ticks -= 1);
        let released: Vec<_> = self.config.delayed.extract_if(.., |message| message.ticks == 0).collect();
        for message in released {
            self.route(message.event, message.args, model.events[message.event].span)?;
        }
        for machine in self.interp.machines(&self.config) {
            if !self.interp.is_paused(&self.config, machine) {
                self.tick_machine(machine)?;
            }
        }
        Ok(())
    }

    /// Advances the clocks of one machine and offers it what falls due. No other machine can see
    /// or change those clocks, so this equals advancing all clocks first.
    fn tick_machine(&mut self, machine: MachineId) -> Result<(), Stop> {
        let (model, wiring) = (self.model, &self.interp.wiring);
        let mut counting: Vec<StateId> = model.ancestry(self.config.states[machine]).collect();
        counting.retain(|&state| self.config.clocks[state] < wiring.longest_after[state]);
        counting.iter().for_each(|&state| self.config.clocks[state] += 1);

        for &timer in &model.machines[machine].timers {
            if self.config.timers[timer] == 1 {
                self.due_timers.push(timer);
            }
            self.config.timers[timer] = self.config.timers[timer].saturating_sub(1);
        }

        let mut stable = Vec::new();
        for &id in &wiring.tried[machine] {
            if let (Trigger::Debounce(_, wait), Some(slot)) =
                (&model.transitions[id].trigger, wiring.debounce_slot(id))
                && let Some(age) = self.config.debounces[slot].as_mut().filter(|age| **age < wait.ticks)
            {
                *age += 1;
                stable.extend((*age == wait.ticks).then_some((id, slot)));
            }
        }

        for state in counting {
            // A state that an earlier offer left or entered again has a clock of 0, which no `after` matches.
            self.offer(machine, Offer::After(state, self.config.clocks[state]))?;
        }
        for &timer in &model.machines[machine].timers {
            if self.due_timers.contains(&timer) {
                self.offer(machine, Offer::On(Stimulus::Timer(timer), &[]))?;
            }
        }
        for (slot, &period) in wiring.periods.iter().enumerate() {
            if self.config.phases[slot] == 0 {
                self.offer(machine, Offer::Every(period))?;
            }
        }
        for (id, slot) in stable {
            if self.config.debounces[slot].is_some() {
                self.offer(machine, Offer::Debounce(id))?;
            }
        }
        Ok(())
    }
}
