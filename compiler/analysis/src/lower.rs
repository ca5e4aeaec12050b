//! Puts the fragments of a system together into one model, as a linker does with object files.
//!
//! Each fragment is copied once for each site that it is placed at. Its names get the path of that site before them,
//! its places are moved to where the declaration stands, and its paths become ids.

use faultweave_model::Model;
use faultweave_model::ir::{self, IdKind, Renumber, Renumbering};
use faultweave_syntax::ast::AstNode;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use crate::checker::{name_range, tick};
use crate::expansion::{Expansion, Located, Placed, Site};
use crate::fragment::{Fragment, Given, Target};
use crate::{Db, File, Item, Kind, System, check, contents, files, inside, items_of_kind, source};

/// Where the copy of a fragment begins in each table of the model.
type Starts = [usize; IdKind::COUNT];

struct Linker<'db> {
    db: &'db dyn Db,
    expansion: Expansion<'db>,
    files: FxHashMap<File, ir::FileId>,
    /// Each copy, by its site and the name of its declaration.
    copies: FxHashMap<(usize, &'db str), (&'db Fragment, Starts)>,
}

/// What the ids and places of one copy become.
struct Relocation<'a, 'db> {
    linker: &'a Linker<'db>,
    site: usize,
    fragment: &'db Fragment,
    starts: Starts,
    origin: ir::Span,
    /// The id that each target was last found to have.
    known: Vec<Option<(IdKind, usize)>>,
}

impl Renumbering for Relocation<'_, '_> {
    fn id(&mut self, kind: IdKind, target: usize) -> usize {
        let id = match (self.fragment.targets[target], self.known[target]) {
            (_, Some((known, id))) if known == kind => id,
            (Target::Own(position), _) => self.starts[kind as usize] + position,
            (Target::Named(path), _) => {
                let located = self.linker.expansion.locate(self.site, self.fragment, path);
                let Located { site, symbol, instance, element } = located.expect("no part has a mistake");
                let (declarer, starts) = self.linker.copies[&(site, &**symbol.declaration())];
                starts[kind as usize] + declarer.exports[&(kind, symbol.clone(), instance, element)]
            }
        };
        self.known[target] = Some((kind, id));
        id
    }

    fn span(&mut self, span: ir::Span) -> ir::Span {
        ir::Span { start: self.origin.start + span.start, end: self.origin.start + span.end, ..self.origin }
    }
}

impl<'db> Linker<'db> {
    fn relocation(&self, site: usize, item: Item<'db>, starts: Starts) -> Relocation<'_, 'db> {
        let fragment = &check(self.db, item).fragment;
        let origin =
            ir::Span { file: self.files[&item.file(self.db)], start: item.offset(self.db).into(), end: 0 };
        Relocation { linker: self, site, fragment, starts, origin, known: vec![None; fragment.targets.len()] }
    }

    /// What one placed item adds to the model.
    fn copy(&self, Placed { site, item, facts }: Placed<'db>, starts: Starts) -> Model {
        let db = self.db;
        assert!(!facts.is_incomplete, "`{}` passed its check, so it can be lowered", item.name(db));
        let mut copy = facts.fragment.model.clone();
        copy.renumber(&mut self.relocation(site, item, starts));
        if item.is_parameter(db)
            && let Some((outer, part, Given::Signal(value))) = self.expansion.given(site, item.name(db))
        {
            copy.signals[0].value = value.clone();
            copy.signals[0].value.renumber(&mut self.relocation(outer, part, Starts::default()));
        }
        if site != 0 {
            copy.names_mut().for_each(|name| *name = self.expansion.name(site, name));
        }
        copy
    }

    /// An enum is one type for all parts, so it is there once, under the name of its component.
    fn enumeration(&self, item: Item<'db>) -> ir::Enum {
        let mut declared = check(self.db, item).fragment.model.enums[0].clone();
        declared.renumber(&mut self.relocation(0, item, Starts::default()));
        item.symbol(self.db)
            .component
            .iter()
            .for_each(|outer| declared.name = format!("{outer}.{}", declared.name));
        declared
    }

    fn parts(&self) -> Vec<ir::Part> {
        let db = self.db;
        let span = |item: Item<'db>| {
            let range = name_range(&item.syntax(db)) + item.offset(db);
            ir::Span {
                file: self.files[&item.file(db)],
                start: range.start().into(),
                end: range.end().into(),
            }
        };
        let part = |site: &Site<'db>| {
            let (outer, part, _) = site.part?;
            let written = inside(db, part)?;
            let (component, component_title) =
                (written.component(db), written.component(db).syntax(db).title());
            let signals =
                contents(db, written).iter().filter(|it| it.is_parameter(db) && it.kind(db) == Kind::Signal);
            Some(ir::Part {
                name: site.name.clone(),
                title: part.syntax(db).title().or_else(|| component_title.clone()),
                component: component.name(db).to_string(),
                component_title,
                component_span: span(component),
                parameters: signals.map(|it| it.name(db).to_string()).collect(),
                parent: outer.checked_sub(1),
                span: span(part),
            })
        };
        self.expansion.sites.iter().filter_map(part).collect()
    }
}

/// The transitions of machines come before those of faults, and the nodes of trees before those of claims.
fn phase(kind: Kind) -> usize {
    match kind {
        Kind::Fault | Kind::Tree => 1,
        Kind::Invariant
        | Kind::Hazard
        | Kind::Response
        | Kind::Property
        | Kind::Scenario
        | Kind::Failures => 2,
        _ => 0,
    }
}

/// The model of a system that has no errors.
pub(crate) fn lower(db: &dyn Db, system: System) -> Model {
    let expansion =
        Expansion::new(db, system).unwrap_or_else(|(_, limit)| unreachable!("{limit}, which is an error"));
    let mut placed = expansion.placed.clone();
    placed.retain(|it| !matches!(it.item.kind(db), Kind::Tick | Kind::Const | Kind::Type | Kind::Enum));
    placed.sort_by_key(|it| phase(it.item.kind(db)));
    let (mut copies, mut next) = (FxHashMap::default(), Starts::default());
    for Placed { site, item, facts } in &placed {
        copies.insert((*site, &**item.name(db)), (&facts.fragment, next));
        next.iter_mut().zip(facts.fragment.model.lengths()).for_each(|(next, length)| *next += length);
    }
    let ids = files(db, system).iter().enumerate().map(|(index, &file)| (file, index.into())).collect();
    let linker = Linker { db, expansion, files: ids, copies };
    let mut model = Model {
        tick_ms: tick(db, system).milliseconds().unwrap_or(1000),
        declares_tick: tick(db, system).milliseconds().is_some(),
        files: files(db, system).iter().map(|&file| source(db, file).clone()).collect(),
        enums: items_of_kind(db, system, Kind::Enum).iter().map(|&item| linker.enumeration(item)).collect(),
        parts: linker.parts(),
        ..Model::default()
    };
    placed.into_iter().for_each(|placed| model.append(linker.copy(placed, model.lengths())));
    sort_nodes(&mut model);
    model
}

/// Moves each node after those that it reads.
fn sort_nodes(model: &mut Model) {
    let mut graph = DiGraph::<(), ()>::new();
    let all: Vec<_> = model.nodes.iter().map(|_| graph.add_node(())).collect();
    for (id, node) in model.nodes.iter_enumerated() {
        graph.extend_with_edges(node.gate.inputs().iter().map(|input| (all[id.index()], all[input.index()])));
    }
    let mut order: Vec<NodeIndex> = Vec::new();
    let mut search = DfsPostOrder::empty(&graph);
    for &start in all.iter().filter(|it| model.nodes[it.index()].name.is_some()).chain(&all) {
        search.move_to(start);
        order.extend(std::iter::from_fn(|| search.next(&graph)));
    }
    if order.is_sorted() {
        return;
    }
    let mut renumbered = vec![0; order.len()];
    order.iter().enumerate().for_each(|(new, old)| renumbered[old.index()] = new);
    model.nodes = order.iter().map(|old| model.nodes[old.index()].clone()).collect();
    model.renumber(&mut |kind, id: usize| if kind == IdKind::Node { renumbered[id] } else { id });
}
