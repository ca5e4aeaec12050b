//! Puts the items of a system together into one model.

use faultweave_model::Model;
use faultweave_model::ir::{self, Gate, NodeId};
use faultweave_syntax::ast::{AstNode, NameRef};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use crate::lower::{self, domain, tick};
use crate::member::{declared_name, member_nodes};
use crate::{Db, File, Item, Kind, Symbol, System, files, items, items_of_kind, lookup, members, source};

/// The id that everything with a name will have in the model, so that an item can refer to a later one.
pub(crate) struct Layout {
    /// The id in the first instance, and the distance to that in the next.
    ids: FxHashMap<Symbol, (usize, usize)>,
    pub files: FxHashMap<File, ir::FileId>,
    /// The machine of each mitigation that has a body.
    pub bodies: FxHashMap<Symbol, usize>,
    nodes: usize,
}

/// The kind that stands for the table of the model in which `kind` is kept.
fn table(kind: Kind) -> Kind {
    match kind {
        Kind::Output | Kind::Message => Kind::Input,
        Kind::Event => Kind::Gate,
        other => other,
    }
}

impl Layout {
    fn new(db: &dyn Db, system: System) -> Self {
        let files = files(db, system).iter().enumerate().map(|(index, &file)| (file, index.into())).collect();
        let (mut ids, mut bodies) = (FxHashMap::default(), FxHashMap::default());
        let mut sizes = FxHashMap::<Kind, usize>::default();
        let mut reserve = |kind: Kind, count: usize| {
            let size = sizes.entry(table(kind)).or_default();
            std::mem::replace(size, *size + count)
        };
        for &item in items(db, system) {
            let (symbol, syntax) = (item.symbol(db), item.syntax(db));
            let is_array = matches!(symbol.kind, Kind::Machine | Kind::Fault);
            let instances = if is_array { domain(db, item).count() } else { 1 };
            ids.insert(symbol.clone(), (reserve(symbol.kind, instances), 1));
            let nodes = member_nodes(&syntax);
            match symbol.kind {
                Kind::Mitigation if !nodes.is_empty() => {
                    _ = bodies.insert(symbol.clone(), reserve(Kind::Machine, 1))
                }
                Kind::Tree => {
                    for event in members(db, item).all().iter().filter(|it| it.acts_as_fault) {
                        ids.insert(fault_of(&event.symbol), (reserve(Kind::Fault, 1), 1));
                    }
                }
                _ => {}
            }
            let mut by_table = FxHashMap::<Kind, Vec<_>>::default();
            for (kind, node) in &nodes {
                by_table.entry(table(*kind)).or_default().push((*kind, node));
            }
            for (table, nodes) in by_table {
                let first = reserve(table, nodes.len() * instances);
                for (position, &(kind, node)) in nodes.iter().enumerate() {
                    let member = match declared_name(node) {
                        Some(name) => Symbol {
                            kind,
                            name: name.text().into(),
                            owner: Some(symbol.name.clone()),
                            offset: None,
                        },
                        None if kind == Kind::Gate => top_of(symbol),
                        None => continue,
                    };
                    ids.insert(member, (first + position, nodes.len()));
                }
            }
        }
        Self { ids, files, bodies, nodes: reserve(Kind::Gate, 0) }
    }

    /// The id of `symbol` in one instance of its array.
    pub fn id(&self, symbol: &Symbol, instance: usize) -> usize {
        let (first, stride) = self.ids[symbol];
        first + instance * stride
    }
}

/// The symbol of a tree's top, which has no name.
pub(crate) fn top_of(tree: &Symbol) -> Symbol {
    Symbol { kind: Kind::Gate, name: tree.name.clone(), owner: None, offset: None }
}

/// The symbol of the fault that a tree's event acts as.
pub(crate) fn fault_of(event: &Symbol) -> Symbol {
    Symbol { kind: Kind::Fault, ..event.clone() }
}

/// The model of a system that has no errors.
pub(crate) fn link(db: &dyn Db, system: System) -> Model {
    let mut layout = Layout::new(db, system);
    let mut model = Model {
        tick_ms: tick(db, system).milliseconds().unwrap_or(1000),
        declares_tick: tick(db, system).milliseconds().is_some(),
        files: files(db, system).iter().map(|&file| source(db, file).clone()).collect(),
        ..Model::default()
    };
    // Machines come first, so that their transitions have the ids that were laid out. Claims come last, since
    // they name the nodes of trees, whose ids are settled only once all trees are there.
    let phase = |item: Item<'_>| match item.kind(db) {
        Kind::Fault | Kind::Tree => 1,
        Kind::Invariant
        | Kind::Hazard
        | Kind::Response
        | Kind::Property
        | Kind::Scenario
        | Kind::Failures => 2,
        _ => 0,
    };
    let in_phase = |number| items(db, system).iter().copied().filter(move |&item| phase(item) == number);
    for _ in 0..layout.nodes {
        model.observe(Gate::And(Vec::new()));
    }
    in_phase(0).chain(in_phase(1)).for_each(|item| lower::emit(db, item, &layout, &mut model));
    let renumbered = sort_nodes(&mut model);
    for (_, (id, _)) in layout.ids.iter_mut().filter(|(symbol, _)| table(symbol.kind) == Kind::Gate) {
        *id = renumbered[*id].index();
    }
    in_phase(2).for_each(|item| lower::emit(db, item, &layout, &mut model));
    for (tree, &item) in items_of_kind(db, system, Kind::Tree).iter().enumerate() {
        let explained = item.syntax(db).clause("explains").and_then(|it| it.child::<NameRef>());
        model.trees[tree].explains = explained.map(|name| {
            let hazard = lookup(db, system, name.text())[0].symbol(db);
            let id = layout.id(hazard, 0);
            if hazard.kind == Kind::Tree { model.trees[id].top } else { model.hazards[id].node }
        });
    }
    model
}

/// Moves each node after those that it reads, and gives the new id of each.
fn sort_nodes(model: &mut Model) -> Vec<NodeId> {
    let mut graph = DiGraph::<(), ()>::new();
    let all: Vec<_> = model.nodes.iter().map(|_| graph.add_node(())).collect();
    for (id, node) in model.nodes.iter_enumerated() {
        graph.extend_with_edges(node.gate.inputs().iter().map(|input| (all[id.index()], all[input.index()])));
    }
    let mut order: Vec<NodeIndex> = Vec::new();
    let mut search = DfsPostOrder::empty(&graph);
    for &start in &all {
        search.move_to(start);
        order.extend(std::iter::from_fn(|| search.next(&graph)));
    }
    let mut renumbered = vec![NodeId::new(0); order.len()];
    for (new, old) in order.iter().enumerate() {
        renumbered[old.index()] = new.into();
    }
    let renumber = |id: &mut NodeId| *id = renumbered[id.index()];
    model.nodes = order.iter().map(|old| model.nodes[old.index()].clone()).collect();
    model.trees.iter_mut().for_each(|tree| renumber(&mut tree.top));
    for node in &mut model.nodes {
        match &mut node.gate {
            Gate::Condition(_) | Gate::Basic(_) | Gate::Sequence(_) => {}
            Gate::And(all) | Gate::Or(all) | Gate::AtLeast(_, all) | Gate::Pand(all) => {
                all.iter_mut().for_each(renumber)
            }
            Gate::Xor(a, b) | Gate::Inhibit(a, b) => [a, b].into_iter().for_each(renumber),
            Gate::Same(a) | Gate::Not(a) | Gate::Latched(a) => renumber(a),
            Gate::Held(_, a) | Gate::Within(_, a) | Gate::Total(_, a) => renumber(a),
        }
    }
    renumbered
}
