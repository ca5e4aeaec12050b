//! The fault model: every mutant of a spec's machines, and of the signals and functions that they read.

use std::collections::BTreeSet;

use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;
use faultweave_syntax::fragment::one_line;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bugs::parts::varying_constants;
use super::change::{Change, Rewrite};
use super::mutant::{Kind, Mutant, MutatedPart};
use super::text::Splice;

/// How many other states, values or events are put in the place of one. It keeps the number of mutants
/// linear in the size of the spec.
const MAX_ALTERNATIVES: usize = 8;

/// Collects mutants.
pub struct Catalogue<'m> {
    pub model: &'m Model,
    mutants: Vec<Mutant>,
    /// The name of what is being mutated, and which part of it that is.
    owner: String,
    mutated_part: MutatedPart,
    numbers: FxHashMap<String, usize>,
    seen: FxHashSet<Vec<Splice>>,
    /// The places of the constants whose values differ between the parts of a component.
    pub varying: FxHashSet<Span>,
}

/// Every mutant of `model`, machine by machine.
pub fn mutants(model: &Model) -> Vec<Mutant> {
    let mut catalogue = Catalogue {
        model,
        mutants: Default::default(),
        owner: Default::default(),
        mutated_part: MutatedPart::Start,
        numbers: Default::default(),
        seen: Default::default(),
        varying: varying_constants(model).into_keys().collect(),
    };
    let mut written = FxHashSet::default();
    for (_, machine) in model.behaviour().filter(|(_, machine)| written.insert(machine.span)) {
        catalogue.machine(machine);
    }
    catalogue.definitions();
    catalogue.mutants
}

/// Up to [`MAX_ALTERNATIVES`] positions below `len` other than `own`, spread evenly from the one after it.
pub fn alternatives(own: usize, len: usize) -> impl Iterator<Item = usize> {
    let count = len.saturating_sub(1).min(MAX_ALTERNATIVES);
    (0..count).map(move |nth| (own + 1 + nth * (len - 1) / count) % len)
}

impl<'m> Catalogue<'m> {
    pub fn add(&mut self, kind: Kind, place: Span, change: Change, edits: impl IntoIterator<Item = Splice>) {
        let edits = Vec::from_iter(edits);
        if edits.is_empty() || !self.seen.insert(edits.clone()) {
            return;
        }
        let number = self.numbers.entry(self.owner.clone()).or_default();
        *number += 1;
        let id = GoalKind::Mutant.id(format_args!("{}/{number}", self.owner));
        self.mutants.push(Mutant { id, kind, edits, place, change, mutated_part: self.mutated_part });
    }

    fn begin(&mut self, owner: String, mutated_part: MutatedPart) {
        (self.owner, self.mutated_part) = (owner, mutated_part);
    }

    fn machine(&mut self, machine: &'m Machine) {
        let model = self.model;
        for &id in &machine.vars {
            self.begin(model.var_name(id), MutatedPart::Start);
            self.initial_value(&model.vars[id]);
        }
        let mut handled = IndexMap::new();
        for transition in machine.states.iter().flat_map(|&state| &model.states[state].transitions) {
            let transition = &model.transitions[*transition];
            if let Trigger::On(stimulus) = transition.trigger
                && (transition.target.is_some() || !transition.body.is_empty())
            {
                handled.entry(stimulus).or_insert(transition);
            }
        }
        for &id in &machine.states {
            let state = &model.states[id];
            self.begin(model.state_name(id), MutatedPart::State(state.span));
            self.block(&state.entry);
            self.block(&state.exit);
            self.missing_state(machine, id);
            if state.initial.is_none() {
                self.extra_transitions(machine, id, &handled);
            }
            state.transitions.iter().for_each(|&id| self.transition(machine, &model.transitions[id]));
        }
        machine.transitions.iter().for_each(|&id| self.transition(machine, &model.transitions[id]));
    }

    fn initial_value(&mut self, var: &Var) {
        let Value::Scalar(value) = var.initial else { return };
        let instances = self.model.vars.iter().filter(|it| it.initial_span == var.initial_span);
        let fits = |rewrite: Rewrite| {
            instances.clone().all(|it| it.ty.admits(&it.initial.map(&|old| rewrite.of_constant(old))))
        };
        for (rewrite, text) in self.other_values(&var.ty, var.initial_span, Some(value), false) {
            if fits(rewrite) {
                let edit = Splice::new(var.initial_span, text);
                self.add(Kind::WrongAssignment, var.initial_span, Change::Initial(rewrite), [edit]);
            }
        }
    }

    fn transition(&mut self, machine: &'m Machine, transition: &'m Transition) {
        let (model, place) = (self.model, transition.span);
        self.begin(transition.id.clone(), MutatedPart::Head(place));
        if let Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) = transition.trigger {
            self.duration(wait);
        }
        transition.conditions().for_each(|condition| self.expression(condition, Kind::WrongGuard, None));
        if let Some(guard) = &transition.guard {
            let always = Change::Expr(Rewrite::Set(1));
            self.add(Kind::WrongGuard, guard.span, always, [Splice::new(guard.span, "true")]);
        }
        self.add(Kind::MissingTransition, place, Change::Disable, [Splice::removal(model, place)]);

        self.mutated_part = MutatedPart::Body(place);
        let lead = |target: &str| match transition.target_span {
            Some(name) => Splice::new(name, target),
            None => {
                let head = transition.guard.as_ref().map_or(transition.trigger_span, |guard| guard.span);
                Splice::behind(model, head, format!(" -> {target}"))
            }
        };
        let own = transition.target.or(transition.source);
        let position = machine.states.iter().position(|&state| Some(state) == own);
        let others = alternatives(position.unwrap_or(0), machine.states.len());
        // One that stays in its state is also made to enter it again.
        for other in transition.target.is_none().then_some(position.unwrap_or(0)).into_iter().chain(others) {
            let name = model.states[machine.states[other]].span;
            self.add(Kind::WrongTarget, place, Change::Target(Some(name)), [lead(model.text(name))]);
        }
        if let Some(name) = transition.target_span {
            let is_loop = transition.target == transition.source;
            let kind = if is_loop { Kind::TimerNotRestarted } else { Kind::WrongTarget };
            let arrow = Splice::within(model, Span { start: transition.trigger_span.end, ..name }, "->", "");
            let edit = arrow.map(|arrow| Splice::new(Span { end: name.end, ..arrow.span }, ""));
            self.add(kind, place, Change::Target(None), edit);

            let mut extra = String::from("Extra");
            while model.files[name.file].text().contains(&extra) {
                extra.push('_');
            }
            let declaration = Splice::first_in(model, machine.span, &format!("state {extra}"), true);
            self.add(Kind::ExtraState, place, Change::Trap, [lead(&extra), declaration]);
        }
        self.block(&transition.body);
    }

    /// The state is skipped on the way to the one after it. With one way in, that is a wrong target.
    fn missing_state(&mut self, machine: &Machine, id: StateId) {
        let (model, state) = (self.model, &self.model.states[id]);
        let mut onward = state.transitions.iter().filter_map(|&it| model.transitions[it].target);
        let Some(next) = onward.find(|&next| next != id).map(|next| model.states[next].span) else { return };
        let ways_in = own_transitions(model, machine).filter(|transition| transition.target == Some(id));
        let edits =
            Vec::from_iter(ways_in.filter_map(|it| Some(Splice::new(it.target_span?, model.text(next)))));
        if edits.len() > 1 {
            self.add(Kind::MissingState, state.span, Change::Bypass(next), edits);
        }
    }

    /// The innermost state reacts to something that it should ignore, as another state does.
    fn extra_transitions(
        &mut self,
        machine: &Machine,
        id: StateId,
        handled: &IndexMap<Stimulus, &Transition>,
    ) {
        let (model, place) = (self.model, self.model.states[id].span);
        let heard: FxHashSet<Stimulus> = own_transitions(model, machine)
            .filter(|transition| transition.source.is_none_or(|source| model.is_within(id, source)))
            .filter_map(|it| if let Trigger::On(stimulus) = it.trigger { Some(stimulus) } else { None })
            .collect();
        let ignored = Vec::from_iter(handled.iter().filter(|(stimulus, _)| !heard.contains(stimulus)));
        for position in alternatives(ignored.len(), ignored.len() + 1) {
            let original = ignored[position].1;
            let text = one_line(model.text(Span { start: original.trigger_span.start, ..original.span }));
            let edit = Splice::first_in(model, place, text.trim_end_matches(';'), false);
            self.add(Kind::ExtraTransition, place, Change::Copy(original.span), [edit]);
        }
    }

    fn duration(&mut self, wait: Duration) {
        let (model, text) = (self.model, one_line(self.model.text(wait.span)));
        let is_literal =
            text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(char::is_alphanumeric);
        for (by, sign) in [(-1, '-'), (1, '+')] {
            let ticks = wait.ticks.saturating_add_signed(by);
            if (1..=Duration::MAX_TICKS).contains(&ticks) {
                let new = match is_literal {
                    true => model.show_ticks(ticks),
                    false if text.contains('?') => format!("({text}) {sign} {}", model.show_ticks(1)),
                    false => format!("{text} {sign} {}", model.show_ticks(1)),
                };
                self.add(Kind::WrongDelay, wait.span, Change::Delay(by), [Splice::new(wait.span, new)]);
            }
        }
    }

    fn block(&mut self, block: &'m [Stmt]) {
        Stmt::walk(block, &mut |stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &'m Stmt) {
        let (model, place) = (self.model, stmt.span);
        let mut omit = |kind| self.add(kind, place, Change::Omit, [Splice::removal(model, place)]);
        match &stmt.kind {
            StmtKind::Assign { var, indices, op, value } => {
                omit(Kind::MissingAssignment);
                if let Some(op) = *op {
                    let (old, flipped) = match op {
                        BinaryOp::Add => ("+=", ("-=", Some(BinaryOp::Sub))),
                        _ => ("-=", ("+=", Some(BinaryOp::Add))),
                    };
                    for (new, op) in [flipped, ("=", None)] {
                        let edit = Splice::within(model, place, old, new);
                        self.add(Kind::WrongAssignment, place, Change::Assign(op), edit);
                    }
                }
                indices.iter().for_each(|index| self.expression(index, Kind::WrongAssignment, None));
                let receiver = if op.is_some() { &Type::INT } else { &model.vars[*var].ty };
                self.expression(value, Kind::WrongAssignment, Some(receiver));
            }
            StmtKind::Send(event, args) => {
                omit(Kind::MissingOutput);
                self.other_events(place, *event);
                for (arg, param) in args.iter().zip(&model.events[*event].params) {
                    self.expression(arg, Kind::WrongOutput, Some(&param.ty));
                }
            }
            StmtKind::Start(_, wait) => {
                omit(Kind::TimerNotRestarted);
                self.duration(*wait);
            }
            StmtKind::Stop(_) => omit(Kind::TimerNotStopped),
            StmtKind::Let(_, value) => self.expression(value, Kind::WrongAssignment, None),
            StmtKind::If(condition, ..) => self.expression(condition, Kind::WrongGuard, None),
            StmtKind::For(counter, _) => self.counter(counter, Kind::WrongGuard),
        }
    }

    /// Another output, or another message, with the same parameters is sent.
    fn other_events(&mut self, place: Span, sent: EventId) {
        let (model, own) = (self.model, &self.model.events[sent]);
        let is_alike = |other: &Event| {
            std::mem::discriminant(&other.kind) == std::mem::discriminant(&own.kind)
                && other.params.iter().map(|it| &it.ty).eq(own.params.iter().map(|it| &it.ty))
        };
        // The name of a part's event would mean another event in each part.
        let is_shared = |id: EventId| id == sent || model.part_of(&model.events[id].name).is_none();
        let alike =
            Vec::from_iter(model.events.indices().filter(|&id| is_alike(&model.events[id]) && is_shared(id)));
        let path = Span { start: place.start + "send".len() as u32, ..place };
        // Whichever wrong event is sent, the right one is missing, so a few are as good as all.
        for other in alternatives(alike.partition_point(|&id| id < sent), alike.len()).take(2) {
            let edit = Splice::of_path(model, path, model.text(model.events[alike[other]].span));
            self.add(Kind::WrongOutput, place, Change::Send(alike[other]), edit);
        }
    }

    fn definitions(&mut self) {
        let model = self.model;
        let (signals, functions) = read_definitions(model);
        for id in signals {
            self.begin(model.signal_name(id), MutatedPart::Definition);
            self.expression(&model.signals[id].value, Kind::WrongValue, Some(&model.signals[id].ty));
        }
        for function in functions.into_iter().map(|id| &model.functions[id]) {
            self.begin(function.name.clone(), MutatedPart::Definition);
            self.expression(&function.body, Kind::WrongValue, Some(&function.ty));
        }
    }
}

/// The signals and functions that machines read. The others belong to the claims or to the environment.
pub fn read_definitions<'m>(model: &'m Model) -> (BTreeSet<SignalId>, BTreeSet<FunctionId>) {
    let (mut signals, mut functions) = (BTreeSet::new(), BTreeSet::new());
    let mut note = |expr: &'m Expr| {
        model.walk_deep(expr, &mut |expr| match &expr.kind {
            ExprKind::Signal(pick) => signals.extend(pick.options()),
            ExprKind::Call(function, _) => functions.extend([*function]),
            _ => {}
        })
    };
    for (_, machine) in model.behaviour() {
        let states = machine.states.iter().map(|&state| &model.states[state]);
        let blocks = states.flat_map(|state| [&state.entry, &state.exit]);
        for block in blocks.chain(own_transitions(model, machine).map(|transition| &transition.body)) {
            Stmt::walk(block, &mut |stmt| stmt.operands().into_iter().for_each(&mut note));
        }
        own_transitions(model, machine).flat_map(Transition::conditions).for_each(&mut note);
    }
    (signals, functions)
}

/// The transitions of `machine`, without the extra ones of faults.
pub fn own_transitions<'m>(model: &'m Model, machine: &'m Machine) -> impl Iterator<Item = &'m Transition> {
    let of_states = machine.states.iter().flat_map(|&state| &model.states[state].transitions);
    of_states.chain(&machine.transitions).map(|&id| &model.transitions[id])
}
