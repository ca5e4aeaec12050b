//! Statements.

use crate::Feature;
use crate::plan::{Event, EventKind};
use crate::types::Type;
use crate::writer::{Scope, Writer, block};

impl Writer<'_> {
    /// The statements of a block in the scope's machine. `depth` bounds how far blocks nest in it.
    pub fn statements(&self, scope: &Scope, depth: usize) -> Vec<String> {
        let mut scope = scope.clone();
        let mut lines = Vec::new();
        let count = self.dice.of(&[1, 1, 2, 2, 3]);
        while lines.len() < count {
            lines.extend(match self.dice.below(16) {
                0..=5 => self.assignment(&scope),
                6 | 7 => self.event(|it| it.kind == EventKind::Output).map(|it| self.send(it, &scope)),
                8..=10 => self.message(&scope),
                11 if depth > 0 => Some(self.branch(&scope, depth)),
                12 if depth > 0 && self.has(Feature::Loops) => {
                    let (head, body) = self.iteration(&scope);
                    Some(format!("for {head} {}", block(&self.statements(&body, depth - 1))))
                }
                13 if lines.len() + 1 < count => Some(self.binding(&mut scope)),
                14 | 15 => self.timer_call(&scope),
                _ => None,
            });
        }
        lines
    }

    fn assignment(&self, scope: &Scope) -> Option<String> {
        let var = self.dice.pick(&self.plan.machines[scope.machine?].vars)?;
        let (mut place, mut ty) = (var.name.clone(), &var.ty);
        while let Type::Array(element, index) = ty
            && self.dice.percent(75)
        {
            place = format!("{place}[{}]", self.value(index, scope, 1));
            ty = element;
        }
        let absorbs = !var.overflow.is_empty();
        Some(match ty {
            Type::Range(..) if self.dice.percent(55) && (absorbs || self.roll(Feature::Errors, 40)) => {
                format!("{place} {} {}", self.dice.of(&["+=", "+=", "-="]), self.dice.of(&[1, 1, 2]))
            }
            Type::Range(..) if absorbs => {
                format!("{place} {} {}", self.dice.of(&["=", "+=", "-="]), self.int(scope, 1).expr)
            }
            Type::Range(_, hi) if self.dice.percent(30) && !place.contains('[') => {
                format!("if {place} < {hi} {{ {place} += 1 }}")
            }
            Type::Bool if self.dice.percent(30) => format!("{place} = !{place}"),
            Type::Array(element, index) if absorbs && element.is_range() => {
                let element = || self.int(scope, 1).expr.to_string();
                format!("{place} = {}", crate::types::array(self.dice, index, element))
            }
            _ => format!("{place} = {}", self.value(ty, scope, 2)),
        })
    }

    pub fn send(&self, event: &Event, scope: &Scope) -> String {
        match event.params.as_slice() {
            [] => format!("send {}", event.name),
            params => format!("send {}({})", event.name, self.values(params, scope, 2)),
        }
    }

    fn message(&self, scope: &Scope) -> Option<String> {
        let event = self.event(|it| match it.kind {
            EventKind::Message(place) => place >= scope.first_message,
            EventKind::Queued(_) => true,
            EventKind::Input | EventKind::Output => false,
        })?;
        Some(self.careful_send(event, scope))
    }

    /// A `send` that, errors aside, first looks whether its channel has room.
    pub fn careful_send(&self, event: &Event, scope: &Scope) -> String {
        let send = self.send(event, scope);
        match event.kind {
            EventKind::Queued(n) if !self.roll(Feature::Errors, 40) => {
                format!("if len(ch{n}) < {} {{ {send} }}", self.plan.channels[n])
            }
            _ => send,
        }
    }

    fn branch(&self, scope: &Scope, depth: usize) -> String {
        let body = || block(&self.statements(scope, depth - 1));
        let arm = || format!("if {} {}", self.condition(scope, 1), body());
        let (first, second) = (arm(), self.dice.maybe(20, || format!(" else {}", arm())));
        first + &second + &self.dice.maybe(45, || format!(" else {}", body()))
    }

    fn binding(&self, scope: &mut Scope) -> String {
        let name = self.fresh("x");
        let var = self.dice.pick(self.plan.machines.iter().flat_map(|machine| &machine.vars));
        let (value, ty) = match var.filter(|_| self.dice.percent(50)) {
            Some(var) => (self.value(&var.ty, scope, 1), var.ty.clone()),
            None => {
                let int = self.int(scope, 1);
                (int.expr, Type::Range(int.lo, int.hi))
            }
        };
        *scope = scope.with(&name, &ty, false);
        format!("let {name} = {value}")
    }

    fn timer_call(&self, scope: &Scope) -> Option<String> {
        let timer = self.dice.pick(0..self.plan.machines[scope.machine?].timers)?;
        Some(match self.dice.below(4) {
            0 => format!("t{timer}.stop()"),
            _ => format!("t{timer}.start({})", self.duration(3)),
        })
    }
}
