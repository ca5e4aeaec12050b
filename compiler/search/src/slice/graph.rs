//! What each part of a model depends on.
//!
//! States, transitions, events, faults and statements are the nodes of a graph, with an edge to all that can decide
//! what each does. A target's slice is all that can be reached from what it reads: its cone of influence. The graph
//! comes from the text alone, so it may keep more than is needed.

use std::collections::{BTreeMap, BTreeSet};

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;

use crate::Target;

/// A part of a model that a slice has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    /// The state that a machine is in, and its time there.
    Control(MachineId),
    /// Whether and when the transition is taken.
    Transition(TransitionId),
    Var(VarId),
    Timer(TimerId),
    /// Whether, when and with which arguments it is sent or arrives.
    Event(EventId),
    Channel(ChannelId),
    Signal(SignalId),
    Function(FunctionId),
    /// Whether it is active.
    Fault(FaultId),
    Node(NodeId),
    /// That the statement there is run, and what its locals are.
    Statement(MachineId, Span),
}

pub type Items = BTreeSet<Item>;
type Locals = BTreeMap<Local, Vec<Item>>;

pub struct Dependencies<'a> {
    interp: &'a Interpreter<'a>,
    /// The faults that can be active.
    possible: IndexVec<FaultId, bool>,
    needs: BTreeMap<Item, Vec<Item>>,
}

/// The value of an expression of literals.
fn constant(expr: &Expr) -> Option<i64> {
    match &expr.kind {
        ExprKind::Literal(Value::Scalar(n)) => Some(*n),
        ExprKind::Unary(op, a) => op.apply(constant(a)?),
        ExprKind::Binary(op, a, b) => op.apply(constant(a)?, constant(b)?),
        _ => None,
    }
}

/// What `pick` can pick.
fn picked<Id: Copy>(pick: &Pick<Id>) -> impl Iterator<Item = Id> {
    let position = match pick {
        Pick::Indexed { index, first, .. } => {
            constant(index).and_then(|at| usize::try_from(at.checked_sub(*first)?).ok())
        }
        Pick::One(_) => None,
    };
    let one = position.and_then(|at| pick.options().get(at));
    one.map_or(pick.options(), std::slice::from_ref).iter().copied()
}

/// What two transitions of a machine share if taking one can keep the other from being tried, in the same offer.
fn offer(transition: &Transition) -> Option<(Option<Stimulus>, Option<StateId>, u64)> {
    match transition.trigger {
        Trigger::On(stimulus) => Some((Some(stimulus), None, 0)),
        Trigger::After(wait) => Some((None, transition.source, wait.ticks)),
        Trigger::Every(period) => Some((None, None, period.ticks)),
        Trigger::When(_) | Trigger::Debounce(..) => None,
    }
}

impl<'a> Dependencies<'a> {
    /// Those of the runs that inject only `faults`. The effects of the others are left out.
    pub fn new(interp: &'a Interpreter<'a>, faults: &[FaultId]) -> Self {
        let (model, wiring) = (interp.model, &interp.wiring);
        let mut possible = index_vec::index_vec![false; model.faults.len()];
        faults.iter().flat_map(|&fault| &wiring.activates[fault]).for_each(|&fault| possible[fault] = true);
        let mut all = Dependencies { interp, possible, needs: BTreeMap::new() };
        model.behaviour().for_each(|(machine, _)| all.add_machine(machine));
        for (id, event) in model.events.iter_enumerated() {
            match &event.kind {
                EventKind::Input { possible, .. } => all.add_reads(Item::Event(id), possible),
                // A message waits behind all others on its channel.
                &EventKind::Message { via: Some(channel) } => {
                    all.tie(Item::Event(id), Item::Channel(channel))
                }
                _ => {}
            }
        }
        model.signals.iter_enumerated().for_each(|(id, it)| all.add_reads(Item::Signal(id), [&it.value]));
        model.functions.iter_enumerated().for_each(|(id, it)| all.add_reads(Item::Function(id), [&it.body]));
        Vec::from_iter(model.faults.indices().filter(|&it| all.possible[it]))
            .into_iter()
            .for_each(|it| all.add_fault(it));
        model.nodes.iter_enumerated().for_each(|(id, node)| all.add_node(id, &node.gate));
        all
    }

    fn add(&mut self, item: Item, needs: impl IntoIterator<Item = Item>) {
        self.needs.entry(item).or_default().extend(needs);
    }

    fn tie(&mut self, a: Item, b: Item) {
        self.add(a, [b]);
        self.add(b, [a]);
    }

    fn add_reads<'e>(&mut self, item: Item, exprs: impl IntoIterator<Item = &'e Expr>) {
        let mut needs = Vec::new();
        exprs.into_iter().for_each(|expr| self.reads(expr, &Locals::new(), &mut needs));
        self.add(item, needs);
    }

    fn reads(&self, expr: &Expr, locals: &Locals, needs: &mut Vec<Item>) {
        let model = self.interp.model;
        match &expr.kind {
            ExprKind::Local(local) => needs.extend(locals.get(local).into_iter().flatten()),
            ExprKind::Var(pick) => needs.extend(picked(pick).map(Item::Var)),
            ExprKind::Signal(pick) => needs.extend(picked(pick).map(Item::Signal)),
            ExprKind::InState(pick) => {
                needs.extend(picked(pick).map(|it| Item::Control(model.states[it].machine)))
            }
            ExprKind::Active(pick) => {
                needs.extend(picked(pick).filter(|&it| self.possible[it]).map(Item::Fault))
            }
            ExprKind::Len(channel) => needs.push(Item::Channel(*channel)),
            ExprKind::Sent(event, _) => needs.push(Item::Event(*event)),
            ExprKind::Node(node) | ExprKind::Previously(node) => needs.push(Item::Node(*node)),
            ExprKind::Took(transition) => needs.push(Item::Transition(*transition)),
            ExprKind::Call(function, _) => needs.push(Item::Function(*function)),
            // An operand that is never evaluated is not read.
            ExprKind::Logic(op, a, _) if constant(a) == Some((*op == LogicOp::Or).into()) => return,
            ExprKind::If(condition, a, b) if let Some(holds) = constant(condition) => {
                return self.reads(if holds != 0 { a } else { b }, locals, needs);
            }
            _ => {}
        }
        expr.operands().into_iter().for_each(|operand| self.reads(operand, locals, needs));
    }

    fn add_machine(&mut self, machine: MachineId) {
        let (model, control) = (self.interp.model, Item::Control(machine));
        let states = &model.machines[machine].states;
        for block in states.iter().flat_map(|&state| [&model.states[state].entry, &model.states[state].exit])
        {
            self.add_block(machine, block, control, &mut Locals::new());
        }
        let mut rivals = BTreeMap::<_, Vec<TransitionId>>::new();
        for &id in &self.interp.wiring.tried[machine] {
            let (transition, item) = (&model.transitions[id], Item::Transition(id));
            if transition.fault.is_some_and(|fault| !self.possible[fault]) {
                continue;
            }
            let has_clock = matches!(transition.trigger, Trigger::After(_) | Trigger::Debounce(..));
            let in_state =
                (transition.source.is_some() && (states.len() > 1 || has_clock)).then_some(control);
            let stimulus = match transition.trigger {
                Trigger::On(Stimulus::Event(event)) => Some(Item::Event(event)),
                Trigger::On(Stimulus::Timer(timer)) => Some(Item::Timer(timer)),
                _ => None,
            };
            let stoppers =
                self.interp.wiring.blockers[id].iter().chain(&self.interp.wiring.freezers[machine]);
            let faults =
                Vec::from_iter(stoppers.chain(&transition.fault).copied().filter(|&it| self.possible[it]));
            self.add(item, in_state.into_iter().chain(stimulus).chain(faults.into_iter().map(Item::Fault)));
            self.add_reads(item, transition.conditions());
            self.add(control, transition.target.map(|_| item));
            self.add_block(machine, &transition.body, item, &mut Locals::new());
            if let Some(earlier) = offer(transition).map(|offer| rivals.entry(offer).or_default()) {
                // Each needs the one before it, and so all that are tried earlier.
                self.add(item, earlier.last().copied().map(Item::Transition));
                earlier.push(id);
            }
        }
    }

    /// `context` is what decides that the block is run.
    fn add_block(&mut self, machine: MachineId, block: &[Stmt], context: Item, locals: &mut Locals) {
        for stmt in block {
            let (item, mut needs) = (Item::Statement(machine, stmt.span), vec![context]);
            stmt.operands().into_iter().for_each(|operand| self.reads(operand, locals, &mut needs));
            self.add(item, needs);
            match &stmt.kind {
                // A statement that is kept has its whole effect, so it and what it changes need each other.
                StmtKind::Assign { var, .. } => self.tie(item, Item::Var(*var)),
                StmtKind::Send(event, _) => self.tie(item, Item::Event(*event)),
                StmtKind::Start(timer, _) | StmtKind::Stop(timer) => self.tie(item, Item::Timer(*timer)),
                StmtKind::Let(local, _) => drop(locals.insert(*local, vec![item])),
                StmtKind::If(_, then, otherwise) => [then, otherwise]
                    .into_iter()
                    .for_each(|block| self.add_block(machine, block, item, locals)),
                StmtKind::For(_, body) => self.add_block(machine, body, item, locals),
            }
        }
    }

    fn add_fault(&mut self, id: FaultId) {
        let (fault, item) = (&self.interp.model.faults[id], Item::Fault(id));
        self.add_reads(item, &fault.possible);
        for effect in &fault.effects {
            let (changed, exprs) = match &effect.kind {
                EffectKind::Override(signal, value) => (Item::Signal(*signal), std::slice::from_ref(value)),
                EffectKind::Hold(signal) => (Item::Signal(*signal), &[][..]),
                EffectKind::Tamper(event, Tamper::Drop(condition)) => {
                    (Item::Event(*event), condition.as_slice())
                }
                EffectKind::Tamper(event, Tamper::Corrupt(args)) | EffectKind::Send(event, args) => {
                    (Item::Event(*event), &args[..])
                }
                EffectKind::Tamper(event, _) => (Item::Event(*event), &[][..]),
                EffectKind::Triggers(other) => (Item::Fault(*other), &[][..]),
                EffectKind::Block(_) | EffectKind::Freeze(_) | EffectKind::Extra(_) => continue,
            };
            self.add(changed, [item]);
            self.add_reads(changed, exprs);
        }
    }

    fn add_node(&mut self, id: NodeId, gate: &Gate) {
        let item = Item::Node(id);
        self.add(item, gate.inputs().into_iter().map(Item::Node));
        match gate {
            Gate::Condition(condition) => self.add_reads(item, [condition]),
            &Gate::Basic(fault) => self.add(item, self.possible[fault].then_some(Item::Fault(fault))),
            Gate::Sequence(sequence) => {
                self.add(
                    item,
                    sequence.sites().map(|site| match site {
                        Site::Tried(id) | Site::Watched(id) | Site::Taken(id) => Item::Transition(id),
                        Site::Statement(machine, span) => Item::Statement(machine, span),
                    }),
                );
                for SiteVisit { site, condition } in sequence.stages.iter().flatten() {
                    self.add_reads(item, condition);
                    // Its condition may read any local of the place.
                    if let (Site::Statement(machine, _), Some(_)) = (site, condition) {
                        let mut lets = Vec::new();
                        for (_, block) in self.interp.model.blocks().filter(|it| it.0 == *machine) {
                            Stmt::walk(block, &mut |stmt| {
                                lets.extend(matches!(stmt.kind, StmtKind::Let(..)).then_some(stmt.span))
                            });
                        }
                        self.add(item, lets.into_iter().map(|span| Item::Statement(*machine, span)));
                    }
                }
            }
            _ => {}
        }
    }

    /// What `target` reads; nothing if it may depend on anything. Most transitions of a machine give the same.
    pub fn roots(&self, target: &Target) -> Option<Items> {
        // A transition that needs the state and changes it depends on just what the state does.
        let root = |&id: &TransitionId| {
            let (transition, item) = (&self.interp.model.transitions[id], Item::Transition(id));
            let control = Item::Control(transition.machine);
            let needs_state = self.needs.get(&item).is_some_and(|needs| needs.contains(&control));
            if needs_state && transition.target.is_some() { control } else { item }
        };
        match target {
            Target::Node(node) => Some([Item::Node(*node)].into()),
            Target::Took(any) => Some(any.iter().map(root).collect()),
            Target::Error | Target::Deadlock | Target::OutputMismatch(_) => None,
        }
    }

    /// What is evaluated of its own accord, in groups: each machine, input and fault, and each of `nodes`. A run-time error
    /// is in one of those, or in what it reads.
    pub fn places(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<Items> {
        let model = self.interp.model;
        let mut places = indexmap::IndexMap::<Item, Items>::new();
        for (&item, needs) in &self.needs {
            let place = match item {
                Item::Control(machine) | Item::Statement(machine, _) => Item::Control(machine),
                Item::Transition(id) => Item::Control(model.transitions[id].machine),
                // A fault's expressions count as part of what they change.
                Item::Signal(_) if !needs.iter().any(|it| matches!(it, Item::Fault(_))) => continue,
                Item::Event(_) | Item::Fault(_) | Item::Signal(_) => item,
                Item::Var(_) | Item::Timer(_) | Item::Channel(_) | Item::Function(_) | Item::Node(_) => {
                    continue;
                }
            };
            places.entry(place).or_default().insert(item);
        }
        places.into_values().chain(nodes.map(|node| [Item::Node(node)].into())).collect()
    }

    /// All that `roots` depend on; nothing if that may be anything.
    pub fn of(&self, roots: Items) -> Option<Items> {
        let (model, mut pending) = (self.interp.model, Vec::from_iter(roots));
        let mut items = Items::new();
        while let Some(item) = pending.pop() {
            if items.insert(item) {
                pending.extend(self.needs.get(&item).into_iter().flatten());
            }
        }
        // Each transition, however unrelated, has the `when`s tried once more. Two such tries can tell.
        let is_retried = |site: &Site| matches!(site, Site::Tried(id) if matches!(model.transitions[*id].trigger, Trigger::When(_)));
        let counts_rounds = |item: &Item| match item {
            Item::Node(node)
                if let Gate::Sequence(Sequence { stages, breakers }) = &model.nodes[*node].gate =>
            {
                let retried =
                    stages.iter().filter(|stage| stage.iter().any(|visit| is_retried(&visit.site))).count();
                retried + usize::from(breakers.iter().any(is_retried)) > 1
            }
            _ => false,
        };
        (!items.iter().any(counts_rounds)).then_some(items)
    }

    /// About how many bits of state `items` have; those of the whole model if none are given.
    pub fn bits(&self, items: Option<&Items>) -> u64 {
        let (model, wiring) = (self.interp.model, &self.interp.wiring);
        let bits = |n: u64| u64::from(u64::BITS - n.leading_zeros());
        let of_type = |ty: &Type| bits(ty.bounds().1.abs_diff(ty.bounds().0)) * ty.cells() as u64;
        let of = |item: &Item| match *item {
            Item::Control(machine) => {
                let states = &model.machines[machine].states;
                bits(states.len() as u64 - 1)
                    + bits(states.iter().map(|&it| wiring.longest_after[it]).max().unwrap_or(0))
            }
            Item::Transition(id) if let Trigger::Debounce(_, wait) = model.transitions[id].trigger => {
                bits(wait.ticks)
            }
            Item::Var(var) => of_type(&model.vars[var].ty),
            Item::Timer(timer) => bits(wiring.longest_start[timer]),
            Item::Channel(channel) => 2 * u64::from(model.channels[channel].capacity),
            Item::Fault(_) => 1,
            _ => 0,
        };
        items.map_or_else(|| self.needs.keys().map(of).sum(), |items| items.iter().map(of).sum())
    }
}
