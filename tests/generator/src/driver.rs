//! The input `drive(job)`. Left to chance, many variables never change and many messages are never sent.

use crate::Feature;
use crate::plan::{Event, Var};
use crate::types::{Type, VARIANTS};
use crate::writer::{Scope, Writer};

enum Job<'a> {
    Step(&'a Var),
    Send(&'a Event),
}

impl Writer<'_> {
    /// Each job, with the machine that does it.
    fn jobs(&self) -> Vec<(usize, Job<'_>)> {
        let machines = &self.plan.machines;
        let steps = machines
            .iter()
            .enumerate()
            .flat_map(|(n, it)| it.vars.iter().map(move |var| (n, Job::Step(var))));
        let messages = self.plan.events.iter().filter(|event| event.is_message());
        let sends = messages.enumerate().map(|(n, event)| (n % machines.len(), Job::Send(event)));
        steps.chain(sends).filter(|_| self.has(Feature::Driver)).collect()
    }

    pub fn driver_input(&self) -> Option<String> {
        self.jobs().len().checked_sub(1).map(|last| format!("input drive(job: 0..{last})"))
    }

    pub fn driver_transitions(&self, machine: usize, scope: &Scope) -> Vec<String> {
        let jobs = self.jobs().into_iter().enumerate().filter(|(_, (owner, _))| *owner == machine);
        let transition = |(number, (_, job))| {
            let statement = match job {
                Job::Step(var) => self.step(var, scope),
                Job::Send(event) => self.careful_send(event, scope),
            };
            // The instances of an array would otherwise stay alike.
            let index = self.plan.machines[machine].index.as_ref().filter(|_| self.dice.percent(60));
            let only =
                index.map(|index| format!(" && i == {}", index.literal(self.dice))).unwrap_or_default();
            format!("on drive(job) if job == {number}{only} {{ {statement} }}")
        };
        jobs.map(transition).collect()
    }

    /// An assignment that takes a variable, or an element of it, round its values.
    fn step(&self, var: &Var, scope: &Scope) -> String {
        let (mut place, mut ty) = (var.name.clone(), &var.ty);
        loop {
            let next = match ty {
                Type::Bool => format!("!{place}"),
                Type::Range(lo, hi) => format!("{place} < {hi} ? {place} + 1 : {lo}"),
                Type::Enum(values) => {
                    let cases = VARIANTS[..*values].windows(2);
                    let cases: String =
                        cases.map(|it| format!("{place} == {ty}.{} ? {ty}.{} : ", it[0], it[1])).collect();
                    format!("{cases}{ty}.{}", VARIANTS[0])
                }
                Type::Array(element, index) => {
                    place = format!("{place}[{}]", self.operand(index, scope, 0));
                    ty = element;
                    continue;
                }
            };
            return format!("{place} = {next}");
        }
    }
}
