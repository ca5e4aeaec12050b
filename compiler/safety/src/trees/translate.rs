//! The trees of a model as a [`Forest`].
//!
//! What must not be counted twice is one event: all events that are bound to one fault, or to one condition.
//! A condition is taken apart if it is only about faults and states no figure, or if another event reads its faults too.

use faultweave_fta::{self as fta, Forest, Kind, Law, Stated, Ties, Top};
use faultweave_model::ir::{
    EffectKind, Expr, ExprKind, FaultId, Figure, Gate, Model, Node, NodeId, Pick, TreeId,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::condition::Formula;
use super::identity::{Identities, Identity};
use super::{groups, law};

/// Some trees of a model.
pub struct Translation {
    /// The trees, in the order asked for.
    pub forest: Forest,
    /// What stands for each node of the model that they read.
    pub nodes: FxHashMap<NodeId, fta::NodeId>,
    /// The basic event of each fault and condition.
    events: Vec<(Source, fta::NodeId)>,
}

/// What an event is bound to.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Fault(FaultId),
    Condition(Identity),
}

/// A basic event.
struct Event {
    id: fta::NodeId,
    /// The figure that a tree's event has stated for it.
    stated: Option<Figure>,
    /// `Tree.event`, if it is named after a tree's event.
    full_name: Option<String>,
}

struct Translator<'a, 'b> {
    model: &'a Model,
    identities: &'b mut Identities<'a>,
    forest: Forest,
    events: IndexMap<Source, Event>,
    /// For each fault, those that name it in a `triggers`.
    triggered_by: FxHashMap<FaultId, Vec<FaultId>>,
    /// The events whose conditions are taken apart.
    formulas: FxHashMap<NodeId, Formula>,
}

/// Translates `trees`. A node keeps its bare name unless another that they read has it too.
pub fn translate(model: &Model, trees: &[TreeId]) -> Translation {
    translate_with(model, trees, &mut Identities::new(model))
}

fn translate_with<'a>(model: &'a Model, trees: &[TreeId], identities: &mut Identities<'a>) -> Translation {
    let cone = model.cone(trees.iter().map(|&tree| model.trees[tree].top));
    let read = || cone.iter().map(|&id| (id, &model.nodes[id]));
    let mut bearers = FxHashMap::<_, usize>::default();
    read().for_each(|(_, node)| *bearers.entry(node.name.as_deref()).or_default() += 1);
    let name = |id: NodeId, node: &Node| match (node.name.as_deref(), node.tree.map(|it| &model.trees[it])) {
        (_, Some(tree)) if tree.top == id => tree.claim.name.clone(),
        (Some(name), Some(tree)) if bearers[&Some(name)] > 1 => format!("{}.{name}", tree.claim.name),
        (name, _) => name.unwrap_or_default().to_owned(),
    };

    let mut it = Translator {
        model,
        identities,
        forest: Forest::default(),
        events: IndexMap::new(),
        triggered_by: FxHashMap::default(),
        formulas: FxHashMap::default(),
    };
    for (fault, effect) in
        model.faults.iter_enumerated().flat_map(|(id, it)| it.effects.iter().map(move |it| (id, it)))
    {
        if let EffectKind::Triggers(other) = effect.kind {
            it.triggered_by.entry(other).or_default().push(fault);
        }
    }
    it.take_apart(read());
    // Events come first, so that a fault takes the name of its event even if a formula names the fault earlier.
    let mut nodes: FxHashMap<_, _> =
        read().filter_map(|(id, node)| Some((id, it.event(id, node, &name(id, node))?))).collect();
    for (id, node) in read() {
        let image = match (nodes.get(&id), fault_of(node)) {
            (Some(_), Some(fault)) => it.active(fault),
            (Some(&event), None) => event,
            (None, _) => {
                let kind = it.gate(id, node.gate.inputs().iter().map(|input| nodes[input]).collect());
                let image =
                    it.forest.nodes.push(fta::Node { name: name(id, node), title: node.title.clone(), kind });
                it.state_figure(id, image);
                image
            }
        };
        nodes.insert(id, image);
    }
    for tree in trees.iter().map(|&tree| &model.trees[tree]) {
        it.forest.tops.push(Top {
            name: tree.claim.name.clone(),
            title: tree.claim.title.clone(),
            node: nodes[&tree.top],
        });
    }
    it.let_pass();
    it.forest.groups = groups(model, |fault| it.events.get(&Source::Fault(fault)).map(|it| it.id));
    it.tell_apart();
    let events = it.events.into_iter().map(|(source, event)| (source, event.id)).collect();
    Translation { forest: it.forest, nodes, events }
}

/// An event that has one figure in one tree and another in a second, with the names of those trees.
pub fn disputed(model: &Model) -> Option<(String, [&str; 2])> {
    let mut known = FxHashMap::<Source, (Law, &str)>::default();
    let mut identities = Identities::new(model);
    for (id, tree) in model.trees.iter_enumerated() {
        let Translation { forest, events, .. } = translate_with(model, &[id], &mut identities);
        for (source, event) in events {
            let node = &forest.nodes[event];
            let Some(law) = node.law().filter(|it| !matches!(it, Law::Unknown(_))) else { continue };
            let (earlier, other) = known.entry(source).or_insert_with(|| (law.clone(), &tree.claim.name));
            if earlier != law {
                return Some((node.name.clone(), [other, &tree.claim.name]));
            }
        }
    }
    None
}

/// The fault that an event is, or is bound to.
fn fault_of(node: &Node) -> Option<FaultId> {
    match node.gate {
        Gate::Basic(fault) | Gate::Condition(Expr { kind: ExprKind::Active(Pick::One(fault)), .. }) => {
            Some(fault)
        }
        _ => None,
    }
}

/// `roots` and the nodes beneath them, but not those beneath a node that `is_end`.
fn down_to(
    forest: &Forest,
    roots: impl Iterator<Item = fta::NodeId>,
    is_end: impl Fn(&fta::NodeId) -> bool,
) -> FxHashSet<fta::NodeId> {
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if seen.insert(id) && !is_end(&id) {
            pending.extend(forest.nodes[id].inputs());
        }
    }
    seen
}

impl Translator<'_, '_> {
    /// Finds the conditions among `nodes` that are not one basic event.
    fn take_apart<'n>(&mut self, nodes: impl Iterator<Item = (NodeId, &'n Node)>) {
        let model = self.model;
        // The members of a group depend on each other as if they were one fault.
        let members =
            model.groups.iter().flat_map(|group| group.members.iter().map(|&it| (it, group.members[0])));
        let first_members = FxHashMap::from_iter(members);
        // For each fault, the basic events that would read it; `None` stands for the fault's own.
        let mut readers = FxHashMap::<FaultId, FxHashSet<Option<Identity>>>::default();
        let mut whole = Vec::new();
        for (id, node) in nodes {
            let (formula, reader) = match (fault_of(node), &node.gate) {
                (Some(fault), _) => (Formula::Active(fault), None),
                (None, Gate::Condition(condition)) => {
                    let formula = Formula::of(model, condition);
                    let is_whole = node.figure.is_some() || !formula.is_about_faults();
                    (formula, is_whole.then(|| self.identities.of(condition)))
                }
                _ => continue,
            };
            let faults = self.with_triggers(formula.faults()).into_iter();
            let faults = Vec::from_iter(faults.map(|it| first_members.get(&it).copied().unwrap_or(it)));
            faults.iter().for_each(|&it| _ = readers.entry(it).or_default().insert(reader));
            if reader.is_some() {
                whole.push((id, formula, faults));
            } else if fault_of(node).is_none() {
                self.formulas.insert(id, formula);
            }
        }
        whole.retain(|(.., faults)| faults.iter().any(|it| readers[it].len() > 1));
        self.formulas.extend(whole.into_iter().map(|(id, formula, _)| (id, formula)));
    }

    /// `faults` and all that trigger them.
    fn with_triggers(&self, faults: impl IntoIterator<Item = FaultId>) -> IndexSet<FaultId> {
        let (mut faults, mut next) = (IndexSet::from_iter(faults), 0);
        while let Some(&fault) = faults.get_index(next) {
            faults.extend(self.triggered_by.get(&fault).into_iter().flatten());
            next += 1;
        }
        faults
    }

    /// Keeps the figure of an event that was taken apart, and is now the gate `image`.
    fn state_figure(&mut self, id: NodeId, image: fta::NodeId) {
        if let (Some(formula), figure @ Some(_)) = (self.formulas.get(&id), self.model.nodes[id].figure) {
            let reads = formula.faults().into_iter().map(|fault| self.active(fault)).collect();
            self.forest.stated.push(Stated { node: image, law: law(figure), reads });
        }
    }

    /// The basic event of `source`, which is made if it is new.
    fn basic(&mut self, source: Source, name: &str, title: Option<&String>) -> &mut Event {
        self.events.entry(source).or_insert_with_key(|source| {
            let (law, own_title) = match *source {
                Source::Fault(fault) => {
                    (law(self.model.faults[fault].figure), self.model.faults[fault].title.as_ref())
                }
                Source::Condition(_) => {
                    (Law::Unknown("is bound to a condition, and has no figure".into()), None)
                }
            };
            let node = fta::Node {
                name: name.to_owned(),
                title: title.or(own_title).cloned(),
                kind: Kind::event(law),
            };
            Event { id: self.forest.nodes.push(node), stated: None, full_name: None }
        })
    }

    /// `Tree.node`, if the node has a name.
    fn full_name(&self, id: NodeId) -> Option<String> {
        let node = &self.model.nodes[id];
        Some(format!("{}.{}", self.model.trees[node.tree?].claim.name, node.name.as_ref()?))
    }

    /// The basic event that `node` is, if it is one.
    fn event(&mut self, id: NodeId, node: &Node, name: &str) -> Option<fta::NodeId> {
        let source = match (fault_of(node), &node.gate) {
            (Some(fault), _) => Source::Fault(fault),
            (_, Gate::Condition(it)) if !self.formulas.contains_key(&id) => {
                Source::Condition(self.identities.of(it))
            }
            _ => return None,
        };
        let own_name = self.full_name(id);
        let &mut Event { id, ref mut stated, ref mut full_name, .. } =
            self.basic(source, name, node.title.as_ref());
        *full_name = full_name.take().or(own_name);
        if let Some(figure) = node.figure {
            let is_first = stated.is_none();
            if *stated.get_or_insert(figure) != figure {
                let why = format!("is the same event as `{name}`, which has another figure");
                self.forest.nodes[id].kind = Kind::event(Law::Unknown(why));
            } else if is_first {
                self.forest.nodes[id].kind = Kind::event(law(Some(figure)));
            }
        }
        Some(id)
    }

    /// `active(fault)`: it has occurred, or one that triggers it has.
    fn active(&mut self, fault: FaultId) -> fta::NodeId {
        let (faults, model) = (self.with_triggers([fault]).into_iter(), self.model);
        let events =
            Vec::from_iter(faults.map(|it| self.basic(Source::Fault(it), &model.faults[it].name, None).id));
        if let [only] = events[..] { only } else { self.forest.formula(fta::Gate::Or, events) }
    }

    /// Gives up that an event stays once it has occurred, where it need not and the trees ask both whether it has
    /// been true and whether it is false: `and(latched(e), not(e))` could otherwise never be true.
    fn let_pass(&mut self) {
        let forest = &mut self.forest;
        let gate = |id: fta::NodeId| forest.nodes[id].gate();
        let is_memory = |id: &fta::NodeId| matches!(gate(*id), Some(fta::Gate::Latched | fta::Gate::Total));
        let is_negation = |id: &fta::NodeId| matches!(gate(*id), Some(fta::Gate::Not | fta::Gate::Xor));
        // That one of some events has occurred is true or false whether or not they pass.
        let asks_if_any_occurred = |id: &fta::NodeId| {
            gate(*id) == Some(fta::Gate::Latched)
                && forest
                    .cone([*id])
                    .iter()
                    .all(|it| it == id || gate(*it).is_none_or(|it| it == fta::Gate::Or))
        };
        let present = down_to(forest, forest.tops.iter().map(|top| top.node), is_memory);
        let remembered = FxHashSet::from_iter(forest.cone(present.iter().copied().filter(is_memory)));
        let negated = down_to(forest, present.iter().copied().filter(is_negation), asks_if_any_occurred);
        for (source, Event { id, .. }) in &mut self.events {
            let is_permanent = matches!(*source, Source::Fault(it) if !self.model.faults[it].transient);
            let can_pass = !is_permanent || forest.nodes[*id].law().is_some_and(Law::is_mended);
            if can_pass && remembered.contains(id) && negated.contains(id) {
                *id = forest.wrap(*id, fta::Gate::Passing, &[]);
            }
        }
    }

    /// Puts its tree before the name of each event that a fault, a group or another event is called too.
    fn tell_apart(&mut self) {
        let mut bearers = FxHashMap::<String, usize>::default();
        let events = self.events.values().map(|it| &self.forest.nodes[it.id].name);
        for name in events.chain(self.forest.groups.iter().map(|it| &it.name)) {
            *bearers.entry(name.clone()).or_default() += 1;
        }
        for event in self.events.values() {
            let name = &mut self.forest.nodes[event.id].name;
            if let (Some(full), 2..) = (&event.full_name, bearers[name]) {
                name.clone_from(full);
            }
        }
    }

    fn gate(&mut self, id: NodeId, inputs: Vec<fta::NodeId>) -> Kind {
        let gate = match &self.model.nodes[id].gate {
            Gate::Condition(_) => return self.formula(id, &self.formulas[&id].clone()),
            Gate::Same(_) | Gate::Or(_) => fta::Gate::Or,
            Gate::And(_) | Gate::Inhibit(..) => fta::Gate::And,
            Gate::Not(_) => fta::Gate::Not,
            Gate::Xor(..) => fta::Gate::Xor,
            Gate::AtLeast(needed, _) => fta::Gate::AtLeast(*needed as usize),
            Gate::Pand(_) => fta::Gate::Pand(Ties::InOrder),
            Gate::Held(..) | Gate::Within(..) => fta::Gate::Timed,
            Gate::Total(..) => fta::Gate::Total,
            Gate::Latched(_) => fta::Gate::Latched,
            Gate::Basic(_) | Gate::Sequence(_) => return Kind::event(Law::missing()),
        };
        Kind::Gate(gate, inputs)
    }

    /// The gate for some of the condition of the node `id`.
    fn formula(&mut self, id: NodeId, formula: &Formula) -> Kind {
        match formula {
            Formula::Constant(value) => Kind::Constant(*value),
            Formula::Active(fault) => Kind::Gate(fta::Gate::Or, vec![self.active(*fault)]),
            Formula::Other(operand, _) => {
                let (text, owner) = (self.model.quote(operand.span), self.full_name(id));
                let source = Source::Condition(self.identities.of(operand));
                let event = self.basic(source, &text, None);
                event.full_name = event.full_name.take().or(owner.map(|owner| format!("{text} in {owner}")));
                Kind::Gate(fta::Gate::Or, vec![event.id])
            }
            Formula::Gate(gate, inputs) => {
                let input = |it| {
                    let kind = self.formula(id, it);
                    self.forest.add("", kind)
                };
                Kind::Gate(*gate, inputs.iter().map(input).collect())
            }
        }
    }
}
