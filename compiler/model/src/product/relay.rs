//! The events of a product.
//!
//! Both sides listen to a shared input directly, unless they may see it differently: a fault tampers with
//! it, or each has its own `while`. Then one more machine relays it to each side as a message of its own.

use super::Lead;
use crate::ir::*;
use crate::wiring::Wiring;

/// Which event of the product stands for each event of either side.
pub struct Relays {
    pub events: [IndexVec<EventId, EventId>; 2],
    /// Each input that is relayed, with its id on the second side.
    relayed: Vec<(EventId, EventId)>,
    outputs: Vec<[EventId; 2]>,
    lead: Lead,
}

fn is_input(event: &Event) -> bool {
    matches!(event.kind, EventKind::Input { .. })
}

fn is_output(event: &Event) -> bool {
    matches!(event.kind, EventKind::Output { .. })
}

fn as_message(event: &Event) -> Event {
    Event { kind: EventKind::Message { via: None }, ..event.clone() }
}

fn condition(event: &Event) -> Option<Expr> {
    if let EventKind::Input { possible, .. } = &event.kind { possible.clone() } else { None }
}

fn set_condition(event: &mut Event, condition: Expr) {
    if let EventKind::Input { possible, .. } = &mut event.kind {
        *possible = Some(condition);
    }
}

/// The values that two types share, if each means the same by each number.
fn overlap(sides: [&Model; 2], ours: &Type, theirs: &Type) -> Option<Type> {
    match (ours, theirs) {
        (Type::Bool, Type::Bool) => Some(Type::Bool),
        (&Type::Int { lo, hi }, &Type::Int { lo: other_lo, hi: other_hi }) => (lo.max(other_lo)
            <= hi.min(other_hi))
        .then(|| Type::Int { lo: lo.max(other_lo), hi: hi.min(other_hi) }),
        (&Type::Enum { id, len }, &Type::Enum { id: other, len: other_len }) => {
            let mut names = sides[0].enums[id].values.iter().zip(&sides[1].enums[other].values);
            names.all(|(a, b)| a == b).then(|| Type::Enum { id, len: len.min(other_len) })
        }
        (Type::Array { element, len, index }, Type::Array { element: other, len: other_len, .. })
            if len == other_len =>
        {
            Some(Type::Array { element: overlap(sides, element, other)?.into(), len: *len, index: *index })
        }
        _ => None,
    }
}

impl Relays {
    /// Adds the events of `second` to `both`, which so far is the first side alone.
    pub fn new(both: &mut Model, second: &Model, lead: Lead) -> Option<Relays> {
        let tampered = [&*both, second].map(|model| {
            IndexVec::<EventId, _>::from_iter(Wiring::new(model).tampers.iter().map(|list| !list.is_empty()))
        });
        let events = [both.events.indices().collect(), IndexVec::new()];
        let (mut relays, mut alone) = (
            Relays { events, relayed: Vec::new(), outputs: Vec::new(), lead },
            Vec::from_iter(both.events.indices()),
        );
        for (id, theirs) in second.events.iter_enumerated() {
            let is_same = |ours: &Event| {
                ours.name == theirs.name
                    && (is_input(ours) && is_input(theirs) || is_output(ours) && is_output(theirs))
            };
            let Some(shared) = alone.extract_if(.., |ours| is_same(&both.events[*ours])).next() else {
                let own =
                    both.events.push(if is_input(theirs) { as_message(theirs) } else { theirs.clone() });
                relays.outputs.extend(is_output(theirs).then(|| [both.events.push(theirs.clone()), own]));
                relays.events[1].push(own);
                continue;
            };
            let ours = both.events[shared].clone();
            let narrowed = |(a, b): (&Param, &Param)| {
                Some(Param { ty: overlap([both, second], &a.ty, &b.ty)?, ..a.clone() })
            };
            let params: Vec<_> =
                ours.params.iter().zip(&theirs.params).map(narrowed).collect::<Option<_>>()?;
            if ours.params.len() != theirs.params.len() {
                return None;
            }
            let is_disputed =
                lead == Lead::Both && (condition(&ours).is_some() || condition(theirs).is_some());
            let own = if is_output(theirs) {
                let own = both.events.push(theirs.clone());
                relays.outputs.push([shared, own]);
                own
            } else if is_disputed || tampered[0][shared] || tampered[1][id] {
                relays.relayed.push((shared, id));
                relays.events[0][shared] = both.events.push(as_message(&ours));
                both.events.push(as_message(theirs))
            } else {
                shared
            };
            if is_input(theirs) {
                both.events[shared].params = params;
            }
            relays.events[1].push(own);
        }
        for id in alone {
            set_condition(&mut both.events[id], Expr::truth(false));
            let ours = both.events[id].clone();
            relays.outputs.extend(is_output(&ours).then(|| [id, both.events.push(ours)]));
        }
        Some(relays)
    }

    /// Adds the machine that relays, and gives the pairs of outputs. `theirs` are the second side's events,
    /// with the ids of the product in their conditions.
    pub fn install(mut self, both: &mut Model, theirs: &IndexVec<EventId, Event>) -> Vec<[EventId; 2]> {
        if self.relayed.is_empty() {
            return self.outputs;
        }
        let span = Span::NONE;
        let name = String::from("relay");
        let machine = both.machines.next_idx();
        let kind = EventKind::Output { tolerance: None };
        let refusal = [(); 2].map(|()| {
            both.events.push(Event { name: name.clone(), params: Vec::new(), kind: kind.clone(), span })
        });
        self.outputs.push(refusal);
        let send = |event, args: &[Expr]| Stmt { kind: StmtKind::Send(event, args.to_vec()), span };
        let mut transitions = Vec::new();
        for (input, other) in self.relayed {
            let argument = |(at, param): (usize, &Param)| Expr {
                kind: ExprKind::Local(at.into()),
                ty: param.ty.clone(),
                span,
            };
            let args = Vec::from_iter(both.events[input].params.iter().enumerate().map(argument));
            let mut body = vec![send(self.events[0][input], &args), send(self.events[1][other], &args)];
            if self.lead == Lead::Both {
                let [a, b] = [&both.events[input], &theirs[other]]
                    .map(|it| condition(it).unwrap_or(Expr::truth(true)));
                set_condition(&mut both.events[input], a.clone().or(b.clone()));
                body = vec![Stmt { kind: StmtKind::If(a.and(b), body, vec![send(refusal[0], &[])]), span }];
            }
            transitions.push(both.transitions.push(Transition {
                id: name.clone(),
                body,
                ..Transition::on(machine, Stimulus::Event(input))
            }));
        }
        let state = both.states.push(State {
            name: name.clone(),
            title: None,
            machine,
            parent: None,
            initial: None,
            is_final: true,
            entry: Default::default(),
            exit: Default::default(),
            transitions: Vec::new(),
            ignores: Vec::new(),
            span,
        });
        let states = vec![state];
        both.machines.push(Machine {
            name,
            title: Default::default(),
            role: Default::default(),
            mitigation: Default::default(),
            initial: state,
            states,
            vars: Default::default(),
            timers: Default::default(),
            transitions,
            ignores: Default::default(),
            span,
        });
        self.outputs
    }
}
