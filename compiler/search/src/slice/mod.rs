//! Slices: copies of a model with only what some targets depend on.
//!
//! Every run of the whole is, but for steps that change nothing, a run of the slice, so what is proved of a slice
//! is true of the whole. The reverse need not be so: what is cut away can end a run with an error, or stop time.
//! A run of a slice is therefore completed and replayed on the whole.
//!
//! A slice keeps the ids of the whole. What it lacks is still there, with one value or with nothing to do.

mod graph;

use faultweave_model::interp::{Config, Interpreter};
use faultweave_model::ir::*;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use self::graph::{Dependencies, Item, Items};
use crate::{Limits, Scope, Slicing, Target};

/// A target shares the search of a slice that has all the state it needs and no more than so many further bits,
/// or so large a part more. Searching both would cost more than it saves.
const SPARE_BITS: u64 = 2;
const SPARE_PART: u64 = 16;

/// What a slice has of the whole.
pub struct Slice {
    items: Items,
    /// Each `choose` that it has, by its machine and its place.
    choices: FxHashSet<(MachineId, Span)>,
}

/// Splits `targets`, by their positions, into those that are searched for together, each with its slice or with
/// nothing for the whole.
pub fn partition(
    interp: &Interpreter<'_>,
    targets: &[Target],
    scope: &Scope,
    limits: &Limits,
) -> Vec<(Vec<usize>, Option<Slice>)> {
    let all = Dependencies::new(interp, &scope.faults);
    let has_state = |item: &&Item| all.bits(Some(&Items::from([**item]))) > 0;
    let mut alike = IndexMap::<_, Vec<usize>>::new();
    targets.iter().enumerate().for_each(|(at, target)| alike.entry(all.roots(target)).or_default().push(at));
    let mut needs = Vec::from_iter(alike.into_iter().map(|(roots, positions)| {
        let items = roots.filter(|_| limits.check().is_ok()).and_then(|roots| all.of(roots));
        (items.as_ref().map_or(u64::MAX, |it| all.bits(Some(it))), positions, items)
    }));
    needs.sort_by_key(|(bits, ..)| std::cmp::Reverse(*bits));
    let mut parts = vec![(all.bits(None), Vec::new(), None::<Items>)];
    for (bits, positions, items) in needs {
        let Some(items) = items else {
            parts[0].1.extend(positions);
            continue;
        };
        let state = Vec::from_iter(items.iter().filter(has_state));
        let suits = |(size, _, part): &&mut (u64, Vec<usize>, Option<Items>)| match part {
            _ if *size > bits + SPARE_BITS.max(bits / SPARE_PART) => false,
            Some(part) => state.iter().all(|item| part.contains(item)),
            None => scope.slicing != Slicing::Always,
        };
        match parts.iter_mut().find(suits) {
            Some((_, members, part)) => {
                members.extend(positions);
                part.iter_mut().for_each(|part| part.extend(&items));
            }
            None => parts.push((bits, positions, Some(items))),
        }
    }
    parts.retain(|part| !part.1.is_empty());
    // The smallest come first, since their answers are the cheapest.
    let finish = |(_, mut members, items): (u64, Vec<usize>, Option<Items>)| {
        members.sort_unstable();
        (members, items.map(|items| Slice::new(interp.model, items)))
    };
    parts.into_iter().rev().map(finish).collect()
}

/// The model that has only what `targets` depend on, with the runs of it that stand for those of `scope`; nothing if
/// they may depend on anything. It has a move for each that was cut away.
pub fn isolate(whole: &Model, targets: &[Target], scope: &Scope) -> Option<(Model, Scope)> {
    let interp = Interpreter::new(whole);
    let all = Dependencies::new(&interp, &scope.faults);
    let roots = targets.iter().map(|target| all.roots(target)).collect::<Option<Vec<_>>>()?;
    let slice = Slice::new(whole, all.of(roots.into_iter().flatten().collect())?);
    let mut model = slice.cut(whole);
    if model.events.len() == whole.events.len() {
        add_idle_move(&mut model);
    }
    Some((model, slice.scope(scope)))
}

/// Slices of which one has each run-time error of the whole, but for a step with too many transitions. Only the
/// observers among `fallible` can fail. There are none if one would be most of the whole.
pub fn by_place(
    interp: &Interpreter<'_>,
    scope: &Scope,
    fallible: impl Iterator<Item = NodeId>,
) -> Vec<Slice> {
    let all = Dependencies::new(interp, &scope.faults);
    let Some(mut places) = all.places(fallible).into_iter().map(|it| all.of(it)).collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    places.sort_by_cached_key(|items| std::cmp::Reverse(all.bits(Some(items))));
    if places.first().is_some_and(|largest| 4 * all.bits(Some(largest)) > 3 * all.bits(None)) {
        return Vec::new();
    }
    let mut slices = Vec::<Items>::new();
    for items in places {
        let state = Vec::from_iter(items.iter().filter(|&&item| all.bits(Some(&Items::from([item]))) > 0));
        match slices.iter_mut().find(|slice| state.iter().all(|item| slice.contains(item))) {
            Some(slice) => slice.extend(&items),
            None => slices.push(items),
        }
    }
    slices.into_iter().rev().map(|items| Slice::new(interp.model, items)).collect()
}

/// Adds an input that changes nothing.
fn add_idle_move(model: &mut Model) {
    let kind = EventKind::Input { possible: None, weight: 1 };
    model.events.push(Event { name: "any other move".into(), params: Vec::new(), kind, span: Span::NONE });
}

impl Slice {
    fn new(model: &Model, items: Items) -> Slice {
        let mut choices = FxHashSet::default();
        for (machine, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                let operands = stmt.operands().into_iter().filter(|it| it.chooses());
                for operand in operands.filter(|_| items.contains(&Item::Statement(machine, stmt.span))) {
                    operand.walk(&mut |expr| _ = choices.insert((machine, expr.span)));
                }
            });
        }
        Slice { items, choices }
    }

    fn has(&self, item: Item) -> bool {
        self.items.contains(&item)
    }

    pub fn has_choice(&self, machine: MachineId, place: Span) -> bool {
        self.choices.contains(&(machine, place))
    }

    pub fn has_channel(&self, channel: ChannelId) -> bool {
        self.has(Item::Channel(channel))
    }

    /// The runs of the slice that stand for those of `scope`.
    pub fn scope(&self, scope: &Scope) -> Scope {
        Scope {
            faults: scope.faults.iter().copied().filter(|&it| self.has(Item::Fault(it))).collect(),
            ..scope.clone()
        }
    }

    /// The model of the slice.
    pub fn cut(&self, whole: &Model) -> Model {
        let mut model = whole.clone();
        for (machine, block) in model.blocks_mut() {
            Stmt::edit(block, &mut |stmt| self.has(Item::Statement(machine, stmt.span)));
        }
        for (id, transition) in model.transitions.iter_mut_enumerated() {
            transition.target = transition.target.filter(|_| self.has(Item::Control(transition.machine)));
            if !self.has(Item::Transition(id)) {
                (transition.trigger, transition.guard) = (Trigger::When(Expr::truth(false)), None);
            }
        }
        let lists = model.states.iter_mut().map(|it| &mut it.transitions);
        for list in lists.chain(model.machines.iter_mut().map(|it| &mut it.transitions)) {
            list.retain(|&id| self.has(Item::Transition(id)));
        }
        for (_, var) in model.vars.iter_mut_enumerated().filter(|(id, _)| !self.has(Item::Var(*id))) {
            let lo = var.ty.bounds().0;
            (var.ty, var.initial) = (only(&var.ty, lo), var.initial.map(&|_| lo));
        }
        for (_, event) in model.events.iter_mut_enumerated().filter(|(id, _)| !self.has(Item::Event(*id))) {
            event.params.iter_mut().for_each(|param| param.ty = only(&param.ty, param.ty.bounds().0));
            event.kind = EventKind::Output { tolerance: None };
        }
        for (_, channel) in model.channels.iter_mut_enumerated().filter(|(id, _)| !self.has_channel(*id)) {
            (channel.capacity, channel.deadline) = (1, None);
        }
        for (id, fault) in model.faults.iter_mut_enumerated() {
            fault.effects.retain(|effect| self.has(Item::Fault(id)) && self.is_changed_by(&effect.kind));
        }
        for (_, node) in model.nodes.iter_mut_enumerated().filter(|(id, _)| !self.has(Item::Node(*id))) {
            node.gate = Gate::Or(Vec::new());
        }
        // A move that was cut away is still a step to an observer that counts steps.
        if model.nodes.iter().any(|node| node.gate.counts_steps()) {
            add_idle_move(&mut model);
        }
        model
    }

    fn is_changed_by(&self, effect: &EffectKind) -> bool {
        match *effect {
            EffectKind::Override(signal, _) | EffectKind::Hold(signal) => self.has(Item::Signal(signal)),
            EffectKind::Tamper(event, _) | EffectKind::Send(event, _) => self.has(Item::Event(event)),
            EffectKind::Block(transition) | EffectKind::Extra(transition) => {
                self.has(Item::Transition(transition))
            }
            EffectKind::Triggers(fault) => self.has(Item::Fault(fault)),
            EffectKind::Freeze(_) => true,
        }
    }

    /// What the slice has of a configuration of the whole.
    pub fn project(&self, whole: &Interpreter<'_>, slice: &Interpreter<'_>, config: &Config) -> Config {
        let theirs = &whole.wiring;
        let ours = &slice.wiring;
        let mut part = slice.blank();
        for &item in &self.items {
            match item {
                Item::Control(machine) => {
                    part.states[machine] = config.states[machine];
                    let states = whole.model.ancestry(config.states[machine]);
                    states.for_each(|state| {
                        part.clocks[state] = config.clocks[state].min(ours.longest_after[state])
                    });
                }
                Item::Transition(id)
                    if let Some((own, other)) = ours.debounce_slot(id).zip(theirs.debounce_slot(id)) =>
                {
                    part.debounces[own] = config.debounces[other]
                }
                Item::Var(var) => part.vars[var] = config.vars[var].clone(),
                Item::Timer(timer) => part.timers[timer] = config.timers[timer],
                Item::Channel(channel) => part.channels[channel].clone_from(&config.channels[channel]),
                Item::Fault(fault) => part.injected[fault] = config.injected[fault],
                Item::Node(node) => part.nodes[node] = config.nodes[node],
                _ => {}
            }
        }
        let phase = |period| theirs.periods.binary_search(period).map_or(0, |at| config.phases[at]);
        part.phases = ours.periods.iter().map(phase).collect();
        part.delayed =
            config.delayed.iter().filter(|message| self.has(Item::Event(message.event))).cloned().collect();
        let held = theirs.holds.iter().zip(&config.held);
        let held =
            held.filter(|(hold, _)| self.has(Item::Fault(hold.fault)) && self.has(Item::Signal(hold.signal)));
        part.held = held.map(|(_, value)| value.clone()).collect();
        part
    }
}

/// The type of that shape whose scalars are all `value`.
fn only(ty: &Type, value: i64) -> Type {
    match ty {
        Type::Array { element, len, index } => {
            Type::Array { element: only(element, value).into(), len: *len, index: *index }
        }
        _ => Type::Int { lo: value, hi: value },
    }
}
