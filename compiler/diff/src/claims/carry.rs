//! Carries the observers of the old model over to the new.
//!
//! What they read of the system is matched by name. What is part of a claim stays as it was: its constants, its
//! functions, its trees, and the signals that only claims read. Observers that come out the same are one observer.

use std::sync::Arc;

use faultweave_model::ir::*;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// The result, or why there is none.
type Carried<T = ()> = Result<T, String>;

pub struct Carrier<'a> {
    old: &'a Model,
    /// The new model without its claims, and with all that has been carried over.
    model: Model,
    /// The first observer with each [`fingerprint`].
    known: FxHashMap<String, NodeId>,
    /// What stands for each observer of the old side, and of the new.
    old_nodes: IndexVec<NodeId, Carried<NodeId>>,
    new_nodes: IndexVec<NodeId, NodeId>,
    functions: FxHashMap<FunctionId, Carried<FunctionId>>,
    /// The old signals that are part of the claims, with what stands for those that have been carried over.
    helpers: FxHashMap<SignalId, Option<Carried<SignalId>>>,
    vars: IndexMap<String, VarId>,
    signals: IndexMap<String, SignalId>,
    states: IndexMap<String, StateId>,
    faults: IndexMap<String, FaultId>,
}

impl<'a> Carrier<'a> {
    pub fn new(old: &'a Model, new: &Model) -> Self {
        let mut signals = Vec::from_iter(new.signals.indices());
        signals.sort_by_key(|&id| new.signals[id].machine);
        let in_system = FxHashSet::from_iter(
            [old, new]
                .into_iter()
                .flat_map(|model| signals_in_system(model).into_iter().map(|id| model.signal_name(id))),
        );
        let helpers = old.signals.indices().filter(|&id| !in_system.contains(&old.signal_name(id)));
        let mut carrier = Carrier {
            old,
            model: new.clone(),
            known: FxHashMap::default(),
            old_nodes: IndexVec::new(),
            new_nodes: IndexVec::new(),
            functions: FxHashMap::default(),
            helpers: helpers.map(|id| (id, None)).collect(),
            vars: new.vars.indices().map(|id| (new.var_name(id), id)).collect(),
            signals: signals.into_iter().map(|id| (new.signal_name(id), id)).collect(),
            states: new.states.indices().map(|id| (new.state_name(id), id)).collect(),
            faults: new.faults.iter_enumerated().map(|(id, it)| (it.name.clone(), id)).collect(),
        };
        for (id, node) in new.nodes.iter_enumerated() {
            let mut gate = node.gate.clone();
            edit_reads(&mut gate, &mut |read| *read = carrier.new_nodes[*read]);
            let first = *carrier.known.entry(fingerprint(gate)).or_insert(id);
            carrier.new_nodes.push(first);
        }
        for node in &old.nodes {
            let image = carrier.node(node);
            carrier.old_nodes.push(image);
        }
        carrier
    }

    pub fn of_old(&self, node: NodeId) -> Carried<NodeId> {
        self.old_nodes[node].clone()
    }

    pub fn of_new(&self, node: NodeId) -> NodeId {
        self.new_nodes[node]
    }

    /// The new model with the observers of both, and no claims.
    pub fn finish(self) -> Model {
        let mut model = Model {
            trees: IndexVec::new(),
            hazards: IndexVec::new(),
            invariants: Vec::new(),
            responses: Vec::new(),
            properties: Vec::new(),
            scenarios: Vec::new(),
            ..self.model
        };
        model.files.extend(self.old.files.iter().cloned());
        model.nodes.iter_mut().for_each(|node| node.tree = None);
        model.failures.iter_mut().for_each(|row| row.safe = None);
        model
    }

    /// The old files come after the new.
    fn span(&self, span: Span) -> Span {
        Span { file: span.file + self.model.files.len(), ..span }
    }

    pub fn duration(&self, duration: &mut Duration) -> Carried {
        let (ms, tick) = (duration.ticks.saturating_mul(self.old.tick_ms), self.model.tick_ms);
        if !ms.is_multiple_of(tick) || ms / tick > Duration::MAX_TICKS {
            return Err(format!("{} is not a whole number of the new ticks", show_millis(ms)));
        }
        *duration = Duration { ticks: ms / tick, span: self.span(duration.span) };
        Ok(())
    }

    /// An event outside the model can happen whether or not a tree names it.
    pub fn fault(&mut self, id: FaultId) -> Carried<FaultId> {
        let fault = &self.old.faults[id];
        if fault.external && !self.faults.contains_key(&fault.name) {
            let span = self.span(fault.span);
            self.faults.insert(fault.name.clone(), self.model.faults.push(Fault { span, ..fault.clone() }));
        }
        named(&self.faults, &fault.name)
    }

    fn node(&mut self, node: &Node) -> Carried<NodeId> {
        let (mut gate, mut missing) = (node.gate.clone(), Ok(()));
        edit_reads(&mut gate, &mut |read| match self.of_old(*read) {
            Ok(image) => *read = image,
            Err(why) => missing = Err(why),
        });
        missing?;
        match &mut gate {
            Gate::Condition(condition) => self.expr(condition, 0)?,
            Gate::Basic(fault) => *fault = self.fault(*fault)?,
            Gate::Held(time, _) | Gate::Within(time, _) | Gate::Total(time, _) => self.duration(time)?,
            _ => {}
        }
        let span = self.span(node.span);
        let image = self.known.entry(fingerprint(gate.clone()));
        Ok(*image.or_insert_with(|| self.model.nodes.push(Node { gate, span, ..node.clone() })))
    }

    /// `indices` is how many indices follow the expression: an array may then have another length.
    fn expr(&mut self, expr: &mut Expr, indices: usize) -> Carried {
        let old = self.old;
        if let ExprKind::Quantified(_, counter, body) = &mut expr.kind
            && let Type::Enum { .. } = counter.lo.ty
        {
            let ty = self.ty(&counter.lo.ty)?;
            for (end, value) in [(&mut counter.lo, ty.bounds().0), (&mut counter.hi, ty.bounds().1)] {
                *end =
                    Expr { kind: ExprKind::Literal(Value::Scalar(value)), ty: ty.clone(), span: Span::NONE };
            }
            self.expr(body, 0)?;
        } else if let ExprKind::Index(array, index) = &mut expr.kind {
            self.expr(array, indices + 1)?;
            self.expr(index, 0)?;
        } else {
            expr.operands_mut().into_iter().try_for_each(|operand| self.expr(operand, 0))?;
        }
        let declared = match &mut expr.kind {
            ExprKind::Var(pick) => {
                *pick = picked(pick, &self.vars, |id| old.var_name(id))?;
                Some(self.model.vars[pick.options()[0]].ty.clone())
            }
            ExprKind::Signal(pick) => {
                *pick = self.signal(pick)?;
                Some(self.model.signals[pick.options()[0]].ty.clone())
            }
            ExprKind::Call(function, _) => {
                *function = self.function(*function)?;
                None
            }
            ExprKind::Index(array, _) => match &array.ty {
                Type::Array { element, .. } => Some(Type::clone(element)),
                _ => None,
            },
            other => self.reference(other, &expr.ty).map(|()| None)?,
        };
        expr.ty = match declared {
            Some(ty) if self.fits(&expr.ty, &ty, indices) => ty,
            Some(_) => return Err(format!("`{}` has another type", old.quote(expr.span))),
            None => self.ty(&expr.ty)?,
        };
        expr.span = self.span(expr.span);
        Ok(())
    }

    /// Carries over a literal, or what names a state, fault, channel or event.
    fn reference(&mut self, kind: &mut ExprKind, ty: &Type) -> Carried {
        let old = self.old;
        match kind {
            ExprKind::Literal(value) => *value = self.value(ty, value)?,
            ExprKind::InState(pick) => *pick = picked(pick, &self.states, |id| old.state_name(id))?,
            ExprKind::Active(pick) => *pick = picked(pick, &self.faults, |id| old.faults[id].name.clone())?,
            ExprKind::Len(channel) => {
                let name = &old.channels[*channel].name;
                *channel = self.model.channels.position(|it| it.name == *name).ok_or_else(|| lacks(name))?;
            }
            ExprKind::Sent(event, filter) => {
                let Event { name, params, .. } = &old.events[*event];
                *event = self.model.events.position(|it| it.name == *name).ok_or_else(|| lacks(name))?;
                if filter.is_some() && !self.all_fit(params, &self.model.events[*event].params) {
                    return Err(format!("`{name}` has other parameters"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn function(&mut self, id: FunctionId) -> Carried<FunctionId> {
        if let Some(known) = self.functions.get(&id) {
            return known.clone();
        }
        let own = &self.old.functions[id];
        let namesake = self.model.functions.position(|it| {
            it.name == own.name && self.fits(&own.ty, &it.ty, 0) && self.all_fit(&own.params, &it.params)
        });
        let mut function = Function { span: self.span(own.span), ..own.clone() };
        let carried = self.expr(&mut function.body, 0).and_then(|()| {
            let mut types = function.params.iter_mut().map(|it| &mut it.ty).chain([&mut function.ty]);
            types.try_for_each(|ty| self.ty(ty).map(|carried| *ty = carried))
        });
        let image = match (carried, namesake) {
            (Ok(()), Some(it)) if is_same(&function.body, &self.model.functions[it].body) => Ok(it),
            (Ok(()), _) => Ok(self.model.functions.push(function)),
            (Err(why), _) => namesake.ok_or(why),
        };
        self.functions.insert(id, image.clone());
        image
    }

    fn signal(&mut self, pick: &Pick<SignalId>) -> Carried<Pick<SignalId>> {
        let old = self.old;
        if !pick.options().iter().all(|id| self.helpers.contains_key(id)) {
            return picked(pick, &self.signals, |id| old.signal_name(id));
        }
        let images = pick.options().iter().map(|&id| self.helper(id)).collect::<Carried<Arc<[_]>>>()?;
        let is_unchanged = |(&id, image)| self.signals.get(&old.signal_name(id)) == Some(image);
        match pick {
            _ if pick.options().iter().zip(images.iter()).all(is_unchanged) => {
                picked(pick, &self.signals, |id| old.signal_name(id))
            }
            Pick::One(_) => Ok(Pick::One(images[0])),
            Pick::Indexed { index, first, .. } => {
                Ok(Pick::Indexed { index: index.clone(), first: *first, options: images })
            }
        }
    }

    /// What stands for a signal that only claims read.
    fn helper(&mut self, id: SignalId) -> Carried<SignalId> {
        if let Some(Some(known)) = self.helpers.get(&id) {
            return known.clone();
        }
        let (own, name) = (&self.old.signals[id], self.old.signal_name(id));
        let namesake = self.signals.get(&name).copied();
        let mut signal = Signal { name, machine: None, span: self.span(own.span), ..own.clone() };
        let image = match (self.expr(&mut signal.value, 0).and_then(|()| self.ty(&signal.ty)), namesake) {
            (Ok(_), Some(it)) if is_same(&signal.value, &self.model.signals[it].value) => Ok(it),
            (Ok(ty), _) => Ok(self.model.signals.push(Signal { ty, ..signal })),
            (Err(why), _) => namesake.ok_or(why),
        };
        self.helpers.insert(id, Some(image.clone()));
        image
    }

    /// The enum of that name. One that the new side lacks is added.
    fn enumeration(&mut self, id: EnumId) -> EnumId {
        let own = &self.old.enums[id];
        let known = self.model.enums.position(|it| it.name == own.name);
        known.unwrap_or_else(|| self.model.enums.push(Enum { span: Span::NONE, ..own.clone() }))
    }

    fn ty(&mut self, ty: &Type) -> Carried<Type> {
        Ok(match ty {
            Type::Bool | Type::Int { .. } => ty.clone(),
            Type::Enum { id, .. } => {
                let id = self.enumeration(*id);
                Type::Enum { id, len: self.model.enums[id].values.len() as u32 }
            }
            Type::Array { element, len, index: old_index } => {
                let index = old_index.map(|id| self.enumeration(id));
                if let Some((old, new)) = old_index.zip(index)
                    && self.old.enums[old].values != self.model.enums[new].values
                {
                    return Err(format!("`{}` has other values", self.old.enums[old].name));
                }
                Type::Array { element: Arc::new(self.ty(element)?), len: *len, index }
            }
        })
    }

    fn value(&mut self, ty: &Type, value: &Value) -> Carried<Value> {
        match ty {
            Type::Bool | Type::Int { .. } => Ok(value.clone()),
            Type::Enum { id, .. } => {
                let (own, new) = (&self.old.enums[*id], self.enumeration(*id));
                let name = &own.values[value.scalar() as usize];
                let position = self.model.enums[new].values.iter().position(|it| it == name);
                position
                    .map(|it| Value::Scalar(it as i64))
                    .ok_or_else(|| lacks(&format!("{}.{name}", own.name)))
            }
            Type::Array { element, .. } => value
                .items()
                .iter()
                .map(|item| self.value(element, item))
                .collect::<Carried<_>>()
                .map(Value::Array),
        }
    }

    /// Whether what had the type `old` can have the type `new`, where so many `indices` follow it.
    fn fits(&self, old: &Type, new: &Type, indices: usize) -> bool {
        match (old, new) {
            (Type::Bool, Type::Bool) | (Type::Int { .. }, Type::Int { .. }) => true,
            (Type::Enum { id: old, .. }, Type::Enum { id: new, .. }) => {
                self.old.enums[*old].name == self.model.enums[*new].name
            }
            (
                Type::Array { element, len, index },
                Type::Array { element: new_element, len: new_len, index: new_index },
            ) => {
                let enums = [index.map(|it| &self.old.enums[it]), new_index.map(|it| &self.model.enums[it])];
                let [old_name, new_name] = enums.map(|it| it.map(|it| &it.name));
                let [old_values, new_values] = enums.map(|it| it.map(|it| &it.values));
                old_name == new_name
                    && (indices > 0 || len == new_len && old_values == new_values)
                    && self.fits(element, new_element, indices.saturating_sub(1))
            }
            _ => false,
        }
    }

    fn all_fit(&self, old: &[Param], new: &[Param]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.fits(&old.ty, &new.ty, 0))
    }
}

fn lacks(name: &str) -> String {
    format!("the new spec has no `{name}`")
}

fn named<Id: Copy>(ids: &IndexMap<String, Id>, name: &str) -> Carried<Id> {
    ids.get(name).copied().ok_or_else(|| lacks(name))
}

/// The same pick among the `new` ids. An index picks among all the instances that there now are.
fn picked<Id: Copy>(
    pick: &Pick<Id>,
    new: &IndexMap<String, Id>,
    name: impl Fn(Id) -> String,
) -> Carried<Pick<Id>> {
    let names = Vec::from_iter(pick.options().iter().map(|&id| name(id)));
    let Pick::Indexed { index, first: old_start, .. } = pick else {
        return named(new, &names[0]).map(Pick::One);
    };
    let (first, last) = (pieces(&names[0]), pieces(&names[names.len() - 1]));
    // The indices that the pick runs through. With one instance, that can only be told if there is one index.
    let is_free =
        |at: usize| if names.len() == 1 { first.len() == 3 && at == 1 } else { first[at] != last[at] };
    let members = Vec::from_iter(new.iter().filter(|(name, _)| {
        let own = pieces(name);
        own.len() == first.len() && (0..own.len()).all(|at| is_free(at) || own[at] == first[at])
    }));
    let free = Vec::from_iter((0..first.len()).filter(|&at| is_free(at)));
    let number = |name: &str, at: usize| pieces(name)[at].parse::<i64>().ok();
    let start = match (&free[..], members.first()) {
        (_, None) => return Err(lacks(&names[0])),
        (&[at], Some((name, _))) if !matches!(index.kind, ExprKind::Position(_)) => {
            let start = Some(number(name, at)).filter(|it| it.is_some() == number(&names[0], at).is_some());
            start.ok_or_else(|| lacks(&names[0]))?.unwrap_or(0)
        }
        _ if members.iter().map(|it| it.0).eq(&names) => *old_start,
        _ => return Err(format!("`{}` has other instances in the new spec", without_indices(&names[0]))),
    };
    Ok(Pick::Indexed {
        index: index.clone(),
        first: start,
        options: members.iter().map(|it| *it.1).collect(),
    })
}

/// The indices in a name such as `Car[1].speed`, and what stands around them.
fn pieces(name: &str) -> Vec<&str> {
    name.split(['[', ',', ']']).collect()
}

/// The signals that a machine, an input or a fault reads or falsifies.
fn signals_in_system(model: &Model) -> FxHashSet<SignalId> {
    let (mut signals, mut roots) = (FxHashSet::default(), Vec::new());
    roots.extend(model.transitions.iter().flat_map(Transition::conditions));
    model.blocks().for_each(|(_, block)| Stmt::walk(block, &mut |stmt| roots.extend(stmt.operands())));
    roots.extend(model.faults.iter().flat_map(|fault| &fault.possible));
    for event in &model.events {
        roots.extend(if let EventKind::Input { possible, .. } = &event.kind {
            possible.as_ref()
        } else {
            None
        });
    }
    for effect in model.faults.iter().flat_map(|fault| &fault.effects) {
        if let EffectKind::Override(signal, _) | EffectKind::Hold(signal) = effect.kind {
            signals.insert(signal);
            roots.push(&model.signals[signal].value);
        }
    }
    for root in roots {
        model.walk_deep(root, &mut |expr| {
            signals.extend(if let ExprKind::Signal(pick) = &expr.kind { pick.options() } else { &[] });
        });
    }
    signals
}

/// Visits each observer that `gate` reads.
fn edit_reads(gate: &mut Gate, visit: &mut impl FnMut(&mut NodeId)) {
    match gate {
        Gate::Condition(condition) => condition.edit(&mut |expr| {
            if let ExprKind::Node(node) = &mut expr.kind {
                visit(node);
            }
        }),
        Gate::Basic(_) | Gate::Sequence(_) => {}
        Gate::And(all) | Gate::Or(all) | Gate::AtLeast(_, all) | Gate::Pand(all) => {
            all.iter_mut().for_each(visit)
        }
        Gate::Xor(a, b) | Gate::Inhibit(a, b) => [a, b].into_iter().for_each(visit),
        Gate::Same(a)
        | Gate::Not(a)
        | Gate::Latched(a)
        | Gate::Held(_, a)
        | Gate::Within(_, a)
        | Gate::Total(_, a) => visit(a),
    }
}

/// What a gate computes, wherever it is written.
fn fingerprint(mut gate: Gate) -> String {
    match &mut gate {
        Gate::Condition(condition) => condition.edit(&mut |expr| {
            expr.span = Span::NONE;
            expr.ty = Type::Bool;
        }),
        Gate::Held(time, _) | Gate::Within(time, _) | Gate::Total(time, _) => time.span = Span::NONE,
        _ => {}
    }
    serde_json::to_string(&gate).expect("a gate has only strings as keys")
}

fn is_same(a: &Expr, b: &Expr) -> bool {
    fingerprint(Gate::Condition(a.clone())) == fingerprint(Gate::Condition(b.clone()))
}
